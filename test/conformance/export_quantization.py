"""Exports the operators of quantized models and of experts. Runs in a PyTorch that has torchao."""

from __future__ import annotations

from typing import Any

import torch
import torch.ao.quantization.fx._decomposed
import torchao.quantization  # noqa: F401 (registers the operators)
import transformers.integrations.moe  # noqa: F401
from library_cases import Cases
from torch import Tensor, int8, uint8

cases = Cases("quantization")
ops, ao = torch.ops.quantized_decomposed, torch.ops.torchao


def per_tensor(x: Tensor) -> Any:
    q = ops.quantize_per_tensor(x, 0.013, 120, 0, 255, uint8)
    results = [q, ops.dequantize_per_tensor(q, 0.013, 120, 0, 255, uint8, out_dtype=x.dtype)]
    results += [ops.quantize_per_tensor(x, 0.5, -3, -32768, 32767, torch.int16)]
    results += [ops.convert_element_type.no_fuse(x, torch.float16)]
    for choose, low, high, dtype in [
        (ops.choose_qparams, -128, 127, int8),
        (ops.choose_qparams_symmetric, 0, 255, uint8),
    ][: 2 * (x.numel() > 0)]:
        scale, zero = choose.tensor(x, low, high, 1e-7, dtype)
        q = ops.quantize_per_tensor.tensor(x, scale, zero, low, high, dtype)
        results += [
            scale,
            zero,
            q,
            ops.dequantize_per_tensor.tensor(q, scale, zero, low, high, dtype),
        ]
        bounds = zero * 0 + 3, zero * 0 + 99
        q = ops.quantize_per_tensor.tensor2(x, scale, zero, *bounds, dtype)
        results += [q, ops.dequantize_per_tensor.tensor2(q, scale, zero, *bounds, dtype)]
    return results


def per_channel(x: Tensor, scales: Tensor, zeros: Tensor) -> Any:
    q = ops.quantize_per_channel(x, scales, zeros, 1, -127, 127, int8)
    return (
        q,
        ops.dequantize_per_channel(q, scales, zeros, 1, -127, 127, int8),
        ops.dequantize_per_channel(q, scales, None, 1, -127, 127, int8, out_dtype=x.dtype),
    )


def per_token(x: Tensor) -> Any:
    results = []
    for choose in (
        ops.choose_qparams_per_token,
        ops.choose_qparams_per_token_asymmetric,
        ops._choose_qparams_per_token_asymmetric_impl,
    ):
        scales, zeros = choose(x, int8)
        q = ops.quantize_per_token(x, scales, zeros, -128, 127, int8)
        results += [scales, zeros, q]
        results += [ops.dequantize_per_token(q, scales, zeros, -128, 127, int8, x.dtype)]
    return results


def per_group(x: Tensor, scales: Tensor, zeros: Tensor) -> Any:
    q = ops.quantize_per_channel_group(x, scales, zeros, -8, 7, int8, 8)
    return q, *(
        ops.dequantize_per_channel_group(q, scales, each, -8, 7, int8, 8, x.dtype)
        for each in (zeros, None)
    )


def affine(x: Tensor) -> Any:
    results = []
    for mapping, block, dtype, bounds, more in [
        ("ASYMMETRIC", [1, 8], uint8, (0, 15), ()),
        ("SYMMETRIC", [1, 32], int8, (), (None, None, 1e-5, torch.float32, torch.int64, True)),
        ("SYMMETRIC_NO_CLIPPING_ERR", [6, 32], int8, (-8, 7), ()),
        ("ASYMMETRIC", [3, 4], torch.int16, (), ()),
    ]:
        scale, zero = ao.choose_qparams_affine(x, mapping, block, dtype, *bounds, *more)
        q = ao.quantize_affine(x, block, scale, zero, dtype, *bounds)
        results += [scale, zero, q, ao.dequantize_affine(q, block, scale, zero, dtype)]
        results += [ao.dequantize_affine(q, block, scale, None, dtype, output_dtype=x.dtype)]
    return results


def add_quantization() -> None:
    # Halves are ties, and a row of zeros has no range.
    x = torch.cat([torch.randn(4, 32) * 2, torch.arange(-8, 8, 0.5)[None], torch.zeros(1, 32)])
    scales, zeros = torch.rand(32) / 20 + 0.01, torch.randint(-9, 9, (32,))
    for dtype in (torch.float32, torch.bfloat16):
        cases.pt2(f"per tensor in {dtype}", per_tensor, x.to(dtype))
        cases.pt2(f"per channel in {dtype}", per_channel, x.to(dtype), scales.double(), zeros)
        cases.pt2(f"per token in {dtype}", per_token, x.to(dtype))
        groups = (scales[:24].view(6, 4) * 9).to(dtype), zeros[:24].view(6, 4).to(dtype)
        cases.pt2(f"per group in {dtype}", per_group, x.to(dtype), *groups)
        cases.pt2(f"affine in {dtype}", affine, x.to(dtype))
    cases.pt2("per tensor of nothing", per_tensor, x[:0])
    cases.pt2("per channel of nothing", per_channel, x[:0], scales, zeros.int())
    body = "return ops.quantized_decomposed.fake_quant_per_channel(a, b, c, 1, -99, 99)"
    cases.script("fake_quant_per_channel", body, x, scales, zeros, gradients=[0])


def add_products() -> None:
    def random_bytes(*size: int) -> Tensor:
        return torch.randint(-128, 128, size, dtype=int8)

    # Its sums are beyond what float32 holds exactly.
    large = random_bytes(24, 4000).clamp(min=100)
    cases.pt2("_int_mm", torch._int_mm, large, large.t())
    cases.pt2("_int_mm of nothing", torch._int_mm, large[:0], large.t())
    for dtype in (torch.float32, torch.bfloat16):
        x, scales = torch.randn(3, 4096, dtype=dtype), torch.rand(72, dtype=dtype)
        packed = x, random_bytes(72, 4096), scales
        cases.pt2(f"_weight_int8pack_mm in {dtype}", torch._weight_int8pack_mm, *packed)

    ends = torch.tensor([8, 8, 24], dtype=torch.int32)
    rows, experts = torch.randn(24, 16), torch.randn(3, 16, 16)
    body = "return torch._grouped_mm(a, b, c)"
    cases.script("_grouped_mm of rows", body, rows, experts, ends, gradients=[0, 1])
    cases.script("_grouped_mm of columns", body, experts, rows.t(), ends)
    cases.script("_grouped_mm of matrices", body, rows.t(), rows, ends)
    cases.script("_grouped_mm of batches", "return torch._grouped_mm(a, b)", experts, experts)
    cases.pt2("_grouped_mm", torch._grouped_mm, rows.bfloat16(), experts.bfloat16(), ends)
    fallback = torch.ops.transformers.grouped_mm_fallback
    cases.pt2("grouped_mm_fallback", fallback, rows, experts, ends - 8)


if __name__ == "__main__":
    add_quantization()
    add_products()
    cases.write()
