"""Rewrites docs/models.md and the summaries, from the outcomes that the model tests left.

Usage: tabulate.py BUILD_TREE...    one for each runtime, named torch-RELEASE
"""

import re
import sys
from pathlib import Path
from typing import Dict, Iterator, List

HERE = Path(__file__).resolve().parent
DOCS = HERE.parents[1] / "docs"
TABLE = re.compile(r"(?<=<!-- table -->\n).*(?=<!-- end of table -->)", re.DOTALL)

ROUTES = {"stock": "Stock", "drop-in": "With the drop-in", "converted": "Converted"}
# By the exit status of replay_model; see verdict.h.
SIGNS = {0: "✓", 1: "≠", 2: "✗"}


def sign(tree: Path, case: str, route: str) -> str:
    path = tree / "test/models/outcomes" / f"{case.replace('/', '-')}.{route}"
    if not path.exists():
        return "?"
    status = int(path.read_bytes().partition(b"\n")[0])
    return "†" if status >= 128 else SIGNS.get(status, "?")


def summary(trees: Dict[str, Path], cases: List[str]) -> Iterator[List[str]]:
    yield ["Runtime", "Archives run", *ROUTES.values()]
    for release, tree in trees.items():
        signs = [[sign(tree, case, route) for case in cases] for route in ROUTES]
        ran = len(cases) - signs[0].count("?")
        yield [release, str(ran), *(str(each.count("✓")) for each in signs)]


def whole(trees: Dict[str, Path], cases: List[str]) -> Iterator[List[str]]:
    yield ["Model", "Form", "Exporter", *trees]
    for case in cases:
        exporter, name = case.split("/")
        cells = ("".join(sign(tree, case, route) for route in ROUTES) for tree in trees.values())
        yield [*name.rsplit(".", 1), exporter, *cells]


def replace_table(page: Path, rows: Iterator[List[str]]) -> None:
    header = next(rows)
    table = "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
    page.write_text(TABLE.sub(table, page.read_text(encoding="utf-8")), encoding="utf-8")


def main(paths: List[str]) -> None:
    trees = {Path(path).name.removeprefix("torch-"): Path(path) for path in paths}
    cases = re.findall(r"^\d\S+", (HERE / "cases.txt").read_text(), re.MULTILINE)
    programs = [case for case in cases if case.endswith((".exported", ".decomposed"))]
    archives = [case for case in cases if case not in programs]
    replace_table(DOCS / "compatibility.md", summary(trees, archives))
    replace_table(DOCS / "models.md", whole(trees, archives))
    replace_table(DOCS / "pt2.md", summary(trees, programs))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
