"""Configuring stops with a message that says what to do instead."""

from pathlib import Path

REPO = Path(__file__).parents[2]


def test_release_that_is_too_new(configure, libtorch_of):
    output = configure(REPO, [libtorch_of("2.10")], status=1)
    assert "This is LibTorch 2.10" in output
    assert "tools/apply-patches" in output


def test_other_processor(configure, libtorch):
    target = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=ppc64le"]
    output = configure(REPO, [libtorch], *target, status=1)
    assert "Linux on ppc64le" in output
    assert "torch-compat convert" in output
