"""Writes, views and random numbers reach the optimizer, with the drop-in and once converted."""

import exports
import pytest
import refusals
from converting import convert_cases
from running import runtime_under_test
from tier import FULL, QUICK, expect_none

RUNTIME = runtime_under_test()
pytestmark = pytest.mark.quick


@pytest.fixture(scope="module")
def cases():
    return exports.effects(QUICK, FULL)


def failures(results):
    """An entry may be refused only if this runtime cannot give its values either."""
    assert any(name.startswith("effects.written/") for name in results)
    return [
        f"{name}: {result['verdict']}: {result['detail']}"
        for name, result in results.items()
        if result["verdict"] != "match"
        and not (
            result["verdict"] == "refused"
            and refusals.may_refuse(RUNTIME.release, name.split("/")[0].partition(".")[2])
        )
    ]


def test_with_the_dropin(cases):
    expect_none(failures(RUNTIME.replay(cases)))


def test_converted(cases, tmp_path):
    convert_cases(RUNTIME, cases, tmp_path)
    expect_none(failures(RUNTIME.stock().replay(tmp_path)))
