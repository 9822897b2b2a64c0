"""An archive that was converted for one release gives the same results on the later ones."""

from __future__ import annotations

import argparse
import dataclasses
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import suite
from cache import ARCHIVES
from exporting import export
from exports import exported
from recording import read_all, read_recording, recordings_in, write_recording
from running import Runtime, release_order

HERE = Path(__file__).resolve().parent
JOBS = int(os.environ.get("LIBTORCH_COMPAT_JOBS") or len(os.sched_getaffinity(0)))
ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1"}


class Build(NamedTuple):
    release: str
    tree: Path


def build_from_argument(text: str) -> Build:
    release, _, tree = text.partition("=")
    return Build(release, Path(tree))


def convert_cases(target: Build, cases: Path, folder: Path) -> list[str]:
    """Writes the same recordings into `folder`, with converted archives.

    Gives a line for each case that the drop-in runs, and that was not converted.
    """
    groups = {group: read_recording(cases, group) for group in recordings_in(cases)}
    environment = {**ONE_THREAD, **Runtime(target.release).later_exporter()}
    with tempfile.TemporaryDirectory() as scratch:
        files = {
            group: [Path(scratch, f"{group}.{index}.pt") for index in range(len(programs))]
            for group, programs in groups.items()
        }
        for group, programs in groups.items():
            for program, file in zip(programs, files[group]):
                file.write_bytes(program.archive)
        subprocess.run(
            ["xargs", "-0", "-n100", f"-P{JOBS}", target.tree / "bin/convert_each"],
            input=b"\0".join(bytes(file) for each in files.values() for file in each),
            env=environment,
            check=True,
            capture_output=True,
        )
        for group, programs in groups.items():
            converted = [
                dataclasses.replace(program, archive=file.with_suffix(".converted").read_bytes())
                for program, file in zip(programs, files[group])
                if file.with_suffix(".converted").exists()
            ]
            write_recording(folder, group, converted)
    kept = {case.name for _, program in read_all(folder) for case in program.cases}
    left = [
        case.name for _, each in read_all(cases) for case in each.cases if case.name not in kept
    ]
    results = Runtime(target.release, target.tree / "lib/libtorch.so").replay(cases, names=left)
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
    print(f"{pair}: {len(results) - len(failed)} of {len(results)} cases match", flush=True)
    return [f"{pair}: {line}" for line in lost]


def check_operators(target: Build, later: list[Build], pool: ThreadPoolExecutor) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        converted = Path(scratch)
        removed = export(target.release, HERE / "export_removed.py")
        sources = [
            exported(everything=False),
            removed,
            suite.regressions(),
            suite.generated(0, 250),
        ]
        problems = [line for cases in sources for line in convert_cases(target, cases, converted)]
        lost = pool.map(lambda each: lost_operators(target, each, converted), later)
        return problems + [line for lines in lost for line in lines]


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


def check_models(
    target: Build, later: list[Build], pool: ThreadPoolExecutor, quick: bool
) -> list[str]:
    cases = [
        line.split()
        for line in (HERE.parent / "models/cases.txt").read_text().splitlines()
        if line[:1].isdigit()
    ]
    names = [name for name, *tags in cases if "quick" in tags or not quick]
    lost = list(pool.map(lambda name: lost_model(target, later, name), names))
    releases = ", ".join(each.release for each in later)
    print(
        f"{target.release} on {releases}: {lost.count([])} of {len(names)} models match", flush=True
    )
    return [line for lines in lost for line in lines]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--from", dest="targets", type=build_from_argument, action="append")
    parser.add_argument("--on", type=build_from_argument, action="append")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--full", dest="quick", action="store_false")
    parser.add_argument("--only", choices=["operators", "models"])
    options = parser.parse_args()
    problems, pairs = [], 0
    with ThreadPoolExecutor(JOBS) as pool:
        for target in options.targets:
            later = [
                each
                for each in options.on
                if release_order(target.release) < release_order(each.release)
            ]
            pairs += len(later)
            if later and options.only != "models":
                problems += check_operators(target, later, pool)
            if later and options.only != "operators":
                problems += check_models(target, later, pool, options.quick)
    if not pairs:
        problems.append("No release of --on comes after one of --from.")
    print("\n".join(problems) or "None was lost.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
