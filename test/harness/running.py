"""Starts scripts in real PyTorch environments, with the drop-in or without."""

from __future__ import annotations

import functools
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Dict, Iterable

from sources import HARNESS

NEWEST = "2.14"
# Archives from 2.1 on look alike, so without this one may pass for the runtime's own.
STATED = {"LIBTORCH_COMPAT_EXPORTER": NEWEST}

Results = Dict[str, Dict[str, Any]]


def release_order(release: str) -> tuple[int, ...]:
    return tuple(map(int, release.split(".")))


@functools.lru_cache(None)
def prefix_of(release: str) -> Path:
    """In place of a release, `release` may name another environment of tools/setup-env."""
    name = f"torch-{release}" if release[0].isdigit() else release
    setup_env = HARNESS.parents[1] / "tools/setup-env"
    return Path(subprocess.check_output([setup_env, name], text=True).strip())


def run(release: str, script: Path, *arguments: object, **variables: str) -> None:
    settings = ("LIBTORCH_COMPAT", "LIBTORCH_COMPAT_EXPORTER", "LIBTORCH_COMPAT_BACKPORTS")
    environment = {
        **{key: value for key, value in os.environ.items() if key not in settings},
        "OMP_NUM_THREADS": "1",
        "PYTHONPATH": str(HARNESS),
        "PYTHONNOUSERSITE": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONWARNINGS": "ignore::FutureWarning",
        # Fills fresh memory, so that a result that was never written is wrong every time.
        "MALLOC_PERTURB_": "165",
        **variables,
    }
    command = [str(prefix_of(release) / "bin/python"), str(script), *map(str, arguments)]
    # Old kernels chatter, so the output is shown only on failure.
    done = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode != 0:
        raise RuntimeError(
            f"{script} failed on {release}:\n{done.stdout[-4000:].decode(errors='replace')}"
        )


@dataclass(frozen=True)
class Runtime:
    release: str
    dropin: Path | None = None

    def stock(self) -> Runtime:
        return Runtime(self.release)

    def run(self, script: Path, *arguments: object, **variables: str) -> None:
        if self.dropin:
            variables = {"LD_PRELOAD": str(self.dropin), "LIBTORCH_COMPAT": "log", **variables}
        run(self.release, script, *arguments, **variables)

    def replay(
        self, cases: Path, *options: str, names: Iterable[str] | None = None, **variables: str
    ) -> Results:
        names = None if names is None else list(names)
        if names == []:
            return {}
        with tempfile.TemporaryDirectory() as scratch:
            results, chosen = Path(scratch, "results.json"), Path(scratch, "names.json")
            if names is not None:
                chosen.write_text(json.dumps(names))
                options = (*options, f"--names={chosen}")
            self.run(HARNESS / "replay.py", cases, results, *options, **variables)
            verdicts: Results = json.loads(results.read_text())
        return verdicts


def runtime_under_test() -> Runtime:
    """That of the build tree from which ctest started this suite."""
    dropin = Path(os.environ["COMPAT_BUILD_DIR"], "lib/libtorch.so")
    return Runtime(os.environ["COMPAT_RUNTIME"], dropin)


def before(release: str) -> Callable[[Any], Any]:
    """A decorator that leaves a test out on this runtime and the later ones."""
    applies = release_order(os.environ["COMPAT_RUNTIME"]) < release_order(release)
    return lambda test: test if applies else None


def wrong_or_crashed(results: Results) -> list[str]:
    return [
        f"{name}: {result['verdict']}: {result['detail']}"
        for name, result in results.items()
        if result["verdict"] in ("wrong", "crashed")
    ]
