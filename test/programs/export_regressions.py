"""Records the programs of regressions.py."""

from __future__ import annotations

from pathlib import Path

import regressions
import torch
from recorder import Recorder
from recording import write_recording
from requested import export_each
from tensors import pack


def export(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    recorder, program = Recorder(), getattr(regressions, name)
    variables = [0] if program in regressions.WITH_GRADIENTS else []
    x = torch.randn(2, 6, 4)
    forms = {"scripted": torch.jit.script}
    if variables and isinstance(program, type):
        forms["traced"] = lambda model: torch.jit.trace(model, x)
    for form, build in forms.items():
        built = build(program().eval() if isinstance(program, type) else program)
        recorder.add(built, f"regressions/{name}/{form}", [pack(x)], variables)
    write_recording(folder, f"regressions@{name}", recorder.programs())


if __name__ == "__main__":
    with torch.jit.optimized_execution(False):
        export_each(export)
