# mypy: allow-untyped-defs
"""Runs under the PyTorch being tested, and writes what happened to a JSON file.

Each case takes the constructor of one kind of module. What it returns is
compared between the patched and the unpatched install.
"""

import copy
import io
import json
import sys
import traceback
import zipfile
from contextlib import contextmanager, suppress

import torch
from compare import leaf_difference
from modules import KINDS, Eager, inputs
from tensors import pack

# 2.16 no longer offers these as torch.jit.NAME.
from torch.jit._script import script
from torch.jit._serialization import load, save

# Enough for the executor to profile the graph and switch to the optimized one.
CALLS = 5


def gradients(module, seed=0):
    x, y = inputs(seed)
    weights = torch.randn(2, 4)
    module.zero_grad()
    (module(x, y) * weights).sum().backward()
    return [x.grad, y.grad, module.gain.grad.clone(), module.linear.weight.grad.clone()]


def assert_close(actual, expected):
    assert len(actual) == len(expected), f"{len(actual)} gradients, not {len(expected)}"
    for left, right in zip(actual, expected):
        assert right.abs().max() > 1e-3
        problem = leaf_difference(pack(right), pack(left), tolerance=1e-5)
        assert not problem, f"differs: {problem}"


def assert_same_gradients(module, reference):
    for seed in range(CALLS):
        assert_close(gradients(module, seed), gradients(reference, seed))


@contextmanager
def raises(text):
    try:
        yield
    except RuntimeError as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"did not raise {text!r}")


def recorder(calls):
    return lambda *arguments: calls.append(arguments)


def replace(module, grad_input, grad_output):
    return grad_input[0] * 3, -grad_input[1]


def record_both(make, register):
    """Give the arguments of each call of a hook, beside the nn.Module's."""
    module, reference = make(), Eager()
    calls, expected = [], []
    getattr(module, register)(recorder(calls))
    getattr(reference, register)(recorder(expected))
    for seed in range(CALLS):
        assert_close(gradients(module, seed), gradients(reference, seed))
        assert len(calls) == len(expected) == seed + 1, f"the hook fired {len(calls)} times"
    assert all(call[0] is module for call in calls)
    return zip(calls, expected)


def saved(module):
    buffer = io.BytesIO()
    save(module, buffer)
    buffer.seek(0)
    return buffer


def code_of(module):
    with zipfile.ZipFile(saved(module)) as archive:
        names = [name for name in archive.namelist() if name.endswith(".py")]
        assert names
        return {name: archive.read(name).decode() for name in names}


def try_to_hook(module):
    with suppress(RuntimeError):  # Unpatched, registering may fail.
        module.register_full_backward_hook(replace)
    return module


def case_archive_code(make):
    codes = [code_of(make()), code_of(try_to_hook(make()))]
    if make is not KINDS["traced"]:
        codes.append(code_of(make(try_to_hook)))
    return codes


def case_deepcopy(make):
    outcomes = []
    for module in (make(), try_to_hook(make())):
        twin = copy.deepcopy(module)
        assert torch.equal(twin.gain, module.gain)
        assert twin.gain.data_ptr() != module.gain.data_ptr()
        outcomes.append([type(twin).__name__, len(twin._backward_hooks)])
        if make is not KINDS["plain"]:  # A plain forward is not compiled, so not copied.
            assert_close([twin(*inputs())], [module(*inputs())])
    return outcomes


def case_other_attributes(make):
    module = try_to_hook(make())
    module.eval()
    assert module._c.getattr("training") is False
    module.gain = torch.nn.Parameter(torch.zeros(4))
    assert torch.equal(module._c.getattr("gain"), torch.zeros(4))
    if make is not KINDS["traced"]:  # Tracing makes a constant of it.
        module.scale = 5.0
        assert module._c.getattr("scale") == 5.0
    x, y = inputs()
    assert_close([module(x, y)], [torch.tanh(y) * getattr(module, "scale", 2.0)])
    return sorted({"training", "gain", "scale"} & set(vars(module)))


def case_still_refused(make):
    for module in (script(Eager()), load(saved(make()))):
        for register in (module.register_full_backward_hook, module.register_backward_hook):
            with raises("is not supported on ScriptModules"):
                register(replace)


