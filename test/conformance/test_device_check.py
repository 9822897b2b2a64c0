"""That device_check.py outlives a case that ends its process, and blames the right side."""

import exports
import pytest
from running import NEWEST, run

SCRIPT = """
import io, os, sys
from pathlib import Path
sys.path.append(os.environ["CONFORMANCE"])
import device_check, torch
from recording import Case, Program, write_recording
from tensors import pack

def archive(expression):
    return torch.jit.CompilationUnit(f"def f(x):\\n  return {expression}\\n").f.save_to_buffer()

# A dimension's size is no constant, so the division is made when the function runs.
fine, fatal = archive("x + 1"), archive("x + 1 % (x.size(0) - 2)")
native, backport = (fatal if sys.argv[2] == side else fine for side in ("native", "backport"))
write_recording(Path(sys.argv[1]), "cases", [
    Program(ours, original=theirs, cases=[Case(name, [pack(torch.ones(2))], {})])
    for name, theirs, ours in [("fatal", native, backport), ("fine", fine, fine)]
])
sys.stdout = open(Path(sys.argv[1], "said"), "w")
sys.argv[2:] = ["--device=cpu"]
print("status", device_check.main(), flush=True)
"""


@pytest.mark.parametrize(
    ("side", "words"),
    [
        ("native", ["own operator ends the process: SIGFPE", "'skipped': 2", "status 0"]),
        ("backport", ["float16: ends the process: SIGFPE", "'failed': 2", "status 1"]),
    ],
)
def test_a_crash_ends_one_case(tmp_path, side, words):
    (tmp_path / "check.py").write_text(SCRIPT)
    run(NEWEST, tmp_path / "check.py", tmp_path, side, CONFORMANCE=str(exports.HERE))
    said = (tmp_path / "said").read_text()
    assert [each for each in ["'match': 2", *words] if each not in said] == [], said
