"""Turns an example into an archive, and makes sure that comparing with it means something."""

import itertools
import shutil
from pathlib import Path
from typing import Any, Callable, List, Optional

import torch
from example import Call, Example
from recording import leaves, write_calls

TOLERANCE = 1e-4
SEEDS = range(16)


def save(example: Example, form: str, path: Path) -> None:
    if isinstance(example.model, Path):
        shutil.copyfile(example.model, path)
        return
    if form == "traced":
        arguments = example.runs[0][0].arguments
        module = torch.jit.trace(example.model, arguments, check_trace=False, strict=False)
    else:
        module = torch.jit.script(example.model)
    if form == "frozen":
        module = torch.jit.freeze(module)
    torch.jit.save(module, str(path), _extra_files=example.extra_files)


def replay(module: Any, run: List[Call]) -> List[Any]:
    with torch.jit.optimized_execution(False):
        return [getattr(module, call.method)(*call.arguments) for call in run]


def jitter(value: Any) -> Any:
    if isinstance(value, torch.Tensor) and value.is_floating_point():
        return value * (1 + 1e-6 * torch.randn_like(value))
    if isinstance(value, dict):
        return {key: jitter(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(jitter(item) for item in value)
    return value


def tensors(value: Any) -> List[torch.Tensor]:
    return [leaf for _, leaf in leaves(value) if isinstance(leaf, torch.Tensor) and leaf.numel()]


def is_close(first: torch.Tensor, second: torch.Tensor) -> bool:
    return first.shape == second.shape and bool(
        (first.double() - second.double()).abs().max() <= TOLERANCE / 2 * first.double().abs().max()
    )


def has_spread(values: torch.Tensor) -> bool:
    largest = values.abs().max()
    return bool(largest > 0.01 and values.max() - values.min() > 100 * TOLERANCE * largest)


def flaw(example: Example, module: Any, results: List[List[Any]]) -> Optional[str]:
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
    for run, result in zip(example.runs[:2], results):
        nearby = replay(module, [Call(jitter(call.arguments), call.method) for call in run])
        pairs = itertools.zip_longest(tensors(result), tensors(nearby), fillvalue=torch.zeros(()))
        if not all(is_close(*pair) for pair in pairs):
            return "rounding errors in the input change the output"
    return None


def make_case(build: Callable[[], Example], form: str, folder: Path) -> None:
    torch.set_num_threads(1)
    for seed in SEEDS:
        torch.manual_seed(seed)
        with torch.no_grad():
            example = build()
            if form == "traced":
                example = example.traceable or example
            save(example, form, folder / "model.pt")
            module = torch.jit.load(str(folder / "model.pt"))
            results = [replay(module, run) for run in example.runs]
            problem = flaw(example, module, results)
        if problem is None:
            write_calls(example, results, folder)
            return
        print(f"{build.__name__}: seed {seed} will not do: {problem}", flush=True)
    raise RuntimeError("no seed gives a case that is fit for comparing")
