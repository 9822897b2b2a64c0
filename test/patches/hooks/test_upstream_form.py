"""The hook patch as upstream would receive it, on the newest release's real files."""

import os
import shutil
import sys

import pytest
from installs import ROOT, Install, jit_sources, output_of, releases

PATCH = ROOT / "patches/0003-scriptmodule-backward-hooks.patch"
TEST_FILE = "test/jit/test_backward_hooks.py"


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    return Install(releases()[-1], tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="module")
def checkout(install, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(
        install.original / "jit", folder / "torch/jit", ignore=shutil.ignore_patterns("*.pyc")
    )
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    for arguments in (
        ["init"],
        ["add", "."],
        ["commit", "-m", "Release"],
        ["am", "--whitespace=error", PATCH],
    ):
        output_of(*git, *arguments, env=environment)
    return folder


def test_its_own_test_fails_before_and_passes_after(install, checkout):
    def run():
        return install.python("-m", "unittest", "test_backward_hooks", cwd=checkout / "test/jit")

    before = run()
    assert "Could not cast attribute '_is_full_backward_hook'" in before.stderr, before.stderr
    install.apply_patches()
    assert jit_sources(install.folder / "torch") == jit_sources(checkout / "torch")
    after = run()
    assert after.returncode == 0 and "Ran 6 tests" in after.stderr, after.stderr


def test_formatted_as_upstream_formats(checkout):
    # Upstream's formatter is ruff's, with the default line length of 88.
    files = [TEST_FILE, "torch/jit/_script.py", "torch/jit/_trace.py"]
    ruff = [sys.executable, "-m", "ruff"]
    output_of(*ruff, "format", "--isolated", "--check", *files, cwd=checkout)
    output_of(*ruff, "check", "--isolated", "--select=E,F,W,B,UP", TEST_FILE, cwd=checkout)
    assert (checkout / TEST_FILE).read_text().startswith('# Owner(s): ["oncall: jit"]\n')
