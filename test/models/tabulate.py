"""Rewrites the table in docs/compatibility.md from the outcomes that the model tests left.

Usage: tabulate.py BUILD_TREE...    one for each runtime, named torch-RELEASE
"""

import re
import sys
from pathlib import Path
from typing import Dict, Iterator, List

HERE = Path(__file__).resolve().parent
PAGE = HERE.parents[1] / "docs" / "compatibility.md"
TABLE = re.compile(r"(?<=<!-- table -->\n).*(?=<!-- end of table -->)", re.DOTALL)

# By the exit status of replay_model; see verdict.h.
SIGNS = {0: "✓", 1: "≠", 2: "✗"}


def sign(tree: Path, case: str, route: str) -> str:
    path = tree / "test/models/outcomes" / f"{case.replace('/', '-')}.{route}"
    if not path.exists():
        return "?"
    status = int(path.read_bytes().partition(b"\n")[0])
    return "†" if status >= 128 else SIGNS.get(status, "?")


def total(signs: List[str]) -> str:
    return "not run" if set(signs) == {"?"} else f"**{signs.count('✓')}**"


def rows(trees: Dict[str, Path], cases: List[str]) -> Iterator[List[str]]:
    yield ["Model", "Form", "Exporter", *trees]
    yield ["---"] * (3 + len(trees))
    routes = {"stock": "stock", "drop-in": "with the drop-in", "converted": "converted"}
    for route, title in routes.items():
        totals = (total([sign(tree, case, route) for case in cases]) for tree in trees.values())
        yield [f"**Of {len(cases)}, {title}**", "", "", *totals]
    for case in cases:
        exporter, name = case.split("/")
        cells = ("".join(sign(tree, case, route) for route in routes) for tree in trees.values())
        yield [*name.rsplit(".", 1), exporter, *cells]


def main(paths: List[str]) -> None:
    trees = {Path(path).name.removeprefix("torch-"): Path(path) for path in paths}
    cases = re.findall(r"^\d\S+", (HERE / "cases.txt").read_text(), re.MULTILINE)
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows(trees, cases))
    PAGE.write_text(TABLE.sub(table, PAGE.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
