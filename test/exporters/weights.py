"""Random weights and inputs under which a wrong operator shows in the output.

A freshly built network in eval mode often outputs almost zero, or skips whole branches whose
last layer starts at zero.
"""

from typing import Any, Callable, Dict, Tuple

import torch
from example import Example, example
from torch import Tensor, nn

WEIGHTED = (nn.Conv2d, nn.ConvTranspose2d, nn.Linear)


def images(count: int, height: int, width: int) -> Tensor:
    """Coloured rectangles on noise, between 0 and 1. Pure noise looks the same once pooled."""
    batch = torch.rand(count, 3, 1, 1).repeat(1, 1, height, width)
    for image in batch:
        for _ in range(12):
            top, bottom = sorted(torch.randint(height, (2,)).tolist())
            left, right = sorted(torch.randint(width, (2,)).tolist())
            image[:, top:bottom, left:right] = torch.rand(3, 1, 1)
    return 0.8 * batch + 0.2 * torch.rand_like(batch)


def wake(model: nn.Module) -> nn.Module:
    """Varies the parameters that start as one constant: biases, gains and zeroed layers."""
    for name, parameter in model.named_parameters():
        if parameter.min() != parameter.max():
            continue
        if parameter.squeeze().dim() > 1 or "bias" in name or "token" in name:
            parameter.normal_(0, 0.1)
        else:
            parameter.uniform_(0.5, 1.0)
    return model


def repeat_weights(model: nn.Module, period: int = 4099) -> None:
    """Lets a large archive compress. The period is a prime, so neighbouring rows still differ."""
    for parameter in model.parameters():
        values = parameter.view(-1)
        values.copy_(values[torch.arange(len(values)) % period])


def balance(model: nn.Module, run: Callable[[], Any], heads: Dict[nn.Module, float]) -> None:
    """Scales each layer, during one run, so that its output has unit spread.

    A head gets the spread given for it, around its bias: otherwise one class would always win.
    """
    pending = {layer for layer in model.modules() if isinstance(layer, WEIGHTED)}

    def scale(layer: nn.Module, inputs: Tuple[Tensor, ...]) -> None:
        if layer not in pending or not inputs[0].numel():
            return
        pending.remove(layer)
        if layer in heads:
            mean = inputs[0].transpose(0, 1).flatten(1).mean(1)
            mean = (mean / mean.norm()).reshape(1, -1, *[1] * (layer.weight.dim() - 2))
            layer.weight -= (layer.weight * mean).sum(1, keepdim=True) * mean
        bias, layer.bias = layer.bias, None
        spread = layer.forward(inputs[0]).square().mean().sqrt()
        layer.bias = bias
        layer.weight *= heads.get(layer, 1.0) / spread.clamp(min=1e-6)

    hooks = [layer.register_forward_pre_hook(scale) for layer in pending]
    model.eval()
    run()
    for hook in hooks:
        hook.remove()


def enliven(model: nn.Module, *batch: Tensor) -> nn.Module:
    """Wakes and balances a network that has no heads of note."""
    for layer in model.modules():
        # Statistics measured on a small batch would make a deep network chaotic.
        if isinstance(layer, nn.modules.batchnorm._BatchNorm):
            layer.running_mean.normal_(0, 0.1)
            layer.running_var.uniform_(0.5, 1.0)
    balance(wake(model), lambda: model(*batch), heads={})
    return model


def on_images(model: nn.Module, size: int = 64, fixed_size: bool = False) -> Example:
    """An enlivened image model, on two batch sizes and, if it takes them, two image sizes."""
    other = (size, size) if fixed_size else (size + 32, size + 64)
    enliven(model, images(2, size, size) - 0.5)
    return example(model, images(1, size, size) - 0.5, images(2, *other) - 0.5)
