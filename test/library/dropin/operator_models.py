"""Small modules for the backports that whole models lean on. Each takes one 2x3x4 tensor."""

from typing import List, Optional

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision import ops


def noise(x: Tensor, size: List[int]) -> Tensor:
    """Values that depend on the input, so that nothing is folded into a constant."""
    count = 1
    for extent in size:
        count *= extent
    steps = torch.arange(count, dtype=torch.float64) * 0.7 + float(x.dim())
    return (steps * steps).sin().float().view(size)


class Attention(nn.Module):
    def forward(self, x: Tensor):
        q, k, v = noise(x, [2, 4, 5, 6]), noise(x, [2, 4, 7, 6]), noise(x, [2, 4, 7, 3])
        allowed = noise(x, [2, 1, 5, 7]) > -0.5
        allowed[0, 0, 1] = 0
        additive = noise(x, [5, 7])
        additive[3] = float("-inf")
        return [
            F.scaled_dot_product_attention(q, k, v),
            F.scaled_dot_product_attention(q, k, v, allowed),
            F.scaled_dot_product_attention(q, k, v, additive, scale=0.9),
            F.scaled_dot_product_attention(q, k, v, is_causal=True),
            F.scaled_dot_product_attention(q, k[:, :2], v[:, :2], enable_gqa=True),
            F.scaled_dot_product_attention(q[0], k[0], v[0], allowed[1, :, :1]),
        ]


class LongAttention(nn.Module):
    """Long enough to be computed in several runs of rows."""

    def forward(self, x: Tensor):
        q = noise(x, [1, 2, 1500, 4])
        masked = F.scaled_dot_product_attention(q, q, q, noise(x, [1500, 1500]) > 0)
        return masked[:, :, ::97], F.scaled_dot_product_attention(q, q, q, is_causal=True)[
            :, :, ::97
        ]


class FusedEncoder(nn.Module):
    """Takes the nested-tensor path, where padded positions come out as zeros."""

    def __init__(self):
        super().__init__()
        layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2).requires_grad_(False)

    def forward(self, x: Tensor):
        padding = torch.tensor([[False, False, True], [False, True, True]])
        future = torch.ones(3, 3).triu(1) > 0
        return [
            self.encoder(x, src_key_padding_mask=padding),
            self.encoder(x, mask=future),
            self.encoder(x, mask=future, src_key_padding_mask=padding),
        ]


class Padding(nn.Module):
    def forward(self, x: Tensor):
        image, volume = noise(x, [1, 2, 4, 5]), noise(x, [1, 1, 3, 4, 4])
        results = [F.pad(x, [1, 2], value=0.5), F.pad(x.long(), [0, -1, 2, 0])]
        for mode in ["reflect", "replicate", "circular"]:
            results.append(F.pad(x, [2, 1], mode))
            results.append(F.pad(image, [1, 2, -1, 2], mode))
            results.append(F.pad((image * 9).long(), [1, 2, 0, 3], mode))
            results.append(F.pad(volume, [1, 2, 0, 1, 2, 1], mode))
        return results


class Resampling(nn.Module):
    def forward(self, x: Tensor):
        image, volume = noise(x, [1, 2, 9, 11]), noise(x, [1, 1, 3, 4, 5])
        results = [F.interpolate(x, scale_factor=1.6, mode="linear")]
        results.append(F.interpolate(volume, scale_factor=1.5, mode="trilinear"))
        for mode in ["nearest", "nearest-exact"]:
            for sample in [x, image, volume]:
                results.append(F.interpolate(sample, scale_factor=1.7, mode=mode))
                results.append(F.interpolate(sample, size=2, mode=mode))
        for mode in ["bilinear", "bicubic"]:
            for antialias in [False, True]:
                results.append(F.interpolate(image, [4, 15], mode=mode, antialias=antialias))
                results.append(F.interpolate(image, None, 0.4, mode, antialias=antialias))
                results.append(F.interpolate(image, [5, 3], None, mode, True, antialias=antialias))
        return results


