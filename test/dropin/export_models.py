"""Usage: export_models.py FOLDER

Scripts each module of the two *_models.py into NAME.pt, with its result in NAME.json."""

import json
import sys
from pathlib import Path

import language_models
import operator_models
import torch

DTYPE_CODES = {torch.int64: 4, torch.float32: 6, torch.bool: 11}
INTERFACES = {"Layer"}
FAILING = {"ReachedOperator", "RaisesValueError", "FailsAfterEdits", "NeedsLibrary"}


def to_json(tensor):
    values = tensor.detach().double().flatten().tolist()
    return {"dtype": DTYPE_CODES[tensor.dtype], "shape": list(tensor.shape), "values": values}


def main(folder):
    library = torch.library.Library("elsewhere", "DEF")
    library.define("twice(Tensor x) -> Tensor")
    torch.manual_seed(0)
    for name, kind in {**vars(language_models), **vars(operator_models)}.items():
        if isinstance(kind, type) and issubclass(kind, torch.nn.Module) and name not in INTERFACES:
            path = folder / f"{name}.pt"
            torch.jit.script(kind().eval()).save(str(path))
            if name not in FAILING:
                result = torch.jit.load(str(path))(torch.arange(24.0).sin().view(2, 3, 4))
                path.with_suffix(".json").write_text(json.dumps(result, default=to_json))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
