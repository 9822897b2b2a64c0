"""Compiles the programs' source again, so that the PyTorch that runs this file is the exporter."""

from __future__ import annotations

import argparse
import contextlib
from pathlib import Path
from typing import Iterator

import torch
from isolation import isolated
from recorder import Recorder
from recording import Program, read_recording, write_recording
from requested import export_each
from scripting import compile_forward


def export(jobs: list[Program]) -> Iterator[list[Program]]:
    """What this release cannot compile or run is no case for it."""
    for program in jobs:
        recorder = Recorder()
        with contextlib.suppress(Exception):
            function = compile_forward(program.source or "")
            for case in program.cases:
                with contextlib.suppress(Exception):
                    variables = case.gradients if case.name.startswith("written.kinks/") else ()
                    recorder.add(function, case.name, case.inputs, variables)
        yield recorder.programs()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("request")
    parser.add_argument("cases", type=Path)
    parser.add_argument("operators", nargs="*", help="take only programs with one of these")
    options = parser.parse_args()
    torch.set_num_threads(1)
    wanted = set(options.operators)

    def export_recording(name: str, folder: Path) -> None:
        jobs = [
            program
            for program in read_recording(options.cases, name)
            if program.source and (not wanted or wanted.intersection(program.operators))
        ]
        exported = isolated(jobs, export, lambda _: [])
        write_recording(folder, name, [program for each in exported for program in each])

    export_each(export_recording)


if __name__ == "__main__":
    main()
