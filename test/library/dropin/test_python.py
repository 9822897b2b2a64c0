"""The drop-in inside the runtime's own Python."""

import importlib.machinery
import os

from probing import PACKAGE, RUNTIME, Probe, assert_right, python

HAS_TORCHVISION = importlib.machinery.PathFinder.find_spec("torchvision", [str(PACKAGE.parent)])


def test_loads_a_model_and_leaves_checkpoints_alone(models, tmp_path):
    code = """
print(len(torchscript.load(sys.argv[1])(torch.ones(2, 3, 4))))
torch.save({"weight": torch.arange(3)}, sys.argv[2])
print(torch.load(sys.argv[2])["weight"].tolist())
"""
    assert python(code, models / "Attention.pt", tmp_path / "c.pt") == "6\n[0, 1, 2]\n"


def test_a_model_saved_again_runs_on_stock(models, tmp_path):
    names = ["Attention", "Detection", "Padding", "Slices", "SetState", "Enums", "ForwardHooks"]
    code = """
for name in sys.argv[3:]:
    torchscript.load(f"{sys.argv[1]}/{name}.pt").save(f"{sys.argv[2]}/{name}.pt")
"""
    python(code, models, tmp_path, *names)
    probe = Probe(*(tmp_path / f"{name}.pt" for name in names), swapped=False)
    assert len(probe.outcomes) == len(names), probe.stderr
    for name, outcome in zip(names, probe.outcomes):
        assert_right(outcome, models / f"{name}.pt")


def test_the_runtimes_own_archive_gets_the_same_graph(tmp_path, monkeypatch):
    if RUNTIME not in ((1, 7), (1, 8)):
        # The archive may be from a later release, for all that it shows.
        monkeypatch.setenv("LIBTORCH_COMPAT_EXPORTER", os.environ["COMPAT_RUNTIME"])
    export = """
layers = torch.nn.Conv2d(3, 4, 3), torch.nn.BatchNorm2d(4), torch.nn.Upsample(scale_factor=2.0)
torchscript.script(torch.nn.Sequential(*layers, torch.nn.Hardswish())).save(sys.argv[1] + "0")
torchscript.script(torch.nn.TransformerEncoderLayer(8, 2)).save(sys.argv[1] + "1")
"""
    show = """
for i in "01":
    for line in str(torchscript.load(sys.argv[1] + i).inlined_graph).splitlines():
        print(line.partition(" # ")[0])
"""
    python(export, tmp_path / "own", dropin=False)
    stock = python(show, tmp_path / "own", dropin=False)
    assert "aten::conv2d" in stock
    assert python(show, tmp_path / "own") == stock


if HAS_TORCHVISION:

    def test_torchvision_may_load_after_its_operators_were_backported(models):
        code = """
before = torchscript.load(sys.argv[1])
import torchvision
after = torchscript.load(sys.argv[1])
print(["torchvision::nms" in str(model.inlined_graph) for model in (before, after)])
"""
        assert python(code, models / "Detection.pt") == "[False, True]\n"
