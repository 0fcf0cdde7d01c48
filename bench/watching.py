"""The watch's record on simulated fleets.  docs/reference/watch.md describes them."""

import random
from collections import Counter
from collections.abc import Hashable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from psycopg import Connection, connect

from capture import numbering, read_capture
from fleet import Fleet
from report import Report, duration
from simulated_service import HOURS, Service, Stack
from workbench import Workbench

# So recent that nothing expires.
START = (datetime.now(timezone.utc) - timedelta(hours=HOURS + 24)).replace(
    hour=0, minute=0, second=0, microsecond=0)
SERVICES = 30
PROFILES = 30  # of a capture, in one service
TIMED_SERVICES = 200

# What is planted in the services of a fleet, in turn.
PLANTS = [("step", 0.02), ("step", 0.02), ("step", 0.005)] * 2 + [
    ("step", 0.02), ("step", 0.02), ("creep", 0.04), ("leak", 0.5)]

Profiles = list[Counter[Stack]]


@dataclass
class Outcome:
    plant: tuple[str, float]
    wait: int | None = None  # the hours until the right function was named
    misnamed: int = 0  # findings that name a caller or callee of the cause
    unfounded: int = 0


def by_function(profiles: Iterable[Iterable[tuple[Iterable[Hashable], int]]]) -> Profiles:
    """Number the functions of weighted stacks.  A recursive call is left out of its stack."""
    numbers: dict[Hashable, int] = numbering()
    result: Profiles = []
    for profile in profiles:
        result.append(Counter())
        for functions, count in profile:
            if stack := tuple(numbers[function] for function in dict.fromkeys(functions)):
                result[-1][stack] += count
    return result


