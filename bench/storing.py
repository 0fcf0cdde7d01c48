"""What it costs to store Sentry profiles: the time of INSERT, and bytes."""

import gzip

from measure import on_next_core
from report import check, check_same
from workbench import PACK, Workbench, as_top, insert, sql_file, top_query

JSONB = "document jsonb COMPRESSION lz4"
INSERT_ROWS = 300
INSERT_ROUNDS = 10


def inserts(bench: Workbench) -> None:
    db = bench.db
    documents = list(bench.documents(min(bench.rows, INSERT_ROWS)))
    bench.create("as_profile", [])
    bench.create("as_jsonb", [], JSONB)
    db.run("SELECT profile_create_store('as_store')")

    def per_row(table: str, target: str, values: str) -> float:
        db.run(f"TRUNCATE {table}")
        with on_next_core(db.pid):
            return insert(db, target, documents, values) / len(documents)

    ways = [
        ("as_jsonb", "as_jsonb", "%s, %s"),
        ("as_profile", "as_profile", "%s, profile_in(%s::json)"),
        ("as_profile", "as_profile", "%s, %s"),
        ("as_store.raw", "as_store.profiles (id, service, p)", "%s, 'shop', %s"),
    ]
    # In turns, so that a slow spell of the machine hits all alike.
    rounds = [[min(per_row(*way), per_row(*way)) for way in ways] for _ in range(INSERT_ROUNDS)]
    jsonb, through_json, direct, in_store = (min(seconds) for seconds in zip(*rounds))
    theirs = as_top(db.run(sql_file("jsonb_top").format(table="as_jsonb")))
    for table in ("as_profile", "as_store.profiles"):
        check_same("jsonb", as_top(db.run(top_query(table))), theirs)
    db.run("DROP TABLE as_profile, as_jsonb; DROP SCHEMA as_store CASCADE")
    other = "a `jsonb` column with lz4"
    bench.report.versus("`INSERT` of Sentry JSON", other, direct, jsonb, 3, 5, in_store=in_store)
    bench.report.versus("The same, as `profile_in($1::json)`", other, through_json, jsonb)


def sizes(bench: Workbench) -> None:
    """Of the real profiles as they are: rows made from them would pack too well."""
    db, versus = bench.db, bench.report.versus
    documents = [source.text for source in bench.fleet.sources]
    bench.create("as_profile", documents)
    bench.create("as_jsonb", documents, JSONB)
    samples = sum(len(source.samples) for source in bench.fleet.sources)

    def stored(source: str) -> float:
        [(count, total)] = db.run(
            f"SELECT sum(pg_column_size(p)), sum(profile_total(p)) FROM {source}"
        )
        check("stored samples", total, samples)
        return int(count) / len(documents)

    ours = stored("as_profile")
    packed = stored(f"(SELECT profile_concat(p) AS p FROM as_profile GROUP BY id / {PACK}) AS t")
    stored(bench.compact("as_profile"))
    thin = db.value("""SELECT (SELECT sum(pg_column_size(thin)) FROM as_profile_rows)
                            + (SELECT sum(pg_column_size(s)) FROM as_profile_symbols)""")
    jsonb = db.value("SELECT avg(pg_column_size(document))::float8 FROM as_jsonb")
    plain = sum(len(text.encode()) for text in documents) / len(documents)
    gzipped = sum(len(gzip.compress(text.encode(), 6)) for text in documents) / len(documents)
    db.run("DROP TABLE as_profile, as_jsonb, as_profile_rows, as_profile_symbols CASCADE")
    versus("Stored size", "the JSON", ours, plain, in_bytes=True)
    versus("Stored size", "`jsonb` with lz4", ours, jsonb, in_bytes=True)
    versus("Stored size", "gzip -6 of each", ours, gzipped, 1.7, 2, in_bytes=True)
    versus(f"Stored size, {PACK} to a row", "gzip -6 of each", packed, gzipped, 7, in_bytes=True)
    versus(
        "Stored size, thin with the symbols", "gzip -6 of each", thin / len(documents), gzipped,
        5, 8, in_bytes=True,
    )
