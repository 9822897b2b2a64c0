"""No output takes the place of a file that the command reads."""

import shutil

import pytest
from cli_support import CUSTOM_OP, cli, snapshot


@pytest.mark.parametrize(
    "inputs",
    [
        ["out/output_1_a.npy:float32", "{a=1}", "[1]"],
        ["link.npy:half", "{a=1}", "[1]"],
        ["2x", "{a=out/../out/output_1_a.npy}", "[1]"],
        ["2x", "sizes=[1]", "batch={a=link.npy}"],
    ],
)
def test_arrays(models, tmp_path, inputs):
    (tmp_path / "out").mkdir()
    file = shutil.copy(models / "row.npy", tmp_path / "out/output_1_a.npy")
    (tmp_path / "link.npy").symlink_to(file)
    before = snapshot(tmp_path / "out")
    arguments = [models / "Echo.pt", "--method", "nested", "-i", *inputs, "-o"]
    for command, output in [("run", "out"), ("convert", file)]:
        error = cli(command, *arguments, output, cwd=tmp_path, status=2).stderr
        assert "would replace the input" in error
        assert snapshot(tmp_path / "out") == before


def test_the_model_and_its_libraries(models, tmp_path):
    model = shutil.copy(models / "Echo.pt", tmp_path / "output_0.npy")
    library = shutil.copy(CUSTOM_OP, tmp_path)
    before = snapshot(tmp_path)
    cli("run", model, "-i", "2x", "-o", tmp_path, status=2)
    cli("convert", model, "--load-library", library, "-o", library, status=2)
    assert snapshot(tmp_path) == before


def test_an_input_is_not_taken_for_an_abandoned_file(models, tmp_path):
    model = shutil.copy(models / "Echo.pt", tmp_path / ".torch-compat-partial-abcdef")
    cli("convert", model, "-o", tmp_path / "out.pt")
    cli("run", model, "-i", "2x", "-o", tmp_path)
    assert model.exists()
