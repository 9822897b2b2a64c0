"""What is measured of a program. A sample is in milliseconds of processor time, or in mebibytes."""

from __future__ import annotations

import os
import re
import resource
import select
import subprocess
import tempfile
from contextlib import contextmanager, nullcontext, suppress
from typing import IO, Callable, ContextManager, Iterator, Sequence

Command = Sequence[object]
Sampler = Callable[[], float]
Measure = Callable[[Command], ContextManager[Sampler]]

PATIENCE_IN_SECONDS = 60
ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# Whether freed memory goes back to the system differs by chance between two processes, and the page
# faults can outweigh a small operator.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}


class Failure(Exception):
    """A program has not done what it was asked to."""


def reason_in(log: IO[str]) -> str:
    """The line of a program's errors that says most."""
    log.seek(0)
    lines = [line.strip() for line in log if not re.search(r"^\s*$|Warning|^terminate", line)]
    raised = [line for line in lines if re.match(r"\w*(Error|Exception): ", line)]
    return (raised[-1:] or lines or ["it ended without a message"])[0].removeprefix("what():  ")[
        :160
    ]


def start(command: Command, log: IO[str], variables: dict[str, str]) -> subprocess.Popen[str]:
    return subprocess.Popen(
        list(map(str, command)),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env={**os.environ, **ONE_THREAD, **variables},
        text=True,
    )


@contextmanager
def worker(command: Command) -> Iterator[Callable[..., float]]:
    """Gives a function that makes requests, and returns the milliseconds that they took in all."""
    with tempfile.TemporaryFile("w+") as log, start(command, log, KEEP_MEMORY) as process:

        def ask(request: str) -> float:
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):
                os.write(process.stdin.fileno(), f"{request}\n".encode())
            if not select.select([process.stdout], [], [], PATIENCE_IN_SECONDS)[0]:
                raise Failure(f"a {request} takes over {PATIENCE_IN_SECONDS} s")
            answer = process.stdout.readline()
            if not answer:
                raise Failure(f"cannot {request}: {reason_in(log)}")
            return float(answer) * 1e3

        try:
            yield lambda *requests: sum(map(ask, requests))
        finally:
            process.kill()


def usage_of(command: Command, *requests: str) -> resource.struct_rusage:
    """Runs a program to its end. The result includes the processes that it has started."""
    with tempfile.TemporaryFile("w+") as log, start(command, log, {}) as process:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.writelines(f"{request}\n" for request in requests)
        process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise Failure(reason_in(log))
    return usage


THREE_CALLS = ["run"] * 3


def in_new_processes(sample: Callable[[Command], float]) -> Measure:
    return lambda command: nullcontext(lambda: sample(command))


def in_one_worker(request: str, after: Sequence[str]) -> Measure:
    @contextmanager
    def measure(command: Command) -> Iterator[Sampler]:
        with worker(command) as ask:
            ask(*after)
            yield lambda: ask(request)

    return measure


later_load = in_one_worker("load", after=["load"])
later_call = in_one_worker("run", after=["load", *THREE_CALLS])


@in_new_processes
def first_load(command: Command) -> float:
    with worker(command) as ask:
        return ask("load")


@in_new_processes
def start_up(command: Command) -> float:
    """The load and the first three calls, in which the optimizer runs, less three later calls."""
    with worker(command) as ask:
        return ask("load", *THREE_CALLS) - ask(*THREE_CALLS)


def whole_process(*requests: str) -> Measure:
    def sample(command: Command) -> float:
        usage = usage_of(command, *requests)
        return (usage.ru_utime + usage.ru_stime) * 1e3

    return in_new_processes(sample)


def peak_memory(*requests: str) -> Measure:
    return in_new_processes(lambda command: usage_of(command, *requests).ru_maxrss / 1024)


@in_new_processes
def memory_of_calls(command: Command) -> float:
    """How far the peak of the load and three calls is above a worker that has loaded nothing."""
    return (usage_of(command, "load", *THREE_CALLS).ru_maxrss - usage_of(command).ru_maxrss) / 1024
