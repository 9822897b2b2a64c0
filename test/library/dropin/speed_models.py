"""Models that an old runtime runs slowly or takes long to optimize, and their near misses."""

import torch
from torch import nn
from torch.nn import functional


class Depthwise(nn.Module):
    def __init__(self, channels=32):
        super().__init__()
        self.maps = nn.Parameter(torch.randn(1, channels, 24, 24))
        self.convolution = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)

    def forward(self, x):
        return self.convolution(self.maps * x.flatten())[:, :, ::7, ::5]


class FewChannels(Depthwise):
    def __init__(self):
        super().__init__(4)


class PooledStem(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(2, 16, 3, stride=2)

    def forward(self, x):
        maps = self.stem(x.repeat(1, 1, 32, 24))
        return functional.gelu(functional.max_pool2d(maps, 3, 1)).sum([2, 3])


class Norms(nn.Sequential):
    def __init__(self):
        super().__init__(nn.LayerNorm(4), nn.LayerNorm(4))
