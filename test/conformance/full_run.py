"""The run behind tools/conformance, which builds a drop-in for each runtime first."""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import checks
import pt2_run
import refusals
import report
from exports import FOLDER, HERE, exported, reexported
from recording import read_all
from running import Results, Runtime, release_order, runtime_from_argument, wrong_or_crashed

# The runtimes of the page, each with the least share of gradient cases that match, in per cent.
GRADIENT_TARGETS = {"1.6": 90, "1.8": 90, "1.10": 97, "1.13": 97, "2.0": 99, "2.1": 99, "2.7": 99}
JOBS = int(os.environ.get("LIBTORCH_COMPAT_JOBS") or os.cpu_count() or 1)
PAGE = HERE.parents[1] / "docs/operators.md"
REACHED: set[str] = set()


class Watched(Runtime):
    """Notes the functions that any replay reaches, since some serve only older exporters."""

    def replay(self, *arguments: Any, **options: Any) -> Results:
        results = super().replay(*arguments, **options)
        REACHED.update(checks.reached(results))
        return results


def say(text: str) -> None:
    print(f"conformance: {text}", file=sys.stderr, flush=True)


def missed_target(release: str, results: Results) -> list[str]:
    rate, target = report.match_rate(report.of_gradients(results)), GRADIENT_TARGETS.get(release, 0)
    return [f"{rate:.1f} % of gradients match, not {target} %"] if rate < target else []


def other_directions(runtime: Runtime) -> list[str]:
    sample = exported(everything=False)
    say(f"{runtime.release}: its own archives, and scripts in the same process")
    own = reexported(sample, runtime.release)
    problems = checks.harm(runtime, own) + checks.harm(runtime, own, "--in-process")
    for exporter in ("1.9", "1.13"):
        if release_order(runtime.release) < release_order(exporter):
            say(f"{runtime.release}: changed meanings, exported by {exporter}")
            problems += checks.older_exporter(runtime, sample, exporter)
    say(f"{runtime.release}: saved again, on the stock library")
    with tempfile.TemporaryDirectory() as lowered:
        runtime.lower(sample, Path(lowered))
        return problems + checks.lost_by_saving(runtime, sample, Path(lowered))


def replay_only(runtimes: list[Runtime], pattern: str) -> list[str]:
    cases = exported(everything=True)
    names = [case.name for _, program in read_all(cases) for case in program.cases]
    names = [name for name in names if re.search(pattern, name)]
    if not names:
        return [f"no case has a name that matches {pattern}"]
    problems = []
    for runtime in runtimes:
        results = runtime.replay(cases, names=names)
        print(report.totals({runtime.release: results}))
        for reason in sorted({r["detail"] for r in results.values() if r["verdict"] == "refused"}):
            print(f"refused: {reason}")
        problems += wrong_or_crashed(results) + checks.broken_backports(results)
    return problems


def examine(runtime: Runtime, cases: Path) -> tuple[Results, list[str]]:
    say(f"{runtime.release}: replaying all samples")
    results = checks.replay_settled(runtime, cases)
    kept = FOLDER / f"results-{runtime.release}.json"
    kept.write_text(json.dumps(results, indent=0))
    say(f"{runtime.release}: each verdict is in {kept}")
    found = wrong_or_crashed(results) + checks.broken_backports(results) + checks.unmatched(results)
    if release_order(runtime.release) < (1, 12):
        found += checks.lost_without_optimiser(runtime, cases, results)
    found += missed_target(runtime.release, results) + other_directions(runtime)
    return results, [f"{runtime.release}: {line}" for line in found]


def replay_all(runtimes: list[Runtime], accept: bool) -> list[str]:
    cases = exported(everything=True)
    by_runtime, problems = {}, []
    with ThreadPoolExecutor(JOBS) as pool:
        outcomes = pool.map(lambda runtime: examine(runtime, cases), runtimes)
        for runtime, (results, found) in zip(runtimes, outcomes):
            by_runtime[runtime.release] = results
            problems += found
    print(report.totals({release: report.of_opinfo(r) for release, r in by_runtime.items()}))
    if accept:
        refusals.accept(by_runtime)
    for release, results in by_runtime.items():
        found = refusals.unexpected(release, results) + refusals.outdated(release, results)
        problems += [f"{release}: {line}" for line in found]
    if set(GRADIENT_TARGETS) <= set(by_runtime):
        problems += checks.unused_backports(REACHED, by_runtime)
        PAGE.write_text(report.page(cases, {each: by_runtime[each] for each in GRADIENT_TARGETS}))
        say(f"wrote {PAGE}")
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runtimes", nargs="+", type=runtime_from_argument, metavar="RELEASE=DROPIN")
    parser.add_argument("--accept", action="store_true")
    parser.add_argument("--pt2", action="store_true")
    parser.add_argument("--only")
    parser.add_argument("--lower", type=Path)
    options = parser.parse_args()
    runtimes: list[Runtime] = [Watched(each.release, each.dropin) for each in options.runtimes]
    say("exporting, unless the cache has the cases")
    if options.lower:
        runtimes[0].lower(exported(everything=False), options.lower)
        return 0
    if options.pt2:
        cases = pt2_run.exported()
        with ThreadPoolExecutor(JOBS) as pool:
            found = pool.map(lambda runtime: pt2_run.examine(runtime, cases), runtimes)
            problems = [line for lines in found for line in lines]
    elif options.only:
        problems = replay_only(runtimes, options.only)
    else:
        problems = replay_all(runtimes, options.accept)
    print("\n".join(problems) or "None wrong and none crashed.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
