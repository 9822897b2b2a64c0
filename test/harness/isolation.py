"""Runs cases in child processes: to use every core, and so that a crash ends only one case."""

from __future__ import annotations

import contextlib
import os
import pickle
import resource
import signal
import tempfile
import traceback
from pathlib import Path
from typing import Callable, Iterator, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

# Processor time, so that a busy machine cannot make a case look hung.
CPU_SECONDS_PER_JOB = 20
# Old kernels size some buffers from unchecked numbers.
ADDRESS_SPACE_BYTES = 16 << 30
JOBS = int(os.environ.get("LIBTORCH_COMPAT_JOBS") or len(os.sched_getaffinity(0)))


def fork(work: Callable[..., object], *arguments: object) -> int:
    """Gives the id of a child that makes the call and exits."""
    child = os.fork()
    if child == 0:
        try:
            work(*arguments)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    return child


def in_parallel(jobs: list[Job], work: Callable[[list[Job]], list[Result]]) -> list[Result]:
    """Deals the jobs out to a child for each core. The children share what is imported already."""
    count = min(JOBS, len(jobs))
    if count < 2:
        return work(jobs)

    def share(number: int, file: Path) -> None:
        file.write_bytes(pickle.dumps(work(jobs[number::count])))

    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(number)) for number in range(count)]
        children = [fork(share, number, file) for number, file in enumerate(files)]
        statuses = [os.waitpid(child, 0)[1] for child in children]
        if any(statuses):
            raise ChildProcessError(f"the children ended with the wait statuses {statuses}")
        shares = [pickle.loads(file.read_bytes()) for file in files]
    return [shares[index % count][index // count] for index in range(len(jobs))]


def serve(results: Iterator[Result], descriptor: int, seconds: int, memory: int | None) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if memory:
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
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
    memory: int | None = ADDRESS_SPACE_BYTES,
) -> list[Result]:
    """Runs `work`, which yields one result a job, in a child that is replaced when it dies."""
    results: list[Result] = []

    def serve_the_rest(reader: int, writer: int) -> None:
        os.close(reader)
        serve(work(jobs[len(results) :]), writer, seconds, memory)

    while len(results) < len(jobs):
        reader, writer = os.pipe()
        child = fork(serve_the_rest, reader, writer)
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
