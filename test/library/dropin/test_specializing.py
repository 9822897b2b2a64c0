"""A graph is lean where the dtypes and ranks are known, and right where they are not."""

import json
import re
import subprocess

import pytest
from probing import COMMAND, RUNTIME, Probe, assert_right

pytestmark = pytest.mark.quick

DISGUISED = [
    *("HalfInOneArm", "HalfInLaterTrip", "HalfThroughList", "HalfThroughDictionary"),
    *("HalfThroughAttribute", "HalfByName", "RankChangedInPlace", "RankChangedInLoop"),
]


@pytest.fixture(scope="module")
def lean(exported):
    return exported("2.10", "lean_models.py")


@pytest.fixture(scope="module")
def disguised(exported):
    return exported("2.10", "specialized_models.py")


def converted(model, folder):
    subprocess.check_output([COMMAND, "convert", model, "-o", folder / model.name])
    return folder / model.name


def growth(graph, folder, name):
    """Its nodes, for each one of the exporter's graph."""
    kinds = re.findall(r"= (\w+::\w+)", graph)
    nodes = len(kinds) - kinds.count("prim::Constant")
    return nodes / json.loads((folder / "nodes.json").read_text())[name]


@pytest.mark.parametrize("name", ["MobileNet", "Transformer"])
def test_nodes_with_the_dropin(lean, name):
    model = lean / f"{name}.pt"
    outcome = Probe("--no-grad", "--graphs", model).only
    assert_right(outcome, model)
    assert growth(outcome["executed"], lean, name) <= 0


@pytest.mark.parametrize("name", ["MobileNet", "Transformer"])
def test_nodes_once_converted(lean, name, tmp_path):
    model = lean / f"{name}.pt"
    outcome = Probe("--graphs", converted(model, tmp_path), swapped=False).only
    assert_right(outcome, model)
    assert growth(outcome["inlined"], lean, name) <= 0


def test_freezing_puts_each_batch_norm_right_after_its_convolution(lean):
    model = lean / "MobileNet.pt"
    outcome = Probe("--freeze", "--graphs", model).only
    assert_right(outcome, model)
    graph = outcome["inlined"]
    assert "prim::GetAttr" not in graph
    if RUNTIME >= (1, 10):
        convolved = re.findall(r"(%[\w.]+) : [^=]*= aten::_convolution\(", graph)
        normalized = re.findall(r"= aten::batch_norm\((%[\w.]+),", graph)
        assert len(set(normalized) & set(convolved)) == 34


@pytest.mark.parametrize("options", [[], ["--no-grad"], ["--freeze"]], ids=" ".join)
def test_dtypes_and_ranks_in_disguise(disguised, options):
    models = [disguised / f"{name}.pt" for name in DISGUISED]
    probe = Probe(*options, *models)
    assert len(probe.outcomes) == len(models), probe.stderr
    for model, outcome in zip(models, probe.outcomes):
        assert_right(outcome, model)


if RUNTIME >= (1, 7):

    def test_a_model_may_switch_gradients_on(disguised):
        model = disguised / "GradientsSwitchedOn.pt"
        assert_right(Probe("--no-grad", model).only, model)
