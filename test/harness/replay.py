"""Runs cases on the PyTorch that runs this file, and writes a verdict for each."""

from __future__ import annotations

import argparse
import hashlib
import io
import json
import re
from pathlib import Path
from typing import Any, Iterator

import torch
import torchscript
from compare import TOLERANCE, difference
from isolation import CPU_SECONDS_PER_JOB, captured_stderr, in_parallel, isolated
from recorder import record
from recording import Case, Program, read_all
from scripting import compile_forward

Verdict = dict  # "verdict", "detail", and for a case that ran, "digest" and "log"
# A failed check of LibTorch's own consistency tells the user nothing, so it counts as a crash.
NAMES_NO_CAUSE = re.compile(r"INTERNAL ASSERT|please report a bug|Assertion .* failed", re.I)


def load(program: Program, in_process: bool) -> Any:
    if in_process:
        return compile_forward(program.source or "")
    return torchscript.load(io.BytesIO(program.archive))


def failure(error: Exception) -> Verdict:
    text = str(error)
    # The interpreter puts its traceback before the message, the compiler after it.
    if text.lstrip().startswith("The following operation failed"):
        text = re.split(r"\n[\w.]*(?:Error|Exception): ", text)[-1]
    verdict = "crashed" if NAMES_NO_CAUSE.search(text) else "refused"
    return {"verdict": verdict, "detail": " ".join(text.split())[:500]}


def run(module: Any, case: Case, runs: int, tolerance: float) -> Verdict:
    digest = hashlib.sha256()
    problem = None
    if tolerance != TOLERANCE:
        case.exact = {}  # Half and bfloat16 are then judged by it too.
    for attempt in range(runs):
        try:
            found = record(module, case.name, case.inputs, case.gradients, case.method)
        except Exception as error:
            return {"verdict": "wrong", "detail": problem} if problem else failure(error)
        for leaf in (*found.outputs.values(), *found.changed.values(), *found.gradients.values()):
            digest.update(getattr(leaf, "data", repr(leaf).encode()))
            digest.update(repr((getattr(leaf, "dtype", 0), getattr(leaf, "shape", 0))).encode())
        mismatch = difference(case, found, tolerance)
        if mismatch and not problem:
            problem = f"run {attempt + 1}: {mismatch}"
    verdict = "wrong" if problem else "match"
    return {"verdict": verdict, "detail": problem or "", "digest": digest.hexdigest()[:16]}


def replay(jobs: list[tuple[Program, Case]], options: argparse.Namespace) -> Iterator[Verdict]:
    loaded, module, load_log = None, None, []
    for program, case in jobs:
        if program is not loaded:
            loaded = program
            with captured_stderr() as load_log:
                try:
                    module = load(program, options.in_process)
                except Exception as error:
                    module = error
        torch.set_grad_enabled(bool(case.gradients) or not options.no_grad)
        with captured_stderr() as run_log:
            if isinstance(module, Exception):
                verdict = failure(module)
            else:
                verdict = run(module, case, options.runs, options.tolerance)
        log = [line for line in (*load_log, *run_log) if "libtorch-compat: " in line]
        yield {**verdict, "log": log}


def warm_up() -> None:
    """Does the executor's lazy set-up once, rather than again after every crash."""
    function = torch.jit.CompilationUnit("def f(x):\n  return torch.relu(x + x) * x\n").f
    for _ in range(3):
        function(torch.ones(2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--names", type=Path, help="a JSON list of the only cases to run")
    parser.add_argument("--in-process", action="store_true", help="compile the source instead")
    # The profiling executor optimizes a graph only after it has seen it run.
    parser.add_argument("--runs", type=int, default=4)
    parser.add_argument("--tolerance", type=float, default=TOLERANCE)
    parser.add_argument("--seconds", type=int, default=CPU_SECONDS_PER_JOB, help="for each case")
    parser.add_argument("--no-grad", action="store_true", help="unless a case has gradients")
    parser.add_argument(
        "--unoptimized", action="store_true", help="as newer code mostly runs on 1.x"
    )
    options = parser.parse_args()
    torch._C._set_graph_executor_optimize(not options.unoptimized)
    torch.set_num_threads(1)
    names = set(json.loads(options.names.read_text())) if options.names else None
    programs = [
        program
        for _, program in read_all(options.folder, names)
        if names is None or any(case.name in names for case in program.cases)
    ]

    def replay_each(share: list[Program]) -> list[dict[str, Verdict]]:
        chosen = [[c for c in each.cases if names is None or c.name in names] for each in share]
        verdicts = iter(
            isolated(
                [(program, case) for program, cases in zip(share, chosen) for case in cases],
                lambda rest: replay(rest, options),
                lambda cause: {"verdict": "crashed", "detail": cause},
                options.seconds,
            )
        )
        return [{case.name: next(verdicts) for case in cases} for cases in chosen]

    warm_up()
    results = dict(pair for each in in_parallel(programs, replay_each) for pair in each.items())
    options.results.write_text(json.dumps(results, indent=0))


if __name__ == "__main__":
    main()
