"""Writes docs/operators.md from the results of a full run."""

from __future__ import annotations

import json
import re
import textwrap
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, Iterable

from exports import catalog
from left_out import REASONS
from registry import read_uses
from running import Results, release_order

VERDICTS = ("match", "refused", "wrong", "crashed")

INTRODUCTION = """\
# Operators

This page shows which operators give their exporter's result on which runtime. `tools/conformance`
writes it. That exports the samples of OpInfo, the database with which PyTorch tests its own
operators, with {exporter}. It then runs each four times with the drop-in, on conda-forge's CPU
build of each runtime.

Samples are in float32, int64 and bool, and a dozen of each operator's in float64 and uint8. Each is
traced. Some are also scripted, run in place, or given strided or channels-last inputs. Tensors are
inputs of the graph. The right answer is the one that the exporter gives for its own archive.

For every entry that supports autograd, up to 40 samples also compare the gradients of a weighted
sum of the results, and more do so with one exact zero in each input, or with an input of zeros.
Where the exporter's gradient is not finite, any value passes.

- **Match:** the same shape and dtype, equal integers, and floats within 1e-4 of the largest value.
  Inputs change only as they do in the exporter.
- **Refused:** a catchable error, at load or when the operator is reached.
  [`refusals.tsv`](../test/conformance/refusals.tsv) lists each, and any other fails the run.
- **Wrong:** any other result.
- **Crashed:** the process died or hung, or failed an internal assert.

A runtime from 2.1 on cannot tell that an archive is newer than itself, and so keeps its own
meanings and rounding. There, a case that warns of a changed meaning counts with the result that it
gives once a later exporter is stated. So does one in half or bfloat16, or of a layer norm.
"""

LOW_PRECISION = """\
## Half and bfloat16

Here a match is at most twice as far from the same call in float64 as the exporter's result is. One
rounding is allowed where that distance says nothing: for a single number, an overflow, or a call
that names its dtype. Archives that name the dtype, as those with such weights or casts do:
"""

UNANNOUNCED = """\
Archives in which only the inputs have it. Most of these refusals are the runtime's own, for lack of
a kernel on the CPU, and `refusals.tsv` leaves those out:
"""

CHANGED = """\
## Changed meanings

An older runtime gives another result for some calls of these, with no error. The newer meaning
applies where the archive is known to come from that release or a later one. Where it cannot tell,
a call for which the two differ warns, and `LIBTORCH_COMPAT_EXPORTER=1.13` settles it. Until then
the runtime's meaning stays, unless the archive is from 2.1 on and cannot be the runtime's own.
"""

LIMITS = """\
## Limits

PyTorch leaves these open, and a runtime may give another valid result:

- The order of equal values in a `sort` of more than 16 without `stable=True`, and the numbering of
  the NaNs in the inverse of `unique`.
- Which of several equal values gets the gradient of a sort, a median or a segment's extremum.
- The gradient at a kink on which releases from 2.1 on disagree, since their archives look alike:
  `clamp` at its bound, `fmax` and `fmin` at a tie, and `hardswish` at ±3.
- The strides of a new tensor, and so whether `reshape` gives a view of it or a copy.
- The signs of eigenvectors and singular vectors, and the result of a factorisation that fails. A
  backport of an `_ex` factorisation raises then, rather than reporting it in `info`.
- Rounding.

Those releases also disagree on an int64 `arange` with fractional bounds, which is refused.
"""


