"""Saves functions of models.py. Each case of the request is named MODEL.FORM@SHAPE."""

from pathlib import Path

import models
import torch
from requested import export_each


def export(case: str, folder: Path) -> None:
    file, _, shape = case.partition("@")
    name, _, form = file.partition(".")
    torch.manual_seed(0)
    model = getattr(models, name)().eval()
    example = torch.rand([int(size) for size in shape.split("x")])
    if form == "pt2":
        torch.export.save(torch.export.export(model, (example,)), folder / file)
    elif form == "onnx":
        torch.onnx.export(model, (example,), folder / file, dynamo=False)
    elif isinstance(model, torch.jit.ScriptModule):
        model.save(str(folder / file))
    else:
        torch.jit.trace(model, example, check_trace=False).save(str(folder / file))


if __name__ == "__main__":
    export_each(export)
