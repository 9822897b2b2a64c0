"""Names the cases that OpInfo lacks: written_cases.txt, and a grid of mixed operands."""

from __future__ import annotations

import itertools
import re
from pathlib import Path
from typing import Iterator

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


def names() -> Iterator[str]:
    """Each is written.GROUP/LINE, and so says all that there is to export."""
    text = Path(__file__).with_name("written_cases.txt").read_text()
    _, *sections = re.split(r"^\[(\w+)\]$", text, flags=re.MULTILINE)
    for title, section in zip(sections[::2], sections[1::2]):
        yield from (f"written.{title}/{line}" for line in section.splitlines() if line)
    for expression, operands in itertools.product(MIXED_EXPRESSIONS, MIXED_OPERANDS):
        if "[" not in expression or all(map(str.isidentifier, operands)):
            yield "written.mixed/return " + expression.format(*operands)
