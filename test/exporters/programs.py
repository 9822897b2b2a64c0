"""Saves an example as a .pt2, and finds it inputs of other sizes that PyTorch itself accepts."""

import copy
import dataclasses
import io
from pathlib import Path
from typing import Any, Callable, List

import torch
from example import Call, Example
from tensors import flatten, map_leaves

FORMS = ("exported", "decomposed")


def varied(run: List[Call], change: Callable[[torch.Tensor], torch.Tensor]) -> List[Call]:
    return [Call(map_leaves(change, torch.Tensor, call.arguments)) for call in run]


def tripled(batch: torch.Tensor) -> torch.Tensor:
    return torch.cat([batch.flip(0, -1) if batch.dim() > 1 else batch.flip(0), batch, batch])


def widened(batch: torch.Tensor) -> torch.Tensor:
    return tripled(torch.cat([batch, batch.flip(-1)], -1))


def accepts(module: Any, run: List[Call]) -> bool:
    try:
        module(*run[0].arguments)
    except (AssertionError, IndexError, RuntimeError):
        return False
    return True


def save_program(example: Example, form: str, path: Path) -> Example:
    """Exports on the second run, since a size of 1 in the first would be taken for fixed."""
    other, own = example.runs[:2]
    shapes = torch.export.ShapesCollection()
    for ours, theirs in zip(flatten(own[0].arguments), flatten(other[0].arguments)):
        if isinstance(ours, torch.Tensor):
            free = [i for i in range(ours.dim()) if i == 0 or ours.size(i) != theirs.size(i)]
            shapes[ours] = dict.fromkeys(free, torch.export.Dim.AUTO)
    model = copy.deepcopy(example.model)
    program = torch.export.export(model, own[0].arguments, dynamic_shapes=shapes)
    if form == "decomposed":
        program = program.run_decompositions()
    file = io.BytesIO()
    torch.export.save(program, file, extra_files=example.extra_files)
    path.write_bytes(file.getvalue())

    # The last of these is for a model that the export has tied to one size.
    candidates = [
        other,
        varied(other, tripled),
        varied(own, widened),
        varied(own, tripled),
        varied(own, lambda batch: batch.flip(-1)),
    ]
    module = program.module()
    chosen = next(run for run in candidates if accepts(module, run))
    return dataclasses.replace(example, runs=[chosen, own])
