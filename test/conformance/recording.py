"""Turns TorchScript into programs and cases. Runs in the exporting PyTorch."""

from __future__ import annotations

import io
import re
from typing import Any, Hashable, Iterator

import torch
from cases import Array, Case, Program
from tensors import pack, pack_outputs, unpack


def nodes_of(block: Any) -> Iterator[Any]:
    for node in block.nodes():
        yield node
        for inner in node.blocks():
            yield from nodes_of(inner)


def record(module: Any, name: str, inputs: list[Array]) -> Case:
    """What the module does with the inputs."""
    tensors = [unpack(array) for array in inputs]
    before = [pack(tensor) for tensor in tensors]
    outputs = pack_outputs(module(*tensors))
    after = [pack(tensor) for tensor in tensors]
    changed = {i: array for i, array in enumerate(after) if array != before[i]}
    return Case(name, inputs, outputs, changed)


class Recorder:
    """Collects cases, with one archive for each distinct graph.

    The right answer is that of the archive once its exporter has loaded it again.
    """

    def __init__(self) -> None:
        # Every case is to be run as a first call is, however many share its graph.
        torch._C._jit_set_num_profiled_runs(1 << 30)
        self._known: dict[Hashable, tuple[Program, Any]] = {}

    def add(self, function: Any, name: str, inputs: list[Array]) -> None:
        code = function.code
        constants = tuple(
            pack(node.t("value"))
            for node in (nodes_of(function.graph) if "CONSTANTS" in code else ())
            if node.kind() == "prim::Constant" and node.output().type().kind() == "TensorType"
        )
        # A graph is optimised for the types that it sees first, so each gets its own.
        key = (code, constants, tuple(array.dtype for array in inputs))
        if key not in self._known:
            archive = function.save_to_buffer()
            module = torch.jit.load(io.BytesIO(archive))
            operators = sorted({node.kind() for node in nodes_of(module.inlined_graph)})
            source = None
            if not constants and "__torch__" not in code:
                source = re.sub(r"^def \w+\(", "def forward(", code)
            self._known[key] = Program(archive, source, operators), module
        program, module = self._known[key]
        state = torch.get_rng_state()
        case = record(module, name, inputs)
        if not torch.equal(state, torch.get_rng_state()):
            raise ValueError("The result is random.")
        program.cases.append(case)

    def programs(self) -> list[Program]:
        return [program for program, _ in self._known.values() if program.cases]
