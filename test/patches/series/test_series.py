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


@pytest.fixture
def command(tmp_path):
    """A copy of the command, with a series of its own in tmp_path/patches."""
    shutil.copytree(PATCHES, tmp_path / "patches")
    shutil.copytree(ROOT / "tools/patching", tmp_path / "tools/patching")
    return shutil.copy(COMMAND, tmp_path / "tools")


def test_order_file_lists_the_folder():
    assert sorted(file.name for file in PATCHES.iterdir()) == [*ORDER, "series"]


def test_googletest_patch_holds_the_source_that_ctest_runs(source):
    succeed(source)

    def contents(folder):
        return {file.name: file.read_text() for file in folder.iterdir()}

    ours = contents(ROOT / "test/patches/parser/jit_none_type")
    assert contents(source / GTEST_FOLDER) == ours, "see 'Changing a patch' in docs/patches.md"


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
def test_damaged_series_is_refused(source, command, tmp_path, name, old, new):
    file = tmp_path / "patches" / name
    file.write_text(file.read_text().replace(old, new))
    assert "damaged" in refuse(source, command=command)


def test_a_patch_can_be_replaced_by_format_patch_output(source, command, tmp_path):
    succeed("--commit", make_repository(source))
    for name, commit in ((ORDER[1], "HEAD~"), (ORDER[2], "HEAD")):
        mail = git(source, "format-patch", "-1", "-U1", "--stdout", commit)
        (tmp_path / "patches" / name).write_text(mail + "\n")
    other = make_repository(make_source(tmp_path / "other"))
    succeed("--commit", other, command=command)
    assert snapshot(other) == snapshot(source)
    assert git(other, "log", "--format=%B") == git(source, "log", "--format=%B")


def test_command_parses_as_python_3_6():
    for file in [COMMAND, *(ROOT / "tools/patching").glob("*.py")]:
        assert ast.parse(file.read_text(), feature_version=(3, 6)).body
