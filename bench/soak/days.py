"""The soak's days, each with its requests, its fault, three runs of maintenance and its checks."""

import contextlib
import copy
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from enum import Enum

import psycopg

from measure import Backend
from report import check
from soak.agents import DAY, HOUR, Agents
from soak.ledger import Ledger, Retention
from soak.processes import Cost, Site
from throwaway import Failure

FIRST_MIDNIGHT = 1_772_323_200  # 1 March 2026
SENDERS = 8

# The answers of so many healthy services are checked each day, and those of all at the end.
CHECKED_DAILY = 2

# By how much the buffers of a run may grow, as indexes get deeper.
MAX_GROWTH = 1.5


class Fault(Enum):
    SERVER_KILLED = "the server is killed"
    POSTGRES_KILLED = "PostgreSQL is killed, and then the server"
    MAINTENANCE_KILLED = "PostgreSQL is killed during maintenance"
    STALL = "commits wait for a standby"


class Run(Enum):
    COMPACTING = "compacts a day's rows"
    EXPIRING = "expires a day"
    IDLE = "finds nothing to do"


@dataclass(frozen=True)
class Plan:
    """Days count from 0.  A reader is idle in its transaction throughout reader_days."""

    services: int
    days: int
    keep: Retention
    faults: Mapping[int, Fault]
    reader_days: range
    seed: int = 1


class Soak:
    def __init__(self, plan: Plan, site: Site) -> None:
        self.plan = plan
        self.site = site
        self.agents = Agents(plan.services, plan.seed)
        self.ledger = Ledger(plan.keep)
        self.costs: dict[Run, list[Cost]] = defaultdict(list)
        self.kept: list[int] = []  # rows and rollups, at the end of each day
        self.spooled = self.refused = self.rejected = 0
        self.reader: tuple[Backend, Ledger] | None = None
        site.db.run("""UPDATE prod.settings SET (keep_late, keep_raw, keep_hourly, keep_daily) =
                       (%s * interval '1 day', %s * interval '1 day', %s * interval '1 day',
                        %s * interval '1 day')""",
                    plan.keep.late, plan.keep.raw, plan.keep.hourly, plan.keep.daily)

    def send(self, midnight: int, fault: Fault | None) -> None:
        """The fault strikes while the first third is under way, and lasts for the second."""
        site, now = self.site, midnight + 16 * HOUR
        outages: dict[Fault | None, contextlib.AbstractContextManager[None]] = {
            Fault.SERVER_KILLED: site.server_killed(),
            Fault.POSTGRES_KILLED: site.postgres_killed(),
            Fault.STALL: site.postgres_stalled(),
        }
        profiles = self.agents.day(midnight)
        third = len(profiles) // 3
        site.set_clock(now)
        with ThreadPoolExecutor(SENDERS) as senders:
            replies = [senders.submit(site.send, profile) for profile in profiles[:third]]
            replies[0].result()
            with outages.get(fault, contextlib.nullcontext()):
                replies += [senders.submit(site.send, p) for p in profiles[third : 2 * third]]
                wait(replies)
                spooled = site.spooled()
            replies += [senders.submit(site.send, profile) for profile in profiles[2 * third :]]
        if fault in (Fault.POSTGRES_KILLED, Fault.STALL):
            check(f"whether requests are spooled when {fault.value}", spooled > 0, True)
        self.spooled += spooled
        site.drain()

        for profile, reply in sorted(zip(profiles, replies), key=lambda pair: pair[0].at):
            status = reply.result()
            if status == 200 and profile.is_valid():
                self.ledger.add(profile, now)
            elif status == 200:
                self.rejected += 1
            elif status == 422 and not profile.is_valid():
                self.refused += 1
            else:
                raise Failure(f"{profile.path()} got status {status}")
        # One whose answer was lost in a kill is sent again, and may be there twice.
        check("whether rejected/ has every invalid request that was acknowledged",
              site.rejected() >= self.rejected, True)

    def maintain(self, run: Run, now: int) -> None:
        self.site.set_clock(now)
        self.costs[run].append(self.site.maintain())
        self.ledger.maintained_at = now
        if not self.reader:
            self.ledger.expired_at = now

    def begin_reading(self) -> None:
        """Its query takes a snapshot, and a lock on every partition."""
        db = self.site.connect()
        db.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
        db.run("SELECT count(*) FROM prod.profiles")
        self.reader = db, copy.deepcopy(self.ledger)

    def end_reading(self) -> None:
        """It still sees the store as it was, or else is told that it cannot."""
        assert self.reader
        (db, ledger), self.reader = self.reader, None
        with db, contextlib.suppress(psycopg.errors.ObjectNotInPrerequisiteState):
            ledger.check_each_is_there_once(db)
            ledger.check_answers(db, self.agents.healthy[0])

    def check_some_answers(self) -> None:
        for service in self.agents.rng.sample(self.agents.healthy, CHECKED_DAILY):
            self.ledger.check_answers(self.site.db, service)

    def live(self, day: int) -> None:
        site, midnight = self.site, FIRST_MIDNIGHT + day * DAY
        fault = self.plan.faults.get(day)
        if day == self.plan.reader_days.start:
            self.begin_reading()
        self.send(midnight, fault)
        site.db.run("ANALYZE prod.raw_fresh")

        # By now the rows have waited for batch_wait.
        evening = midnight + 23 * HOUR
        if fault is Fault.MAINTENANCE_KILLED:
            site.set_clock(evening)
            site.kill_postgres_in_maintenance()
            self.check_some_answers()
        self.maintain(Run.COMPACTING, evening)
        self.maintain(Run.EXPIRING, evening + 2 * HOUR)
        site.db.run("VACUUM ANALYZE")
        self.maintain(Run.IDLE, evening + 2 * HOUR + 60)

        if day + 1 == self.plan.reader_days.stop:
            self.end_reading()
        self.ledger.check_each_is_there_once(site.db)
        self.check_some_answers()
        self.kept.append(site.db.value(
            "SELECT (SELECT count(*) FROM prod.profiles) + (SELECT count(*) FROM prod.rollups)"))

    def check_everything(self) -> None:
        self.ledger.check_each_is_there_once(self.site.db)
        for service in self.agents.healthy:
            self.ledger.check_answers(self.site.db, service)
        self.ledger.check_hostile_are_readable(self.site.db)

    def run(self) -> None:
        """A wrong answer raises Failure."""
        for day in range(self.plan.days):
            self.live(day)
        self.check_everything()

    def first_and_last_day(self, run: Run) -> tuple[int, int]:
        """Of those on which such a run has all its usual work and no more."""
        return self.plan.keep.daily if run is Run.EXPIRING else 1, self.plan.days - 1
