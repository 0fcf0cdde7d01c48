"""postgres_fdw: shards merge their own rows, and the whole equals a single server's merge.

The coordinator and the query are those of docs/guide/sharding.md.
"""

import contextlib
import os
import re
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest

from database import EXTENSION, connect, temporary_database
from demo_data import explain, load_profiles
from shards import add_server
from throwaway import Server

TWO_LEVELS = """
    SELECT profile_merge(p)
    FROM (SELECT profile_merge(p) AS p FROM fleet.profiles {} GROUP BY shard) AS shards"""


def fill_shard(db, rows):
    """The last few rows stay fresh."""
    insert = "INSERT INTO prod.profiles (at, service, tags, p) VALUES (%s, %s, %s, %s)"
    db.execute("SELECT profile_create_store('prod')")
    db.cursor().executemany(insert, rows[:-3])
    db.execute("CALL profile_maintain('prod')")
    db.cursor().executemany(insert, rows[-3:])


@pytest.fixture(scope="module")
def fleet():
    """Two shards, and a coordinator whose table `source` and store `whole` have all their rows.

    Shard 1 has a server of its own, which can be stopped.
    """
    with contextlib.ExitStack() as cleanup:
        server = cleanup.enter_context(Server(Path(os.environ["THROWAWAY_BINDIR"]), tcp=True))
        server.create()
        coordinator = cleanup.enter_context(temporary_database(setup=EXTENSION))
        first_shard = cleanup.enter_context(temporary_database(setup=EXTENSION))
        db = cleanup.enter_context(connect(dbname=coordinator))
        db.execute("SELECT profile_create_coordinator('fleet')")
        load_profiles(db)
        db.execute(
            """SET enable_partitionwise_aggregate = on;
               SELECT profile_create_store('whole');
               INSERT INTO whole.profiles (at, service, tags, p)
               SELECT now() - id * interval '1 hour', 'shop',
                      jsonb_build_object('release', release), p
               FROM source ORDER BY id"""
        )
        db.execute("CALL profile_maintain('whole')")
        for number, (dsn, *address) in enumerate([
                (f"dbname={first_shard}", db.info.host, db.info.port, first_shard),
                (server.dsn, "127.0.0.1", server.port, "profile")]):
            with connect(dsn) as shard:
                fill_shard(shard, db.rows(
                    """SELECT at, service, tags::text, p FROM whole.profiles
                       WHERE mod(id, 2) = %s ORDER BY id""", number))
                shard.execute(f"SELECT profile_make_shard('prod', {number})")
            add_server(db, f"shard_{number}", *address, server.password)
            db.execute(f"SELECT profile_add_shard('fleet', {number}, 'shard_{number}', 'prod')")
        yield SimpleNamespace(db=db, server=server)


def remote_queries(db, query):
    """What each shard was asked, and how many rows it sent."""
    plan = explain(db, query, "ANALYZE, VERBOSE, TIMING OFF")
    scans = re.findall(r"Foreign Scan.*?actual rows=(\d+).*?Remote SQL: ([^\n]*)", plan, re.DOTALL)
    return [(remote, int(rows)) for rows, remote in scans]


def assert_merged_on_shards(db, query, rows_each=1):
    remote = remote_queries(db, query)
    assert [rows for _, rows in remote] == [rows_each] * 2
    assert all("profile_merge(p)" in sql and "GROUP BY" in sql for sql, _ in remote)


def test_the_coordinator_has_the_rows_of_one_store(fleet):
    rows = "SELECT at, service, kind, tags, p FROM {}.profiles ORDER BY at"
    assert fleet.db.rows(rows.format("fleet")) == fleet.db.rows(rows.format("whole"))


@pytest.mark.parametrize("period", ["hour", "day"])
def test_the_shards_rollups_equal_those_of_one_store(fleet, period):
    query = TWO_LEVELS.replace("fleet.profiles", "fleet.rollups").format(
        f"WHERE period = '{period}' AND service = 'shop' AND kind = 'cpu'")
    assert_merged_on_shards(fleet.db, query)
    assert fleet.db.value(f"SELECT ({query}) = whole.merged('shop', 'cpu')")


@pytest.mark.parametrize(
    "where, same_rows",
    [
        ("", "true"),
        ("""WHERE service = 'shop' AND tags @> '{"release": "1.1"}'""", "id > 30"),
        ("WHERE at > (SELECT now() - interval '10.5 hours')", "id <= 10"),
    ],
)
def test_one_value_a_shard_gives_the_whole(fleet, where, same_rows):
    query = TWO_LEVELS.format(where)
    assert_merged_on_shards(fleet.db, query)
    assert explain(fleet.db, query).count("Async Foreign Scan") == 2
    assert fleet.db.value(f"SELECT ({query}) = profile_merge(p) FROM source WHERE {same_rows}")


