"""Exports cases of torch_scatter and torch_cluster. Runs in a PyTorch that has both."""

from __future__ import annotations

import math

import torch
import torch_cluster  # noqa: F401 (registers the operators)
import torch_scatter  # noqa: F401
from library_cases import Cases

cases = Cases("graphs")
tensor = torch.tensor

# The first four are from torch_scatter's own tests: a source, an index, and its dimension.
PAIRS = tensor([[1.0, 2], [5, 6], [3, 4], [7, 8], [9, 10], [11, 12]])
SCATTERS = {
    "a vector": (tensor([1.0, 3, 2, 4, 5, 6]), tensor([0, 1, 0, 1, 1, 3]), -1),
    "rows": (PAIRS, tensor([0, 1, 0, 1, 1, 3]), 0),
    "an index for each row": (PAIRS.t(), tensor([[0, 1, 0, 1, 1, 3], [0, 0, 1, 0, 1, 2]]), 1),
    "a batch": (PAIRS.view(2, 3, 2), tensor([[0, 1, 0], [2, 0, 2]]), 1),
    "ties and zeros": (torch.randint(-2, 3, (3, 40, 9)).float(), torch.randint(12, (40,)), 1),
    "nothing": (torch.zeros(0, 3), torch.zeros(0).long(), 0),
}
# A source, a sorted index, and the same as pointers.
SEGMENTS = {
    "a vector": (PAIRS[:, 0], tensor([0, 0, 1, 1, 1, 3]), tensor([0, 2, 5, 5, 6])),
    "rows": (torch.randn(6, 9), tensor([0, 0, 1, 1, 1, 3]), tensor([0, 2, 5, 5, 6])),
    "a batch": (
        PAIRS.view(2, 3, 2),
        tensor([[0, 0, 1], [0, 2, 2]]),
        tensor([[0, 2, 3, 3], [0, 1, 1, 3]]),
    ),
    "one index for a batch": (torch.randn(2, 3, 2), tensor([[0, 0, 2]]), tensor([[0, 2, 2, 3]])),
    "nothing": (torch.zeros(0, 3), torch.zeros(0).long(), tensor([0])),
}


def add_each(name: str, calls: list[str], *tensors: torch.Tensor, gradient: bool = False) -> None:
    body = "return " + ", ".join(f"ops.torch_scatter.{call}" for call in calls)
    cases.script(name, body, *tensors, gradients=[0] * (gradient and tensors[0].numel() > 0))


def add_scatters() -> None:
    def calls(rest: str, kinds: str = "sum mul mean min max") -> list[str]:
        return [f"scatter_{kind}(a, b, int(c), {rest})" for kind in kinds.split()]

    for name, (src, index, dim) in SCATTERS.items():
        others = index, tensor(dim)
        add_each(f"scatter of {name}", calls("None, None"), src, *others, gradient=True)
        add_each(f"scatter of {name}, integers", calls("None, 13"), -src.long(), *others)
        out = torch.randn([13 if d == dim % src.dim() else n for d, n in enumerate(src.shape)])
        add_each(f"scatter of {name} into out", calls("d.clone(), None"), src, *others, out)
    index, dim = tensor([0, 0, 1, 1, 2, 3]), tensor(0)
    odd = tensor([math.nan, 1, -math.inf, -math.inf, math.nan, math.inf])
    add_each("scatter of NaN", calls("None, None"), odd, index, dim)
    add_each("scatter in half", calls("None, None"), PAIRS.half() / 4, index, dim)
    large = tensor([1, 2, 4, 3, -5, 6]) + 2**60
    add_each(
        "scatter of large integers", calls("None, None", "sum mean min max"), large, index, dim
    )
    add_each("scatter_max writes out", calls("d, None", "max"), PAIRS, index, dim, PAIRS[:4] + 3)


def add_segments() -> None:
    kinds = ["sum", "mean", "min", "max"]
    coo = [f"segment_{kind}_coo(a, b, None, None)" for kind in kinds]
    csr = [f"segment_{kind}_csr(a, c, None)" for kind in kinds]
    gathers = ["gather_coo(a, b, None)", "gather_csr(a, c, None)"]
    into_out = [call.replace("None", "d.clone()", 1) for call in coo + csr]
    # Where `out` is the extreme, the library leaves the place of an earlier segment.
    into_out[2:4] = [f"{call}[0]" for call in into_out[2:4]]
    for name, (src, index, pointers) in SEGMENTS.items():
        dim = index.dim() - 1
        out = torch.randn(*src.shape[:dim], pointers.size(-1) - 1, *src.shape[dim + 1 :])
        whole = index.expand(*src.shape[:dim], -1).contiguous()
        add_each(f"segments of {name}", coo + csr, src, whole, pointers, gradient=True)
        add_each(f"segments of {name}, integers", coo + csr, -src.long(), index, pointers)
        add_each(f"segments of {name} into out", into_out, src, index, pointers, out)
        add_each(f"gather of {name}", gathers, out, whole, pointers, gradient=src.numel() > 0)
    add_each("empty segments", csr, PAIRS[:0], tensor(0), tensor([0, 0, 0]))
    add_each("segments in half", coo + csr, PAIRS.half(), *SEGMENTS["rows"][1:])
    inner = tensor([1, 3, 3, 5])
    add_each("segments that leave rows out", csr, PAIRS, inner, inner)
    add_each("gather into out", ["gather_csr(a, b, c)"], PAIRS[:3], inner, -PAIRS)


