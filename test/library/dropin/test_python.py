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


def test_code_that_copies_an_archive_gets_the_stored_records(tmp_path):
    code = """
import zipfile
torchscript.script(torch.nn.Linear(2, 2)).save(sys.argv[1])
with zipfile.ZipFile(sys.argv[1]) as archive:
    stored = {name.split("/", 1)[1]: archive.read(name) for name in archive.namelist()}
reader = torch._C.PyTorchFileReader(sys.argv[1])
print([name for name, data in stored.items() if reader.get_record(name) != data])
"""
    assert python(code, tmp_path / "m.pt") == "[]\n"


if RUNTIME >= (1, 10):

    def test_a_mobile_model_can_be_backported(tmp_path):
        code = """
import zipfile
from torch.jit import mobile
torchscript.script(torch.nn.Linear(2, 2))._save_for_lite_interpreter(sys.argv[1])
assert mobile._backport_for_mobile(sys.argv[1], sys.argv[2], 4)
with zipfile.ZipFile(sys.argv[2]) as archive:
    records = {name: archive.read(name) for name in archive.namelist()}
print([name for name, data in records.items() if b"compat debug" in data or b"# libtorch" in data])
"""
        assert python(code, tmp_path / "new.ptl", tmp_path / "old.ptl") == "[]\n"


if RUNTIME < (1, 10):

    def test_any_is_allowed_in_a_class_only_during_a_load(models):
        code = """
from typing import Any, NamedTuple
kept_open = torch._C.PyTorchFileReader(sys.argv[1])
Holder = NamedTuple("Holder", [("x", Any)])
try:
    torch.jit.CompilationUnit().define("def f(x: Holder):\\n  return x\\n", lambda _: Holder)
except RuntimeError as error:
    print("contains an Any type" in str(error))
"""
        assert python(code, models / "Attention.pt") == "True\n"


if (1, 7) <= RUNTIME < (1, 12):

    def test_tf32_is_off_while_a_model_from_a_later_release_runs(models):
        """The model's call to autograd runs the hook."""
        code = """
import ctypes, os
library = ctypes.CDLL(torch.__path__[0] + "/lib/libtorch_cpu.so")
is_off = library._ZN2at11NoTF32Guard19should_disable_tf32Ev
is_off.restype = ctypes.c_bool
x = torch.ones(2, 3, 4, requires_grad=True)
x.register_hook(lambda _: print(is_off()))
torchscript.load(sys.argv[1])(x)
print(is_off(), flush=True)
os._exit(0)  # So soon after its first use, the autograd engine of 1.7 may hang at exit.
"""
        assert python(code, models / "OwnGradient.pt") == "True\nFalse\n"


def test_a_negative_bound_for_bytes_does_not_wrap_around_from_2_15_on(models, monkeypatch):
    monkeypatch.setenv("LIBTORCH_COMPAT_EXPORTER", "2.15")
    code = "print(torchscript.load(sys.argv[1])(torch.ones(1)).tolist())"
    assert python(code, models / "NegativeBound.pt") == "[5, 3, 5, 3, 200, 3]\n"
