"""Brings cases up to date in a folder. Usage: main.py FOLDER CASE...

A case is named RELEASE/FAMILY.MODEL.FORM: MODEL is a function in families/FAMILY.py.
"""

import fcntl
import hashlib
import importlib
import multiprocessing
import shutil
import sys
import warnings
from pathlib import Path

HERE = Path(__file__).resolve().parent


def source_key(family: str) -> str:
    sources = [*sorted(HERE.glob("*.py")), HERE / "families" / f"{family}.py"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def refresh(folder: Path) -> bool:
    family, model, form = folder.name.split(".")
    key, key_file = source_key(family), folder / "key"
    if key_file.exists() and key_file.read_text() == key:
        return True

    # Imported late, so that a full cache costs no import of PyTorch.
    from making import make_case

    build = getattr(importlib.import_module(f"families.{family}"), model)
    unfinished = folder.with_name(f".{folder.name}")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    # TorchScript remembers the classes that it has compiled. In a process of its own, a case
    # does not depend on those before it.
    child = multiprocessing.get_context("fork").Process(
        target=make_case, args=(build, form, unfinished)
    )
    child.start()
    child.join()
    if child.exitcode:
        print(f"could not export {folder}", flush=True)
        return False
    (unfinished / "key").write_text(key)
    shutil.rmtree(folder, ignore_errors=True)
    unfinished.rename(folder)
    print(f"exported {folder.parent.name}/{folder.name}", flush=True)
    return True


def main(root: Path, *cases: str) -> int:
    # Tracing warns of every Python value that it records, and 2.x of TorchScript itself.
    warnings.simplefilter("ignore")
    succeeded = []
    for case in cases:
        folder = root / case
        folder.parent.mkdir(exist_ok=True)
        with open(folder.with_name(f".{folder.name}.lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            succeeded.append(refresh(folder))
    return 0 if all(succeeded) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
