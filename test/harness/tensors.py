"""Between tensors and plain data. Works on every release from 1.6 on."""

from __future__ import annotations

from typing import Any, Callable, Iterator

import numpy as np
import torch
from recording import Array

# NumPy lacks these types; the wider one holds each of their values.
WIDER = {"bfloat16": torch.float32, "complex32": torch.complex64}


def short_name(value: object) -> str:
    return str(value).replace("torch.", "")


@torch.no_grad()
def to_numpy(tensor: torch.Tensor) -> Any:
    if short_name(tensor.layout) == "sparse_csr" and tensor.dim() == 2:
        # Detaching one, or making it dense, crashes 1.10.
        rows = torch.repeat_interleave(tensor.crow_indices().long().diff())
        places = torch.stack([rows, tensor.col_indices().long()])
        tensor = torch.sparse_coo_tensor(places, tensor.values(), tensor.shape)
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
    """The tensor with its strides and whole storage, which some operators can see. Needs 2.x."""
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


def map_leaves(function: Callable[[Any], Any], kind: type, value: Any) -> Any:
    """A copy of nested lists, tuples and dicts, with the function applied to leaves of one kind."""
    if isinstance(value, dict):
        return {key: map_leaves(function, kind, item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        items = [map_leaves(function, kind, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return function(value) if isinstance(value, kind) else value


def leaves(value: Any, place: str = "result") -> Iterator[tuple[str, Any]]:
    if isinstance(value, (dict, list, tuple)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{place}[{key}]")
    else:
        yield place, value


def flatten(value: Any) -> list[Any]:
    return [leaf for _, leaf in leaves(value)]


def loss_of(result: Any) -> torch.Tensor | None:
    """A weighted sum of all that has a gradient. A plain sum would hide the gradient of softmax."""
    terms = []
    for number, leaf in enumerate(flatten(result)):
        if isinstance(leaf, torch.Tensor) and leaf.requires_grad:
            dense = leaf if leaf.layout == torch.strided else leaf.to_dense()
            if dense.is_complex():
                dense = torch.view_as_real(dense.clone())  # Cloning resolves a conjugate view.
            weights = torch.from_numpy(np.cos(np.arange(dense.numel()) * 2.4 + number + 0.5))
            terms.append((dense * weights.to(dense.dtype).view(dense.shape)).sum())
    return sum(terms[1:], terms[0]) if terms else None
