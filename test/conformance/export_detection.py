"""Exports cases of torchvision's operators. Runs in a PyTorch that has torchvision."""

from __future__ import annotations

import math

import torch
import torchvision  # noqa: F401 (registers the operators)
from library_cases import Cases

cases = Cases("detection")


def add(name: str, call: str, *tensors: torch.Tensor, gradient: bool = False) -> None:
    cases.script(name, f"return ops.torchvision.{call}", *tensors, gradients=[0] * gradient)


def random_boxes(count: int, field: float, largest: float) -> torch.Tensor:
    corners = torch.rand(count, 2) * field
    return torch.cat([corners, corners + torch.rand(count, 2) * largest], 1)


def random_regions(count: int, field: float, largest: float) -> torch.Tensor:
    """Some reach over the edges."""
    images = torch.randint(2, (count, 1)).float()
    return torch.cat([images, random_boxes(count, field, largest) - field / 8], 1)


def add_nms() -> None:
    add("nms of 5,000", "nms(a, b, 0.5)", random_boxes(5000, 600, 150), torch.rand(5000))
    # Each box decides whether the next one stays.
    chain = torch.arange(700.0).unsqueeze(1) * torch.tensor([1, 0, 1, 0]) + torch.tensor(
        [0, 0, 4, 4]
    )
    add("nms of a chain", "nms(a, b, 0.5)", chain, -torch.arange(700.0))


def add_roi_align() -> None:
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


def add_region_pooling() -> None:
    features = torch.randn(2, 12, 10, 13)
    # The regions of torchvision's own tests.
    own = torch.tensor([[0.0, 0, 0, 9, 9], [0, 0, 5, 4, 9], [0, 5, 5, 9, 9], [1, 0, 0, 9, 9]])
    odd = torch.tensor(
        [
            [0.0, 1, 3, 5, 7],
            [1, -5, -3, 1, 1],
            [0, 9, 9, 3, 2],
            [1, 4, 4, 4, 9],
            [1, 90, 90, 99, 99],
        ]
    )
    regions = random_regions(40, 24, 20)
    for call in (
        "roi_pool(a, b, 0.5, 3, 2)",
        "ps_roi_pool(a, b, 0.5, 3, 2)",
        "ps_roi_align(a, b, 0.5, 3, 2, 2)",
        "ps_roi_align(a, b, 0.5, 3, 2, -1)",
    ):
        add(f"{call} of torchvision's samples", call, features, own * torch.tensor([1, 2, 2, 2, 2]))
        add(f"{call} with gradients", call, features, regions, gradient=True)
        add(f"{call} of ties, in double", call, features.round().double(), regions.double())
        add(f"{call} of odd regions", call, features, odd)
        add(f"{call} outside", call, features, odd[-1:])
        add(f"{call} of no regions", call, features, regions[:0])
        add(f"{call} of 500", call, torch.randn(2, 6, 70, 80), random_regions(500, 150, 60))
    spoilt = features.masked_fill(features > 1, math.nan).masked_fill(features < 0, -math.inf)
    add("roi_pool of NaN", "roi_pool(a, b, 0.5, 3, 2)", spoilt, regions)
    add("roi_pool in half", "roi_pool(a, b, 0.5, 3, 2)", features.half(), own.half())


def add_deformable() -> None:
    """With the layer of torchvision's own tests."""
    for use_mask in (False, True):
        call = f"deform_conv2d(a, b, c, d, e, 2, 1, 1, 0, 2, 1, 2, 3, {use_mask})"
        for name, batch, spread, rows in [
            ("random offsets", 3, 2.0, 5),
            ("offsets of zero", 1, 0.0, 5),
            ("far offsets", 1, 50.0, 5),
            ("many rows", 1, 1.0, 801),
            ("no images", 0, 1.0, 5),
        ]:
            size = ((rows - 1) // 2, 3)
            cases.script(
                f"deform_conv2d of {name}, mask {use_mask}",
                f"return ops.torchvision.{call}",
                torch.randn(batch, 6, rows, 4),
                torch.randn(2, 3, 3, 2),
                torch.randn(batch, 36, *size) * spread,
                torch.randn(batch, 18, *size) if use_mask else torch.zeros(batch, 1),
                torch.randn(2),
                gradients=range(5 * (batch > 0)),
            )
    wide = [torch.randn(2, 64, 32, 30), torch.randn(2, 64, 3, 3), torch.randn(2, 18, 32, 30)]
    call = "deform_conv2d(a, b, c, c[:, :9], b[:, 0, 0, 0], 1, 1, 1, 1, 1, 1, 1, 1, True)"
    add("deform_conv2d in several runs", call, *wide)


if __name__ == "__main__":
    add_nms()
    add_roi_align()
    add_region_pooling()
    add_deformable()
    cases.write()
