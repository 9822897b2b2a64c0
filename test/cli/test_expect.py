import shutil

import numpy
import pytest
from cli_support import cli


@pytest.fixture(params=["run", "convert"])
def classify(request, models, tmp_path):
    def call(*options, status=0):
        output = ["-o", tmp_path / "out.pt"] if request.param == "convert" else []
        arguments = [models / "Classifier.pt", *output, "--input", models / "image.npy", *options]
        result = cli(request.param, *arguments, status=status)
        assert (tmp_path / "out.pt").exists() == (bool(output) and status == 0)
        return result.stderr if status else result.stdout

    return call


@pytest.mark.quick
def test_the_exporters_outputs(classify, models):
    text = classify("--expect", models / "forward.npy")
    assert "match the ex" in text
    assert "not with the exporter" not in text


def test_other_outputs(classify, models, tmp_path):
    right, file = numpy.load(models / "forward.npy"), tmp_path / "y.npy"
    for wrong, message in [
        (right * numpy.nan, "differs by inf"),
        (right.T, "is float32 [3, 2]"),
        (right.astype(float), "is float64"),
        (right * 1.01, "differs by 0.0099"),
    ]:
        numpy.save(file, wrong)
        assert message in classify("--expect", file, status=1)
    assert "2 files" in classify("--expect", file, file, status=1)
    assert "missing.npy" in classify("--expect", tmp_path / "missing.npy", status=2)
    classify("--expect", file, "--tolerance", "0.02")


def test_convert_says_what_it_compared_with(models, tmp_path):
    arguments = ["convert", models / "Classifier.pt", "-o", tmp_path / "out.pt"]
    assert "No outputs were compared" in cli(*arguments).stdout
    text = cli(*arguments, "--input", models / "image.npy").stdout
    assert "under the drop-in, not with the exporter" in text


def test_a_folder_is_read_in_the_order_of_its_numbers(models, tmp_path):
    for i in range(11):
        numpy.save(tmp_path / f"y{i}.npy", numpy.array(i))
    numpy.save(tmp_path / "y11.npy", numpy.array([11]))
    inputs = ["[0,1,2,3,4,5,6,7,8,9]", "{a=10}", "[11]"]
    cli("run", models / "Echo.pt", "--method", "nested", "-i", *inputs, "--expect", tmp_path)


def test_random_inputs_are_refused(models):
    arguments = ["-i", "2x3x9x9", "--expect", models / "forward.npy"]
    assert "random" in cli("run", models / "Classifier.pt", *arguments, status=2).stderr


def test_expected_files_are_not_replaced(models, tmp_path):
    file = shutil.copy(models / "features.npy", tmp_path / "output_0.npy")
    arguments = [models / "Classifier.pt", "-i", models / "image.npy", "--expect", file]
    cli("run", *arguments, "-o", tmp_path, status=2)
    cli("convert", *arguments, "-o", file, status=2)
    assert file.read_bytes() == (models / "features.npy").read_bytes()
