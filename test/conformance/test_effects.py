"""Writes, views and random numbers reach the optimizer, with the drop-in and once converted."""

import exports
import pytest
import refusals
from converting import convert_cases
from running import runtime_under_test
from tier import FULL, QUICK, expect_none

RUNTIME = runtime_under_test()
# refusals.tsv has no rows for these, because their values are not compared or are in no trace.
NO_BACKPORT = {
    *("linalg.eig", "linalg.eigvals", "new_empty_strided"),
    "nn.functional.linear_cross_entropy.chunked_none",
}
pytestmark = pytest.mark.quick


@pytest.fixture(scope="module")
def cases():
    return exports.effects(QUICK, FULL)


def may_be_refused(name):
    """Only if this runtime cannot give the entry's values either."""
    entry = name.split("/")[0].partition(".")[2]
    return entry in NO_BACKPORT or refusals.may_refuse(RUNTIME.release, entry)


def failures(results):
    assert any(name.startswith("effects.written/") for name in results)
    return [
        f"{name}: {result['verdict']}: {result['detail']}"
        for name, result in results.items()
        if result["verdict"] != "match"
        and not (result["verdict"] == "refused" and may_be_refused(name))
    ]


def test_with_the_dropin(cases):
    expect_none(failures(RUNTIME.replay(cases)))


def test_converted(cases, tmp_path):
    convert_cases(RUNTIME, cases, tmp_path)
    expect_none(failures(RUNTIME.stock().replay(tmp_path)))
