"""Time and memory of a backend or of another program, read from Linux's /proc.

Time is CPU time, user and system, unless a caller asks for the clock.  Everything
compared runs on one core with its data in memory, so the two agree on a quiet
machine, and CPU time suffers less on a busy one.
"""

import os
import resource
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any, Generic, TypeVar

import psycopg

K = TypeVar("K")
T = TypeVar("T")
Rows = list[tuple[Any, ...]]

RUNS = 4
KB = 1e3
MB = 1e6

CORES = os.sched_getaffinity(0)
turns: dict[int, Iterator[int]] = {}


@dataclass
class Timed(Generic[T]):
    seconds: float
    answer: T


def fastest(timings: Iterable[Timed[T]]) -> Timed[T]:
    """Noise only ever adds time."""
    return min(timings, key=lambda timing: timing.seconds)


@contextmanager
def on_next_core(pid: int) -> Iterator[None]:
    """Keep a process, or for 0 this one and its children, on each core in turn.

    A core of a virtual machine can run at half speed for a minute, while the others do not.
    """
    os.sched_setaffinity(pid, {next(turns.setdefault(pid, cycle(CORES)))})
    try:
        yield
    finally:
        os.sched_setaffinity(pid, CORES)


def timed(work: Callable[[], T], clock: Callable[[], float]) -> Timed[T]:
    start = clock()
    answer = work()
    return Timed(clock() - start, answer)


def best(
    work: Callable[[], T], clock: Callable[[], float], runs: int = RUNS, pid: int = 0
) -> Timed[T]:
    """For work that one process does."""
    timings = []
    for _ in range(runs):
        with on_next_core(pid):
            timings.append(timed(work, clock))
    return fastest(timings)


def in_turns(works: Mapping[K, Callable[[], Timed[T]]], rounds: int) -> dict[K, Timed[T]]:
    """The fastest run of each.  They take turns, so that a slow spell hits all alike."""
    timings = [[work() for work in works.values()] for _ in range(rounds)]
    return dict(zip(works, map(fastest, zip(*timings))))


def children_cpu() -> float:
    """A clock that counts the programs we have run and waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_when_idle(pid: int) -> float:
    """The kernel brings a process's count up to date when it goes to sleep."""
    proc = Path("/proc", str(pid))
    while ") R " in (proc / "stat").read_text():
        time.sleep(0.0002)
    return int((proc / "schedstat").read_text().split()[0]) / 1e9


class Backend:
    """A connection, and the process at its other end."""

    def __init__(self, dsn: str, **settings: object) -> None:
        self.connection = psycopg.connect(dsn, autocommit=True)
        self.pid = self.connection.info.backend_pid
        self.proc = Path("/proc", str(self.pid))
        for name, value in settings.items():
            self.run("SELECT set_config(%s, %s, false)", name, str(value))
        self.run("LOAD 'profile'")
        self.private_at_start = self._status()["RssAnon"]

    def __enter__(self) -> "Backend":
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def run(self, query: str, *parameters: object) -> Rows:
        cursor = self.connection.execute(query, parameters or None)
        return cursor.fetchall() if cursor.description else []

    def value(self, query: str, *parameters: object) -> Any:
        return self.run(query, *parameters)[0][0]

    def cpu(self) -> float:
        return cpu_when_idle(self.pid)

    def time(self, query: str, *parameters: object, runs: int = RUNS) -> Timed[Rows]:
        return best(lambda: self.run(query, *parameters), self.cpu, runs, self.pid)

    def peak(self) -> int:
        """The most resident memory since connecting, less shared buffers and code."""
        now = self._status()
        return now["VmHWM"] - now["RssShmem"] - now["RssFile"] - self.private_at_start

    def _status(self) -> dict[str, int]:
        lines = (line.split() for line in (self.proc / "status").read_text().splitlines())
        return {words[0][:-1]: int(words[1]) * 1024 for words in lines if words[-1] == "kB"}
