"""A simulated service, for the watch's record.  docs/reference/watch.md describes it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy
from numpy.typing import NDArray

Floats = NDArray[numpy.float64]
Mask = NDArray[numpy.bool_]
Stack = tuple[int, ...]  # the numbers of its functions, from the root
Row = tuple[float, str, str]  # the time in hours, the release, and folded stacks

HOURS = 14 * 24
HEAVY_STACKS = 200
LIGHT_STACKS = 100
HOST_DEVIATION = 0.12
MAX_FUNCTIONS = 100_000


@lru_cache(maxsize=10_000)
def line_of(stack: Stack) -> str:
    return ";".join(f"fn_{function}" for function in stack)


@dataclass(frozen=True)
class Build:
    """What a release runs.  The arrays have an element for each stack."""

    stacks: list[Stack]
    weights: Floats
    by_day: Mask  # its part of the requests has a daily cycle
    by_night: Mask  # a nightly job runs it too

    @cached_property
    def lines(self) -> list[str]:
        return list(map(line_of, self.stacks))

    @cached_property
    def leaves(self) -> NDArray[numpy.int64]:
        return numpy.array([stack[-1] for stack in self.stacks])

    def holding(self, function: int) -> Mask:
        return numpy.array([function in stack for stack in self.stacks])

    def medium(self, is_self: bool = False) -> list[int]:
        """The functions that have between 0.5% and 15% of the whole."""
        shares: dict[int, float] = defaultdict(float)
        for stack, share in zip(self.stacks, (self.weights / self.weights.sum()).tolist()):
            for function in {stack[-1]} if is_self else set(stack):
                shares[function] += share
        return sorted(function for function, share in shares.items() if 0.005 < share < 0.15)

    def replacing(self, old: int, new: Stack) -> "Build":
        return replace(self, stacks=[
            tuple(each for function in stack for each in (new if function == old else [function]))
            or stack if old in stack else stack for stack in self.stacks])

    def calling(self, caller: int, callee: int, added: float, moved: float) -> "Build":
        """With a new callee, which has some new weight and a part of the caller's own code."""
        own = numpy.flatnonzero(self.leaves == caller)
        weights = self.weights.copy()
        weights[own] *= 1 - moved
        part = moved + added * self.weights.sum() / self.weights[own].sum()
        return Build(self.stacks + [(*self.stacks[n], callee) for n in own],
                     numpy.append(weights, self.weights[own] * part),
                     numpy.append(self.by_day, self.by_day[own]),
                     numpy.append(self.by_night, self.by_night[own]))

    def slowed(self, stacks: Mask, added: float) -> "Build":
        part = added * self.weights.sum() / self.weights[stacks].sum()
        return replace(self, weights=self.weights * (1 + part * stacks))


