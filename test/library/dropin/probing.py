"""Runs probe.cpp and judges what it prints."""

import json
import os
import subprocess
import zipfile
from pathlib import Path

from compare import difference
from recording import Case, Reader, read_recording

RUNTIME = tuple(int(part) for part in os.environ["COMPAT_RUNTIME"].split("."))
DROPIN = Path(os.environ["COMPAT_DROPIN"])
STOCK = Path(os.environ["COMPAT_STOCK"])
PACKAGE = Path(os.environ["COMPAT_LIBTORCH_ROOT"])
COMMAND = Path(os.environ["COMPAT_BUILD_DIR"], "bin/torch-compat")
SWAPPED = Path(os.environ["COMPAT_BUILD_DIR"], "swapped/run")


class Probe:
    def __init__(self, *steps, swapped=True, **environment):
        command = [SWAPPED] * swapped + [os.environ["COMPAT_PROBE"], *steps]
        environment = {**os.environ, "OMP_NUM_THREADS": "1", **environment}
        done = subprocess.run(
            list(map(str, command)), env=environment, capture_output=True, timeout=300
        )
        self.status = done.returncode
        self.stderr = done.stderr.decode(errors="replace")
        lines = done.stdout.decode(errors="replace").split("\n")
        self.outcomes = [json.loads(line) for line in lines if line]
        self.our_lines = [line for line in self.stderr.splitlines() if "libtorch-compat: " in line]

    @property
    def only(self):
        assert self.status == 0, self.stderr
        (outcome,) = self.outcomes
        return outcome


def python(code, *arguments, dropin=True):
    """What the code prints in the runtime's own Python."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    if dropin:
        environment["LD_PRELOAD"] = str(DROPIN)
    command = [
        PACKAGE.parents[3] / "bin/python",
        "-c",
        "import sys, torch, torchscript\n" + code,
        *arguments,
    ]
    return subprocess.check_output(command, env=environment, text=True)


def assert_right(outcome, model):
    assert "error" not in outcome, outcome["error"]
    (program,) = read_recording(model.parent, model.stem)
    (right,) = program.cases
    results = Reader(bytes(outcome["blob"])).value(outcome["results"])
    problems = [difference(right, Case(right.name, right.inputs, each)) for each in results]
    assert problems == [None] * 4, problems


def is_right(probe, model):
    try:
        assert_right(probe.only, model)
    except AssertionError:
        return False
    return True


def rezip(source, target, change, root="model/"):
    """Copies an archive after `change` has edited its dictionary of records."""
    with zipfile.ZipFile(source) as archive:
        records = {name.split("/", 1)[1]: archive.read(name) for name in archive.namelist()}
    change(records)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in records.items():
            archive.writestr(root + name, data)
    return target
