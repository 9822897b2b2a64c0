"""Tensor code of the kinds that people write around their networks."""

from typing import Dict, List, Optional, Tuple

import torch
from example import Example, example
from torch import Tensor, nn
from torch.nn import functional
from weights import images, wake


class GreedyDecoder(nn.Module):
    """Generates in a loop, with a growing cache of keys and values."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(20, 16)
        self.norm = nn.RMSNorm(16)
        self.qkv = nn.Linear(16, 32, bias=False)
        self.head = nn.Linear(16, 20)

    def forward(self, tokens: Tensor, steps: int) -> Tuple[Tensor, Tensor]:
        cache: Optional[Tensor] = None
        scores: List[Tensor] = []
        fresh = tokens
        for step in range(steps):
            heads = self.qkv(self.norm(self.embedding(fresh))).unflatten(-1, (8, 4)).transpose(1, 2)
            query, pairs = heads.tensor_split([4], dim=1)
            cache = pairs if cache is None else torch.concat([cache, pairs], dim=2)
            key, value = cache.chunk(2, dim=1)
            mixed = functional.scaled_dot_product_attention(
                query, key, value, is_causal=step == 0, enable_gqa=True
            )
            scores.append(self.head(mixed[:, :, -1].flatten(1)).log_softmax(-1))
            seen = functional.one_hot(tokens, 20).any(dim=1)
            fresh = torch.where(seen, -torch.inf, scores[-1]).argmax(-1, keepdim=True)
            tokens = torch.hstack([tokens, fresh])
        return tokens, torch.stack(scores)


def greedy_decoder() -> Example:
    prompts = (torch.randint(20, (2, 3)), 4), (torch.randint(20, (3, 5)), 2)
    return example(wake(GreedyDecoder()), *prompts)


class GraphAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(8, 16)
        self.score = nn.Linear(32, 1)

    def forward(self, nodes: Tensor, edges: Tensor) -> Tensor:
        source, target = edges.unbind(0)
        nodes = self.project(nodes)
        score = self.score(torch.cat([nodes[source], nodes[target]], -1)).squeeze(-1)
        zeros = score.new_zeros(nodes.size(0))
        top = zeros.scatter_reduce(0, target, score, "amax", include_self=False)
        weight = (score - top[target]).exp()
        weight = weight / zeros.index_add(0, target, weight)[target]
        summed = torch.zeros_like(nodes).index_add_(0, target, weight[:, None] * nodes[source])
        degree = torch.bincount(target, minlength=nodes.size(0)).clip(min=1)
        return functional.elu(summed * degree.rsqrt()[:, None])


def graph_attention() -> Example:
    graphs = [(torch.randn(n, 8), torch.randint(n, (2, 2 * n))) for n in (9, 14)]
    return example(GraphAttention(), *graphs)


class Recommender(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.history = nn.EmbeddingBag(50, 8, mode="mean", padding_idx=0)
        self.age = nn.Embedding(4, 8)
        self.items = nn.Parameter(torch.randn(30, 8))
        self.register_buffer("limits", torch.tensor([-1.0, 0.0, 1.0]))

    def forward(self, history: Tensor, age: Tensor) -> Dict[str, Tensor]:
        user = self.history(history) + self.age(torch.bucketize(age.nan_to_num(), self.limits))
        similarity = functional.cosine_similarity(user[:, None], self.items[None], dim=-1)
        best = (similarity - 0.1 * torch.cdist(user, self.items)).topk(5).indices
        return {"items": best, "scores": similarity.take_along_dim(best, dim=1)}


def recommender() -> Example:
    users = [(torch.randint(-20, 50, (n, 6)).relu(), torch.randn(n)) for n in (3, 5)]
    return example(Recommender(), *users)


class Warp(nn.Module):
    """A spatial transformer, with the resampling that video pipelines use."""

    def __init__(self) -> None:
        super().__init__()
        self.locate = nn.Sequential(
            nn.PixelUnshuffle(2),
            nn.Conv2d(12, 6, 3, padding=1, padding_mode="circular"),
            nn.PReLU(6),
            nn.AdaptiveAvgPool2d(1),
        )

    def forward(self, x: Tensor) -> Tensor:
        theta = torch.eye(2, 3) + 0.2 * self.locate(x).view(-1, 2, 3)
        grid = functional.affine_grid(theta, x.size(), align_corners=False)
        x = functional.grid_sample(x, grid, "bicubic", "border", align_corners=False)
        x = functional.interpolate(x, scale_factor=1.5, mode="nearest-exact")
        return functional.interpolate(x, size=[10, 10], mode="bicubic", antialias=True)


def warp() -> Example:
    return example(Warp(), images(1, 16, 16), images(2, 20, 24))


class FourierMixer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.filter = nn.Parameter(torch.randn(8, 2))

    def forward(self, x: Tensor) -> Tensor:
        spectrum = torch.fft.rfft(x, dim=1, norm="ortho") * torch.view_as_complex(self.filter)
        return torch.fft.irfft(spectrum, n=x.size(1), dim=1, norm="ortho")


def fourier_mixer() -> Example:
    return example(FourierMixer(), torch.randn(2, 12, 8), torch.randn(3, 9, 8))


class NumpyNames(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        turned = torch.concat([x.swapaxes(0, 1).clip(-1, 1), x.moveaxis(0, 1).arctan()])
        gated = torch.special.expit(turned).multiply(turned.greater(0).float()).subtract(0.25)
        return torch.concatenate([torch.linalg.matmul(gated, x.absolute()), gated.negative()], 1)


def numpy_names() -> Example:
    """PyTorch replaces aliases when it compiles, except in the submodules of a traced model."""
    return example(nn.Sequential(NumpyNames()), torch.randn(3, 4), torch.randn(5, 6))
