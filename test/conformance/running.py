"""Starts the scripts of this folder in real PyTorch environments, and caches their exports."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Dict, Iterable

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("LIBTORCH_COMPAT_CACHE") or Path.home() / ".cache/libtorch-compat")
NEWEST = "2.14"
SEED = 5
SHARED_FILES = ("cases.py", "recording.py", "tensors.py")

Results = Dict[str, Dict[str, Any]]


def run(release: str, script: str, *arguments: object, **variables: str) -> None:
    prefix = subprocess.check_output(
        [HERE.parents[1] / "tools/setup-env", f"torch-{release}"], text=True
    )
    environment = {
        **{
            key: value for key, value in os.environ.items() if not key.startswith("LIBTORCH_COMPAT")
        },
        "OMP_NUM_THREADS": "1",
        "PYTHONNOUSERSITE": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        # Fills fresh memory, so that a result that was never written is wrong every time.
        "MALLOC_PERTURB_": "165",
        **variables,
    }
    command = [f"{prefix.strip()}/bin/python", str(HERE / script), *map(str, arguments)]
    # Old kernels chatter, so the output is shown only on failure.
    done = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode != 0:
        raise RuntimeError(
            f"{script} failed on {release}:\n{done.stdout[-4000:].decode(errors='replace')}"
        )


def cached(name: str, files: list[str], key: str, fill: Callable[[Path], None]) -> Path:
    """A folder that is filled again when the files that make it, or `key`, change."""
    digest = hashlib.sha256(key.encode())
    for file in (*SHARED_FILES, *files):
        digest.update((HERE / file).read_bytes())
    root = CACHE / "conformance"
    folder = root / f"{name}-{digest.hexdigest()[:12]}"
    root.mkdir(parents=True, exist_ok=True)
    with (root / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            partial = root / f"{name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            fill(partial)
            partial.rename(folder)
    return folder


def exported(everything: bool) -> Path:
    """All of OpInfo or its seeded sample, with the written cases."""

    name, options = ("all", []) if everything else ("sample", [f"--seed={SEED}"])
    opinfo = cached(
        f"opinfo-{name}",
        ["export_opinfo.py", "left_out.py"],
        f"{NEWEST} {options}",
        lambda folder: run(NEWEST, "export_opinfo.py", folder, *options),
    )

    def fill(folder: Path) -> None:
        shutil.copytree(opinfo, folder, copy_function=os.link)
        run(NEWEST, "export_written.py", folder)

    return cached(name, ["export_written.py", "written_cases.txt"], opinfo.name, fill)


def reexported(cases: Path, release: str, operators: Iterable[str] = ()) -> Path:
    """The same programs, or those with one of these operators, as `release` exports them."""
    wanted = sorted(operators)
    return cached(
        f"by-{release}",
        ["reexport.py", "scripting.py"],
        f"{cases.name} {wanted}",
        lambda folder: run(release, "reexport.py", cases, folder, *wanted),
    )


@dataclass(frozen=True)
class Runtime:
    release: str
    dropin: Path | None = None

    def stock(self) -> Runtime:
        return Runtime(self.release)

    def run(self, script: str, *arguments: object, **variables: str) -> None:
        if self.dropin:
            variables = {"LD_PRELOAD": str(self.dropin), "LIBTORCH_COMPAT": "log", **variables}
        run(self.release, script, *arguments, **variables)

    def replay(
        self, cases: Path, *options: str, names: Iterable[str] | None = None, **variables: str
    ) -> Results:
        with tempfile.TemporaryDirectory() as scratch:
            results, chosen = Path(scratch, "results.json"), Path(scratch, "names.json")
            if names is not None:
                chosen.write_text(json.dumps(list(names)))
                options = (*options, f"--names={chosen}")
            self.run("replay.py", cases, results, *options, **variables)
            verdicts: Results = json.loads(results.read_text())
        return verdicts
