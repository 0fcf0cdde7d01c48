"""The server across an upgrade: an extension or a store that is behind, and older spool files.

fixtures/spool1 has a file that release 1.1 spooled for each way of reading a part, and in
stored.json the rows and the keys that it stored from them.
"""

import concurrent.futures
import json
import shutil

import pytest

from paths import FIXTURES
from serving import SENTRY, chunk, database_closed, drain, envelope
from waiting import eventually

pytest_plugins = ["serving"]

SPOOL_1 = FIXTURES / "spool1"
STORED_BY_1_1 = json.loads((SPOOL_1 / "stored.json").read_text())


@pytest.fixture
def old(new_database):
    """A database with version 1.1 of the extension, and a store of that version."""
    db = new_database(extension=False)
    db.execute("CREATE EXTENSION profile VERSION '1.1'; SELECT profile_create_store('prod')")
    return db


def replay_spool_1(serve, spool, **options):
    spool.mkdir()
    for serial, file in enumerate(sorted(SPOOL_1.glob("*.batch"))):
        shutil.copyfile(file, spool / f"1790000000000000000-{serial}.batch")
    server = serve("--spool", spool, "--maintain-interval=0", **options)
    drain(server)
    assert (server.metric("replayed_total"), server.metric("dropped_total")) == (8, 0)
    return server


def contents(db):
    db.execute("SET timezone = 'UTC'")
    return {name: db.value(f"SELECT coalesce(jsonb_agg(r), '[]') FROM ({query}) AS r")
            for name, query in {
        "profiles": """
            SELECT service, kind, at, tags, profile_total(p) AS total,
                   (SELECT jsonb_agg(labels) FROM profile_samples(p) WHERE labels IS NOT NULL)
                       AS labels
            FROM prod.profiles ORDER BY service, total""",
        "spans": """
            SELECT service, trace_id, span_id, name, op, at, duration, profiler_id, thread_id, tags
            FROM prod.spans ORDER BY span_id"""}.items()}


@pytest.mark.parametrize("version", [1, 2], ids=["store not upgraded", "store upgraded"])
def test_spool_of_1_1_is_replayed_whole(serve, old, tmp_path, version):
    old.execute("ALTER EXTENSION profile UPDATE")
    if version > 1:
        old.execute("CALL profile_maintain('prod')")
    server = replay_spool_1(serve, tmp_path / "spool", dsn=f"dbname={old.info.dbname}")
    assert contents(old) == {name: STORED_BY_1_1[name] for name in ("profiles", "spans")}
    assert (server.metric("stored_total"), server.metric("spans_total")) == (9, 3)
    assert (old.value("SELECT version FROM prod.settings") == 1) == (version == 1)


def test_what_1_1_stored_is_a_repeat_when_its_file_is_replayed(serve, old, tmp_path):
    old.execute("INSERT INTO prod.requests (key) SELECT decode(unnest(%s::text[]), 'hex')",
                [STORED_BY_1_1["keys"]])
    old.execute("ALTER EXTENSION profile UPDATE")
    server = replay_spool_1(serve, tmp_path / "spool", dsn=f"dbname={old.info.dbname}")
    assert contents(old) == {"profiles": [], "spans": []}
    assert server.metric("repeated_total") == 8


def test_spooled_request_is_stored_as_a_direct_one_is(serve, tmp_path):
    event = {"start_timestamp": 1.000001, "timestamp": 200_000, "transaction": 'a\n"b"',
             "release": "2", "contexts": {"trace": {"trace_id": "t", "span_id": "s"}}}

    def send():
        assert server.post(SENTRY, envelope(
            ("transaction", event), ("profile_chunk", chunk("ab", event_id="e")))).status == 200
        assert server.ingest("a{k=ä}", **{"from": 1_790_000_000}).status == 200

    server = serve("--spool", tmp_path / "spool", "--maintain-interval=0")
    send()
    direct = contents(server.db)
    assert len(direct["profiles"]) == 2
    assert [(span["duration"], span["profiler_id"]) for span in direct["spans"]] == [
        ("55:33:18.999999", "e")]
    with database_closed(server):
        send()
    assert (contents(server.db), server.metric("repeated_total")) == (direct, 2)

    server.db.execute("DELETE FROM prod.profiles; TRUNCATE prod.spans, prod.requests")
    with database_closed(server):
        send()
    assert contents(server.db) == direct


