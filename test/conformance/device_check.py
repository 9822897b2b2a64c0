"""Runs the backports' TorchScript against the native operators, in float and half precision.

Any recent PyTorch runs this file. FOLDER has the archives that `convert_cases` wrote, on this or
another machine. Exits with 77 where the device is absent.
"""

from __future__ import annotations

import argparse
import dataclasses
import io
import os
import sys
import warnings
from collections import Counter
from pathlib import Path
from typing import Any, Iterator, NamedTuple

import torch

sys.path.append(str(Path(__file__).resolve().parents[1] / "harness"))
import torchscript
from compare import difference, relative_error, value_difference
from isolation import in_parallel, isolated
from recorder import record
from recording import Case, Program, read_all
from tensors import flatten, map_leaves, to_numpy, unpack
from written import NO_ORIGINAL

TOLERANCES = {torch.float32: 1e-4, torch.float16: 1e-2}
SKIPPED = 77
RAISES, CRASHES = "raises ", "ends the process: "
# Of processor time for a case, which for the first includes starting CUDA.
SECONDS = 120


def results_of(module: Any, inputs: list[torch.Tensor]) -> list[torch.Tensor]:
    copies = [x.clone() for x in inputs]
    with torch.jit.optimized_execution(False):
        return [x for x in flatten(module(*copies)) if isinstance(x, torch.Tensor)]


def compare(native: Any, backported: Any, case: Case, device: str, dtype: torch.dtype) -> str:
    """Gives "match", "skipped" where the native operator fails too, or the problem."""
    inputs = [unpack(array).to(device) for array in case.inputs]
    inputs = [x.to(dtype) if x.dtype == torch.float32 else x for x in inputs]
    try:
        expected = results_of(native, inputs)
        precise = results_of(native, [x.float() if x.dtype == dtype else x for x in inputs])
    except (RuntimeError, torch.jit.Error):
        return "skipped"
    try:
        found = results_of(backported, inputs)
    except (RuntimeError, torch.jit.Error) as error:
        if "libtorch-compat: " in str(error).rpartition("Error: ")[2] and dtype != torch.float32:
            return "skipped"  # Rounding has led to a case that the backport refuses.
        return RAISES + str(error).rpartition("Error: ")[2].strip()
    for mine, theirs, right in zip(found, expected, precise):
        if (mine.shape, mine.dtype, mine.device) != (theirs.shape, theirs.dtype, theirs.device):
            return (
                f"{mine.dtype} {list(mine.shape)} on {mine.device} differs from the native result"
            )
        # Indices are left out: among equal values a GPU picks any.
        if mine.is_floating_point() or mine.is_complex():
            ours, native_values, precise_values = map(to_numpy, (mine, theirs, right))
            # A case may cast to a coarser dtype than its inputs have.
            tolerance = max(TOLERANCES[dtype], torch.finfo(mine.dtype).eps)
            allowed = max(tolerance, 2 * relative_error(precise_values, native_values))
            problem = value_difference(precise_values, ours, allowed)
            if problem and value_difference(native_values, ours, allowed):
                return problem
    return "match"


class Job(NamedTuple):
    program: Program
    case: Case
    dtype: torch.dtype | None  # None where there is no native operator to compare with.


def strays_from_exporter(native: Any, case: Case) -> bool:
    """Then there is no result to compare with. Some traces are right only with the optimizer on."""
    try:
        with torch.jit.optimized_execution(False):
            return difference(case, record(native, case.name, case.inputs)) is not None
    except (RuntimeError, torch.jit.Error):
        return False  # The operator is only for a GPU.


