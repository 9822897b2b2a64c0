"""Cases as plain data, so that every release of PyTorch can read what another one wrote."""

from __future__ import annotations

import os
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator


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
    name: str
    inputs: list[Array]
    outputs: list[Any]
    # The inputs that the call changes, by position. The others must stay as they are.
    changed: dict[int, Array]


@dataclass
class Program:
    """One archive, with all the cases that gave the same graph."""

    archive: bytes
    # The text of `forward`, or None where it cannot be compiled apart from its archive.
    source: str | None
    operators: list[str]
    cases: list[Case] = field(default_factory=list)
    # The exporter's archive, where `archive` is one that a runtime has saved again.
    original: bytes = b""


def write_group(folder: Path, group: str, programs: list[Program]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{group}.partial"
    partial.write_bytes(pickle.dumps(programs, protocol=4))
    os.replace(partial, folder / f"{group}.cases")


def read_group(folder: Path, group: str) -> list[Program]:
    programs: list[Program] = pickle.loads((folder / f"{group}.cases").read_bytes())
    return programs


def groups(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.cases"))


def read_all(folder: Path) -> Iterator[tuple[str, Program]]:
    for group in groups(folder):
        for program in read_group(folder, group):
            yield group, program
