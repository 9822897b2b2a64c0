"""Between tensors and plain data. Works on every release from 1.6 on."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from cases import Array

# NumPy lacks these types; the wider one holds each of their values.
WIDER = {"bfloat16": torch.float32, "complex32": torch.complex64}


def short_name(value: object) -> str:
    return str(value).replace("torch.", "")


def to_numpy(tensor: torch.Tensor) -> Any:
    tensor = tensor.detach().cpu()
    if tensor.is_sparse and tensor.dtype == torch.bool:
        # Old releases cannot make booleans dense.
        numbers = torch.sparse_coo_tensor(tensor._indices(), tensor._values().long(), tensor.shape)
        tensor = numbers.to_dense().bool()
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    if hasattr(tensor, "resolve_conj"):
        tensor = tensor.resolve_conj().resolve_neg()
    return tensor.to(WIDER.get(short_name(tensor.dtype), tensor.dtype)).numpy()


def pack(tensor: torch.Tensor) -> Array:
    """The tensor's values, without its strides."""
    values = to_numpy(tensor).copy(order="C")
    strides = tuple(step // values.itemsize for step in values.strides)
    dtype, layout = short_name(tensor.dtype), short_name(tensor.layout)
    return Array(dtype, values.shape, strides, 0, values.dtype.name, values.tobytes(), layout)


def pack_view(tensor: torch.Tensor) -> Array:
    """The tensor with its strides and whole storage, which some operators can see."""
    if tensor.layout != torch.strided:
        return pack(tensor)
    length = tensor.untyped_storage().nbytes() // tensor.element_size()
    storage = to_numpy(tensor.as_strided([length], [1], 0))
    return Array(
        short_name(tensor.dtype),
        tuple(tensor.shape),
        tuple(tensor.stride()),
        int(tensor.storage_offset()),
        storage.dtype.name,
        storage.tobytes(),
    )


def unpack(array: Array) -> torch.Tensor:
    storage = torch.from_numpy(np.frombuffer(array.data, array.stored_as).copy())
    storage = storage.to(getattr(torch, array.dtype))
    tensor = storage.as_strided(array.shape, array.strides, array.offset)
    if array.layout == "sparse_coo":
        return tensor.to_sparse()
    if array.layout == "sparse_csr":
        return tensor.to_sparse_csr()
    return tensor


def flatten(value: Any) -> list[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in flatten(item)]
    return [value]


def pack_outputs(result: Any) -> list[Any]:
    return [pack(leaf) if isinstance(leaf, torch.Tensor) else leaf for leaf in flatten(result)]
