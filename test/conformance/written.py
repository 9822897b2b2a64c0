"""Names the cases that OpInfo lacks: written_cases.txt, and a grid of mixed operands."""

from __future__ import annotations

import itertools
import re
from pathlib import Path
from typing import Iterator

# Plain PyTorch cannot load the originals of these cases: they need a library, or are .pt2 files.
NO_ORIGINAL = tuple(
    f"written.{each}/" for each in ("detection", "graphs", "quantization", "forces")
)

# OpInfo gives both operands one dtype, and tracing makes a tensor of every number.
MIXED_OPERATIONS = [
    "add",
    "sub",
    "rsub",
    "mul",
    "div",
    "floor_divide",
    "remainder",
    "fmod",
    "pow",
    "float_power",
    "maximum",
    "minimum",
    "fmax",
    "max",
    "atan2",
    "eq",
    "lt",
    "ge",
    "logical_and",
    "bitwise_and",
    "bitwise_xor",
    "copysign",
    "xlogy",
    "clamp_min",
    "clamp_max",
]
MIXED_EXPRESSIONS = [
    *(f"torch.{name}({{}}, {{}})" for name in MIXED_OPERATIONS),
    'torch.div({}, {}, rounding_mode="floor")',
    'torch.div({}, {}, rounding_mode="trunc")',
    "torch.where(b, {}, {})",
    "torch.cat([{}, {}])",
    "torch.stack([{}, {}])",
    "{} & {}",
    "{} | {}",
    "{} ** {}",
    "{} % {}",
    "{} / {}",
]
MIXED_OPERANDS = [
    pair.split(",")
    for pair in [
        "i,f",
        "f,i",
        "i,2.5",
        "i,-2",
        "i,2",
        "f,-2",
        "f,0.3",
        "2.5,i",
        "-7,i",
        "2,f",
        "big,3",
        "big,i",
        "u8,i",
        "u8,2.5",
        "b,i",
        "b,f",
        "b,2",
        "i32,i",
        "i32,i_0d",
        "i,f64",
        "i,f64_0d",
        "f,f64",
        "f,f64_0d",
        "f,i_0d",
        "i_0d,f",
    ]
]

# Numbers that half cannot hold, beside values that bring the result back into its range.
SCALED_HALVES = [("(f * 5e3).half()", "1e-8"), ("(f * 1e-3).half()", "1e5")]
SCALAR_EXPRESSIONS = [
    "{x} * {s}",
    "{s} * {x}",
    "{x} / (1 / {s})",
    "{x}.div_(1 / {s})",
    "({s} * {s}) ** 0.5 * 1e-3 / ({x} + 9)",
    'torch.div({x}, 1 / {s}, rounding_mode="trunc")',
    "torch.addcmul({x} * 0, {x}, f.sign().half(), value={s})",
    "torch.addcdiv({x} * 0, {x}, f.sign().half(), value={s})",
    "torch.addmm({x}[:1] * 0, {x}[:, None], f.sign().half()[None], alpha={s})",
    "torch.lerp({x} * 0, {x}, {s})",
    "F.leaky_relu({x}, {s})",
    "F.softplus({x}, {s} + 1)",
    "F.normalize({x}, 2.0, 0, {s})",
    "F.layer_norm({x}, [6], eps={s})",
    "F.rms_norm({x}, [6], eps={s})",
    "F.scaled_dot_product_attention("
    "{x}[:, None], (f / 9).half()[:, None], {x}[:, None], scale={s})",
    "{x} > {s}, {x} * 0 == {s}, f.half() >= 0.3, f.to(torch.bfloat16) != 0.3, f.half().le_(0.3)",
    "f.half() == f.double()[2], f.half() > f[2], f.half() * 0 + 2048 == 2049, {x} < {s}",
]


def names() -> Iterator[str]:
    """Each is written.GROUP/LINE, and so says all that there is to export."""
    text = Path(__file__).with_name("written_cases.txt").read_text()
    _, *sections = re.split(r"^\[(\w+)\]$", text, flags=re.MULTILINE)
    for title, section in zip(sections[::2], sections[1::2]):
        yield from (f"written.{title}/{line}" for line in section.splitlines() if line)
    for expression, operands in itertools.product(MIXED_EXPRESSIONS, MIXED_OPERANDS):
        if "[" not in expression or all(map(str.isidentifier, operands)):
            yield "written.mixed/return " + expression.format(*operands)
    for expression, (x, s) in itertools.product(SCALAR_EXPRESSIONS, SCALED_HALVES):
        yield "written.scalars/return " + expression.format(x=x, s=s)
