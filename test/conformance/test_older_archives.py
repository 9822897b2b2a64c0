"""An archive keeps its exporter's meanings and operators on the releases after that exporter."""

import dataclasses
import functools
import io
import re
import zipfile

import checks
import exports
import pytest
from converting import convert_cases
from exporting import export, joined
from recording import read_all, write_recording
from registry import operators_of, read_uses
from running import NEWEST, Runtime, before, release_order, runtime_under_test
from tier import FULL, QUICK, expect_none

RUNTIME = runtime_under_test()
KINDS = ("older_meaning", "older_subgradient")
ALL_EXPORTERS = ("1.7",) if QUICK else ("1.6", "1.7", "1.9", "1.12")[: 4 if FULL else 3]
EXPORTERS = [each for each in ALL_EXPORTERS if release_order(each) < release_order(RUNTIME.release)]
# The old result was a bug, or one of several valid ones, so the newer one stands.
NEWER_STANDS = re.compile(
    "|".join(
        [
            r">>|<<|atan2\(f, f64|digamma|round\(float|randint|ldexp|\.trace\(\)",
            r"clamp\(2.0, 1.0|clamp_\(2.0, 1.0|u8.clamp(_min)?\(-1",  # Crossed or wrapped bounds.
            r"ties\.(arg|median)|unique",
        ]
    )
)


@functools.lru_cache(None)
def cases_of(exporter):
    removed = export(exporter, exports.HERE / "export_removed.py")
    changed = exports.reexported(exports.matching("^written"), exporter, operators_of(*KINDS))
    return joined([removed, changed])


def failures(results, is_excused=lambda name, result: False):
    assert any(name.startswith("removed/") for name in results)
    return [
        f"{name}: {result['verdict']}: {result['detail']}"
        for name, result in checks.with_valid_results(results).items()
        if result["verdict"] != "match"
        and not (result["verdict"] == "wrong" and NEWER_STANDS.search(name))
        and not is_excused(name, result)
    ]


@functools.lru_cache(None)
def stated(exporter):
    return RUNTIME.replay(cases_of(exporter), LIBTORCH_COMPAT_EXPORTER=exporter)


if EXPORTERS:

    @pytest.mark.quick
    @pytest.mark.parametrize("exporter", EXPORTERS)
    def test_with_the_exporter_stated(exporter):
        expect_none(failures(stated(exporter)))

    @pytest.mark.quick
    @pytest.mark.parametrize("exporter", EXPORTERS)
    def test_with_nothing_set(exporter):
        """Those from 1.9 on do not show their release, so a call may raise."""

        def is_excused(name, result):
            is_vague = release_order(exporter) >= (1, 9)
            return checks.KINKS in name or (is_vague and checks.is_unsettled(result))

        expect_none(failures(RUNTIME.replay(cases_of(exporter)), is_excused))

    @pytest.mark.quick
    @pytest.mark.parametrize("exporter", EXPORTERS)
    def test_converted(exporter, tmp_path):
        convert_cases(RUNTIME, cases_of(exporter), tmp_path, LIBTORCH_COMPAT_EXPORTER=exporter)
        expect_none(failures(RUNTIME.stock().replay(tmp_path)))


if release_order(RUNTIME.release) >= (2, 1) and not QUICK:

    def test_each_older_meaning_is_reached():
        used = set().union(*(checks.reached(stated(each)) for each in EXPORTERS))
        needed = {
            use.function
            for use in read_uses()
            if use.kind in KINDS and release_order(use.fixed_in) <= release_order(RUNTIME.release)
        }
        expect_none(sorted(needed - used))


@before("1.13")
@pytest.mark.parametrize("is_stated", [True, False])
def test_converted_for_its_own_release_on_the_newest(tmp_path, is_stated):
    own = {"LIBTORCH_COMPAT_EXPORTER": RUNTIME.release} if is_stated else {}
    convert_cases(RUNTIME, cases_of(RUNTIME.release), tmp_path, **own)

    def is_excused(name, result):
        return not is_stated and (checks.KINKS in name or checks.is_unsettled(result))

    expect_none(failures(Runtime(NEWEST).replay(tmp_path), is_excused))


@before("1.13")
def test_an_archive_in_version_2_of_the_format_can_be_converted_again(tmp_path):
    """It may have an upgrader that has since been retired."""
    once, aged, twice = (tmp_path / name for name in ("once", "aged", "twice"))
    convert_cases(RUNTIME, export(RUNTIME.release, exports.HERE / "export_removed.py"), once)
    (program,) = [each for _, each in read_all(once) if "torch.qr" in each.cases[0].name]
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(program.archive)) as new, zipfile.ZipFile(file, "w") as old:
        for name in new.namelist():
            if not name.endswith("libtorch_compat/format"):
                old.writestr(name, new.read(name).replace(b"qr_2", b"qr_0"))
    write_recording(aged, "removed", [dataclasses.replace(program, archive=file.getvalue())])
    convert_cases(RUNTIME, aged, twice)
    expect_none(failures(RUNTIME.stock().replay(twice)))
