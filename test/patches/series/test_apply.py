"""Which patches a tree gets, and what is refused."""

import re

import pytest
from trees import (
    COMMAND,
    ENTRY,
    GTEST_FOLDER,
    HOOK_TEST,
    SCRIPT,
    TABLE,
    TRACE,
    changed_files,
    git,
    make_installed,
    make_repository,
    make_source,
    refuse,
    run,
    snapshot,
    succeed,
    write,
)

PARSER = {TABLE, f"{GTEST_FOLDER}/CMakeLists.txt", f"{GTEST_FOLDER}/test_none_type.cpp"}
HOOKS = {SCRIPT, TRACE}


@pytest.mark.parametrize(
    ("make", "version", "expected"),
    [
        (make_source, "1.6.0a0", PARSER),
        (make_source, "1.7.1", PARSER),
        (make_source, "1.8.0a0", {*PARSER, *HOOKS, HOOK_TEST}),
        (make_source, "1.9.0a0", {*HOOKS, HOOK_TEST}),
        (make_source, "1.10.0a0", {*HOOKS, HOOK_TEST}),
        (make_source, "2.16.0a0", {*HOOKS, HOOK_TEST}),
        (make_installed, "1.7.1.post2", set()),
        (make_installed, "1.8.1+cu111", HOOKS),
        (make_installed, "2.1.0a0+git7bcf7da", HOOKS),
    ],
)
def test_check_apply_and_revert_twice(tmp_path, make, version, expected):
    tree = make(tmp_path / "a tree", version)
    original = snapshot(tree)
    assert ("would apply" in succeed("--check", tree)) == bool(expected)
    assert snapshot(tree) == original

    succeed(tree)
    patched = snapshot(tree)
    assert changed_files(original, patched) == expected
    assert ("already applied" in succeed(tree)) == bool(expected)
    assert ("would revert" in succeed("--check", "--revert", tree)) == bool(expected)
    assert snapshot(tree) == patched

    for _ in range(2):
        succeed("--revert", tree)
        assert snapshot(tree) == original


@pytest.mark.parametrize("options", [[], ["--check"], ["--revert"]])
@pytest.mark.parametrize(
    ("make", "version", "reasons"),
    [
        (make_source, "1.7.0a0", {"0003": "it is for PyTorch 1.8 to 1.13 and 2.0 to 2.16"}),
        (make_source, "1.8.0a0", {}),
        (make_source, "2.1.0", dict.fromkeys(["0001", "0002"], "it is for PyTorch 1.6 to 1.8")),
        (make_installed, "1.8.1", dict.fromkeys(["0001", "0002"], "it is only for source trees")),
    ],
)
def test_says_which_patches_it_skipped_and_why(tmp_path, options, make, version, reasons):
    output = succeed(*options, make(tmp_path / "tree", version))
    assert dict(re.findall(r"skipped: (\d+)\S+ \((.*)\)", output)) == reasons


def test_entry_goes_after_line_8(source):
    lines = (source / TABLE).read_text().splitlines()
    succeed(source)
    assert (source / TABLE).read_text().splitlines() == [*lines[:8], ENTRY, *lines[8:]]


def test_old_install_is_pointed_to_the_drop_in(tmp_path):
    assert "drop-in" in succeed(make_installed(tmp_path, "1.7.1"))


def test_built_checkout_counts_as_source(source):
    assert "1.8.0a0, source" in succeed(make_installed(source, "1.8.1"))


def test_stray_version_file_in_site_packages_is_ignored(installed):
    write(installed / "version.txt", "1.7.0\n")
    (installed / "torch-2.14.1.dist-info").mkdir()
    assert "2.14.1, installed" in succeed(installed)


def test_tree_inside_another_repository(source):
    outer = make_repository(source.parent)
    succeed(".", cwd=source)
    assert ENTRY in (source / TABLE).read_text()
    assert git(outer, "diff", "--cached") == ""


def test_runs_through_a_link_and_without_git(installed, tmp_path):
    (tmp_path / "link").symlink_to(COMMAND)
    assert "applied" in succeed(installed, command=tmp_path / "link", env={"PATH": "", "LANG": "C"})


def test_crlf_and_other_encodings_survive(source):
    file = source / SCRIPT
    file.write_bytes(b"# caf\xe9 \x0c\r\n" + file.read_bytes().replace(b"\n", b"\r\n"))
    original = snapshot(source)
    succeed(source)
    assert b"_is_full_backward_hook" in file.read_bytes()
    assert file.read_bytes().count(b"\n") == file.read_bytes().count(b"\r\n")
    succeed("--revert", source)
    assert snapshot(source) == original


@pytest.mark.parametrize("make", [make_source, make_installed])
@pytest.mark.parametrize("version", ["1.5.1", "1.14.0a0", "2.99.0", "11.8.0", "", "nightly"])
def test_unknown_version(tmp_path, make, version):
    message = refuse(make(tmp_path, version))
    assert "unknown version" in message or "names no version" in message
    assert version in message


@pytest.mark.parametrize(
    ("path", "edit", "complaint"),
    [
        (TABLE, lambda text: "\n" + text, "line 8"),
        (TABLE, lambda text: "", "line 8"),
        (TRACE, lambda text: text.replace("value", "val"), "exactly once"),
        (TRACE, lambda text: text * 2, "exactly once"),
        (SCRIPT, lambda text: text.replace("get_modules", "modules"), "exactly once"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--check"]])
def test_one_mismatch_stops_all_patches(source, path, edit, complaint, options):
    write(source / path, edit((source / path).read_text()))
    message = refuse(source, *options)
    assert path in message and complaint in message


def test_missing_file(source):
    (source / TRACE).unlink()
    assert f"{TRACE} is missing" in refuse(source)


def test_users_file_is_neither_overwritten_nor_deleted(source):
    succeed(source)
    write(source / HOOK_TEST, "# mine\n")
    assert HOOK_TEST in refuse(source)
    assert HOOK_TEST in refuse(source, "--revert")


def test_revert_keeps_other_edits(installed):
    original = (installed / SCRIPT).read_text()
    succeed(installed)
    write(installed / SCRIPT, "# mine\n" + (installed / SCRIPT).read_text())
    succeed("--revert", installed)
    assert (installed / SCRIPT).read_text() == "# mine\n" + original


def test_half_patched_file(installed):
    succeed(installed)
    text = (installed / SCRIPT).read_text()
    guard = text[text.index("if name !=") : text.index("delattr")]
    write(installed / SCRIPT, text.replace(guard, ""))
    assert "only a part" in refuse(installed)


def test_wrong_folder_gets_advice(tmp_path):
    packages = make_installed(tmp_path / "env/lib/python3.9/site-packages")
    assert f"above it: {packages}" in refuse(packages / "torch")
    assert f"holds torch/: {packages}" in refuse(tmp_path / "env")
    write(tmp_path / "libtorch/build-version", "1.7.1\n")
    assert "drop-in" in refuse(tmp_path / "libtorch")
    assert "version.txt" in refuse(tmp_path)
    assert "not a folder" in refuse(tmp_path / "absent")


@pytest.mark.parametrize("arguments", [[], [""], ["--force", "."]])
def test_wrong_usage(source, arguments):
    assert run(*arguments, cwd=source).returncode == 2
