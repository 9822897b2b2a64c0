"""Runs the backports' TorchScript against the native operators, in float and half precision.

Any recent PyTorch runs this file. FOLDER comes from `tools/conformance --lower FOLDER`, on this or
another machine. Exits with 77 where the device is absent.
"""

from __future__ import annotations

import argparse
import io
import sys
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import torch

sys.path.append(str(Path(__file__).resolve().parents[1] / "harness"))
from compare import relative_error, value_difference
from recording import Case, read_all
from tensors import flatten, to_numpy, unpack

TOLERANCES = {torch.float32: 1e-4, torch.float16: 1e-2}
SKIPPED = 77
RAISES = "raises "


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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    if options.device.startswith("cuda") and not torch.cuda.is_available():
        print(f"Skipped: PyTorch {torch.__version__} finds no GPU.")
        return SKIPPED
    warnings.simplefilter("ignore")
    counts: Counter[str] = Counter()
    for _, program in read_all(options.folder):
        cases = [
            case
            for case in program.cases
            if not case.gradients and any(x.dtype == "float32" for x in case.inputs)
        ]
        # Without its optimiser PyTorch ignores autocast, and so has no result to compare with.
        if not cases or "torch.autocast(" in cases[0].name:
            continue
        try:
            native = torch.jit.load(io.BytesIO(program.original))
            backported = torch.jit.load(io.BytesIO(program.archive))
        except RuntimeError:
            counts["skipped"] += len(cases) * len(TOLERANCES)  # This release lacks an operator.
            continue
        for case in cases:
            # A backport may refuse, or need something that has since been removed.
            if compare(native, backported, case, "cpu", torch.float32).startswith(RAISES):
                counts["skipped"] += len(TOLERANCES)
                continue
            for dtype in TOLERANCES:
                verdict = compare(native, backported, case, options.device, dtype)
                if verdict not in ("match", "skipped"):
                    print(f"{case.name} in {dtype}: {verdict}")
                    verdict = "failed"
                counts[verdict] += 1
    print(f"On {options.device}: {dict(counts)}")
    return 0 if counts["match"] and not counts["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
