"""What ctest has asked a suite for, and how a suite answers beyond passing."""

from __future__ import annotations

import os
from pathlib import Path

# "quick", "default" or "full"
TIER = os.environ.get("COMPAT_TIER", "default")
QUICK, FULL = TIER == "quick", TIER == "full"
# A regular expression for the names of cases.
ONLY = os.environ.get("COMPAT_ONLY", "")


def summarize(text: str) -> None:
    """tools/run-tests prints this at its end, since ctest hides what a passing test says."""
    with Path(os.environ["COMPAT_BUILD_DIR"], "summary.txt").open("a") as file:
        print(text, file=file)


def expect_none(problems: list[str]) -> None:
    if problems:
        raise AssertionError("\n".join(problems))
