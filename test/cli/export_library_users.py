"""Usage: export_library_users.py FOLDER. Writes models that call operators of other libraries.

Only their schemas are registered, which is all that saving needs.
"""

import sys
from pathlib import Path
from typing import Any, Dict, List, Optional, Tuple, Union

import torch
from torch import Tensor, nn

SCHEMAS = {
    "demo::twice": "(Tensor x) -> Tensor",
    "demo::scaled": "(Tensor x, float factor, *, bool negate=False) -> (Tensor, int)",
    "mpi::exchange": "(Tensor x, int[] peers, Tensor? mask) -> Tensor[]",
    "mpi::size": "() -> int",
    "mpi::barrier": "(Tensor(a!) x, str name) -> ()",
    "torch_sparse::ind2ptr": "(Tensor index, int count) -> Tensor",
    "torchvision::_new_empty_tensor_op": "(Tensor input, int[] new_shape) -> Tensor",
    "torchvision::deform_conv2d": "(Tensor x, Tensor weight, Tensor offset, Tensor bias, int a,"
    " int b, int c, int d, int e, int f, int groups, int offset_groups) -> Tensor",
    "torch_cluster::radius": "(Tensor x, Tensor y, Tensor? ptr_x, Tensor? ptr_y, float r,"
    " int max_num_neighbors, int num_workers, bool ignore_same_index) -> Tensor",
}
for name, schema in SCHEMAS.items():
    torch.library.define(name, schema)


class Layer(nn.Module):
    def forward(self, x: Tensor, peers: Optional[Dict[str, List[int]]]) -> Tensor:
        if peers is None:
            ghosts = x
        else:
            torch.ops.mpi.barrier(x, "layer")
            ghosts = torch.ops.mpi.exchange(x, peers["next"], None)[0]
            for _ in range(torch.ops.mpi.size()):
                ghosts = ghosts + 1
        return x * ghosts


class Parallel(nn.Module):
    """As a force field that can also run in several processes."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList([Layer(), Layer()])

    def forward(self, x: Tensor, peer: int = -1) -> Tensor:
        peers = {"next": [peer]} if peer >= 0 else None
        for layer in self.layers:
            x = layer(x, peers)
        return x


class Untyped(nn.Module):
    """Its statements are also rewritten for a runtime without Union."""

    def of_any(self, x: Tensor) -> Any:
        if x.numel() == 1:
            return torch.ops.demo.twice(x)
        return x, x

    def forward(self, x: Tensor) -> Tensor:
        either: Union[int, Tensor] = x
        if x.numel() == 2:
            either = torch.ops.mpi.size()
        if isinstance(self.of_any(x), Tensor) or isinstance(either, int):
            return x
        return x + 1


class Scaled(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        y, count = torch.ops.demo.scaled(x, 1.5, negate=True)
        return torch.ops.demo.twice(y).repeat(count)


class PartlySparse(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x + 1

    @torch.jit.export
    def pointers(self, x: Tensor) -> Tensor:
        return torch.ops.torch_sparse.ind2ptr(x, 3)


class EitherWay(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        assert x.dim() == 1
        if x.numel() > 1:
            return torch.ops.demo.twice(x)
        return torch.ops.mpi.exchange(x, [0], x)[0]


class OtherVersions(nn.Module):
    """Forms that no library in our environments has."""

    def forward(self, x: Tensor) -> Tuple[Tensor, Tensor, Tensor]:
        image, half = x.view(1, 1, 1, 3), torch.full([1, 2, 1, 3], 0.5)
        moved = torch.ops.torchvision.deform_conv2d(
            image, image[..., 2:], half, x[:1], 1, 1, 0, 0, 1, 1, 1, 1
        )
        others = torch.ops.torch_cluster.radius(x, x, None, None, 1.5, 1, 1, True)
        return others, moved.flatten(), torch.ops.torchvision._new_empty_tensor_op(x, [0, 3])


class Twice(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.demo.twice(x) + 1


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for module in (Parallel, Untyped, Scaled, PartlySparse, EitherWay, OtherVersions, Twice):
        torch.jit.script(module().eval()).save(folder / f"{module.__name__}.pt")
    torch.library.register_fake("demo::twice", torch.empty_like)
    torch.export.save(torch.export.export(Twice(), (torch.ones(3),)), folder / "Twice.pt2")
