"""Parses unified diffs and applies them to text in memory, without fuzz."""

import re
from typing import List, NamedTuple, Optional, Tuple

from .errors import RefusalError

_FILE_HEADER = re.compile(r"diff --git a/(\S+) b/\1$")
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Hunk(NamedTuple):
    old: List[str]
    new: List[str]
    new_index: int  # Where the new lines start, counted from 0.


class FileDiff(NamedTuple):
    path: str
    creates: bool
    hunks: List[Hunk]
    # A hunk without context is placed by line number alone, so the patch must
    # say what the line before it looks like, as a regular expression.
    follows: Optional[str]


def parse_diffs(lines: List[str], follows: Optional[str]) -> List[FileDiff]:
    """Read every file's hunks. Raises ValueError for a damaged diff."""
    diffs: List[FileDiff] = []
    index = 0
    while index < len(lines):
        line = lines[index]
        index += 1
        header = _FILE_HEADER.match(line)
        if header:
            creates = "".join(lines[index : index + 1]).startswith("new file")
            diffs.append(FileDiff(header.group(1), creates, [], follows))
        elif diffs and line.startswith("@@"):
            hunk, index = _parse_hunk(line, lines, index)
            if not (hunk.old or diffs[-1].creates or follows):
                raise ValueError("a hunk without context needs a 'Follows:' line")
            diffs[-1].hunks.append(hunk)
    if not diffs or not all(diff.hunks for diff in diffs):
        raise ValueError("it changes nothing")
    return diffs


def _parse_hunk(header: str, lines: List[str], index: int) -> Tuple[Hunk, int]:
    numbers = _HUNK_HEADER.match(header)
    if not numbers:
        raise ValueError(f"{header!r} is no hunk header")
    _, old_size, new_start, new_size = map(int, numbers.groups("1"))
    hunk = Hunk([], [], new_start - 1)
    while (len(hunk.old), len(hunk.new)) != (old_size, new_size):
        if index == len(lines) or lines[index][:1] not in ("", " ", "+", "-"):
            raise ValueError(f"the hunk {header!r} has the wrong length")
        line = lines[index]
        index += 1
        if not line.startswith("+"):
            hunk.old.append(line[1:])
        if not line.startswith("-"):
            hunk.new.append(line[1:])
    return hunk, index


def transform(diff: FileDiff, data: Optional[bytes], revert: bool) -> Optional[bytes]:
    """Give a file's content with the diff applied, or reverted.

    None stands for a file that does not exist. Content that is in the wanted
    state already comes back unchanged.
    """
    if diff.creates:
        return _transform_new_file(diff, data, revert)
    if data is None:
        raise RefusalError(f"{diff.path} is missing")
    # Git for Windows checks files out with CRLF.
    newline = "\r\n" if data.count(b"\r\n") == data.count(b"\n") else "\n"
    lines = data.decode("utf-8", "surrogateescape").split(newline)
    applied = [_locate(diff, hunk, lines)[1] for hunk in diff.hunks]
    if any(applied) and not all(applied):
        raise RefusalError(f"{diff.path} holds only a part of the change")
    if all(applied) != revert:
        return data
    for hunk in reversed(diff.hunks) if revert else diff.hunks:
        found, wanted = (hunk.new, hunk.old) if revert else (hunk.old, hunk.new)
        start = _locate(diff, hunk, lines)[0]
        lines[start : start + len(found)] = wanted
    return newline.join(lines).encode("utf-8", "surrogateescape")


def _transform_new_file(diff: FileDiff, data: Optional[bytes], revert: bool) -> Optional[bytes]:
    content = "".join(line + "\n" for line in diff.hunks[0].new).encode("utf-8")
    if data is not None and data.replace(b"\r\n", b"\n") != content:
        raise RefusalError(f"{diff.path} exists, and differs from the patch's file")
    return None if revert else data or content


def _locate(diff: FileDiff, hunk: Hunk, lines: List[str]) -> Tuple[int, bool]:
    """Give the hunk's place, and whether it is applied there."""
    if not hunk.old:
        return _locate_by_number(diff, hunk, lines)
    for block, applied in ((hunk.new, True), (hunk.old, False)):
        starts = [
            start
            for start, line in enumerate(lines)
            if line == block[0] and lines[start : start + len(block)] == block
        ]
        if len(starts) == 1:
            return starts[0], applied
    expected = "".join("\n    | " + line for line in hunk.old)
    raise RefusalError(f"{diff.path} does not hold these lines exactly once:{expected}")


def _locate_by_number(diff: FileDiff, hunk: Hunk, lines: List[str]) -> Tuple[int, bool]:
    start = hunk.new_index
    previous = "".join(lines[start - 1 : start])
    if not re.fullmatch(diff.follows or "", previous):
        raise RefusalError(
            f"line {start} of {diff.path} is {previous.strip()!r}, and should match {diff.follows}"
        )
    return start, lines[start : start + len(hunk.new)] == hunk.new
