import os
import subprocess
from pathlib import Path

import pytest
from exporting import export


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """A folder with a subfolder of files for each exporter."""
    root = tmp_path_factory.mktemp("samples")
    for release in ("1.9", "2.10"):
        (root / release).symlink_to(export(release, Path(__file__).with_name("export_samples.py")))
    return root


@pytest.fixture
def probe(tmp_path):
    def run(command, subject):
        if isinstance(subject, bytes):
            (tmp_path / "subject").write_bytes(subject)
            subject = tmp_path / "subject"
        return subprocess.check_output([os.environ["FORMAT_PROBE"], command, subject], timeout=60)

    return run
