"""Usage: effects.py FILE

Writes what the operators of this PyTorch do beyond what their schemas declare: which arguments
they change, which ones a result shares memory with, and whether they draw random numbers. It reads
their tags, and watches calls with OpInfo's samples and with arguments made up from each schema.
"""

from __future__ import annotations

import contextlib
import itertools
import re
import sys
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any, Callable, Iterator, NamedTuple

import torch
from export_opinfo import load_database
from isolation import in_parallel, isolated
from tensors import flatten
from torch.utils._python_dispatch import TorchDispatchMode

SAMPLES_OF_EACH_ENTRY = 60
MADE_UP_CALLS_OF_EACH_OVERLOAD = 40
# Values that tend to leave a tensor as it is, which is when an operator may give it back.
MADE_UP: dict[str, list[Any]] = {
    "int": [0, 1, 2],
    "float": [0.5, 0.0],
    "number": [1],
    "bool": [False, True],
    "str": ["ij->ji"],
    "List[int]": [[4, 4], [0, 0], [1, 1], [2, 2], [], [0], [1]],
}
# Of the first tensor, and of the others.
SHAPES = [([4, 4], [4, 4]), ([4, 4], [4]), ([4], [4]), ([1, 4, 4], [4]), ([1, 1, 4, 4], [4, 4])]
# No model calls these, and some write files.
LEFT_OUT = re.compile(r"backward|^(save|_print|_foobar)$|^_test_")


class Effects(NamedTuple):
    """Of one call. Arguments go by their keys in the dictionary that `watch` gets."""

    result: Any
    written: set[Any]
    viewed: set[Any]
    is_random: bool


def dense_tensors(value: Any) -> list[torch.Tensor]:
    return [
        leaf
        for leaf in flatten(value)
        if isinstance(leaf, torch.Tensor) and leaf.layout == torch.strided and not leaf.is_nested
    ]


