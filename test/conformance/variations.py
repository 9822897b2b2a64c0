"""Other memory layouts and values for a sample's tensors. Each keeps the shapes."""

from __future__ import annotations

import torch


def unchanged(tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    return tensors


def strided(tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    """Dimensions in reverse order, with a gap after each element and a storage offset."""

    def spread(tensor: torch.Tensor) -> torch.Tensor:
        if tensor.layout != torch.strided:
            return tensor
        # Ones in the gaps are valid as indices too, so a stray read gives a wrong result.
        pairs = tensor.new_ones([*reversed(tensor.shape), 2])
        return pairs[..., 1].permute(list(reversed(range(tensor.dim())))).copy_(tensor)

    return [spread(tensor.detach()) for tensor in tensors]


def channels_last(tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    formats = {4: torch.channels_last, 5: torch.channels_last_3d}
    return [
        tensor.contiguous(memory_format=formats[tensor.dim()])
        if tensor.dim() in formats and tensor.layout == torch.strided
        else tensor
        for tensor in tensors
    ]


def one_zero(tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    """A zero in each variable, at another place in each, so that it is no tie."""
    copies = [tensor.detach().clone() for tensor in tensors]
    for number, (tensor, copy) in enumerate(zip(tensors, copies)):
        if tensor.requires_grad and tensor.layout == torch.strided and copy.numel() > number:
            copy[torch.unravel_index(torch.tensor(number), copy.shape)] = 0
    return copies


def all_zeros(tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    """Zeros for the first variable."""
    first = next((tensor for tensor in tensors if tensor.requires_grad), None)
    return [torch.zeros_like(tensor) if tensor is first else tensor for tensor in tensors]
