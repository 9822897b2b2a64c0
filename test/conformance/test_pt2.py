"""OpInfo's samples as .pt2 files. The summary is a row of the table in docs/pt2.md."""

import collections

import checks
import exports
import pytest
import report
from converting import convert_cases
from running import runtime_under_test, wrong_or_crashed
from tier import ONLY, expect_none, summarize

RUNTIME = runtime_under_test()
# How many points fewer of the .pt2 files may match than of the traces of the same samples.
ALLOWED_GAP = 1.0


@pytest.fixture(scope="module")
def cases():
    return exports.as_pt2(ONLY)


@pytest.fixture(scope="module")
def results(cases):
    results = checks.replay_by_default(RUNTIME, cases)
    assert results, f"no case has a name that matches {ONLY}"
    return results


def of_form(results, form):
    """By the name of the sample, which is also that of its trace."""
    return {
        name.removesuffix(f" {form}"): result
        for name, result in results.items()
        if name.endswith(f" {form}")
    }


def test_none_wrong_and_none_crashed(results):
    expect_none(wrong_or_crashed(results) + checks.broken_backports(results))


def test_as_many_match_as_when_traced(results):
    cells, problems = [RUNTIME.release], []
    for form in ("exported", "decomposed"):
        ours = of_form(results, form)
        rate = report.match_rate(ours)
        traced = report.match_rate({name: results[name] for name in ours})
        cells.append(f"{rate:.1f} % of {len(ours):,} ({traced:.1f} %)")
        if rate < traced - ALLOWED_GAP:
            reasons = collections.Counter(result["detail"][:90] for result in ours.values())
            problems.append(f"too few {form} samples match: {reasons.most_common(10)[1:]}")
    summarize(f"| {' | '.join(cells)} |")
    expect_none(problems)


def test_converted_they_run_on_stock(cases, tmp_path):
    convert_cases(RUNTIME, cases, tmp_path)
    expect_none(checks.lost_by_converting(RUNTIME, cases, tmp_path))
