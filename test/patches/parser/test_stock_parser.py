"""The series' GoogleTest cases on a stock LibTorch up to 1.8, with no drop-in."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest


def run_cases(folder, **variables):
    """Give the failure text of each case, empty for one that passed."""
    report = folder / "report.json"
    process = subprocess.run(
        [os.environ["NONE_TYPE_TESTS"], f"--gtest_output=json:{report}"],
        # Switched off in case the LibTorch under test has the drop-in installed.
        env={**os.environ, "LIBTORCH_COMPAT": "off", **variables},
        capture_output=True,
        text=True,
        check=False,
    )
    assert report.exists(), process.stdout + process.stderr
    cases = {
        f"{suite['name']}.{case['name']}": "".join(f["failure"] for f in case.get("failures", []))
        for suite in json.loads(report.read_text())["testsuites"]
        for case in suite["testsuite"]
    }
    source = Path(__file__).with_name("jit_none_type") / "test_none_type.cpp"
    assert len(cases) == source.read_text().count("\nTEST(")
    return cases


def test_every_none_type_case_fails_on_stock(tmp_path):
    for name, failure in run_cases(tmp_path).items():
        if name.startswith("NoneTypeTest."):
            assert "Unknown type name 'NoneType'" in failure, name
        else:
            assert not failure, name


def test_all_pass_with_the_parser_patch_alone(tmp_path):
    command = [os.environ["NM"], "--no-sort", os.environ["LIBTORCH_CPU"]]
    symbols = subprocess.run(command, capture_output=True, check=False).stdout
    function = re.search(
        rb"(?m)^(\w+) [tT] _ZN5torch3jit18string_to_type_lut(B5cxx11)?Ev\n", symbols
    )
    if not function:
        pytest.skip("this libtorch_cpu.so is stripped, so the parser's table cannot be found")
    # LD_PRELOAD splits its value at spaces; LD_LIBRARY_PATH does not.
    graft = Path(os.environ["GRAFT"])
    search_path = [str(graft.parent), os.environ.get("LD_LIBRARY_PATH")]
    cases = run_cases(
        tmp_path,
        LD_PRELOAD=graft.name,
        LD_LIBRARY_PATH=os.pathsep.join(filter(None, search_path)),
        TYPE_TABLE_OFFSET=function[1].decode(),
    )
    assert {name: failure for name, failure in cases.items() if failure} == {}
