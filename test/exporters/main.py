"""Brings cases up to date in a folder. Usage: main.py FOLDER CASE...

A case is named RELEASE/FAMILY.MODEL.FORM: MODEL is a function in families/FAMILY.py.
"""

import importlib
import multiprocessing
import sys
import warnings
from functools import partial
from pathlib import Path

from cache import cached

HERE = Path(__file__).resolve().parent


def make(case: str, family: str, model: str, form: str, folder: Path) -> None:
    # Imported late, so that a full cache costs no import of PyTorch.
    from making import make_case

    build = getattr(importlib.import_module(f"families.{family}"), model)
    # TorchScript remembers the classes that it has compiled. In a process of its own, a case
    # does not depend on those before it.
    child = multiprocessing.get_context("fork").Process(
        target=make_case, args=(build, form, folder)
    )
    child.start()
    child.join()
    if child.exitcode:
        raise ChildProcessError(f"could not export {case}")
    print(f"exported {case}", flush=True)


def main(root: Path, *cases: str) -> int:
    # Tracing warns of every Python value that it records, and 2.x of TorchScript itself.
    warnings.simplefilter("ignore")
    status = 0
    for case in cases:
        family, model, form = Path(case).name.split(".")
        sources = [*sorted(HERE.glob("*.py")), HERE / "families" / f"{family}.py"]
        try:
            cached(root / case, sources, partial(make, case, family, model, form))
        except ChildProcessError as error:
            print(error, flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
