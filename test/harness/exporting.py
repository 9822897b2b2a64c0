"""Usage: exporting.py RELEASE SCRIPT [ARGUMENT...]

Prints the folder that a script fills when a PyTorch release runs it, which is kept in the cache.
"""

from __future__ import annotations

import atexit
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cache import ARCHIVES, KEY, cached, digest, packages_in, update
from running import prefix_of, run
from sources import HARNESS, source_of_case, with_imports


def key_of_script(release: str, script: Path, *without: Path) -> str:
    source = with_imports(script.read_text("utf-8"), script.parent, set(without))
    return digest(packages_in(prefix_of(release)), source)


def folder_of(release: str, script: Path, *labels: str) -> Path:
    return ARCHIVES / script.parent.name / "-".join([release, script.stem, *labels])


def export(release: str, script: Path, *arguments: str) -> Path:
    """The script gets the folder, then the arguments. Any that name its neighbours are sources."""
    neighbours = [script.with_name(each) for each in arguments if each.endswith(".py")]
    return cached(
        folder_of(release, script, *(Path(each).stem for each in arguments)),
        digest(*arguments, *(key_of_script(release, each) for each in [script, *neighbours])),
        lambda folder: run(release, script, folder, *arguments),
    )


def export_cases(
    release: str,
    script: Path,
    cases: dict[str, str],
    *arguments: object,
    label: str = "cases",
    defined_in: Path | None = None,
) -> list[Path]:
    """Gives a folder for each case, and has the script export those that are new or have changed.

    `cases` has for each name all that makes this case besides the script, so it also stands for
    the arguments and for the module `defined_in`. The script calls `requested.export_each`.
    """
    root = folder_of(release, script, label)
    common = key_of_script(release, script, *filter(None, [defined_in]))
    names = {root / digest(name)[:16]: name for name in cases}

    def fill(unfinished: dict[Path, Path]) -> None:
        request = {names[folder]: str(made) for folder, made in unfinished.items()}
        (root / "request").write_text(json.dumps(request))
        run(release, script, root / "request", *arguments)

    keys = {folder: digest(common, name, cases[name]) for folder, name in names.items()}
    update(keys, fill, root / "lock")
    return list(names)


def export_defined(release: str, script: Path, file: Path, names: list[str]) -> Path:
    """Cases that are functions or classes of a module which the script imports."""
    cases = {name: with_imports(source_of_case(file, name), file.parent) for name in names}
    return joined(export_cases(release, script, cases, defined_in=file), f"{release}-")


def export_models(*selection: str) -> list[str]:
    """Names the models that these arguments of test/exporters/export select, and exports them."""
    command = [str(HARNESS.parent / "exporters/export"), "--into", str(ARCHIVES), *selection]
    subprocess.run(command, check=True)
    return subprocess.check_output([*command, "--list"], text=True).split()


def joined(folders: list[Path], prefix: str = "cases-") -> Path:
    """A folder of links to the files of all these, which lasts as long as this process."""
    view = Path(tempfile.mkdtemp(prefix=prefix))
    atexit.register(shutil.rmtree, view)
    for file in (file for folder in folders for file in folder.iterdir() if file.name != KEY):
        (view / file.name).symlink_to(file)
    return view


def key_of_file(file: Path) -> str:
    """That of the export which made the file, also where `joined` has linked to it."""
    return file.resolve().with_name(KEY).read_text()


if __name__ == "__main__":
    print(export(sys.argv[1], Path(sys.argv[2]).resolve(), *sys.argv[3:]))
