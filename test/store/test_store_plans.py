"""What the planner is told about thin values, and the plans that follow from it."""

import json

import pytest

from store_data import fill, maintain, store

__all__ = ["store"]

# Each of these calls a function that is faster on a thin value.
QUERIES = [
    "SELECT profile_merge(p) FROM {}",
    "SELECT service, profile_merge(p) FROM {} GROUP BY service",
    "SELECT sum((profile_function(p, 'leaf')).total) FROM {}",
    "SELECT count(*) FILTER (WHERE p @> 'leaf') FROM {}",
    "SELECT profile_merge(profile_callers(profile_filter(p, hide => 'f1'), 'leaf')) FROM {}",
    "SELECT profile_merge(p) FROM (SELECT p FROM {} LIMIT 1000000) AS limited",
    "SELECT profile_changes(p, id % 2 = 0) FROM {}",
]
ROWS = 2000


def plan_of(db, query):
    return db.execute(f"EXPLAIN (FORMAT json) {query}").fetchone()[0][0]


def cost_of(db, query):
    return plan_of(db, query)["Plan"]["Total Cost"]


def is_parallel(db, query):
    return "Gather" in json.dumps(plan_of(db, query))


def make_thin(db):
    db.execute("UPDATE prod.settings SET batch_wait = '0'")
    maintain(db)
    assert db.value("SELECT count(fresh) FROM prod.raw") == 0
    db.execute("VACUUM ANALYZE prod.raw, prod.symbols, plain")


def test_thin_rows_cost_a_fraction_of_plain_ones(store):
    store.execute("SET max_parallel_workers_per_gather = 0")
    fill(store, ROWS)
    store.execute("ANALYZE prod.raw, plain")
    plain = [cost_of(store, query.format("plain")) for query in QUERIES]
    fresh = [cost_of(store, query.format("prod.profiles")) for query in QUERIES]
    make_thin(store)
    for query, of_plain, of_fresh in zip(QUERIES, plain, fresh):
        assert of_fresh > 0.9 * of_plain, query
        assert cost_of(store, query.format("prod.profiles")) < 0.2 * of_plain, query


def test_each_aggregate_is_charged_for_its_own_argument(store):
    store.execute("SET max_parallel_workers_per_gather = 0")
    fill(store, ROWS)
    make_thin(store)
    query = "SELECT {} FROM prod.profiles AS thin JOIN plain USING (id)"
    one = cost_of(store, query.format("profile_merge(thin.p)"))
    both = cost_of(store, query.format("profile_merge(thin.p), profile_merge(plain.p)"))
    rows = plan_of(store, query.format("1"))["Plan"]["Plan Rows"]
    # The step's COST, times cpu_operator_cost.
    assert both - one == pytest.approx(rows * 2000 * 0.0025, rel=0.05)


def test_fresh_rows_are_merged_in_parallel_without_statistics(store):
    fill(store, ROWS)
    assert is_parallel(store, "SELECT profile_merge(p) FROM prod.profiles")


def test_100000_thin_rows_are_read_in_parallel_and_without_jit(store):
    if not store.value("SELECT pg_jit_available()"):
        pytest.skip("this server has no JIT")
    fill(store, ROWS, step="20 minutes")
    make_thin(store)
    store.execute(f"""
        INSERT INTO prod.raw (at, symbols_id, service, kind, thin, tags)
        SELECT at, symbols_id, service, kind, thin, tags
        FROM prod.raw, generate_series(2, {100_000 // ROWS});
        ANALYZE prod.raw""")
    assert store.value("SELECT count(DISTINCT tableoid) FROM prod.raw") >= 28
    for query in QUERIES:
        assert "JIT" not in plan_of(store, query.format("prod.profiles")), query
    for query in QUERIES[:5]:
        assert is_parallel(store, query.format("prod.profiles")), query

    # The planner must not expect a group for each row.
    for period in ("at::date", "date_trunc('hour', at)", "date_trunc('week', at)",
                   "date_bin('6 hours', at, '2001-01-01')"):
        for result in "flamegraph_agg(p)", "profile_top(profile_merge(p))":
            query = f"SELECT {period}, {result} FROM prod.profiles GROUP BY 1"
            assert "JIT" not in plan_of(store, query), query

    # A query that is expensive for reasons of its own is compiled.
    assert "JIT" in plan_of(store, """
        SELECT (SELECT profile_merge(p) FROM prod.profiles), sum(sqrt(n))
        FROM generate_series(1, 100000000) AS n""")
