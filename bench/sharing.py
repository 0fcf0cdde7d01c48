"""Thin rows through their view: beside plain rows in version 1.0, and what they cost to make.

merging.py has their merge beside the other systems'.
"""

import contextlib
import os
from collections.abc import Iterator

from measure import Backend, Rows
from report import check, duration, size
from store import fleet_store, time_in_store
from throwaway import NoHistory, Server, release_installation
from workbench import BATCH, PLAIN_ROWS, SETTINGS, Workbench, top_query

FUNCTION = "apply_discount_rules"
GROUPS = 1000
MANY_SYMBOLS = 5000


def filtered(condition: str) -> str:
    return top_query("{rows}", f"profile_filter(p, {condition})")


# What it is, a query of {rows}, and the least and the aim of its ratio to 1.0 on plain rows.
ON_THIN_ROWS = [
    ("`profile_function` on each row",
     f"SELECT sum(self), sum(total) FROM {{rows}}, profile_function(p, '{FUNCTION}')", 20, 50),
    ("`@>`", f"SELECT count(*) FROM {{rows}} WHERE p @> '{FUNCTION}'", 20, 50),
    ("A filter by name, then a merge", filtered("focus => '^apply_'"), 20, 50),
    ("A filter by `in_app`, then a merge", filtered("in_app => true"), 20, 50),
    ("A filter by thread, then a merge", filtered("thread => 'MainThread'"), 5, 20),
]
ON_PLAIN_ROWS = [
    ("A filter by name, then a merge, on plain rows", filtered("focus => '^apply_'"), 2.5, 4),
    ("A filter by thread, then a merge, on plain rows", filtered("thread => 'MainThread'"), 2.5, 4),
    ("A merge, on plain rows", top_query("{rows}"), None, None),
]
REGRESSIONS = """SELECT name, file, round(share_a::numeric, 9), round(share_b::numeric, 9)
                 FROM unnest((SELECT profile_regressions(p, id % 2 = 1) FROM {rows}))"""
CHANGES = "SELECT cardinality(profile_changes(p, id % 2 = 1)) FROM {rows}"
BY_LABEL = filtered("""labels => '{{"lane": "slow"}}'""")

# Each group has rows from all over the table.  The hash makes it encode each result.
GROUPED = f"""SELECT count(*), sum(profile_hash(p)) FROM (
                SELECT profile_merge(p) AS p FROM {{rows}} GROUP BY abs(hashint4(id) % {GROUPS})
              ) AS groups"""


@contextlib.contextmanager
def version_1_0(bench: Workbench, *tables: str) -> Iterator[Backend]:
    """A server with the released library, and copies of these tables."""
    pg_config = os.environ.get("PG_CONFIG", "pg_config")
    with (
        release_installation(pg_config, "1.0") as bindir,
        Server(bindir, SETTINGS) as server,
    ):
        server.create()
        with Backend(server.dsn) as db:
            # As bytea, the values arrive without being checked and encoded again.
            db.run("CREATE CAST (bytea AS profile) WITHOUT FUNCTION")
            for table in tables:
                file = bench.path(f"{table}.copy")
                bench.db.run(f"COPY {table} TO '{file}' (FORMAT binary)")
                db.run(f"CREATE TABLE {table} (id int, p bytea)")
                db.run(f"ALTER TABLE {table} ALTER p SET STORAGE external")
                db.run(f"COPY {table} FROM '{file}' (FORMAT binary)")
                db.run(f"ALTER TABLE {table} ALTER p TYPE profile USING p::profile")
                file.unlink()
            db.run("VACUUM ANALYZE")
            yield db


def labelled(bench: Workbench) -> str:
    """The first rows, with a label on the samples of some stacks."""
    documents = (
        text.replace('"stack_id":1', '"lane":"slow","stack_id":1')
        .replace('"stack_id":2', '"lane":"fast","stack_id":2')
        for text in bench.documents(bench.plain_rows)
    )
    bench.create("labelled", documents)
    return "labelled"


