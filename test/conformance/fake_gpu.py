"""A fake CUDA device, whose tensors say `cuda:0` and are computed on the CPU.

It shows which branch a backport takes on a GPU, what it leaves on the CPU, and what it costs in
launches, bytes and stalls. It shows nothing of CUDA's own kernels. Runs in the newest PyTorch.
"""

from __future__ import annotations

import math
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

GPU = torch.device("cuda:0")


def names(text: str) -> set[str]:
    return set(text.split())


# Of the CUDA kernels that 1.6 has, only these take a CPU tensor without dimensions as an operand.
TAKE_CPU_SCALARS = names("""
    add sub rsub mul div true_divide floor_divide remainder eq ne lt le gt ge
    fill masked_fill index_fill
""")
# These take any CPU tensor, or only look at it.
TAKE_CPU_TENSORS = names("""
    copy to _to_copy type_as result_type expand_as view_as reshape_as resize_as is_same_size
""")
TAKE_CPU_INDICES = names("index index_put")
# Their second result is on the CPU.
GIVE_LENGTHS = names("_pack_padded_sequence _pad_packed_sequence")
# Their second argument has to be there, if it holds integers.
TAKE_LENGTHS = GIVE_LENGTHS | names("tensor_split gru lstm rnn_relu rnn_tanh")
# The host waits for a value, or for the size of the result.
READ_BY_HOST = names("""
    item _local_scalar_dense is_nonzero equal allclose nonzero nonzero_numpy masked_select bincount
    _unique _unique2 unique_dim unique_consecutive
""")
# These start no kernel.
ALLOCATE = names("empty empty_like empty_strided new_empty")
# These take only the dtype, the device or the shape of their first argument.
FACTORIES = names("new_zeros new_ones new_full zeros_like ones_like full_like")
QUESTIONS = names("""
    size sym_size stride sym_stride dim numel sym_numel storage_offset sym_storage_offset
    is_contiguous sym_is_contiguous is_strides_like_format is_non_overlapping_and_dense
""")


class GpuTensor(torch.Tensor):
    held: torch.Tensor

    @staticmethod
    def __new__(cls, held: torch.Tensor) -> GpuTensor:
        tensor: GpuTensor = torch.Tensor._make_wrapper_subclass(
            cls, held.shape, dtype=held.dtype, device=GPU, dispatch_sizes_strides_policy="sizes"
        )
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(
        cls, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return operator(*held_in(args), **held_in(kwargs or {}))


def held_in(value: Any) -> Any:
    return tree_map_only(GpuTensor, lambda tensor: tensor.held, value)


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def uses_mask(indices: Any) -> bool:
    return any(x.dtype == torch.bool and x.is_cuda for x in tensors_in(indices))


def bytes_in(tensors: list[torch.Tensor]) -> int:
    """A tensor that is named twice counts once, and so does what `expand` repeats."""
    return sum(
        x.element_size() * math.prod(size for size, step in zip(x.shape, x.stride()) if step)
        for x in {id(each): each for each in tensors}.values()
    )


class FakeGpu(TorchDispatchMode):
    """Counts the operations on the GPU without views, and the bytes that they read and write.

    Also counts what a CUDA graph cannot capture: reads by the host, and copies from it.
    """

    def __init__(self) -> None:
        super().__init__()
        torch._C._ensureCUDADeviceGuardSet()
        self.operations = 0
        self.bytes = 0
        self.reads = 0
        self.copies = 0
        self.stray: str | None = None

    def look_for_strays(self, name: str, args: Any, kwargs: Any) -> None:
        operands = (args[0], args[2:]) if name in TAKE_CPU_INDICES else (args, kwargs)
        if name in TAKE_LENGTHS and not any(x.is_floating_point() for x in tensors_in(args[1])):
            operands = (args[0], (args[2:], kwargs))
            if any(x.is_cuda for x in tensors_in(args[1])):
                self.stray = f"{name} gets lengths or indices that are not on the CPU"
        on_cpu = [x for x in tensors_in(operands) if not x.is_cuda]
        if name in TAKE_CPU_SCALARS:
            on_cpu = [x for x in on_cpu if x.dim() > 0]
        if on_cpu and name not in TAKE_CPU_TENSORS:
            self.stray = f"{name} gets a CPU tensor of shape {list(on_cpu[0].shape)}"

    def count(self, name: str, given: list[torch.Tensor], results: Any, kwargs: Any) -> None:
        if not any(x.numel() for x in results):
            return
        is_overwritten = name in ("copy", "fill", "zero") or kwargs.get("beta") == 0
        read = given[1:] if is_overwritten or name in FACTORIES else given
        read = [x for x in read if x is not kwargs.get("out")]
        self.operations += 1
        self.bytes += bytes_in(held_in(read)) + bytes_in(results)
        # A kernel gets a CPU scalar as an argument, and copies any other CPU tensor.
        on_cpu = [x for x in read if not x.is_cuda]
        if name in ("copy", "to", "_to_copy", "type_as"):
            self.copies += not read[0].is_cuda
        else:
            self.copies += any(x.dim() > 0 for x in on_cpu)

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = operator.overloadpacket.__name__.rstrip("_"), kwargs or {}
        given = tensors_in((args, kwargs))
        has_gpu_input = any(isinstance(x, GpuTensor) for x in given)
        devices = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.device)]
        if name in ("to", "type_as"):
            devices += [x.device for x in given[1:]]
        elif name == "copy":
            devices = [given[0].device]
        elif name == "_shape_as_tensor":
            devices = [torch.device("cpu")]
        is_on_gpu = devices[0].type == "cuda" if devices else has_gpu_input
        if name == "matmul" and all(x.is_cuda for x in given):
            # Its copies of the operands count too.
            with self:
                return operator.decompose(*args, **kwargs)
        if has_gpu_input:
            self.look_for_strays(name, args, kwargs)

        cpu = torch.device("cpu")
        plain_args, plain_kwargs = tree_map_only(
            torch.device, lambda _: cpu, held_in((args, kwargs))
        )
        result = operator(*plain_args, **plain_kwargs)
        if name in QUESTIONS:
            return result
        self.reads += has_gpu_input and (
            name in READ_BY_HOST
            or not is_on_gpu
            or (name == "where" and len(args) == 1)
            or (name in TAKE_CPU_INDICES and uses_mask(args[1]))
        )
        storages = {held_in(x).untyped_storage()._cdata for x in given if x.is_cuda}
        is_new = any(x.untyped_storage()._cdata not in storages for x in tensors_in(result))
        if is_on_gpu and (is_new or operator._schema.is_mutable) and name not in ALLOCATE:
            self.count(name, given, tensors_in(result), kwargs)

        def placed(tensor: torch.Tensor) -> torch.Tensor:
            for each in given:
                if held_in(each) is tensor:
                    if each.is_cuda == is_on_gpu:
                        return each
                    tensor = tensor.clone()
            # The wrapper cannot carry a lazy conjugation.
            return GpuTensor(tensor.resolve_conj()) if is_on_gpu else tensor

        if name in GIVE_LENGTHS:
            return placed(result[0]), result[1]
        return tree_map_only(torch.Tensor, placed, result)
