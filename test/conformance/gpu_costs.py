"""Runs the backports on the fake GPU, and holds their costs against gpu_budget.tsv."""

from __future__ import annotations

import csv
import json
import tempfile
from pathlib import Path

from running import NEWEST, Results, run

HERE = Path(__file__).resolve().parent
# The operations and the reads by the host that a call may take if the table has no row for it.
USUAL = (40, 0)


def on_fake_gpu(converted: Path) -> Results:
    with tempfile.TemporaryDirectory() as scratch:
        run(NEWEST, HERE / "run_on_fake_gpu.py", converted, Path(scratch, "results.json"))
        results: Results = json.loads(Path(scratch, "results.json").read_text())
    return results


def failures(results: Results) -> list[str]:
    if not any(result["verdict"] == "match" for result in results.values()):
        return ["no case ran"]
    return [
        f"{name} on the fake GPU: {result['detail']}"
        for name, result in results.items()
        if result["verdict"] not in ("match", "skipped")
    ]


def over_budget(results: Results) -> list[str]:
    """A row is for an OpInfo entry, or for one written case. Its last column is optional."""
    with (HERE / "gpu_budget.tsv").open(newline="") as file:
        _, *rows = csv.reader(file, csv.excel_tab)
    budgets = {name: tuple(map(int, limits)) for name, *limits in rows}
    problems = []
    for name, result in results.items():
        # A written case may call any number of operators.
        usual = None if name.startswith("written.") else USUAL
        budget = budgets.get(name) or budgets.get(name.partition("/")[0], usual)
        if result["verdict"] != "match" or budget is None:
            continue
        problems += [
            f"{name}: {result[kind]} {kind}, for a budget of {limit}"
            for kind, limit in zip(("operations", "reads", "megabytes"), budget)
            if result[kind] > limit
        ]
    return problems
