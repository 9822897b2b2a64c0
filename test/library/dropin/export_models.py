"""Usage: export_models.py FOLDER FILE...

Scripts each module of these *_models.py files into NAME.pt, and records its result beside it.
A file can name modules in INTERFACES, which are left out, and in FAILING, which are not run.
A file that defines export(folder) writes its archives itself."""

import importlib
import sys
from pathlib import Path

import torch
import torchscript
from recording import Case, Program, write_recording
from tensors import leaves, map_leaves, pack


def record(path, model=None):
    """Notes what the model, or else the archive, gives for the input that probe.cpp uses."""
    x = torch.arange(24.0).sin().view(2, 3, 4)
    inputs = [pack(x)]
    model = model or torchscript.load(str(path))
    outputs = map_leaves(pack, torch.Tensor, dict(leaves(model(x))))
    write_recording(path.parent, path.stem, [Program(cases=[Case(path.stem, inputs, outputs)])])


def script_each(members, folder):
    for name, kind in members.items():
        is_module = isinstance(kind, type) and issubclass(kind, torch.nn.Module)
        if is_module and name not in members.get("INTERFACES", ()):
            torchscript.script(kind().eval()).save(str(folder / f"{name}.pt"))
            if name not in members.get("FAILING", ()):
                record(folder / f"{name}.pt")


def main(folder, files):
    for file in files:
        torch.manual_seed(0)
        members = vars(importlib.import_module(Path(file).stem))
        if "export" in members:
            members["export"](folder)
        else:
            script_each(members, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
