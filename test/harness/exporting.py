"""Usage: exporting.py RELEASE SCRIPT [ARGUMENT...]

Prints the folder that a script fills when a PyTorch release runs it, which is kept in the cache.
"""

from __future__ import annotations

import sys
from pathlib import Path

from cache import ARCHIVES, cached
from running import run


def export(release: str, script: Path, *arguments: str) -> Path:
    """The script gets the folder, then the arguments. Any that name its neighbours are sources."""
    name = "-".join([release, script.stem, *(Path(each).stem for each in arguments)])
    neighbours = [script.with_name(each) for each in arguments if each.endswith(".py")]
    return cached(
        ARCHIVES / script.parent.name / name,
        [script, *neighbours],
        lambda folder: run(release, script, folder, *arguments),
    )


if __name__ == "__main__":
    print(export(sys.argv[1], Path(sys.argv[2]).resolve(), *sys.argv[3:]))
