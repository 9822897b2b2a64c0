"""Measures the rows of rows.py and prints them. `run` starts it, and describes its options."""

from __future__ import annotations

import argparse
import itertools
import re
import statistics
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from catalog import exported
from measures import Failure
from programs import Build, Program
from rows import Baseline, Row, all_rows


class Side:
    """A program with its samples, or the reason why it takes no more."""

    def __init__(
        self, row: Row, program: Program, files: dict[str, Path], stack: ExitStack
    ) -> None:
        self.samples: list[float] = []
        self.failure = ""
        try:
            command = program.command(files[program.file] if program.file else Path())
            self.sampler = stack.enter_context(row.measure(command))
        except Failure as failure:
            self.failure = str(failure)

    def take_turn(self) -> None:
        try:
            if not self.failure:
                self.samples.append(self.sampler())
        except Failure as failure:
            self.failure = str(failure)


def take_turns(ours: Side, theirs: list[Side], seconds: float) -> None:
    """So whatever disturbs the machine disturbs all."""
    order = [*theirs, ours]
    end = time.monotonic() + seconds
    while not ours.samples or time.monotonic() < end:
        for each in order:
            if ours.failure or all(other.failure for other in theirs):
                return
            each.take_turn()
        # Going later, with warm caches, is an advantage that all should get.
        order.reverse()


def described(ratio: float, target: float | None) -> str:
    if target is None:
        return f"{ratio:.2f}x"
    return f"{ratio:.2f}x ({'within' if round(ratio, 2) <= target else 'MISSES'} {target:g})"


def measure(row: Row, files: dict[str, Path], seconds: float) -> dict[Baseline, float]:
    """Prints the row, and gives the ratio to each baseline that runs."""
    with ExitStack() as stack:
        theirs = [Side(row, each.program, files, stack) for each in row.baselines]
        if all(each.failure for each in theirs):
            ours = None
        else:
            ours = Side(row, row.candidate, files, stack)
            take_turns(ours, theirs, seconds)
            if ours.failure:
                raise Failure(ours.failure)
    samples = ours.samples if ours else []
    ratios, columns = {}, []
    for baseline, other in zip(row.baselines, theirs):
        if other.failure:
            columns.append(f"{baseline.label} is left out ({other.failure})")
        else:
            ratios[baseline] = statistics.median(a / b for a, b in zip(samples, other.samples))
            ratio = described(ratios[baseline], baseline.target)
            columns.append(f"{baseline.label} {statistics.median(other.samples):.1f}: {ratio}")
    figure = f"{statistics.median(samples):8.1f} {row.unit:3} n={len(samples)}" if ratios else ""
    print(f"{row.name:54} {figure:19}", *columns, sep=" | ", flush=True)
    return ratios


def measure_group(name: str, rows: list[Row], files: dict[str, Path], seconds: float) -> bool:
    """Tells whether each candidate ran."""
    ratios, all_ran = defaultdict(list), True
    for row in rows:
        try:
            for baseline, ratio in measure(row, files, seconds).items():
                ratios[baseline.label, baseline.target_of_mean].append(ratio)
        except Failure as failure:
            print(f"{row.name:54} FAILS ({failure})", flush=True)
            all_ran = False
    means = [
        f"{label}, {len(each)} rows: {described(statistics.geometric_mean(each), target)}"
        for (label, target), each in ratios.items()
        if len(each) > 1 and min(each) > 0
    ]
    if means:
        print(f"{f'{name}, geometric mean':74}", *means, sep=" | ", flush=True)
    return all_ran


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", usage=argparse.SUPPRESS, add_help=False)
    parser.add_argument("--build", type=Path, nargs=2, action="append", required=True)
    parser.add_argument("--only", type=re.compile, default="")
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--list", action="store_true")
    options = parser.parse_args()
    build, newest = itertools.starmap(Build, options.build)
    rows = [row for row in all_rows(build, newest) if options.only.search(row.name)]
    if not rows:
        parser.error(f"no row matches {options.only.pattern}. --list names them.")
    if options.list:
        print(*(row.name for row in rows), sep="\n")
        return 0
    programs = [row.candidate for row in rows] + [b.program for row in rows for b in row.baselines]
    files = exported({program.file for program in programs if program.file})
    print(f"LibTorch {build.release}. Each ratio is the row's figure divided by the baseline's.")
    groups = itertools.groupby(rows, lambda row: row.name.rpartition("/")[0])
    outcomes = [measure_group(name, list(each), files, options.seconds) for name, each in groups]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
