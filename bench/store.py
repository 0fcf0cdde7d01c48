"""A store: filling and compacting it, a merge through its view, and a week of 1,000 hosts."""

from dataclasses import dataclass

from report import check, check_same, duration, size
from workbench import Workbench, as_top, top_query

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


def fill_with_fleet(bench: Workbench, name: str) -> Filled:
    """All the benchmark's rows, in their order, spread over the last week."""
    return fill(bench, name, f"""
        SELECT {START} + ({END} - {START}) * id / {bench.rows}, {tags("id")}, p
        FROM {bench.profiles} ORDER BY id""")


def through_the_view(bench: Workbench) -> None:
    db = bench.db
    store = fill_with_fleet(bench, "fleet")
    expected = as_top(db.run(top_query(bench.profiles)))
    with bench.connect(jit="on") as session:
        timed = session.time(top_query(f"{store.view} WHERE service = 'shop'"))
    check_same("plain rows", as_top(timed.answer), expected)
    bench.report.limit("Merge, then `profile_top`, through a store's view, a row",
                       duration(timed.seconds / bench.rows))
    stored = db.value("""SELECT sum(pg_total_relation_size(oid))::float8 FROM pg_class
                         WHERE relnamespace = 'fleet'::regnamespace AND relkind = 'r'""")
    bench.report.limit("Compacting and rolling up, a row",
                       duration(store.compact_seconds / bench.rows))
    bench.report.limit("The store on disk with rollups and indexes, a row",
                       size(stored / bench.rows))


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
               FROM {bench.profiles} GROUP BY 1""")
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
    through_the_view(bench)
    week(bench)
