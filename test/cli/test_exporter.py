"""--exporter, on an archive that 1.12 or 1.13 may have written: `//` changed between them."""

import pytest
from cli_support import ROUNDS_DOWN, RUNTIME, check_json, cli, records, write_archive

pytestmark = pytest.mark.each_runtime


@pytest.fixture
def ambiguous(models, tmp_path):
    later = ("byteorder", ".data/serialization_id")
    contents = records(models / "FloorDivide.pt")
    return write_archive(tmp_path / "m.pt", {k: v for k, v in contents.items() if k not in later})


def actions(report):
    return [each["action"] for each in report["obstacles"] if "floor" in each["subject"]]


def test_check(ambiguous):
    report = check_json(ambiguous)
    assert (report["exporter"]["oldest"], report["exporter"]["newest"]) == ("1.12", "2.0")
    stated = check_json(ambiguous, "--exporter", "1.13.1")
    assert stated["exporter"]["oldest"] == stated["exporter"]["newest"] == "1.13"
    assert actions(stated) == ([] if ROUNDS_DOWN else ["changed_meaning"])
    if not ROUNDS_DOWN:
        assert actions(report) == ["ambiguous_meaning"]
        assert "--exporter" in report["next_steps"][0]


def test_run(ambiguous):
    arguments = ["run", ambiguous, "--input", "-7"]
    assert cli(*arguments).stdout.endswith("  -4\n" if ROUNDS_DOWN else "  -3\n")
    assert cli(*arguments, "--exporter", "1.13").stdout.endswith("  -4\n")


def test_convert(ambiguous, tmp_path):
    arguments = ["convert", ambiguous, "-o", tmp_path / "out.pt"]
    assert ("--exporter" in cli(*arguments).stderr) != ROUNDS_DOWN
    assert "rules it out" in cli(*arguments, "--exporter", "1.9").stderr
    warnings = cli(*arguments, "--exporter", "1.13").stderr
    assert "--exporter" not in warnings and "floor_divide" not in warnings
    # 2.1 changed the shifts.
    assert ("aten::__rshift__" in warnings) == RUNTIME.startswith(("1.", "2.0"))
    result = cli("run", tmp_path / "out.pt", "--input", "-7", env={"LIBTORCH_COMPAT": "off"})
    assert result.stdout.endswith("  -4\n")
