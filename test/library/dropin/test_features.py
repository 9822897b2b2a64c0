"""The language and the backports, against the exporter's results."""

import subprocess
from pathlib import Path

import pytest
from probing import COMMAND, RUNTIME, Probe, assert_right, is_right
from running import before

# The last release whose stock library cannot run each model.
NEEDED_UP_TO = {
    "Nones": (1, 8),
    "Slices": (1, 8),
    "Unions": (1, 9),
    "OptionalUnion": (1, 10),
    "AnyResult": (1, 6),
    "IndexedModules": (1, 8),
    "AnnotatedLiterals": (1, 9),
    "BoolKeys": (1, 6),
    "TensorOrInt": (1, 9),
    "EmptyTuple": (1, 8),
    "Enums": (1, 6),
    "WithNoGrad": (1, 8),
    "ExitWithResult": (1, 8),
    "Profiled": (1, 11),
    "SetState": (1, 8),
    "ForwardHooks": (1, 7),
    "Accents": (1, 6),
    "StringLists": (2, 0),
    "ListBuiltins": (1, 11),
    "UnreachedComplex": (1, 8),
    "UnreachedOperators": (2, 2),
    "Attention": (1, 13),
    "LongAttention": (1, 13),
    "FusedEncoder": (1, 13),
    "Padding": (1, 13),
    "Resampling": (1, 10),
    "NamedPadding": (1, 8),
    "Einsum": (1, 9),
    "ProjectedLstm": (1, 10),
    "EmptyQr": (1, 8),
    "Detection": (2, 16),
    "Gradients": (1, 13),
    "DrawsFromConstants": (1, 10),
}
NEEDED_HERE = [name for name, last in NEEDED_UP_TO.items() if last >= RUNTIME]


@pytest.mark.parametrize("name", NEEDED_UP_TO)
@pytest.mark.quick
def test_gives_the_exporters_result(models, name):
    model = models / f"{name}.pt"
    assert_right(Probe(model).only, model)


@pytest.mark.parametrize("name", NEEDED_HERE)
def test_fails_on_stock(models, name):
    model = models / f"{name}.pt"
    assert not is_right(Probe(model, swapped=False), model)


@pytest.mark.parametrize("name", NEEDED_HERE)
def test_runs_on_stock_once_converted(models, name, tmp_path):
    model, converted = models / f"{name}.pt", tmp_path / "converted.pt"
    done = subprocess.run([COMMAND, "convert", model, "-o", converted], capture_output=True)
    if (name, RUNTIME) == ("OptionalUnion", (1, 10)):
        # The stock library crashes on the type itself, so no archive can have it.
        assert done.returncode == 1 and not converted.exists()
        assert b"The drop-in may run the original" in done.stderr
    else:
        assert done.returncode == 0, done.stderr
        # With autograd on, the stock optimizer of 1.6 takes minutes over a graph this large.
        options = ["--no-grad"] if name in ("FusedEncoder", "Resampling") else []
        assert_right(Probe(*options, converted, swapped=False).only, model)


@before("2.1")
def test_one_warning_lists_all_operators_without_a_backport(models):
    model = models / "UnreachedOperators.pt"
    (warning,) = Probe(model, model).our_lines
    assert "aten::_convert_weight_to_int4pack, aten::_weight_int4pack_mm" in warning


@before("2.1")
def test_an_operator_without_a_backport_raises_when_reached(models):
    outcome = Probe(models / "ReachedOperator.pt").only
    assert outcome["stage"] == "run"
    assert "has no aten::_convert_weight_to_int4pack" in outcome["error"]


def test_switching_autograd_off_is_obeyed_or_refused(models):
    model = models / "SwitchesAutograd.pt"
    assert_right(Probe("--no-grad", model).only, model)
    outcome = Probe(model).only
    if RUNTIME == (1, 6):
        assert "cannot switch autograd off" in outcome["error"]
    else:
        assert_right(outcome, model)


def test_an_exception_keeps_its_class_and_message(models):
    outcome = Probe(models / "RaisesValueError.pt").only
    assert outcome["stage"] == "run"
    assert "ValueError: cannot take 3 dimensions" in outcome["error"]


def test_a_custom_operator_asks_for_its_library_at_the_users_line(models):
    outcome = Probe(models / "NeedsLibrary.pt").only
    assert outcome["stage"] == "run"
    assert "elsewhere::twice comes from an operator library" in outcome["error"]
    source = Path(__file__).with_name("language_models.py").read_text().splitlines()
    (line,) = [i for i, text in enumerate(source, 1) if "the line that needs a library" in text]
    assert f'language_models.py", line {line}' in outcome["error"]
