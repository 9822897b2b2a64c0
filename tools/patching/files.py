"""Writes a set of changes to a tree: all of them, or none."""

import os
import shutil
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Iterator, List

from .errors import RefusalError
from .plan import Changes


def require_writable(root: Path, changes: Changes) -> None:
    for path in _with_stale_bytecode(root, changes):
        folder = next(parent for parent in (root / path).parents if parent.exists())
        if not os.access(folder, os.W_OK | os.X_OK):
            raise RefusalError(f"{folder} is not writable. Run this as its owner, or patch a copy.")


def remove_leftovers(root: Path, paths: List[str]) -> None:
    """Delete the scratch files of a run that was killed."""
    for folder in sorted({(root / path).parent for path in paths}):
        for place in (folder / "__pycache__", folder):
            for file in sorted(place.glob(".*.apply-patches-*")):
                file.unlink()
                _remove_empty_folders(root, file.relative_to(root).as_posix())


@contextmanager
def transaction(root: Path, changes: Changes) -> Iterator[None]:
    """Make the changes, and undo them if that or the caller's block fails.

    Files are replaced by renaming. conda and uv link an environment's files to
    a package cache, so writing into one would patch other environments too.
    """
    changes = _with_stale_bytecode(root, changes)
    with ExitStack() as cleanup, ExitStack() as undo:
        # Whatever needs disk space comes before the first visible change.
        for path, data in changes.items():
            target = root / path
            _make_folder(target.parent, cleanup)
            for scratch in (_scratch(target, "old"), _scratch(target, "new")):
                _remove(scratch)
                cleanup.callback(_remove, scratch)
            if os.path.lexists(target):
                _back_up(target)
            if data is not None:
                _stage(target, data)
        for path, data in changes.items():
            target = root / path
            undo.callback(_restore, target)
            if data is None:
                target.unlink()
            else:
                os.replace(_scratch(target, "new"), target)
        yield
        undo.pop_all()
    for path, data in changes.items():
        if data is None:
            _remove_empty_folders(root, path)


def _with_stale_bytecode(root: Path, changes: Changes) -> Changes:
    # Python does not compare an unchecked hash-based .pyc with its source.
    stale: Changes = {}
    for source in map(Path, changes):
        if source.suffix == ".py":
            cache = root / source.parent / "__pycache__"
            for file in sorted(cache.glob(source.stem + ".*.pyc")):
                stale[file.relative_to(root).as_posix()] = None
    return {**stale, **changes}


def _scratch(target: Path, role: str) -> Path:
    return target.with_name(f".{target.name}.apply-patches-{role}")


def _make_folder(folder: Path, cleanup: ExitStack) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, cleanup)
        folder.mkdir()
        cleanup.callback(_remove_if_empty, folder)


def _back_up(target: Path) -> None:
    try:
        os.link(target, _scratch(target, "old"), follow_symlinks=False)
    except (OSError, NotImplementedError):  # Some file systems have no hard links.
        shutil.copy2(target, _scratch(target, "old"), follow_symlinks=False)


def _stage(target: Path, data: bytes) -> None:
    staged = _scratch(target, "new")
    with staged.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, staged)
        if hasattr(os, "chown"):
            with suppress(PermissionError):  # Only root may give a file away.
                os.chown(staged, target.stat().st_uid, target.stat().st_gid)


def _restore(target: Path) -> None:
    backup = _scratch(target, "old")
    if os.path.lexists(backup):
        os.replace(backup, target)
    else:
        _remove(target)


def _remove(file: Path) -> None:
    with suppress(FileNotFoundError):
        file.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _remove_empty_folders(root: Path, path: str) -> None:
    for folder in list(Path(path).parents)[:-1]:
        _remove_if_empty(root / folder)