class Service:
    """Some stacks of a capture, run by a few hosts that differ, with one planted regression.

    The plant is "step", "creep" or "leak", and its size is a part of the whole.
    """

    def __init__(self, capture: Counter[Stack], seed: tuple[int, int], plant: str, size: float,
                 samples: tuple[int, int] = (5000, 300_000)) -> None:
        self.rng = rng = numpy.random.default_rng(seed)
        self.plant, self.size = plant, size
        self.samples = numpy.exp(rng.uniform(*numpy.log(samples)))
        self.build = self.first_build(capture)
        self.unused = max(max(stack) for stack in self.build.stacks) + 1
        self.hosts = [self.new_host() for _ in range(rng.integers(3, 9))]
        self.replaces_all_hosts = rng.random() < 0.25
        self.start = int(rng.integers(72, HOURS - (24 if plant == "step" else 7 * 24)))
        self.releases = set(rng.choice(HOURS, 50 if rng.random() < 0.25 else 8).tolist())
        if rng.random() < 0.5:
            self.releases.add(self.start)
        self.cause = -1
        self.history: list[tuple[int, Build]] = []  # the cause and the build, by hour

    def first_build(self, capture: Counter[Stack]) -> Build:
        """The heaviest stacks, and a sample of the others that stands for them all."""
        stacks, counts = zip(*capture.most_common())
        weights = numpy.array(counts, float)
        light = weights[HEAVY_STACKS:]
        weights[HEAVY_STACKS:] = (self.rng.multinomial(LIGHT_STACKS, light / light.sum())
                                  * light.sum() / LIGHT_STACKS) if len(light) else []
        kept = numpy.flatnonzero(weights)
        weights = weights[kept] * self.rng.lognormal(0, 0.5, len(kept))
        none = numpy.zeros(len(kept), bool)
        build = Build([stacks[n] for n in kept], weights / weights.sum(), none, none)
        *by_day, by_night = map(build.holding, self.rng.choice(build.medium(), 4).tolist())
        return replace(build, by_day=numpy.any(by_day, axis=0),
                       by_night=by_night & (self.rng.random() < 0.3))

    def new_host(self) -> Floats:
        return self.rng.lognormal(0, HOST_DEVIATION, MAX_FUNCTIONS)

    def new_function(self) -> int:
        self.unused += 1
        return self.unused

    def choose(self, is_self: bool = False) -> int:
        return int(self.rng.choice(self.build.medium(is_self)))

    def release(self) -> None:
        """Replace hosts, and make an edit that costs nothing."""
        count = len(self.hosts)
        for host in range(count) if self.replaces_all_hosts else [int(self.rng.integers(count))]:
            self.hosts[host] = self.new_host()
        edit = self.rng.choice(["rename", "rename", "wrap", "extract", "inline"])
        old, new = self.choose(edit == "extract"), self.new_function()
        if edit == "rename":
            self.build = self.build.replacing(old, (new,))
            self.cause = new if old == self.cause else self.cause
        elif edit == "wrap":
            self.build = self.build.replacing(old, (old, new))
        elif edit == "extract":
            self.build = self.build.calling(old, new, 0, self.rng.uniform(0.3, 0.9))
        elif old != self.cause:
            self.build = self.build.replacing(old, ())

    def step(self) -> None:
        """A function does all that it does more often, or more itself, or calls a new one."""
        way = self.rng.choice(["total", "total", "self", "callee"])
        self.cause = self.choose(way != "total")
        if way == "callee":
            caller, self.cause = self.cause, self.new_function()
            self.build = self.build.calling(caller, self.cause, self.size, 0)
        else:
            self.build = self.build.slowed(
                self.build.leaves == self.cause if way == "self"
                else self.build.holding(self.cause), self.size)

    def regress(self, hour: int) -> None:
        """A creep takes a week to reach its size, and so does a leak, which then goes on."""
        if hour == self.start and self.plant == "step":
            self.step()
        elif hour == self.start:
            self.cause = self.choose(self.plant == "leak")
        if self.plant != "step" and 0 <= hour - self.start < (
                7 * 24 if self.plant == "creep" else HOURS):
            self.build = self.build.slowed(self.build.holding(self.cause), self.size / (7 * 24))

    def rows(self) -> Iterator[Row]:
        """The sum of all hosts in each hour.  A release begins somewhere within its hour."""
        rng = self.rng
        phase, night, load = rng.uniform(0, 24), int(rng.integers(24)), 0.0
        spikes = dict(zip(rng.choice(HOURS, 2).tolist(), rng.integers(1, 4, 2).tolist()))
        surge = rng.integers(HOURS)  # from which on the load is higher
        release, spike_end, spiking = 0, 0, -1
        for hour in range(HOURS):
            parts = [(hour + 0.0, release, self.build, list(self.hosts))]
            if hour in self.releases:
                release += 1
                self.release()
            self.regress(hour)
            begins = hour + (rng.uniform(0, 0.9) if hour in self.releases else 0)
            parts.append((begins, release, self.build, self.hosts))
            self.history.append((self.cause, self.build))
            if hour in spikes:
                spike_end, spiking = hour + spikes[hour], self.choose()
            cycle = numpy.sin((hour + phase) * numpy.pi / 12)
            load = 0.8 * load + rng.normal(0, 0.1)
            traffic = numpy.exp(load) * (1 + cycle / 2) * (1.5 if hour >= surge else 1)
            for (at, name, build, hosts), end in zip(parts, (begins, hour + 1)):
                if end == at:
                    continue
                functions, leaves = numpy.unique(build.leaves, return_inverse=True)
                noise = (numpy.mean([host[functions] for host in hosts], axis=0)
                         * rng.lognormal(0, 0.03, len(functions)))
                weights = build.weights * noise[leaves] * (1 + 0.3 * cycle * build.by_day)
                weights *= 1 + build.by_night * ((hour - night) % 24 < 6)
                if hour < spike_end:
                    weights *= 1 + 2 * build.holding(spiking)
                yield at, str(name), self.folded(build, weights, traffic, end - at)

    def folded(self, build: Build, weights: Floats, traffic: float, hours: float) -> str:
        """A heap of about 500 MB is sampled every 512 kB, and follows the load only in part."""
        if self.plant == "leak":
            counts = self.rng.poisson(weights * 1000 * traffic**0.3) * 512_000
        else:
            counts = self.rng.poisson(weights * self.samples * traffic * hours)
        return "".join(
            f"{line} {count}\n" for line, count in zip(build.lines, counts.tolist()) if count)

    def overlap(self, name: str, hour: int) -> float:
        """How much of its total or self weight a function has in common with the cause.

        At 1, nothing can tell them apart.  The name may be that of any hour from this one on.
        """
        if not name.startswith("fn_") or hour <= self.start:
            return 0
        function = int(name.removeprefix("fn_"))
        for cause, build in self.history[hour - 1:]:
            planted = build.holding(cause)
            if (total := build.holding(function)).any():
                return max(
                    float(build.weights[named & planted].sum()
                          / build.weights[named | planted].sum())
                    for named in (total, build.leaves == function))
        return 0
