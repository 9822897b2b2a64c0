"""An export is made again when something that made it changes, and only then."""

import exporting
import pytest
from recording import recordings_in
from sources import cases_in

pytestmark = pytest.mark.quick

FILES = {
    "export_all.py": """
import defined
import shared
from requested import export_each

def export(name, folder):
    with open(shared.LOG, "a") as log:
        print(name, file=log)
    (folder / f"{name}.bin").write_text(str(getattr(defined, name)()))

export_each(export)
""",
    "shared.py": "import pathlib\nLOG = pathlib.Path(__file__).with_name('log')\n",
    "unrelated.py": "",
    "helper.py": "FACTOR = 10\n",
    "defined.py": """
from helper import FACTOR

BASE = 1

def case(function):
    return function

def twice(x):
    return 2 * x

@case
def first():
    return twice(BASE)

@case
def second():
    return 5 * FACTOR
""",
}


class Suite:
    def __init__(self, folder):
        self.folder = folder
        for name, text in FILES.items():
            (folder / name).write_text(text)

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def export(self, *names):
        """Gives the cases that were exported."""
        log, file = self.folder / "log", self.folder / "defined.py"
        log.write_text("")
        script = self.folder / "export_all.py"
        self.result = exporting.export_defined("tools", script, file, names or cases_in(file))
        return sorted(log.read_text().split())


@pytest.fixture
def suite(tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "ARCHIVES", tmp_path / "archives")
    return Suite(tmp_path)


def test_only_what_is_asked_for_and_only_once(suite):
    assert suite.export("second") == ["second"]
    assert recordings_in(suite.result) == ["second"]
    assert suite.export() == ["first"]
    assert suite.export() == []
    assert recordings_in(suite.result) == ["first", "second"]


@pytest.mark.parametrize(
    ("file", "old", "new", "again"),
    [
        ("defined.py", "5 *", "6 *", ["second"]),
        ("defined.py", "2 * x", "3 * x", ["first"]),
        ("defined.py", "BASE = 1", "BASE = 2", ["first"]),
        ("defined.py", "BASE = 1", "BASE = 1\nBASE += 1", ["first", "second"]),
        (
            "defined.py",
            "@case\ndef first",
            "@case\ndef new():\n    pass\n@case\ndef first",
            ["new"],
        ),
        ("defined.py", "def twice", "# A comment.\ndef twice", []),
        ("helper.py", "10", "20", ["first", "second"]),
        ("shared.py", "import pathlib", "import pathlib, os", ["first", "second"]),
        ("export_all.py", "str(", "repr(", ["first", "second"]),
        ("unrelated.py", "", "x = 1", []),
    ],
)
def test_what_an_edit_exports_again(suite, file, old, new, again):
    suite.export()
    suite.edit(file, old, new)
    assert suite.export() == again


def test_another_version_of_a_package_exports_all_again(suite, monkeypatch):
    prefix = suite.folder / "environment"
    package = prefix / "lib/python3.8/site-packages/timm-1.0.dist-info"
    package.mkdir(parents=True)
    monkeypatch.setattr(exporting, "prefix_of", lambda _: prefix)
    suite.export()
    package.rename(package.with_name("timm-1.1.dist-info"))
    assert suite.export() == ["first", "second"]


def test_a_failed_export_is_not_kept(suite):
    suite.export()
    suite.edit("defined.py", "5 *", "1 / 0 *")
    for _ in range(2):
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            suite.export()
    suite.edit("defined.py", "1 / 0 *", "7 *")
    suite.export()
    assert (suite.result / "second.bin").read_text() == "70"
