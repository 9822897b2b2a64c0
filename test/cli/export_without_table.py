"""Usage: export_without_table.py FOLDER. Saves `x // 2` with the debug records of 1.9 to 1.11."""

import sys

import torch


class Halve(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x // 2


torch._C._set_should_use_format_with_string_table(False)
torch.jit.script(Halve()).save(f"{sys.argv[1]}/Halve.pt")
