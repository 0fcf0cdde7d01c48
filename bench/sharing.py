"""Thin rows through their view: what they cost to make, and to read in the worst order.

merging.py has their merge beside the other systems'.
"""

from report import check, duration, size
from store import fleet_store
from workbench import BATCH, Workbench, top_query

FUNCTION = "apply_discount_rules"
MANY_SYMBOLS = 5000


def filtered(condition: str) -> str:
    return top_query("{rows}", f"profile_filter(p, {condition})")


ON_EACH_ROW = f"SELECT sum(self), sum(total) FROM {{rows}}, profile_function(p, '{FUNCTION}')"
FILTERED = filtered("focus => '^apply_'")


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
        ("A merge", top_query("{rows}")),
        ("`profile_function` on each row", ON_EACH_ROW),
        ("A filter by name, then a merge", FILTERED),
    ):
        with bench.connect() as db:
            timed = db.time(query.format(rows=view), runs=2)
            peak = db.peak()
        check(work, timed.answer, bench.db.run(query.format(rows=bench.thin)))
        bench.report.limit(
            f"{work}, with {bench.rows // batch:,} symbols values in random order",
            f"{duration(timed.seconds / bench.rows)} a row, in {size(peak)}",
        )