def of_capture(directory: Path) -> Profiles:
    capture = read_capture(directory)
    return by_function(
        (((capture.frames[frame].name for frame in capture.stacks[stack]), count)
         for stack, count in profile.items())
        for profile in capture.profiles[::max(len(capture.profiles) // 200, 1)])


def of_fleet(fleet: Fleet) -> Profiles:
    """Sentry's stacks begin at the leaf."""
    return by_function(
        ((((source.frames[frame].get("module"), source.frames[frame].get("function"))
           for frame in reversed(source.stacks[stack])), count)
         for stack, count in Counter(sample["stack_id"] for sample in source.samples).items())
        for source in fleet.sources)


def make_service(captures: list[Profiles], seed: int, number: int, **options: Any) -> Service:
    rng = random.Random(f"{seed} {number}")
    stacks: Counter[Stack] = Counter()
    for profile in rng.choices(rng.choice(captures), k=PROFILES):
        stacks.update(profile)
    return Service(stacks, (seed, number), *PLANTS[number % len(PLANTS)], **options)


def load(db: Connection[Any], store: str, name: str, service: Service) -> None:
    units = "inuse_space" if service.plant == "leak" else "samples"
    db.cursor().executemany(
        f"""INSERT INTO {store}.profiles (at, service, kind, tags, p)
            SELECT %s, %s, kind, jsonb_build_object('release', %s::text), p
            FROM profile_by_kind(profile_parse(%s::text, 'folded'), '{{"units": "{units}"}}')""",
        ((START + timedelta(hours=hour), name, *rest) for hour, *rest in service.rows()))


def replay(db: Connection[Any], store: str, name: str, service: Service) -> list[Any]:
    """All findings that were ever open: the name, and the hour at which it was found."""
    kind, metric = ("heap", "inuse_space") if service.plant == "leak" else ("cpu", "samples")
    return db.execute(
        """SELECT name, extract(epoch FROM found_at - %s)::int / 3600
           FROM profile_store_replay(%s::regnamespace, %s, %s, NULL, %s, %s, %s) ORDER BY 2""",
        (START, store, name, kind, metric, START, START + timedelta(hours=HOURS))).fetchall()


def judge(service: Service, findings: list[Any]) -> Outcome:
    outcome = Outcome((service.plant, service.size))
    for name, hour in findings:
        overlap = service.overlap(name, hour)
        if overlap == 1 and outcome.wait is None:
            outcome.wait = hour - service.start
        elif overlap > 0:
            outcome.misnamed += 1
        else:
            outcome.unfounded += 1
    return outcome


def report_outcomes(report: Report, outcomes: list[Outcome]) -> None:
    def found(what: str, plant: tuple[str, float], hours: int, floor: float = 0) -> None:
        waits = [outcome.wait for outcome in outcomes if outcome.plant == plant]
        timely = [wait for wait in waits if wait is not None and wait <= hours]
        typical = f", after a median of {median(timely):.0f} h" if timely else ""
        report.limit(what, f"{len(timely)} of {len(waits)}{typical}",
                     f"{floor:.0%}" if floor else "", len(timely) >= floor * len(waits))

    found("Steps of 2% found within six hours", ("step", 0.02), 6, 0.9)
    found("Steps of 2% found within a day", ("step", 0.02), 24)
    found("Steps of 0.5% found within one hour", ("step", 0.005), 1)
    found("Steps of 0.5% found within six hours", ("step", 0.005), 6)
    found("Steps of 0.5% found within a day", ("step", 0.005), 24)
    found("Creeps of 4% in a week found", ("creep", 0.04), HOURS)
    found("Leaks of 50% in a week found", ("leak", 0.5), HOURS)
    weeks = len(outcomes) * HOURS // (7 * 24)
    misnamed = sum(outcome.misnamed for outcome in outcomes)
    false = misnamed + sum(outcome.unfounded for outcome in outcomes)
    report.limit("False findings", f"{false} in {weeks} service-weeks", "2 in 100",
                 false <= 0.02 * weeks)
    report.limit("Of these, a caller or callee of a real cause", str(misnamed))


def time_watch(bench: Workbench, store: str) -> None:
    """Watch a fleet.  Then copy it to more services, and watch their last hour again."""
    def watch(what: str) -> None:
        start = bench.db.cpu()
        bench.db.connection.execute("CALL profile_watch(%s)", [store])
        bench.report.limit(f"Watching {what}", duration(bench.db.cpu() - start))

    def copy(table: str, columns: str) -> None:
        bench.db.run(f"""
            INSERT INTO {store}.{table} (service, {columns})
            SELECT copy::text, {columns}
            FROM generate_series({SERVICES}, {TIMED_SERVICES - 1}) AS copy
                 JOIN {store}.{table} ON service = mod(copy, {SERVICES})::text""")

    watch(f"14 days of {SERVICES} services")
    copy("sums", """period, at, kind, tags, tag_keys, metrics, detail, profiles, first_at, last_at,
                    p, units, symbols_id, thin, functions""")
    copy("watched", "kind, first_hour, end_hour, profiles")
    copy("watch_findings", """kind, metric, name, file, since, before, after, state, shape, unit,
                              until, link, is_self, is_whole, peak, before_time, after_time""")
    bench.db.run(f"ANALYZE {store}.sums")
    watch(f"{TIMED_SERVICES} services that have nothing new")

    # With the counts of the later hour, the watch would take three days for late.
    bench.db.run(f"""
        UPDATE {store}.watched
        SET end_hour = end_hour - interval '1 hour', profiles = profile_store_watch_counts(
            '{store}', service, kind, end_hour - interval '1 hour')""")
    watch(f"a new hour of {TIMED_SERVICES} services")


def run_fleet(dsn: str, captures: list[Profiles], seed: int) -> list[Outcome]:
    """It leaves its store behind."""
    store = f"simulated_{seed}"
    services = {str(number): make_service(captures, seed, number) for number in range(SERVICES)}
    with connect(dsn, autocommit=True) as db:
        db.execute("SELECT profile_create_store(%s)", [store])
        for name, service in services.items():
            load(db, store, name, service)
        db.execute("CALL profile_maintain(%s)", [store])
        db.execute(f"ANALYZE {store}.sums, {store}.symbols, {store}.raw_fresh")
        return [judge(service, replay(db, store, name, service))
                for name, service in services.items()]


def record(bench: Workbench) -> None:
    captures = [of_fleet(bench.fleet),
                *map(of_capture, [bench.options.capture, *bench.options.other_capture])]
    seeds = bench.options.watch_seeds
    with ProcessPoolExecutor() as pool:
        fleets = pool.map(partial(run_fleet, bench.server.dsn, captures), seeds)
        report_outcomes(bench.report, [outcome for fleet in fleets for outcome in fleet])
    time_watch(bench, f"simulated_{seeds[-1]}")
    for seed in seeds:
        bench.db.run(f"DROP SCHEMA simulated_{seed} CASCADE")
