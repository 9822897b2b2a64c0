"""Converts the archives of recorded cases, with the converter that `torch-compat convert` calls."""

from __future__ import annotations

import dataclasses
import os
import subprocess
import tempfile
from pathlib import Path

from isolation import JOBS
from recording import read_recording, recordings_in, write_recording
from running import Runtime

# Options of convert_each.cpp: only the cases with a backport, and the faster forms among those.
BACKPORTS = ("--with-backports", "--faster-forms")


def convert_cases(
    runtime: Runtime, cases: Path, folder: Path, *options: str, **variables: str
) -> None:
    """Writes the same recordings into `folder`, without the archives that do not load."""
    assert runtime.dropin, "the stock runtime has no converter"
    converter = runtime.dropin.parents[1] / "bin/convert_each"
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("LIBTORCH_COMPAT")}
    groups = {group: read_recording(cases, group) for group in recordings_in(cases)}
    with tempfile.TemporaryDirectory() as scratch:
        files = {
            group: [Path(scratch, f"{group}.{index}.pt") for index in range(len(programs))]
            for group, programs in groups.items()
        }
        for group, programs in groups.items():
            for program, file in zip(programs, files[group]):
                file.write_bytes(program.archive)
        paths = [bytes(file) for each in files.values() for file in each]
        share = min(500, len(paths) // JOBS + 1)
        subprocess.run(
            ["xargs", "-0", f"-n{share}", f"-P{JOBS}", converter, *options],
            input=b"\0".join(paths),
            env={**inherited, "OMP_NUM_THREADS": "1", **variables},
            check=True,
        )
        for group, programs in groups.items():
            converted = [
                dataclasses.replace(program, archive=file.read_bytes(), original=program.archive)
                for program, name in zip(programs, files[group])
                if (file := name.with_suffix(".converted")).exists()
            ]
            if converted:
                write_recording(folder, group, converted)
