"""Keeps two runs from working on one tree at once."""

import os
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Wait for the tree. The lock is on the folder, so it leaves no file."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    folder = os.open(root, os.O_RDONLY)
    try:
        with suppress(OSError):  # NFS cannot lock a folder.
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
