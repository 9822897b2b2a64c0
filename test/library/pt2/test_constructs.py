"""Each construct gives the eager model's results, and rejects what it was not exported for."""

from pathlib import Path

import pytest
from converting import convert_cases
from running import runtime_under_test

RUNTIME = runtime_under_test()
# A model may keep state, so the recording itself repeats the calls.
ONCE = "--runs=1"


def problems(results):
    found = []
    for name, result in results.items():
        message = name.partition("/rejected: ")[2]
        if (
            result["verdict"] != ("refused" if message else "match")
            or message not in result["detail"]
        ):
            found.append(f"{name}: {result['verdict']}: {result['detail']}")
    return found


@pytest.mark.quick
def test_with_the_dropin(constructs):
    results = RUNTIME.replay(constructs, ONCE)
    assert len(results) > 200
    assert not problems(results), "\n".join(problems(results))


def test_converted(constructs, tmp_path):
    convert_cases(RUNTIME, constructs, tmp_path)
    results = RUNTIME.stock().replay(tmp_path, ONCE)
    assert len(results) > 200
    assert not problems(results), "\n".join(problems(results))


def test_stock_loads_none(newest):
    verdicts = {result["verdict"] for result in RUNTIME.stock().replay(newest, ONCE).values()}
    assert verdicts == {"refused"}


def test_the_module_looks_like_the_original(constructs):
    RUNTIME.run(Path(__file__).with_name("inspect_module.py"), constructs)
