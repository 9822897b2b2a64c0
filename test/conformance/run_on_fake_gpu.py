"""Runs saved backports on the fake GPU, and writes a verdict and the costs of each case."""

from __future__ import annotations

import argparse
import dataclasses
import io
import json
import re
import warnings
from pathlib import Path
from typing import Any

import torch
from compare import difference
from fake_gpu import FakeGpu, GpuTensor, held_in
from isolation import in_parallel
from recorder import record
from recording import Case, Program, read_all
from replay import failure
from torch.utils._pytree import tree_map_only
from written import NO_ORIGINAL

ASKS_FOR_DEVICE = re.compile(
    r'autocast\("cpu"|is_autocast|_autocast_to|is_cpu|^native_layer_norm/b?float16'
    r"|native_batch_norm|_batch_norm_with_update"
)


def run_on_fake_gpu(module: Any, case: Case) -> dict[str, Any]:
    device = FakeGpu()

    def call(*arguments: Any) -> Any:
        moved = tree_map_only(torch.Tensor, GpuTensor, arguments)
        # That leads into the corrected gradients' formulas. Nothing is differentiated.
        for index in case.gradients:
            moved[index].requires_grad_()
        # Below autograd, the device sees the operators of the code and not their parts.
        with torch._C._AutoDispatchBelowAutograd(), device:
            return held_in(module(*moved))

    try:
        found = record(call, case.name, case.inputs)
    except Exception as error:
        return failure(error)
    problem = device.stray or difference(dataclasses.replace(case, gradients={}), found)
    return {
        "verdict": "wrong" if problem else "match",
        "detail": problem or "",
        "operations": device.operations,
        "reads": device.reads,
        "megabytes": round(device.bytes / 1e6),
    }


def has_own_devices(program: Program, case: Case) -> bool:
    """Whether the exporter's own code fails on the fake GPU, as a trace that names the CPU may."""
    if ASKS_FOR_DEVICE.search(case.name):
        return True
    if case.name.startswith(NO_ORIGINAL):
        return False
    original = run_on_fake_gpu(torch.jit.load(io.BytesIO(program.original)), case)
    return bool(original["verdict"] != "match")


def examine(program: Program, case: Case) -> dict[str, Any]:
    """Skips what this PyTorch does not get right on the CPU either, such as a refusal."""
    try:
        module = torch.jit.load(io.BytesIO(program.archive))
        problem = difference(case, record(module, case.name, case.inputs, case.gradients))
    except Exception as error:
        problem = failure(error)["detail"]
    if problem or any(array.layout != "strided" for array in case.inputs):
        return {"verdict": "skipped", "detail": problem or "sparse"}
    found = run_on_fake_gpu(module, case)
    if found["verdict"] != "match" and has_own_devices(program, case):
        return {"verdict": "skipped", "detail": "The case itself depends on the device."}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    jobs = [(program, case) for _, program in read_all(options.folder) for case in program.cases]
    with torch.jit.optimized_execution(False):
        verdicts = in_parallel(jobs, lambda share: [examine(*job) for job in share])
    results = {case.name: verdict for (_, case), verdict in zip(jobs, verdicts)}
    options.results.write_text(json.dumps(results, indent=0))


if __name__ == "__main__":
    main()
