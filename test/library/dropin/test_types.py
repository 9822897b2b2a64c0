"""Values that the runtime lacks give the exporter's result, or an error that names them."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from probing import RUNTIME, Probe, assert_right, is_right
from running import before

COMMAND = Path(os.environ["COMPAT_BUILD_DIR"], "bin/torch-compat")

# The last release whose stock library cannot run each model.
NEEDED_UP_TO = {
    "Conjugate": (1, 13),
    "ConjugateConstant": (1, 13),
    "Negative": (1, 13),
    "Views": (1, 13),
    "WrittenConjugates": (1, 13),
    "Coo": (1, 9),
    "ImaginaryNames": (1, 8),
    "BoolKeysOut": (1, 6),
    "BoolItem": (1, 8),
    "ComplexNumbers": (1, 8),
}
NEEDED_HERE = [name for name, last in NEEDED_UP_TO.items() if last >= RUNTIME]

# The last release that refuses each model, when it does so, and what it names.
REFUSED_UP_TO = {
    "Uint16Weights": ((2, 2), "load", "dtype torch.uint16"),
    "Float8Constant": ((2, 0), "load", "dtype torch.float8_e5m2"),
    "ToUint16": ((2, 2), "run", "dtype torch.uint16"),
    "TracedToUint16": ((2, 2), "run", "dtype torch.uint16"),
    "Float8Zeros": ((2, 0), "run", "dtype torch.float8_e4m3fn"),
    "ToStoredDtype": ((2, 2), "run", "dtype torch.uint16"),
    "ChosenDtype": ((2, 2), "run", "dtype torch.uint64"),
    "JaggedZeros": ((2, 1), "run", "layout torch.jagged"),
    "Csr": ((1, 10), "load", "layout torch.sparse_csr"),
    "WrittenBesideConjugate": ((1, 13), "load", "conjugate or negative view"),
    "BoolFill": ((1, 8), "run", "item()"),
    "FrozenObject": ((1, 7), "load", "LinearPackedParamsBase among its constants"),
}
REFUSED_HERE = [name for name, (last, *_) in REFUSED_UP_TO.items() if last >= RUNTIME]
# The exporter cannot run these either.
WITHOUT_RESULT = ["Float8Constant", "JaggedZeros"]


@pytest.fixture(scope="module")
def folder(exported):
    return exported("2.14", "type_models.py")


@pytest.mark.parametrize(
    "name",
    [
        *NEEDED_UP_TO,
        "UnreachedDtype",
        *(name for name in REFUSED_UP_TO if name not in REFUSED_HERE + WITHOUT_RESULT),
    ],
)
@pytest.mark.quick
def test_gives_the_exporters_result(folder, name):
    model = folder / f"{name}.pt"
    assert_right(Probe(model).only, model)


@before("2.0")
@pytest.mark.parametrize("name", NEEDED_HERE)
def test_fails_on_stock(folder, name):
    model = folder / f"{name}.pt"
    assert not is_right(Probe(model, swapped=False), model)


@before("2.3")
@pytest.mark.parametrize("name", REFUSED_HERE)
@pytest.mark.quick
def test_the_refusal_names_the_cause(folder, name):
    _, stage, cause = REFUSED_UP_TO[name]
    outcome = Probe(folder / f"{name}.pt").only
    assert outcome["stage"] == stage
    assert cause in outcome["error"].rsplit("libtorch-compat: ", 1)[1]


def command(*arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True)


if COMMAND.exists():

    @before("2.0")
    @pytest.mark.parametrize("name", NEEDED_HERE)
    def test_runs_on_stock_once_converted(folder, name, tmp_path):
        model, converted = folder / f"{name}.pt", tmp_path / "converted.pt"
        done = command("convert", model, "-o", converted)
        if name == "Coo":
            assert "sparse tensor, which LibTorch cannot store" in done.stderr
            assert not converted.exists()
        else:
            assert done.returncode == 0, done.stderr
            assert_right(Probe(converted, swapped=False).only, model)

    @before("2.3")
    def test_a_converted_model_still_refuses_a_stored_dtype(folder, tmp_path):
        command("convert", folder / "ToStoredDtype.pt", "-o", tmp_path / "converted.pt")
        outcome = Probe(tmp_path / "converted.pt", swapped=False).only
        assert "has no dtype torch.uint16" in outcome["error"]

    @before("2.3")
    @pytest.mark.parametrize(
        ("name", "verdict", "action"),
        [
            ("TracedToUint16", "not_at_all", "raises_if_reached"),
            ("Uint16Weights", "not_at_all", "refused"),
        ],
    )
    def test_check_names_the_dtype(folder, name, verdict, action):
        report = json.loads(command("check", "--json", folder / f"{name}.pt").stdout)
        assert report["verdict"] == verdict
        gravest = report["obstacles"][0]
        assert (gravest["subject"], gravest["action"]) == ("torch.uint16", action)
