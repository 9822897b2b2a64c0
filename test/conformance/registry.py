"""Reads which operators the backport files name."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Iterator

FOLDER = Path(__file__).resolve().parents[2] / "torch/csrc/jit/compat/ops/backports"

# A case here is one function, and so cannot define an Enum.
TESTED_BY_DROPIN = {"compare_enum_members"}
# The cases' exporter is too old for these.
TESTED_BY_DROPIN |= {
    "clamp_above_negative",
    "clamp_above_negative_in_place",
    "clamp_min_to_negative",
}
# The cases' exporter is too new for this.
TESTED_BY_DROPIN |= {"deform_conv2d_without_mask"}
# Only other versions of their libraries have these. The command's tests export them.
OTHER_VERSIONS = ("torchvision::_new_empty_tensor_op",)
# Only exporters before 2.14 have these. `qr` is among the drop-in's tests, and the others share
# a function with operators that have cases.
REMOVED = ("prim::is_mlc", "prim::is_ort", "aten::qr")


@dataclass(frozen=True)
class Use:
    kind: str  # "alias", or the name of a decorator
    operator: str
    function: str
    file: str
    fixed_in: str | None = None
    broken_from: str | None = None


def qualified(name: ast.expr) -> str:
    text = ast.literal_eval(name)
    return text if "::" in text else f"aten::{text}"


def uses_in(path: Path) -> Iterator[Use]:
    for statement in ast.parse(path.read_text(), path.name).body:
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            yield Use("alias", qualified(statement.value.args[0]), "", path.name)
        elif isinstance(statement, ast.FunctionDef):
            for call in statement.decorator_list:
                assert isinstance(call, ast.Call) and isinstance(call.func, ast.Name)
                words = {word.arg: word.value for word in call.keywords}
                if "until" in words:
                    words["fixed_in"] = words["until"]
                bounds = [
                    ast.literal_eval(words[word]) if word in words else None
                    for word in ("fixed_in", "broken_from")
                ]
                for name in call.args:
                    yield Use(call.func.id, qualified(name), statement.name, path.name, *bounds)


def read_uses(folder: Path = FOLDER) -> list[Use]:
    return [use for path in sorted(folder.glob("*.script")) for use in uses_in(path)]


def operators_of(*kinds: str) -> set[str]:
    """With their in-place forms, which the drop-in derives."""
    names = {use.operator for use in read_uses() if use.kind in kinds}
    return names | {f"{name}_" for name in names}


def without_case(uses: Iterable[Use], operators: set[str]) -> list[Use]:
    covered = operators.union(REMOVED, OTHER_VERSIONS)
    return [use for use in uses if use.operator not in covered]
