"""That tools/check-layers, which tools/lint runs, tells a wrong include from a right one."""

import subprocess
import sys

import pytest
from sources import HARNESS

LIBRARY = "torch/csrc/jit/compat"


@pytest.mark.quick
@pytest.mark.parametrize(
    "file, include, allowed",
    [
        (f"{LIBRARY}/passes/new.cpp", f"<{LIBRARY}/ops/call.h>", True),
        (f"{LIBRARY}/ops/new.cpp", f"<{LIBRARY}/passes/passes.h>", False),
        (f"{LIBRARY}/ops/new.cpp", '"../hooks/hooks.h"', False),
        (f"{LIBRARY}/core/new.h", "<torch/csrc/jit/ir/ir.h>", True),
        (f"{LIBRARY}/pt2/json/new.cpp", "<c10/util/Optional.h>", False),
        (f"{LIBRARY}/convert/new.cpp", "<cli/system/text.h>", False),
        (f"{LIBRARY}/elsewhere/new.cpp", "<string>", False),
        ("cli/data/new.cpp", f"<{LIBRARY}/pt2/package.h>", True),
        ("cli/data/new.cpp", f"<{LIBRARY}/core/runtime.h>", False),
        ("cli/commands/new.cpp", "<cli/worker/model.h>", False),
        ("cli/worker/new.cpp", f"<{LIBRARY}/compat.h>", True),
        ("cli/worker/new.cpp", f"<{LIBRARY}/format/pickle.h>", False),
    ],
)
def test_includes(tmp_path, file, include, allowed):
    for name, text in [(file, f"#include {include}\n"), (f"{LIBRARY}/hooks/hooks.h", "")]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [sys.executable, HARNESS.parents[1] / "tools/check-layers", file]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.startswith(file)) == (int(not allowed), not allowed)
