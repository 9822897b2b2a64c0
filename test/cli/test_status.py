"""What `status` predicts for a program is compared with what the program finds."""

import os
import shutil

import pytest
from cli_support import BUILD, BUILT, cli

DROP_IN = str(BUILD / "lib/libtorch.so")


def predict(libtorch, program, **env):
    result = cli("status", BUILT / program, "--exit-code", env={**libtorch.env, **env}, status=None)
    active = libtorch.is_active(program, **env)
    assert (result.returncode, result.stdout[:3]) == ((0, "Yes") if active else (1, "No:"))
    return result.stdout


@pytest.mark.each_runtime
@pytest.mark.quick
def test_before_and_after_install(libtorch):
    assert f"torch-compat install '{libtorch.lib}'" in predict(libtorch, "cli_program")
    cli("install", libtorch.root)
    assert f"from {libtorch.library}" in predict(libtorch, "cli_program")
    assert "Unset" in predict(libtorch, "cli_program", LIBTORCH_COMPAT="off")


def test_program_that_uses_another_libtorch(libtorch):
    cli("install", libtorch.root)
    answer = predict(libtorch, "cli_program", LD_LIBRARY_PATH="")
    assert f"stock library {os.environ['COMPAT_LIBTORCH_ROOT']}" in answer


@pytest.mark.each_runtime
def test_first_on_the_library_path(libtorch):
    assert predict(libtorch, "cli_program", LD_LIBRARY_PATH=str(BUILD / "lib")).startswith("Yes")


def test_program_linked_as_needed(libtorch):
    cli("install", libtorch.root)
    answer = predict(libtorch, "cli_program_as_needed")
    assert "--no-as-needed" in answer
    assert "LD_PRELOAD=" in answer
    assert predict(libtorch, "cli_program_as_needed", LD_PRELOAD=DROP_IN).startswith("Yes")


def test_program_with_the_fix_linked_in(libtorch):
    assert predict(libtorch, "cli_program_with_fix").startswith("Yes")


def test_program_that_would_not_start(tmp_path):
    program = tmp_path / "program"
    program.write_bytes((BUILT / "cli_program").read_bytes().replace(b"libc10.so", b"libc99.so"))
    assert "not found: libc99.so" in cli("status", program).stdout


@pytest.mark.parametrize("name", ["ls", shutil.which("ls")])
def test_program_without_libtorch(name):
    assert "not linked against LibTorch" in cli("status", name).stdout


def test_script_is_not_run(tmp_path):
    script = tmp_path / "start"
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    script.chmod(0o755)
    assert "script" in cli("status", script, status=2).stderr
    assert not (tmp_path / "ran").exists()
