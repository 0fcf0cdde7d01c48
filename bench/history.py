"""A week's flame graph from hourly rollups, and what a day of 1,000 hosts costs."""

from report import check, duration, figure, size
from workbench import PACK, Workbench

HOURS = 7 * 24
HOSTS = 1000

# Each hour merges another pair of these parts of the fleet: 20 make 190 pairs.
PARTS = 20


def week(bench: Workbench) -> None:
    db = bench.db
    db.run(
        f"""CREATE TABLE parts AS
            SELECT id / {PACK} % {PARTS} AS part, profile_merge(p) AS p,
                   sum(profile_total(p)) AS samples
            FROM {bench.plain} GROUP BY 1"""
    )
    db.run(
        f"""CREATE TABLE hourly AS
            SELECT profile_add(a.p, b.p) AS p, a.samples + b.samples AS samples
            FROM parts AS a JOIN parts AS b ON a.part < b.part LIMIT {HOURS}"""
    )
    timed = db.time(
        "SELECT count(*), sum(self) FROM flamegraph((SELECT profile_merge(p) FROM hourly))"
    )
    [(boxes, found)] = timed.answer
    [(hours, samples, stored)] = db.run(
        "SELECT count(*), sum(samples), avg(pg_column_size(p))::float8 FROM hourly"
    )
    check("hours and samples of the week", (hours, found), (HOURS, samples))
    bench.report.limit(
        f"A week's flame graph ({boxes:,} boxes) from {HOURS} rollups, each {size(stored)} and "
        f"{bench.plain_rows * 2 // PARTS:,} profiles",
        duration(timed.seconds), "1 s", timed.seconds < 1,
    )


def daily_cost(bench: Workbench) -> None:
    """This run's cost of a row, multiplied.  Bytes are whole tables, with TOAST's index."""
    db = bench.db
    merging = db.time(f"SELECT profile_total(profile_merge(p)) FROM {bench.thin}").seconds
    plain, thin, symbols = (
        db.value("SELECT pg_total_relation_size(%s)", bench.profiles + part) / bench.rows
        for part in ("", "_rows", "_symbols")
    )
    length = db.value(
        f"SELECT extract(epoch FROM avg((profile_info(p)).duration))::float8 FROM {bench.thin}"
    )
    for rate, every in ((f"a {length:.0f} s profile a minute", 60), ("profiled nonstop", length)):
        rows = HOSTS * 86400 / every
        minutes = rows / bench.rows / 60
        bench.report.row({
            f"A day of {HOSTS:,} hosts": rate, "Rows": f"{figure(rows / 1e6)} million",
            "Plain": size(rows * plain), "Thin": size(rows * (thin + symbols)),
            "CPU to insert": f"{figure(bench.insert_seconds * minutes)} min",
            "To compact": f"{figure(bench.compact_seconds[bench.profiles] * minutes)} min",
            "To merge": duration(merging * minutes * 60),
        })


def history(bench: Workbench) -> None:
    week(bench)
    daily_cost(bench)
