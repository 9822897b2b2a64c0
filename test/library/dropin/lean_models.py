"""Models whose nodes are counted, and one that uses.py takes."""

import json

import torch
import torchscript
import torchvision
import uses
from export_models import record
from torch import nn


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        layers = [
            (nn.Conv2d(n, 16, 3, padding=1), nn.BatchNorm2d(16), nn.GELU()) for n in (3, 16, 16)
        ]
        self.features = nn.Sequential(*sum(layers, ()))
        self.norm = nn.LayerNorm(16)
        self.head = nn.Linear(16, 16)

    def forward(self, image):
        # With a cast to half in the code, every operator takes half on the CPU.
        x = self.features((image + torch.zeros(1).half()).to(self.norm.weight.dtype))
        x = self.norm(x.flatten(2).transpose(1, 2)).mean(1)
        return self.head(x.to(self.head.weight.dtype)).softmax(-1)


class MobileNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = torchvision.models.mobilenet_v3_small(num_classes=10)

    def forward(self, x):
        return self.net(x.repeat(1, 1, 256).view(2, 3, 32, 32))


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.TransformerEncoderLayer(8, 2, 8, activation="gelu") for _ in range(6))
        )

    def forward(self, x):
        return self.layers(torch.cat([x, x.cos()], 2))


def undecided(n: int) -> int:
    if n > 0:
        n = ((n * 3 + 1) * 5 + 2) * 7 - 3
        n = (((n >> 1) + 4) * 11 + 5) & 1023
    return n


def eightfold(step):
    def repeated(n: int) -> int:
        return step(step(step(step(step(step(step(step(n))))))))

    return repeated


class MostlyUndecided(nn.Module):
    """Like DeePMD-kit's models, it has little code, and a long graph that no premise shortens."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(*(nn.Linear(4, 4) for _ in range(30)))
        self.steps = torchscript.script(eightfold(eightfold(eightfold(undecided))))

    def forward(self, x):
        n = self.steps(self.steps(self.steps(int(x.abs().sum()))))
        return self.layers(x) + n


def count_nodes(block):
    return sum(
        (node.kind() != "prim::Constant") + sum(map(count_nodes, node.blocks()))
        for node in block.nodes()
    )


def export(folder):
    x, nodes = torch.arange(24.0).sin().view(2, 3, 4), {}
    for kind in (MobileNet, Transformer):
        model = kind()
        for _ in range(30):
            model(torch.randn(2, 3, 4))  # With fresh batch norms, the output is almost zero.
        traced = torchscript.trace(model.eval(), x)
        traced.save(str(folder / f"{kind.__name__}.pt"))
        record(folder / f"{kind.__name__}.pt")
        nodes[kind.__name__] = count_nodes(traced.inlined_graph)
    torchscript.script(MostlyUndecided().eval()).save(str(folder / "MostlyUndecided.pt"))
    record(folder / "MostlyUndecided.pt")
    (folder / "nodes.json").write_text(json.dumps(nodes))
    torchscript.script(Classifier().eval()).save(str(folder / "Classifier.pt"))
    uses.main(folder / "Classifier.pt", folder / "uses.json")
