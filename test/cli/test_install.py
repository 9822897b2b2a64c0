import errno
import itertools
import os
import shutil
import signal
import subprocess

import pytest
from cli_support import (
    BUILD,
    COMMAND,
    RUNTIME,
    cli,
    fault,
    limit_file_size,
    obey_permissions,
    snapshot,
)
from running import prefix_of

DROP_IN = BUILD / "lib/libtorch.so"

# It has its libraries in the prefix.
OTHER = "2.10" if RUNTIME == "2.14" else "2.14"


def replace(path, data):
    path.unlink()
    path.write_bytes(data)


def upgrade_cpu_library(libtorch):
    path = libtorch.lib / "libtorch_cpu.so"
    path.unlink()
    path.symlink_to(prefix_of(OTHER) / "lib/libtorch_cpu.so")


@pytest.mark.each_runtime
@pytest.mark.quick
def test_round_trip_gives_back_the_same_file(libtorch):
    libtorch.library.chmod(0o750)
    before = libtorch.library.stat()
    assert not libtorch.is_active()
    assert "Not installed" in cli("status", libtorch.root).stdout
    cli("status", libtorch.root, "--exit-code", status=1)

    assert "torch-compat uninstall" in cli("install", libtorch.root).stdout
    assert libtorch.is_active()
    assert libtorch.library.read_bytes() == DROP_IN.read_bytes()
    assert libtorch.library.stat().st_mode == before.st_mode
    assert libtorch.backup.read_bytes() == libtorch.original
    assert cli("status", libtorch.root, "--exit-code").stdout.startswith("Installed:")

    cli("uninstall", libtorch.root)
    assert snapshot(libtorch.lib) == libtorch.pristine
    assert libtorch.library.stat().st_mtime_ns == before.st_mtime_ns
    assert "not installed" in cli("uninstall", libtorch.root).stdout


def test_installing_twice_and_updating_keep_the_first_original(libtorch):
    cli("install", libtorch.lib)
    assert "already installed" in cli("install", libtorch.lib).stdout
    replace(libtorch.library, DROP_IN.read_bytes() + b"an older build")
    assert "To update it" in cli("status", libtorch.lib).stdout
    assert "Updated" in cli("install", libtorch.lib).stdout
    assert libtorch.library.read_bytes() == DROP_IN.read_bytes()
    cli("uninstall", libtorch.lib)
    assert snapshot(libtorch.lib) == libtorch.pristine


def test_installing_at_the_same_time(libtorch):
    processes = [subprocess.Popen([COMMAND, "install", libtorch.root]) for _ in range(6)]
    assert [process.wait() for process in processes] == [0] * 6
    cli("uninstall", libtorch.root)
    assert snapshot(libtorch.lib) == libtorch.pristine


@pytest.mark.parametrize("hard_links", [True, False])
@pytest.mark.parametrize("then", ["install", "uninstall"])
def test_killed_at_every_step(libtorch, hard_links, then):
    for step in itertools.count(1):
        result = cli("install", libtorch.root, env=fault(step, hard_links=hard_links), status=None)
        assert libtorch.library.read_bytes() in (libtorch.original, DROP_IN.read_bytes())
        cli("status", libtorch.root)
        if then == "install":
            cli("install", libtorch.root)
            assert libtorch.library.read_bytes() == DROP_IN.read_bytes()
        assert "upgraded" not in cli("uninstall", libtorch.root).stdout
        assert snapshot(libtorch.lib) == libtorch.pristine
        if result.returncode != -signal.SIGKILL:
            break
    assert result.returncode == 0
    assert step > 5


@pytest.mark.parametrize("step", [1, 2])
def test_killed_while_uninstalling(libtorch, step):
    cli("install", libtorch.root)
    cli("uninstall", libtorch.root, env=fault(step), status=-signal.SIGKILL)
    assert libtorch.is_active() == (step == 1)
    cli("uninstall", libtorch.root)
    assert snapshot(libtorch.lib) == libtorch.pristine