# The order of a query's neighbours is open, and so is which of them a truncated search keeps.
SORTED = "(e[0] * a.size(0) + e[1]).sort()[0]"
COUNTED = (
    "e[0], ((a[e[1]] - b[e[0]]).square().sum(1) < r * r).all(), "
    f"({SORTED}[1:] > {SORTED}[:-1]).all()"
)
# From torch_cluster's own tests.
SQUARES = tensor([[-1.0, -1], [-1, 1], [1, 1], [1, -1]]).repeat(2, 1)


def on_grid(count: int, dims: int, steps: int) -> torch.Tensor:
    """Their distances are exact, so no rounding decides who is a neighbour."""
    return torch.randint(steps, (count, dims)) / 64


def add_neighbours() -> None:
    crowded = torch.cat([on_grid(700, 3, 24), on_grid(800, 3, 600), tensor([[1e9, 0, -1e9]])])
    clouds = {
        "squares": (SQUARES, tensor([[0.0, 0], [0, 1]]), [0, 4, 8], [0, 1, 2], 2),
        "molecules": (on_grid(90, 3, 99), on_grid(50, 3, 99), [0, 2, 2, 90], [0, 9, 20, 50], 0.5),
        "a plane": (on_grid(2000, 2, 600), on_grid(300, 2, 700), [0, 900, 2000], [0, 99, 300], 0.5),
        "a crowd and a stray": (crowded, crowded[::5], [0, 1501], [0, 301], 0.25),
        "features": (on_grid(600, 9, 64), on_grid(40, 9, 64), [0, 600], [0, 40], 0.75),
        "doubles": (on_grid(900, 3, 99).double(), on_grid(9, 3, 99).double(), [0, 900], [0, 9], 1),
        "no queries": (SQUARES, SQUARES[:0], [0, 8], [0, 0], 1),
    }
    search = "r = float(e); e = ops.torch_cluster.radius(a, b, c, d, r, {}, 1)"
    # Among points that are equally far, the choice is open.
    nearest = "e = ops.torch_cluster.knn(a, b, c, d, 5, False, 1); return e[0], {}"
    nearest = nearest.format("(a[e[1]] - b[e[0]]).square().sum(1).clamp(max=99.0)")
    for name, (x, y, *rest) in clouds.items():
        tensors = [x, y.contiguous(), *map(tensor, rest)]
        cases.script(f"radius in {name}", f"{search.format(9999)}; return {SORTED}", *tensors)
        cases.script(f"few in {name}", f"{search.format(3)}; return {COUNTED}", *tensors)
        cases.script(f"knn in {name}", nearest, *tensors[:4])

    # A matrix of all distances would take 10 GB.
    cloud = on_grid(50_000, 3, 1024)
    body = "e = ops.torch_cluster.{}; return e.size(1), ({} % 1009).sum()"
    call = "radius(a, a, None, None, 0.5, 99, 1)"
    cases.script("radius in 50,000 points", body.format(call, "e[0] * e[1]"), cloud)
    gaps = "((a[e[1]] - a[e[0]]) * 64).square().sum(1).long()"
    call = "knn(a, a, None, None, 4, False, 1)"
    cases.script("knn in 50,000 points", body.format(call, gaps), cloud)


def add_sampling() -> None:
    body = "return ops.torch_cluster.fps(a, b, c, False)"
    cases.script("fps in squares", body, SQUARES * tensor([1, 2]), tensor([0, 4, 8]), tensor(0.5))
    points, pointers = torch.randn(300, 3), tensor([0, 1, 8, 108, 300])
    cases.script("fps in uneven clouds", body, points, pointers, tensor(0.3))
    cases.script("fps with ratios", body, points, pointers, tensor([0.5, 1, 0.1, 0.25]))


if __name__ == "__main__":
    add_scatters()
    add_segments()
    add_neighbours()
    add_sampling()
    cases.write()
