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
    plain = save("plain", Holder("gr\u00f6\u00dfe", x.clone()))
    package_pt2(str(folder / "several.pt2"), exported_programs={"one": plain, "two": plain})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