@pytest.mark.parametrize("hard_links", [True, False])
def test_full_disk_at_every_step(libtorch, hard_links):
    failures = 0
    for step in range(1, 12):
        env = fault(step, errno.ENOSPC, hard_links)
        result = cli("install", libtorch.root, env=env, status=None)
        if result.returncode == 0:
            assert libtorch.library.read_bytes() == DROP_IN.read_bytes()
            cli("uninstall", libtorch.root)
        else:
            assert "disk is full" in result.stderr
            assert "unchanged" in result.stderr
            failures += 1
        assert snapshot(libtorch.lib) == libtorch.pristine
    assert failures >= 4


def test_half_written_library_is_removed(libtorch):
    result = cli("install", libtorch.root, preexec_fn=limit_file_size(50_000), status=1)
    assert "not enough space" in result.stderr
    assert snapshot(libtorch.lib) == libtorch.pristine


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_read_only_folder(libtorch, command):
    if command == "uninstall":
        cli("install", libtorch.root)
    before = snapshot(libtorch.lib)
    libtorch.lib.chmod(0o555)
    result = cli(command, libtorch.root, preexec_fn=obey_permissions, status=1)
    libtorch.lib.chmod(0o755)
    assert "read-only" in result.stderr
    assert "sudo" in result.stderr
    assert snapshot(libtorch.lib) == before


def test_other_hard_links_keep_their_bytes(libtorch, tmp_path):
    cache = tmp_path / "package-cache.so"
    os.link(libtorch.library, cache)
    cli("install", libtorch.root)
    assert cache.read_bytes() == libtorch.original
    cli("uninstall", libtorch.root)
    assert cache.samefile(libtorch.library)


@pytest.mark.each_runtime
def test_versioned_links_stay(libtorch):
    libtorch.library.rename(libtorch.lib / "libtorch.so.1.2.3")
    (libtorch.lib / "libtorch.so.1").symlink_to(libtorch.lib / "libtorch.so.1.2.3")
    libtorch.library.symlink_to("libtorch.so.1")
    before = snapshot(libtorch.lib)
    cli("install", libtorch.root)
    assert libtorch.is_active()
    assert snapshot(libtorch.lib) == {
        **before,
        "libtorch.so.1.2.3": DROP_IN.read_bytes(),
        "stock-libtorch.so.1.2.3.backup": libtorch.original,
    }
    cli("uninstall", libtorch.root)
    assert snapshot(libtorch.lib) == before


def test_upgrade_that_moved_a_versioned_link(libtorch):
    old, new = libtorch.lib / "libtorch.so.1.2.3", libtorch.lib / "libtorch.so.1.2.4"
    libtorch.library.rename(old)
    libtorch.library.symlink_to(old.name)
    cli("install", libtorch.root)
    new.write_bytes(libtorch.original + b"newer")
    libtorch.library.unlink()
    libtorch.library.symlink_to(new.name)
    assert "upgraded" in cli("uninstall", libtorch.root).stdout
    assert (old.read_bytes(), new.read_bytes()) == (libtorch.original, libtorch.original + b"newer")
    assert not list(libtorch.lib.glob("*.backup"))


@pytest.mark.each_runtime
def test_link_into_another_installation_is_not_followed(libtorch, tmp_path):
    theirs = libtorch.library.rename(tmp_path / "libtorch.so")
    libtorch.library.symlink_to(theirs)
    before = snapshot(libtorch.lib)
    cli("install", libtorch.root)
    assert libtorch.is_active()
    assert theirs.read_bytes() == libtorch.original
    cli("uninstall", libtorch.root)
    assert snapshot(libtorch.lib) == before


