"""How files are replaced, and what is left when that fails."""

import os
import py_compile
import resource
import subprocess
import sys

import pytest
from trees import COMMAND, ROOT, SCRIPT, TRACE, make_source, refuse, run, snapshot, succeed, write

# Runs the command with a fault just before the Nth rename.
FAULTY = """
import errno, itertools, os, signal, sys
sys.path.insert(0, {tools!r})
sys.dont_write_bytecode = True
from patching.command import main

def replace(source, target, real=os.replace, count=itertools.count(1)):
    if next(count) == {nth}:
        {fault}
    real(source, target)

os.replace = replace
sys.exit(main())
"""
RENAMES = (1, 3, 6)  # The series changes six files of a 1.8 checkout.


def faulty_command(folder, nth, fault):
    write(folder / "faulty.py", FAULTY.format(tools=str(ROOT / "tools"), nth=nth, fault=fault))
    return folder / "faulty.py"


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_package_cache_is_not_written_through_a_link(installed, tmp_path, link):
    cached = (installed / SCRIPT).rename(tmp_path / "cached.py")
    link(cached, installed / SCRIPT)
    original = cached.read_bytes()
    succeed(installed)
    assert cached.read_bytes() == original != (installed / SCRIPT).read_bytes()


def test_mode_is_kept(installed):
    (installed / SCRIPT).chmod(0o444)
    succeed(installed)
    assert (installed / SCRIPT).stat().st_mode & 0o777 == 0o444


def test_stale_bytecode_is_removed(installed, tmp_path):
    write(tmp_path / "any.py", "")
    cache = installed / "torch/jit/__pycache__"
    for options in ([], ["--revert"]):
        for name in ("_script.cpython-39", "_trace.cpython-39.opt-1", "_script_x.cpython-39"):
            py_compile.compile(tmp_path / "any.py", cache / f"{name}.pyc")
        succeed(*options, installed)
        assert [file.name for file in cache.iterdir()] == ["_script_x.cpython-39.pyc"]


def test_full_disk(source):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    assert "File too large" in refuse(source, preexec_fn=limit_file_size)


def test_read_only_folder(source, tmp_path):
    # Simulated, because permissions do not bind root.
    command = faulty_command(tmp_path, 0, "pass")
    deny = "os.access = lambda path, mode: path.name != 'jit'"
    write(command, command.read_text().replace("os.replace = replace", deny))
    for options in ([], ["--check"]):
        assert "is not writable" in refuse(source, *options, command=command)


@pytest.mark.parametrize("nth", RENAMES)
def test_failed_rename_is_rolled_back(source, tmp_path, nth):
    command = faulty_command(tmp_path, nth, "raise OSError(errno.EIO, 'broken disk')")
    assert "broken disk" in refuse(source, command=command)


def test_failed_revert_is_rolled_back(source, tmp_path):
    succeed(source)
    command = faulty_command(tmp_path, 3, "raise OSError(errno.EIO, 'broken disk')")
    assert "broken disk" in refuse(source, "--revert", command=command)


def test_termination_is_rolled_back(source, tmp_path):
    original = snapshot(source)
    command = faulty_command(tmp_path, 4, "os.kill(os.getpid(), signal.SIGTERM)")
    assert run(source, command=command).returncode == 130
    assert snapshot(source) == original


@pytest.mark.parametrize("nth", RENAMES)
@pytest.mark.parametrize("options", [[], ["--revert"]])
def test_next_run_recovers_from_a_kill(source, tmp_path, nth, options):
    reference = make_source(tmp_path / "reference")
    succeed(*options, reference)
    command = faulty_command(tmp_path, nth, "os.kill(os.getpid(), signal.SIGKILL)")
    assert run(source, command=command).returncode == -9
    succeed(*options, source)
    assert snapshot(source) == snapshot(reference)


def test_simultaneous_runs(installed):
    command = [sys.executable, COMMAND, installed]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    outputs = [each.communicate()[0] for each in runs]
    assert sum("already applied" in output for output in outputs) == 3
    assert (installed / TRACE).read_text().count("_is_full_backward_hook") == 1
