"""The exporter's side of `exporting.export_cases`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Callable

from isolation import in_parallel


def export_each(export: Callable[[str, Path], object]) -> None:
    """Calls `export` with the name and the folder of each case that the first argument asks for."""

    def export_all(cases: list[tuple[str, str]]) -> list[None]:
        for name, folder in cases:
            export(name, Path(folder))
        return [None] * len(cases)

    in_parallel(list(json.loads(Path(sys.argv[1]).read_text()).items()), export_all)
