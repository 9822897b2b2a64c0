"""Exports OpInfo's samples as .pt2 files, each beside a trace. Runs in the newest PyTorch.

The right answer is that of PyTorch's own run of the exported program.
"""

from __future__ import annotations

import io
import logging
import random
import warnings
from pathlib import Path
from typing import Any, Callable

import torch
from export_opinfo import (
    FORMS,
    Form,
    applies,
    function_of,
    load_database,
    name_of,
    require_stable_gradients,
    suits,
    tensors_of,
    with_tensors,
)
from recorder import Recorder, exact_results, record
from recording import LOW_PRECISION, Array, Program, write_recording
from requested import export_each
from tensors import flatten, pack_view, short_name, unpack

# A form of export_opinfo.py and a dtype, with how many samples are exported, and how many of
# those are also decomposed. Exporting takes a hundred times as long as tracing.
KINDS = [
    ("traced", torch.float32, 4, 2),
    ("traced", torch.int64, 1, 1),
    ("traced", torch.bool, 1, 0),
    ("named", torch.bfloat16, 1, 0),
    ("inplace", torch.float32, 1, 0),
    ("gradient", torch.float32, 1, 1),
]


class Sample(torch.nn.Module):
    def __init__(self, info: Any, form: Form, sample: Any) -> None:
        super().__init__()
        self.operator = info.inplace_variant if form.build == "inplace" else info.op
        self.finish: Callable[[Any], Any] = (
            sample.output_process_fn_grad if form.has_gradients else lambda result: result
        )
        self.bind = lambda tensors: with_tensors(sample, tensors)

    def forward(self, *tensors: torch.Tensor) -> Any:
        args, kwargs = self.bind(tensors)
        results = flatten(self.finish(self.operator(*args, **kwargs)))
        return tuple(leaf for leaf in results if leaf is not None)


def program_of(exported: Any, name: str, inputs: list[Array], variables: list[int]) -> Program:
    module = exported.module()
    state = torch.get_rng_state()
    case = record(module, name, inputs, variables)
    if not torch.equal(state, torch.get_rng_state()):
        raise ValueError("The result is random.")
    if variables:
        require_stable_gradients(module, case)
    values = [*inputs, *case.outputs.values()]
    if any(isinstance(each, Array) and each.dtype in LOW_PRECISION for each in values):
        case.exact = exact_results(module, case)
    file = io.BytesIO()
    torch.export.save(exported, file)
    return Program(file.getvalue(), cases=[case])


def export(info: Any, folder: Path) -> None:
    """Leaves out what PyTorch itself cannot trace, export, save or run."""
    traces, programs = Recorder(), []
    for form_name, dtype, count, decomposed in KINDS:
        form = next(form for form in FORMS if form.name == form_name)
        if not applies(info, form, dtype):
            continue
        torch.manual_seed(0)
        samples = list(info.sample_inputs("cpu", dtype, requires_grad=form.has_gradients))
        suited = [index for index, sample in enumerate(samples) if suits(form, sample)]
        start = f"{name_of(info)}/{short_name(dtype)}/{form.name}"
        for turn, index in enumerate(random.Random(start).sample(suited, min(count, len(suited)))):
            name, tensors = f"{start}/{index}", tensors_of(samples[index])
            variables = [place for place, tensor in enumerate(tensors) if tensor.requires_grad]
            try:
                inputs = [pack_view(tensor.detach()) for tensor in tensors]
                trace = function_of(info, form, dtype, samples[index], list(map(unpack, inputs)))
                arguments = [unpack(array) for array in inputs]
                for place in variables:
                    arguments[place].requires_grad_()
                exported = torch.export.export(Sample(info, form, samples[index]), tuple(arguments))
                program = program_of(exported, f"{name} exported", inputs, variables)
                traces.add(trace, name, inputs, variables)
                programs.append(program)
                if turn < decomposed:
                    exported = exported.run_decompositions()
                    programs.append(program_of(exported, f"{name} decomposed", inputs, variables))
            except Exception:
                continue
    write_recording(folder, name_of(info), [*traces.programs(), *programs])


if __name__ == "__main__":
    database = load_database()
    warnings.simplefilter("ignore")
    logging.disable()
    export_each(lambda name, folder: export(database[name], folder))
