"""--exporter, on an archive that 1.12 or 1.13 may have written: `//` changed between them."""

import pytest
from cli_support import ROUNDS_DOWN, check_json, cli, records, write_archive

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
    assert actions(report) == ["ambiguous_meaning"]
    assert "--exporter" in report["next_steps"][0]


def assert_unsettled(result):
    for word in ("aten::floor_divide", "1.12", "1.13", "--exporter", "LIBTORCH_COMPAT_EXPORTER"):
        assert word in result.stderr


def test_run(ambiguous):
    agreed = cli("run", ambiguous, "--input", "7")
    assert (agreed.stdout[-4:], agreed.stderr) == ("  3\n", "")
    arguments = ["run", ambiguous, "--input", "-7"]
    assert_unsettled(cli(*arguments, status=1))
    assert cli(*arguments, "--exporter", "1.12").stdout.endswith("  -3\n")
    assert cli(*arguments, "--exporter", "1.13").stdout.endswith("  -4\n")


def test_convert(ambiguous, tmp_path):
    out, stock = tmp_path / "out.pt", {"LIBTORCH_COMPAT": "off"}
    arguments = ["convert", ambiguous, "-o", out]
    (line,) = cli(*arguments).stderr.splitlines()
    assert "--exporter" in line and "aten::floor_divide" in line
    assert cli("run", out, "--input", "7", env=stock).stdout.endswith("  3\n")
    assert_unsettled(cli("run", out, "--input", "-7", env=stock, status=1))
    assert "rules it out" in cli(*arguments, "--exporter", "1.9").stderr
    for exporter, quotient in ("1.12", -3), ("1.13", -4):
        assert cli(*arguments, "--exporter", exporter).stderr == ""
        assert cli("run", out, "--input", "-7", env=stock).stdout.endswith(f"  {quotient}\n")
