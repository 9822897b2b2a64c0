"""Makes one commit for each patch.

The commits are built beside the user's index and the branch moves last, so
other staged work stays out of them and a failure leaves no half series.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import List, Optional

from .errors import RefusalError
from .plan import Changes, Step, merge

# Set when the caller is a git hook, these would point at another repository.
_FOREIGN_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-apply", "rebase-merge")


class Repository:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._environment = {
            name: value for name, value in os.environ.items() if name not in _FOREIGN_VARIABLES
        }
        if not shutil.which("git"):
            raise RefusalError("--commit needs git. Install it, or leave --commit out.")
        # Git would otherwise commit to the repository of an enclosing project.
        if not (root / ".git").exists() or self._text("rev-parse", "--show-prefix"):
            raise RefusalError(
                f"{root} is not the top of a git repository. Leave --commit out, or "
                "run 'git init' there and commit the tree first."
            )
        folder = root / self._text("rev-parse", "--git-dir")
        if any((folder / name).exists() for name in _UNFINISHED):
            raise RefusalError("a merge or rebase is in progress. Finish it first.")
        if not self._succeeds("rev-parse", "--verify", "HEAD"):
            raise RefusalError(f"{root} has no commit yet. Commit the tree, or leave --commit out.")
        self._head = self._text("rev-parse", "HEAD")

    def read(self, path: str) -> Optional[bytes]:
        """Give the file as it is in the last commit."""
        return self._blob(f"{self._head}:{path}")

    def require_only_our_changes(self, steps: List[Step], patched: Changes) -> None:
        """Check that the patched files will equal the last of the new commits."""
        committed = merge(steps)
        for path, data in patched.items():
            before = self.read(path)
            after = committed.get(path, before)
            staged = self._blob(f":{path}")
            if _with_lf(data) != _with_lf(after) or staged not in (before, after):
                raise RefusalError(
                    f"{path} has uncommitted changes. Commit or stash them first, "
                    "or leave --commit out."
                )

    def require_identity(self) -> None:
        for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
            if not self._succeeds("var", role):
                raise RefusalError(
                    "git has no name to put on the commits. Set user.name and "
                    "user.email with 'git config'."
                )

    def commit(self, steps: List[Step], revert: bool) -> None:
        steps = [step for step in steps if step.changes]
        if not steps:
            return
        tip = self._head
        with tempfile.TemporaryDirectory() as folder:
            index = os.path.join(folder, "index")
            self._run("read-tree", tip, index=index)
            for step in steps:
                self._stage(step.changes, index)
                tree = self._text("write-tree", index=index)
                message = _message(step, revert).encode("utf-8")
                tip = self._text("commit-tree", tree, "-p", tip, stdin=message)
        changes = merge(steps)
        staged_before = {path: self._blob(f":{path}") for path in changes}
        self._stage(changes)
        try:
            self._run("update-ref", "-m", "apply-patches", "HEAD", tip, self._head)
        except BaseException:
            self._stage(staged_before)
            raise
        self._succeeds("update-index", "-q", "--refresh")

    def _stage(self, changes: Changes, index: Optional[str] = None) -> None:
        entries = []
        for path, data in changes.items():
            if data is None:
                entries.append(f"0 {'0' * len(self._head)}\t{path}\n")
            else:
                mode = self._text("ls-tree", self._head, "--", path)[:6] or "100644"
                blob = self._text("hash-object", "-w", "--stdin", stdin=data)
                entries.append(f"{mode} {blob}\t{path}\n")
        listing = "".join(entries).encode("utf-8")
        self._run("update-index", "--index-info", stdin=listing, index=index)

    def _blob(self, name: str) -> Optional[bytes]:
        if not self._succeeds("cat-file", "-e", name):
            return None
        return self._run("cat-file", "blob", name)

    def _succeeds(self, *arguments: str) -> bool:
        try:
            self._run(*arguments)
        except RefusalError:
            return False
        return True

    def _text(self, *arguments: str, stdin: bytes = b"", index: Optional[str] = None) -> str:
        return os.fsdecode(self._run(*arguments, stdin=stdin, index=index)).strip()

    def _run(self, *arguments: str, stdin: bytes = b"", index: Optional[str] = None) -> bytes:
        environment = dict(self._environment)
        if index:
            environment["GIT_INDEX_FILE"] = index
        result = subprocess.run(
            ["git", *arguments],
            cwd=self._root,
            env=environment,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            check=False,
        )
        if result.returncode != 0:
            reason = result.stderr.decode("utf-8", "replace").strip()
            raise RefusalError(f"git {arguments[0]} failed: {reason}")
        return result.stdout


def _with_lf(data: Optional[bytes]) -> Optional[bytes]:
    return data and data.replace(b"\r\n", b"\n")


def _message(step: Step, revert: bool) -> str:
    if not revert:
        return step.patch.message
    return f'Revert "{step.patch.message.splitlines()[0]}"\n'
