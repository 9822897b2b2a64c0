"""Exports the samples of PyTorch's OpInfo database. Runs in the newest PyTorch."""

from __future__ import annotations

import argparse
import functools
import json
import random
import sys
import types
import unittest
import warnings
from pathlib import Path
from typing import Any, Callable, Iterator, NamedTuple

import torch
import variations
from compare import TOLERANCE, difference, largest_finite, values_of
from left_out import (
    COARSE_GRADIENTS,
    LEFT_OUT,
    NEEDS_CONTIGUOUS,
    NO_EXACT_RESULT,
    OPEN_AT_ZEROS,
    TIED_AT_ZEROS,
    UNFIT_FOR_GRADIENTS,
    UNIQUE_BUT_FOR_SIGNS,
)
from recorder import Recorder, record
from recording import LOW_PRECISION, Case, write_recording
from requested import export_each
from tensors import flatten, pack_view, short_name, unpack
from torch.utils._pytree import tree_map_only

ALL = sys.maxsize


class Form(NamedTuple):
    """One way to make cases of an entry's samples, with the most to take for each dtype."""

    name: str
    counts: dict[torch.dtype, int]
    build: str = "traced"
    vary: Callable[[list[torch.Tensor]], list[torch.Tensor]] = variations.unchanged

    @property
    def has_gradients(self) -> bool:
        return self.name.startswith("gradient")

    @property
    def names_dtype(self) -> bool:
        return self.name.startswith("named")


def of_each_dtype(common: int, rare: int) -> dict[torch.dtype, int]:
    return {
        **dict.fromkeys((torch.float32, torch.int64, torch.bool), common),
        **dict.fromkeys((torch.float64, torch.uint8), rare),
    }


def in_low_precision(count: int) -> dict[torch.dtype, int]:
    return dict.fromkeys((torch.float16, torch.bfloat16), count)


FORMS = [
    Form("traced", {**of_each_dtype(ALL, 12), **in_low_precision(4)}),
    # The archive names the dtype, as that of a model with such weights does.
    Form("named", in_low_precision(6)),
    Form("named_inplace", in_low_precision(1), "inplace"),
    Form("inplace", of_each_dtype(ALL, 3), "inplace"),
    # Tracing makes tensors of numbers and resolves torch.nn.functional, so a few samples of each
    # entry are scripted too.
    Form("scripted", of_each_dtype(3, 2), "scripted"),
    Form("strided", {torch.float32: 12, torch.int64: 4}, vary=variations.strided),
    Form("channels_last", {torch.float32: 8, torch.uint8: 4}, vary=variations.channels_last),
    Form("gradient", {torch.float32: 40, torch.float64: 2}),
    Form("gradient_inplace", {torch.float32: 3}, "inplace"),
    Form("gradient_scripted", {torch.float32: 3}, "scripted"),
    Form("gradient_strided", {torch.float32: 3}, vary=variations.strided),
    Form("gradient_channels_last", {torch.float32: 3}, vary=variations.channels_last),
    Form("gradient_one_zero", {torch.float32: 10}, vary=variations.one_zero),
    Form("gradient_all_zeros", {torch.float32: 6}, vary=variations.all_zeros),
]
# The seeded sample has one case of each of these for every entry, and two of other kinds.
ALWAYS_SAMPLED = [
    ("traced", torch.float32),
    ("traced", torch.int64),
    ("gradient", torch.float32),
    ("named", torch.bfloat16),
]


def load_database() -> dict[str, Any]:
    # The database imports expecttest only for a base class of tests that are not run here.
    stub = types.ModuleType("expecttest")
    stub.TestCase = unittest.TestCase  # type: ignore[attr-defined]
    sys.modules.setdefault("expecttest", stub)
    from torch.testing._internal.common_methods_invocations import op_db

    return {name_of(info): info for info in op_db}


def name_of(info: Any) -> str:
    return ".".join(filter(None, [info.name, info.variant_test_name]))


def arguments_of(sample: Any) -> tuple[Any, Any]:
    return [sample.input, *sample.args], sample.kwargs


def tensors_of(sample: Any) -> list[torch.Tensor]:
    found: list[torch.Tensor] = []
    tree_map_only(torch.Tensor, found.append, arguments_of(sample))
    return found


def with_tensors(sample: Any, replacements: Any) -> tuple[Any, Any]:
    remaining = iter(replacements)
    args, kwargs = tree_map_only(torch.Tensor, lambda _: next(remaining), arguments_of(sample))
    return args, kwargs


def trace(
    operator: Callable[..., Any], sample: Any, inputs: list[torch.Tensor], named: torch.dtype | None
) -> Any:
    def forward(*tensors: torch.Tensor) -> Any:
        args, kwargs = with_tensors(sample, tensors)
        results = [leaf for leaf in flatten(operator(*args, **kwargs)) if leaf is not None]
        return (*results, torch.zeros(1, dtype=named)) if named else tuple(results)

    return torch.jit.trace(forward, tuple(inputs), check_trace=False)


class Name(str):
    def __repr__(self) -> str:
        return str(self)


def script(name: str, sample: Any, inputs: list[torch.Tensor]) -> Any:
    names = [Name(f"x{i}") for i in range(len(inputs))]
    args, kwargs = with_tensors(sample, names)
    call = ", ".join([*map(repr, args), *(f"{key}={value!r}" for key, value in kwargs.items())])
    unit = torch.jit.CompilationUnit()
    source = f"def forward({', '.join(names)}):\n    return torch.{name}({call})\n"
    unit.define(source, {"torch": torch, "inf": float("inf"), "nan": float("nan")}.get)
    return unit.forward


