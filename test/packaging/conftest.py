import os
import subprocess
from pathlib import Path

import pytest
from cache import ARCHIVES
from exporting import export_models
from running import prefix_of

CMAKE = os.environ.get("COMPAT_CMAKE", "cmake")


@pytest.fixture(scope="session")
def run():
    def run_command(*command, status=0, **variables):
        result = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env={**os.environ, **variables},
        )
        assert result.returncode == status, result.stdout
        return result.stdout

    return run_command


@pytest.fixture(scope="session")
def prefix(run, tmp_path_factory):
    """The tarball's or the build tree's files, in a folder that they were not installed to."""
    work = tmp_path_factory.mktemp("installed")
    if "COMPAT_TARBALL" in os.environ:
        run("tar", "-xf", os.environ["COMPAT_TARBALL"], "-C", work)
    else:
        run(CMAKE, "--install", os.environ["COMPAT_BUILD_DIR"], "--prefix", work / "first")
    (folder,) = work.iterdir()
    return folder.rename(work / "moved here")


@pytest.fixture(scope="session")
def libtorch():
    return Path(os.environ["COMPAT_LIBTORCH_ROOT"])


@pytest.fixture(scope="session")
def libtorch_of():
    def find(release):
        return next(prefix_of(release).glob("lib/python*/site-packages/torch"))

    return find


@pytest.fixture(scope="session")
def model():
    """The reported model, which stock runtimes up to 1.8 refuse."""
    case = "1.9/vision.mobilenet_v3.traced"
    export_models(case)
    return ARCHIVES / case / "model.pt"


@pytest.fixture
def configure(run, tmp_path):
    """Gives CMake's output with its line breaks undone."""

    def configure_project(source, prefixes, *options, status=0):
        search = "-DCMAKE_PREFIX_PATH=" + ";".join(map(str, prefixes))
        command = [CMAKE, "-G", "Ninja", "-S", source, "-B", tmp_path / "build", search, *options]
        return " ".join(run(*command, status=status).split())

    return configure_project


@pytest.fixture
def check_example(run, model, tmp_path):
    """Builds the configured example, and runs it with and without the fix."""

    def check():
        run(CMAKE, "--build", tmp_path / "build", "--target", "classify", "--parallel", "2")
        program = tmp_path / "build/classify"
        output = run(program, model, LIBTORCH_COMPAT="log")
        assert "libtorch-compat: active" in output
        assert output.endswith(" of 14\n")
        if os.environ["COMPAT_RUNTIME"] in ("1.6", "1.7", "1.8"):
            refusal = run(program, model, status=1, LIBTORCH_COMPAT="off")
            assert "Unknown type name 'NoneType'" in refusal

    return check
