"""What `cmake --install` or the tarball gives works on its own."""

import json
import os
import shutil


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
        "find_package(libtorch_compat REQUIRED)\n"
    )
    other = libtorch_of("1.7" if os.environ["COMPAT_RUNTIME"] == "1.9" else "1.9")
    output = configure(tmp_path, [other, prefix], status=1)
    assert "holds another build" in output