def test_server_spools_until_the_extension_is_updated_and_then_upgrades_the_store(
        serve, old, tmp_path):
    server = serve("--spool", tmp_path / "spool", "--maintain-interval=86400",
                   dsn=f"dbname={old.info.dbname}")
    assert "ALTER EXTENSION profile UPDATE" in server.log
    assert server.ingest("a", b"main 5\n").status == 200
    assert (server.metric("spool_requests"), server.stored("a")) == (1, [])

    old.execute("ALTER EXTENSION profile UPDATE")
    eventually(lambda: server.metric("maintenance_runs_total"))
    assert old.value("SELECT version = profile_store_version() FROM prod.settings")
    assert server.ingest("a", b"main 6\n").status == 200
    assert old.rows("SELECT profile_total(p) FROM prod.profiles ORDER BY id") == [(5,), (6,)]


def test_server_takes_profiles_while_the_upgrade_waits(serve, old):
    old.execute("ALTER EXTENSION profile UPDATE")
    with old.transaction():
        old.execute("SELECT FROM prod.profiles")
        server = serve("--maintain-interval=86400", dsn=f"dbname={old.info.dbname}")
        eventually(lambda: server.db.value(
            """SELECT count(*) FROM pg_stat_activity
               WHERE datname = current_database() AND query LIKE 'CALL %%profile_maintain%%'"""))
        assert server.ingest("a").status == 200
        assert old.value("SELECT version FROM prod.settings") == 1
    eventually(lambda: server.metric("maintenance_runs_total"))
    assert old.value("SELECT version = profile_store_version() FROM prod.settings")
    assert len(server.stored("a")) == 1


def test_store_that_is_not_upgraded_keeps_other_items_for_its_owner(serve, new_database):
    owners = """SELECT count(DISTINCT relowner) FROM pg_class
                WHERE relnamespace = 'prod'::regnamespace"""
    old = new_database(extension=False)
    old.execute("""CREATE EXTENSION profile VERSION '1.1';
                   CREATE SCHEMA prod AUTHORIZATION pg_monitor; SET ROLE pg_monitor;
                   SELECT profile_create_store('prod'); RESET ROLE;
                   ALTER EXTENSION profile UPDATE""")
    server = serve("--maintain-interval=0", dsn=f"dbname={old.info.dbname}")
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda n: server.post(SENTRY, envelope(("event", n))), range(8))
        assert {reply.status for reply in replies} == {200}
    assert (old.value("SELECT version FROM prod.settings"), old.value(owners)) == (1, 1)
    old.execute("CALL profile_maintain('prod')")
    assert old.value("SELECT count(DISTINCT payload) FROM prod.other_items") == 8


def test_a_mere_writer_spools_only_what_needs_the_upgrade(serve, old, tmp_path):
    old.execute("""GRANT USAGE ON SCHEMA prod TO pg_monitor;
                   GRANT INSERT ON prod.profiles, prod.spans, prod.requests TO pg_monitor;
                   ALTER EXTENSION profile UPDATE""")
    server = serve("--maintain-interval=0", "--spool", tmp_path / "spool",
                   dsn=f"dbname={old.info.dbname} options=-crole=pg_monitor")
    for n in range(3):
        assert server.post(SENTRY, envelope(("event", n))).status == 200
        assert server.ingest("a", b"main %d\n" % (n + 1)).status == 200
    assert server.metric("spool_requests") == old.value("SELECT count(*) FROM prod.profiles") == 3
    assert "CALL profile_maintain('prod')" in server.log and "is away" not in server.log

    old.execute("CALL profile_maintain('prod')")
    drain(server)
    assert old.value("SELECT count(DISTINCT payload) FROM prod.other_items") == 3
