"""The run behind `tools/conformance --pt2`: OpInfo's samples as .pt2 files."""

from __future__ import annotations

import collections
import json
import tempfile
from pathlib import Path

import checks
import report
from cache import cached
from exports import FOLDER, HERE
from running import NEWEST, Results, Runtime, run, wrong_or_crashed

# How many points fewer of the .pt2 files may match than of the traces of the same samples.
ALLOWED_GAP = 1.0


def exported() -> Path:
    return cached(
        FOLDER / "opinfo-pt2",
        [HERE / file for file in ("export_pt2.py", "export_opinfo.py", "left_out.py")],
        lambda folder: run(NEWEST, HERE / "export_pt2.py", folder),
        NEWEST,
    )


def of_form(results: Results, form: str) -> Results:
    """By the name of the sample, which is also that of its trace."""
    return {
        name.removesuffix(f" {form}"): result
        for name, result in results.items()
        if name.endswith(f" {form}")
    }


def examine(runtime: Runtime, cases: Path) -> list[str]:
    """Prints a row of the table in docs/pt2.md, and gives the problems."""
    results = checks.replay_settled(runtime, cases)
    (FOLDER / f"results-pt2-{runtime.release}.json").write_text(json.dumps(results, indent=0))
    problems = wrong_or_crashed(results) + checks.broken_backports(results)
    cells = [runtime.release]
    for form in ("exported", "decomposed"):
        ours = of_form(results, form)
        rate = report.match_rate(ours)
        traced = report.match_rate({name: results[name] for name in ours})
        cells.append(f"{rate:.1f} % of {len(ours):,} ({traced:.1f} %)")
        if rate < traced - ALLOWED_GAP:
            reasons = collections.Counter(result["detail"][:90] for result in ours.values())
            problems.append(f"too few {form} samples match: {reasons.most_common(10)[1:]}")
    print(f"| {' | '.join(cells)} |", flush=True)
    with tempfile.TemporaryDirectory() as lowered:
        runtime.lower(cases, Path(lowered), "--all")
        problems += checks.lost_by_saving(runtime, cases, Path(lowered))
    return [f"{runtime.release}: {line}" for line in problems]
