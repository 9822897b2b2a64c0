"""Usage: use_optimized.py network|stateful MODEL [INPUT EXPECTED]...

Uses an optimized archive on a stock PyTorch as a program might, rightly and wrongly.
"""

import io
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable

import numpy
import torch
import torchscript


def assert_gives_up(what: str, call: Callable[..., Any], *arguments: Any) -> None:
    message = "nothing was raised"
    try:
        call(*arguments)
    except (RuntimeError, torch.jit.Error) as error:
        message = str(error)
    assert f"--optimize, and cannot {what}" in message.strip().splitlines()[-1], message


def use_network(path: str, *files: str) -> None:
    tensors = [torch.from_numpy(numpy.load(file)) for file in files]
    cases = list(zip(tensors[::2], tensors[1::2]))
    image = tensors[0]
    model = torchscript.load(path).eval()

    def check(module: Any, x: torch.Tensor, expected: torch.Tensor) -> None:
        found = module(x)
        assert found.is_contiguous()
        assert found.shape == expected.shape
        assert (found - expected).abs().max() < 1e-5 * expected.abs().max()

    # Of different sizes, at the same time, and past the optimizer's first calls.
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda case: check(model, *case), cases * 20))
    check(model, image.contiguous(memory_format=torch.channels_last), tensors[1])
    copy = io.BytesIO()
    torchscript.save(model, copy)
    check(torchscript.load(io.BytesIO(copy.getvalue())), *cases[0])

    assert_gives_up("give gradients", model, image.clone().requires_grad_())
    with torch.no_grad():
        check(model, image.clone().requires_grad_(), tensors[1])
    assert_gives_up("run in training mode", model.train(), image)
    assert_gives_up("move to another dtype", model.eval().double(), image.double())
    check(model.float(), *cases[0])
    if hasattr(torch, "autocast"):
        with torch.autocast("cpu"):
            assert_gives_up("run under autocast", torchscript.load(path), image)


def use_stateful(path: str) -> None:
    model, zeros = torchscript.load(path), torch.zeros(2)
    for count in range(4):
        total, calls = model(zeros)
        assert (total.tolist(), calls) == ([count, count], count)
        model.add({"x": [(0, zeros), (1, None)]})
    batches = {"x": [(0, zeros), (1, torch.zeros(2, requires_grad=True))]}
    assert_gives_up("give gradients", model.add, batches)


if __name__ == "__main__":
    (use_network if sys.argv[1] == "network" else use_stateful)(*sys.argv[2:])
