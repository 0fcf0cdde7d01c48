"""What the server has acknowledged, and the answers that the store must therefore give.

Nothing here asks the extension for an expected value.  The rules of expiry are the manual's.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from measure import Backend
from pprof_file import PERIOD
from report import check, check_same
from soak.agents import DAY, HOSTILE, HOUR, Profile, Stack
from throwaway import Failure

STACKS = """SELECT stack, weight FROM profile_stacks(
                prod.merged(%s, 'cpu', tstzrange(to_timestamp(%s), to_timestamp(%s)),
                            jsonb_strip_nulls(jsonb_build_object('release', %s::text))),
                metric => 'cpu')"""

FUNCTIONS = """SELECT extract(epoch FROM {period})::bigint, name, self, total FROM prod.{view}
               WHERE service = %s AND kind = 'cpu' AND metric = 'cpu'"""


@dataclass(frozen=True)
class Retention:
    """The store's settings, in days."""

    late: int
    raw: int
    hourly: int
    daily: int


class Ledger:
    def __init__(self, keep: Retention) -> None:
        self.keep = keep
        self.profiles: dict[str, list[Profile]] = defaultdict(list)
        self.arrivals: dict[tuple[str, int], int] = {}
        self.answers = 0

        # When maintenance last ran with nothing in its way, and when it last ran at all.
        self.expired_at = self.maintained_at = 0

    def add(self, profile: Profile, now: int) -> None:
        check("whether a time repeats", (profile.service, profile.at) in self.arrivals, False)
        self.profiles[profile.service].append(profile)
        self.arrivals[profile.service, profile.at] = now

    def first_day(self, days: int) -> int:
        """The start of the earliest day that a retention of so many days still covers."""
        return (self.maintained_at // DAY - days) * DAY

    def arrivals_at(self, now: int) -> dict[tuple[str, int], int]:
        """Without what is dated over 30 days ahead, once keep_daily has passed since it arrived."""
        today = now // DAY * DAY
        oldest = min(today - self.keep.daily * DAY, now - self.keep.late * DAY)
        return {(service, at): arrival for (service, at), arrival in self.arrivals.items()
                if at < today + 31 * DAY or arrival >= oldest}

    def rows_at(self, now: int) -> set[tuple[str, int]]:
        """The service and time of each row that maintenance must keep at this time."""
        return {(service, at) for (service, at), arrival in self.arrivals_at(now).items()
                if at >= (now // DAY - self.keep.raw) * DAY or arrival > now - self.keep.late * DAY}

    def check_each_is_there_once(self, db: Backend) -> None:
        """As a row until that expires, and for ever in the count of its day's rollups."""
        stored = db.run("SELECT service, extract(epoch FROM at)::bigint FROM prod.profiles")
        rows = Counter((service, at) for service, at in stored)
        faults: dict[str, set[tuple[str, int]]] = {
            "is stored twice": {row for row, count in rows.items() if count > 1},
            "is missing": self.rows_at(self.maintained_at) - rows.keys(),
            "should not be there": rows.keys() - self.rows_at(self.expired_at),
        }
        for what, wrong in faults.items():
            if wrong:
                raise Failure(f"the row {min(wrong)} {what}, as one of {len(wrong)}")
        counted = db.run("""SELECT service, extract(epoch FROM at)::bigint, sum(profiles)::bigint
                            FROM prod.rollups WHERE period = 'day' GROUP BY 1, 2""")
        check_same("the profiles acknowledged", {(s, day): count for s, day, count in counted},
                   Counter((service, at // DAY * DAY)
                           for service, at in self.arrivals_at(self.maintained_at)))

    def between(self, service: str, since: int, until: int) -> list[Profile]:
        return [profile for profile in self.profiles[service] if since <= profile.at < until]

    def check_merge(
        self, db: Backend, service: str, since: int, until: int, release: str | None = None
    ) -> None:
        found = {tuple(stack): n for stack, n in db.run(STACKS, service, since, until, release)}
        wanted = (p for p in self.between(service, since, until) if release in (None, p.release))
        check_same(f"the merge of {service} from {since} to {until}", found, cpu_by_stack(wanted))
        self.answers += 1

    def check_functions(self, db: Backend, service: str, view: str, length: int, keep: int) -> None:
        """Periods that are due to expire may have done so or not, unless maintenance was free."""
        since = self.first_day(keep)
        gone = (self.expired_at // DAY - keep) * DAY
        query = FUNCTIONS.format(view=view, period="day" if length == DAY else "hour")
        found = {(at, name): (own, total) for at, name, own, total in db.run(query, service)
                 if not gone <= at < since}
        own: Counter[tuple[int, str]] = Counter()
        total: Counter[tuple[int, str]] = Counter()
        for profile in self.between(service, since, self.maintained_at + DAY):
            at = profile.at // length * length
            for stack, count in profile.samples.items():
                own[at, stack[-1]] += count * PERIOD
                for name in set(stack):
                    total[at, name] += count * PERIOD
        check_same(f"{view} of {service}", found, {key: (own[key], total[key]) for key in total})
        self.answers += 1

    def check_answers(self, db: Backend, service: str) -> None:
        """Ranges that end in each form in which profiles are kept: days, hours and rows."""
        first, last = self.profiles[service][0], self.profiles[service][-1]
        begin, end = first.at // DAY * DAY, last.at // DAY * DAY + DAY
        days, hours, rows = (max(begin, self.first_day(keep))
                             for keep in (self.keep.daily, self.keep.hourly, self.keep.raw))
        self.check_merge(db, service, days, end)
        self.check_merge(db, service, hours + 9 * HOUR, end - 10 * HOUR)
        self.check_merge(db, service, rows + 9 * HOUR + 1200, end)
        self.check_merge(db, service, days, end, last.release)
        self.check_functions(db, service, "hot_functions", DAY, self.keep.daily)
        self.check_functions(db, service, "function_history", HOUR, self.keep.hourly)

    def check_hostile_are_readable(self, db: Backend) -> None:
        """Their answers are not defined, but no read may fail."""
        for service in HOSTILE:
            for query in (
                "SELECT count(*) FROM flamegraph(prod.merged(%s, 'cpu', metric => 'samples'))",
                "SELECT count(*) FROM flamegraph(prod.merged(%s, 'cpu'))",
                "SELECT count(*) FROM prod.hot_functions WHERE service = %s",
            ):
                check(f"whether {service} answers {query}", db.value(query, service) > 0, True)


def cpu_by_stack(profiles: Iterable[Profile]) -> Counter[Stack]:
    weights: Counter[Stack] = Counter()
    for profile in profiles:
        for stack, count in profile.samples.items():
            weights[stack] += count * PERIOD
    return weights
