"""Writes docs/operators.md from the results of a full run."""

from __future__ import annotations

import json
import re
import textwrap
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, Iterable

from backports import read_uses
from left_out import REASONS
from running import Results, release_order

VERDICTS = ("match", "refused", "wrong", "crashed")

INTRODUCTION = """\
# Operators

`tools/conformance` writes this page. It exports the samples of PyTorch's OpInfo database with
{exporter} and replays each three times, with the drop-in, on conda-forge's CPU build
of each runtime.

Samples are in float32, int64 and bool. Each is traced, and traced in place where the operator has
that form; three for each operator and dtype are also scripted. Tensors are inputs of the graph. The
right answer is the one that the exporter gives for its own archive.

- **Match:** the same shape and dtype, equal integers, and floats within 1e-4 of the largest value.
  Inputs change only as they do in the exporter.
- **Refused:** a catchable error, at load or when the operator is reached.
- **Wrong:** any other result.
- **Crashed:** the process died or hung.
"""

CHANGED = """\
## Changed meanings

An older runtime gives another result for some calls of these, with no error. The newer meaning
applies where the archive is known to come from that release or a later one. Where it cannot tell,
the runtime's meaning stays, with a warning; `LIBTORCH_COMPAT_EXPORTER=1.13` settles it.
"""

LIMITS = """\
## Limits

- Where PyTorch leaves a result open, a runtime may give another valid one. That is the order of
  equal values in a `sort` of more than 16 without `stable=True`, the numbering of the NaNs in the
  inverse of `unique`, and the gradient at a tie.
- Archives of PyTorch 2.1 and later look alike. Where those releases disagree, the backport follows
  the newest, or refuses. So `ldexp` gives a finite product where 2.10 overflows.
- Integers become float32 where PyTorch would use the default dtype.
- Archives from 1.10 and 1.11 look like those from 1.9, and get its `argmax(None, keepdim=True)` and
  its resizing to one pixel on runtimes up to 1.9. Those from 1.9 to 2.0 get the runtime's nearest
  neighbours where a factor such as 2.1 rounds to a whole step.
- Half and bfloat16 are rounded as the runtime's kernels round them. 1.13 gives a transposed
  bfloat16 convolution on the CPU the wrong shape.
- These corners are not corrected, and give the runtime's result or crash it: convolutions with no
  input channels up to 1.10; a negative bound of `clamp` on uint8 up to 1.7; `qr` of an empty batch
  or of a batch of empty matrices up to 1.8; some calls of `ormqr` up to 1.8, of `cholesky_solve`
  with `out=` on 1.6, and of `prod` in bool.
- A backport of an `_ex` factorisation raises on failure rather than reporting it in `info`.
"""


def table(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [header, *(list(map(str, row)) for row in rows)]
    text = ["| " + " | ".join(line) + " |" for line in lines]
    return "\n".join([text[0], "|---" * len(header) + "|", *text[1:]]) + "\n"


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def of_opinfo(results: Results) -> Results:
    return {name: result for name, result in results.items() if not name.startswith("written.")}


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
        if use.kind == "changed" and use.since:
            by_release[use.since].add(use.operator.replace("aten::", ""))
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
            f" others' cases, {len(summary['not_exportable'])} draw\nrandom numbers, or cannot be"
            " compiled or run by the exporter itself.\n",
            table(["Reason", "Entries"], rows),
        ]
    )


def page(cases: Path, by_runtime: dict[str, Results]) -> str:
    summary = json.loads((cases / "summary.json").read_text())
    written = {
        release: {name: result for name, result in results.items() if name.startswith("written.")}
        for release, results in by_runtime.items()
    }
    sections = [
        INTRODUCTION.format(exporter=f"PyTorch {summary['exporter']}"),
        "## Totals\n\nAll samples:\n",
        totals({release: of_opinfo(results) for release, results in by_runtime.items()}),
        "The first traced sample of each operator, in float32 and int64:\n",
        totals({release: first_samples(results) for release, results in by_runtime.items()}),
        "Our own cases, of mixed dtypes, ties, integers past 2^53 and writes through views:\n",
        totals(written),
        changed_meanings(),
        LIMITS,
        left_out(summary),
        entries(by_runtime),
    ]
    return "\n".join(sections) + "\n"
