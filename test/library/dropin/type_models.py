"""Dtypes, layouts and other values that old runtimes lack, in the weights and in the code."""

from typing import Dict, List, Optional

import torch
from export_models import record
from torch import Tensor, nn

SPECTRUM = torch.complex(torch.arange(4.0), torch.arange(4.0) + 5)
MATRIX = torch.arange(16.0).view(4, 4) * torch.eye(4).roll(1, 0)


class Holder(nn.Module):
    """Tensors become buffers, unless they are parameters."""

    def __init__(self, **members):
        super().__init__()
        for name, value in members.items():
            if type(value) is Tensor:
                self.register_buffer(name, value)
            else:
                setattr(self, name, value)


class Scale(Holder):
    def forward(self, x: Tensor):
        return torch.view_as_real((x * self.k).to(torch.complex64))


class Views(Holder):
    def forward(self, x: Tensor):
        products = [x * self.a, x[..., 1:] * self.b, x * self.rest[0], x * self.table["k"][0]]
        return [torch.view_as_real(product) for product in products]


class WrittenViews(Holder):
    def forward(self, x: Tensor):
        self.a.mul_(2)
        result = x[..., 1:] * self.b
        self.a.mul_(0.5)
        return torch.view_as_real(result)


class SparseProduct(Holder):
    def forward(self, x: Tensor):
        return torch.mm(self.w, x[0].t())


class AsFloat(Holder):
    def forward(self, x: Tensor):
        return x + self.w.float()


class ToUint16(nn.Module):
    def forward(self, x: Tensor):
        return x.abs().to(torch.uint16).float()


class Float8Zeros(nn.Module):
    def forward(self, x: Tensor):
        return x + torch.zeros(4, dtype=torch.float8_e4m3fn).float()


class JaggedZeros(nn.Module):
    def forward(self, x: Tensor):
        return torch.zeros(2, 2, layout=torch.jagged)


class ToStoredDtype(Holder):
    def forward(self, x: Tensor):
        return x.abs().to(self.kind).float()


class ChosenDtype(nn.Module):
    """Once this is inlined the dtype is a constant, and the optimizer runs `zeros` by itself."""

    def make(self, dtype: Optional[int]):
        return torch.zeros(4, dtype=dtype).float()

    def forward(self, x: Tensor):
        return x + self.make(None) + self.make(torch.uint64)


class UnreachedDtype(Holder):
    def forward(self, x: Tensor):
        if x.dim() == 9:
            x = x.to(torch.uint16).float()
        return x.to(self.kind), nn.functional.softmax(x, 0, dtype=self.kind)


class ImaginaryNames(Holder):
    def forward(self, x: Tensor):
        y = x * self.infj + self.nanj
        return y * complex(0.0, float("inf")) if y.is_complex() else y


class BoolKeysOut(Holder):
    def forward(self, x: Tensor):
        n = x.dim()
        literal = {True: 1, False: n}
        computed = {n > 0: x, n > 4: -x}
        flipped: List[bool] = []
        for key in self.stored.copy():
            flipped.append(not key)
        empty: Dict[bool, int] = {}
        empty[n > 0] = 3
        kept = literal, computed, self.stored
        return (
            literal[n > 0],
            list(literal.keys()),
            computed.items(),
            flipped,
            empty.popitem(),
            kept,
        )


class BoolItem(nn.Module):
    def forward(self, x: Tensor):
        flag = (x.sum() > 0).item()
        y = x * flag + (x.sum() < 0).item() if flag else x
        return flag, (x.sum() < 0).item(), x.argmax().item(), str(flag), y


class BoolFill(nn.Module):
    def forward(self, x: Tensor):
        return torch.full([2], (x.sum() > 0).item())


class ComplexNumbers(nn.Module):
    def forward(self, x: Tensor):
        return (x * 1j).imag, torch.view_as_real(x / (2 + 3j)), (x.double() + 0.1j).imag


class Quantized(Holder):
    def forward(self, x: Tensor):
        return self.layers(x)


def export(folder):
    def traced(module):
        return torch.jit.trace(module, torch.ones(2, 3, 4))

    def frozen(module):
        return torch.jit.freeze(torch.jit.script(module.eval()))

    conjugate = SPECTRUM.conj()
    layers = torch.ao.quantization.quantize_dynamic(nn.Sequential(nn.Linear(4, 3)))
    models = {
        "Conjugate": Scale(k=conjugate),
        "ConjugateConstant": frozen(Scale(k=conjugate)),
        "Negative": Scale(k=nn.Parameter(conjugate.imag)),
        "Views": Views(
            a=SPECTRUM,
            b=conjugate[1:],
            rest=[torch._neg_view(conjugate)],
            table={"k": (conjugate, 1)},
        ),
        "WrittenConjugates": WrittenViews(a=conjugate, b=conjugate[1:]),
        "WrittenBesideConjugate": WrittenViews(a=SPECTRUM, b=conjugate[1:]),
        "Coo": SparseProduct(w=MATRIX.to_sparse()),
        "Csr": SparseProduct(w=MATRIX.to_sparse_csr()),
        "Uint16Weights": AsFloat(w=torch.ones(4).to(torch.uint16)),
        "Float8Constant": frozen(Scale(k=torch.ones(4).to(torch.float8_e5m2))),
        "ToUint16": ToUint16(),
        "TracedToUint16": traced(ToUint16()),
        "Float8Zeros": Float8Zeros(),
        "JaggedZeros": JaggedZeros(),
        "ToStoredDtype": ToStoredDtype(kind=torch.uint16),
        "ChosenDtype": ChosenDtype(),
        "UnreachedDtype": UnreachedDtype(kind=torch.float64),
        "ImaginaryNames": ImaginaryNames(infj=torch.arange(4.0), nanj=2.0),
        "BoolKeysOut": BoolKeysOut(stored={True: 1, False: 2}),
        "BoolItem": BoolItem(),
        "BoolFill": BoolFill(),
        "ComplexNumbers": traced(ComplexNumbers()),
        "FrozenObject": frozen(Quantized(layers=layers)),
    }
    for name, module in models.items():
        torch.jit.script(module).save(str(folder / f"{name}.pt"))
        if name not in ("Float8Constant", "JaggedZeros"):
            record(folder / f"{name}.pt")
