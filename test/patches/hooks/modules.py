# mypy: allow-untyped-defs
"""The same small network as an nn.Module and as each kind of ScriptModule."""

import torch

# 2.16 no longer offers these as torch.jit.NAME.
from torch.jit._script import script_method
from torch.jit._trace import trace


def add_state(module):
    torch.manual_seed(0)
    module.linear = torch.nn.Linear(3, 4)
    module.gain = torch.nn.Parameter(torch.rand(4) + 1)
    module.scale = 2.0


class Eager(torch.nn.Module):
    def __init__(self):
        super().__init__()
        add_state(self)

    def forward(self, x, y):
        return torch.tanh(self.linear(x) * self.gain + y) * self.scale


class PlainForward(torch.jit.ScriptModule):
    def __init__(self, prepare=None):
        super().__init__()
        add_state(self)
        if prepare:
            prepare(self)

    def forward(self, x, y):
        return torch.tanh(self.linear(x) * self.gain + y) * self.scale


class ScriptedForward(torch.jit.ScriptModule):
    def __init__(self, prepare=None):
        super().__init__()
        add_state(self)
        if prepare:
            prepare(self)

    @script_method
    def forward(self, x, y):
        return torch.tanh(self.linear(x) * self.gain + y) * self.scale


def inputs(seed=0):
    torch.manual_seed(seed)
    return torch.randn(2, 3, requires_grad=True), torch.randn(2, 4, requires_grad=True)


def traced():
    return trace(Eager(), inputs())


KINDS = {"plain": PlainForward, "script_method": ScriptedForward, "traced": traced}
