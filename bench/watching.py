"""The watch's record on simulated fleets.  docs/reference/watch.md describes them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any

import numpy
from psycopg import Connection

from capture import Capture, read_compact
from workbench import Workbench

START = datetime(2024, 3, 4, tzinfo=timezone.utc)
HOURS = 14 * 24
SERVICES = 30
STACKS = 200
DEPTH = 12
SEEDS = (2001, 2002)
SIZES = (0.02, 0.02, 0.005)  # of the steps, in turn


@dataclass
class Step:
    name: str
    hour: int
    size: float


class Service:
    """Some stacks of a capture, run by a few hosts that differ, with one planted step."""

    def __init__(self, capture: Capture, seed: tuple[int, int], size: float) -> None:
        self.rng = rng = numpy.random.default_rng(seed)
        counts: Counter[tuple[str, ...]] = Counter()
        for number in rng.choice(len(capture.profiles), 10):
            for stack, count in capture.profiles[number].items():
                names = (capture.frames[frame].name for frame in capture.stacks[stack][:DEPTH])
                # Such names are the application's, so any function may be a cause.
                counts[tuple("app_" + "_".join(name.split()) for name in names)] += count
        self.stacks = [list(stack) for stack, _ in counts.most_common(STACKS)]
        self.shares = numpy.array([counts[tuple(stack)] for stack in self.stacks], float)
        self.shares /= self.shares.sum()
        self.names = sorted({name for stack in self.stacks for name in stack})
        self.holds = numpy.array([[name in stack for stack in self.stacks] for name in self.names])
        self.leaves = numpy.array([self.names.index(stack[-1]) for stack in self.stacks])
        totals = self.holds @ self.shares
        self.medium = numpy.flatnonzero((totals > 0.005) & (totals < 0.15))
        self.cause = int(rng.choice(self.medium))
        self.step = Step(self.names[self.cause], int(rng.integers(72, HOURS - 24)), size)
        self.releases = set(rng.choice(HOURS, 8).tolist())
        if rng.random() < 0.5:
            self.releases.add(self.step.hour)

    def accepts(self, name: str) -> bool:
        """Whether it is the cause, or has the same stacks, so that nothing tells them apart."""
        name = name.rstrip("'")
        return name in self.names and bool(
            (self.holds[self.names.index(name)] == self.holds[self.cause]).all())

    def edit(self) -> None:
        """Rename a function, or move all that it does to a new helper."""
        old = self.names[self.rng.choice(self.medium)]
        if old != self.step.name:
            new = [old + "'"] if self.rng.random() < 0.5 else [old, old + "_helper"]
            self.stacks = [[each for name in stack for each in (new if name == old else [name])]
                           for stack in self.stacks]

    def hours(self) -> Iterator[tuple[int, str, str]]:
        """Each hour's release, and the folded stacks of all hosts."""
        rng = self.rng

        def by_function(deviation: float) -> Any:
            return rng.lognormal(0, deviation, len(self.names))[self.leaves]

        hosts = [by_function(0.12) for _ in range(rng.integers(3, 9))]
        samples = 10 ** rng.uniform(3.7, 5.5)
        phase, load = rng.uniform(0, 24), 0.0
        cyclic = self.holds[rng.choice(self.medium, 3)].any(axis=0)
        spikes = {hour: function
                  for first, function in zip(rng.choice(HOURS, 2), rng.choice(self.medium, 2))
                  for hour in range(first, first + rng.integers(1, 4))}
        release, lines = 0, [";".join(stack) for stack in self.stacks]
        for hour in range(HOURS):
            if hour in self.releases:
                release += 1
                hosts[rng.integers(len(hosts))] = by_function(0.12)
                self.edit()
                lines = [";".join(stack) for stack in self.stacks]
            cycle = numpy.sin((hour + phase) * numpy.pi / 12)
            load = 0.8 * load + rng.normal(0, 0.1)
            weights = self.shares * numpy.mean(hosts, axis=0) * by_function(0.03)
            if hour >= self.step.hour:
                inside = self.holds[self.cause]
                weights *= 1 + inside * self.step.size / self.shares[inside].sum()
            weights *= 1 + 0.3 * cycle * cyclic
            if hour in spikes:
                weights *= 1 + 2 * self.holds[spikes[hour]]
            counts = rng.poisson(weights * samples * numpy.exp(load) * (1 + cycle / 2))
            yield hour, str(release), "".join(
                f"{line} {count}\n" for line, count in zip(lines, counts.tolist()) if count)


def judge(db: Connection[Any], service: Service) -> tuple[int | None, list[Any]]:
    """The hours until the step was found, and all other findings that were ever open."""
    db.execute("SELECT profile_create_store('simulated')")
    db.cursor().executemany(
        """INSERT INTO simulated.profiles (at, service, kind, tags, p)
           VALUES (%s, 'one', 'cpu', jsonb_build_object('release', %s::text),
                   profile_parse(%s::text, 'folded'))""",
        ((START + timedelta(hours=hour), *rest) for hour, *rest in service.hours()))
    found = db.execute(
        """SELECT name, extract(epoch FROM upper(after_time) - %(start)s)::int / 3600, before, after
           FROM profile_store_replay('simulated', 'one', 'cpu', NULL, 'samples', %(start)s, %(end)s)
           ORDER BY 2""", {"start": START, "end": START + timedelta(hours=HOURS)}).fetchall()
    db.execute("DROP SCHEMA simulated CASCADE")
    right = [row for row in found if service.accepts(row[0]) and row[1] > service.step.hour][:1]
    wait = right[0][1] - service.step.hour if right else None
    return wait, [row for row in found if row not in right]


def record(bench: Workbench) -> None:
    capture = read_compact(bench.options.capture)
    waits: dict[float, list[int | None]] = {size: [] for size in SIZES}
    false = 0
    for seed in SEEDS:
        for number in range(SERVICES):
            size = SIZES[number % len(SIZES)]
            wait, others = judge(bench.db.connection, Service(capture, (seed, number), size))
            waits[size].append(wait)
            false += len(others)
    for size, each in waits.items():
        timely = sum(wait is not None and wait <= 6 for wait in each)
        bench.report.limit(
            f"Steps of {size:.1%} found within six hours", f"{timely} of {len(each)}",
            "90%" if size == SIZES[0] else "", timely >= 0.9 * len(each))
    weeks = len(SEEDS) * SERVICES * HOURS // (7 * 24)
    bench.report.limit(
        "False findings", f"{false} in {weeks} service-weeks", "2 in 100", false <= 0.02 * weeks)
