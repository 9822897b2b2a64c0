"""Saves again each archive that the drop-in gave a backport. Runs in a runtime, with logging on."""

from __future__ import annotations

import argparse
import dataclasses
import io
from pathlib import Path

import torchscript
from isolation import captured_stderr, in_parallel
from recording import Program, read_recording, recordings_in, write_recording


def lower(program: Program, always: bool) -> Program | None:
    with captured_stderr() as log:
        try:
            module = torchscript.load(io.BytesIO(program.archive))
        except RuntimeError:
            return None
    if not always and not any("by the backport" in line for line in log):
        return None
    saved = io.BytesIO()
    torchscript.save(module, saved)
    return dataclasses.replace(program, archive=saved.getvalue(), original=program.archive)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--all", action="store_true", help="also those with no backport")
    options = parser.parse_args()

    def lower_each(groups: list[str]) -> list[None]:
        for group in groups:
            lowered = (lower(each, options.all) for each in read_recording(options.cases, group))
            programs = list(filter(None, lowered))
            if programs:
                write_recording(options.folder, group, programs)
        return [None] * len(groups)

    in_parallel(recordings_in(options.cases), lower_each)


if __name__ == "__main__":
    main()