def against_1_0(bench: Workbench) -> None:
    """1.0 gets the first rows alone where it shares nothing between rows."""
    plain, everything, with_labels = bench.plain, bench.profiles, labelled(bench)
    thin, first_thin = bench.thin, f"(SELECT * FROM {bench.thin} WHERE id < {PLAIN_ROWS}) AS t"

    def same(work: str, ours: Rows, theirs: Rows) -> None:
        check(f"whether there is an answer to {work}", bool(theirs), True)
        check(f"the rows of {work} that 1.0 does not agree on", set(ours) ^ set(theirs), set())

    def theirs(old: Backend, work: str, query: str, table: str, same_rows: str) -> float:
        """The seconds that a row takes in 1.0, whose answer must be ours on the same rows."""
        timed = old.time(query.format(rows=table), runs=1 if table == everything else 2)
        same(work, bench.db.run(query.format(rows=same_rows)), timed.answer)
        return timed.seconds / (bench.rows if table == everything else bench.plain_rows)

    def versus(
        work: str, query: str, table: str, other: float, least: float | None, aim: float | None
    ) -> None:
        count = bench.rows if table == thin else bench.plain_rows
        ours = bench.db.time(query.format(rows=table))
        bench.report.versus(
            work, "1.0, on plain rows", ours.seconds / count, other, least, aim,
            in_store=time_in_store(bench, query, ours.answer) if table == thin else None,
        )

    try:
        with version_1_0(bench, *dict.fromkeys([plain, everything, with_labels])) as old:
            for work, query, least, aim in ON_THIN_ROWS:
                versus(work, query, thin, theirs(old, work, query, plain, first_thin), least, aim)

            work, view = "A filter by label, then a merge", bench.compact(with_labels)
            versus(work, BY_LABEL, view, theirs(old, work, BY_LABEL, with_labels, view), 5, 20)

            work = "`profile_regressions`"
            regressions = theirs(old, work, REGRESSIONS, plain, first_thin)
            versus(work, REGRESSIONS, thin, regressions, 5, 20)
            versus("`profile_changes`, against that", CHANGES, thin, regressions, 5, 20)

            work = f"`GROUP BY` into {GROUPS:,} groups"
            versus(work, GROUPED, thin, theirs(old, work, GROUPED, everything, thin), 5, 20)

            for work, query, floor, goal in ON_PLAIN_ROWS:
                versus(work, query, plain, theirs(old, work, query, plain, plain), floor, goal)
    except NoHistory as reason:
        bench.report.note(f"Not compared with 1.0: {reason}.")


def compacting(bench: Workbench) -> None:
    """Making the symbols, shrinking, and writing both.  A store also makes its rollups."""
    thin = bench.thin
    bench.report.versus(
        "Compacting a row", "inserting it", bench.compact_seconds[bench.profiles] / bench.rows,
        bench.insert_seconds / bench.rows, 1, 3,
        in_store=fleet_store(bench).compact_seconds / bench.rows,
    )
    one = bench.db.time(f"SELECT length(p::text) FROM {thin} WHERE id = {bench.rows // 2}")
    check("the length of a thin row's text", one.answer, bench.db.run(
        f"SELECT length(p::text) FROM {bench.profiles} WHERE id = {bench.rows // 2}"
    ))
    bench.report.limit(
        f"Fetching one thin row whole, by its key, from a batch of {BATCH:,}", duration(one.seconds)
    )


def many_symbols(bench: Workbench) -> None:
    """The worst order: no two rows in a row have the same symbols."""
    batch = max(bench.rows // MANY_SYMBOLS, 2)
    bench.db.run(f"CREATE VIEW scattered AS TABLE {bench.profiles}")
    view = bench.compact("scattered", batch, order="hashint4(plain.id)")
    for work, query in (
        ("A merge", top_query("{rows}")), ON_THIN_ROWS[0][:2], ON_THIN_ROWS[2][:2]
    ):
        with bench.connect() as db:
            timed = db.time(query.format(rows=view), runs=2)
            peak = db.peak()
        check(work, timed.answer, bench.db.run(query.format(rows=bench.thin)))
        bench.report.limit(
            f"{work}, with {bench.rows // batch:,} symbols values in random order",
            f"{duration(timed.seconds / bench.rows)} a row, in {size(peak)}",
        )
