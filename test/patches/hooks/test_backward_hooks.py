"""Backward hooks on real installs, before and after the series is applied."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from installs import Install, jit_sources, releases, version

KINDS = ("plain", "script_method", "traced")


def for_each_kind(*names):
    return [f"{name}-{kind}" for name in names for kind in KINDS]


FIXED = for_each_kind(
    "full_hook_sees_gradients",
    "full_hook_replaces_gradients",
    "legacy_hook_fires_once",
    "remove",
    "pre_hooks_with_full_hook",
    "mixing_raises",
    "nothing_leaks",
    "save_and_load",
) + ["registered_in_init-plain", "registered_in_init-script_method"]
UNCHANGED = for_each_kind(
    "archive_code", "deepcopy", "other_attributes", "still_refused", "pre_hooks_alone"
)


def run_cases(install):
    output = install.folder / "results.json"
    process = install.python(Path(__file__).with_name("cases.py"), output)
    assert process.returncode == 0, process.stderr
    results = json.loads(output.read_text())
    assert Path(results.pop("torch")) == install.folder / "torch/jit/__init__.py"
    assert set(results) == {*FIXED, *UNCHANGED}
    return results


@pytest.fixture(scope="module", params=releases())
def runs(request, tmp_path_factory):
    install = Install(request.param, tmp_path_factory.mktemp("site packages"))
    sources = jit_sources(install.original)
    unpatched = run_cases(install)
    install.apply_patches()
    patched = run_cases(install)
    return SimpleNamespace(install=install, sources=sources, unpatched=unpatched, patched=patched)


@pytest.mark.parametrize("case", FIXED)
@pytest.mark.quick
def test_works_only_with_the_patch(runs, case):
    assert "error" not in runs.patched[case], runs.patched[case]["error"]
    assert "error" in runs.unpatched[case]


@pytest.mark.parametrize("case", UNCHANGED)
def test_is_as_without_the_patch(runs, case):
    assert "error" not in runs.patched[case], runs.patched[case]["error"]
    assert runs.patched[case] == runs.unpatched[case]


@pytest.mark.parametrize(
    "case", for_each_kind("full_hook_sees_gradients", "legacy_hook_fires_once")
)
@pytest.mark.quick
def test_unpatched_symptom_is_the_reported_one(runs, case):
    if case.endswith("traced") or version(runs.install.release) < (1, 12):
        symptom = "the hook fired 0 times"
    else:
        symptom = "Could not cast attribute '_is_full_backward_hook' to type NoneType"
    assert symptom in runs.unpatched[case]["error"]


def test_revert_restores_the_install(runs):
    copy = runs.install.folder / "torch"
    assert jit_sources(runs.install.original) == runs.sources != jit_sources(copy)
    runs.install.apply_patches("--revert")
    assert jit_sources(copy) == runs.sources
