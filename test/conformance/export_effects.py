"""Exports programs that show what a call does besides giving values. Runs in the newest PyTorch.

They are .pt2 files with eager mode's answer, because TorchScript's own compiler would drop the
very writes that are to be tested.
"""

from __future__ import annotations

import contextlib
import functools
import io
import itertools
import logging
import sys
import warnings
from pathlib import Path
from typing import Any, Callable, Iterator

import torch
from effects import dense_tensors, watch
from export_opinfo import load_database, tensors_of, with_tensors
from left_out import LEFT_OUT
from recorder import record
from recording import Program, write_recording
from requested import export_each
from tensors import pack

F = torch.nn.functional
Call = Callable[..., Any]


def written_through_einsum(x: torch.Tensor) -> torch.Tensor:
    torch.einsum("ii->i", x).zero_()
    return x.float()


# What OpInfo has no sample of. Each gets a 4 by 4 matrix and two vectors.
CALLS: dict[str, Call] = {
    "einsum_diagonal": lambda x, *_: torch.einsum("ii->i", x),
    "einsum_transposed": lambda x, *_: torch.einsum("ab->ba", x),
    "einsum_in_bfloat16": lambda x, *_: written_through_einsum(x.bfloat16()),
    "set_": lambda _, a, b: a.set_(b),
    "type_as": lambda x, a, _: x.type_as(a),
    "conj_of_parts": lambda x, *_: torch.view_as_complex(x.view(4, 2, 2)).conj()[1:],
    "mH_of_parts": lambda x, *_: torch.view_as_complex(x.view(4, 2, 2)).mH,
    "conj_physical": lambda x, *_: torch.view_as_complex(x.view(4, 2, 2)).conj_physical(),
    "dropout_off": lambda x, *_: (F.dropout(x, 0.5, False), F.alpha_dropout(x.t(), 0.5, False)),
    "batch_norm": lambda x, a, b: F.batch_norm(x, a, b, training=True),
    "instance_norm": lambda x, a, b: F.instance_norm(x[None], a, b),
    "normal": lambda *_: torch.normal(0.0, 1.0, (64,)),
    "dropout2d": lambda x, *_: F.dropout2d(x.repeat(4, 1).view(8, 8, 1, 1), 0.5),
    "alpha_dropout": lambda x, *_: F.alpha_dropout(x.repeat(4, 1), 0.5, True),
    "gumbel_softmax": lambda x, *_: F.gumbel_softmax(x),
    "poisson": lambda x, *_: torch.poisson(x * 1000),
    "gamma": lambda x, *_: torch._standard_gamma(x),
}


class Shares(torch.nn.Module):
    """Writes to the result and reads the input, the other way round, and drops the result."""

    def __init__(self, call: Call, has_values: bool) -> None:
        super().__init__()
        self.call, self.has_values = call, has_values

    def forward(self, *inputs: torch.Tensor) -> Any:
        seen = []
        for step in ("write the result", "write the input", "drop the result"):
            tensors = [each.clone() for each in inputs]
            seen += [each.clone() for each in tensors]
            results = dense_tensors(self.call(*tensors))
            if step == "write the result":
                for each in results:
                    each.fill_(3)
            elif step == "write the input" and self.has_values:
                for each in tensors:
                    each.fill_(3)
                seen += [each.clone() for each in results]
            seen += [each.clone() for each in tensors]
        return tuple(seen)


class Draws(torch.nn.Module):
    """Calls twice on constants. The results differ from each other, and from the last run's."""

    def __init__(self, call: Call, like: list[torch.Tensor], result: torch.Tensor) -> None:
        super().__init__()
        self.call = call
        self.like = [(each.shape, each.dtype) for each in like]
        self.register_buffer("last", torch.zeros_like(result))

    def draw(self) -> torch.Tensor:
        constants = [torch.full(shape, 0.5, dtype=dtype) for shape, dtype in self.like]
        return dense_tensors(self.call(*constants))[0]

    def forward(self, x: torch.Tensor) -> Any:
        first, second = self.draw(), self.draw()
        differ = (first != second).any(), (first != self.last).any()
        self.last.copy_(first)
        return differ


def program_of(module: torch.nn.Module, name: str, tensors: list[torch.Tensor]) -> Program:
    inputs = [pack(each) for each in tensors]
    case = record(module, name, inputs)
    file = io.BytesIO()
    torch.export.save(torch.export.export(module, tuple(each.clone() for each in tensors)), file)
    return Program(file.getvalue(), cases=[case])


