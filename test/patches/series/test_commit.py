"""The --commit option."""

import pytest
from trees import (
    SCRIPT,
    TABLE,
    git,
    make_repository,
    make_source,
    refuse,
    snapshot,
    succeed,
    write,
)

SUBJECTS = [
    "Release",
    "Accept NoneType in the TorchScript type parser",
    "Test that the type parser accepts NoneType",
    "Make backward hooks work on ScriptModule",
]


@pytest.fixture
def repository(source):
    return make_repository(source)


def subjects(tree):
    return git(tree, "log", "--reverse", "--format=%s").splitlines()


def test_one_commit_for_each_patch(repository):
    assert "would apply and commit" in succeed("--check", "--commit", repository)
    assert subjects(repository) == ["Release"]
    for _ in range(2):
        succeed("--commit", repository)
        assert subjects(repository) == SUBJECTS
        assert git(repository, "status", "--porcelain") == ""
    assert git(repository, "show", "--format=", "--name-only", "HEAD~2") == TABLE
    messages = git(repository, "log", "--format=%b")
    assert "pytorch/vision#4887" in messages and "pytorch/pytorch#181473" in messages
    assert "Follows:" not in messages and "From:" not in messages


def test_format_patch_gives_a_series_that_git_am_takes(repository, tmp_path):
    succeed("--commit", repository)
    mails = git(repository, "format-patch", "-3", "-o", tmp_path / "mail").splitlines()
    other = make_repository(make_source(tmp_path / "other"))
    git(other, "am", *mails)
    assert snapshot(other) == snapshot(repository)


def test_commits_what_was_applied_earlier(repository):
    succeed(repository)
    succeed("--commit", repository)
    assert subjects(repository) == SUBJECTS
    assert git(repository, "status", "--porcelain") == ""


def test_revert_adds_commits(repository):
    original = snapshot(repository)
    succeed("--commit", repository)
    succeed("--revert", "--commit", repository)
    assert subjects(repository)[4:] == [f'Revert "{text}"' for text in SUBJECTS[:0:-1]]
    assert snapshot(repository) == original
    assert git(repository, "status", "--porcelain") == ""


def test_other_work_stays_uncommitted(repository):
    write(repository / "staged.txt", "mine\n")
    git(repository, "add", "staged.txt")
    write(repository / "version.txt", "1.8.1\n")
    succeed("--commit", repository)
    assert git(repository, "status", "--porcelain") == "A  staged.txt\n M version.txt"


def test_linked_worktree_with_detached_head_and_crlf(repository, tmp_path):
    git(repository, "config", "core.autocrlf", "true")
    git(repository, "worktree", "add", "--detach", tmp_path / "linked")
    succeed("--commit", tmp_path / "linked")
    assert subjects(tmp_path / "linked") == SUBJECTS
    assert git(tmp_path / "linked", "status", "--porcelain") == ""
    assert subjects(repository) == ["Release"]


@pytest.mark.parametrize("only_staged", [False, True])
def test_edit_to_a_patched_file_is_refused(repository, only_staged):
    original = (repository / SCRIPT).read_text()
    write(repository / SCRIPT, original + "# mine\n")
    if only_staged:
        git(repository, "add", SCRIPT)
        write(repository / SCRIPT, original)
    assert "uncommitted changes" in refuse(repository, "--commit")
    assert subjects(repository) == ["Release"]


def test_needs_a_repository_with_a_commit(source):
    assert "not the top of a git repository" in refuse(source, "--commit")
    git(source, "init")
    assert "no commit yet" in refuse(source, "--commit")


def test_never_commits_to_an_enclosing_repository(source, monkeypatch):
    outer = make_repository(source.parent)
    assert "not the top of a git repository" in refuse(source, "--commit")
    (source / ".git").mkdir()
    assert "not the top of a git repository" in refuse(source, "--commit")
    make_repository(source)
    with monkeypatch.context() as inside_a_hook:
        inside_a_hook.setenv("GIT_DIR", str(outer / ".git"))
        succeed("--commit", source)
    assert (subjects(outer), subjects(source)) == (["Release"], SUBJECTS)


def test_needs_an_identity(repository, monkeypatch):
    git(repository, "config", "user.useConfigOnly", "true")
    monkeypatch.delenv("GIT_AUTHOR_EMAIL")
    assert "user.email" in refuse(repository, "--commit")


def test_unfinished_merge(repository):
    write(repository / ".git/MERGE_HEAD", git(repository, "rev-parse", "HEAD") + "\n")
    assert "in progress" in refuse(repository, "--commit")


@pytest.mark.parametrize("lock", ["index.lock", "HEAD.lock"])
def test_failure_in_git_is_rolled_back(repository, lock):
    write(repository / ".git" / lock, "")
    assert lock in refuse(repository, "--commit")
    assert subjects(repository) == ["Release"]
    assert git(repository, "status", "--porcelain") == ""
