import os

import pytest
from trees import make_installed, make_source


@pytest.fixture(autouse=True)
def private_git(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")


@pytest.fixture
def source(tmp_path):
    return make_source(tmp_path / "my pytörch [1.8]")


@pytest.fixture
def installed(tmp_path):
    return make_installed(tmp_path / "site packages")
