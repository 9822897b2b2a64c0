"""Keeps what an exporter made until the files that made it change."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
from pathlib import Path
from typing import Callable, Iterable

HARNESS = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("LIBTORCH_COMPAT_CACHE") or Path.home() / ".cache/libtorch-compat")
ARCHIVES = Path(os.environ.get("COMPAT_ARCHIVES") or CACHE / "archives")
# These decide what any recording holds.
RECORDERS = [HARNESS / name for name in ("recording.py", "recorder.py", "tensors.py")]


def cached(
    folder: Path, sources: Iterable[Path], fill: Callable[[Path], object], settings: str = ""
) -> Path:
    """Has `fill` make the folder, unless it was made from the same sources and settings.

    The folder appears whole or not at all, and a second process waits for the first.
    """
    digest = hashlib.sha256(settings.encode())
    for source in (*RECORDERS, *sources):
        digest.update(source.read_bytes())
    key = key_of(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f".{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not key.exists() or key.read_text() != digest.hexdigest():
            unfinished = folder.with_name(f".{folder.name}")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            fill(unfinished)
            key_of(unfinished).write_text(digest.hexdigest())
            shutil.rmtree(folder, ignore_errors=True)
            unfinished.rename(folder)
    return folder


def key_of(folder: Path) -> Path:
    """A file that changes with the folder, and so is the source of what is derived from it."""
    return folder / "key"
