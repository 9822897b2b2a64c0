"""The command line of tools/apply-patches."""

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import List, Optional

from . import files, series
from .errors import RefusalError
from .git import Repository
from .lock import locked
from .plan import Step, make_plan, merge
from .tree import INSTALLED, Tree, identify

_PATCHES = Path(__file__).resolve().parents[2] / "patches"


def main(arguments: Optional[List[str]] = None) -> int:
    options = _parse(arguments)
    # Being told to stop must roll back, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        tree = identify(Path(os.path.abspath(options.tree)))
        patches = series.load(_PATCHES)
        with locked(tree.root):
            steps = _patch(tree, series.select(patches, tree), options)
    except (RefusalError, OSError) as error:
        print(f"apply-patches: {error}\nNothing was changed.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("apply-patches: interrupted. Run it again.", file=sys.stderr)
        return 130
    _report(tree, patches, steps, options)
    return 0


def _parse(arguments: Optional[List[str]]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="apply-patches",
        description="Apply the patches that fit a PyTorch tree: all of them, or none.",
        epilog="Exit status: 0 if done or nothing to do, 1 if refused, 2 for bad usage.",
    )
    parser.add_argument(
        "tree",
        metavar="TREE",
        help="a source checkout, or the folder that holds an installed torch/",
    )
    for flag, meaning in (
        ("--check", "say what would be done, and change nothing"),
        ("--revert", "take the patches out again"),
        ("--commit", "make one git commit for each patch"),
    ):
        parser.add_argument(flag, action="store_true", help=meaning)
    options = parser.parse_args(arguments)
    if not options.tree:  # An unset shell variable must not mean this folder.
        parser.error("TREE is empty")
    return options


def _patch(tree: Tree, patches: List[series.Patch], options: argparse.Namespace) -> List[Step]:
    paths = [diff.path for patch in patches for diff in patch.diffs]
    steps = make_plan(patches, tree.read, options.revert)
    changes = merge(steps)
    files.require_writable(tree.root, changes)
    repository = Repository(tree.root) if options.commit else None
    if repository:
        # What is left to commit differs from what is left to write if the
        # series was first applied without --commit.
        steps = make_plan(patches, repository.read, options.revert)
        patched = {path: changes.get(path, tree.read(path)) for path in paths}
        repository.require_only_our_changes(steps, patched)
        repository.require_identity()
    if not options.check:
        files.remove_leftovers(tree.root, paths)
        with files.transaction(tree.root, changes):
            if repository:
                repository.commit(steps, options.revert)
    return steps


def _report(
    tree: Tree, patches: List[series.Patch], steps: List[Step], options: argparse.Namespace
) -> None:
    print(f"PyTorch {tree.version}, {tree.kind}")
    if options.check:
        done = "would revert" if options.revert else "would apply"
    else:
        done = "reverted" if options.revert else "applied"
    if options.commit:
        done += " and commit" if options.check else " and committed"
    unchanged = "not applied" if options.revert else "already applied"
    for step in steps:
        print(f"  {done if step.changes else unchanged}: {step.patch.name}")
    for patch in patches:
        reason = series.why_skipped(patch, tree)
        if reason:
            print(f"  skipped: {patch.name} ({reason})")
    if not steps:
        print("  nothing to do")
    if tree.kind == INSTALLED and tree.release <= (1, 8) and not options.revert:
        print(
            "The type parser of an installed PyTorch is compiled code. For "
            "\"Unknown type name 'NoneType'\", use the drop-in (torch-compat install)."
        )
