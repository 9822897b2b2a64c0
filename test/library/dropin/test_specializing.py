"""A graph is lean where the dtypes and ranks are known, and right where they are not."""

import json
import re
import subprocess
import zipfile

import pytest
from probing import COMMAND, RUNTIME, Probe, assert_right

pytestmark = pytest.mark.quick

# Nodes for each one of the exporter's graph, from each release on. They include the backports, of
# which the transformer needs several before 2.1.
MOST_GROWTH = {
    ("MobileNet", "dropin"): {(1, 6): 1.35, (1, 7): 1.0},
    ("MobileNet", "converted"): {(1, 6): 1.6, (1, 7): 1.4, (1, 10): 1.1},
    ("Transformer", "dropin"): {(1, 6): 2.25, (1, 10): 1.4, (2, 1): 1.0},
    ("Transformer", "converted"): {(1, 6): 5.2, (1, 7): 3.45, (1, 10): 2.25, (2, 1): 1.25},
}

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


def assert_lean(graph, folder, name, form):
    kinds = re.findall(r"= (\w+::\w+)", graph)
    nodes = len(kinds) - kinds.count("prim::Constant")
    growth = nodes / json.loads((folder / "nodes.json").read_text())[name]
    limits = MOST_GROWTH[name, form]
    assert growth <= limits[max(release for release in limits if release <= RUNTIME)]


@pytest.mark.parametrize("name", ["MobileNet", "Transformer"])
def test_nodes_with_the_dropin(lean, name):
    model = lean / f"{name}.pt"
    outcome = Probe("--no-grad", "--graphs", model).only
    assert_right(outcome, model)
    assert_lean(outcome["executed"], lean, name, "dropin")


@pytest.mark.parametrize("name", ["MobileNet", "Transformer"])
def test_nodes_once_converted(lean, name, tmp_path):
    model = lean / f"{name}.pt"
    outcome = Probe("--graphs", converted(model, tmp_path), swapped=False).only
    assert_right(outcome, model)
    assert_lean(outcome["inlined"], lean, name, "converted")


def test_a_graph_that_stays_long_is_not_written_out(lean, tmp_path):
    """1.11 to 1.13 would need gigabytes to load it."""
    model = lean / "MostlyUndecided.pt"
    archive = converted(model, tmp_path)
    with zipfile.ZipFile(archive) as records:
        code = [each.file_size for each in records.infolist() if each.filename.endswith(".py")]
    assert max(code) < 50_000
    assert_right(Probe("--no-grad", archive, swapped=False).only, model)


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
    probe = Probe(*options, *models, LIBTORCH_COMPAT_EXPORTER="2.10")
    assert len(probe.outcomes) == len(models), probe.stderr
    for model, outcome in zip(models, probe.outcomes):
        assert_right(outcome, model)


if RUNTIME >= (1, 7):

    def test_a_model_may_switch_gradients_on(disguised):
        model = disguised / "GradientsSwitchedOn.pt"
        assert_right(Probe("--no-grad", model).only, model)
