"""Exports the gradient of each layer, as make_fx traces it. Runs in the newest PyTorch."""

from __future__ import annotations

import logging
import warnings
from pathlib import Path
from typing import Any

import torch
from force_layers import LAYERS
from library_cases import Cases
from requested import export_each
from torch.fx.experimental.proxy_tensor import make_fx


def export(name: str, folder: Path) -> None:
    cases = Cases("forces")
    make, shape = LAYERS[name.removesuffix(" symbolic")]
    layer = make().eval()
    # The weights are inputs, so that they move to a GPU with the others.
    state = {key: each for key, each in layer.state_dict().items() if each.is_floating_point()}
    weights = [each + torch.rand_like(each) / 4 for each in state.values()]

    def forces(x: torch.Tensor, *values: torch.Tensor) -> Any:
        x = x.detach().requires_grad_()
        given = {key: each.detach() for key, each in zip(state, values)}
        variables = [given[key].requires_grad_() for key, _ in layer.named_parameters()]
        y = torch.func.functional_call(layer, given, x)
        # What flows back is contiguous, then repeated, then in the reverse order of dimensions.
        reverse = list(reversed(range(y.dim())))
        energies = y.sin().sum(), y.sum(), y.permute(reverse).contiguous().sin().sum()
        of_x, *of_weights = torch.autograd.grad(energies[0], [x, *variables], None, True)
        others = [torch.autograd.grad(energy, x, None, True)[0] for energy in energies[1:]]
        return torch.stack([of_x, *others]), of_weights

    # Symbolic tracing decomposes some layers that real tracing leaves to one kernel.
    mode = "symbolic" if name.endswith(" symbolic") else "real"
    inputs = torch.randn(shape) * 2, *weights
    cases.pt2(name, make_fx(forces, tracing_mode=mode)(*inputs), *inputs)
    cases.write(folder, name)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    export_each(export)
