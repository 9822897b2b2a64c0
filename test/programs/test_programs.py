"""The regressions and the programs of a seed, on the runtime of this build."""

import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import suite
from exporting import joined
from recording import read_all, recordings_in, write_recording
from running import runtime_under_test
from tier import ONLY, QUICK, expect_none, summarize

RUNTIME = runtime_under_test()
SEED = int(os.environ.get("COMPAT_SEED", 0))
COUNT = int(os.environ.get("COMPAT_COUNT", 50 if QUICK else 250))
# Stock cannot load the exporter's archives, so it compiles their source to show the fault.
WRONG_ON_STOCK = {
    "dropout_that_is_off": ["1.6", "1.7", "1.8", "1.9", "1.10"],
    "write_before_chunks_are_read": ["1.6", "1.7", "1.8", "1.9", "1.10"],
    "write_through_to": ["1.6", "1.7", "1.8"],
    "read_that_both_branches_share": ["1.11"],
    "write_after_a_loop_that_never_ran": [RUNTIME.release],
    "write_to_a_computed_view": ["1.6", "1.7"],
    "shape_after_two_transposes": ["1.6", "1.7", "1.10", "1.13"],
    "rank_of_nonzero": ["1.6"],
    "booleans_times_one": ["1.11", "1.12", "1.13"],
}


@pytest.fixture(scope="module")
def programs():
    folder = joined([suite.regressions(ONLY), suite.generated(SEED, COUNT, ONLY)])
    assert recordings_in(folder), f"no program has a name that matches {ONLY}"
    return folder


def judge(programs, results, route):
    if "COMPAT_SEED" in os.environ:
        calls = Counter(result["verdict"] for result in results.values())
        summarize(f"Seed {SEED} on {RUNTIME.release}, {route}: {dict(calls)}")
    expect_none(suite.failures(programs, RUNTIME, results))


@pytest.mark.quick
def test_right_with_the_dropin(programs):
    judge(programs, RUNTIME.replay(programs, suite.RUNS), "with the drop-in")


@pytest.mark.quick
def test_right_when_converted(programs):
    judge(programs, suite.replay_converted(RUNTIME, programs), "converted")


def test_regressions_in_a_program_with_the_swapped_library(tmp_path):
    """The other tests preload it into Python. Only Python compares gradients and writes."""
    build = Path(os.environ["COMPAT_BUILD_DIR"])
    for _, program in read_all(suite.regressions(ONLY)):
        program.extra_files = {"needs_autograd": ""}  # Some call autograd.grad themselves.
        for case in program.cases:
            case.gradients, case.changed = {}, {}
        (tmp_path / "model.pt").write_bytes(program.archive)
        write_recording(tmp_path, "model", [program])
        command = [build / "swapped/run", build / "bin/replay_model", tmp_path]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.stdout.endswith("match\n"), program.cases[0].name + done.stdout + done.stderr


@pytest.mark.quick
def test_folding_that_depends_on_addresses():
    """Which constants 1.6 folds differs from one process to the next."""
    name = "regressions/items_of_a_constant/scripted"
    program = suite.regressions("items_of_a_constant")
    for _ in range(20 if RUNTIME.release == "1.6" else 1):
        assert RUNTIME.replay(program, names=[name])[name]["verdict"] == "match"


@pytest.mark.quick
def test_the_faults_are_real():
    names = [
        f"regressions/{name}/scripted"
        for name, releases in WRONG_ON_STOCK.items()
        if RUNTIME.release in releases
    ]
    results = RUNTIME.stock().replay(suite.regressions(), "--in-process", names=names)
    assert names
    assert {name: results[name]["verdict"] for name in names} == dict.fromkeys(names, "wrong")
