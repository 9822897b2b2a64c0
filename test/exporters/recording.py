"""Writes inputs and expected outputs in a form that needs no PyTorch to read.

tensors.bin holds the tensors' bytes, one after another. calls.txt has one entry a line:

    step NUMBER             the absolute tolerance of a quantized model
    extra "NAME" "TEXT"     an extra file of the archive
    run                     starts a sequence of calls
    call METHOD VALUE       VALUE is the tuple of arguments
    want "PATH" VALUE       one leaf of the result of that call

A VALUE is `tensor DTYPE RANK SIZE...`, `int N`, `float X`, `bool 0|1`, `str "TEXT"`, `none`,
`tuple COUNT VALUE...`, `list COUNT VALUE...` or `dict COUNT ("KEY" VALUE)...`.
"""

from pathlib import Path
from typing import Any, BinaryIO, Iterator, List, Tuple

import torch
from example import Example


def leaves(value: Any, path: str = "result") -> Iterator[Tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{path}[{key}]")
    elif isinstance(value, (list, tuple)):
        for index, item in enumerate(value):
            yield from leaves(item, f"{path}[{index}]")
    else:
        yield path, value


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def encode(value: Any, blob: BinaryIO) -> str:
    words: List[Any]
    if isinstance(value, torch.Tensor):
        array = value.detach().numpy()
        blob.write(array.tobytes())
        words = ["tensor", array.dtype.name, array.ndim, *array.shape]
    elif isinstance(value, dict):
        words = ["dict", len(value), *(f"{quote(k)} {encode(v, blob)}" for k, v in value.items())]
    elif isinstance(value, (list, tuple)):
        words = [type(value).__name__, len(value), *(encode(item, blob) for item in value)]
    elif isinstance(value, str):
        words = ["str", quote(value)]
    elif value is None:
        words = ["none"]
    else:
        words = [type(value).__name__, value + 0]  # Adding makes a number of a bool.
    return " ".join(map(str, words))


def write_calls(example: Example, results: List[List[Any]], folder: Path) -> None:
    lines = [f"step {example.step}"] if example.step else []
    lines += [f"extra {quote(name)} {quote(text)}" for name, text in example.extra_files.items()]
    with open(folder / "tensors.bin", "wb") as blob:
        for run, run_results in zip(example.runs, results):
            lines.append("run")
            for call, result in zip(run, run_results):
                lines.append(f"call {call.method} {encode(call.arguments, blob)}")
                lines += [f"want {quote(at)} {encode(leaf, blob)}" for at, leaf in leaves(result)]
    (folder / "calls.txt").write_text("\n".join(lines) + "\n")
