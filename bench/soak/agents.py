"""The requests that the soak's services send to /ingest, healthy and hostile."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import urlencode

import pprof_file

HOUR = 3600
DAY = 24 * HOUR

# A service sends a profile in each of these hours of a day.  Two share an hour's rollup.
HOURS = (2, 9, 9, 15)
DAYS_PER_RELEASE = 3

Stack = tuple[str, ...]


@dataclass(frozen=True)
class Profile:
    """No two of a service have the same time, which is how the soak knows a stored row."""

    service: str
    at: int
    release: str
    samples: Counter[Stack]
    unit: str | None = None  # of the metric cpu in a pprof file, or None for folded stacks

    def is_valid(self) -> bool:
        """A store refuses a negative weight, and a total of 146 years."""
        weights = self.samples.values()
        return min(weights) >= 0 and sum(weights) * pprof_file.PERIOD < 2**62

    def path(self) -> str:
        name = f"{self.service}{'' if self.unit else '.cpu'}{{release={self.release}}}"
        return "/ingest?" + urlencode(
            {"name": name, "from": self.at, "until": self.at + 10, "sampleRate": 100})

    def body(self) -> bytes:
        if self.unit is None:
            return "".join(f"{';'.join(stack)} {n}\n" for stack, n in self.samples.items()).encode()
        names = sorted({name for stack in self.samples for name in stack})
        samples = [(tuple(map(names.index, stack)), n) for stack, n in self.samples.items()]
        frames = [pprof_file.Frame(name, "", 0) for name in names]
        return pprof_file.write(0, samples, frames, self.unit)


def with_stack(profile: Profile, stack: Stack, weight: int) -> Profile:
    return replace(profile, samples=Counter({**profile.samples, stack: weight}), unit=None)


def with_new_names(profile: Profile, rng: random.Random) -> Profile:
    names = (rng.randbytes(75).hex() for _ in range(400))
    return replace(profile, samples=Counter(("main", name) for name in names))


# What each hostile service does to a profile.  The odd weights and units come among right ones.
HOSTILE: dict[str, Callable[[Profile, random.Random], Profile]] = {
    "clock-ahead": lambda p, _: replace(p, at=p.at + 8 * DAY),
    "clock-years-ahead": lambda p, _: replace(p, at=p.at + 9000 * DAY),
    "clock-years-behind": lambda p, _: replace(p, at=p.at - 9000 * DAY),
    "clock-random": lambda p, rng: replace(p, at=p.at + rng.randint(-40, 40) * 100 * DAY + 1),
    "units": lambda p, rng: replace(
        p, unit=rng.choice(["nanoseconds", "milliseconds", "bytes", "count"])),
    "weights-negative": lambda p, rng: with_stack(p, ("main", "odd"), rng.choice([1, -1, -5000])),
    "weights-huge": lambda p, rng: with_stack(
        p, ("main", "odd"), rng.choice([1, 4 * 10**11, 2**62, 2**63 - 1])),
    "new-names": with_new_names,
    "new-tags": lambda p, rng: replace(p, release=rng.randbytes(8).hex()),
}


class Agents:
    def __init__(self, services: int, seed: int) -> None:
        self.rng = random.Random(seed)
        self.healthy = [f"service-{number}" for number in range(services - len(HOSTILE))]
        self.stacks = {service: self.program() for service in [*self.healthy, *HOSTILE]}

    def program(self) -> list[Stack]:
        """Stacks of a few dozen functions, some of which call themselves."""
        functions = [f"function_{number}" for number in self.rng.sample(range(500), 30)]
        return [("main", *self.rng.choices(functions, k=self.rng.randint(1, 8))) for _ in range(60)]

    def profiles(self, service: str, midnight: int) -> Iterator[Profile]:
        release = f"r{midnight // DAY // DAYS_PER_RELEASE}"
        for number, hour in enumerate(HOURS):
            # The seconds tell the days apart, even after a clock has been moved by whole days.
            at = midnight + hour * HOUR + number * 600 + midnight // DAY % 300 * 2
            samples = Counter(self.rng.choices(self.stacks[service], k=100))
            profile = Profile(service, at, release, samples, self.rng.choice([None, "nanoseconds"]))
            if service in HOSTILE:
                profile = HOSTILE[service](profile, self.rng)
            yield profile

    def day(self, midnight: int) -> list[Profile]:
        """All the profiles of a day, in the order in which they are sent."""
        profiles = [p for service in self.stacks for p in self.profiles(service, midnight)]
        self.rng.shuffle(profiles)
        return profiles
