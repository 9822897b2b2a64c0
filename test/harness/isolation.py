"""Keeps a case that kills its process from ending the run."""

from __future__ import annotations

import contextlib
import os
import pickle
import resource
import signal
import tempfile
import traceback
from typing import Callable, Iterator, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

# Processor time, so that a busy machine cannot make a case look hung.
CPU_SECONDS_PER_JOB = 20
# Old kernels size some buffers from unchecked numbers.
ADDRESS_SPACE_BYTES = 16 << 30


def serve(results: Iterator[Result], descriptor: int, seconds: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE_BYTES, ADDRESS_SPACE_BYTES))
    with os.fdopen(descriptor, "wb") as pipe:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        for result in results:
            pickle.dump(result, pipe)
            pipe.flush()
            signal.setitimer(signal.ITIMER_PROF, seconds)


def isolated(
    jobs: list[Job],
    work: Callable[[list[Job]], Iterator[Result]],
    on_death: Callable[[str], Result],
    seconds: int = CPU_SECONDS_PER_JOB,
) -> list[Result]:
    """Runs `work`, which yields one result a job, in a child that is replaced when it dies."""
    results: list[Result] = []
    while len(results) < len(jobs):
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                os.close(reader)
                serve(work(jobs[len(results) :]), writer, seconds)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        os.close(writer)
        with os.fdopen(reader, "rb") as pipe, contextlib.suppress(EOFError):
            while True:
                results.append(pickle.load(pipe))
        _, status = os.waitpid(child, 0)
        if len(results) < len(jobs):
            cause = f"exit status {os.WEXITSTATUS(status)}"
            if os.WIFSIGNALED(status):
                cause = signal.Signals(os.WTERMSIG(status)).name
            results.append(on_death(cause.replace("SIGPROF", "out of time")))
    return results


@contextlib.contextmanager
def captured_stderr() -> Iterator[list[str]]:
    """Fills the list with the lines that C++ or Python printed."""
    lines: list[str] = []
    original = os.dup(2)
    with tempfile.TemporaryFile() as file:
        os.dup2(file.fileno(), 2)
        try:
            yield lines
        finally:
            os.dup2(original, 2)
            os.close(original)
            file.seek(0)
            lines.extend(file.read().decode(errors="replace").splitlines())
