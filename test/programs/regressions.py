"""Programs that an old optimiser gets wrong, each with the first release that gets it right."""

from typing import List

import torch
import torch.nn.functional as F
from torch import nn

REGRESSIONS = {}


def wrong_before(release, gradients=False, traced=False):
    """`release` is None where no supported runtime fails at every call: memory decides."""

    def register(program):
        REGRESSIONS[program.__name__] = (program, release, gradients, traced)
        return program

    return register


@wrong_before("1.11", gradients=True)
class DropoutInEval(nn.Module):
    def __init__(self):
        super().__init__()
        self.drop = nn.Dropout()

    def forward(self, x):
        return self.drop(x * 2) + x


@wrong_before("1.11")
class ForcesThroughDropout(DropoutInEval):
    def forward(self, x):
        x = x.detach().requires_grad_()
        return torch.autograd.grad([(self.drop(x * 2) + x).sum()], [x])[0]


@wrong_before("1.11", gradients=True)
class EncoderLayer(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(4, 2, 8)

    def forward(self, x):
        return self.layer(x)


@wrong_before("1.11", gradients=True)
class AttentionWithoutWeights(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(4, 2)

    def forward(self, x):
        return self.attention(x, x, x, need_weights=False)[0]


@wrong_before("1.8", gradients=True)
class ProjectedLstm(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 5, num_layers=2, proj_size=2)

    def forward(self, x):
        return self.lstm(x)[0]


@wrong_before("1.11")
def write_before_chunks_are_read(x):
    z = x * 2
    a, b = z.chunk(2)
    z.relu_()
    return a + b


@wrong_before("1.10")
def write_through_to(x):
    z = x * 2
    z.float().clamp_(min=0.0)
    return z


@wrong_before("1.7")
def rank_of_nonzero(x):
    return x.nonzero().dim()


@wrong_before("1.13")
def rank_of_a_backport(x):
    return x.unsqueeze(0).squeeze([0]).nansum(-1)