def case_pre_hooks_alone(make):
    module, reference = make(), Eager()
    for each in (module, reference):
        add_pre_hooks(each)
    assert_same_gradients(module, reference)


def add_pre_hooks(module):
    module.register_forward_pre_hook(lambda _, arguments: (arguments[0] / 2, arguments[1]))
    if hasattr(torch.nn.Module, "register_full_backward_pre_hook"):  # From 2.0 on.
        module.register_full_backward_pre_hook(lambda _, grad_output: (grad_output[0] * 5,))


def case_pre_hooks_with_full_hook(make):
    module, reference = make(), Eager()
    for each in (module, reference):
        add_pre_hooks(each)
        each.register_full_backward_hook(replace)
    assert_same_gradients(module, reference)


def case_full_hook_sees_gradients(make):
    for call, expected in record_both(make, "register_full_backward_hook"):
        assert_close(call[1] + call[2], expected[1] + expected[2])


def case_full_hook_replaces_gradients(make):
    module, reference = make(), Eager()
    for each in (module, reference):
        each.register_full_backward_hook(replace)
    assert_same_gradients(module, reference)
    assert_close(gradients(module)[:1], [gradients(Eager())[0] * 3])


def case_legacy_hook_fires_once(make):
    # It sees the last autograd node. Once the graph is fused, that node has other
    # inputs, and further outputs for saved intermediates, which get no gradient.
    for call, expected in record_both(make, "register_backward_hook"):
        assert_close(call[2][:1], expected[2])
        assert all(extra is None for extra in call[2][1:])


def case_remove(make):
    for register in ("register_full_backward_hook", "register_backward_hook"):
        module, removed, kept = make(), [], []
        handle = getattr(module, register)(recorder(removed))
        getattr(module, register)(recorder(kept))
        gradients(module)
        handle.remove()
        assert_same_gradients(module, Eager())
        assert (len(removed), len(kept)) == (1, 1 + CALLS)


def case_mixing_raises(make):
    registers = ("register_full_backward_hook", "register_backward_hook")
    for first, second in (registers, reversed(registers)):
        for module in (Eager(), make()):
            getattr(module, first)(replace)
            with raises("Cannot use both regular backward hooks and full backward hooks"):
                getattr(module, second)(replace)


def case_nothing_leaks(make):
    older, hooked, calls = make(), make(), []
    hooked.register_full_backward_hook(recorder(calls))
    for other in (older, make()):
        assert other._is_full_backward_hook is None
        other.register_backward_hook(recorder([]))  # Would raise if the kind leaked.
        assert_same_gradients(other, Eager())
    assert not calls
    gradients(hooked)
    assert len(calls) == 1


def case_save_and_load(make):
    module, reference = make(), Eager()
    for each in (module, reference):
        each.register_full_backward_hook(replace)
    loaded = load(saved(module))
    assert_same_gradients(module, reference)
    assert torch.equal(loaded.gain, module.gain)
    if make is not KINDS["plain"]:  # A plain forward is not compiled, so not saved.
        assert_same_gradients(loaded, Eager())


def case_registered_in_init(make):
    reference, calls = Eager(), []
    reference.register_full_backward_hook(replace)
    assert_same_gradients(make(lambda self: self.register_full_backward_hook(replace)), reference)
    gradients(make(lambda self: self.register_backward_hook(recorder(calls))))
    assert len(calls) == 1


def main(output):
    results = {"torch": torch.jit.__file__}
    # In the order of this file: class names in an archive's code are numbered
    # by how many modules came before, so that case must precede any that fail.
    cases = {name[5:]: case for name, case in globals().items() if name.startswith("case_")}
    for name, case in cases.items():
        for kind, make in KINDS.items():
            if (name, kind) == ("registered_in_init", "traced"):
                continue  # Tracing refuses a module that has backward hooks.
            try:
                results[f"{name}-{kind}"] = {"value": case(make)}
            except Exception:
                results[f"{name}-{kind}"] = {"error": traceback.format_exc()}
    with open(output, "w") as file:
        json.dump(results, file)


if __name__ == "__main__":
    main(sys.argv[1])
