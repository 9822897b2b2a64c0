"""Tells which release of PyTorch a folder holds, and in what form."""

import re
from pathlib import Path
from typing import NamedTuple, Optional, Tuple

from .errors import RefusalError

Release = Tuple[int, int]

SOURCE = "source"
INSTALLED = "installed"


class Tree(NamedTuple):
    root: Path
    kind: str
    version: str
    release: Release

    def read(self, path: str) -> Optional[bytes]:
        try:
            return (self.root / path).read_bytes()
        except FileNotFoundError:
            return None


def parse_release(version: str) -> Optional[Release]:
    match = re.match(r"(\d+)\.(\d+)", version)
    return (int(match.group(1)), int(match.group(2))) if match else None


def identify(root: Path) -> Tree:
    if not root.is_dir():
        raise RefusalError(f"{root} is not a folder.")
    source = _source_version(root)
    installed = _installed_version(root)
    # A checkout that has been built has both files. Other packages can leave a
    # version.txt of their own in site-packages, but not torch's metadata too.
    is_site_packages = any(root.glob("torch-*-info"))
    if source is not None and not (installed and is_site_packages):
        kind, version, origin = SOURCE, source, "version.txt"
    elif installed is not None:
        kind, version, origin = INSTALLED, installed, "torch/version.py"
    else:
        raise RefusalError(f"{root} holds no PyTorch to patch. {_advice(root)}")
    release = parse_release(version)
    if release is None:
        raise RefusalError(
            f"{root / origin} names no version (found {version[:40]!r}), so the "
            "patches for it are unknown. Restore that file."
        )
    return Tree(root, kind, version, release)


def _source_version(root: Path) -> Optional[str]:
    file = root / "version.txt"
    if not (file.is_file() and (root / "torch").is_dir()):
        return None
    return file.read_text("utf-8", "replace").strip()


def _installed_version(root: Path) -> Optional[str]:
    file = root / "torch" / "version.py"
    if not file.is_file():
        return None
    # Read, not imported: the tree's code is never run.
    text = file.read_text("utf-8", "replace")
    match = re.search(r"""^__version__\b[^=\n]*=\s*['"](.*?)['"]""", text, re.MULTILINE)
    return match.group(1) if match else ""


def _advice(root: Path) -> str:
    if root.name == "torch":
        return f"Give the folder above it: {root.parent}"
    for package in sorted(root.glob("lib/python*/site-packages/torch")):
        return f"Give the folder that holds torch/: {package.parent.resolve()}"
    if (root / "build-version").is_file():
        return "A binary LibTorch cannot be patched: use the drop-in libtorch.so."
    return (
        "Give a source checkout (it has version.txt and torch/), or the "
        "site-packages folder that holds an installed torch/."
    )
