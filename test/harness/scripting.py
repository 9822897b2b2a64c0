"""Compiles source in the dialect of an archive's code, where `torch.x` is the operator aten::x."""

from __future__ import annotations

import builtins
import math
import types
import typing
from typing import Any

import torch


class Namespace(types.ModuleType):
    """Like torch.ops.aten, whose RuntimeError breaks the compiler's hasattr up to 1.11."""

    def __getattr__(self, name: str) -> Any:
        try:
            return getattr(getattr(torch.ops, self.__name__), name)
        except RuntimeError as error:
            raise AttributeError(name) from error


OPS = types.ModuleType("ops")
vars(OPS).update(prim=Namespace("prim"), aten=Namespace("aten"))
NAMES = {
    **vars(builtins),
    **vars(typing),
    "torch": Namespace("aten"),
    "ops": OPS,
    "annotate": torch.jit.annotate,
    "Tensor": torch.Tensor,
    "inf": math.inf,
    "nan": math.nan,
}


def compile_forward(source: str) -> Any:
    unit = torch.jit.CompilationUnit()
    unit.define(source, lambda name: NAMES.get(name))  # Old bindings take no builtin method.
    return unit.forward
