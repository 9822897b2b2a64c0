"""An archive that was converted for one release gives the same results on the later ones."""

from __future__ import annotations

import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import exports
import pytest
import suite
from cache import ARCHIVES
from converting import convert_cases
from exporting import export, export_models, joined
from isolation import JOBS
from recording import read_all
from running import Runtime
from tier import QUICK, TIER, expect_none, summarize

ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1"}


class Build(NamedTuple):
    release: str
    tree: Path


TARGET = Build(os.environ["COMPAT_RUNTIME"], Path(os.environ["COMPAT_BUILD_DIR"]))
# The trees of the later releases are beside the target's.
LATER = [
    Build(release, TARGET.tree.with_name(f"torch-{release}"))
    for release in os.environ["COMPAT_LATER"].split()
]
pytestmark = pytest.mark.quick


def not_converted(target: Build, cases: Path, folder: Path) -> list[str]:
    """Converts the cases into `folder`, and names those that the drop-in runs and that are left."""
    runtime = Runtime(target.release, target.tree / "lib/libtorch.so")
    convert_cases(runtime, cases, folder)
    kept = {case.name for _, program in read_all(folder) for case in program.cases}
    left = [
        case.name for _, each in read_all(cases) for case in each.cases if case.name not in kept
    ]
    results = runtime.replay(cases, names=left)
    return [
        f"{name} was not converted for {target.release}"
        for name in left
        if results[name]["verdict"] == "match"
    ]


def lost_operators(target: Build, later: Build, converted: Path) -> list[str]:
    """Only a case that the target refuses too may be refused, and none of `removed`."""
    results = Runtime(later.release).replay(converted)
    failed = [name for name, result in results.items() if result["verdict"] != "match"]
    on_target = Runtime(target.release).replay(converted, names=failed)
    lost = [
        f"{name}: {results[name]['verdict']}: {results[name]['detail']}"
        for name in failed
        if name.startswith("removed/")
        or not results[name]["verdict"] == on_target[name]["verdict"] == "refused"
    ]
    pair = f"{target.release} on {later.release}"
    summarize(f"{pair}: {len(results) - len(failed)} of {len(results)} cases match")
    return [f"{pair}: {line}" for line in lost]


def test_operators(tmp_path):
    sources = [
        exports.sample(one_in=6 if QUICK else 1),
        export(TARGET.release, exports.HERE / "export_removed.py"),
        exports.effects(QUICK),
        suite.regressions(),
        suite.generated(0, 50 if QUICK else 250),
    ]
    problems = not_converted(TARGET, joined(sources), tmp_path)
    expect_none(
        problems + [line for each in LATER for line in lost_operators(TARGET, each, tmp_path)]
    )


def lost_model(target: Build, later: list[Build], name: str) -> list[str]:
    def failure(*command: str | Path) -> str:
        done = subprocess.run(command, env=ONE_THREAD, capture_output=True, text=True)
        return (
            f"status {done.returncode}: {(done.stdout + done.stderr)[-600:]}"
            if done.returncode
            else ""
        )

    folder = ARCHIVES / name
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "converted.pt")
        if problem := failure(
            target.tree / "bin/torch-compat", "convert", folder / "model.pt", "-o", file
        ):
            return [f"{name}, converting for {target.release}: {problem}"]
        return [
            f"{target.release} on {each.release}: {name}: {problem}"
            for each in later
            if (problem := failure(each.tree / "bin/replay_model", folder, "--model", file))
        ]


def test_models():
    names = export_models(f"--{TIER}")
    with ThreadPoolExecutor(JOBS) as pool:
        lost = list(pool.map(lambda name: lost_model(TARGET, LATER, name), names))
    releases = ", ".join(each.release for each in LATER)
    summarize(f"{TARGET.release} on {releases}: {lost.count([])} of {len(names)} models match")
    assert names
    expect_none([line for lines in lost for line in lines])
