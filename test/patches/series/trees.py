# mypy: allow-untyped-defs
"""Mock PyTorch trees, and ways to run the command on them."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PATCHES = ROOT / "patches"
COMMAND = ROOT / "tools/apply-patches"

TABLE = "torch/csrc/jit/frontend/string_to_type.cpp"
SCRIPT = "torch/jit/_script.py"
TRACE = "torch/jit/_trace.py"
HOOK_TEST = "test/jit/test_backward_hooks.py"
GTEST_FOLDER = "test/cpp/jit_none_type"
ENTRY = '      {"NoneType", NoneType::get()},'


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def unpatched(path):
    """Give a file that has the hook patch's context lines, amid filler.

    test/patches/hooks applies that patch to the real files.
    """
    patch = (PATCHES / "0003-scriptmodule-backward-hooks.patch").read_text()
    lines = patch.split(f"+++ b/{path}\n")[1].split("diff --git")[0].splitlines()
    kept = ["# filler" if line[0] == "@" else line[1:] for line in lines if line[0] != "+"]
    return "\n".join([*kept, "# filler", ""])


def make_source(root, version="1.8.0a0"):
    write(root / "version.txt", version + "\n")
    write(root / TABLE, Path(__file__).with_name("string_to_type.cpp.in").read_text())
    for path in (SCRIPT, TRACE):
        write(root / path, unpatched(path))
    return root


def make_installed(root, version="2.14.1"):
    write(root / "torch/version.py", f"__all__ = ['__version__']\n__version__ = '{version}'\n")
    for path in (SCRIPT, TRACE):
        write(root / path, unpatched(path))
    return root


def snapshot(root):
    """Give every file and folder outside .git, with its mode and content."""
    return {
        path.relative_to(root).as_posix(): (
            path.lstat().st_mode,
            path.read_bytes() if path.is_file() else None,
        )
        for path in root.rglob("*")
        if ".git" not in path.relative_to(root).parts
    }


def changed_files(before, after):
    paths = {path for path, (_, data) in {**before, **after}.items() if data is not None}
    return {path for path in paths if before.get(path) != after.get(path)}


def run(*arguments, command=COMMAND, **options):
    python = os.environ.get("APPLY_PATCHES_PYTHON", sys.executable)
    return subprocess.run(
        [python, command, *arguments], capture_output=True, text=True, check=False, **options
    )


def succeed(*arguments, **options):
    result = run(*arguments, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def refuse(tree, *arguments, **options):
    """Check that the command refuses and changes nothing, and give its message."""
    before = snapshot(tree)
    result = run(*arguments, tree, **options)
    assert result.returncode == 1, result.stdout
    assert result.stderr.startswith("apply-patches: ") and "Traceback" not in result.stderr
    assert snapshot(tree) == before
    return result.stderr


def git(tree, *arguments):
    command = ["git", "-C", tree, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.rstrip()


def make_repository(tree):
    git(tree, "init")
    git(tree, "add", ".")
    git(tree, "commit", "-m", "Release")
    return tree