class NamedPadding(nn.Module):
    def forward(self, x: Tensor):
        image = noise(x, [1, 2, 6, 7])
        return [
            F.conv2d(image, noise(x, [3, 2, 2, 3]), None, [1, 1], "same", [1, 2]),
            F.conv2d(image, noise(x, [3, 2, 3, 3]), noise(x, [3]), [2, 2], "valid"),
            F.conv1d(x, noise(x, [3, 1, 4]), None, [1], "same", [1], 3),
        ]


class Einsum(nn.Module):
    def forward(self, x: Tensor):
        return [
            torch.einsum("B I z, B J z -> B J I", [x, x * x]),
            torch.einsum("bZz,Az", [x, x[0, :2]]),
            torch.einsum("...Ia,...Ja", [x, x[:, :2]]),
        ]


class Detection(nn.Module):
    def forward(self, x: Tensor):
        corners = (noise(x, [300, 2]) * 12 + 8).round()
        boxes = torch.cat([corners, corners + (noise(x, [2, 300]).t().abs() * 10).round()], 1)
        tied_scores = (noise(x, [300]) * 9).round()
        kept = [ops.nms(boxes, tied_scores, threshold) for threshold in [0.0, 0.3, 0.5, 0.7]]
        kept.append(ops.nms(boxes[:0], tied_scores[:0], 0.5))

        features = noise(x, [2, 3, 9, 11])
        regions = torch.cat([(tied_scores[:12, None] > 0).float(), boxes[:12] * 1.1], 1)
        pooled = [torch.ops.torchvision.roi_align(features, regions[:0], 1.0, 2, 2, 0, True)]
        for aligned in [False, True]:
            for ratio in [0, 2]:
                align = torch.ops.torchvision.roi_align(
                    features, regions, 0.5, 2, 3, ratio, aligned
                )
                pooled.append(align)
        return kept, pooled


def gradient(output: Tensor, source: Tensor) -> Optional[Tensor]:
    return torch.autograd.grad([(output * output).sum()], [source])[0]


class DrawsFromConstants(nn.Module):
    def forward(self, x: Tensor):
        """Each pass of the loop draws anew, and so does each of two equal calls."""
        draws = []
        for _ in range(x.size(0)):
            noise = torch.normal(0.0, 1.0, [64]), torch.normal(0.0, 1.0, [64])
            draws.append(noise[0])
            draws.append(noise[0] - noise[1])
            draws.append(torch.feature_dropout(torch.ones([8, 8, 1]), 0.5, True).flatten())
            draws.append(torch.alpha_dropout(torch.ones([64]), 0.5, True))
        return (torch.stack(draws[:4]) != torch.stack(draws[4:])).any(1)


class NegativeBound(nn.Module):
    def forward(self, x: Tensor):
        y = torch.tensor([200, 3], dtype=torch.uint8)
        return torch.cat([y.clamp(-1, 5), y.clone().clamp_(-1, 5), y.clamp_min(-1)])


class OwnGradient(nn.Module):
    def forward(self, x: Tensor):
        x.requires_grad_().sum().backward()
        return x.grad


class Gradients(nn.Module):
    def forward(self, x: Tensor):
        x = x.unsqueeze(0).clone().requires_grad_()
        allowed = torch.tensor([[True, True, False], [False, False, False], [True, False, True]])
        region = torch.tensor([[0.0, 0.2, 0.3, 3.0, 2.5]])
        return [
            gradient(F.scaled_dot_product_attention(x, x, x, allowed), x),
            gradient(F.scaled_dot_product_attention(x, x, x, is_causal=True), x),
            gradient(F.pad(x, [1, 2, 1, 0], "circular"), x),
            gradient(F.interpolate(x, [2, 3], mode="bilinear", antialias=True), x),
            gradient(F.mish(x * 2, inplace=True), x),
            gradient(torch.ops.torchvision.roi_align(x, region, 1.0, 2, 2, 0, True), x),
        ]


class ProjectedLstm(nn.Module):
    def __init__(self):
        super().__init__()
        self.deep = nn.LSTM(4, 6, 2, batch_first=True, bidirectional=True, proj_size=3)
        self.plain = nn.LSTM(4, 5, bias=False, proj_size=2)

    def forward(self, x: Tensor):
        return self.deep(x), self.plain(x)


class EmptyQr(nn.Module):
    def forward(self, x: Tensor):
        return torch.qr(x[:0]), torch.qr(x[:, :0]), torch.qr(x[:, :, :0], False)
