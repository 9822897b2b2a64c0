"""Usage: export_unusual.py FOLDER

Files that are refused, or that only the command treats in a way of its own.
"""

import sys
from pathlib import Path

import torch
from torch import nn
from torch.export.pt2_archive._package import package_pt2
from torch.testing._internal.two_tensor import TwoTensor

torch.library.define("elsewhere::double", "(Tensor x) -> Tensor")
torch.library.impl("elsewhere::double", "default", lambda x: x * 2)
torch.library.register_fake("elsewhere::double", torch.empty_like)


class Holder(nn.Module):
    def __init__(self, name, tensor):
        super().__init__()
        self.name = name
        self.register_buffer(name, tensor)

    def forward(self, x):
        return x * getattr(self, self.name)


class Custom(nn.Module):
    def forward(self, x):
        return torch.ops.elsewhere.double(x)


class Bits(nn.Module):
    def forward(self, x):
        return x.view(torch.int32)


class Mixed(nn.Module):
    def forward(self, batch, *, gain):
        return batch["x"].float() * gain + batch["more"][0] + batch["more"][1][0]


class Difference(nn.Module):
    def forward(self, a, b, mask=None):
        return a - b


class SavedStatistics(nn.Module):
    def forward(self, x, mean, variance):
        aten, given = torch.ops.aten, (x, None, None, mean, variance)
        return (
            aten._native_batch_norm_legit_no_training(*given, 0.1, 0.0)[1:],
            aten._native_batch_norm_legit_functional(*given, False, 0.1, 0.0)[1:3],
            aten._native_batch_norm_legit.no_stats(x, None, None, True, 0.1, 0.0)[1:],
        )


def main(folder):
    x = torch.tensor([1.0, 2.0, 3.0])

    def save(name, model, *arguments, **keywords):
        program = torch.export.export(model, arguments or (x,), keywords)
        torch.export.save(program, folder / f"{name}.pt2")
        return program

    save("subclass", Holder("pair", TwoTensor(x, x + 1)))
    save("no_weights", Holder("weight", x.to("meta")), x.to("meta"))
    save("bits", Bits())
    save("custom", Custom())
    batch = {"x": torch.arange(6.0).view(3, 2).t().bfloat16(), "more": (x, [x * 10])}
    save("mixed", Mixed(), batch, gain=2)
    keywords = {"b": x * 10, "mask": None, "a": x}
    torch.export.save(torch.export.export(Difference(), (), keywords), folder / "keywords.pt2")
    keywords = {"a": x, "b": x * 10, "mask": None}
    torch.export.save(torch.export.export(Difference(), (), keywords), folder / "in_order.pt2")
    layers = nn.Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2), nn.Dropout())
    save("training", layers, torch.randn(4, 3))
    save("inference", layers.eval(), torch.randn(4, 3))
    save("saved_statistics", SavedStatistics(), torch.randn(2, 3).half(), x.half(), x.half())
    plain = save("plain", Holder("gr\u00f6\u00dfe", x.clone()))
    package_pt2(str(folder / "several.pt2"), exported_programs={"one": plain, "two": plain})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
