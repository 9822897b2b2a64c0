"""The cases whose name matches the filter."""

import re

import checks
import exports
import pytest
import report
from recording import read_all
from running import runtime_under_test
from tier import ONLY, expect_none, summarize


@pytest.mark.quick
def test_none_wrong_and_none_crashed():
    runtime, cases = runtime_under_test(), exports.matching(ONLY)
    names = [case.name for _, program in read_all(cases) for case in program.cases]
    names = list(filter(re.compile(ONLY).search, names))
    assert names, f"no case has a name that matches {ONLY}"
    results = checks.replay_by_default(runtime, cases, names=names)
    summarize(report.totals({runtime.release: results}))
    for reason in sorted({r["detail"] for r in results.values() if r["verdict"] == "refused"}):
        summarize(f"refused: {reason}")
    expect_none(checks.wrong_either_way(results) + checks.broken_backports(results))
