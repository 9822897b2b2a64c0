"""Turns an example into an archive, and makes sure that comparing with it means something."""

import copy
import shutil
from functools import partial
from pathlib import Path
from typing import Any, Callable, List, Optional

import torch
import torchscript
from compare import TOLERANCE, leaf_difference
from example import LEARNING_RATE, NEEDS_AUTOGRAD, Call, Example
from programs import FORMS, save_program
from recording import Case, Program, write_recording
from tensors import flatten, leaves, map_leaves, pack
from torch.jit._freeze import freeze  # It has no public name from 2.16 on.

SEEDS = range(16)


def save(example: Example, form: str, path: Path) -> None:
    if isinstance(example.model, Path):
        shutil.copyfile(example.model, path)
        return
    if form == "traced":
        arguments = example.runs[0][0].arguments
        module = torchscript.trace(example.model, arguments, check_trace=False, strict=False)
    else:
        module = torchscript.script(example.model)
    if form == "frozen":
        module = freeze(module)
    torchscript.save(module, str(path), _extra_files=example.extra_files)


def replay(load: Callable[[], Any], example: Example, runs: List[List[Call]]) -> List[List[Any]]:
    """The result of each call, made as replay_model.cpp makes it."""
    module = load()
    rate = float(example.extra_files.get(LEARNING_RATE, 0))
    optimizer = torch.optim.SGD(module.train().parameters(), rate) if rate else None

    def make(call: Call) -> Any:
        result = getattr(module, call.method)(*call.arguments)
        if optimizer:
            optimizer.zero_grad()
            result[0].backward()
            optimizer.step()
        return result

    autograd = bool(rate) or NEEDS_AUTOGRAD in example.extra_files
    with torch.jit.optimized_execution(example.optimized), torch.set_grad_enabled(autograd):
        return [[make(call) for call in run] for run in runs]


def jitter(call: Call) -> Call:
    def nudge(x: torch.Tensor) -> torch.Tensor:
        return x * (1 + 1e-6 * torch.randn_like(x)) if x.is_floating_point() else x

    return Call(map_leaves(nudge, torch.Tensor, call.arguments), call.method)


def tensors(value: Any) -> List[torch.Tensor]:
    return [leaf for leaf in flatten(value) if isinstance(leaf, torch.Tensor) and leaf.numel()]


def has_spread(values: torch.Tensor) -> bool:
    largest = values.abs().max()
    return bool(largest > 0.01 and values.max() - values.min() > 100 * TOLERANCE * largest)


def flaw(load: Callable[[], Any], example: Example, results: List[List[Any]]) -> Optional[str]:
    """Says why a wrong runtime could pass on these results, or a right one fail."""
    if example.accept and not example.accept([run[-1] for run in results]):
        return "the family rejects the results"
    if not tensors(results[0]) or not tensors(results[1]):
        return "there is no output"
    first, second = (torch.cat([t.flatten().double() for t in tensors(run)]) for run in results[:2])
    if not first.isfinite().all() or not second.isfinite().all():
        return "the output is not finite"
    large = [each for each in tensors(results) if each.is_floating_point() and each.numel() > 4]
    if not all(has_spread(each) for each in [first, second, *large]):
        return "an output has no spread"
    shared = min(len(first), len(second))
    if (first[:shared] - second[:shared]).abs().max() < 100 * TOLERANCE * first.abs().max():
        return "the output hardly depends on the input"
    if example.step:
        return None  # Rounding may move a quantized output by a step, which is allowed.
    right = tensors(results[:2])
    nearby = tensors(replay(load, example, [list(map(jitter, run)) for run in example.runs[:2]]))
    if len(right) != len(nearby) or any(
        leaf_difference(pack(a), pack(b), TOLERANCE / 2) for a, b in zip(right, nearby)
    ):
        return "rounding errors in the input change the output"
    return None


def program_of(example: Example, results: List[List[Any]]) -> Program:
    """The calls of one run share a name."""
    cases = [
        Case(
            f"input {number}",
            map_leaves(pack, torch.Tensor, list(call.arguments)),
            map_leaves(pack, torch.Tensor, dict(leaves(result))),
            method=call.method,
        )
        for number, (run, run_results) in enumerate(zip(example.runs, results), 1)
        for call, result in zip(run, run_results)
    ]
    return Program(cases=cases, step=example.step, extra_files=example.extra_files)


def make_case(build: Callable[[], Example], form: str, folder: Path) -> None:
    torch.set_num_threads(1)
    archive = folder / "model.pt"
    for seed in SEEDS:
        torch.manual_seed(seed)
        with torch.no_grad():
            example = build()
            if form == "traced":
                example = example.traceable or example
            if form in FORMS:
                # A .pt2 has to match the eager model.
                load: Callable[[], Any] = partial(copy.deepcopy, example.model)
                example = save_program(example, form, archive)
            else:
                load = partial(torchscript.load, str(archive))
                save(example, form, archive)
            results = replay(load, example, example.runs)
            problem = flaw(load, example, results)
        if problem is None:
            write_recording(folder, "model", [program_of(example, results)])
            return
        print(f"{build.__name__}: seed {seed} will not do: {problem}", flush=True)
    raise RuntimeError("no seed gives a case that is fit for comparing")
