from pathlib import Path

import pytest
from exporting import export


@pytest.fixture(scope="session")
def exported():
    """Gives the folder of archives that a release exports from these *_models.py files."""
    script = Path(__file__).with_name("export_models.py")
    return lambda release, *files: export(release, script, *files)


@pytest.fixture(scope="session")
def models(exported):
    return exported("2.10", "language_models.py", "operator_models.py")
