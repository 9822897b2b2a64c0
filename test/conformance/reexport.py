"""Compiles the programs' source again, so that the PyTorch that runs this file is the exporter."""

from __future__ import annotations

import argparse
import contextlib
from collections import defaultdict
from pathlib import Path
from typing import Iterator

import torch
from isolation import isolated
from recorder import Recorder
from recording import Program, read_all, write_recording
from scripting import compile_forward


def export(jobs: list[tuple[str, Program]]) -> Iterator[list[Program]]:
    """What this release cannot compile or run is no case for it."""
    for _, program in jobs:
        recorder = Recorder()
        with contextlib.suppress(Exception):
            function = compile_forward(program.source or "")
            for case in program.cases:
                with contextlib.suppress(Exception):
                    recorder.add(function, case.name, case.inputs)
        yield recorder.programs()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("operators", nargs="*", help="take only programs with one of these")
    options = parser.parse_args()
    torch.set_num_threads(1)
    wanted = set(options.operators)
    jobs = [
        (group, program)
        for group, program in read_all(options.cases)
        if program.source and (not wanted or wanted.intersection(program.operators))
    ]
    by_group: dict[str, list[Program]] = defaultdict(list)
    for (group, _), programs in zip(jobs, isolated(jobs, export, lambda _: [])):
        by_group[group] += programs
    for group, programs in by_group.items():
        write_recording(options.folder, group, programs)


if __name__ == "__main__":
    main()
