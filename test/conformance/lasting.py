"""An archive that was converted for one release gives the same results on the later ones."""

from __future__ import annotations

import dataclasses
import os
import subprocess
import tempfile
from pathlib import Path

from recording import read_recording, recordings_in, write_recording
from running import Results, Runtime


def convert_all(converter: Path, runtime: Runtime, cases: Path, folder: Path) -> None:
    """Writes the same recordings into `folder`, with converted archives."""
    groups = {group: read_recording(cases, group) for group in recordings_in(cases)}
    with tempfile.TemporaryDirectory() as scratch:
        for group, programs in groups.items():
            for index, program in enumerate(programs):
                Path(scratch, f"{group}.{index}.pt").write_bytes(program.archive)
        environment = {**os.environ, "OMP_NUM_THREADS": "1", **runtime.later_exporter()}
        subprocess.run([converter, scratch], env=environment, check=True, capture_output=True)
        for group, programs in groups.items():
            files = (Path(scratch, f"{group}.{index}.converted") for index in range(len(programs)))
            converted = [
                dataclasses.replace(program, archive=file.read_bytes())
                for program, file in zip(programs, files)
                if file.exists()
            ]
            write_recording(folder, group, converted)


def lost_on(release: str, converted: Path, on_target: Results) -> list[str]:
    """The cases that match on the stock target, and not on the stock `release`."""
    matching = [name for name, result in on_target.items() if result["verdict"] == "match"]
    if not matching:
        return ["no case ran"]
    return [
        f"{name}: {result['verdict']} on {release}: {result['detail']}"
        for name, result in Runtime(release).replay(converted, names=matching).items()
        if result["verdict"] != "match"
    ]
