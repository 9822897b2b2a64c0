"""Runs generated programs on old runtimes, with the drop-in and converted. See tools/programs."""

from __future__ import annotations

import argparse
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from cache import CACHE, HARNESS, cached
from recording import read_all
from running import NEWEST, Results, Runtime, release_order, run, runtime_from_argument

HERE = Path(__file__).resolve().parent
FOLDER = CACHE / "programs"
# For each shape. A graph is profiled on the first, and its backward graph on the second.
RUNS = "--runs=3"
# Any other refusal is a fault, and so is any refusal of a regression. Each stands with the first
# release that does without it.
EXPECTED_REFUSALS = {
    "a tensor of bools made with the item() of another": "1.9",
    # Some old derivatives keep a tensor that today's do without.
    "gradient computation has been modified by an inplace operation": "2.0",
    "is not allowed on a Tensor created from .data or .detach()": "1.13",
}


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
        # With autograd on, stock 1.6 takes half a minute to optimise an encoder layer.
        patience = ["--seconds=120"] if runtime.release == "1.6" else []
        results = runtime.stock().replay(Path(folder), RUNS, *patience)
        if runtime.release == "1.6":
            # Its optimiser makes tensors require a gradient if an input may be copied into.
            # Autograd then refuses some writes to them, and the remedy is to switch it off.
            refused = [name for name, each in results.items() if each["verdict"] == "refused"]
            results.update(runtime.stock().replay(Path(folder), RUNS, "--no-grad", names=refused))
        return results


def is_expected(result: dict[str, str], runtime: Runtime) -> bool:
    return result["verdict"] == "refused" and any(
        text in result["detail"] and release_order(runtime.release) < release_order(mended)
        for text, mended in EXPECTED_REFUSALS.items()
    )


def failures(programs: Path, runtime: Runtime, results: Results) -> list[str]:
    """For each program that is not right, its first call that is not, and its source."""
    found = []
    for _, program in read_all(programs):
        for case in program.cases:
            result = results.get(case.name, {"verdict": "refused", "detail": "it does not load"})
            is_excused = is_expected(result, runtime) and not case.name.startswith("regressions/")
            if result["verdict"] != "match" and not is_excused:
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
            results = replay_converted(runtime, programs)
        else:
            results = runtime.replay(programs, RUNS)
        found = failures(programs, runtime, results)
        calls = Counter(result["verdict"] for result in results.values())
        print(
            *found, f"{runtime.release}: {len(found)} programs fail. Calls: {dict(calls)}", sep="\n"
        )
        failed |= bool(found)
    sys.exit(failed)


if __name__ == "__main__":
    main()