def function_of(
    info: Any, form: Form, dtype: torch.dtype, sample: Any, inputs: list[torch.Tensor]
) -> Any:
    if form.build == "scripted":
        return script(info.name, sample, inputs)
    operator = info.inplace_variant if form.build == "inplace" else info.op

    def differentiable(first: Any, *args: Any, **kwargs: Any) -> Any:
        # Autograd allows no write to a variable itself. OpInfo's function drops what has no
        # single gradient, such as the sign of an eigenvector.
        first = first.clone() if form.build == "inplace" else first
        return sample.output_process_fn_grad(operator(first, *args, **kwargs))

    named = dtype if form.names_dtype else None
    return trace(differentiable if form.has_gradients else operator, sample, inputs, named)


def applies(info: Any, form: Form, dtype: torch.dtype) -> bool:
    name = name_of(info)
    if form.build == "inplace" and not info.inplace_variant:
        return False
    if name in LEFT_OUT and not (
        name in UNIQUE_BUT_FOR_SIGNS and form.has_gradients and form.build == "traced"
    ):
        return False
    if name in NEEDS_CONTIGUOUS and form.name.endswith(("strided", "channels_last")):
        return False
    if name in NO_EXACT_RESULT and short_name(dtype) in LOW_PRECISION:
        return False
    if not form.has_gradients:
        return dtype in info.supported_dtypes("cpu")
    if name in UNFIT_FOR_GRADIENTS or (form.vary is variations.all_zeros and name in TIED_AT_ZEROS):
        return False
    if form.vary in (variations.one_zero, variations.all_zeros) and name in OPEN_AT_ZEROS:
        return False
    return info.supports_autograd and dtype in info.supported_backward_dtypes("cpu")


def kinds_of(info: Any) -> list[tuple[Form, torch.dtype]]:
    return [(form, dtype) for form in FORMS for dtype in form.counts if applies(info, form, dtype)]


def suits(form: Form, sample: Any) -> bool:
    if form.vary is variations.channels_last:
        return any(tensor.dim() in (4, 5) for tensor in tensors_of(sample))
    return not (form.build == "inplace" and sample.broadcasts_input)


def choose(
    info: Any, only_dtype: str, seed: int | None
) -> Iterator[tuple[str, Form, torch.dtype, Any]]:
    """Yields the name, form, dtype and sample of each case. A seed takes a few of those."""

    @functools.lru_cache(None)
    def samples_of(dtype: torch.dtype, requires_grad: bool) -> list[Any]:
        torch.manual_seed(0)
        return list(info.sample_inputs("cpu", dtype, requires_grad=requires_grad))

    kinds = [kind for kind in kinds_of(info) if only_dtype in ("", short_name(kind[1]))]
    chooser = random.Random(f"{seed} {name_of(info)}")
    if seed is not None:
        always = [kind for kind in kinds if (kind[0].name, kind[1]) in ALWAYS_SAMPLED]
        others = [kind for kind in kinds if kind not in always]
        kinds = always + chooser.sample(others, min(2, len(others)))
    for form, dtype in kinds:
        name = f"{name_of(info)}/{short_name(dtype)}/{form.name}"
        samples = samples_of(dtype, form.has_gradients)
        suited = [index for index, sample in enumerate(samples) if suits(form, sample)]
        chosen = random.Random(name).sample(suited, min(form.counts[dtype], len(suited)))
        if seed is not None:
            chosen = chooser.sample(chosen, min(1, len(chosen)))
        for index in sorted(chosen):
            yield f"{name}/{index}", form, dtype, samples[index]


def require_stable_gradients(module: Any, case: Case) -> None:
    """Raises where rounding alone tips the result, as it does near a singular matrix."""
    generator = torch.Generator().manual_seed(0)
    nearby = list(case.inputs)
    for index in case.gradients:
        tensor = unpack(nearby[index])
        if tensor.layout == torch.strided and 0 not in tensor.stride():
            tensor *= 1 + 3e-7 * torch.randn(tensor.shape, generator=generator)
            nearby[index] = pack_view(tensor)
    if difference(case, record(module, case.name, nearby, case.gradients), TOLERANCE / 4):
        raise ValueError("Rounding errors in the input change the result.")
    if case.name.startswith(COARSE_GRADIENTS) and largest_finite(values_of(case.inputs[0])) > 100:
        raise ValueError("The exporter's own gradient is off by more than the tolerance.")


def export(database: dict[str, Any], part: str, folder: Path, seed: int | None) -> None:
    """`part` is ENTRY or ENTRY@DTYPE.

    PART.failures gets the cases that the exporter itself cannot compile, save, load or run.
    """
    entry, _, only_dtype = part.partition("@")
    info = database[entry]
    recorder = Recorder()
    failures = {}
    for name, form, dtype, sample in choose(info, only_dtype, seed):
        try:
            tensors = tensors_of(sample)
            variables = [index for index, tensor in enumerate(tensors) if tensor.requires_grad]
            inputs = [pack_view(tensor.detach()) for tensor in form.vary(tensors)]
            function = function_of(info, form, dtype, sample, [unpack(array) for array in inputs])
            if not form.has_gradients:
                recorder.add(function, name, inputs)
            elif variables:
                recorder.add(function, name, inputs, variables, require_stable_gradients)
        except Exception as error:
            failures[name] = str(error).strip().partition("\n")[0]
    write_recording(folder, part, recorder.programs())
    (folder / f"{part}.failures").write_text(json.dumps(failures, indent=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("request")
    parser.add_argument("--seed", type=int, help="export only a sample of each entry's samples")
    options = parser.parse_args()
    database = load_database()
    warnings.simplefilter("ignore")
    export_each(lambda name, folder: export(database, name, folder, options.seed))


if __name__ == "__main__":
    main()
