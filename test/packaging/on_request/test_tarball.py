"""The tarball of tools/package runs on old systems."""

import os
import re
import shutil
from pathlib import Path

import pytest

REPO = Path(__file__).parents[3]
BINARIES = ["bin/torch-compat", "lib/torch-compat/worker", "lib/torch-compat/libtorch.so"]

# glibc 2.17, and the libstdc++ and libgcc of GCC 5, which Ubuntu 16.04 has.
NEWEST = {"GLIBC": (2, 17), "GLIBCXX": (3, 4, 21), "CXXABI": (1, 3, 9), "GCC": (4, 8, 0)}


def test_is_named_after_its_libtorch():
    name = Path(os.environ["COMPAT_TARBALL"]).name
    assert re.fullmatch(
        r"libtorch-compat-[\d.]+-for-1\.7\.1-cpu-cxx11-abi-x86_64-\w{8}.tar.gz", name
    )


@pytest.mark.parametrize("binary", BINARIES)
def test_symbol_versions(run, prefix, binary):
    symbols = run("readelf", "--wide", "--dyn-syms", prefix / binary)
    needed = re.findall(rf"(\S+)@({'|'.join(NEWEST)})_([\d.]+)", symbols)
    assert needed
    assert [
        f"{symbol}@{library}_{version}"
        for symbol, library, version in needed
        if tuple(map(int, version.split("."))) > NEWEST[library]
    ] == []


@pytest.mark.parametrize("binary", BINARIES)
def test_searches_no_folder_of_the_toolchain(run, prefix, binary):
    assert "gcc7" not in run("readelf", "--dynamic", prefix / binary)


def test_runs_a_model_on_glibc_2_17(run, prefix, libtorch, model, tmp_path, monkeypatch):
    toolchain = Path(run(REPO / "tools/setup-env", "gcc7").strip())
    glibc = toolchain / "x86_64-conda-linux-gnu/sysroot/lib64"
    # That loader mishandles a position-independent program given as its argument, so
    # the programs are made to name it.
    usual = b"/lib64/ld-linux-x86-64.so.2"
    copy = shutil.copytree(prefix, tmp_path / "copy")
    for program in (copy / "bin/torch-compat", copy / "lib/torch-compat/worker"):
        content = program.read_bytes()
        assert usual in content
        program.write_bytes(content.replace(usual, b"./loader".ljust(len(usual), b"\0"), 1))
    (tmp_path / "loader").symlink_to(glibc / "ld-2.17.so")
    monkeypatch.chdir(tmp_path)

    command = [copy / "bin/torch-compat", "run", model, "--input", "1x3x224x224"]
    # A search of the cache for LibTorch would start this system's bash, which needs its own glibc.
    library_path = f"{glibc}:{toolchain}/lib:{libtorch}/lib"
    assert "[1, 14]" in run(*command, LD_LIBRARY_PATH=library_path)
