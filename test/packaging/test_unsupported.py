"""Configuring stops with a message that says what to do instead."""

from pathlib import Path

REPO = Path(__file__).parents[2]


def test_release_that_is_too_new(configure, tmp_path):
    root = tmp_path / "libtorch"
    (root / "lib/cmake/Torch").mkdir(parents=True)
    (root / "lib/libtorch.so").touch()
    (root / "lib/cmake/Torch/TorchConfigVersion.cmake").write_text('set(PACKAGE_VERSION "2.99.0")')
    output = configure(REPO, [root], status=1)
    assert "This is LibTorch 2.99" in output
    assert "update libtorch-compat" in output


def test_other_processor(configure, libtorch):
    target = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=ppc64le"]
    output = configure(REPO, [libtorch], *target, status=1)
    assert "Linux on ppc64le" in output
    assert "torch-compat convert" in output
