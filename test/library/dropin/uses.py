"""Usage: uses.py MODEL RESULTS [SAVED]

Uses one loaded model in many ways, each right after others for which it was specialized, and
writes the results. Then saves it again.
"""

import copy
import json
import sys
from pathlib import Path

import torch
import torchscript


def uses_of(model):
    image = torch.arange(2 * 3 * 64.0).sin().view(2, 3, 8, 8)
    first = getattr(model.features, "0")
    for call in range(3):
        yield f"call {call}", model(image)
    with torch.no_grad():
        yield "without gradients", model(image)
        yield "one image", first(image[0])
        yield "a submodule", model.head(image.view(-1, 8).repeat(1, 2))
    x = image.clone().requires_grad_()
    (model(x) * torch.arange(16.0)).sum().backward()
    yield "gradient", x.grad
    yield "gradient of a weight", first.weight.grad.clone()
    yield "input of another dtype", model(image.half())
    yield "integer input", model((image * 9).to(torch.int32))
    if hasattr(torch, "autocast"):
        with torch.no_grad(), torch.autocast("cpu"):
            yield "autocast", model(image).bfloat16()
    model.head.half()
    yield "a submodule in half", model(image)
    for dtype in (torch.float64, torch.float16, torch.bfloat16, torch.float32):
        model.to(dtype)
        for call in range(2):
            yield f"{dtype}, call {call}", model(image.to(dtype))
    yield "a copy", copy.deepcopy(model)(image)
    model.train()
    yield "training", model(image)
    model.eval()
    yield "after training", model(image)


def main(path, results, saved=None):
    model = torchscript.load(str(path))
    found = {name: [str(y.dtype), y.detach().double().tolist()] for name, y in uses_of(model)}
    Path(results).write_text(json.dumps(found))
    if saved:
        model.load_state_dict(torchscript.load(str(path)).state_dict())
        model.save(saved)


if __name__ == "__main__":
    main(*sys.argv[1:])
