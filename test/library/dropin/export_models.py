"""Usage: export_models.py FOLDER FILE...

Scripts each module of these *_models.py files into NAME.pt, and records its result beside it.
A file can name modules in INTERFACES, which are left out, and in FAILING, which are not run.
A file that defines export(folder) writes its archives itself."""

import importlib
import json
import sys
from pathlib import Path

import torch

DTYPE_CODES = {torch.uint8: 0, torch.int64: 4, torch.float32: 6, torch.float64: 7, torch.bool: 11}


def to_json(tensor):
    values = tensor.detach().double().flatten().tolist()
    return {"dtype": DTYPE_CODES[tensor.dtype], "shape": list(tensor.shape), "values": values}


def record(path):
    """Notes what the archive gives for the input that probe.cpp uses."""
    result = torch.jit.load(str(path))(torch.arange(24.0).sin().view(2, 3, 4))
    path.with_suffix(".json").write_text(json.dumps(result, default=to_json))


def script_each(members, folder):
    for name, kind in members.items():
        is_module = isinstance(kind, type) and issubclass(kind, torch.nn.Module)
        if is_module and name not in members.get("INTERFACES", ()):
            torch.jit.script(kind().eval()).save(str(folder / f"{name}.pt"))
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
