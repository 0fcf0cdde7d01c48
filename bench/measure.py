"""Time and memory of a backend or of another program, read from Linux's /proc.

Time is CPU time, user and system, unless a caller asks for the clock.  Everything
compared runs on one core with its data in memory, so the two agree on a quiet
machine, and CPU time suffers less on a busy one.
"""

import resource
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import psycopg

T = TypeVar("T")
Rows = list[tuple[Any, ...]]

RUNS = 3
KB = 1e3
MB = 1e6


@dataclass
class Timed(Generic[T]):
    seconds: float
    answer: T


def fastest(timings: Iterable[Timed[T]]) -> Timed[T]:
    """Noise only ever adds time."""
    return min(timings, key=lambda timing: timing.seconds)


def best(work: Callable[[], T], clock: Callable[[], float], runs: int = RUNS) -> Timed[T]:
    timings = []
    for _ in range(runs):
        start = clock()
        answer = work()
        timings.append(Timed(clock() - start, answer))
    return fastest(timings)


def children_cpu() -> float:
    """A clock that counts the programs we have run and waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Backend:
    """A connection, and the process at its other end."""

    def __init__(self, dsn: str, **settings: object) -> None:
        self.connection = psycopg.connect(dsn, autocommit=True)
        self.proc = Path("/proc", str(self.connection.info.backend_pid))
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
        # The kernel brings the count up to date when the process goes to sleep.
        while ") R " in (self.proc / "stat").read_text():
            time.sleep(0.0002)
        return int((self.proc / "schedstat").read_text().split()[0]) / 1e9

    def time(self, query: str, *parameters: object, runs: int = RUNS) -> Timed[Rows]:
        return best(lambda: self.run(query, *parameters), self.cpu, runs)

    def peak(self) -> int:
        """The most resident memory since connecting, less shared buffers and code."""
        now = self._status()
        return now["VmHWM"] - now["RssShmem"] - now["RssFile"] - self.private_at_start

    def _status(self) -> dict[str, int]:
        lines = (line.split() for line in (self.proc / "status").read_text().splitlines())
        return {words[0][:-1]: int(words[1]) * 1024 for words in lines if words[-1] == "kB"}
