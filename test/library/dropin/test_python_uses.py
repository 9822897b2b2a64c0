"""A model that was specialized for one kind of call stays right for every other."""

import json
import subprocess
from pathlib import Path

import numpy
import pytest
from probing import COMMAND, python

HERE = Path(__file__).parent
TOLERANCES = {"torch.float16": 1e-2, "torch.bfloat16": 6e-2}


@pytest.fixture(scope="module")
def lean(exported):
    return exported("2.10", "lean_models.py")


def assert_all_uses_are_right(model, lean, results, *saved, dropin):
    code = f"sys.path.append({str(HERE)!r}); import uses; uses.main(*sys.argv[1:])"
    python(code, model, results, *saved, dropin=dropin)
    expected = json.loads((lean / "uses.json").read_text())
    found = json.loads(results.read_text())
    assert set(expected) - set(found) <= {"autocast"}
    for name, (dtype, values) in found.items():
        right = numpy.array(expected[name][1])
        assert dtype == expected[name][0], name
        assert numpy.shape(values) == right.shape, name
        assert abs(values - right).max() <= TOLERANCES.get(dtype, 1e-4) * abs(right).max(), name


@pytest.mark.quick
def test_with_the_dropin_and_saved_again(lean, tmp_path):
    saved, results = tmp_path / "saved.pt", tmp_path / "results.json"
    assert_all_uses_are_right(lean / "Classifier.pt", lean, results, saved, dropin=True)
    assert_all_uses_are_right(saved, lean, results, dropin=False)


def test_converted_once_and_twice(lean, tmp_path):
    model, results = lean / "Classifier.pt", tmp_path / "results.json"
    for out in (tmp_path / "once.pt", tmp_path / "twice.pt"):
        subprocess.check_output([COMMAND, "convert", model, "-o", out, "--faster-forms"])
        assert "_libtorch_compat" not in subprocess.check_output([COMMAND, "check", out], text=True)
        for dropin in (False, True):
            assert_all_uses_are_right(out, lean, results, dropin=dropin)
        model = out


@pytest.mark.quick
@pytest.mark.parametrize("dropin", [False, True])
def test_converted_and_frozen_in_another_dtype(lean, tmp_path, dropin):
    """A stock `freeze` drops the methods that it is not told to keep."""
    out = tmp_path / "out.pt"
    subprocess.check_output(
        [COMMAND, "convert", lean / "Classifier.pt", "-o", out, "--faster-forms"]
    )
    code = """
model = torchscript.load(sys.argv[1]).half()
image = torch.arange(2 * 3 * 64.0).sin().view(2, 3, 8, 8).half()
frozen = torch._C._freeze_module(model._c, sys.argv[2:])
print((frozen.forward(image).float() - model(image).float()).abs().max().item() < 1e-2)
"""
    kept = [] if dropin else ["_libtorch_compat_general_forward"]
    assert python(code, out, *kept, dropin=dropin) == "True\n"
