"""PyTorch Geometric's layers, on torch_cluster and torch_scatter. Each takes a batch of clouds."""

from typing import Tuple

import torch
import torch_cluster
import torch_scatter
from example import NEEDS_AUTOGRAD, Example, example
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.nn.models.schnet import GaussianSmearing, ShiftedSoftplus
from weights import enliven


def flattened(clouds: Tensor) -> Tuple[Tensor, Tensor]:
    """The points, and the cloud that each is from."""
    batch = torch.arange(clouds.size(0), device=clouds.device).repeat_interleave(clouds.size(1))
    return clouds.flatten(0, 1), batch


class Interaction(MessagePassing):
    """PyTorch Geometric's own InteractionBlock cannot be scripted."""

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Sequential(nn.Linear(20, 128), ShiftedSoftplus(), nn.Linear(128, 128))
        self.before = nn.Linear(128, 128, bias=False)
        self.after = nn.Sequential(nn.Linear(128, 128), ShiftedSoftplus(), nn.Linear(128, 128))

    def forward(self, x: Tensor, edges: Tensor, lengths: Tensor, basis: Tensor) -> Tensor:
        weights = self.filters(basis) * torch.cos(lengths[:, None] * (torch.pi / 10)).square()
        # propagate_type: (x: Tensor, weights: Tensor)
        return self.after(self.propagate(edges, x=self.before(x), weights=weights))

    def message(self, x_j: Tensor, weights: Tensor) -> Tensor:
        return x_j * weights


class SchNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.species = nn.Embedding(4, 128)
        self.smearing = GaussianSmearing(0.0, 5.0, 20)
        self.interactions = nn.ModuleList(Interaction() for _ in range(3))
        self.readout = nn.Sequential(nn.Linear(128, 64), nn.Softplus(), nn.Linear(64, 1))

    def forward(self, molecules: Tensor) -> Tuple[Tensor, Tensor]:
        positions, batch = flattened(molecules.detach() * 7 - 3.5)
        positions = positions.requires_grad_()
        edges = torch_cluster.radius_graph(positions, 5.0, batch, max_num_neighbors=128)
        lengths = (positions[edges[0]] - positions[edges[1]]).norm(p=2, dim=1)
        basis = self.smearing(lengths)
        state = self.species(torch.arange(batch.size(0), device=batch.device) % 4)
        for interaction in self.interactions:
            state = state + interaction(state, edges, lengths, basis)
        energies = torch_scatter.segment_coo(self.readout(state), batch)
        gradient = torch.autograd.grad([energies.sum()], [positions])[0]
        assert gradient is not None
        return energies.detach(), -gradient


def schnet() -> Example:
    molecules = torch.rand(2, 9, 3), torch.rand(3, 21, 3)
    model = SchNet()
    for name, parameter in model.named_parameters():
        parameter *= 2.5 if name.endswith("weight") else 1.0
    return example(model, *molecules, extra_files={NEEDS_AUTOGRAD: "1"})


def perceptron(*widths: int) -> nn.Module:
    pairs = [(nn.Linear(a, b), nn.ReLU()) for a, b in zip(widths, widths[1:])]
    return nn.Sequential(*(layer for pair in pairs for layer in pair))


class SetAbstraction(nn.Module):
    def __init__(self, ratio: float, reach: float, *widths: int) -> None:
        super().__init__()
        self.ratio, self.reach, self.local = ratio, reach, perceptron(*widths)

    def forward(self, x: Tensor, points: Tensor, batch: Tensor) -> Tuple[Tensor, Tensor, Tensor]:
        kept = torch_cluster.fps(points, batch, self.ratio, random_start=False)
        centres, members = torch_cluster.radius(
            points, points[kept], self.reach, batch, batch[kept], 512
        ).unbind()
        messages = self.local(torch.cat([x[members], points[members] - points[kept][centres]], 1))
        return torch_scatter.scatter_max(messages, centres, 0)[0], points[kept], batch[kept]


class PointNet(nn.Module):
    """PointNet++, with a step that spreads the features back to the nearest points."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = SetAbstraction(0.5, 0.2, 6, 64, 64, 128)
        self.coarse = SetAbstraction(0.25, 0.4, 131, 128, 128, 256)
        self.head = nn.Sequential(perceptron(384, 256), nn.Linear(256, 10))

    def forward(self, clouds: Tensor) -> Tensor:
        points, batch = flattened(clouds)
        x, points, batch = self.fine(points, points, batch)
        summary, centres, owners = self.coarse(x, points, batch)
        point, centre = torch_cluster.knn(centres, points, 3, owners, batch).unbind()
        spread = torch_scatter.segment_coo(summary[centre], point, reduce="mean")
        return self.head(torch.cat([x, spread], 1))


def pointnet() -> Example:
    clouds = torch.rand(1, 100, 3), torch.rand(2, 600, 3)
    return example(enliven(PointNet(), clouds[0]), *clouds)
