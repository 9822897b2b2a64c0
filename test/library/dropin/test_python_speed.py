"""That the faster ways are taken where they should be. The benchmark says what they gain."""

import os
import subprocess

import pytest
from probing import COMMAND, RUNTIME, Probe, assert_right, python
from running import before

PRELUDE = """
torch.set_grad_enabled(False)
x = torch.arange(24.0).sin().view(2, 3, 4)
"""


@pytest.fixture(scope="module")
def newer(exported):
    return exported("2.10", "speed_models.py")


@pytest.fixture(scope="module")
def own(exported):
    return exported(os.environ["COMPAT_RUNTIME"], "speed_models.py")


@pytest.fixture(scope="module")
def lacks_onednn():
    return python("print(torch.backends.mkldnn.is_available())") == "False\n"


def operators_run(model, dropin=True):
    code = """
model = torchscript.load(sys.argv[1])
with torch.autograd.profiler.profile() as profile:
    model(x)
print(*{event.name.replace("aten::", "") for event in profile.function_events})
"""
    return set(python(PRELUDE + code, model, dropin=dropin).split())


def test_a_depthwise_convolution_is_a_sum_of_taps_without_onednn(newer, lacks_onednn):
    model = newer / "Depthwise.pt"
    operators = operators_run(model)
    assert ("addcmul_" in operators, "conv2d" in operators) == (lacks_onednn, not lacks_onednn)
    assert_right(Probe(model).only, model)


def test_the_runtime_keeps_what_it_does_better_and_its_own_archives(newer, own):
    for model in (newer / "FewChannels.pt", own / "Depthwise.pt"):
        assert "conv2d" in operators_run(model)


def test_stem_pooling_and_gelu(newer, lacks_onednn):
    model = newer / "PooledStem.pt"
    operators = operators_run(model)
    assert ("conv2d" not in operators) == lacks_onednn
    assert ("max_pool2d" not in operators) == lacks_onednn
    assert ("gelu" not in operators) == (lacks_onednn and RUNTIME < (1, 9))
    assert_right(Probe("--no-grad", model).only, model)


@pytest.mark.parametrize("options", [[], ["--faster-forms"]])
def test_converted_archives_get_the_forms_on_request(newer, tmp_path, options):
    model, out = newer / "Depthwise.pt", tmp_path / "out.pt"
    command = [COMMAND, "convert", model, "-o", out, "--input", "2x3x4", *options]
    said = subprocess.check_output(command, text=True)
    assert options or "largest difference 0)" in said
    assert ("addcmul_" in operators_run(out, dropin=False)) == bool(options)
    assert_right(Probe(out, swapped=False).only, model)


def was_optimized(model, capfd, setup=""):
    python(PRELUDE + setup + "\ntorchscript.load(sys.argv[1])(x)", model)
    return "runs without the optimizer" not in capfd.readouterr().err


@before("2.0")
def test_only_code_from_a_later_release_that_cannot_fuse_skips_the_optimizer(
    newer, own, capfd, monkeypatch
):
    monkeypatch.setenv("LIBTORCH_COMPAT", "log")
    model, fusing = newer / "Norms.pt", "torch._C._jit_override_can_fuse_on_cpu({})"
    assert not was_optimized(model, capfd, fusing.format(False))
    assert was_optimized(own / "Norms.pt", capfd, fusing.format(False))
    assert was_optimized(model, capfd, fusing.format(True))
    assert_right(Probe(model).only, model)


@before("2.0")
def test_the_optimizer_is_back_after_a_call_has_raised(newer):
    code = """
try:
    torchscript.load(sys.argv[1])(x[:, :, :3])
except RuntimeError:
    print(torch._C._get_graph_executor_optimize())
"""
    assert python(PRELUDE + code, newer / "Norms.pt") == "True\n"
