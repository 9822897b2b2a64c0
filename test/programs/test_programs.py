"""The regressions and a quick seed, on the runtime of this build."""

import pytest
import suite
from running import runtime_under_test

RUNTIME = runtime_under_test()
QUICK_SEED, QUICK_COUNT = 0, 250
# Stock cannot load the exporter's archives, so it compiles their source to show the fault.
WRONG_ON_STOCK = {
    "dropout_that_is_off": ["1.6", "1.7", "1.8", "1.9", "1.10"],
    "write_before_chunks_are_read": ["1.6", "1.7", "1.8", "1.9", "1.10"],
    "write_through_to": ["1.6", "1.7", "1.8"],
    "read_that_both_branches_share": ["1.11"],
    "write_after_a_loop_that_never_ran": [RUNTIME.release],
    "write_to_a_computed_view": ["1.6", "1.7"],
    "rank_of_nonzero": ["1.6"],
    "booleans_times_one": ["1.11", "1.12", "1.13"],
}


@pytest.fixture(scope="module", params=["regressions", "generated"])
def programs(request):
    if request.param == "regressions":
        return suite.regressions()
    return suite.generated(QUICK_SEED, QUICK_COUNT)


def test_right_with_the_dropin(programs):
    found = suite.failures(programs, RUNTIME, RUNTIME.replay(programs, suite.RUNS))
    assert not found, "\n".join(found)


def test_right_when_converted(programs):
    found = suite.failures(programs, RUNTIME, suite.replay_converted(RUNTIME, programs))
    assert not found, "\n".join(found)


def test_folding_that_depends_on_addresses():
    """Which constants 1.6 folds differs from one process to the next."""
    name = "regressions/items_of_a_constant/scripted"
    for _ in range(20 if RUNTIME.release == "1.6" else 1):
        assert RUNTIME.replay(suite.regressions(), names=[name])[name]["verdict"] == "match"


def test_the_faults_are_real():
    names = [
        f"regressions/{name}/scripted"
        for name, releases in WRONG_ON_STOCK.items()
        if RUNTIME.release in releases
    ]
    results = RUNTIME.stock().replay(suite.regressions(), "--in-process", names=names)
    assert names
    assert {name: results[name]["verdict"] for name in names} == dict.fromkeys(names, "wrong")
