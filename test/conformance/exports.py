"""The cases of this folder, exported on first use."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Iterable

from cache import CACHE, HARNESS, cached, key_of
from running import NEWEST, run

HERE = Path(__file__).resolve().parent
FOLDER = CACHE / "conformance"
SEED = 5
WITH_TORCHVISION = "2.10"


def exported(everything: bool) -> Path:
    """All of OpInfo or its seeded sample, with the written cases."""
    name, options = ("all", []) if everything else ("sample", [f"--seed={SEED}"])
    opinfo = cached(
        FOLDER / f"opinfo-{name}",
        [HERE / file for file in ("export_opinfo.py", "variations.py", "left_out.py")],
        lambda folder: run(NEWEST, HERE / "export_opinfo.py", folder, *options),
        f"{NEWEST} {options}",
    )

    def fill(folder: Path) -> None:
        without_key = shutil.ignore_patterns(key_of(opinfo).name)
        shutil.copytree(opinfo, folder, False, without_key, os.link, dirs_exist_ok=True)
        run(NEWEST, HERE / "export_written.py", folder)
        run(WITH_TORCHVISION, HERE / "export_detection.py", folder)

    files = ("export_written.py", "written_cases.txt", "export_detection.py")
    sources = [key_of(opinfo), *(HERE / file for file in files)]
    return cached(FOLDER / name, sources, fill)


def reexported(cases: Path, release: str, operators: Iterable[str] = ()) -> Path:
    """The same programs, or those with one of these operators, as `release` exports them."""
    wanted = sorted(operators)
    return cached(
        FOLDER / f"by-{release}-{len(wanted) or 'all'}",
        [key_of(cases), HERE / "reexport.py", HARNESS / "scripting.py"],
        lambda folder: run(release, HERE / "reexport.py", cases, folder, *wanted),
        str(wanted),
    )
