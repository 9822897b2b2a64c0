"""Calls TorchScript, and keeps what happened as a case."""

from __future__ import annotations

import dataclasses
import io
import re
from typing import Any, Callable, Collection, Hashable, Iterable, Iterator

import torch
import torchscript
from compare import afterwards
from recording import LOW_PRECISION, Array, Case, Program
from tensors import leaves, loss_of, map_leaves, pack, unpack


def nodes_of(block: Any) -> Iterator[Any]:
    for node in block.nodes():
        yield node
        for inner in node.blocks():
            yield from nodes_of(inner)


def record(
    module: Any,
    name: str,
    inputs: list[Any],
    differentiate: Iterable[int] = (),
    method: str = "forward",
) -> Case:
    """What the module does with packed inputs, with the gradients of those at some positions."""
    arguments = map_leaves(unpack, Array, inputs)
    before = {i: pack(x) for i, x in enumerate(arguments) if isinstance(x, torch.Tensor)}
    variables = {i: arguments[i].requires_grad_() for i in differentiate}
    result = (module if method == "forward" else getattr(module, method))(*arguments)
    outputs = map_leaves(pack, torch.Tensor, dict(leaves(result)))
    after = {i: pack(arguments[i]) for i in before}
    changed = {i: array for i, array in after.items() if array != before[i]}
    loss = loss_of(result) if variables else None
    if loss is not None:
        loss.backward()
    # A missing gradient acts as zeros do in any larger loss, so it is compared as zeros.
    gradients = {
        i: pack(torch.zeros_like(x) if x.grad is None else x.grad) for i, x in variables.items()
    }
    return Case(name, inputs, outputs, changed, gradients, method)


def exact_results(module: Any, case: Case) -> dict[str, Array]:
    """The same call in float64, for Case.exact."""

    def upcast(array: Array) -> Array:
        is_floating = "float" in array.dtype
        return dataclasses.replace(array, dtype="float64") if is_floating else array

    inputs = map_leaves(upcast, Array, case.inputs)
    again = record(module, case.name, inputs)
    exact = dict(again.outputs)
    exact.update({afterwards(i): again.changed.get(i, inputs[i]) for i in case.changed})
    rounded = {**case.outputs, **{afterwards(i): array for i, array in case.changed.items()}}
    return {
        place: exact[place]
        for place, leaf in rounded.items()
        if isinstance(leaf, Array) and "float" in leaf.dtype and leaf.shape == exact[place].shape
    }


class Recorder:
    """Collects cases, with one archive for each distinct graph.

    The right answer is that of the archive once its exporter has loaded it again.
    """

    def __init__(self) -> None:
        # Every case is to be run as a first call is, however many share its graph.
        torch._C._jit_set_num_profiled_runs(1 << 30)
        self._known: dict[Hashable, tuple[Program, Any]] = {}

    def _program_of(self, function: Any, inputs: list[Array], has_gradients: bool) -> Any:
        """The program that a case would join, and its archive as the exporter loads it."""
        code = function.code
        constants = tuple(
            pack(node.t("value"))
            for node in (nodes_of(function.graph) if "CONSTANTS" in code else ())
            if node.kind() == "prim::Constant" and node.output().type().kind() == "TensorType"
        )
        # A graph is optimized for the types that it sees first, so each gets its own.
        key = (code, constants, tuple(array.dtype for array in inputs), has_gradients)
        if key not in self._known:
            archive = function.save_to_buffer()
            module = torchscript.load(io.BytesIO(archive))
            operators = sorted({node.kind() for node in nodes_of(module.inlined_graph)})
            source = None
            if not constants and "__torch__" not in code:
                source = re.sub(r"^def \w+\(", "def forward(", code)
            self._known[key] = Program(archive, source, operators), module
        return self._known[key]

    def add(
        self,
        function: Any,
        name: str,
        inputs: list[Array],
        differentiate: Collection[int] = (),
        vet: Callable[[Any, Case], None] = lambda module, case: None,
    ) -> None:
        """Raises if the case is unfit. So may `vet`, which sees the loaded archive and the case."""
        program, module = self._program_of(function, inputs, bool(differentiate))
        state = torch.get_rng_state()
        case = record(module, name, inputs, differentiate)
        if not torch.equal(state, torch.get_rng_state()):
            raise ValueError("The result is random.")
        values = [*inputs, *case.outputs.values()]
        if any(isinstance(each, Array) and each.dtype in LOW_PRECISION for each in values):
            case.exact = exact_results(module, case)
        vet(module, case)
        program.cases.append(case)

    def programs(self) -> list[Program]:
        return [program for program, _ in self._known.values() if program.cases]
