"""Exports the cases that written.py names. Runs in the newest PyTorch."""

from __future__ import annotations

import hashlib
import io
import math
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any, Callable

import torch
from recorder import Recorder, nodes_of, record
from recording import Array, Program, write_recording
from requested import export_each
from tensors import pack_view, unpack

NAMES = {"torch": torch, "F": torch.nn.functional, "ValueError": ValueError}

torch.manual_seed(0)
TENSORS = {
    "i": torch.tensor([-7, 7, 1, 5, -2, 3]),
    "i32": torch.tensor([4, -3, 2, 9, -8, 1], dtype=torch.int32),
    "u8": torch.tensor([200, 1, 3, 7, 255, 2], dtype=torch.uint8),
    "b": torch.tensor([True, False, True, True, False, True]),
    "f": torch.tensor([-7.5, 1.0, 0.3, 2.5, -1.25, 6.0]),
    "f64": torch.tensor([2.5, -1.5, 0.7, 4.0, 3.0, -0.2], dtype=torch.float64),
    "f64_0d": torch.tensor(2.5, dtype=torch.float64),
    "i_0d": torch.tensor(3),
    "big": torch.tensor([2**53 + 1, -(2**53) - 3, 2**55 + 7, 2**53 + 3, -(2**56) - 1, 2**53 + 5]),
    "ties": torch.tensor([[1.0, 3.0, 3.0, 3.0, 1.0], [1.0, 0.0, 3.0, 0.0, 1.0]]),
    "long_ties": torch.randint(0, 4, (2, 100)),
    "nans": torch.tensor([[1.0, math.nan, 3.0, math.nan], [math.inf, 0.0, -math.inf, 2.0]]),
    "matrix": torch.randn(3, 4),
    "image": torch.randn(1, 4, 7, 7),
    "wide_bf16": (torch.rand(4, 2048) + 0.5).bfloat16(),
    "wide_half": (torch.randn(4, 2048) * 300).half(),
    "heads_half": (torch.randn(1, 2, 6, 64) * 10).half(),
    "maps": torch.randn(2, 32, 7, 10),
    "filters": torch.randn(64, 1, 3, 3),
}


def function_of(line: str) -> tuple[str, list[Array]]:
    """The source of `forward`, and its inputs."""
    used = [tensor for tensor in TENSORS if re.search(rf"(?<![\w.]){tensor}\b", line)]
    body = line.replace("; > ", "\n        ").replace("; ", "\n    ")
    source = f"def forward({', '.join(used)}):\n    {body}\n"
    return source, [pack_view(TENSORS[tensor]) for tensor in used]


def scripted(name: str, line: str) -> Program:
    source, inputs = function_of(line)
    unit = torch.jit.CompilationUnit()
    unit.define(source, NAMES.get)
    recorder = Recorder()
    variables = [index for index, array in enumerate(inputs) if array.dtype.startswith("float")]
    has_gradients = name.startswith(("written.gradients/", "written.kinks/"))
    recorder.add(unit.forward, name, inputs, variables if has_gradients else [])
    return recorder.programs()[0]


def scripted_for_a_gpu(name: str, line: str) -> Program:
    """The exporter cannot run the first half of the line here, so the second gives the answer."""
    own, _, equivalent = line.partition(" <=> ")
    program = scripted(name, equivalent)
    unit = torch.jit.CompilationUnit()
    unit.define(function_of(own)[0], NAMES.get)
    operators = sorted({node.kind() for node in nodes_of(unit.forward.graph)})
    return Program(unit.forward.save_to_buffer(), None, operators, program.cases)


class Calling(torch.nn.Module):
    def __init__(self, callee: Callable[..., Any]) -> None:
        super().__init__()
        self.callee = callee

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.callee(*inputs)


def traced_in_submodule(name: str, line: str) -> Program:
    source, inputs = function_of(line)
    scope: dict[str, Any] = dict(NAMES)
    exec(source, scope)
    traced = torch.jit.trace(Calling(Calling(scope["forward"])), tuple(map(unpack, inputs)))
    saved = io.BytesIO()
    torch.jit.save(traced, saved)
    # Loading replaces the names, so they are read from the archive's text.
    with zipfile.ZipFile(saved) as archive:
        code = b"".join(archive.read(file) for file in archive.namelist() if file.endswith(".py"))
    operators = sorted({f"aten::{op}" for op in re.findall(r"torch\.(\w+)\(", code.decode())})
    case = record(torch.jit.load(io.BytesIO(saved.getvalue())), name, inputs)
    return Program(saved.getvalue(), None, operators, [case])


def export(name: str, folder: Path) -> None:
    group, _, line = name.partition("/")
    build = {"written.submodule": traced_in_submodule, "written.gpu_only": scripted_for_a_gpu}
    try:
        program = build.get(group, scripted)(name, line)
    except Exception as error:
        if group in ("written.mixed", "written.scalars") and isinstance(error, RuntimeError):
            return  # Not every operation takes every pair.
        raise RuntimeError(f"The exporter cannot run this case:\n{line}") from error
    write_recording(folder, f"{group}@{hashlib.sha256(line.encode()).hexdigest()[:16]}", [program])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    export_each(export)
