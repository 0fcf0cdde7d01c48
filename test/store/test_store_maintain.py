"""profile_maintain: batches, bad rows, expiry, and the same answers whatever happens to it."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg import errors

from database import connect
from notices import notices
from waiting import eventually
from store_data import (
    another, assert_right, create, fill, fresh_rows, insert, maintain, merged_is_right, role_with,
    speedscope_metric, store)

__all__ = ["store"]


def batches(db):
    return [count for count, in db.rows(
        "SELECT count(*) FROM prod.raw_thin GROUP BY symbols_id ORDER BY symbols_id")]


def add(db, count, age="0", tags="{}"):
    """Rows a second apart, from 10:30 UTC on the day of that age."""
    insert(db, """SELECT date_trunc('day', now() - %s::interval, 'UTC') + '10:30'
                         + n * interval '1 s', 'shop', 'cpu', %s::jsonb, profile_parse('f ' || n)
                  FROM generate_series(1, %s::int) AS n""", [age, tags, count])


def partitions(db):
    return db.value("""SELECT count(*) FROM pg_tables
                       WHERE schemaname = 'prod' AND tablename ~ '^raw_[0-9]'""")


def test_a_frequent_call_waits_for_a_batch(store):
    store.execute("UPDATE prod.settings SET batch_rows = 10")
    add(store, 25)
    maintain(store, ", full_batches => true")
    assert (batches(store), fresh_rows(store)) == ([10, 10], 5)
    assert_right(store)
    store.execute("UPDATE prod.raw SET arrived_at = now() - interval '6 hours' WHERE id = 25")
    maintain(store, ", full_batches => true")
    assert batches(store) == [10, 10, 5]

    add(store, 7)
    store.execute("""UPDATE prod.settings
                     SET batch_bytes = (SELECT 2.5 * max(pg_column_size(fresh)) FROM prod.raw)""")
    maintain(store, ", full_batches => true")
    assert batches(store)[3:] == [3, 3]
    maintain(store)
    assert batches(store)[3:] == [3, 3, 1]
    assert store.value("SELECT count(*) FROM prod.sums WHERE period = 'day'") == 6
    assert_right(store)


def test_compacting_shares_symbols(store):
    insert(store, """SELECT now(), 'shop', 'cpu', NULL, profile_agg(ARRAY[md5(name::text)], n)
                     FROM generate_series(1, 200) AS name, generate_series(1, 50) AS n
                     GROUP BY n""")
    maintain(store)
    assert store.value("""SELECT sum(pg_column_size(thin)) + (SELECT sum(pg_column_size(s))
                                                             FROM prod.symbols)
                                 < (SELECT sum(pg_column_size(p)) / 4 FROM plain) FROM prod.raw""")


def test_rows_that_cannot_be_merged_get_rollups_of_their_own(store):
    add(store, 5)
    # Both have the metric wall.
    for unit in ("nanoseconds", "wall"):
        insert(store, "SELECT at, service, kind, tags, profile_parse(%s) FROM plain WHERE id = 3",
               [speedscope_metric(unit)])
    insert(store, """SELECT at, 'huge', kind, tags, profile_agg('{f}', 7::int8 << 59)
                     FROM plain WHERE id < 4 GROUP BY id, at, kind, tags""")
    maintain(store)
    assert fresh_rows(store) == 0
    store.execute("""DELETE FROM prod.profiles WHERE id IN (7, 8, 9);
                     DELETE FROM plain WHERE id IN (7, 8, 9)""")
    assert_right(store)


def test_a_damaged_row_is_set_aside(store):
    store.execute("CREATE CAST (bytea AS profile) WITHOUT FUNCTION")
    add(store, 9)
    store.execute("""UPDATE prod.raw SET fresh = substr(profile_send(fresh), 1,
                                                        length(profile_send(fresh)) - 3)::profile
                     WHERE id = 4""")
    messages = notices(store)
    maintain(store)
    maintain(store)
    assert [message.split(":")[0] for message in messages] == [
        "row 4 of prod.profiles cannot be compacted"]
    assert store.rows("SELECT id, problem IS NOT NULL AS has FROM prod.raw_fresh") == [(4, True)]
    store.execute("DELETE FROM prod.profiles WHERE id = 4; DELETE FROM plain WHERE id = 4")
    assert_right(store)


def test_expiry(store):
    ages = (1, 29, 32, 89, 92, 399, 402)
    for age in ages:
        add(store, 2, f"{age} days", '{"release": "1", "host": "a"}')
    store.execute("""INSERT INTO prod.spans (service, trace_id, span_id, name, at, duration)
                     SELECT service, id, '', '', at, '1 s' FROM plain""")
    maintain(store)
    assert_right(store)
    assert partitions(store) == 4

    for table in ("raw", "spans"):
        store.execute(f"UPDATE prod.{table} SET arrived_at = now() - interval '6 days'")
    maintain(store)
    assert_right(store)
    for table in ("raw", "spans"):
        store.execute(f"UPDATE prod.{table} SET arrived_at = now() - interval '8 days'")
    maintain(store)
    assert store.rows("""SELECT (SELECT count(*) FROM prod.spans) AS spans, count(*)
                         FROM prod.profiles""") == [(4, 4)]
    assert [detail for detail, in store.rows(
        "SELECT detail FROM prod.rollups WHERE period = 'day' ORDER BY at DESC")] == [
        "raw", "raw", "hour", "hour", "day", "day", "none"]
    assert store.value("SELECT count(*) FROM prod.rollups WHERE period = 'hour'") == 4

    def since(age, time):
        return store.value("""SELECT tstzrange(date_trunc('day', now() - %s::interval, 'UTC')
                                               + %s::interval, NULL)::text""", f"{age} days", time)

    messages = notices(store)
    for during in (since(29, "10:30:02"), since(32, "10:29"), since(92, "5:00"), since(399, "0")):
        assert merged_is_right(store, during) and merged_is_right(store, during, '{"release": "1"}')
    assert merged_is_right(store, since(31, "0"), '{"host": "a"}')
    for during, tags, message in [(since(32, "10:30:02"), "{}", "only as one merge"),
                                  (since(92, "10:30:02"), "{}", "only as one merge"),
                                  (since(32, "0"), '{"host": "a"}', "lack these tags")]:
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match=message):
            merged_is_right(store, during, tags)

    store.execute("DELETE FROM plain WHERE at < now() - interval '401 days'")
    assert messages == []
    for during in (None, since(500, "0"), "(,now)"):
        assert merged_is_right(store, during)
        assert "no longer kept" in messages.pop()


def test_late_rows_outlive_their_partitions_other_rows(store):
    for age in ("5 days", "6 days"):
        add(store, 3, age)
    maintain(store)
    store.execute("UPDATE prod.raw SET arrived_at = now() - interval '8 days'")
    add(store, 2, "5 days")
    store.execute("UPDATE prod.settings SET keep_raw = '2 days'")
    assert partitions(store) == 4
    maintain(store)
    assert partitions(store) == 3
    assert store.rows("SELECT id FROM prod.profiles ORDER BY id") == [(7,), (8,)]
    assert store.value("SELECT count(*) FROM prod.symbols") == 1
    assert merged_is_right(store)

    # The rollups lose the deleted row, and keep those that expired beside it.
    store.execute("DELETE FROM prod.profiles WHERE id = 7; DELETE FROM plain WHERE id = 7")
    assert merged_is_right(store)
    store.execute("UPDATE prod.settings SET keep_late = '0'")
    maintain(store)
    assert partitions(store) == 2 and store.rows("TABLE prod.profiles") == []
    assert merged_is_right(store)


def test_the_sessions_settings_do_not_matter(store):
    store.execute("""SET datestyle = 'SQL, DMY'; SET intervalstyle = sql_standard;
                     SET standard_conforming_strings = off""")
    add(store, 2, "3 days")
    maintain(store)
    assert partitions(store) == 3
    store.execute("UPDATE prod.settings SET keep_raw = '1 day', keep_late = '0'")
    maintain(store)
    assert partitions(store) == 2 and merged_is_right(store)


def test_it_runs_in_a_do_block_but_not_in_a_transaction(store):
    add(store, 2)
    with pytest.raises(errors.ActiveSqlTransaction, match="autocommit"), store.transaction():
        maintain(store)
    store.execute("DO $$ BEGIN CALL profile_maintain('prod'); END $$")
    assert fresh_rows(store) == 0


def test_it_runs_the_owners_code_as_the_owner(store):
    store.execute("DROP SCHEMA prod CASCADE")
    with role_with(store) as owner:
        name = owner.value("SELECT user")
        store.execute(f"CREATE SCHEMA prod AUTHORIZATION {name}")
        owner.execute("""
            SELECT profile_create_store('prod');
            CREATE FUNCTION prod.tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                RAISE NOTICE '%', current_user;
                RESET ROLE;
            EXCEPTION WHEN insufficient_privilege THEN
                PERFORM set_config('application_name', 'changed', false);
                RETURN NULL;
            END $$;
            CREATE TRIGGER tell AFTER DELETE ON prod.requests EXECUTE FUNCTION prod.tell()""")
        messages = notices(store)
        maintain(store)
        assert messages == [name]
        assert store.rows("SELECT user, current_setting('application_name') <> 'changed' AS kept"
                          ) == [("postgres", True)]


def test_an_archive_and_wrong_clocks_make_no_partitions(store):
    fill(store, 20, step="200 days", first=1)
    fill(store, 20, step="-200 days", first=1)
    insert(store, """SELECT unnest('{0001-01-01Z, 9999-12-31 23:59:59.999999Z}'::timestamptz[]),
                            'shop', 'cpu', NULL, profile_parse('f 1')""")
    maintain(store)
    assert (partitions(store), fresh_rows(store)) == (2, 0)
    assert merged_is_right(store)


def test_an_open_transaction_neither_stops_it_nor_sees_it(store):
    fill(store, 20, step="2 hours")
    with another(store) as reader, another(store) as writer, reader.transaction():
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        assert_right(reader)
        with writer.transaction():
            fill(writer, 5)
            maintain(store)
        assert fresh_rows(store) == 5
        assert_right(reader)
    maintain(store)
    assert_right(store)


def test_an_expired_partition_stays_while_it_is_read(store):
    add(store, 2, "3 days")
    maintain(store)
    store.execute("UPDATE prod.settings SET keep_raw = '1 day', keep_late = '0'")
    with another(store) as reader, reader.transaction():
        reader.execute("TABLE prod.profiles")
        maintain(store)
        assert_right(store)
    maintain(store)
    assert store.rows("TABLE prod.profiles") == [] and merged_is_right(store)


def test_a_delete_waits_for_the_step_that_moves_its_rows(store):
    add(store, 5)
    with another(store) as deleter, ThreadPoolExecutor(1) as pool:
        with store.transaction():
            store.execute("SELECT profile_store_next_batch('prod', 'shop', 'cpu', 5, false)")
            deleted = pool.submit(deleter.execute, "DELETE FROM prod.profiles WHERE id < 3")
            eventually(lambda: store.value("SELECT pg_blocking_pids(%s)", deleter.info.backend_pid))
        assert deleted.result().rowcount == 2
    store.execute("DELETE FROM plain WHERE id < 3")
    assert_right(store)


def test_a_delete_with_a_snapshot_from_before_a_step_fails_whole(store):
    add(store, 3)
    maintain(store)
    add(store, 3)
    with another(store) as deleter:
        # The step changes the rollups of the first, and moves the second.
        for doomed in ("id = 1", "id = 7"):
            with pytest.raises(errors.SerializationFailure), deleter.transaction():
                deleter.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT")
                maintain(store)
                deleter.execute(f"DELETE FROM prod.profiles WHERE {doomed}")
            add(store, 2)
    assert_right(store)


def test_answers_hold_beside_writers_and_two_runs_that_get_killed(store):
    store.execute("UPDATE prod.settings SET batch_rows = 7")
    fill(store, 100, step="3 hours")
    stop = threading.Event()
    numbers = itertools.count(100, 3)
    kills = []

    def write(db):
        fill(db, 3, first=next(numbers))
        time.sleep(0.02)

    def delete(db):
        db.execute("""WITH gone AS (DELETE FROM prod.profiles WHERE id % 50 = 0 RETURNING id)
                      DELETE FROM plain WHERE id IN (TABLE gone)""")
        time.sleep(0.05)

    def maintain_until_killed(_):
        with another(store, application_name="victim") as db:
            try:
                db.execute("SET default_transaction_isolation = serializable")
                while not stop.is_set():
                    maintain(db)
            except psycopg.OperationalError:
                assert db.closed
                kills.append(1)

    def kill(db, rng=random.Random(0)):
        time.sleep(rng.uniform(0, 0.3))
        db.execute("""SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                      WHERE application_name = 'victim' AND query LIKE 'CALL%'
                        AND datname = current_database() ORDER BY backend_start LIMIT 1""")

    def repeat(work):
        with another(store) as db:
            while not stop.is_set():
                work(db)

    jobs = [write, delete, maintain_until_killed, maintain_until_killed, kill]
    with ThreadPoolExecutor(len(jobs)) as pool:
        running = [pool.submit(repeat, job) for job in jobs]
        try:
            while not any(job.done() for job in running) and (
                    len(kills) < 12 or len(batches(store)) < 20):
                assert_right(store)
        finally:
            stop.set()
    for job in running:
        job.result()
    maintain(store)
    assert fresh_rows(store) == 0
    assert_right(store)


@pytest.mark.slow
def test_answers_hold_when_the_server_is_killed_while_rows_expire(new_server):
    server = new_server()
    rng = random.Random(0)
    with connect(server.dsn) as db:
        fill(create(db), 150, step="3 hours")
        db.execute("UPDATE prod.settings SET batch_rows = 5")
        db.execute("SELECT profile_store_add_day('prod', at) FROM plain WHERE id < 80")
        db.execute("UPDATE prod.settings SET keep_raw = '2 days', keep_late = '0'")

    # Each run dies a little after it has got further than the one before.
    for progress in ("SELECT count(*) < 120 FROM prod.raw_fresh",
                     "SELECT count(*) < 40 FROM prod.raw_fresh",
                     "SELECT count(*) < 140 FROM prod.raw", "SELECT count(*) < 70 FROM prod.raw"):
        with connect(server.dsn) as db, connect(server.dsn) as victim:
            assert merged_is_right(db) and merged_is_right(db, service="mail")
            victim.pgconn.send_query(b"CALL profile_maintain('prod')")
            eventually(lambda: db.value(progress))
            time.sleep(rng.uniform(0, 0.01))
            server.kill()
            victim.close()
        server.start()
    with connect(server.dsn) as db:
        # A service whose compaction was killed comes after expiry, so its rows go in the next run.
        maintain(db)
        assert db.value("SELECT count(*) FROM prod.raw_fresh") == 0
        maintain(db)
        assert db.value("SELECT count(*) FROM prod.raw") <= 25
        assert db.value("SELECT now() - min(at) <= '3 days' FROM prod.raw")
        assert merged_is_right(db) and merged_is_right(db, service="mail")
