"""Records the programs of regressions.py. Usage: export_regressions.py FOLDER"""

from __future__ import annotations

import sys
from pathlib import Path

import torch
from recorder import Recorder
from recording import write_recording
from regressions import WITH_GRADIENTS, WITHOUT_GRADIENTS
from tensors import pack


def main(folder: Path) -> None:
    torch.manual_seed(0)
    recorder = Recorder()
    for program in WITH_GRADIENTS + WITHOUT_GRADIENTS:
        variables = [0] if program in WITH_GRADIENTS else []
        x = torch.randn(2, 6, 4)
        forms = {"scripted": torch.jit.script}
        if program in WITH_GRADIENTS and isinstance(program, type):
            forms["traced"] = lambda model, x=x: torch.jit.trace(model, x)
        for form, build in forms.items():
            built = build(program().eval() if isinstance(program, type) else program)
            recorder.add(built, f"regressions/{program.__name__}/{form}", [pack(x)], variables)
    write_recording(folder, "regressions", recorder.programs())


if __name__ == "__main__":
    with torch.jit.optimized_execution(False):
        main(Path(sys.argv[1]))
