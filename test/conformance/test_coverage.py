"""That the cases cover the backports, and that the harness can tell right from wrong."""

import json
from pathlib import Path

import exports
import numpy as np
import pytest
from compare import value_difference
from left_out import LEFT_OUT
from recording import read_all
from registry import FOLDER, read_uses, without_case
from running import NEWEST, run


@pytest.fixture(scope="module")
def sample():
    return exports.sample()


@pytest.fixture(scope="module")
def operators(sample):
    return {name for _, program in read_all(sample) for name in program.operators}


def test_every_backport_has_a_case(operators):
    missing = [f"{use.file}: {use.operator}" for use in without_case(read_uses(), operators)]
    assert not missing, "Add a line to written_cases.txt for:\n" + "\n".join(missing)


def test_a_backport_without_a_case_is_found(operators, tmp_path):
    (tmp_path / "new.script").write_text(
        '@backport("silu", "novel")\ndef f(self):\n    return self\n'
    )
    assert [use.operator for use in without_case(read_uses(tmp_path), operators)] == ["aten::novel"]


@pytest.mark.parametrize(
    "pattern, parts",
    [
        ("^clamp/int64", ["clamp@int64"]),
        ("^clamp/int64/traced/3$", ["clamp@int64"]),
        ("clamp_m.*gradient_strided", ["clamp_max@float32", "clamp_min@float32"]),
        ("^(abs|cosh)/float32", ["abs@float32", "cosh@float32"]),
        ("^written", []),
    ],
)
def test_a_filter_asks_only_for_its_entries(pattern, parts):
    assert exports.parts_matching(pattern) == parts


def test_the_rules_for_results_hold(tmp_path):
    table, report = tmp_path / "results.txt", tmp_path / "report.json"
    table.write_text(
        (FOLDER.parents[1] / "tables/results.txt").read_text() + "keeps_rank : trace\n"
    )
    run(NEWEST, Path(__file__).with_name("result_rules.py"), table, report)
    found = json.loads(report.read_text())
    assert found["broken"] == ["aten.trace.default: keeps_rank"]
    # No sample calls a private operator, or an alias, by that name.
    assert len(found["unreached"]) <= 25, found["unreached"]


def test_few_entries_are_left_out():
    entries = exports.catalog()["entries"]
    assert set(LEFT_OUT) <= set(entries)
    assert len(LEFT_OUT) <= len(entries) / 10


@pytest.mark.parametrize(
    "right, found, matches",
    [
        ([100.0, 0.0], [100.0, 0.009], True),
        ([100.0, 0.0], [100.0, 0.011], False),
        ([np.inf, 1.0], [np.inf, 1.1], False),
        ([np.inf, np.nan], [np.inf, np.nan], True),
        ([np.inf], [-np.inf], False),
        ([1.0], [np.nan], False),
        ([2**53 + 1], [2**53], False),
    ],
)
def test_what_counts_as_a_match(right, found, matches):
    assert (value_difference(np.array(right), np.array(found)) is None) == matches
