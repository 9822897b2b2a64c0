import fcntl
import hashlib
import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def models():
    """The folder of archives that PyTorch 2.10 exported, cached by their source."""
    source = b"".join(path.read_bytes() for path in sorted(HERE.glob("*_models.py")))
    folder = Path(os.environ["COMPAT_ARCHIVES"], "dropin", hashlib.sha256(source).hexdigest()[:12])
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "state", "a+") as state:
        fcntl.flock(state, fcntl.LOCK_EX)
        if not (folder / "state").read_text():
            exporter = [HERE.parent / "support/in-env", "torch-2.10", "python"]
            subprocess.run([*exporter, HERE / "export_models.py", folder], check=True)
            state.write("complete")
    return folder
