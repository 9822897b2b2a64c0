"""Exports the programs, and judges their results."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

from converting import convert_cases
from exporting import export_cases, export_defined, joined
from recording import read_all
from running import NEWEST, Results, Runtime, release_order
from sources import cases_in

HERE = Path(__file__).resolve().parent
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


def generated(seed: int, count: int, pattern: str = "") -> Path:
    numbers = [number for number in range(count) if re.search(pattern, f"generated/{number}-")]
    cases = {f"{seed} {number}": "" for number in numbers}
    return joined(export_cases(NEWEST, HERE / "export_generated.py", cases, label=f"seed-{seed}"))


def regressions(pattern: str = "") -> Path:
    file = HERE / "regressions.py"
    names = [name for name in cases_in(file) if re.search(pattern, f"regressions/{name}/")]
    return export_defined(NEWEST, HERE / "export_regressions.py", file, names)


def replay_converted(runtime: Runtime, programs: Path) -> Results:
    with tempfile.TemporaryDirectory() as folder:
        convert_cases(runtime, programs, Path(folder))
        # With autograd on, stock 1.6 takes half a minute to optimize an encoder layer.
        patience = ["--seconds=120"] if runtime.release == "1.6" else []
        results = runtime.stock().replay(Path(folder), RUNS, *patience)
        if runtime.release == "1.6":
            # Its optimizer makes tensors require a gradient if an input may be copied into.
            # Autograd then refuses some writes to them, and the remedy is to switch it off.
            refused = [name for name, each in results.items() if each["verdict"] == "refused"]
            results.update(runtime.stock().replay(Path(folder), RUNS, "--no-grad", names=refused))
        return results


def is_expected(result: dict[str, str], runtime: Runtime) -> bool:
    return result["verdict"] == "refused" and any(
        text in result["detail"] and release_order(runtime.release) < release_order(fixed)
        for text, fixed in EXPECTED_REFUSALS.items()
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