def test_a_diff_takes_one_value_a_shard_and_side(fleet):
    diff = "SELECT * FROM unnest((SELECT flamegraph_diff_agg(p, is_after) FROM {} AS sides))"
    query = diff.format(
        """(SELECT tags @> '{"release": "1.1"}' AS is_after, profile_merge(p) AS p
            FROM fleet.profiles GROUP BY shard, is_after)"""
    )
    assert_merged_on_shards(fleet.db, query, rows_each=2)
    assert fleet.db.rows(query) == fleet.db.rows(
        diff.format("(SELECT release = '1.1' AS is_after, p FROM source)"))


@pytest.mark.parametrize(
    "query, same_rows",
    [
        ("SELECT profile_merge(p) FROM fleet.profiles", "true"),
        (TWO_LEVELS.format("WHERE at < now()"), "true"),
        (TWO_LEVELS.format("WHERE p @> 'legacy_tax_lookup'"), "p @> 'legacy_tax_lookup'"),
    ],
)
def test_what_is_not_pushed_down_is_still_right(fleet, query, same_rows):
    remote = remote_queries(fleet.db, query)
    assert len(remote) == 2 and not any("profile_merge" in sql for sql, _ in remote)
    assert fleet.db.value(f"SELECT ({query}) = profile_merge(p) FROM source WHERE {same_rows}")


@pytest.mark.parametrize("query", [
    "SELECT {}.merged('shop', 'cpu')",
    """SELECT {}.merged(NULL, NULL, tstzrange(now() - interval '40.5 h', NULL),
                        '{{"release": "1.1"}}')""",
    """SELECT profile_total({}.merged('shop', 'cpu', labels => '{{"no": "such"}}'))""",
    "TABLE {}.services",
    "SELECT day, name, file, metric, self, total FROM {}.hot_functions ORDER BY 1, 2, 3, 4, 5, 6",
    "SELECT hour, metric, total FROM {}.function_history WHERE name = 'quote' ORDER BY 1, 2, 3"])
def test_it_reads_as_one_store_does(fleet, query):
    assert fleet.db.rows(query.format("fleet")) == fleet.db.rows(query.format("whole")) != []


def test_each_shard_answers_a_request_with_one_merge(fleet):
    remote = remote_queries(fleet.db, """SELECT p FROM fleet.remote_merges
                                         WHERE request = '{"service": "shop"}'""")
    assert [(rows, "shard_merges WHERE ((request = " in sql) for sql, rows in remote] == [
        (1, True)] * 2
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="request = value"):
        fleet.db.execute("TABLE fleet.remote_merges_0")


@pytest.mark.parametrize("call, message", [
    ("SELECT profile_add_shard('fleet', 2, 'shard_0', 'prod')", "is shard 0, not 2"),
    ("SELECT profile_add_shard('whole', 0, 'shard_0', 'prod')", 'coordinator "whole" does not'),
    ("SELECT profile_make_shard('whole', -1)", "must be 0 to 32767"),
    ("CALL profile_maintain('fleet')", "is a coordinator")])
def test_a_wrong_setup_is_refused(fleet, call, message):
    with pytest.raises(psycopg.Error, match=message):
        fleet.db.execute(call)


def test_a_stopped_shard_is_an_error(fleet):
    query = f"SELECT profile_total(({TWO_LEVELS.format('')}))"
    total = fleet.db.value("SELECT sum(profile_total(p)) FROM source")
    assert fleet.db.value(query) == total
    fleet.server.stop()
    try:
        # First on the connection that the coordinator had kept, then on a new one.
        for _ in range(2):
            with pytest.raises(psycopg.OperationalError, match="shard_1") as error:
                fleet.db.value(query)
            assert error.value.sqlstate == "08001"
    finally:
        fleet.server.start()
    assert fleet.db.value(query) == total


def test_parallel_workers_lets_a_small_heap_be_merged_in_parallel(new_database):
    db = new_database()
    load_profiles(db)
    db.execute(
        """CREATE TABLE profiles AS SELECT p FROM source, generate_series(1, 20);
           ANALYZE profiles"""
    )
    query = "SELECT profile_merge(p) FROM profiles"
    assert "Gather" not in explain(db, query)
    serial = db.value(query)
    db.execute("ALTER TABLE profiles SET (parallel_workers = 4)")
    assert "Partial Aggregate" in explain(db, query)
    assert db.value(query) == serial
