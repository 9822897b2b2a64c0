"""Usage: write_page.py BUILD_TREE...    one for each runtime, named torch-RELEASE

Rewrites docs/operators.md from what test_all.py left in the trees, if it ran on each runtime of
the page. Fails if those runs reached not every backport.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import checks
import exports
import report

# The runtimes of the page, each with the least share of gradient cases that match, in per cent.
GRADIENT_TARGETS = {"1.6": 90, "1.8": 90, "1.10": 97, "1.13": 97, "2.0": 99, "2.1": 99, "2.7": 99}
PAGE = exports.HERE.parents[1] / "docs/operators.md"
# Files in a build tree.
RESULTS, REACHED = "conformance-results.json", "conformance-reached.json"
FAR = "conformance-far.json"


def main(paths: list[str]) -> None:
    trees = {Path(path).name.removeprefix("torch-"): Path(path) for path in paths}
    trees = {release: tree for release, tree in trees.items() if (tree / RESULTS).exists()}
    if not set(GRADIENT_TARGETS) <= set(trees):
        print(f"{PAGE.name} stays: it needs a run on each of {', '.join(GRADIENT_TARGETS)}.")
        return
    results = {each: json.loads((trees[each] / RESULTS).read_text()) for each in GRADIENT_TARGETS}
    far = {each: json.loads((trees[each] / FAR).read_text()) for each in GRADIENT_TARGETS}
    PAGE.write_text(report.page(exports.everything(), results, far))
    print(f"Wrote {PAGE}")
    reached = {name for tree in trees.values() for name in json.loads((tree / REACHED).read_text())}
    sys.exit("\n".join(checks.unused_backports(reached, trees)) or None)


if __name__ == "__main__":
    main(sys.argv[1:])
