"""Creates a conda environment with py-rattler, on machines with no conda client.

Usage: rattler_create.py PREFIX PACKAGE_CACHE CHANNEL SPEC...
"""

from __future__ import annotations

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


def strict_form(spec: str) -> str:
    """py-rattler does not take conda's NAME=VERSION=BUILD."""
    name, version, build = [*spec.split("="), "", ""][:3]
    return f"{name} {version}.* {build}".strip() if version else name


async def create(prefix: Path, package_cache: Path, channel: str, specs: list[str]) -> None:
    records = await solve(
        [channel],
        [strict_form(spec) for spec in specs],
        gateway=Gateway(cache_dir=package_cache / "repodata"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=package_cache, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], sys.argv[4:]))
    # py-rattler's worker threads can crash the interpreter while it shuts down.
    os._exit(0)
