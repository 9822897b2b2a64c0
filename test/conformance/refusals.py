"""The refusals that each runtime is expected to give, as refusals.tsv lists them.

A row has an OpInfo entry or a written case, the kinds of its cases, the runtimes and the start of
the message. Any other refusal is a fault: something that used to work, or an error of our own.
Only the stock runtime's lack of a kernel for half or bfloat16 needs no row, where nothing in the
archive announces that dtype. A runtime that has had no full run may refuse what another of its
series does.
"""

from __future__ import annotations

import csv
import re
from collections import defaultdict
from pathlib import Path
from typing import Iterable, NamedTuple

from running import Results, release_order

TABLE = Path(__file__).with_name("refusals.tsv")
FULLY_RUN = ("1.6", "1.7", "1.8", "1.10", "1.13", "2.0", "2.1", "2.7")
HEADER = ["Entry", "Kinds", "Runtimes", "Message, with N for each number"]


class Refusal(NamedTuple):
    entry: str
    kind: str  # A dtype, "gradient", or "written".
    runtime: str
    message: str


def refusal_of(name: str, runtime: str, detail: str) -> Refusal:
    text = re.sub(r"\[[^\]]*\]|(?<![\w:])-?\d[\d.]*", "N", detail.replace("libtorch-compat: ", ""))
    message = text[:72].strip()
    if name.startswith("written."):
        return Refusal(name, "written", runtime, message)
    entry, dtype, form, _ = name.split("/")
    return Refusal(entry, "gradient" if form.startswith("gradient") else dtype, runtime, message)


def lacks_kernel(name: str, detail: str) -> bool:
    return bool(re.search("float16/traced/", name) and re.search("Half|[Ff]loat16", detail))


def refusals_in(runtime: str, results: Results) -> dict[str, Refusal]:
    return {
        name: refusal_of(name, runtime, result["detail"])
        for name, result in results.items()
        if result["verdict"] == "refused" and not lacks_kernel(name, result["detail"])
    }


def read_expected(table: Path = TABLE) -> set[Refusal]:
    with table.open(newline="") as file:
        _, *rows = csv.reader(file, csv.excel_tab)
    return {
        Refusal(entry, kind, runtime, message)
        for entry, kinds, runtimes, message in rows
        for kind in kinds.split()
        for runtime in runtimes.split()
    }


def write_expected(refusals: Iterable[Refusal], table: Path = TABLE) -> None:
    runtimes_of = defaultdict(set)
    for each in refusals:
        runtimes_of[each.entry, each.kind, each.message].add(each.runtime)
    kinds_of = defaultdict(list)
    for (entry, kind, message), runtimes in sorted(runtimes_of.items()):
        kinds_of[entry, " ".join(sorted(runtimes, key=release_order)), message].append(kind)
    with table.open("w", newline="") as file:
        writer = csv.writer(file, csv.excel_tab, lineterminator="\n")
        writer.writerow(HEADER)
        for (entry, releases, message), kinds in sorted(kinds_of.items()):
            writer.writerow([entry, " ".join(kinds), releases, message])


def accept(by_runtime: dict[str, Results], table: Path = TABLE) -> None:
    """Replaces the rows of these runtimes with the refusals of a full run."""
    kept = [each for each in read_expected(table) if each.runtime not in by_runtime]
    found = [each for pair in by_runtime.items() for each in refusals_in(*pair).values()]
    write_expected(kept + found, table)


def unexpected(runtime: str, results: Results, table: Path = TABLE) -> list[str]:
    expected = read_expected(table)
    in_series = {(each.entry, each.kind) for each in expected if each.runtime[0] == runtime[0]}

    def is_expected(refusal: Refusal) -> bool:
        return refusal in expected if runtime in FULLY_RUN else refusal[:2] in in_series

    return [
        f"{name}: refused, which {table.name} does not expect: {results[name]['detail']}"
        for name, refusal in refusals_in(runtime, results).items()
        if not is_expected(refusal)
    ]


def may_refuse(runtime: str, entry: str) -> bool:
    return any(
        each.entry == entry and (each.runtime == runtime or runtime not in FULLY_RUN)
        for each in read_expected()
    )


def outdated(runtime: str, results: Results, table: Path = TABLE) -> list[str]:
    """After a full run: rows that would let a fixed case break again unnoticed."""
    gone = read_expected(table) - set(refusals_in(runtime, results).values())
    return [
        f"{each.entry} ({each.kind}) is no longer refused with: {each.message}"
        for each in sorted(gone)
        if each.runtime == runtime
    ]
