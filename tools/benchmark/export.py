"""Usage: export.py FOLDER

Exports the benchmark's own models. Each takes one float tensor."""

import sys
from pathlib import Path
from typing import Callable, Dict

import force_field
import torch
import torchvision
import transformers
from torch import Tensor, nn
from torch.nn import functional


class Gates(nn.Module):
    """Tiny tensors through operators that get a dtype check: the worst case for those."""

    def forward(self, x: Tensor) -> Tensor:
        for _ in range(200):
            x = torch.tanh(x) * torch.sigmoid(x) + torch.sqrt(x.abs() + 2) / (x.exp() + 2)
        return x


class FloorDivisions(nn.Module):
    """Each becomes a long backport, which the optimizer would copy to every call."""

    def forward(self, x: Tensor) -> Tensor:
        for _ in range(200):
            x = torch.div(x * 7 + 100, 7, rounding_mode="floor")
        return x


class Bert(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bert = transformers.BertModel(transformers.BertConfig())

    def forward(self, x: Tensor) -> Tensor:
        return self.bert((x * 1000).long()).last_hidden_state


class Function(nn.Module):
    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x)


def blocks(count: int) -> nn.Module:
    layers = (nn.TransformerEncoderLayer(8, 2, 8, activation="gelu") for _ in range(count))
    return nn.Sequential(*layers)


def with_statistics(model: nn.Module, example: Tensor) -> nn.Module:
    """Without them the values shrink from layer to layer, into slow denormal numbers."""
    for part in model.modules():
        if isinstance(part, nn.BatchNorm2d):
            part.momentum = 1.0
    model.train()(example)
    return model


def main(folder: Path) -> None:
    image = torch.rand(1, 3, 224, 224)

    def trace(name: str, model: nn.Module, example: Tensor) -> None:
        torch.jit.trace(model.eval(), example, check_trace=False).save(str(folder / f"{name}.pt"))

    def trace_and_export(name: str, model: nn.Module, example: Tensor) -> None:
        trace(name, model, example)
        torch.export.save(torch.export.export(model, (example,)), folder / f"{name}.pt2")

    for name, model, example in (
        ("mobilenet_v3", torchvision.models.mobilenet_v3_small(), image),
        ("efficientnet_b0", torchvision.models.efficientnet_b0(), image),
        ("resnet18", torchvision.models.resnet18(), image),
        ("bert", Bert(), torch.rand(1, 128)),
    ):
        trace_and_export(name, with_statistics(model, example), example)
        torch.onnx.export(model, (example,), folder / f"{name}.onnx", dynamo=False)
    force_field.scripted().save(str(folder / "force_field.pt"))
    trace("floor_divisions", FloorDivisions(), torch.rand(64))
    trace("gates", Gates(), torch.rand(64))
    trace_and_export("code_1x", blocks(10), torch.rand(3, 1, 8))
    trace_and_export("code_10x", blocks(100), torch.rand(3, 1, 8))
    gigabyte = nn.Sequential(*(nn.Linear(4096, 4096) for _ in range(16)))
    trace_and_export("gigabyte", gigabyte, torch.rand(1, 4096))

    # Each has a twin in by_hand/.
    functions: Dict[str, Callable[[Tensor], Tensor]] = {
        "attention": lambda x: functional.scaled_dot_product_attention(x, x, x),
        "masked_attention": lambda x: functional.scaled_dot_product_attention(
            x, x, x, x[:, :1, None, :, 0] > 0.1
        ),
        "pad": lambda x: functional.pad(x, [2, 2, 2, 2], "reflect"),
        "interpolate": lambda x: functional.interpolate(x, scale_factor=2.0, mode="nearest-exact"),
    }
    for name, function in functions.items():
        trace(name, Function(function), image)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
