import os
from pathlib import Path

import pytest
from exporting import export
from running import Runtime

REPO = Path(__file__).parents[3]


def test_the_library_builds_and_names_what_a_pt2_needs(run, configure, libtorch, model, tmp_path):
    output = configure(REPO, [libtorch], "-DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON")
    assert "will refuse .pt2 files" in output
    run("ninja", "-C", tmp_path / "build", "libtorch_compat_dropin")

    program = export("2.10", REPO / "test/library/formats/export_samples.py") / "program.pt2"
    script = tmp_path / "load.py"
    script.write_text("import sys, torch\ntorch.jit.load(sys.argv[1])\n")
    runtime = Runtime(os.environ["COMPAT_RUNTIME"], tmp_path / "build/lib/libtorch.so")
    runtime.run(script, model)
    with pytest.raises(RuntimeError, match="Install nlohmann_json"):
        runtime.run(script, program)
