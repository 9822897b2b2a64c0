"""The calls that an exporter made, and what it got, in a form that needs no PyTorch to read.

A recording NAME is two files. NAME.json holds a list of programs, with the fields of the classes
below. NAME.bin holds bytes, which the JSON names by `[start, length]`. A value is null, a bool, an
integer, a string or a list of values, or else an object with a single key:

    {"float": "1.5"}    {"complex": "1j"}    {"tuple": [VALUE...]}    {"dict": [[KEY, VALUE]...]}
    {"tensor": ARRAY}

The cases that are named GROUP/... are in the recording GROUP, or in several called GROUP@PART.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterable, Iterator

LOW_PRECISION = ("float16", "bfloat16")


@dataclass(frozen=True)
class Array:
    """A tensor: a strided view of `data`, whose items have the NumPy type `stored_as`."""

    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    stored_as: str
    data: bytes
    layout: str = "strided"


@dataclass
class Case:
    """One call. Tensors are arrays, and the other values are Python's own."""

    name: str
    inputs: list[Any]
    # The leaves of the result, by their place in it, such as "result[0][boxes]".
    outputs: dict[str, Any]
    # The tensor inputs that the call changes, by position. The others must stay as they are.
    changed: dict[int, Array] = field(default_factory=dict)
    # The inputs that require a gradient, by position, with the gradient of `tensors.loss_of`.
    gradients: dict[int, Array] = field(default_factory=dict)
    method: str = "forward"
    # For a call in half or bfloat16: the floating results and changed inputs of one in float64.
    exact: dict[str, Array] = field(default_factory=dict)


@dataclass
class Program:
    """One archive, with the calls to make on it, in order, once it is loaded."""

    # Empty where the archive is a file of its own beside the recording.
    archive: bytes = b""
    # The text of `forward`, or None where it cannot be compiled apart from its archive.
    source: str | None = None
    operators: list[str] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    # The exporter's archive, where `archive` is one that a runtime has saved again.
    original: bytes = b""
    # The step of a quantized model's output, which replaces the relative tolerance.
    step: float = 0.0
    extra_files: dict[str, str] = field(default_factory=dict)


class Writer:
    def __init__(self) -> None:
        self.blob = bytearray()
        self._starts: dict[bytes, int] = {}

    def span(self, data: bytes) -> list[int]:
        if data not in self._starts:
            self._starts[data] = len(self.blob)
            self.blob += data
        return [self._starts[data], len(data)]

    def value(self, value: Any) -> Any:
        if isinstance(value, Array):
            return {"tensor": {**vars(value), "data": self.span(value.data)}}
        if isinstance(value, (float, complex)):
            return {type(value).__name__: repr(value)}
        if isinstance(value, dict):
            return {"dict": [self.value(list(pair)) for pair in value.items()]}
        if isinstance(value, (list, tuple)):
            items = [self.value(item) for item in value]
            return items if isinstance(value, list) else {"tuple": items}
        return value

    def program(self, program: Program) -> Any:
        return {
            **vars(program),
            "archive": self.span(program.archive),
            "original": self.span(program.original),
            "cases": [
                {name: self.value(part) for name, part in vars(case).items()}
                for case in program.cases
            ],
        }


class Reader:
    def __init__(self, blob: bytes) -> None:
        self._blob = blob

    def span(self, start: int, length: int) -> bytes:
        return self._blob[start : start + length]

    def value(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((kind, content),) = value.items()
        if kind == "tensor":
            sizes = {name: tuple(content[name]) for name in ("shape", "strides")}
            return Array(**{**content, **sizes, "data": self.span(*content["data"])})
        kinds = {"float": float, "complex": complex, "tuple": tuple, "dict": dict}
        return kinds[kind](self.value(content))

    def program(self, fields: Any) -> Program:
        cases = [
            Case(**{name: self.value(part) for name, part in case.items()})
            for case in fields["cases"]
        ]
        archives = {name: self.span(*fields[name]) for name in ("archive", "original")}
        return Program(**{**fields, **archives, "cases": cases})


def write_recording(folder: Path, name: str, programs: list[Program]) -> None:
    writer = Writer()
    text = json.dumps([writer.program(program) for program in programs])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.json").write_text(text)
    (folder / f"{name}.bin").write_bytes(writer.blob)


def read_recording(folder: Path, name: str) -> list[Program]:
    reader = Reader((folder / f"{name}.bin").read_bytes())
    return [reader.program(each) for each in json.loads((folder / f"{name}.json").read_text())]


def recordings_in(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.bin"))


def read_all(folder: Path, cases: Iterable[str] | None = None) -> Iterator[tuple[str, Program]]:
    """With `cases`, only the recordings that may have those."""
    groups = None if cases is None else {name.partition("/")[0] for name in cases}
    for name in recordings_in(folder):
        if groups is None or name.partition("@")[0] in groups:
            for program in read_recording(folder, name):
                yield name, program
