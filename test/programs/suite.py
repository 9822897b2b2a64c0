"""Runs generated programs on old runtimes, with the drop-in and converted. See tools/programs."""

from __future__ import annotations

import argparse
import random
import sys
import tempfile
from pathlib import Path

from cache import CACHE, HARNESS, cached
from recording import read_all
from running import NEWEST, Results, Runtime, run, runtime_from_argument

HERE = Path(__file__).resolve().parent
FOLDER = CACHE / "programs"
# For each shape. A graph is profiled on the first, and its backward graph on the second.
RUNS = "--runs=3"


def generated(seed: int, count: int) -> Path:
    sources = [HERE / name for name in ("export_generated.py", "generator.py", "vocabulary.py")]
    return cached(
        FOLDER / f"seed-{seed}-{count}",
        [*sources, HARNESS / "compare.py"],
        lambda folder: run(NEWEST, sources[0], folder, seed, count),
        NEWEST,
    )


def regressions() -> Path:
    sources = [HERE / "export_regressions.py", HERE / "regressions.py"]
    return cached(
        FOLDER / "regressions", sources, lambda folder: run(NEWEST, sources[0], folder), NEWEST
    )


def replay_converted(runtime: Runtime, programs: Path) -> Results:
    with tempfile.TemporaryDirectory() as folder:
        runtime.lower(programs, Path(folder), "--all")
        return runtime.stock().replay(Path(folder), RUNS)


def failures(programs: Path, results: Results) -> list[str]:
    """For each program that is not right, its first call that is not, and its source."""
    found = []
    for _, program in read_all(programs):
        for case in program.cases:
            result = results.get(case.name, {"verdict": "refused", "detail": "it does not load"})
            if result["verdict"] != "match":
                gradients = " (with gradients)" if case.gradients else ""
                verdict = f"{case.name}{gradients}: {result['verdict']}: {result['detail']}"
                found.append(f"{verdict}\n{program.source or ''}")
                break
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--converted", action="store_true")
    parser.add_argument("runtimes", nargs="+", type=runtime_from_argument, metavar="RELEASE=DROPIN")
    options = parser.parse_args()
    print(f"Seed {options.seed}", flush=True)
    programs = generated(options.seed, options.count)
    failed = False
    for runtime in options.runtimes:
        if options.converted:
            found = failures(programs, replay_converted(runtime, programs))
        else:
            found = failures(programs, runtime.replay(programs, RUNS))
        right = options.count - len(found)
        print(*found, f"{runtime.release}: {right} of {options.count} are right", sep="\n", flush=True)
        failed |= bool(found)
    sys.exit(failed)


if __name__ == "__main__":
    main()
