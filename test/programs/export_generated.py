"""Records the programs of a seed. The right answers are the exporter's, with its optimizer off."""

from __future__ import annotations

import io
import itertools
import warnings
from pathlib import Path
from typing import Any, Callable

import torch
from compare import TOLERANCE, difference
from generator import NAMES, Draft, Generator, fresh
from recorder import record
from recording import Case, Program, write_recording
from requested import export_each
from tensors import pack
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

# A few times the rounding error of float32.
NUDGE = 4e-7
NUDGED_CALLS = 3

Change = Callable[[torch.Tensor, Any], torch.Tensor]


class ChangedResults(TorchDispatchMode):
    """Passes each new tensor that an operator makes through `change`."""

    def __init__(self, change: Change) -> None:
        super().__init__()
        self.change = change

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        is_new = isinstance(result, torch.Tensor) and op._schema.returns[0].alias_info is None
        return self.change(result, args) if is_new else result


def with_changed_results(function: Any, change: Change) -> Any:
    def changed(*inputs: torch.Tensor) -> Any:
        with ChangedResults(change):
            return function(*inputs)

    return changed


def nudged(x: torch.Tensor) -> torch.Tensor:
    return x * (1 + NUDGE * torch.randn_like(x)) if x.is_floating_point() else x


def rounded_otherwise(result: torch.Tensor, arguments: Any) -> torch.Tensor:
    """Spares what every kernel gets exactly: whole numbers, and copies of an argument's values."""
    if not result.is_floating_point():
        return result
    exact = result == result.round()
    for argument in tree_leaves(arguments):
        if isinstance(argument, torch.Tensor):
            exact |= torch.isin(result, argument.to(result.dtype))
    return result.copy_(torch.where(exact, result, nudged(result)))


def survives_rounding(function: Any, case: Case, inputs: list[torch.Tensor]) -> bool:
    function = with_changed_results(function, rounded_otherwise)
    for _ in range(NUDGED_CALLS):
        found = record(function, case.name, [pack(nudged(x)) for x in inputs], case.gradients)
        if difference(case, found, TOLERANCE / 4):
            return False
    return True


def survives_other_strides(function: Any, case: Case) -> bool:
    """PyTorch leaves the strides of new tensors open, and with them whether `reshape` copies."""
    function = with_changed_results(function, lambda result, _: result.contiguous())
    return not difference(case, record(function, case.name, case.inputs, case.gradients))


def exported(draft: Draft, name: str) -> Program | None:
    """None unless at least two calls are left that have one right answer."""
    scope = dict(NAMES)
    exec(draft.source, scope)
    eager = scope["forward"]
    if draft.traced:
        example = tuple(fresh(draft.calls[0], draft.variables))
        function = torch.jit.trace(eager, example, check_trace=False)
    else:
        unit = torch.jit.CompilationUnit()
        unit.define(draft.source, NAMES.get)
        function = unit.forward
    archive = function.save_to_buffer()
    module = torch.jit.load(io.BytesIO(archive))
    cases = []
    for number, inputs in enumerate(draft.calls):
        call = (f"{name}/{number}", [pack(x) for x in inputs], draft.variables)
        case = record(module, *call)
        # Where the archive strays from its Python, as a trace may, it has no one meaning.
        if difference(case, record(eager, *call)):
            continue
        if survives_rounding(eager, case, inputs) and survives_other_strides(eager, case):
            cases.append(case)
    return Program(archive, draft.source, cases=cases) if len(cases) > 1 else None


def program(seed: int, number: int) -> Program:
    """Depends on no other program of the seed, so a larger count only adds to a smaller one."""
    for attempt in itertools.count():
        torch.manual_seed(attempt)
        draft = Generator(f"{seed} {number} {attempt}").draft()
        form = "traced" if draft.traced else "scripted"
        try:
            if found := exported(draft, f"generated/{number}-{form}"):
                return found
        except (RuntimeError, IndexError, torch.jit.Error):
            continue  # TorchScript takes less than Python does, and a trace fits fewer shapes.
    raise AssertionError


def export(name: str, folder: Path) -> None:
    seed, number = map(int, name.split())
    write_recording(folder, f"generated@{number}", [program(seed, number)])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with torch.jit.optimized_execution(False):
        export_each(export)
