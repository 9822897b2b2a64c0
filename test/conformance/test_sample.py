"""A seeded sample of the conformance run, on the runtime of this build."""

import checks
import exports
import extremes
import gpu_costs
import pytest
import refusals
import report
from converting import BACKPORTS, convert_cases
from exports import HERE, reexported
from registry import operators_of
from running import NEWEST, STATED, before, release_order, run, runtime_under_test
from tier import FULL, QUICK, expect_none

RELEASE = runtime_under_test().release
OLDER_EXPORTERS = [
    exporter
    for exporter in (("1.9", "1.13") if FULL else ("1.9",))
    if release_order(RELEASE) < release_order(exporter)
]


@pytest.fixture(scope="module")
def runtime():
    return runtime_under_test()


@pytest.fixture(scope="module")
def sample():
    # Each runtime has another part, so that several together cover more.
    return exports.sample(6 if QUICK else 1, RELEASE)


@pytest.fixture(scope="module")
def part():
    """For the tests that replay each case several times."""
    return exports.sample(1 if FULL else 3, RELEASE)


@pytest.fixture(scope="module")
def results(runtime, sample):
    return checks.replay_by_default(runtime, sample)


@pytest.fixture(scope="module")
def converted(runtime, sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    convert_cases(runtime, sample, folder, *BACKPORTS, **STATED)
    return folder


@pytest.mark.quick
def test_none_wrong_and_none_crashed(results):
    expect_none(checks.wrong_either_way(results))


@pytest.mark.quick
def test_only_the_expected_refusals(results):
    expect_none(refusals.unexpected(RELEASE, checks.settled(results)))


@pytest.mark.quick
def test_backports_compile(results):
    expect_none(checks.broken_backports(results))


@pytest.mark.quick
def test_the_fixes_match_and_need_the_dropin(runtime, sample, results):
    names = [name for name in results if name.startswith("written.fixes/")]
    expect_none(checks.unmatched(results))
    on_stock = report.match_rate(runtime.stock().replay(sample, names=names))
    assert on_stock < 100 or release_order(RELEASE) >= (2, 11)


@before("1.12")
def test_all_match_without_the_optimizer(runtime, sample, results):
    expect_none(checks.lost_without_optimizer(runtime, sample, results))


# These take minutes, so the default tier has them on one runtime of 1.x and one of 2.x.
if RELEASE in ("1.7", "2.1") or FULL:

    @pytest.mark.parametrize("options", [[], ["--in-process"]], ids=["archives", "in_process"])
    def test_own_release_keeps_its_bits(runtime, part, options):
        operators = operators_of("changed", "fix", "refined", "gradient", "faster")
        expect_none(checks.harm(runtime, reexported(part, RELEASE, operators), *options))

    def test_converted_backports_run_on_stock(runtime, sample, converted):
        expect_none(checks.lost_by_converting(runtime, sample, converted))


if OLDER_EXPORTERS:

    @pytest.mark.parametrize("exporter", OLDER_EXPORTERS)
    def test_changed_meanings_from_older_exporter(runtime, part, exporter):
        expect_none(checks.older_exporter(runtime, part, exporter))


# The backports of later runtimes are nearly all among those of 1.7.
if RELEASE == "1.7" or FULL:

    def test_backports_on_the_fake_gpu(converted):
        results = gpu_costs.on_fake_gpu(converted)
        expect_none(gpu_costs.failures(results) + gpu_costs.over_budget(results))
        # From 2.1 on, autocast stays the runtime's own.
        autocast = ['autocast("cuda"):; > y'] if release_order(RELEASE) < (2, 1) else []
        for never_skipped in ("written.detection/", "written.graphs/", *autocast):
            verdicts = {r["verdict"] for name, r in results.items() if never_skipped in name}
            assert verdicts == {"match"}

    @before(NEWEST)
    def test_backports_in_float_and_half_on_the_cpu(converted):
        run(NEWEST, HERE / "device_check.py", converted, "--device=cpu")


def test_far_from_zero(runtime):
    cases = exports.far_from_zero(FULL)
    results = checks.replay_by_default(runtime, cases, f"--tolerance={extremes.TOLERANCE}")
    norms = [each for name, each in results.items() if name.startswith("nn.functional.layer_norm/")]
    assert {each["verdict"] for each in norms} == {"match"}
    expect_none(checks.wrong_either_way(results))
