"""Writes docs/operators.md from the results of a full run."""

from __future__ import annotations

import json
import re
import textwrap
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, Iterable

from checks import settled
from exports import catalog
from left_out import REASONS
from registry import read_uses
from running import Results, release_order

VERDICTS = ("match", "open", "refused", "wrong", "crashed")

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
- **Open:** another result that PyTorch [leaves open](#limits), and that is a match once the
  exporter is stated. Rounding counts up to 5 % of the largest value.
- **Refused:** a catchable error, at load or when the operator is reached. Either a
  [meaning is unsettled](#changed-meanings), or [`refusals.tsv`](../test/conformance/refusals.tsv)
  lists it. Any other fails the run.
- **Wrong:** any other result.
- **Crashed:** the process died or hung, or failed an internal assert.

All counts are with default settings. Where more cases match with `LIBTORCH_COMPAT_EXPORTER` set to
the exporter, that share is in brackets.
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

FAR_FROM_ZERO = """\
## Far from zero

Up to 12 samples of each entry, with 10,000 added to the first tensor or to all. A match is within
1e-2 of the largest value. Samples are left out whose result overflows, or depends on the input's
last digit.
"""

CHANGED = """\
## Changed meanings

Some calls of these give another result from some release on, with no error. A call gets its
exporter's meaning on any runtime. Only where the older result was a bug, it is not brought back
on a runtime that has mended it.

Where [the archive cannot tell](compatibility.md#which-release-wrote-an-archive) on which side of a
change it is, a call raises if the two meanings differ for its values.
`LIBTORCH_COMPAT_EXPORTER=1.13` settles that.
"""

LIMITS = """\
## Limits

PyTorch leaves these open, and a runtime may give another valid result:

- Which of several equal values `argmax`, `max`, `median` or `mode` names, their order in a `sort`
  without `stable=True`, and the order of what `unique` gives. Unless the archive may be the
  runtime's own, these mostly follow the exporter all the same.
- Which of several equal values gets the gradient of a sort, a median or a segment's extremum.
- The gradient at a kink, if the exporter is not known: `clamp` at its bound, `maximum`, `fmax` and
  their kin at a tie, and `hardswish` at ±3. A `.pt2`, or a model whose exporter is stated, gets its
  exporter's.
- The strides of a new tensor, and so whether `reshape` gives a view of it or a copy.
- The signs of eigenvectors and singular vectors, and the result of a factorisation that fails. A
  backport of an `_ex` factorisation raises then, rather than reporting it in `info`.
- Rounding.

Releases from 2.1 on disagree on an int64 `arange` with fractional bounds. It is refused where that
changes its length.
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
        by_default, stated = (f"{match_rate(each):.1f} %" for each in (results, settled(results)))
        rate = by_default if stated == by_default else f"{by_default} ({stated})"
        rows.append([release, len(results), rate, *(counts[verdict] for verdict in VERDICTS[1:])])
    return table(["Runtime", "Cases", *map(str.capitalize, VERDICTS)], rows)


def status(results: list[dict[str, Any]]) -> str:
    counts = Counter(result["verdict"] for result in results)
    if counts["wrong"] or counts["crashed"]:
        return "**wrong**" if counts["wrong"] else "**crashed**"
    if not counts["match"] + counts["open"]:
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
    changed: dict[str, set[str]] = defaultdict(set)
    kept: dict[str, set[str]] = defaultdict(set)
    for use in read_uses():
        if use.kind in ("changed", "older_meaning") and use.fixed_in:
            by_release = changed if use.kind == "changed" else kept
            by_release[use.fixed_in].add(use.operator.replace("aten::", ""))
    rows = (
        [since, listed(sorted(kept[since])), listed(sorted(changed[since] - kept[since]))]
        for since in sorted({*changed, *kept}, key=release_order)
    )
    header = ["Since", "Both meanings are valid", "The older result was a bug"]
    return "\n".join([CHANGED, table(header, rows)])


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


def page(cases: Path, by_runtime: dict[str, Results], far: dict[str, Results]) -> str:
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
        FAR_FROM_ZERO,
        totals(far),
        changed_meanings(),
        LIMITS,
        left_out(summary),
        entries(by_runtime),
    ]
    return "\n".join(sections) + "\n"
