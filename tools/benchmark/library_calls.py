"""One call of each operator of another library. It takes a float tensor of catalog.py's shape."""

import importlib.util
from functools import partial
from typing import Any, Callable

import torch
from torch import Tensor, int8, nn

# No environment has them all.
for library in (
    "torchvision",
    "torch_scatter",
    "torch_cluster",
    "torch_sparse",
    "torchao.quantization.pt2e",
    "transformers.integrations.moe",
):
    if importlib.util.find_spec(library.partition(".")[0]):
        importlib.import_module(library)
importlib.import_module("torch.ao.quantization.fx._decomposed")


class Call(nn.Module):
    """The operator gets the input, unless `first` replaces that, and then the other arguments."""

    def __init__(self, name: str, *others: Any, first: Any = None) -> None:
        super().__init__()
        space, _, operator = name.partition("::")
        self.operator = getattr(getattr(torch.ops, space), operator)
        self.first, self.others = first, others

    def forward(self, x: Tensor) -> Any:
        return self.operator(self.first(x) if self.first else x, *self.others)


class Search(Call):
    def forward(self, x: Tensor) -> Any:
        return self.operator(x, x, None, None, *self.others)


def calling(name: str, *others: Any, first: Any = None) -> Callable[[], nn.Module]:
    return partial(Call, name, *others, first=first)


torch.manual_seed(0)
CORNERS = torch.rand(300, 2) * 400
REGIONS = torch.cat([torch.zeros(300, 1), CORNERS, CORNERS + torch.rand(300, 2) * 300 + 16], 1)
KERNEL = torch.randn(128, 128, 3, 3), torch.randn(1, 18, 48, 48), torch.rand(1, 9, 48, 48)

deform_conv2d = calling("torchvision::deform_conv2d", *KERNEL, torch.randn(128), *[1] * 8, True)
roi_pool = calling("torchvision::roi_pool", REGIONS, 0.0625, 7, 7)
ps_roi_pool = calling("torchvision::ps_roi_pool", REGIONS, 0.0625, 7, 7)
ps_roi_align = calling("torchvision::ps_roi_align", REGIONS, 0.0625, 7, 7, 2)

TARGETS = torch.randint(2000, (32000,))
SORTED = TARGETS.sort()[0]
POINTERS = torch.searchsorted(SORTED, torch.arange(2001))

for kind in ("sum", "mul", "mean", "min", "max"):
    globals().update(
        {
            name: calling(f"torch_scatter::{name}", *others)
            for name, others in [
                (f"scatter_{kind}", (TARGETS, 0, None, 2000)),
                (f"segment_{kind}_coo", (SORTED, None, 2000)),
                (f"segment_{kind}_csr", (POINTERS, None)),
            ]
        }
    )
gather_coo = calling("torch_scatter::gather_coo", SORTED, None)
gather_csr = calling("torch_scatter::gather_csr", POINTERS, None, first=lambda x: x[:2000])

radius = partial(Search, "torch_cluster::radius", 0.05, 64, 1)
knn = partial(Search, "torch_cluster::knn", 16, False, 1)
fps = calling("torch_cluster::fps", torch.arange(0, 8193, 1024), torch.tensor(0.25), False)

BYTES = torch.randint(-128, 128, (1024, 1024), dtype=int8)
RANGE = -128, 127, int8
ROWS = torch.rand(1024, 1) + 0.1, torch.zeros(1024, 1).long()
GROUPS = torch.rand(1024, 32) + 0.1, torch.zeros(1024, 32).int()


def quantizing(name: str, *others: Any) -> Callable[[], nn.Module]:
    return calling(name, *others, first=lambda x: x.repeat(4, 1))


def dequantizing(name: str, *others: Any) -> Callable[[], nn.Module]:
    # The sum depends on the input, so the call cannot be folded.
    return calling(name, *others, first=lambda x: BYTES + x[0, 0].to(int8))


PT2E = "quantized_decomposed::"
CHANNELS = ROWS[0].flatten(), ROWS[1].flatten(), 0
quantize_per_tensor = quantizing(f"{PT2E}quantize_per_tensor", 0.01, 3, *RANGE)
dequantize_per_tensor = dequantizing(f"{PT2E}dequantize_per_tensor", 0.01, 3, *RANGE)
quantize_per_channel = quantizing(f"{PT2E}quantize_per_channel", *CHANNELS, *RANGE)
dequantize_per_channel = dequantizing(f"{PT2E}dequantize_per_channel", *CHANNELS, *RANGE)
quantize_per_token = quantizing(f"{PT2E}quantize_per_token", *ROWS, *RANGE)
dequantize_per_token = dequantizing(f"{PT2E}dequantize_per_token", *ROWS, *RANGE, torch.float32)
quantize_per_channel_group = quantizing(f"{PT2E}quantize_per_channel_group", *GROUPS, *RANGE, 32)
dequantize_per_channel_group = dequantizing(
    f"{PT2E}dequantize_per_channel_group", *GROUPS, *RANGE, 32, torch.float32
)
quantize_affine = quantizing("torchao::quantize_affine", [1, 32], *GROUPS, int8)
dequantize_affine = dequantizing("torchao::dequantize_affine", [1, 32], *GROUPS, int8)
choose_qparams = quantizing(f"{PT2E}choose_qparams", -128, 127, 1e-7, int8)
choose_qparams_per_token = quantizing(f"{PT2E}choose_qparams_per_token_asymmetric", int8)
choose_qparams_affine = quantizing("torchao::choose_qparams_affine", "ASYMMETRIC", [1, 32], int8)

int_mm = calling("aten::_int_mm", BYTES, first=lambda x: (x * 100).to(int8))
weight_int8pack_mm = calling("aten::_weight_int8pack_mm", BYTES, ROWS[0].flatten())
EXPERTS = torch.randn(8, 1024, 256).bfloat16(), torch.arange(32, 257, 32).int()
grouped_mm = calling("aten::_grouped_mm", *EXPERTS, first=Tensor.bfloat16)