def test_upgrade_is_not_undone(libtorch):
    cli("install", libtorch.root)
    newer = (prefix_of(OTHER) / "lib/libtorch.so").read_bytes()
    replace(libtorch.library, newer)
    upgrade_cpu_library(libtorch)
    before = snapshot(libtorch.lib)
    assert "upgraded" in cli("status", libtorch.root).stdout
    assert "takes its headers" in cli("install", libtorch.root, status=1).stderr
    assert snapshot(libtorch.lib) == before
    assert "upgraded" in cli("uninstall", libtorch.root).stdout
    assert libtorch.library.read_bytes() == newer
    assert not libtorch.backup.exists()


def test_reinstalled_library_becomes_the_original(libtorch):
    cli("install", libtorch.root)
    replace(libtorch.library, libtorch.original + b"packaged again")
    cli("install", libtorch.root)
    cli("uninstall", libtorch.root)
    assert libtorch.library.read_bytes() == libtorch.original + b"packaged again"


def test_upgrade_that_left_the_drop_in(libtorch):
    cli("install", libtorch.root)
    upgrade_cpu_library(libtorch)
    assert "inactive" in cli("status", libtorch.root, "--exit-code", status=1).stdout
    assert "upgraded" in cli("uninstall", libtorch.root).stdout
    assert libtorch.library.read_bytes() == libtorch.original


def test_library_with_more_dependencies_is_refused(libtorch):
    replace(libtorch.library, libtorch.original.replace(b"libtorch_cpu.so", b"libtorch_gpu.so"))
    before = snapshot(libtorch.lib)
    assert "libtorch_gpu.so" in cli("install", libtorch.root, status=1).stderr
    assert snapshot(libtorch.lib) == before


@pytest.mark.parametrize("damage", ["removed", "cut off"])
@pytest.mark.each_runtime
def test_lost_original_leaves_the_drop_in(libtorch, damage):
    cli("install", libtorch.root)
    libtorch.backup.unlink()
    if damage == "cut off":
        libtorch.backup.write_bytes(libtorch.original[:5000])
    assert "missing or damaged" in cli("uninstall", libtorch.root, status=1).stderr
    assert libtorch.is_active()


def test_lost_drop_in_is_mended_by_uninstall(libtorch):
    cli("install", libtorch.root)
    libtorch.library.unlink()
    assert "torch-compat uninstall" in cli("status", libtorch.root).stdout
    cli("uninstall", libtorch.root)
    assert snapshot(libtorch.lib) == libtorch.pristine


def test_ways_to_name_the_folder(libtorch, tmp_path):
    packages = tmp_path / "venv/lib/python3.8/site-packages"
    packages.mkdir(parents=True)
    (packages / "torch").symlink_to(libtorch.root)
    for name in (libtorch.root.parent, libtorch.library, packages, tmp_path / "venv"):
        assert f"{libtorch.library} is the stock" in cli("status", name).stdout
    assert f"{libtorch.library} is" in cli("status", ".", cwd=libtorch.lib).stdout
    assert os.environ["COMPAT_LIBTORCH_ROOT"] in cli("status").stdout
    assert "found no LibTorch" in cli("install", BUILD, status=2).stderr
    assert "no file or folder" in cli("install", tmp_path / "nowhere", status=2).stderr


def test_command_without_its_lib_folder(libtorch, tmp_path):
    lone = shutil.copy(COMMAND, tmp_path)
    assert "lib folder" in cli("install", libtorch.root, command=lone, status=1).stderr
    assert snapshot(libtorch.lib) == libtorch.pristine


@pytest.mark.each_runtime
def test_conda_keeps_the_file_in_the_prefix(libtorch):
    package = libtorch.lib / "python3.12/site-packages/torch"
    (package / "lib").mkdir(parents=True)
    for name in ("libtorch.so", "libtorch_cpu.so"):
        (package / "lib" / name).symlink_to(f"../../../../{name}")
    cli("install", package)
    assert libtorch.is_active() and (package / "lib/libtorch.so").is_symlink()
    cli("uninstall", package)
    assert libtorch.library.read_bytes() == libtorch.original
