import fcntl
import hashlib
import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def exported():
    """Gives the folder of archives that a release exports from these *_models.py files."""

    def export(release, *files):
        source = b"".join((HERE / file).read_bytes() for file in ("export_models.py", *files))
        digest = hashlib.sha256(source).hexdigest()[:12]
        folder = Path(os.environ["COMPAT_ARCHIVES"], "dropin", f"{release}-{digest}")
        folder.mkdir(parents=True, exist_ok=True)
        with open(folder / "state", "a+") as state:
            fcntl.flock(state, fcntl.LOCK_EX)
            if not (folder / "state").read_text():
                python = [HERE.parents[2] / "tools/provision/in-env", f"torch-{release}", "python"]
                subprocess.run([*python, HERE / "export_models.py", folder, *files], check=True)
                state.write("complete")
        return folder

    return export


@pytest.fixture(scope="session")
def models(exported):
    return exported("2.10", "language_models.py", "operator_models.py")
