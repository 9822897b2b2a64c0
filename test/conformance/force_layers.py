"""Layers of an energy, each a maker of a module and the shape of its input. Run, it lists them."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any, Callable

import torch
from torch import nn
from torch.nn import functional as F


class Applying(nn.Module):
    def __init__(self, function: Callable[..., Any], *layers: nn.Module) -> None:
        super().__init__()
        self.function = function
        self.layers = nn.ModuleList(layers)

    def forward(self, x: torch.Tensor) -> Any:
        return self.function(x, *self.layers)


def of(function: Callable[..., Any], *layers: Callable[[], nn.Module]) -> Callable[[], nn.Module]:
    return lambda: Applying(function, *(make() for make in layers))


def attention(x: torch.Tensor, **options: Any) -> torch.Tensor:
    return F.scaled_dot_product_attention(x, x.sin(), x.cos(), **options)


def places(x: torch.Tensor) -> torch.Tensor:
    return torch.arange(6, device=x.device) ** 2 % 5


ROWS, SIGNALS, IMAGES, VOLUMES = (5, 8), (2, 4, 9), (2, 4, 7, 6), (2, 4, 3, 5, 4)

ACTIVATIONS = """ReLU ReLU6 LeakyReLU ELU SELU CELU GELU SiLU Mish Softplus Softsign Tanh Sigmoid
    LogSigmoid Hardtanh Hardswish Hardsigmoid Hardshrink Softshrink Tanhshrink GLU PReLU RReLU"""

LAYERS: dict[str, tuple[Callable[[], nn.Module], tuple[int, ...]]] = {
    **{name: (getattr(nn, name), ROWS) for name in ACTIVATIONS.split()},
    "GELU tanh": (lambda: nn.GELU("tanh"), ROWS),
    "ELU in place": (of(lambda x: F.elu(x * 2, 0.7, inplace=True)), ROWS),
    "Softplus steep": (lambda: nn.Softplus(3.0, 2.0), ROWS),
    "PReLU by channel": (lambda: nn.PReLU(4), IMAGES),
    "Softmax": (lambda: nn.Softmax(0), ROWS),
    "LogSoftmax": (lambda: nn.LogSoftmax(-1), ROWS),
    "logit": (of(lambda x: torch.logit(x.sigmoid(), 0.1) + torch.logit(x.cos() * 0.4 + 0.5)), ROWS),
    "Linear": (lambda: nn.Linear(8, 3), ROWS),
    "Bilinear": (of(lambda x, layer: layer(x, x), lambda: nn.Bilinear(8, 8, 3)), ROWS),
    "weight_norm": (lambda: nn.utils.parametrizations.weight_norm(nn.Linear(8, 3)), ROWS),
    "LayerNorm": (lambda: nn.LayerNorm(8), ROWS),
    "LayerNorm plain": (lambda: nn.LayerNorm([7, 6], elementwise_affine=False), IMAGES),
    "RMSNorm": (lambda: nn.RMSNorm(8), ROWS),
    "GroupNorm": (lambda: nn.GroupNorm(2, 4), IMAGES),
    "GroupNorm plain": (lambda: nn.GroupNorm(2, 8, affine=False), ROWS),
    "BatchNorm1d": (lambda: nn.BatchNorm1d(8), ROWS),
    "BatchNorm2d of the batch": (lambda: nn.BatchNorm2d(4, track_running_stats=False), IMAGES),
    "InstanceNorm1d": (lambda: nn.InstanceNorm1d(4, affine=True), SIGNALS),
    "LocalResponseNorm": (lambda: nn.LocalResponseNorm(2), IMAGES),
    "normalize": (of(F.normalize), ROWS),
    "Conv1d": (lambda: nn.Conv1d(4, 3, 3, 2, 1), SIGNALS),
    "Conv2d": (lambda: nn.Conv2d(4, 6, 3, 2, (2, 0), (2, 1), 2, padding_mode="zeros"), IMAGES),
    "Conv2d circular": (lambda: nn.Conv2d(4, 3, 3, padding=1, padding_mode="circular"), IMAGES),
    "Conv3d": (lambda: nn.Conv3d(4, 3, 2, bias=False), VOLUMES),
    "ConvTranspose2d": (lambda: nn.ConvTranspose2d(4, 6, 3, 2, 1, 1, 2), IMAGES),
    "MaxPool1d": (lambda: nn.MaxPool1d(2), SIGNALS),
    "MaxPool2d": (lambda: nn.MaxPool2d(3, 2, 1), IMAGES),
    "AvgPool2d": (lambda: nn.AvgPool2d(2), IMAGES),
    "AdaptiveAvgPool2d": (lambda: nn.AdaptiveAvgPool2d(3), IMAGES),
    "AdaptiveAvgPool3d": (lambda: nn.AdaptiveAvgPool3d(2), VOLUMES),
    "AdaptiveMaxPool2d": (lambda: nn.AdaptiveMaxPool2d(3), IMAGES),
    "ReflectionPad2d": (lambda: nn.ReflectionPad2d(2), IMAGES),
    "ReflectionPad3d": (lambda: nn.ReflectionPad3d((1, 2, 0, 3, 2, 1)), VOLUMES),
    "ReplicationPad1d": (lambda: nn.ReplicationPad1d(2), SIGNALS),
    "Upsample nearest": (lambda: nn.Upsample(scale_factor=2), IMAGES),
    "Upsample nearest-exact": (lambda: nn.Upsample((9, 4), mode="nearest-exact"), IMAGES),
    "Upsample bilinear": (lambda: nn.Upsample(scale_factor=1.5, mode="bilinear"), IMAGES),
    "Upsample bicubic": (lambda: nn.Upsample((9, 4), mode="bicubic"), IMAGES),
    "Upsample bicubic to the same size": (lambda: nn.Upsample((7, 6), mode="bicubic"), IMAGES),
    "Upsample trilinear": (lambda: nn.Upsample(None, 1.7, "trilinear"), VOLUMES),
    "Upsample linear": (lambda: nn.Upsample(13, mode="linear", align_corners=True), SIGNALS),
    "Upsample nearest-exact 1d": (lambda: nn.Upsample(None, 1.7, "nearest-exact"), SIGNALS),
    "Upsample nearest-exact 3d": (lambda: nn.Upsample((4, 3, 7), mode="nearest-exact"), VOLUMES),
    "Unfold": (lambda: nn.Unfold(2), IMAGES),
    "ChannelShuffle": (lambda: nn.ChannelShuffle(2), IMAGES),
    "PixelShuffle": (lambda: nn.PixelShuffle(2), IMAGES),
    "grid_sample": (of(lambda x: F.grid_sample(x, x[:, :, :, :2] / 3, align_corners=True)), IMAGES),
    "grid_sample 3d": (of(lambda x: F.grid_sample(x, x[..., :3] / 3, align_corners=True)), VOLUMES),
    "attention": (of(attention), IMAGES),
    "attention causal": (of(lambda x: attention(x, is_causal=True, scale=0.3)), IMAGES),
    "attention masked": (
        of(lambda x: attention(x, attn_mask=x[0, 0, :, 0] < x[0, 0, :, :1] + 1)),
        IMAGES,
    ),
    "attention grouped": (
        of(lambda x: F.scaled_dot_product_attention(x, x[:, :2], x[:, 2:], enable_gqa=True)),
        IMAGES,
    ),
    "MultiheadAttention": (
        of(lambda x, layer: layer(x, x, x)[0], lambda: nn.MultiheadAttention(8, 2)),
        ROWS,
    ),
    "TransformerEncoderLayer": (lambda: nn.TransformerEncoderLayer(9, 3, 7), SIGNALS),
    "GRUCell": (lambda: nn.GRUCell(8, 4), ROWS),
    "GRU": (of(lambda x, layer: layer(x)[0], lambda: nn.GRU(9, 4)), SIGNALS),
    "LSTMCell": (of(lambda x, layer: layer(x)[0], lambda: nn.LSTMCell(8, 4)), ROWS),
    "LSTM": (of(lambda x, layer: layer(x)[0], lambda: nn.LSTM(9, 4)), SIGNALS),
    "LSTM both ways": (
        of(lambda x, layer: layer(x)[1][1], lambda: nn.LSTM(9, 4, 2, False, bidirectional=True)),
        SIGNALS,
    ),
    "embedding": (of(lambda x: F.embedding(places(x), x)), ROWS),
    "slices": (of(lambda x: x[1:, ::3] * x[0, :3] + x.diagonal()[2:] + x[-3:, 1]), ROWS),
    "index": (of(lambda x: x[places(x)] * x.index_select(0, places(x).flip(0))), ROWS),
    "index_add": (of(lambda x: x.index_add(0, places(x)[:5], x.sin())), ROWS),
    "gather": (of(lambda x: x.gather(1, places(x)[None]) + x.topk(1)[0] + x.max(1, True)[0]), ROWS),
    "scatter_reduce": (of(lambda x: x[0].scatter_reduce(0, places(x), x[1, :6], "amax")), ROWS),
    "masked_scatter": (of(lambda x: x.masked_scatter(x > 0, x.sin())), ROWS),
    "windows": (of(lambda x: x.unfold(1, 3, 2)), ROWS),
    "cumulative": (of(lambda x: x.cumsum(0) + x.logcumsumexp(1) + x.cummax(0)[0]), ROWS),
    "trace": (of(lambda x: x[:, :5].trace() * x), ROWS),
    "norm": (of(lambda x: x / x.norm(dim=1, keepdim=True)), ROWS),
    "cdist": (of(lambda x: torch.cdist(x, x.sin() * 2)), ROWS),
    "cdist of batches": (of(lambda x: torch.cdist(x[:, :1], x[0].sin(), 3.0)), IMAGES),
    "pdist": (of(torch.pdist), ROWS),
    "angles": (of(lambda x: torch.linalg.cross(x[:, :3], x[:, 3:6]).atan2(x[:, 5:])), ROWS),
    "clamp": (of(lambda x: x.clamp(-1, 2).sinc() + x.abs().sqrt().erf()), ROWS),
    "inverse": (of(lambda x: torch.linalg.inv(x[:3, 3:6])), ROWS),
    "losses": (
        of(lambda x: F.huber_loss(x, x.sin()) + F.smooth_l1_loss(x, x.cos(), beta=2.0)),
        ROWS,
    ),
    "cross_entropy": (of(lambda x: F.cross_entropy(x, places(x)[:5]) + F.mse_loss(x, x**2)), ROWS),
}
SYMBOLIC = ["SiLU", "LayerNorm", "GroupNorm", "LSTM", "Upsample bilinear", "attention", "slices"]

if __name__ == "__main__":
    names = [*LAYERS, *(f"{name} symbolic" for name in SYMBOLIC)]
    Path(sys.argv[1], "names.json").write_text(json.dumps(names))
