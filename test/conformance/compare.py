"""What counts as a match."""

from __future__ import annotations

from typing import Any

import numpy as np
from cases import Array, Case

TOLERANCE = 1e-4


def values_of(array: Array) -> Any:
    storage = np.frombuffer(array.data, array.stored_as)
    if 0 in array.shape:
        return np.empty(array.shape, storage.dtype)
    strides = [step * storage.itemsize for step in array.strides]
    return np.lib.stride_tricks.as_strided(storage[array.offset :], array.shape, strides)


def value_difference(right: Any, found: Any, tolerance: float = TOLERANCE) -> str | None:
    """Integers are equal. Floats are within the tolerance of the largest finite value."""
    right, found = np.ravel(right), np.ravel(found)
    close = right == found
    if right.dtype.kind in "fc" and not close.all():
        finite = np.isfinite(right)
        limit = tolerance * np.abs(right[finite]).max(initial=0)
        with np.errstate(all="ignore"):
            close |= finite & (np.abs(right - found) <= limit)
        close |= np.isnan(right) & np.isnan(found)
    if close.all():
        return None
    first = int(np.argmin(close))
    return f"element {first} is {found[first]}, not {right[first]}"


def output_difference(right: Any, found: Any) -> str | None:
    if type(right) is not type(found):
        return f"a {type(found).__name__}, not a {type(right).__name__}"
    if not isinstance(right, Array):
        if isinstance(right, (float, complex)):
            return value_difference(right, found)
        return None if right == found else f"{found}, not {right}"
    for part in ("dtype", "shape", "layout"):
        if getattr(right, part) != getattr(found, part):
            return f"{part} {getattr(found, part)}, not {getattr(right, part)}"
    return None if right == found else value_difference(values_of(right), values_of(found))


def difference(case: Case, outputs: list[Any], inputs_after: list[Array]) -> str | None:
    if len(outputs) != len(case.outputs):
        return f"{len(outputs)} outputs, not {len(case.outputs)}"
    for index, (right, found) in enumerate(zip(case.outputs, outputs)):
        problem = output_difference(right, found)
        if problem:
            return f"output {index}: {problem}"
    for index, (before, found) in enumerate(zip(case.inputs, inputs_after)):
        problem = output_difference(case.changed.get(index, before), found)
        if problem:
            return f"input {index} afterwards: {problem}"
    return None
