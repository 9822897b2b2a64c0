"""--target and the cache. test/packaging/pip has the fetching and the building."""

import os
import re

import pytest
from cli_support import RUNTIME, check_json, cli


@pytest.fixture
def offline(tmp_path):
    """An empty cache, and a conda client that finds no network."""
    client = tmp_path / "micromamba"
    client.write_text("#!/bin/sh\necho 'Could not resolve host'\nexit 1\n")
    client.chmod(0o755)
    return {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "LIBTORCH_COMPAT_CACHE": str(tmp_path / "my cache"),
    }


def test_target_is_kept_in_the_advice(models):
    report = check_json(models / "Resizer.pt", "--target", f"{RUNTIME}.0")
    assert report["runtime"].startswith(RUNTIME)
    assert f"--target {RUNTIME} " in " ".join(report["next_steps"])


def test_with_no_network(models, tmp_path, offline):
    out = tmp_path / "out.pt"
    arguments = ["convert", models / "Echo.pt", "-o", out, "--target", "1.10"]
    errors = cli(*arguments, env=offline, status=1).stderr
    assert re.search("could not install pytorch=1.10.* from conda-forge.* network", errors)
    assert "setup-env" not in errors
    assert not out.exists()
    assert "the runtime" not in cli("targets", env=offline).stdout


def test_bad_input_fetches_nothing(models, tmp_path, offline):
    assert check_json(models / "checkpoint.pt", "--target", "1.10", env=offline, status=1)
    cli("run", models / "Echo.pt", "--target", "1.10", "-i", "no.npy", env=offline, status=2)
    for release in ("1.5", "3.0"):
        result = cli("check", models / "Echo.pt", "--target", release, env=offline, status=2)
        assert "1.6 1.7" in result.stderr
    cli("check", models / "Echo.pt", "--target", "1.10", "--libtorch", tmp_path, status=2)
    assert not (tmp_path / "my cache").exists()


def test_removes_only_what_it_is_told_to(tmp_path, offline):
    cache = tmp_path / "my cache"
    for folder in ("envs/torch-2.1", "parts/2.1-a", "envs/torch-2.10", "parts/2.10-b", "archives"):
        (cache / folder).mkdir(parents=True)
        (cache / folder / "file").write_bytes(bytes(10**6))
    listing = cli("targets", env=offline).stdout
    assert re.search(r"\n2\.1 .* 2(\.\d+)? MB +the runtime, 1 drop-in\n", listing)
    assert re.search(r"\n1\.6 .* no\n", listing)
    for name in ("..", "2.1/../../archives", "2.*"):
        cli("targets", "--remove", name, env=offline, status=2)
    cli("targets", "--remove", "2.1", env=offline)
    assert {file.parent.name for file in cache.rglob("file")} == {
        "torch-2.10",
        "2.10-b",
        "archives",
    }
    cli("targets", "--remove", "all", env=offline)
    assert [file.parent.name for file in cache.rglob("file")] == ["archives"]
