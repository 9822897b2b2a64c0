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


def echo(models, folder, given, expected, *options, status):
    numpy.save(folder / "x.npy", given)
    numpy.save(folder / "y.npy", expected)
    arguments = ["-i", folder / "x.npy", "--expect", folder / "y.npy", *options]
    return cli("run", models / "Echo.pt", *arguments, status=status).stderr


def detections(count, pixels, dtype):
    return (numpy.random.default_rng(0).uniform(0.3, 0.9, (count, 5)) * [*[pixels] * 4, 1]).astype(
        dtype
    )


@pytest.mark.parametrize(
    "count, pixels, dtype, arrange",
    [
        (20, 700, "float32", numpy.asarray),
        (1, 4000, "float32", numpy.ravel),
        (100, 700, "float32", numpy.ravel),
        (2, 700, "float16", numpy.asarray),
        (20, 1e6, "float64", lambda rows: rows.T[None]),
    ],
)
def test_a_score_is_judged_beside_pixels(models, tmp_path, count, pixels, dtype, arrange):
    right = detections(count, pixels, dtype)
    wrong = right.copy()
    wrong[-1, 4] += 0.05
    error = echo(models, tmp_path, arrange(wrong), arrange(right), status=1)
    place = numpy.argwhere(arrange(wrong) != arrange(right))[0].tolist()
    assert f"in 1 of {right.size} elements. At {place} it is " in error
    assert f"{wrong[-1, 4]:.6g}, and should be {right[-1, 4]:.6g}" in error


def test_a_stated_tolerance_is_a_share_of_the_largest_value(models, tmp_path):
    right = detections(20, 700, "float32")
    wrong = right + numpy.float32([0, 0, 0, 0, 0.05])
    echo(models, tmp_path, wrong, right, "--tolerance", "1e-4", status=0)
    echo(models, tmp_path, wrong, right, "--tolerance", "1e-5", status=1)
    for bad in ("nan", "inf", "-1", ""):
        echo(models, tmp_path, right, right, "--tolerance", bad, status=2)


@pytest.mark.parametrize("dtype, noise", [("float32", 5e-6), ("float16", 4e-3)])
@pytest.mark.parametrize("shape", [(1000,), (3, 1000)])
def test_rounding_near_zero_passes(models, tmp_path, dtype, noise, shape):
    random = numpy.random.default_rng(0)
    right = random.normal(0, 5, shape)
    rounded = right + random.uniform(-1, 1, shape) * noise * abs(right).max()
    echo(models, tmp_path, rounded.astype(dtype), right.astype(dtype), status=0)


def test_integers_that_differ_are_shown(models, tmp_path):
    error = echo(models, tmp_path, numpy.array([1, 2**60]), numpy.array([1, 2**60 + 1]), status=1)
    assert f"1 of 2 elements. At [1] it is {2**60}, and should be {2**60 + 1}" in error


@pytest.mark.parametrize(
    "method, names",
    [
        ("forward", ["scores", "boxes", "mask_scores"]),
        ("forward", ["y_scores", "y_boxes", "rest"]),
        ("fields", ["scores", "boxes"]),
    ],
)
def test_a_folder_goes_by_its_names(programs, tmp_path, method, names):
    for name, row in zip(names, numpy.load(programs / "x.npy")):
        numpy.save(tmp_path / f"{name}.npy", row)
    arguments = ["--method", method, "-i", programs / "x.npy", "--expect", tmp_path]
    cli("run", programs / "Detector.scripted", *arguments)
    scores, boxes = (tmp_path / f"{name}.npy" for name in names[:2])
    kept = scores.read_bytes()
    boxes.replace(scores)
    boxes.write_bytes(kept)
    assert str(scores) in cli("run", programs / "Detector.scripted", *arguments, status=1).stderr


@pytest.mark.parametrize("name", ["Cached", "EmptyCache"])
def test_samples_that_are_objects(programs, tmp_path, name):
    arguments = [programs / f"{name}.pt2", "-o", tmp_path / "out.pt", "--expect", programs / name]
    assert "for the sample inputs match" in cli("convert", *arguments).stdout
