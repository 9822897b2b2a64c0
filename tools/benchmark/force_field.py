"""An equivariant force field of the size of a published one, built from e3nn's layers."""

from typing import Tuple

import torch
from e3nn import nn as equivariant
from e3nn import o3
from e3nn.util import jit
from torch import Tensor, nn

SCALARS = o3.Irreps("32x0e")
GATED = o3.Irreps("32x1o + 32x2e + 32x3o")
HARMONICS = o3.Irreps.spherical_harmonics(3)
RADIAL_FUNCTIONS = 8
LAYERS = 4


class Interaction(nn.Module):
    """Sends each atom's features along its edges, and sums what arrives."""

    def __init__(self, given: o3.Irreps) -> None:
        super().__init__()
        gates = o3.Irreps([(GATED.num_irreps, "0e")])
        self.gate = equivariant.Gate(SCALARS, [torch.tanh], gates, [torch.sigmoid], GATED)
        paths = [
            (count, result, i, j)
            for i, (count, feature) in enumerate(given)
            for j, (_, harmonic) in enumerate(HARMONICS)
            for result in feature * harmonic
            if result in self.gate.irreps_in
        ]
        messages = o3.Irreps([path[:2] for path in paths])
        self.before = o3.Linear(given, given)
        self.product = o3.TensorProduct(
            given,
            HARMONICS,
            messages,
            [(i, j, k, "uvu", True) for k, (_, _, i, j) in enumerate(paths)],
            shared_weights=False,
        )
        self.weights = equivariant.FullyConnectedNet(
            [RADIAL_FUNCTIONS, 64, self.product.weight_numel], torch.tanh
        )
        self.after = o3.Linear(messages, self.gate.irreps_in)

    def forward(self, features: Tensor, edges: Tensor, harmonics: Tensor, radial: Tensor) -> Tensor:
        sent = self.product(self.before(features)[edges[0]], harmonics, self.weights(radial))
        summed = sent.new_zeros([features.size(0), sent.size(1)]).index_add(0, edges[1], sent)
        return self.gate(self.after(summed))


class ForceField(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cutoff = 0.6
        self.embedding = nn.Parameter(torch.randn(1, SCALARS.dim))
        self.frequencies = nn.Parameter(torch.arange(1.0, RADIAL_FUNCTIONS + 1) * torch.pi)
        self.harmonics = o3.SphericalHarmonics(HARMONICS, normalize=True)
        hidden = SCALARS + GATED
        self.layers = nn.ModuleList(map(Interaction, [SCALARS] + [hidden] * (LAYERS - 1)))
        self.readout = o3.Linear(hidden, "0e")

    def forward(self, positions: Tensor) -> Tuple[Tensor, Tensor]:
        positions = positions.detach().requires_grad_(True)
        distances = (positions.detach()[:, None] - positions.detach()).pow(2).sum(2).sqrt()
        edges = ((distances > 0) & (distances < self.cutoff)).nonzero().t()
        vectors = positions[edges[1]] - positions[edges[0]]
        lengths = torch.linalg.norm(vectors, dim=1, keepdim=True) / self.cutoff
        radial = torch.sin(self.frequencies * lengths) / lengths * (1 - lengths).pow(2)
        harmonics = self.harmonics(vectors)
        features = self.embedding.expand(positions.size(0), -1)
        for layer in self.layers:
            features = layer(features, edges, harmonics, radial)
        energy = self.readout(features).sum()
        gradient = torch.autograd.grad([energy], [positions])[0]
        assert gradient is not None
        return energy, -gradient


def scripted() -> torch.jit.ScriptModule:
    """Takes the positions of the atoms, and gives the energy and the forces."""
    return jit.script(ForceField().eval())
