import errno
import os
import shutil
import signal
import subprocess
import time
import zipfile

import numpy
import pytest
from cli_support import (
    COMMAND,
    CUSTOM_OP,
    RUNTIME,
    assert_close,
    check_json,
    cli,
    fault,
    limit_file_size,
    outputs_in,
    python,
    records,
    snapshot,
    write_archive,
)
from running import before

STOCK = {"LIBTORCH_COMPAT": "off"}


def extra_files(archive):
    return {name: data for name, data in records(archive).items() if name.startswith("extra/")}


@pytest.mark.each_runtime
@pytest.mark.quick
def test_stock_pytorch_runs_every_method(models, tmp_path):
    model, out, image = models / "Classifier.pt", tmp_path / "out.pt", models / "image.npy"
    before = model.read_bytes()
    assert "outputs match" in cli("convert", model, "-o", out, "--input", image).stdout
    assert model.read_bytes() == before
    assert os.listdir(tmp_path) == ["out.pt"]
    assert extra_files(out) == extra_files(model)
    assert len(extra_files(out)) == 3
    assert check_json(out)["verdict"] == "as_it_is"

    python(f"torch-{RUNTIME}", "stock_run.py", out, image, tmp_path, "forward", "features")
    for name in ("forward.npy", "features.npy"):
        assert_close(numpy.load(tmp_path / name), numpy.load(models / name))


@pytest.mark.each_runtime
@pytest.mark.quick
def test_changed_meaning_is_written_in(models, tmp_path):
    cli("convert", models / "FloorDivide.pt", "-o", tmp_path / "out.pt", env=STOCK)
    assert "  -4\n" in cli("run", tmp_path / "out.pt", "--input", "-7", env=STOCK).stdout


@pytest.mark.each_runtime
def test_changed_meanings_apply_once(models, tmp_path):
    out = tmp_path / "out.pt"
    cli("convert", models / "FloorDivide.pt", "-o", out)
    report = check_json(out, "--exporter", "1.13")
    assert (report["verdict"], report["obstacles"]) == ("as_it_is", [])
    assert report["exporter"]["oldest"] == report["exporter"]["newest"] == RUNTIME


def test_comparison_does_not_change_the_saved_state(models, tmp_path):
    out = tmp_path / "out.pt"
    assert "match" in cli("convert", models / "Echo.pt", "-o", out, "--method", "step").stdout
    assert "  2049\n" in cli("run", out, "--method", "state", env=STOCK).stdout


@pytest.mark.each_runtime
def test_literals_are_kept(models, tmp_path):
    cli("convert", models / "Echo.pt", "-o", tmp_path / "out.pt")
    result = cli("run", tmp_path / "out.pt", "--method", "literals", env=STOCK)
    assert result.stdout.splitlines()[1::2] == ["  été € \\0)+ \x00\x01", "  -inf"]


@pytest.mark.each_runtime
def test_other_results_are_refused(models, tmp_path):
    result = cli("convert", models / "Forgetful.pt", "-o", tmp_path / "o.pt", "-i", "2x2", status=1)
    assert "other results: output differs by" in result.stderr
    assert not list(tmp_path.iterdir())


@before("2.2")
@pytest.mark.each_runtime
def test_what_raises_is_pointed_out(models, tmp_path):
    out = tmp_path / "out.pt"
    assert (
        "_convert_weight_to_int4pack"
        in cli("convert", models / "RareBranches.pt", "-o", out).stderr
    )
    cli("run", out, "--input", "1x2x4", env=STOCK)
    error = cli("run", out, "--input", "1x2x4", "1", env=STOCK, status=1).stderr
    assert "_convert_weight_to_int4pack" in error


@pytest.mark.each_runtime
def test_operator_from_a_library(models, tmp_path):
    arguments = ["convert", models / "CustomOp.pt", "-o", tmp_path / "out.pt"]
    assert "--load-library" in cli(*arguments, status=1).stderr
    assert not list(tmp_path.iterdir())
    assert "must load" in cli(*arguments, "--load-library", CUSTOM_OP, "--input", "2x2").stdout


@pytest.mark.each_runtime
def test_archive_that_was_zipped_again(models, tmp_path):
    contents = {"": b"", "extra/": b"", "data/": b"", **records(models / "Classifier.pt")}
    model = write_archive(tmp_path / "again.zip", contents, zipfile.ZIP_DEFLATED)
    with zipfile.ZipFile(model, "a") as file:
        file.writestr("__MACOSX/model/._data.pkl", b"\0\5\26\7")
    out = tmp_path / "out.pt"
    cli("convert", model, "-o", out)
    assert extra_files(out) == extra_files(models / "Classifier.pt")
    cli("run", out, "--input", models / "image.npy", "--output", tmp_path / "y", env=STOCK)
    assert_close(*outputs_in(tmp_path / "y"), numpy.load(models / "forward.npy"))


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
@pytest.mark.quick
def test_input_is_never_the_output(models, tmp_path, link):
    model = out = shutil.copy(models / "Echo.pt", tmp_path)
    if link:
        link(model, out := tmp_path / "link.pt")
    before = snapshot(tmp_path)
    assert "same file" in cli("convert", model, "-o", out, status=2).stderr
    assert snapshot(tmp_path) == before


def test_output_that_cannot_be_written(models, tmp_path):
    model = models / "Echo.pt"
    assert "not a folder" in cli("convert", model, "-o", tmp_path, status=2).stderr
    assert "Create the folder" in cli("convert", model, "-o", tmp_path / "a/b.pt", status=1).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preexec_fn": limit_file_size(1000)}, "not enough space"),
        ({"env": fault(3, errno.ENOSPC)}, "disk is full"),
        ({"env": fault(3)}, "was killed"),
    ],
)
def test_failure_leaves_an_older_output(models, tmp_path, options, message):
    out = tmp_path / "out.pt"
    out.write_bytes(b"older")
    assert message in cli("convert", models / "Echo.pt", "-o", out, status=1, **options).stderr
    assert snapshot(tmp_path) == {"out.pt": b"older"}


def test_output_is_replaced_by_rename(models, tmp_path):
    out, other = tmp_path / "out.pt", tmp_path / "other.pt"
    out.write_bytes(b"older")
    out.chmod(0o600)
    os.link(out, other)
    (tmp_path / "link.pt").symlink_to(out)
    (tmp_path / ".torch-compat-partial-killed").write_bytes(b"from a killed command")
    cli("convert", models / "Echo.pt", "-o", tmp_path / "link.pt")
    assert zipfile.is_zipfile(out)
    assert out.stat().st_mode & 0o777 == 0o600
    assert other.read_bytes() == b"older"
    assert sorted(os.listdir(tmp_path)) == ["link.pt", "other.pt", "out.pt"]


def test_interrupt_leaves_nothing(models, tmp_path):
    command = [COMMAND, "convert", models / "Classifier.pt", "-o", tmp_path / "out.pt"]
    with subprocess.Popen(command) as process:
        while not list(tmp_path.iterdir()):
            time.sleep(0.005)
        time.sleep(0.02)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert not list(tmp_path.iterdir())