def contents(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty(0, dtype=torch.uint8).set_(tensor.untyped_storage()).clone()


def watch(call: Callable[[], Any], arguments: dict[Any, Any]) -> Effects:
    given = [(key, each) for key, value in arguments.items() for each in dense_tensors(value)]
    before = [(key, each, each.untyped_storage(), contents(each)) for key, each in given]
    state = torch.get_rng_state()
    result = call()
    storages = {each.untyped_storage().data_ptr() for each in dense_tensors(result) if each.numel()}
    return Effects(
        result,
        {key for key, each, _, old in before if not torch.equal(contents(each), old)},
        {key for key, _, storage, _ in before if storage.data_ptr() in storages},
        not torch.equal(state, torch.get_rng_state()),
    )


class Finding(NamedTuple):
    operator: str
    fact: str
    argument: str = ""


def findings_of(overload: Any, args: Any, kwargs: Any) -> tuple[Any, set[Finding]]:
    """Makes the call."""
    schema = overload._schema
    arguments = {**{formal.name: each for formal, each in zip(schema.arguments, args)}, **kwargs}
    places = [each.untyped_storage().data_ptr() for each in dense_tensors(arguments)]
    effects = watch(lambda: overload(*args, **kwargs), arguments)
    declared = {formal.name: formal.alias_info for formal in schema.arguments if formal.alias_info}
    changed = {name for name, alias in declared.items() if alias.is_write}
    found = [("draws_random_numbers", "")] if effects.is_random else []
    # Where two arguments share their memory, a declared effect shows in both.
    if not declared or len(set(places)) == len(places):
        found += [("undeclared_write", name) for name in effects.written - changed]
        for name in effects.viewed - set(declared):
            is_alone = isinstance(arguments[name], (list, tuple)) and len(arguments[name]) == 1
            found.append(("undeclared_view_if_alone" if is_alone else "undeclared_view", name))
    return effects.result, {Finding(schema.name, *each) for each in found}


class Watcher(TorchDispatchMode):
    """In inference mode it sees each call that TorchScript would, before any is decomposed."""

    def __init__(self) -> None:
        super().__init__()
        self.found: set[Finding] = set()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result, found = findings_of(func, args, kwargs or {})
        self.found |= found
        return result


def in_samples(info: Any) -> set[Finding]:
    watcher = Watcher()
    supported = info.supported_dtypes("cpu")
    for dtype in (each for each in (torch.float32, torch.int64, torch.cfloat) if each in supported):
        for sample in itertools.islice(info.sample_inputs("cpu", dtype), SAMPLES_OF_EACH_ENTRY):
            with contextlib.suppress(Exception), watcher:
                info.op(sample.input, *sample.args, **sample.kwargs)
    return watcher.found


def made_up_calls(overload: Any, first: list[int], others: list[int]) -> Iterator[list[Any]]:
    """The arguments that have no default, with new tensors of these shapes."""
    choices: list[Any] = []
    for formal in overload._schema.arguments:
        kind = str(formal.type).replace("Optional[Tensor]", "Tensor")
        if formal.has_default_value():
            break
        if formal.kwarg_only:
            return
        unknown = [None] if kind.startswith("Optional") else []
        choices.append({"Tensor": ["x"], "List[Tensor]": [["x"]], **MADE_UP}.get(kind, unknown))
    for call in itertools.islice(itertools.product(*choices), MADE_UP_CALLS_OF_EACH_OVERLOAD):
        tensors = map(torch.rand, itertools.chain([first], itertools.repeat(others)))
        yield [next(tensors) if x == "x" else [next(tensors)] if x == ["x"] else x for x in call]


def gives_view(overload: Any, first: torch.Tensor, rest: list[Any]) -> bool:
    return bool(watch(lambda: overload(first, *rest), {0: first}).viewed)


def in_made_up_calls(overload: Any) -> set[Finding]:
    found: set[Finding] = set()
    schema = overload._schema
    for shape, others in SHAPES:
        for args in made_up_calls(overload, shape, others):
            with contextlib.suppress(Exception):
                found |= findings_of(overload, args, {})[1]
                if schema.arguments[0].alias_info and not schema.is_mutable:
                    strided = torch.rand([8] * len(shape))[(slice(4),) * len(shape)]
                    rest: list[Any] = [[16] if each == [4, 4] else each for each in args[1:]]
                    rest = [each.flatten() if torch.is_tensor(each) else each for each in rest]
                    if gives_view(overload, args[0], rest) > gives_view(overload, strided, rest):
                        found.add(Finding(schema.name, "view_or_copy"))
    return found


def all_overloads() -> Iterator[Any]:
    for schema in torch._C._jit_get_all_schemas():
        space, _, name = schema.name.partition("::")
        takes_tensor = any("Tensor" in str(formal.type) for formal in schema.arguments)
        if space == "aten" and not LEFT_OUT.search(name):
            with contextlib.suppress(AttributeError, RuntimeError):
                overload = getattr(getattr(torch.ops.aten, name), schema.overload_name or "default")
                if takes_tensor or overload.tags:
                    yield overload


def in_tags(overload: Any) -> set[Finding]:
    facts = {
        torch.Tag.nondeterministic_seeded: "draws_random_numbers",
        torch.Tag.inplace_view: "reshapes_in_place",
    }
    return {Finding(overload._schema.name, facts[tag]) for tag in overload.tags if tag in facts}


def watch_all(jobs: list[Any], find: Callable[[Any], set[Finding]]) -> set[Finding]:
    """Private operators trust their arguments, so a made-up call may end the process."""

    def share(part: list[Any]) -> list[set[Finding]]:
        return isolated(part, lambda rest: map(find, rest), lambda _: set())

    return set().union(*in_parallel(jobs, share))


def rows(findings: set[Finding]) -> Iterator[str]:
    arguments: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for each in findings:
        arguments[each.operator][each.fact].add(each.argument)
    for operator, facts in sorted(arguments.items()):
        if "undeclared_view" in facts:
            facts["undeclared_view"] |= facts.pop("undeclared_view_if_alone", set())
        words = (f"{fact}={','.join(sorted(facts[fact]))}".rstrip("=") for fact in sorted(facts))
        yield f"{operator:<52} {' '.join(words)}\n"


def main(file: Path) -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    overloads = list(all_overloads())
    with torch.inference_mode():
        findings = watch_all(list(load_database().values()), in_samples)
        findings |= watch_all(overloads, in_made_up_calls)
    file.write_text("".join(rows(findings.union(*map(in_tags, overloads)))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
