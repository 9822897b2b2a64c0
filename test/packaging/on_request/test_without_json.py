import os
from pathlib import Path

from exporting import export

REPO = Path(__file__).parents[3]


def test_the_library_builds_and_names_what_a_pt2_needs(run, configure, libtorch, model, tmp_path):
    output = configure(REPO, [libtorch], "-DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON")
    assert "will refuse .pt2 files" in output
    run("ninja", "-C", tmp_path / "build", "libtorch_compat_dropin")

    program = export("2.10", REPO / "test/library/formats/export_samples.py") / "program.pt2"
    python = REPO / "tools/provision/in-env", f"torch-{os.environ['COMPAT_RUNTIME']}", "python"
    load = *python, "-c", "import sys, torch; torch.jit.load(sys.argv[1])"
    dropin = f"LD_PRELOAD={tmp_path}/build/lib/libtorch.so"
    run(*load[:2], "env", dropin, *load[2:], model)
    assert "Install nlohmann_json" in run(*load[:2], "env", dropin, *load[2:], program, status=1)
