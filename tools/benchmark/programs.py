"""The programs that are compared. A file is converted only once a row that runs it is measured."""

from __future__ import annotations

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from catalog import HERE, SHAPES, environment_of, model_of
from measures import Command, usage_of
from running import prefix_of


@dataclass(frozen=True)
class Program:
    """`command` gets the path of the exported `file`, if there is one."""

    file: str | None
    command: Callable[[Path], Command]


def arguments_for(file: str, shape: str = "") -> list[str]:
    model = model_of(file)
    return [shape or SHAPES[model], *(["grad"] if model in ("force_field", "schnet") else [])]


@dataclass(frozen=True)
class Build:
    """A build tree with the worker. Any further `words` are for that."""

    tree: Path
    libtorch: Path

    @property
    def release(self) -> str:
        return (self.tree / "libtorch.txt").read_text().split()[0]

    @property
    def worker(self) -> Path:
        return self.tree / "bin/benchmark_worker"

    @property
    def scratch(self) -> Path:
        folder = self.tree / "tools/benchmark/converted"
        folder.mkdir(exist_ok=True)
        return folder

    def stock(self, file: str, *words: str) -> Program:
        return Program(file, lambda path: [self.worker, path, *arguments_for(file), *words])

    def dropin(self, file: str, *words: str, shape: str = "") -> Program:
        # swapped/run would add a shell to the time of the process.
        def command(path: Path) -> Command:
            variable = f"LD_LIBRARY_PATH={search_path(self.tree)}"
            return ["env", variable, self.worker, path, *arguments_for(file, shape), *words]

        return Program(file, command)

    def by_hand(self, name: str, shape: str = "") -> Program:
        script = HERE / f"by_hand/{name}.script"
        return Program(None, lambda _: [self.worker, script, *arguments_for(name, shape)])

    def torch_compat(self, file: str, verb: str, *options: object) -> Program:
        start = [self.tree / "bin/torch-compat", verb]
        return Program(file, lambda path: [*start, path, "--libtorch", self.libtorch, *options])

    def converted(self, file: str, *options: str) -> Program:
        """On the stock runtime."""

        def command(path: Path) -> Command:
            output = self.scratch / f"{file}{''.join(options)}.pt"
            made_by = ("lib/libtorch.so", "lib/torch-compat/worker", "bin/torch-compat")
            newest = max(each.stat().st_mtime for each in [path, *map(self.tree.joinpath, made_by)])
            if not output.exists() or output.stat().st_mtime < newest:
                usage_of(self.torch_compat(file, "convert", "-o", output, *options).command(path))
            return self.stock(file).command(output)

        return Program(file, command)


def search_path(tree: Path) -> str:
    command = [str(tree / "swapped/run"), "printenv", "LD_LIBRARY_PATH"]
    return subprocess.check_output(command, text=True).strip()


def onnx_runtime(model: str) -> Program:
    def command(path: Path) -> Command:
        python = prefix_of("benchmark") / "bin/python"
        return [python, "-sB", HERE / "onnx_worker.py", path, SHAPES[model]]

    return Program(f"{model}.onnx", command)


def with_library(file: str) -> Program:
    """In the Python that exported it, since several of the libraries exist only there."""

    def command(path: Path) -> Command:
        python = prefix_of(environment_of(model_of(file))) / "bin/python"
        return [python, "-sB", HERE / "library_worker.py", path, file, *arguments_for(file)]

    return Program(file, command)
