"""Works out every change in memory, before anything is written."""

from typing import Callable, Dict, List, NamedTuple, Optional

from .diff import transform
from .errors import RefusalError
from .series import Patch

# New content by path. None deletes the file.
Changes = Dict[str, Optional[bytes]]


class Step(NamedTuple):
    patch: Patch
    changes: Changes  # Empty if the tree is in the wanted state already.


def make_plan(
    patches: List[Patch], read: Callable[[str], Optional[bytes]], revert: bool
) -> List[Step]:
    steps: List[Step] = []
    for patch in reversed(patches) if revert else patches:
        so_far = merge(steps)
        changes: Changes = {}
        # Each file is judged alone, so a run that was killed can be finished.
        for diff in patch.diffs:
            before = so_far[diff.path] if diff.path in so_far else read(diff.path)
            try:
                after = transform(diff, before, revert)
            except RefusalError as mismatch:
                raise RefusalError(
                    f"the tree does not match {patch.name}:\n  {mismatch}\n"
                    "The file was edited, or is not from the release that the tree "
                    "names. Restore it, or make the change by hand."
                ) from None
            if after != before:
                changes[diff.path] = after
        steps.append(Step(patch, changes))
    return steps


def merge(steps: List[Step]) -> Changes:
    return {path: data for step in steps for path, data in step.changes.items()}
