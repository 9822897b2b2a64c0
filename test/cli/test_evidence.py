"""What an archive lacks does not rule out an exporter that can leave it out."""

import pytest
from cli_support import HERE, check_json, cli, records, write_archive
from exporting import export

pytestmark = pytest.mark.each_runtime


@pytest.fixture
def without_table(tmp_path):
    """As 1.13 saves it: the two records that came with 2.1 are the only difference."""
    contents = records(export("2.14", HERE / "export_without_table.py") / "Halve.pt")
    del contents["byteorder"], contents[".data/serialization_id"]
    return write_archive(tmp_path / "m.pt", contents)


def test_a_missing_string_table_is_no_bound(without_table):
    exporter = check_json(without_table)["exporter"]
    assert (exporter["oldest"], exporter["newest"]) == ("1.9", "2.0")
    assert "--exporter" in cli("run", without_table, "--input", "-1", status=1).stderr


@pytest.mark.parametrize("stated", ["1.13", "2.14"])
def test_a_stated_exporter_beats_what_is_absent(without_table, stated):
    exporter = check_json(without_table, "--exporter", stated)["exporter"]
    assert exporter["oldest"] == exporter["newest"] == stated
    result = cli("run", without_table, "--input", "-1", "--exporter", stated)
    assert result.stdout.endswith("  -1\n")
