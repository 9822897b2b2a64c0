"""`convert --optimize`."""

import numpy
import pytest
from cli_support import HERE, RUNTIME, cli, python, records
from exporting import export
from running import release_order

pytestmark = pytest.mark.each_runtime

STOCK = {"LIBTORCH_COMPAT": "off"}
# Of conda-forge's builds, which the tests run on.
HAS_ONEDNN = release_order(RUNTIME) >= (1, 12)
ON_XNNPACK = (1, 8) <= release_order(RUNTIME) < (1, 12)


@pytest.fixture(scope="module")
def folder():
    return export("2.14", HERE / "export_optimizable.py")


def optimize(folder, name, out, *options):
    expected = folder / f"{name.split('.')[0]}.image.npy"
    arguments = ["-i", folder / "image.npy", "--expect", expected, *options]
    text = cli("convert", folder / name, "--optimize", "-o", out, *arguments).stdout
    assert "also match the exporter's" in text
    code = b"".join(data for name, data in records(out).items() if name.endswith(".py")).decode()
    assert "batch_norm(" not in code
    assert "dropout(" not in code
    return text, code


def use_network(folder, name, out):
    files = [folder / f"{kind}{x}.npy" for x in ("image", "other") for kind in ("", f"{name}.")]
    python(RUNTIME, "use_optimized.py", "network", out, *files)


def assert_nan_is_refused(folder, model):
    image = numpy.load(folder / "image.npy")
    image[1, 2, 3, 4] = numpy.nan
    numpy.save(model.with_name("nan.npy"), image)
    errors = cli("run", model, "-i", model.with_name("nan.npy"), env=STOCK, status=1).stderr
    assert "cannot convolve NaN or an infinity" in errors


@pytest.mark.quick
def test_dense_network(folder, tmp_path):
    out = tmp_path / "out.pt"
    text, code = optimize(folder, "Dense.pt", out)
    assert "11 batch norms folded" in text
    assert ("which has oneDNN" if HAS_ONEDNN else "which lacks oneDNN") in text
    assert "training, gradients" in text
    assert records(out)["extra/info.json"] == b"{}"
    assert code.count("mkldnn_convolution(") == (12 if HAS_ONEDNN else 0)
    use_network(folder, "Dense", out)
    if HAS_ONEDNN:
        assert "  builds without oneDNN\n" in text
        assert_nan_is_refused(folder, out)
    cli("run", out, "-i", folder / "image.npy", "--expect", folder / "Dense.image.npy")
    assert (
        "optimized already"
        in cli("convert", out, "--optimize", "-o", tmp_path / "again.pt", status=1).stderr
    )


@pytest.mark.parametrize("name", ["Depthwise.pt", "Depthwise.pt2"])
def test_depthwise_network(folder, tmp_path, name):
    out = tmp_path / "out.pt"
    text, code = optimize(folder, name, out)
    # The tensors enter the layout once.
    assert code.count("memory_format=2") == (HAS_ONEDNN or ON_XNNPACK)
    assert code.count("conv2d_clamp_run(") == (4 if ON_XNNPACK else 0)
    if name == "Depthwise.pt":
        use_network(folder, "Depthwise", out)
    if ON_XNNPACK:
        assert "later releases without XNNPACK" in text
        assert_nan_is_refused(folder, out)


def test_writes_are_seen_through_views(folder, tmp_path):
    text, _ = optimize(folder, "Aliased.pt", tmp_path / "out.pt")
    assert ("with the channels last" in text) == (HAS_ONEDNN or ON_XNNPACK)


def test_state_and_other_methods_are_kept(folder, tmp_path):
    cli("convert", folder / "Stateful.pt", "--optimize", "-o", tmp_path / "out.pt")
    python(RUNTIME, "use_optimized.py", "stateful", tmp_path / "out.pt")


def test_target_is_taken_for_an_official_build(folder, tmp_path):
    out = tmp_path / "out.pt"
    text, code = optimize(folder, "Dense.pt", out, "--target", RUNTIME)
    assert "an official build, with oneDNN" in text
    assert code.count("mkldnn_convolution(") == 12
    if not HAS_ONEDNN:
        assert "here lacks oneDNN" in text
        assert "MKL-DNN" in cli("run", out, "-i", "1x3x9x9", env=STOCK, status=1).stderr
    text, code = optimize(folder, "Dense.pt", out, "--target", RUNTIME, "--faster-forms")
    assert "a build without oneDNN" in text
    assert "mkldnn" not in code


def test_what_does_more_than_infer_is_refused(folder, tmp_path):
    arguments = ["--optimize", "-o", tmp_path / "out.pt"]
    for name, reason in {
        "Forces.pt": "takes gradients",
        "Training.pt": "saved in training mode",
        "Traced.pt": "updates its running statistics",
    }.items():
        assert reason in cli("convert", folder / name, *arguments, status=1).stderr
    for options in (["--device", "cuda"], ["--dtype", "float16"]):
        errors = cli("convert", folder / "Dense.pt", *arguments, *options, status=2).stderr
        assert "is for the CPU" in errors
    assert not list(tmp_path.iterdir())


def test_model_from_a_gpu_has_to_move(folder, tmp_path):
    gpu, out = tmp_path / "gpu.pt", tmp_path / "out.pt"
    cli("convert", folder / "Depthwise.pt", "--device", "cuda", "-o", gpu)
    assert "--device cpu" in cli("convert", gpu, "--optimize", "-o", out, status=1).stderr
    arguments = ["-i", folder / "image.npy", "--expect", folder / "Depthwise.image.npy"]
    cli("convert", gpu, "--optimize", "--device", "cpu", "-o", out, *arguments)
