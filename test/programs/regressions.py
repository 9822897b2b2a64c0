"""Programs that an old optimizer gets wrong. Each takes one tensor of three dimensions."""

from typing import Any, Dict, List, Optional, Tuple

import torch
from torch import Tensor, nn

WITH_GRADIENTS: List[Any] = []


def with_gradients(program: Any) -> Any:
    WITH_GRADIENTS.append(program)
    return program


def without_gradients(program: Any) -> Any:
    return program


@with_gradients
class DropoutInEval(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.drop = nn.Dropout()

    def forward(self, x: Tensor) -> Tensor:
        return self.drop(x * 2) + x


@without_gradients
class ForcesThroughDropout(DropoutInEval):
    def forward(self, x: Tensor) -> Optional[Tensor]:
        x = x.detach().requires_grad_()
        return torch.autograd.grad([(self.drop(x * 2) + x).sum()], [x])[0]


@with_gradients
class EncoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(4, 2, 8)

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(x)


@with_gradients
class AttentionWithoutWeights(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(4, 2)

    def forward(self, x: Tensor) -> Tensor:
        return self.attention(x, x, x, need_weights=False)[0]


@with_gradients
class ProjectedLstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(4, 5, num_layers=2, proj_size=2)

    def forward(self, x: Tensor) -> Tensor:
        return self.lstm(x)[0]


@with_gradients
class FrozenBranch(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(4, 4)

    def forward(self, x: Tensor) -> Tensor:
        y = x * 2
        with torch.no_grad():
            y *= 3
            scale = torch.cat([x, y]).abs().max()
            features, _ = self.lstm(x)
        return y * scale + features * x


@with_gradients
def dropout_that_is_off(x: Tensor) -> Tensor:
    return torch.dropout(x * 2, 0.5, x.numel() < 0) + x


@without_gradients
def write_before_chunks_are_read(x: Tensor) -> Tensor:
    z = x * 2
    a, b = z.chunk(2)
    z.relu_()
    return a + b


@without_gradients
def write_before_other_parts_are_read(x: Tensor) -> List[Tensor]:
    copies = x * 2, x * 3, x * 4, x * 5
    parts = [copies[0].split(1)[0], copies[1].unbind()[0]]
    parts += [copies[2].tensor_split(2)[0], copies[3].hsplit(2)[0]]
    for z in copies:
        z.relu_()
    return [part + 1 for part in parts]


@without_gradients
def write_through_to(x: Tensor) -> Tensor:
    z = x * 2
    z.float().clamp_(min=0.0)
    return z


@without_gradients
def write_through_other_identities(x: Tensor) -> Tuple[Tensor, Tensor, Tensor, Tensor]:
    a, b, c, d = x * 2, x * 3, x * 4, x * 5
    a.contiguous().relu_()
    b.expand_as(x).relu_()
    c.to(x).relu_()
    d.type_as(x).relu_()
    return a, b, c, d


@without_gradients
def read_that_both_branches_share(x: Tensor) -> Tensor:
    z = x * 2
    if x.numel() > 0:
        z.relu_()
        y = z + 1
    else:
        y = (z + 1) * 2
    return y


@with_gradients
def write_to_a_computed_view(x: Tensor) -> Tensor:
    y = (x - 2).unsqueeze(-2)
    y.relu_()
    return y


@without_gradients
def write_after_broadcasting(x: Tensor) -> Tensor:
    y = nn.functional.relu(x)  # Without a call, the exporter itself drops the write.
    z = torch.broadcast_tensors(y, y)[0]
    y.zero_()
    return z


@without_gradients
def shape_that_grows(x: Tensor) -> Tensor:
    shape = [size for size in x.shape]  # noqa: C416 (compiled as appends to an empty list)
    first, _ = x.view(shape).chunk(2, -1)
    return first


@without_gradients
def rank_of_a_convolution_without_batch(x: Tensor) -> Tensor:
    rows = x.reshape([1, -1])
    return torch.aminmax(nn.functional.conv1d(rows, rows[None, :, :1]), dim=-1)[1]


@without_gradients
def write_after_a_loop_that_never_ran(x: Tensor) -> Tuple[Tensor, Tensor]:
    a, b = x * 2, x * 3
    y, z = a, b
    for _ in range(x.dim() - 9):
        y = y + 1
    while z.dim() > 9:
        z = z.sum(0)
    # Without the list, the exporter itself drops the writes.
    c, d = [y, a][1], [z, b][1]
    y.relu_()
    z.relu_()
    return c, d


@without_gradients
def shape_after_two_transposes(x: Tensor) -> Tensor:
    z = x[0] * 2
    y = z.t().t()
    z.unsqueeze_(0)
    return y


@without_gradients
def items_of_a_constant(x: Tensor) -> Tensor:
    v = torch.full([4], 1.0)
    for _ in range(2):
        x = x * v.size(-1)
    y = x * v.max().item() * v.min().item() * v.max().item() * v.min().item()
    torch.add(v, 1.0, out=x[0, 0])
    return y * v.max().item() * v.min().item() * v.max().item() * v.min().item()


@without_gradients
def rank_of_nonzero(x: Tensor) -> int:
    return x.nonzero().dim()


@without_gradients
def rank_of_a_backport(x: Tensor) -> Tensor:
    return x.unsqueeze(0).squeeze([0]).nansum(-1)


@without_gradients
def booleans_times_one(x: Tensor) -> Tensor:
    return (x > 0) * 1


def parts_by_name(x: Tensor) -> Dict[str, List[Tensor]]:
    return {"scaled": [x * 2, x * 3], "same": [x]}


@with_gradients
def containers_that_leave_no_grad(x: Tensor) -> Tensor:
    with torch.no_grad():
        parts = parts_by_name(x)
        rows, _ = torch.broadcast_tensors(x * 2, x[0])
    return parts["scaled"][0] * parts["scaled"][1] * parts["same"][0] * rows


@without_gradients
def gradient_of_erfcx_where_it_overflows(x: Tensor) -> Optional[Tensor]:
    y = (x.abs() * -10 - 8).detach().requires_grad_()
    return torch.autograd.grad([torch.special.erfcx(y).sum()], [y])[0]


def product(a: Tensor, b: Tensor) -> Tensor:
    return a * b


@with_gradients
def complex_made_after_the_code_that_takes_it(x: Tensor) -> Tensor:
    y = product(x, x)
    return torch.view_as_real(product(torch.fft.rfft(x), y[:, :, :3]))
