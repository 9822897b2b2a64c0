"""The cases of this folder, each exported on first use."""

from __future__ import annotations

import json
import random
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, Iterable

import written
from exporting import export, export_cases, joined, key_of_file
from recording import read_all
from running import NEWEST

HERE = Path(__file__).resolve().parent
SEED = 5
# The written cases that need other libraries, each with the release that has those.
WITH_LIBRARIES = {"detection": "2.10", "graphs": "2.7", "quantization": "2.10"}
SCHEMAS = HERE.parents[1] / "torch/csrc/jit/compat/tables/newest_schemas.txt"
# One of each form.
SOME_OF_FOREACH = "_foreach_(add_|addcmul_|copy_|maximum_|norm|pow|powsum|sqrt_|zero_)"


def catalog() -> Any:
    """The "exporter", and the "entries" of OpInfo, each with its kinds of case as DTYPE/FORM."""
    return json.loads((export(NEWEST, HERE / "list_opinfo.py") / "catalog.json").read_text())


def of_opinfo(parts: Iterable[str], everything: bool) -> list[Path]:
    label, options = ("all", []) if everything else ("sample", [f"--seed={SEED}"])
    cases = dict.fromkeys(parts, str(options))
    return export_cases(NEWEST, HERE / "export_opinfo.py", cases, *options, label=label)


def of_written(names: Iterable[str]) -> list[Path]:
    return export_cases(NEWEST, HERE / "export_written.py", dict.fromkeys(names, ""))


def of_libraries(titles: Iterable[str] = WITH_LIBRARIES) -> list[Path]:
    return [export(WITH_LIBRARIES[title], HERE / f"export_{title}.py") for title in titles]


def force_layers() -> list[str]:
    return list(json.loads((export(NEWEST, HERE / "force_layers.py") / "names.json").read_text()))


def of_forces(layers: Iterable[str]) -> list[Path]:
    return export_cases(NEWEST, HERE / "export_forces.py", dict.fromkeys(layers, ""))


def everything() -> Path:
    found = of_opinfo(parts_matching(""), True) + of_written(written.names())
    return joined(found + of_libraries() + of_forces(force_layers()))


def sample(one_in: int = 1, seed: str = "") -> Path:
    """A few seeded cases of each entry, and the written cases. Or a part of both, by `seed`."""

    def part(names: Iterable[str]) -> list[str]:
        return [name for name in names if not random.Random(f"{seed} {name}").randrange(one_in)]

    found = of_opinfo(part(catalog()["entries"]), False) + of_written(part(written.names()))
    return joined(found + of_libraries() + of_forces(part(force_layers())))


def far_from_zero(full: bool) -> Path:
    """Every entry, or those that take a mean or a spread."""
    pattern = "" if full else r"_norm$|var|std|cov$|corr|softmax$|dist"
    cases = {entry: "" for entry in catalog()["entries"] if re.search(pattern, entry)}
    return joined(export_cases(NEWEST, HERE / "export_extremes.py", cases))


def effects(quick: bool = False, full: bool = False) -> Path:
    """The written calls and `_foreach_`. Then a part of the entries that have effects, or all."""
    pattern = r"^aten::(_foreach_\w+)"
    foreach = sorted(set(re.findall(pattern, SCHEMAS.read_text(), re.MULTILINE)))
    names = [name for name in foreach if full or re.fullmatch(SOME_OF_FOREACH, name)]
    names = ["written", *names, *([] if quick else list(catalog()["entries"])[:: 1 if full else 4])]
    options = ["--every-entry"] * full
    cases = dict.fromkeys(names, str(options))
    label = "all" if full else "some"
    return joined(export_cases(NEWEST, HERE / "export_effects.py", cases, *options, label=label))


def parts_matching(pattern: str) -> list[str]:
    """Each is ENTRY@DTYPE.

    The number that ends a case's name is known only once it is exported, so any will do.
    """
    search = re.compile(re.sub(r"(?<=/)(\d+|\\d[+*]?)\$?", "", pattern)).search
    return sorted(
        {
            f"{entry}@{kind.partition('/')[0]}"
            for entry, kinds in catalog()["entries"].items()
            for kind in kinds
            if search(f"{entry}/{kind}/")
        }
    )


def matching(pattern: str) -> Path:
    """Has all cases whose name matches, and few others."""
    search = re.compile(pattern).search
    found = of_opinfo(parts_matching(pattern), True) + of_written(filter(search, written.names()))
    found += of_forces(name for name in force_layers() if search(f"written.forces/{name}"))
    return joined(found + of_libraries())


def as_pt2(pattern: str = "") -> Path:
    cases = {part.partition("@")[0]: "" for part in parts_matching(pattern)}
    return joined(export_cases(NEWEST, HERE / "export_pt2.py", cases))


def reexported(cases: Path, release: str, operators: Iterable[str] = ()) -> Path:
    """The same programs, or those with one of these operators, as `release` exports them."""
    wanted = set(operators)
    found = defaultdict(set)
    for name, program in read_all(cases):
        found[name].update(program.operators)
    keys = {
        name: f"{key_of_file(cases / f'{name}.json')} {sorted(wanted & used)}"
        for name, used in found.items()
        if not wanted or wanted & used
    }
    label = "part" if wanted else "all"
    return joined(export_cases(release, HERE / "reexport.py", keys, cases, *wanted, label=label))
