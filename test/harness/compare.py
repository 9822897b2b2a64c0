"""What counts as a match, for every test that is written in Python."""

from __future__ import annotations

from typing import Any

import numpy as np
from recording import Array, Case

TOLERANCE = 1e-4
# A gradient that is zero on paper comes out as rounding noise, whose size follows the loss's
# weights. Those are at most 1.
GRADIENT_NOISE = 1e-5
ROUNDING = {"float16": 2**-11, "bfloat16": 2**-8}


def values_of(array: Array) -> Any:
    storage = np.frombuffer(array.data, array.stored_as)
    if 0 in array.shape:
        return np.empty(array.shape, storage.dtype)
    strides = [step * storage.itemsize for step in array.strides]
    return np.lib.stride_tricks.as_strided(storage[array.offset :], array.shape, strides)


def errors_of(right: Any, found: Any) -> Any:
    """The distance of each pair. Two NaNs are equal, and a NaN is infinitely far from a number."""
    with np.errstate(all="ignore"):
        distance = np.abs(right.astype(np.result_type(right, np.float32)) - found)
    distance[np.isnan(distance)] = np.inf
    distance[(right == found) | (np.isnan(right) & np.isnan(found))] = 0
    return distance


def largest_finite(values: Any) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


def relative_error(right: Any, found: Any) -> float:
    """The largest distance between floats, as a share of the largest finite right one."""
    right, found = np.ravel(right), np.ravel(found)
    error, largest = float(errors_of(right, found).max(initial=0)), largest_finite(right)
    return error / largest if largest else error and np.inf


def value_difference(
    right: Any, found: Any, tolerance: float = TOLERANCE, noise: float = 0.0
) -> str | None:
    """Integers are equal. Floats are within `noise`, or `tolerance` of the largest finite one."""
    right, found = np.ravel(right), np.ravel(found)
    if right.size != found.size:
        return f"{found.size} elements, not {right.size}"
    close = right == found
    if right.dtype.kind in "fc" and not close.all():
        close = errors_of(right, found) <= max(noise, tolerance * largest_finite(right))
    if close.all():
        return None
    first = int(np.argmin(close))
    return f"element {first} is {found[first]}, not {right[first]}"


def outline_difference(right: Array, found: Array) -> str | None:
    for part in ("dtype", "shape", "layout"):
        if getattr(right, part) != getattr(found, part):
            return f"{part} {getattr(found, part)}, not {getattr(right, part)}"
    return None


def leaf_difference(right: Any, found: Any, tolerance: float = TOLERANCE) -> str | None:
    if type(right) is not type(found):
        return f"a {type(found).__name__}, not a {type(right).__name__}"
    if right == found:
        return None
    if isinstance(right, Array):
        return outline_difference(right, found) or value_difference(
            values_of(right), values_of(found), tolerance
        )
    if isinstance(right, (float, complex)):
        return value_difference(right, found, tolerance)
    return f"{found}, not {right}"


def rounding_difference(right: Array, found: Array, exact: Array) -> str | None:
    """In half or bfloat16, the distance from the exact result is at most twice the exporter's."""
    if right == found or outline_difference(right, found):
        return outline_difference(right, found)
    theirs, ours, precise = (np.ravel(values_of(each)) for each in (right, found, exact))
    errors = errors_of(precise, theirs)
    allowed = 2 * largest_finite(errors)
    # The exporter's error is no measure if a cast in the code hides it, if it overflows, or if it
    # is that of one number, which may be small by luck.
    if exact.dtype in ROUNDING or not np.isfinite(errors).all() or errors.size == 1:
        allowed = max(allowed, 2 * ROUNDING.get(right.dtype, 0) * largest_finite(precise))
    is_right = errors_of(theirs, ours) == 0
    if right.dtype == "float16":
        with np.errstate(over="ignore"):
            is_right |= precise.astype(np.float16) == ours
    ours = np.where(is_right, precise, ours)
    return value_difference(precise, ours, noise=allowed)


def gradient_difference(right: Array, found: Array, tolerance: float = TOLERANCE) -> str | None:
    """Where the exporter's gradient is not finite there is no derivative, and any value will do."""
    if right == found:
        return None
    defined = np.isfinite(values_of(right))
    return outline_difference(right, found) or value_difference(
        np.where(defined, values_of(right), 0),
        np.where(defined, values_of(found), 0),
        tolerance,
        GRADIENT_NOISE * tolerance / TOLERANCE,
    )


def afterwards(index: int) -> str:
    return f"input {index} afterwards"


def difference(right: Case, found: Case, tolerance: float = TOLERANCE) -> str | None:
    """How the second of two calls with the same inputs differs: in results, writes or gradients."""
    if list(found.outputs) != list(right.outputs):
        return f"the result has {list(found.outputs)[:9]}, not {list(right.outputs)[:9]}"
    pairs = {place: (leaf, found.outputs[place]) for place, leaf in right.outputs.items()}
    for index in sorted({*right.changed, *found.changed}):
        pair = (case.changed.get(index, case.inputs[index]) for case in (right, found))
        pairs[afterwards(index)] = next(pair), next(pair)
    problems = {
        place: rounding_difference(theirs, ours, right.exact[place])
        if place in right.exact and isinstance(ours, Array)
        else leaf_difference(theirs, ours, tolerance)
        for place, (theirs, ours) in pairs.items()
    }
    for index, gradient in right.gradients.items():
        problems[f"gradient {index}"] = gradient_difference(
            gradient, found.gradients[index], tolerance
        )
    return next((f"{place}: {problem}" for place, problem in problems.items() if problem), None)