def effects_of(call: Call, tensors: list[torch.Tensor]) -> Any:
    copies = dict(enumerate(each.clone() for each in tensors))
    return watch(lambda: call(*copies.values()), copies)


def programs_of(call: Call, name: str, tensors: list[torch.Tensor]) -> Iterator[Program]:
    effects = effects_of(call, tensors)
    if not effects.is_random:
        has_values = name.partition("/")[0].partition(".")[2] not in LEFT_OUT
        yield program_of(Shares(call, has_values), f"{name}/shares", tensors)
        return
    module = Draws(call, tensors, dense_tensors(effects.result)[0])
    # Few values, or few choices for each, may be the same twice by chance.
    if len({pack(module.draw()) for _ in range(300)}) == 300:
        yield program_of(module, f"{name}/draws", [torch.ones(1)])


def of_entry(info: Any, group: str, every_entry: bool) -> Iterator[Program]:
    """One sample for each set of effects that the entry's samples have."""
    chosen: dict[Any, tuple[int, Call, list[torch.Tensor]]] = {}
    torch.manual_seed(0)
    dtype = torch.float32 if torch.float32 in info.supported_dtypes("cpu") else torch.int64
    for index, sample in enumerate(itertools.islice(info.sample_inputs("cpu", dtype), 60)):

        def call(*tensors: torch.Tensor, sample: Any = sample) -> Any:
            args, kwargs = with_tensors(sample, tensors)
            return info.op(*args, **kwargs)

        tensors = [each.contiguous() for each in dense_tensors(tensors_of(sample))]
        with contextlib.suppress(Exception):
            effects = effects_of(call, tensors)
            kind = (*effects.written, None, *effects.viewed, effects.is_random)
            size = sum(each.numel() for each in dense_tensors(effects.result))
            if size > 1 and (every_entry or len(kind) > 2 or effects.is_random):
                chosen.setdefault(kind, (index, call, tensors))
    for index, call, tensors in chosen.values():
        with contextlib.suppress(Exception):  # Not all that runs can be exported.
            yield from programs_of(call, f"{group}/{index}", tensors)


def foreach_calls(name: str) -> Iterator[tuple[str, Call]]:
    """Each overload, with arguments by their types."""

    def call(overload: Any, x: torch.Tensor, a: torch.Tensor, b: torch.Tensor) -> Any:
        lists = iter([[x, a], [x * 0.5, b], [x + 1, b + 1]])
        by_type = {"number": 2, "List[number]": [0.5, 1.5], "Tensor": torch.tensor(0.75)}
        arguments = [
            next(lists)
            if str(formal.type) == "List[Tensor]"
            else torch.tensor([0.5, 2.0])
            if formal.name == "scalars" and str(formal.type) == "Tensor"
            else by_type[str(formal.type)]
            for formal in overload._schema.arguments
            if not formal.kwarg_only and str(formal.type) in (*by_type, "List[Tensor]")
        ]
        return overload(*arguments)

    packet = getattr(torch.ops.aten, name)
    for overload in packet.overloads():
        if not overload.endswith("out"):
            yield overload, functools.partial(call, getattr(packet, overload))


def export(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    tensors = [torch.rand(4, 4) * 0.8 + 0.1, torch.rand(4) * 0.8 + 0.1, torch.rand(4) + 0.5]
    group = f"effects.{name}"
    if name == "written":
        calls = CALLS.items()
        programs = [p for n, call in calls for p in programs_of(call, f"{group}/{n}", tensors)]
    elif name.startswith("_foreach_"):
        programs = []
        for overload, call in foreach_calls(name):
            with contextlib.suppress(RuntimeError):
                programs += programs_of(call, f"{group}/{overload}", tensors)
    else:
        programs = list(of_entry(DATABASE[name], group, "--every-entry" in sys.argv))
    write_recording(folder, group, programs)


if __name__ == "__main__":
    DATABASE = load_database()
    # OpInfo calls a random operator with the same seed each time.
    vars(torch.testing._internal.common_methods_invocations).update(
        wrapper_set_seed=lambda call, *args, **kwargs: call(*args, **kwargs)
    )
    warnings.simplefilter("ignore")
    logging.disable()
    export_each(export)
