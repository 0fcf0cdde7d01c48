"""A store: filling and compacting it, queries through its view, and 1,000 hosts."""

from dataclasses import dataclass
from functools import cache

from measure import Rows
from report import check, duration, figure, size
from workbench import Workbench

HOSTS = 1000
HOURS = 7 * 24

# A week that begins and ends in the middle of an hour and of a day, so that merged() has
# to read six days' rollups, 23 hours', and an hour of rows.
END = "(date_trunc('day', now(), 'UTC') - interval '11.5 hours')"
START = f"({END} - interval '{HOURS} hours')"

# The most rows that wait for a batch.
PENDING = 4999

# Each hour in between merges another pair of these parts of the fleet: 20 make 190 pairs.
PARTS = 20


@dataclass
class Filled:
    view: str
    insert_seconds: float
    compact_seconds: float


def fill(bench: Workbench, name: str, rows: str) -> Filled:
    """Make a compacted store from a query for at, tags and p."""
    db = bench.db
    db.run("SELECT profile_create_store(%s)", name)
    inserting = db.time(
        f"""INSERT INTO {name}.profiles (service, kind, at, tags, p)
            SELECT 'shop', 'cpu', * FROM ({rows}) AS rows""", runs=1)
    compacting = db.time(f"CALL profile_maintain('{name}')", runs=1)
    db.run(f"VACUUM ANALYZE {name}.raw, {name}.symbols, {name}.sums")
    check("rows left fresh", db.value(f"SELECT count(*) FROM {name}.raw_fresh"), 0)
    return Filled(f"{name}.profiles", inserting.seconds, compacting.seconds)


def tags(number: str) -> str:
    return f"jsonb_build_object('release', '1.1', 'host', 'web' || {number} % {HOSTS})"


@cache
def fleet_store(bench: Workbench) -> Filled:
    """All the benchmark's rows, in their order, spread over the last week."""
    return fill(bench, "fleet", f"""
        SELECT {START} + ({END} - {START}) * id / {bench.rows}, {tags("id")}, p
        FROM {bench.profiles} ORDER BY id""")


def time_in_store(bench: Workbench, query: str, expected: Rows) -> float:
    """The seconds that a query of {rows} takes for each row of the store, with JIT allowed."""
    rows = f"(SELECT (id - 1)::int AS id, p FROM {fleet_store(bench).view} WHERE service = 'shop')"
    with bench.connect(jit="on") as db:
        timed = db.time(query.format(rows=f"{rows} AS rows"))
    check("the rows on which the store disagrees", set(timed.answer) ^ set(expected), set())
    return timed.seconds / bench.rows


def daily_cost(bench: Workbench) -> None:
    """This run's cost of a row, multiplied.  Bytes are all tables, rollups and indexes."""
    db, store = bench.db, fleet_store(bench)
    stored = db.value("""SELECT sum(pg_total_relation_size(oid))::float8 FROM pg_class
                         WHERE relnamespace = 'fleet'::regnamespace AND relkind = 'r'""")
    merging = db.time(f"SELECT profile_total(profile_merge(p)) FROM {store.view}").seconds
    length = db.value(
        f"SELECT extract(epoch FROM avg((profile_info(p)).duration))::float8 FROM {store.view}"
    )
    cpu = bench.insert_seconds + store.insert_seconds + store.compact_seconds
    for rate, every in ((f"a {length:.1f} s profile a minute", 60), ("profiled nonstop", length)):
        multiple = HOSTS * 86400 / every / bench.rows
        bench.report.row({
            f"A day of {HOSTS:,} hosts": rate,
            "Rows": f"{figure(multiple * bench.rows / 1e6)} million",
            "Disk": size(multiple * stored),
            "Cores to insert and compact": figure(multiple * cpu / 86400),
            "Time to merge every row": duration(multiple * merging),
        })


def week(bench: Workbench) -> None:
    """Each host sends a profile a minute.

    Ten million rows would take hours to load, and merged() reads only those at the two
    ends.  So the ends have all of theirs, and each hour in between has one large merge.
    """
    db = bench.db
    half_hour = HOSTS * 30

    def minutes(start: str, first: int, count: int) -> str:
        return f"""SELECT {start} + n * interval '30 min' / {half_hour}, {tags("n")}, p
                   FROM generate_series({first}, {first + count - 1}) AS n
                   JOIN {bench.profiles} ON id = n % {bench.rows}"""

    db.run(f"""CREATE TEMP TABLE week_parts AS
               SELECT id % {PARTS} AS part, profile_merge(p) AS p
               FROM {bench.plain} GROUP BY 1""")
    last = f"{END} - interval '30 min'"
    store = fill(bench, "week", f"""
        {minutes(START, 0, half_hour)} UNION ALL {minutes(last, 0, half_hour - PENDING)}
        UNION ALL (SELECT {START} + row_number() OVER () * interval '1 hour', {tags("0")},
                          profile_add(a.p, b.p)
                   FROM week_parts AS a JOIN week_parts AS b ON a.part < b.part
                   LIMIT {HOURS - 1})""")
    db.run(f"""INSERT INTO {store.view} (service, kind, at, tags, p) SELECT 'shop', 'cpu', *
               FROM ({minutes(last, half_hour - PENDING, PENDING)}) AS rows""")

    merged = f"week.merged('shop', 'cpu', tstzrange({START}, {END}))"
    timed = db.time(f"SELECT count(*) FROM flamegraph({merged})")
    check("merged() equals the merge of all rows",
          db.value(f"SELECT {merged} = profile_merge(p) FROM {store.view}"), True)
    bench.report.limit(
        f"A week's flame graph of {HOSTS:,} hosts from `merged`, {timed.answer[0][0]:,} boxes",
        duration(timed.seconds), "1 s", timed.seconds < 1)


def store(bench: Workbench) -> None:
    week(bench)
    daily_cost(bench)
