"""Exports cases of torchvision's operators. Runs in a PyTorch that has torchvision."""

from __future__ import annotations

import math
import sys
from pathlib import Path

import torch
import torchvision  # noqa: F401 (registers the operators)
from recorder import Recorder
from recording import write_recording
from tensors import pack_view


def random_boxes(count: int, field: float, largest: float) -> torch.Tensor:
    corners = torch.rand(count, 2) * field
    return torch.cat([corners, corners + torch.rand(count, 2) * largest], 1)


def random_regions(count: int, field: float, largest: float) -> torch.Tensor:
    """Some reach over the edges."""
    images = torch.randint(2, (count, 1)).float()
    return torch.cat([images, random_boxes(count, field, largest) - field / 8], 1)


def main() -> None:
    torch.manual_seed(0)
    recorder = Recorder()

    def add(name: str, call: str, a: torch.Tensor, b: torch.Tensor, gradient: bool = False) -> None:
        unit = torch.jit.CompilationUnit()
        unit.define(
            f"def forward(a, b):\n  return torch.ops.torchvision.{call}\n", {"torch": torch}.get
        )
        inputs = [pack_view(a), pack_view(b)]
        recorder.add(unit.forward, f"written.detection/{name}", inputs, [0] if gradient else [])

    add("nms of 5,000", "nms(a, b, 0.5)", random_boxes(5000, 600, 150), torch.rand(5000))
    # Each box decides whether the next one stays.
    chain = torch.arange(700.0).unsqueeze(1) * torch.tensor([1, 0, 1, 0]) + torch.tensor(
        [0, 0, 4, 4]
    )
    add("nms of a chain", "nms(a, b, 0.5)", chain, -torch.arange(700.0))

    features, small = torch.randn(2, 3, 50, 68), torch.randn(2, 2, 9, 11)
    spoilt = small.clone()
    spoilt[:, 0, 0, 3] = spoilt[:, 1, 5, 6] = math.inf
    many, few = random_regions(1000, 700, 400), random_regions(9, 16, 14)
    # For a sample outside the image, the CPU's kernel reads the first pixel and CUDA's none.
    inside = few.clamp(0, 17)
    for ratio in (0, 2):
        call = f"roi_align(a, b, 0.0625, 7, 7, {ratio}, True)"
        add(f"roi_align of 1,000, ratio {ratio}", call, features, many)
        for aligned in (False, True):
            call = f"roi_align(a, b, 0.5, 3, 2, {ratio}, {aligned})"
            add(f"{call} with gradients", call, small, few, gradient=True)
            add(f"{call} in half", call, small.half(), few.half())
            add(f"{call} with infinite pixels", f"{call}.isfinite()", spoilt, inside)
    write_recording(Path(sys.argv[1]), "written.detection", recorder.programs())


if __name__ == "__main__":
    main()
