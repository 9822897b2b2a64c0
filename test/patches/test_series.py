"""The patch files themselves."""

import ast
import re
import shutil
import subprocess

import pytest
from trees import (
    COMMAND,
    GTEST_FOLDER,
    PATCHES,
    ROOT,
    git,
    make_repository,
    make_source,
    refuse,
    snapshot,
    succeed,
)

ORDER = re.findall(r"^[^#\s]+", (PATCHES / "series").read_text(), re.MULTILINE)


def test_order_file_lists_the_folder():
    assert sorted(file.name for file in PATCHES.iterdir()) == [*ORDER, "series"]


def test_googletest_patch_holds_the_source_that_ctest_runs(source):
    succeed(source)

    def contents(root):
        return {file.name: file.read_text() for file in (root / GTEST_FOLDER).iterdir()}

    assert contents(source) == contents(ROOT), "see 'Changing a patch' in docs/patches.md"


def test_git_gives_the_same_tree_as_the_command(source, tmp_path):
    by_git = make_repository(make_source(tmp_path / "by git"))
    git(by_git, "apply", "--index", "--unidiff-zero", "--whitespace=error", PATCHES / ORDER[0])
    git(by_git, "commit", "-m", "Parser")
    git(by_git, "am", "--whitespace=error", *(PATCHES / name for name in ORDER[1:]))
    succeed(source)
    assert snapshot(source) == snapshot(by_git)


def test_git_am_rejects_the_patch_that_it_would_misplace(source):
    before = snapshot(make_repository(source))
    with pytest.raises(subprocess.CalledProcessError):
        git(source, "am", PATCHES / ORDER[0])
    assert snapshot(source) == before


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (ORDER[0], "Follows:", "Once:"),
        (ORDER[0], "+9 @@", "+9,2 @@"),
        (ORDER[2], "\n---\n", "\n"),
        ("series", "1.6-1.8", "1.6"),
        ("series", "source,installed", "wheel"),
    ],
)
def test_damaged_series_is_refused(source, tmp_path, name, old, new):
    shutil.copytree(PATCHES, tmp_path / "patches")
    shutil.copytree(ROOT / "tools/patching", tmp_path / "tools/patching")
    command = shutil.copy(COMMAND, tmp_path / "tools")
    file = tmp_path / "patches" / name
    file.write_text(file.read_text().replace(old, new))
    assert "damaged" in refuse(source, command=command)


def test_command_parses_as_python_3_6():
    for file in [COMMAND, *(ROOT / "tools/patching").glob("*.py")]:
        assert ast.parse(file.read_text(), feature_version=(3, 6)).body
