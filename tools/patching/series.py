"""Reads the order file and its patches, and picks those for a tree."""

import email
from pathlib import Path
from typing import List, NamedTuple, Optional, Set

from .diff import FileDiff, parse_diffs
from .errors import RefusalError
from .tree import INSTALLED, SOURCE, Release, Tree


class Patch(NamedTuple):
    name: str
    message: str
    kinds: Set[str]
    releases: Set[Release]
    spans: str  # The releases as the order file lists them.
    diffs: List[FileDiff]


def load(folder: Path) -> List[Patch]:
    patches = []
    for line in (folder / "series").read_text("utf-8").splitlines():
        fields = line.partition("#")[0].split()
        if not fields:
            continue
        try:
            patches.append(_load_patch(folder, fields))
        except ValueError as error:
            raise RefusalError(
                f"{folder / fields[0]} or its line in the order file is damaged: "
                f"{error}. Restore them from libtorch-compat."
            ) from None
    return patches


def _load_patch(folder: Path, fields: List[str]) -> Patch:
    name, kinds, releases = fields
    if not set(kinds.split(",")) <= {SOURCE, INSTALLED}:
        raise ValueError(f"{kinds!r} is no kind of tree")
    message, _, rest = (folder / name).read_text("utf-8").partition("\n---\n")
    if message.startswith("From "):
        mail = email.message_from_string(message)
        subject = " ".join(mail["Subject"].replace("[PATCH]", "").split())
        message = f"{subject}\n\n{mail.get_payload()}"
    lines = rest.splitlines()
    follows = [line.split(None, 1)[1] for line in lines if line.startswith("Follows: ")]
    return Patch(
        name,
        message + "\n",
        set(kinds.split(",")),
        _parse_releases(releases),
        releases,
        parse_diffs(lines, follows[0] if follows else None),
    )


def _parse_releases(text: str) -> Set[Release]:
    """Expand a list such as 1.8-1.13,2.0-2.16."""
    releases: Set[Release] = set()
    for span in text.split(","):
        major, first, last_major, last = map(int, span.replace("-", ".").split("."))
        if major != last_major:
            raise ValueError(f"{span} spans two major versions")
        releases.update((major, minor) for minor in range(first, last + 1))
    return releases


def select(patches: List[Patch], tree: Tree) -> List[Patch]:
    known = sorted(release for patch in patches for release in patch.releases)
    if tree.release not in known:
        oldest, newest = (f"{major}.{minor}" for major, minor in (known[0], known[-1]))
        raise RefusalError(
            f"{tree.root} holds PyTorch {tree.version}, an unknown version: the "
            f"series is for the releases from {oldest} to {newest}. To try another, "
            "see 'Adding a release' in docs/patches.md."
        )
    return [
        patch._replace(diffs=[diff for diff in patch.diffs if _belongs(diff, tree)])
        for patch in patches
        if why_skipped(patch, tree) is None
    ]


def why_skipped(patch: Patch, tree: Tree) -> Optional[str]:
    if tree.release not in patch.releases:
        spans = patch.spans.replace("-", " to ").replace(",", " and ")
        return f"it is for PyTorch {spans}"
    if tree.kind not in patch.kinds:
        return f"it is only for {' and '.join(sorted(patch.kinds))} trees"
    return None


def _belongs(diff: FileDiff, tree: Tree) -> bool:
    # A patch's tests have no place in site-packages.
    return tree.kind == SOURCE or diff.path.startswith("torch/")
