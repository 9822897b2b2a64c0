"""Every case, on the runtime of this build. write_page.py joins the results of several."""

import json
import os

import checks
import exports
import extremes
import pytest
import refusals
import report
from converting import BACKPORTS, convert_cases
from running import STATED, Runtime, before, release_order, runtime_under_test
from tier import expect_none, summarize
from write_page import FAR, GRADIENT_TARGETS, REACHED, RESULTS

RELEASE = runtime_under_test().release
BUILD = runtime_under_test().dropin.parents[1]
OLDER_EXPORTERS = [each for each in ("1.9", "1.13") if release_order(RELEASE) < release_order(each)]


@pytest.fixture(scope="module")
def runtime():
    """Notes the functions that any replay reaches, since some serve only older exporters."""
    reached = set()

    class Watched(Runtime):
        def replay(self, *arguments, **options):
            results = super().replay(*arguments, **options)
            reached.update(checks.reached(results))
            return results

    yield Watched(RELEASE, runtime_under_test().dropin)
    (BUILD / REACHED).write_text(json.dumps(sorted(reached)))


@pytest.fixture(scope="module")
def cases():
    return exports.everything()


@pytest.fixture(scope="module")
def sample():
    return exports.sample()


@pytest.fixture(scope="module")
def results(runtime, cases):
    results = checks.replay_by_default(runtime, cases)
    (BUILD / RESULTS).write_text(json.dumps(results, indent=0))
    summarize(report.totals({RELEASE: report.of_opinfo(results)}))
    summarize(f"Each verdict is in {BUILD / RESULTS}")
    return results


def test_none_wrong_and_none_crashed(results):
    expect_none(
        checks.wrong_either_way(results)
        + checks.broken_backports(results)
        + checks.unmatched(results)
    )


def test_the_refusals_are_the_expected_ones(results):
    if os.environ.get("COMPAT_ACCEPT"):
        refusals.accept({RELEASE: checks.settled(results)})
    expect_none(
        refusals.unexpected(RELEASE, checks.settled(results))
        + refusals.outdated(RELEASE, checks.settled(results))
    )


if RELEASE in GRADIENT_TARGETS:

    def test_enough_gradients_match(results):
        assert report.match_rate(report.of_gradients(results)) >= GRADIENT_TARGETS[RELEASE]


@before("1.12")
def test_all_match_without_the_optimizer(runtime, cases, results):
    expect_none(checks.lost_without_optimizer(runtime, cases, results))


@pytest.mark.parametrize("options", [[], ["--in-process"]], ids=["archives", "in_process"])
def test_own_release_keeps_its_bits(runtime, sample, options):
    expect_none(checks.harm(runtime, exports.reexported(sample, RELEASE), *options))


if OLDER_EXPORTERS:

    @pytest.mark.parametrize("exporter", OLDER_EXPORTERS)
    def test_changed_meanings_from_older_exporter(runtime, sample, exporter):
        expect_none(checks.older_exporter(runtime, sample, exporter))


def test_converted_backports_run_on_stock(runtime, sample, tmp_path):
    convert_cases(runtime, sample, tmp_path, *BACKPORTS, **STATED)
    expect_none(checks.lost_by_converting(runtime, sample, tmp_path))


def test_far_from_zero(runtime):
    cases = exports.far_from_zero(True)
    results = checks.replay_by_default(runtime, cases, f"--tolerance={extremes.TOLERANCE}")
    (BUILD / FAR).write_text(json.dumps(results))
    norms = [each for name, each in results.items() if name.startswith("nn.functional.layer_norm/")]
    assert {each["verdict"] for each in norms} == {"match"}
    expect_none(checks.wrong_either_way(results))
