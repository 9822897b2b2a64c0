"""What `cmake --install` or the tarball gives works on its own."""

import json
import os
import shutil
import tarfile
from pathlib import Path


def test_has_the_docs_and_shadows_no_library(prefix):
    for name in ("README.md", "LICENSE", "docs/installing.md", "examples/classify/classify.cpp"):
        assert (prefix / "share/doc/libtorch-compat" / name).is_file()
    assert not list(prefix.glob("lib/libtorch.so*"))


def test_command_checks_and_converts(run, prefix, model, tmp_path):
    command, converted = prefix / "bin/torch-compat", tmp_path / "converted.pt"
    assert "torchscript" in json.loads(run(command, "check", model, "--json")).values()
    run(command, "convert", model, "-o", converted)
    output = run(command, "run", converted, "--input", "1x3x224x224", LIBTORCH_COMPAT="off")
    assert "[1, 14]" in output


def test_command_installs_and_uninstalls(run, prefix, libtorch, tmp_path):
    folder = tmp_path / "libtorch/lib"
    folder.mkdir(parents=True)
    stock = [*libtorch.glob("lib/libtorch.so"), *libtorch.glob("lib/*-linux-gnu/libtorch.so")][0]
    for file in stock.parent.glob("libtorch*.so*"):
        if file.name.startswith("libtorch.so"):
            shutil.copy(file, folder, follow_symlinks=False)
        else:
            (folder / file.name).symlink_to(file)

    run(prefix / "bin/torch-compat", "install", folder.parent)
    drop_in = prefix / "lib/torch-compat/libtorch.so"
    assert (folder / "libtorch.so").read_bytes() == drop_in.read_bytes()
    run(prefix / "bin/torch-compat", "uninstall", folder.parent)
    assert (folder / "libtorch.so").read_bytes() == stock.read_bytes()


def test_package_names_no_folder_of_its_builder(run, libtorch, tmp_path):
    tarball = os.environ.get("COMPAT_TARBALL")
    if not tarball:
        build = Path(os.environ["COMPAT_BUILD_DIR"])
        cpack = Path(os.environ["COMPAT_CMAKE"]).with_name("cpack")
        run(cpack, "--config", build / "CPackConfig.cmake", "-B", tmp_path)
        (tarball,) = tmp_path.glob("*.tar.gz")
    folders = [Path(__file__).parents[2], libtorch, Path(os.environ["COMPAT_ARCHIVES"]).parent]
    with tarfile.open(tarball) as archive:
        files = {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
    assert any(name.endswith("/worker") for name in files)
    # A system's own LibTorch is in /usr, which is no secret of the builder's.
    named = [os.fsencode(folder) for folder in folders if len(folder.parts) > 2]
    assert [name for name, data in files.items() if any(each in data for each in named)] == []


def test_patches_are_found(run, prefix, libtorch_of):
    command = prefix / "share/libtorch-compat/tools/apply-patches"
    assert "would apply" in run(command, "--check", libtorch_of("1.9").parent)


def test_example_with_find_package(configure, check_example, prefix, libtorch):
    # find_package(Torch) of some conda builds looks for the environment's protobuf.
    environment = [folder for folder in libtorch.parents if (folder / "conda-meta").is_dir()]
    example = prefix / "share/doc/libtorch-compat/examples/classify"
    configure(example, [libtorch, prefix, *environment])
    check_example()


def test_find_package_refuses_another_libtorch(configure, prefix, libtorch_of, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(user CXX)\n"
        "find_package(libtorch_compat 0.1 REQUIRED)\n"
    )
    other = libtorch_of("1.7" if os.environ["COMPAT_RUNTIME"] == "1.9" else "1.9")
    output = configure(tmp_path, [other, prefix], status=1)
    assert "holds another build" in output