def compare_with_recording(job: Job, device: str) -> str:
    """With the gradients, and the dtypes of the recording."""
    module = torchscript.load(io.BytesIO(job.program.archive), device)

    def call(*arguments: torch.Tensor) -> Any:
        return map_leaves(
            torch.Tensor.cpu, torch.Tensor, module(*(x.to(device) for x in arguments))
        )

    try:
        with torch.jit.optimized_execution(False):
            found = record(call, job.case.name, job.case.inputs, job.case.gradients)
    except (RuntimeError, torch.jit.Error) as error:
        return RAISES + str(error).rpartition("Error: ")[2].strip()
    # A copy on another device is written to in place of the input.
    return difference(dataclasses.replace(job.case, changed=found.changed), found) or "match"


def check(job: Job, device: str) -> str:
    if job.dtype is None:
        return compare_with_recording(job, device)
    try:
        native = torchscript.load(io.BytesIO(job.program.original))
        backported = torchscript.load(io.BytesIO(job.program.archive))
    except RuntimeError:
        return "skipped"  # This release lacks an operator.
    # A backport may refuse, or need something that has since been removed.
    if compare(native, backported, job.case, "cpu", torch.float32).startswith(RAISES):
        return "skipped"
    verdict = compare(native, backported, job.case, device, job.dtype)
    if verdict not in ("match", "skipped") and strays_from_exporter(native, job.case):
        return "skipped"
    return verdict


def check_isolated(jobs: list[Job], device: str) -> list[str]:
    def check_each(rest: list[Job]) -> Iterator[str]:
        for job in rest:
            verdict = check(job, device)
            # After an assertion in a kernel, each call to the GPU raises. That ends this child.
            torch.ones(1, device=device).item()
            yield verdict

    # CUDA reserves more addresses than any limit would allow.
    return isolated(jobs, check_each, lambda cause: CRASHES + cause, SECONDS, memory=None)


def verdicts_of(jobs: list[Job], device: str) -> list[str]:
    """A case is skipped if the native operator alone ends the process."""
    verdicts = check_isolated(jobs, device)
    for index, (job, verdict) in enumerate(zip(jobs, verdicts)):
        if verdict.startswith(CRASHES):
            native = dataclasses.replace(job.program, archive=job.program.original)
            if check_isolated([job._replace(program=native)], device)[0].startswith(CRASHES):
                print(
                    f"{job.case.name} in {job.dtype}: PyTorch's own operator {verdict}", flush=True
                )
                verdicts[index] = "skipped"
    return verdicts


def has_gpu() -> bool:
    """Asks in a child, since CUDA does not work in the children of a process that has used it."""
    return isolated([0], lambda _: iter([torch.cuda.is_available()]), lambda _: False, memory=None)[
        0
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    # Newer GPUs would otherwise multiply floats with ten bits of mantissa.
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
    torch.set_num_threads(1)
    if options.device.startswith("cuda") and not has_gpu():
        print(f"Skipped: PyTorch {torch.__version__} finds no GPU.")
        return SKIPPED
    warnings.simplefilter("ignore")
    cases = [(program, case) for _, program in read_all(options.folder) for case in program.cases]
    jobs = [Job(*each, None) for each in cases if each[1].name.startswith(NO_ORIGINAL)]
    jobs += [
        Job(program, case, dtype)
        for program, case in cases
        if not case.name.startswith(NO_ORIGINAL)
        if not case.gradients and any(x.dtype == "float32" for x in case.inputs)
        # Without its optimizer PyTorch ignores autocast, and so has no result to compare with.
        if "torch.autocast(" not in case.name
        for dtype in TOLERANCES
    ]
    if options.device == "cpu":
        verdicts = in_parallel(jobs, lambda share: verdicts_of(share, "cpu"))
    else:
        verdicts = verdicts_of(jobs, options.device)  # Each process would take memory of the GPU.
    counts: Counter[str] = Counter()
    for job, verdict in zip(jobs, verdicts):
        if verdict not in ("match", "skipped"):
            print(f"{job.case.name} in {job.dtype}: {verdict}")
            verdict = "failed"
        counts[verdict] += 1
    print(f"On {options.device}: {dict(counts)}")
    return 0 if counts["match"] and not counts["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
