"""Usage: count_stalls.py RESULTS [CASE MODEL DTYPE]...

Makes the first call of each case of the model suite on the fake GPU, with an archive that was
converted for one. Writes what each took, and last what a round trip through the host takes.
"""

import json
import sys
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).resolve().parents[1] / "conformance"))
from fake_gpu import FakeGpu, GpuTensor
from fake_gpu_archives import run_archive
from recording import read_recording
from tensors import unpack


def call(case: str, model: str, dtype: str) -> FakeGpu:
    inputs = map(unpack, read_recording(Path(case), "model")[0].cases[0].inputs)
    cast = [x.to(getattr(torch, dtype)) if x.is_floating_point() else x for x in inputs]
    device = FakeGpu()
    run_archive(device, model, *cast)
    return device


def round_trip() -> FakeGpu:
    x = GpuTensor(torch.ones(2))
    with FakeGpu() as device:
        torch.ops.aten.copy_(x, torch.full([2], x.sum().item()))
    return device


if __name__ == "__main__":
    devices = [*map(call, sys.argv[2::3], sys.argv[3::3], sys.argv[4::3]), round_trip()]
    costs = [(each.operations, each.reads, each.copies) for each in devices]
    Path(sys.argv[1]).write_text(json.dumps(costs))
