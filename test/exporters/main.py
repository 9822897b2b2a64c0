"""Brings cases up to date in a folder. Usage: main.py FOLDER CASE...

A case is named RELEASE/FAMILY.MODEL.FORM: MODEL is a function in families/FAMILY.py.
"""

from __future__ import annotations

import importlib
import os
import sys
import warnings
from functools import partial
from pathlib import Path

from cache import CACHE, cached, digest, is_current, packages_in
from isolation import fork, in_parallel
from sources import source_of_case, with_imports

HERE = Path(__file__).resolve().parent


def family_of(case: str) -> str:
    return Path(case).name.split(".")[0]


def key_of(case: str) -> str:
    family, model, form = Path(case).name.split(".")
    prefixes = [Path(sys.prefix)]
    if case.startswith("1.9/detectron."):
        prefixes.append(CACHE / "envs/torch-2.10")  # It lends Detectron2's files.
    source = source_of_case(HERE / "families" / f"{family}.py", model)
    return digest(form, with_imports(f"{source}import making\n", HERE), *map(packages_in, prefixes))


def make(case: str, folder: Path) -> None:
    family, model, form = Path(case).name.split(".")
    build = getattr(sys.modules[f"families.{family}"], model)
    # TorchScript remembers the classes that it has compiled. In a process of its own, a case
    # does not depend on those before it.
    if os.waitpid(fork(sys.modules["making"].make_case, build, form, folder), 0)[1]:
        raise ChildProcessError("its exporter raised or crashed")


def export_each(root: Path, cases: list[str]) -> list[str | None]:
    """For each case, why it could not be exported."""
    problems: list[str | None] = []
    for case in cases:
        try:
            cached(root / case, key_of(case), partial(make, case))
            print(f"exported {case}", flush=True)
            problems.append(None)
        except ChildProcessError as error:
            problems.append(str(error))
    return problems


def main(root: Path, *cases: str) -> int:
    # Tracing warns of every Python value that it records, and 2.x of TorchScript itself.
    warnings.simplefilter("ignore")
    stale = [case for case in cases if not is_current(root / case, key_of(case))]
    problems: dict[str, str | None] = {}
    for case in stale:
        # Imported late, so that a full cache costs no import of PyTorch.
        try:
            for module in ("making", f"families.{family_of(case)}"):
                importlib.import_module(module)
        except Exception as error:
            problems[case] = repr(error)
    ready = [case for case in stale if case not in problems]
    problems.update(zip(ready, in_parallel(ready, partial(export_each, root))))
    for case, problem in problems.items():
        if problem:
            print(f"could not export {case}: {problem}")
    return int(any(problems.values()))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
