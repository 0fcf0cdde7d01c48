"""UPDATE, DELETE, profile_forget and usage: what follows a row, and what is left of it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors

from store_data import another, assert_right, fill, insert, maintain, role_with, store
from waiting import eventually

__all__ = ["store"]


def both(db, statement):
    counts = {db.execute(statement.format(table)).rowcount for table in ("prod.profiles", "plain")}
    assert len(counts) == 1 and counts != {0}


def fill_every_form(db):
    """Thin rows, fresh rows that are summed, and others."""
    fill(db, 40, step="2 hours")
    maintain(db)
    fill(db, 20, first=40)
    maintain(db, ", full_batches => true")
    fill(db, 10, first=60)


def add_chunk(db, service, name, minute, profiler="p1"):
    """A second of a profiler, and a span within it."""
    start = int(db.value("SELECT extract(epoch FROM date_trunc('day', now()))")) + 60 * minute
    chunk = {"version": "2", "profiler_id": profiler, "release": f"{name}-release", "profile": {
        "frames": [{"function": name}], "stacks": [[0]],
        "samples": [{"stack_id": 0, "thread_id": "1", "timestamp": start + n} for n in (0, 1)]}}
    insert(db, "SELECT NULL::timestamptz, %s, 'cpu', NULL::jsonb, profile_parse(%s)",
           [service, json.dumps(chunk)])
    db.execute("""INSERT INTO prod.spans (service, trace_id, span_id, name, at, duration,
                                          profiler_id)
                  VALUES (%s, %s, '', %s, to_timestamp(%s), '0.5 s', %s)""",
               [service, name, name, start, profiler])


def spans(db):
    return db.rows("SELECT service, name FROM prod.spans ORDER BY name")


def assert_symbols_have_only_their_rows(db):
    assert db.rows("""
        SELECT s::text = (SELECT profile_symbols_agg(p ORDER BY at)::text
                          FROM prod.profiles JOIN prod.raw USING (id, at)
                          WHERE symbols_id = symbols.id) AS is_same,
               (SELECT count(DISTINCT service) FROM prod.raw WHERE symbols_id = symbols.id)
        FROM prod.symbols GROUP BY 1, 2""") == [(True, 1)]


@pytest.mark.parametrize("change", [
    "service = 'mail' WHERE service = 'shop' AND id % 3 = 0",
    "service = 'renamed' WHERE service = 'mail'",
    """tags = tags || '{{"release": "9"}}' WHERE id % 4 = 0""",
    "kind = 'cpu', at = at - interval '30 hours' WHERE id % 5 = 0",
])
def test_rollups_follow_an_update(store, change):
    fill_every_form(store)
    both(store, "UPDATE {} SET " + change)
    for _ in "updated", "maintained":
        assert_right(store)
        assert store.rows("""SELECT service, kind, sum(self)::int FROM prod.function_history
                             GROUP BY 1, 2 ORDER BY 1, 2""") == store.rows(
            "SELECT service, kind, sum(profile_total(p)) FROM plain GROUP BY 1, 2 ORDER BY 1, 2")
        maintain(store)
    assert_symbols_have_only_their_rows(store)


def test_an_update_is_checked_like_an_insert_and_needs_only_the_view(store):
    fill_every_form(store)
    with role_with(store, "USAGE ON SCHEMA prod", "SELECT, UPDATE ON prod.profiles") as writer:
        for change, error in [
                ("p = profile_parse('f 1')", errors.FeatureNotSupported),
                ("id = id + 1000", errors.FeatureNotSupported),
                ("service = NULL", errors.NotNullViolation),
                ("tags = NULL", errors.NotNullViolation), ("tags = '[]'", errors.CheckViolation),
                ("at = 'infinity'", errors.CheckViolation)]:
            for row in 1, 70:
                with pytest.raises(error):
                    writer.execute(f"UPDATE prod.profiles SET {change} WHERE id = {row}")
        assert writer.rows("""UPDATE prod.profiles SET service = 'new' WHERE id = 2
                              RETURNING service, profile_total(p)""") == [("new", 3)]


def test_two_updates_of_a_row_lose_neither_silently(store):
    fill(store, 1)
    with another(store) as second, ThreadPoolExecutor(1) as pool:
        with store.transaction():
            store.execute("UPDATE prod.profiles SET service = 'new'")
            waiting = pool.submit(second.execute, "UPDATE prod.profiles SET tags = '{}'")
            eventually(lambda: store.value("SELECT pg_blocking_pids(%s)", second.info.backend_pid))
        assert isinstance(waiting.exception(), errors.SerializationFailure)
    assert store.value("SELECT service FROM prod.profiles") == "new"


def test_a_deleted_row_leaves_the_symbols_and_takes_its_spans(store):
    for minute, name in enumerate(["first", "secret", "third"]):
        add_chunk(store, "api", name, minute)
    add_chunk(store, "web", "other", 1)
    maintain(store)
    both(store, "DELETE FROM {} WHERE p @> 'secret'")
    maintain(store)
    assert_symbols_have_only_their_rows(store)
    assert_right(store)
    assert spans(store) == [("api", "first"), ("web", "other"), ("api", "third")]

    store.execute("UPDATE prod.spans SET profiler_id = NULL WHERE name = 'third'")
    both(store, "DELETE FROM {} WHERE service = 'api'")
    maintain(store)
    assert spans(store) == [("web", "other")]
    assert store.value("SELECT count(*) FROM prod.symbols") == 1


def test_one_delete_tells_profilers_apart(store):
    for name, minute, profiler in [("a", 0, "p1"), ("b", 1, "p1"), ("c", 0, "p2"), ("d", 1, "p2"),
                                   ("e", 0, "p3"), ("f", 300, "p4")]:
        add_chunk(store, "api", name, minute, profiler)
    store.execute("DELETE FROM prod.profiles WHERE p @> 'a' OR p @> 'd' OR p @> 'f'")
    assert spans(store) == [("api", "b"), ("api", "c"), ("api", "e")]


def test_spans_follow_their_rows_to_another_service(store):
    add_chunk(store, "api", "first", 0)
    maintain(store)
    store.execute("UPDATE prod.profiles SET tags = '{\"a\": 1}'")
    assert spans(store) == [("api", "first")]
    store.execute("UPDATE prod.profiles SET service = 'new'")
    assert spans(store) == [("new", "first")]
    assert store.value("SELECT count(*) FROM prod.traced('new')") == 1


def test_forget_leaves_nothing_of_a_service(store):
    store.execute("UPDATE prod.settings SET keep_raw = '2 days', keep_late = '0'")
    fill_every_form(store)
    add_chunk(store, "mail", "secret", 0)
    store.execute("""
        INSERT INTO prod.other_items (service, type, payload) VALUES ('mail', 'log', '');
        INSERT INTO prod.counter_series (key, service) VALUES ('', 'mail');
        UPDATE prod.profiles SET service = 'shop' WHERE id = 2""")
    before = store.value("SELECT prod.merged('shop', NULL)::text")
    store.execute("CALL profile_forget('prod', 'mail')")

    tables = store.rows("""SELECT table_name FROM information_schema.columns
                           WHERE table_schema = 'prod' AND column_name = 'service'""")
    assert len(tables) > 12
    for table, in tables:
        assert store.value(f"SELECT count(*) FROM prod.{table} WHERE service = 'mail'") == 0, table
    assert_symbols_have_only_their_rows(store)
    assert store.value("SELECT prod.merged('shop', NULL)::text") == before

    with role_with(store, "USAGE ON SCHEMA prod", "ALL ON prod.profiles") as other:
        with pytest.raises(errors.InsufficientPrivilege):
            other.execute("CALL profile_forget('prod', 'shop')")


def test_usage_divides_all_bytes_among_the_services(store):
    fill_every_form(store)
    store.execute("UPDATE prod.profiles SET service = 'moved' WHERE id = 2")
    assert store.rows("SELECT service, kind, profiles FROM prod.usage ORDER BY 1, 2") == store.rows(
        "SELECT service, kind, count(*) FROM prod.profiles GROUP BY 1, 2 ORDER BY 1, 2")
    stored = sum(
        store.value(f"SELECT sum(pg_column_size({column})) FROM prod.{table}") or 0
        for table, columns in [("raw", "fresh thin tags"), ("sums", "p thin functions tags"),
                               ("fresh_sums", "functions tags"), ("symbols", "s")]
        for column in columns.split())
    assert store.value("SELECT sum(bytes) FROM prod.usage") == pytest.approx(stored, abs=3)
    assert store.value("SELECT min(least(row_bytes, rollup_bytes, symbol_bytes)) FROM prod.usage")