def table(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [header, *(list(map(str, row)) for row in rows)]
    text = ["| " + " | ".join(line) + " |" for line in lines]
    return "\n".join([text[0], "|---" * len(header) + "|", *text[1:]]) + "\n"


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def of_opinfo(results: Results) -> Results:
    """Without half and bfloat16."""
    return {
        name: result
        for name, result in results.items()
        if not name.startswith("written.") and "float16/" not in name
    }


def of_low_precision(results: Results, form: str) -> Results:
    return {name: result for name, result in results.items() if f"float16/{form}" in name}


def of_gradients(results: Results) -> Results:
    return {name: result for name, result in of_opinfo(results).items() if "/gradient" in name}


def first_samples(results: Results) -> Results:
    """One traced sample for each operator in float32 and int64, so that each weighs the same."""
    first: dict[tuple[str, str], str] = {}
    for name in sorted(of_opinfo(results), key=lambda name: int(name.rpartition("/")[2])):
        entry, dtype, form, _ = name.split("/")
        if form == "traced" and dtype != "bool":
            first.setdefault((entry, dtype), name)
    return {name: results[name] for name in first.values()}


def match_rate(results: Results) -> float:
    return 100 * sum(result["verdict"] == "match" for result in results.values()) / len(results)


def totals(by_runtime: dict[str, Results]) -> str:
    rows = []
    for release, results in by_runtime.items():
        counts = Counter(result["verdict"] for result in results.values())
        rate = f"{match_rate(results):.1f} %"
        rows.append([release, len(results), rate, *(counts[verdict] for verdict in VERDICTS[1:])])
    return table(["Runtime", "Cases", *map(str.capitalize, VERDICTS)], rows)


def status(results: list[dict[str, Any]]) -> str:
    counts = Counter(result["verdict"] for result in results)
    if counts["wrong"] or counts["crashed"]:
        return "**wrong**" if counts["wrong"] else "**crashed**"
    if not counts["match"]:
        return "refused"
    lines = (line for result in results if result["verdict"] == "match" for line in result["log"])
    text = "backported" if any(re.search(r"aten::\w+ at ", line) for line in lines) else "native"
    return f"{text}, {counts['refused']} of {len(results)} refused" if counts["refused"] else text


def entries(by_runtime: dict[str, Results]) -> str:
    cells: dict[str, list[str]] = defaultdict(list)
    for results in by_runtime.values():
        grouped = defaultdict(list)
        for name, result in of_opinfo(results).items():
            grouped[name.partition("/")[0]].append(result)
        for entry, group in grouped.items():
            cells[entry].append(status(group))
    native = sorted(entry for entry, row in cells.items() if set(row) == {"native"})
    rows = ([f"`{entry}`", *cells[entry]] for entry in sorted(cells) if entry not in native)
    return "\n".join(
        [
            "## By operator\n",
            "Names are OpInfo's. Backported: the drop-in changed a call in some sample.\n",
            table(["Operator", *by_runtime], rows),
            textwrap.fill(f"Native on all of them: {listed(native)}.", 100, break_on_hyphens=False),
        ]
    )


def changed_meanings() -> str:
    by_release = defaultdict(set)
    for use in read_uses():
        if use.kind == "changed" and use.fixed_in:
            by_release[use.fixed_in].add(use.operator.replace("aten::", ""))
    rows = (
        [since, listed(sorted(by_release[since]))]
        for since in sorted(by_release, key=release_order)
    )
    return "\n".join(
        [
            CHANGED,
            table(["Since", "Operators"], rows),
        ]
    )


def left_out(summary: dict[str, Any]) -> str:
    rows = [[reason, listed(names.split())] for reason, names in REASONS.items()]
    count = sum(len(names.split()) for names in REASONS.values())
    return "\n".join(
        [
            "## Left out\n",
            f"{count} of the {len(summary['entries'])} entries have no single right answer. Of the"
            f" others' cases, {len(summary['not_exportable'])} draw\nrandom numbers, have a"
            " gradient that rounding tips, or cannot be compiled or run by the exporter.\n",
            table(["Reason", "Entries"], rows),
        ]
    )


def page(cases: Path, by_runtime: dict[str, Results]) -> str:
    failures = [name for file in cases.glob("*.failures") for name in json.loads(file.read_text())]
    summary = {**catalog(), "not_exportable": failures}
    written = {
        release: {name: result for name, result in results.items() if name.startswith("written.")}
        for release, results in by_runtime.items()
    }
    sections = [
        INTRODUCTION.format(exporter=f"PyTorch {summary['exporter']}"),
        "## Totals\n\nAll samples:\n",
        totals({release: of_opinfo(results) for release, results in by_runtime.items()}),
        "Those that compare gradients:\n",
        totals({release: of_gradients(results) for release, results in by_runtime.items()}),
        "The first traced sample of each operator, in float32 and int64:\n",
        totals({release: first_samples(results) for release, results in by_runtime.items()}),
        "Our own cases, of mixed dtypes, ties, integers past 2^53, gradients and writes:\n",
        totals(written),
        LOW_PRECISION,
        totals({release: of_low_precision(r, "named") for release, r in by_runtime.items()}),
        UNANNOUNCED,
        totals({release: of_low_precision(r, "traced") for release, r in by_runtime.items()}),
        changed_meanings(),
        LIMITS,
        left_out(summary),
        entries(by_runtime),
    ]
    return "\n".join(sections) + "\n"
