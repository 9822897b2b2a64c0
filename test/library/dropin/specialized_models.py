"""Models in which a dtype or a rank is not what it first seems. The calls at their ends need a fix
for it on an old runtime."""

from typing import Dict, List

import torch
from torch import Tensor, nn


def in_low_precision(x: Tensor) -> Tensor:
    """Old kernels lack half, or stop counting at 2,048."""
    return torch.softmax(x, -1).float().sum() + torch.ones_like(x).repeat(200, 1, 1).cumsum(0).max()


class HalfInOneArm(nn.Module):
    def forward(self, x):
        return in_low_precision(x.half() if bool(x.sum() > -100) else x)


class HalfInLaterTrip(nn.Module):
    def forward(self, x):
        total = torch.zeros(1)
        for _ in range(x.size(0)):
            total = total + in_low_precision(x)
            x = x.half()
        return total


class HalfThroughList(nn.Module):
    def forward(self, x):
        parts = [x]
        self.replace(parts, bool(x.sum() > -100))
        return in_low_precision(parts[0])

    def replace(self, parts: List[Tensor], wanted: bool):
        if wanted:
            parts[0] = parts[0].half()


class HalfThroughDictionary(nn.Module):
    def forward(self, x):
        parts: Dict[int, Tensor] = {0: x}
        parts[x.size(0) - 2] = x.half()
        return in_low_precision(parts[0])


class HalfThroughAttribute(nn.Module):
    def __init__(self):
        super().__init__()
        self.kept = torch.ones(2, 3, 4)

    def forward(self, x):
        before = in_low_precision(self.kept)
        self.kept = x.half()
        return before + in_low_precision(self.kept)


class HalfByName(nn.Module):
    def __init__(self):
        super().__init__()
        self.like = torch.ones(1).half()

    def forward(self, x):
        return in_low_precision(x.type_as(self.like)) + in_low_precision(x.to(self.like.dtype))


class RankChangedInPlace(nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution = nn.Conv2d(2, 3, 3)

    def forward(self, x):
        batch = x.unsqueeze(0).clone()
        first = self.convolution(batch)
        batch.squeeze_(0)
        return first, self.convolution(batch)


class RankChangedInLoop(RankChangedInPlace):
    def forward(self, x):
        results: List[Tensor] = []
        y = x.unsqueeze(0)
        for _ in range(x.size(0)):
            results.append(self.convolution(y))
            y = y[0]
        return results


class GradientsSwitchedOn(nn.Module):
    def forward(self, x):
        before = torch.is_grad_enabled()
        torch.set_grad_enabled(True)
        y = x.detach().requires_grad_()
        (gradient,) = torch.autograd.grad([nn.functional.hardswish(y * 4).sum()], [y])
        torch.set_grad_enabled(before)
        return gradient
