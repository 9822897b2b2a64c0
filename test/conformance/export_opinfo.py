"""Exports the samples of PyTorch's OpInfo database. Runs in the newest PyTorch."""

from __future__ import annotations

import argparse
import json
import random
import sys
import types
import unittest
import warnings
from pathlib import Path
from typing import Any, Callable, Iterator

import torch
from cases import write_group
from left_out import LEFT_OUT
from recording import Recorder
from tensors import flatten, pack_view, short_name, unpack
from torch.utils._pytree import tree_map_only

DTYPES = (torch.float32, torch.int64, torch.bool)
# Tracing makes tensors of numbers and resolves torch.nn.functional, so a few samples of each
# entry are scripted too.
SCRIPTED_SAMPLES = 3


def load_database() -> list[Any]:
    # The database imports expecttest only for a base class of tests that are not run here.
    stand_in = types.ModuleType("expecttest")
    stand_in.TestCase = unittest.TestCase  # type: ignore[attr-defined]
    sys.modules.setdefault("expecttest", stand_in)
    from torch.testing._internal.common_methods_invocations import op_db

    return list(op_db)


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


def trace(operator: Callable[..., Any], sample: Any, inputs: list[torch.Tensor]) -> Any:
    def forward(*tensors: torch.Tensor) -> Any:
        args, kwargs = with_tensors(sample, tensors)
        return tuple(leaf for leaf in flatten(operator(*args, **kwargs)) if leaf is not None)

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


def builders(info: Any, dtype: torch.dtype, seed: int | None) -> Iterator[tuple[str, Any, Any]]:
    """Yields the name, the sample and the way to TorchScript of each case."""
    torch.manual_seed(0)
    samples = list(enumerate(info.sample_inputs("cpu", dtype, requires_grad=False)))
    chooser = random.Random(f"{seed} {name_of(info)} {dtype}")
    forms = [("traced", len(samples), lambda *rest: trace(info.op, *rest))]
    if info.inplace_variant:
        forms.append(("inplace", len(samples), lambda *rest: trace(info.inplace_variant, *rest)))
    forms.append(("scripted", SCRIPTED_SAMPLES, lambda *rest: script(info.name, *rest)))
    if seed is not None:
        # One traced case, and for every third dtype or so one in another form.
        others = [chooser.choice(forms[1:])] if chooser.random() < 1 / 3 else []
        forms = [(form, 1, build) for form, _, build in (forms[0], *others)]
    for form, count, build in forms:
        chosen = chooser.sample(samples, min(count, len(samples)))
        for index, sample in sorted(chosen, key=lambda pair: pair[0]):
            if not (form == "inplace" and sample.broadcasts_input):
                yield f"{name_of(info)}/{short_name(dtype)}/{form}/{index}", sample, build


def export(info: Any, folder: Path, seed: int | None) -> dict[str, str]:
    """Returns the cases that the exporter itself cannot compile, save, load or run."""
    recorder = Recorder()
    failures = {}
    for dtype in DTYPES:
        if dtype not in info.supported_dtypes("cpu"):
            continue
        for name, sample, build in builders(info, dtype, seed):
            try:
                inputs = [pack_view(tensor) for tensor in tensors_of(sample)]
                recorder.add(build(sample, [unpack(array) for array in inputs]), name, inputs)
            except Exception as error:
                failures[name] = str(error).strip().partition("\n")[0]
    write_group(folder, name_of(info), recorder.programs())
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, help="export only a sample of each entry's samples")
    options = parser.parse_args()
    database = load_database()
    warnings.simplefilter("ignore")
    failures = {}
    for done, info in enumerate(database):
        if sys.stderr.isatty():
            print(f"\rexporting {done + 1}/{len(database)}", end="", file=sys.stderr)
        if name_of(info) not in LEFT_OUT:
            failures.update(export(info, options.folder, options.seed))
    summary = {
        "exporter": torch.__version__,
        "entries": [name_of(info) for info in database],
        "not_exportable": failures,
    }
    (options.folder / "summary.json").write_text(json.dumps(summary, indent=1))


if __name__ == "__main__":
    main()
