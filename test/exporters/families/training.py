"""Models whose result is a gradient, or follows from one."""

from typing import Tuple

import torch
from example import LEARNING_RATE, NEEDS_AUTOGRAD, Call, Example, example
from torch import Tensor, nn
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from weights import wake

WIDTH = 16
CUTOFF = 3.0


class ForceField(nn.Module):
    """Passes messages between near atoms. The forces are the energy's negative gradient."""

    def __init__(self) -> None:
        super().__init__()
        self.cutoff = CUTOFF
        self.species = nn.Embedding(4, WIDTH)
        self.register_buffer("orders", torch.arange(1.0, 7.0))
        self.filters = nn.ModuleList(
            nn.Sequential(nn.Linear(6, WIDTH), nn.SiLU(), nn.Dropout(), nn.Linear(WIDTH, WIDTH))
            for _ in range(2)
        )
        self.readout = nn.Sequential(nn.LayerNorm(WIDTH), nn.Mish(), nn.Linear(WIDTH, 1))

    def forward(self, kinds: Tensor, positions: Tensor) -> Tuple[Tensor, Tensor]:
        positions = positions.detach().requires_grad_()
        near = torch.cdist(positions, positions) < self.cutoff
        first, second = near.triu(1).nonzero().unbind(1)
        reach = torch.linalg.vector_norm(positions[first] - positions[second], dim=1) / self.cutoff
        basis = torch.sinc(reach[:, None] * self.orders) * (1 - reach[:, None]).square()
        state = self.species(kinds)
        for layer in self.filters:
            weights = layer(basis)
            state = state.index_add(0, first, weights * state[second], alpha=0.5)
            state = state.index_add(0, second, weights * state[first].tanh())
        energy = self.readout(state).sum()
        gradient = torch.autograd.grad([energy], [positions])[0]
        assert gradient is not None
        return energy.detach(), -gradient


def force_field() -> Example:
    molecules = ((torch.randint(4, (atoms,)), torch.randn(atoms, 3)) for atoms in (9, 14))
    return example(wake(ForceField()), *molecules, extra_files={NEEDS_AUTOGRAD: "1"})


def traced_forces() -> Example:
    """As force fields are now exported: the backward pass is a part of the graph."""
    pairs = nn.Sequential(nn.Linear(3, WIDTH), nn.SiLU(), nn.LayerNorm(WIDTH), nn.Softplus())
    readout = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU("tanh"), nn.Linear(WIDTH, 1))
    wake(pairs)

    def energy_and_forces(positions: Tensor) -> Tuple[Tensor, Tensor]:
        positions = positions.detach().requires_grad_()
        messages = pairs(positions[:, None] - positions)
        energy = readout((messages[..., :1].log_softmax(1) * messages).mean(1)).sum()
        return energy.detach(), -torch.autograd.grad(energy, positions)[0]

    molecules = torch.randn(9, 3), torch.randn(14, 3)
    with torch.enable_grad():
        trace = make_fx(energy_and_forces, tracing_mode="symbolic", _allow_non_fake_inputs=True)
        return example(trace(molecules[1]), *molecules)


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv1d(3, WIDTH, 3, padding="same"), nn.BatchNorm1d(WIDTH))
        # Releases draw other random numbers, so nothing is dropped.
        self.layer = nn.TransformerEncoderLayer(WIDTH, 2, 32, 0.0, "gelu", batch_first=True)
        self.head = nn.Linear(WIDTH, 5)

    def forward(self, signals: Tensor, labels: Tensor) -> Tuple[Tensor, Tensor]:
        features = self.layer(functional.hardswish(self.stem(signals)).mT)
        scores = self.head(features.mean(1))
        return functional.cross_entropy(scores, labels, label_smoothing=0.1), scores


def fine_tuning() -> Example:
    """Twelve steps. Each loss depends on every gradient before it."""
    runs = [
        [Call((torch.randn(4, 3, length), torch.randint(5, (4,)))) for _ in range(6)]
        for length in (8, 11)
    ]
    return Example(wake(Classifier()), runs, extra_files={LEARNING_RATE: "0.1"})
