"""`convert --dtype`, and what `check` and `run` say of half and bfloat16."""

import numpy
import pytest
from cli_support import check_json, cli, outputs_in, records
from compare import value_difference
from running import before

pytestmark = pytest.mark.each_runtime

STOCK = {"LIBTORCH_COMPAT": "off"}


def run_on_stock(model, inputs, folder):
    cli("run", model, "--input", *inputs, "-o", folder, env=STOCK)
    return outputs_in(folder)[0]


@pytest.mark.parametrize("dtype, tolerance", [("float32", 1e-4), ("float16", 5e-3)])
@pytest.mark.quick
def test_weights_casts_and_masks_follow(models, tmp_path, dtype, tolerance):
    out, inputs = tmp_path / "out.pt", [models / "tokens.npy", models / "shift.npy"]
    text = cli("convert", models / "Decoder.pt", "--dtype", dtype, "-o", out, "-i", *inputs).stdout
    assert "an output moves by up to 0.0" in text
    # The embedding and the head are still one tensor.
    assert check_json(out)["weight_bytes"] == {dtype: 11 * 8 * numpy.dtype(dtype).itemsize}
    found = run_on_stock(out, [inputs[0], f"{inputs[1]}:{dtype}"], tmp_path / "results")
    assert found.dtype == dtype
    assert not value_difference(numpy.load(models / "decoded.npy"), found, tolerance)


def test_a_scripted_model_in_float32_becomes_half(models, tmp_path):
    out = tmp_path / "out.pt"
    cli("convert", models / "Padder.pt", "--dtype", "float16", "--device", "cpu", "-o", out)
    assert sorted(name for name in records(out) if name.startswith("data/")) == ["data/0", "data/1"]
    found = run_on_stock(out, [models / "row.npy"], tmp_path / "results")
    assert found.dtype == "float16"
    assert not value_difference(numpy.load(models / "padded.npy"), found, 5e-3)


def test_a_weight_that_half_cannot_hold_is_refused(models, tmp_path):
    out = tmp_path / "out.pt"
    error = cli("convert", models / "Huge.pt", "--dtype", "float16", "-o", out, status=1).stderr
    assert "linear.bias holds 1e+06" in error
    assert not out.exists()


def test_an_output_that_overflows_is_refused(models, tmp_path):
    out = tmp_path / "out.pt"
    arguments = ["--dtype", "float16", "-o", out, "--input", models / "image.npy", "1e9"]
    error = cli("convert", models / "Classifier.pt", *arguments, status=1).stderr
    assert "overflows in the new dtype" in error
    assert not out.exists()


def test_other_dtypes_are_wrong_usage(models, tmp_path):
    cli("convert", models / "Decoder.pt", "--dtype", "int8", "-o", tmp_path / "out.pt", status=2)


def test_check_names_the_dtype_and_the_option(models):
    text = cli("check", models / "Decoder.pt").stdout
    assert "Weights:  bfloat16 (176 bytes)" in text
    assert "--dtype float" in text


@before("2.1")
def test_weights_in_bfloat16_need_the_drop_in(models):
    assert check_json(models / "Decoder.pt")["verdict"] == "with_drop_in"


def test_run_takes_bfloat16(models):
    inputs = [models / "tokens.npy", "8x:bfloat16"]
    assert "from BFloat16" in cli("run", models / "Decoder.pt", "--input", *inputs).stdout


def assert_near(folder, expected):
    for index, (found, right) in enumerate(
        zip(outputs_in(folder), outputs_in(expected), strict=True)
    ):
        assert not value_difference(right, found, 5e-3), index


@pytest.mark.parametrize(
    "name",
    [
        *(f"Careful.{form}" for form in ("traced", "scripted", "exported", "decomposed")),
        "Masks.scripted",
    ],
)
def test_what_a_model_does_in_float32_stays(programs, tmp_path, name):
    out = tmp_path / "out.pt"
    cli("convert", programs / name, "--dtype", "float16", "-o", out)
    first = run_on_stock(out, [f"{programs / 'x.npy'}:float16"], tmp_path / "results")
    assert_near(tmp_path / "results", programs / name.split(".")[0])
    assert first.dtype == "float16" or name.startswith("Masks")


def test_a_write_through_a_cast_is_not_lost(programs, tmp_path):
    arguments = [programs / "Counter.traced", "--dtype", "float16", "-o", tmp_path / "out.pt"]
    assert "the write would be lost" in cli("convert", *arguments, status=1).stderr


def test_an_output_that_half_ruins_is_refused(programs, tmp_path):
    arguments = ["--dtype", "float16", "-o", tmp_path / "out.pt", "-i", programs / "x.npy"]
    error = cli("convert", programs / "Fragile.traced", *arguments, status=1).stderr
    assert "output[0] differs by" in error
    assert not (tmp_path / "out.pt").exists()


def test_run_in_half_gives_half(programs, tmp_path):
    cli("run", programs / "Careful.traced", "--half", "-i", programs / "x.npy", "-o", tmp_path)
    assert {output.dtype.name for output in outputs_in(tmp_path)} == {"float16"}
    assert_near(tmp_path, programs / "Careful")
