"""Keeps what an exporter made, for as long as all that made it stays the same."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
from pathlib import Path
from typing import Callable

CACHE = Path(os.environ.get("LIBTORCH_COMPAT_CACHE") or Path.home() / ".cache/libtorch-compat")
ARCHIVES = Path(os.environ.get("COMPAT_ARCHIVES") or CACHE / "archives")
# The file in a cached folder that holds the digest of what made it.
KEY = "key"
# The second is where pip installs for Debian's own Python.
LIBS = ("lib", "local/lib")


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


def packages_in(prefix: Path) -> str:
    """The name, version and build of each package of a Python environment."""
    patterns = ["conda-meta/*.json", *(f"{lib}/python*/*-packages/*.dist-info" for lib in LIBS)]
    return " ".join(sorted({path.name for each in patterns for path in prefix.glob(each)}))


def is_current(folder: Path, key: str) -> bool:
    return (folder / KEY).exists() and (folder / KEY).read_text() == key


def update(keys: dict[Path, str], fill: Callable[[dict[Path, Path]], object], lock: Path) -> None:
    """Has `fill` make those folders again whose key has changed.

    It gets an empty folder to write into for each. A folder appears whole or not at all, and a
    second process with the same lock waits for the first.
    """
    if all(is_current(*each) for each in keys.items()):
        return
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        stale = [folder for folder, key in keys.items() if not is_current(folder, key)]
        unfinished = {folder: folder.with_name(f".{folder.name}") for folder in stale}
        for folder in unfinished.values():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
        if unfinished:
            fill(unfinished)
        for folder, made in unfinished.items():
            (made / KEY).write_text(keys[folder])
            shutil.rmtree(folder, ignore_errors=True)
            made.rename(folder)


def cached(folder: Path, key: str, fill: Callable[[Path], object]) -> Path:
    """`update` for a single folder."""
    update({folder: key}, lambda made: fill(made[folder]), folder.with_name(f".{folder.name}.lock"))
    return folder
