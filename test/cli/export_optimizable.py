"""Usage: export_optimizable.py FOLDER. Writes the archives for `convert --optimize`."""

import sys
from pathlib import Path
from typing import Dict, List, Optional, Tuple

import numpy
import torch
from torch import Tensor, nn


def layer(inputs: int, kernel: int, activation: nn.Module, **options: int) -> nn.Sequential:
    norm = nn.BatchNorm2d(16)
    for tensor in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        nn.init.uniform_(tensor, 0.3, 0.9)
    convolution = nn.Conv2d(inputs, 16, kernel, padding=kernel // 2, bias=False, **options)
    return nn.Sequential(convolution, norm, activation)


class Network(nn.Module):
    """A residual network with a gate, whose large kernels are dense or depthwise."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(layer(3, 3, nn.ReLU(True), stride=2), nn.MaxPool2d(3, 1, 1))
        self.block = nn.Sequential(
            layer(16, 3, nn.ReLU(True), groups=groups),
            layer(16, 1, nn.SiLU()),
            layer(16, 5, nn.Dropout(), groups=groups),
        )
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(16, 16, 1), nn.Sigmoid())
        self.head = nn.Sequential(
            layer(16, 1, nn.ReLU(), stride=2),
            *(layer(16, 1, nn.ReLU()) for _ in range(5)),
            layer(16, 3, nn.ReLU6(True), groups=groups),
        )

    def forward(self, image: Tensor) -> Tensor:
        x = self.stem(image)
        y = self.block(x)
        y += x
        return self.head(y * self.gate(y))


class Aliased(Network):
    """Writes to its feature maps through views, and the other way around."""

    def forward(self, image: Tensor) -> Tensor:
        x = self.stem(image)
        rows = x.view(x.size(0), -1)
        x.mul_(-2.0)
        y = self.block(x)
        y[:, :4].add_(1.0)
        z = self.head(y)
        return torch.cat([rows, y.view(x.size(0), -1), z.view(x.size(0), -1)], 1)


class Stateful(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(2, 2)
        self.register_buffer("total", torch.zeros(2))
        self.calls = 0

    def forward(self, x: Tensor) -> Tuple[Tensor, int]:
        return self.total + x, self.calls

    @torch.jit.export
    def add(self, batches: Dict[str, List[Tuple[int, Optional[Tensor]]]]) -> None:
        x = batches["x"][0][1]
        if x is not None:
            self.total.add_(self.linear(x) - self.linear.bias + 1)
            self.calls += 1


class Forces(nn.Module):
    def forward(self, x: Tensor) -> Optional[Tensor]:
        x = x.detach().requires_grad_(True)
        return torch.autograd.grad([x.square().sum()], [x])[0]


def main(folder: Path) -> None:
    torch.manual_seed(0)
    images = {"image": torch.randn(2, 3, 20, 24), "other": torch.randn(1, 3, 33, 9)}
    for name, image in images.items():
        numpy.save(folder / f"{name}.npy", image.numpy())
    networks = {"Dense": Network(1), "Depthwise": Network(16), "Aliased": Aliased(16)}
    for name, network in networks.items():
        network.eval().requires_grad_(False)
        for image_name, image in images.items():
            numpy.save(folder / f"{name}.{image_name}.npy", network(image).numpy())

    extra_files = {"info.json": b"{}"}
    torch.jit.script(networks["Dense"]).save(folder / "Dense.pt", _extra_files=extra_files)
    torch.jit.trace(networks["Depthwise"], images["image"]).save(folder / "Depthwise.pt")
    program = torch.export.export(networks["Depthwise"], (images["image"],))
    torch.export.save(program, folder / "Depthwise.pt2")
    torch.jit.script(networks["Aliased"]).save(folder / "Aliased.pt")
    torch.jit.script(Stateful().eval()).save(folder / "Stateful.pt")
    torch.jit.script(Forces().eval()).save(folder / "Forces.pt")

    training = layer(3, 3, nn.ReLU())
    torch.jit.script(training).save(folder / "Training.pt")
    torch.jit.trace(training, images["image"], check_trace=False).save(folder / "Traced.pt")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
