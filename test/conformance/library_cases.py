"""Records calls of another library's operators. Runs in a PyTorch that has that library."""

from __future__ import annotations

import io
import sys
from pathlib import Path
from typing import Any, Callable, Collection

import torch
from recorder import Recorder, record
from recording import Program, write_recording
from tensors import pack_view, unpack


class Applying(torch.nn.Module):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *tensors: torch.Tensor) -> Any:
        return self.function(*tensors)


class Cases:
    def __init__(self, title: str) -> None:
        torch.manual_seed(0)
        self._group = f"written.{title}"
        self._recorder = Recorder()
        self._exported: list[Program] = []

    def script(
        self, name: str, body: str, *tensors: torch.Tensor, gradients: Collection[int] = ()
    ) -> None:
        """`body` is one line of TorchScript, in which the tensors are a, b, c and so on."""
        lines = body.replace("; ", "\n  ")
        unit = torch.jit.CompilationUnit()
        unit.define(
            f"def forward({', '.join('abcdefgh'[: len(tensors)])}):\n  {lines}\n",
            {"torch": torch, "ops": torch.ops}.get,
        )
        inputs = [pack_view(each) for each in tensors]
        self._recorder.add(unit.forward, f"{self._group}/{name}", inputs, gradients)

    def pt2(
        self,
        name: str,
        function: Callable[..., Any],
        *tensors: torch.Tensor,
        gradients: Collection[int] = (),
    ) -> None:
        inputs = [pack_view(each) for each in tensors]
        exported = torch.export.export(Applying(function), tuple(map(unpack, inputs)))
        case = record(exported.module(), f"{self._group}/{name}", inputs, gradients)
        schemas = (getattr(node.target, "_schema", None) for node in exported.graph.nodes)
        file = io.BytesIO()
        torch.export.save(exported, file)
        operators = sorted({schema.name for schema in schemas if schema})
        self._exported.append(Program(file.getvalue(), None, operators, [case]))

    def write(self, folder: Path | None = None, part: str = "") -> None:
        programs = [*self._recorder.programs(), *self._exported]
        name = f"{self._group}@{part}" if part else self._group
        write_recording(folder or Path(sys.argv[1]), name, programs)
