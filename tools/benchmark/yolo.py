"""A one-stage detector with the layers and the size of a small YOLO."""

from typing import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

CLASSES = 80
# A side of a box is the mean of a distribution over this many distances.
BINS = 16
STRIDES = (8, 16, 32)


def unit(given: int, made: int, kernel: int = 1, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(given, made, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(made), nn.SiLU(inplace=True))


class CrossStage(nn.Module):
    """Half of the channels go through residual blocks, and all results are joined."""

    def __init__(self, given: int, made: int, depth: int = 1) -> None:
        super().__init__()
        half = made // 2
        self.split = unit(given, made)
        self.blocks = nn.ModuleList(
            nn.Sequential(unit(half, half, 3), unit(half, half, 3)) for _ in range(depth)
        )
        self.join = unit((2 + depth) * half, made)

    def forward(self, *maps: Tensor) -> Tensor:
        parts = list(self.split(torch.cat(maps, 1) if len(maps) > 1 else maps[0]).chunk(2, 1))
        for block in self.blocks:
            parts.append(parts[-1] + block(parts[-1]))
        return self.join(torch.cat(parts, 1))


class PoolingPyramid(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = unit(width, width // 2)
        self.join = unit(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        parts = [self.narrow(x)]
        for _ in range(3):
            parts.append(functional.max_pool2d(parts[-1], 5, 1, 2))
        return self.join(torch.cat(parts, 1))


class Head(nn.Module):
    """Gives a box and the scores of the classes for each place of a map."""

    def __init__(self, given: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.sides, self.scores = (
            nn.Sequential(unit(given, made, 3), unit(made, made, 3), nn.Conv2d(made, made, 1))
            for made in (4 * BINS, CLASSES)
        )

    def forward(self, x: Tensor) -> Tensor:
        batch, _, height, width = x.shape
        rows, columns = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
        centres = torch.stack([columns, rows]).flatten(1).float() + 0.5
        shares = self.sides(x).view(batch, 4, BINS, -1).softmax(2)
        before, after = (shares * torch.arange(float(BINS))[:, None]).sum(2).chunk(2, 1)
        boxes = torch.cat([centres - before, centres + after], 1) * self.stride
        return torch.cat([boxes, self.scores(x).flatten(2).sigmoid()], 1)


def stage(given: int, depth: int) -> Sequence[nn.Module]:
    return unit(given, 2 * given, 3, 2), CrossStage(2 * given, 2 * given, depth)


class Yolo(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(unit(3, 16, 3, 2), *stage(16, 1), *stage(32, 2))
        self.middle = nn.Sequential(*stage(64, 2))
        self.coarse = nn.Sequential(*stage(128, 1), PoolingPyramid(256))
        self.enlarge = nn.Upsample(scale_factor=2.0)
        self.up = nn.ModuleList([CrossStage(384, 128), CrossStage(192, 64)])
        self.shrink = nn.ModuleList([unit(64, 64, 3, 2), unit(128, 128, 3, 2)])
        self.down = nn.ModuleList([CrossStage(192, 128), CrossStage(384, 256)])
        self.heads = nn.ModuleList(Head(8 * stride, stride) for stride in STRIDES)

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(image)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.up[0](self.enlarge(coarse), middle)
        fine = self.up[1](self.enlarge(middle), fine)
        middle = self.down[0](self.shrink[0](fine), middle)
        coarse = self.down[1](self.shrink[1](middle), coarse)
        return torch.cat([head(x) for head, x in zip(self.heads, (fine, middle, coarse))], 2)
