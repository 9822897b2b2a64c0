import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def in_env():
    def run(release, script, *arguments):
        command = [
            HERE.parents[2] / "tools/provision/in-env",
            f"torch-{release}",
            "python",
            HERE / script,
        ]
        subprocess.run([*command, *arguments], check=True)

    return run


@pytest.fixture(scope="session")
def samples(in_env, tmp_path_factory):
    """A folder with a subfolder of files for each exporter."""
    root = tmp_path_factory.mktemp("samples")
    for release in ("1.9", "2.10"):
        (root / release).mkdir()
        in_env(release, "export_samples.py", root / release)
    return root


@pytest.fixture
def probe(tmp_path):
    def run(command, subject):
        if isinstance(subject, bytes):
            (tmp_path / "subject").write_bytes(subject)
            subject = tmp_path / "subject"
        return subprocess.check_output([os.environ["FORMAT_PROBE"], command, subject], timeout=60)

    return run
