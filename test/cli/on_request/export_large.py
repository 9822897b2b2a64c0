"""Usage: export_large.py FILE. One tensor of over 4 GB, and a small one behind it."""

import sys

import torch


class Large(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("table", torch.zeros(2**30 + 2**26))
        self.register_buffer("behind", torch.tensor([100.0]))
        self.table[-3:] = torch.tensor([1.0, 2.0, 3.0])
        self.unused = None

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.table[-3:] * x + self.behind


torch.jit.script(Large().eval()).save(sys.argv[1], _extra_files={"note": "kept"})
