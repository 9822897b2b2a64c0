# mypy: allow-untyped-defs
"""Copies of real PyTorch installs that a test may patch."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from running import prefix_of
from tier import FULL, QUICK

ROOT = Path(__file__).resolve().parents[3]
OLDEST = "1.8"
NEWEST = "2.14"  # On conda-forge. Newer ones come only as 5 GB CUDA wheels.


def version(release):
    return tuple(map(int, release.split(".")))


def releases():
    if os.environ.get("COMPAT_HOOK_RELEASES"):
        return os.environ["COMPAT_HOOK_RELEASES"].split(",")
    if not FULL:
        return [NEWEST] if QUICK else [OLDEST, NEWEST]
    names = output_of(ROOT / "tools/setup-env", "--list").split()
    found = [name[len("torch-") :] for name in names if name.startswith("torch-")]
    return sorted((each for each in found if version(each) >= version(OLDEST)), key=version)


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


class Install:
    """A folder that holds torch/: the package of a cached environment, copied."""

    def __init__(self, release, folder):
        prefix = prefix_of(release)
        self.release = release
        self.folder = folder
        self.interpreter = prefix / "bin/python"
        self.original = next(prefix.glob("lib/python3*/site-packages/torch")).resolve()
        (folder / "torch").mkdir()
        # Only torch/jit is patched. Linking the rest saves copying a gigabyte.
        for entry in self.original.iterdir():
            if entry.name == "jit":
                shutil.copytree(entry, folder / "torch/jit")
            else:
                (folder / "torch" / entry.name).symlink_to(entry)

    def apply_patches(self, *options):
        output_of(sys.executable, ROOT / "tools/apply-patches", *options, self.folder)

    def python(self, *arguments, cwd=None):
        environment = {
            **os.environ,
            "PYTHONPATH": f"{self.folder}:{ROOT}/test/harness",
            "PYTHONDONTWRITEBYTECODE": "1",  # The links lead into the cache.
            "PYTHONNOUSERSITE": "1",
            "OMP_NUM_THREADS": "1",
            "PYTHONHASHSEED": "0",  # An archive lists constants in the order of a set.
        }
        command = [self.interpreter, *arguments]
        return subprocess.run(
            command, env=environment, cwd=cwd, capture_output=True, text=True, check=False
        )


def jit_sources(package):
    return {file.name: file.read_bytes() for file in (package / "jit").glob("*.py")}
