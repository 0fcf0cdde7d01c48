"""A database that answers but cannot take writes, and a spool that is in trouble itself."""

import contextlib
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from database import connect
from otlp_files import Otlp
from serving import OTLP, SENTRY, chunk, database_closed, drain, drop_trigger, envelope
from waiting import eventually

pytest_plugins = ["serving"]


def send(server, weight):
    return server.ingest("a", f"main {weight}\n".encode()).status


def weights(server):
    return sorted(total for total, in server.db.rows("SELECT profile_total(p) FROM prod.profiles"))


def health(server):
    reply = server.get("/healthz")
    return reply.status, reply.text.strip()


def test_wraparound_is_not_taken_for_bad_input(new_server, serve, tmp_path):
    postgres = new_server({"autovacuum": "off", "track_counts": "off"})
    server = serve("--spool", tmp_path / "spool", dsn=postgres.dsn)
    bare = serve(dsn=postgres.dsn)
    newest = server.db.value("SELECT txid_current()")
    server.db.close()
    postgres.stop()
    assert [send(server, weight) for weight in range(1, 21)] == [200] * 20

    # PostgreSQL stops three million transactions short of wraparound.  VACUUM corrects this.
    postgres.run("pg_resetwal", "-u", newest + 2**31 + 10**6, postgres.data)
    (postgres.data / "pg_stat/pgstat.stat").unlink()  # or autovacuum would choose a database
    postgres.start()
    server.logs("wraparound")
    assert (send(server, 21), health(server)) == (200, (200, "ok, but the database is away"))
    assert (send(bare, 99), health(bare)[0]) == (503, 503)
    server.stop()
    server = serve("--spool", tmp_path / "spool", dsn=postgres.dsn)
    assert (send(server, 22), server.metric("spool_requests")) == (200, 22)

    server.db.execute("VACUUM pg_am")
    drain(server)
    assert (weights(server), server.metric("dropped_total")) == (list(range(1, 23)), 0)


@pytest.mark.parametrize("table, state", [
    ("requests", "54000"), ("raw", "54000"), ("raw", "2200H"), ("raw", "22023"),
    ("raw", "23505"), ("raw", "0A000")])
def test_failure_that_any_profile_would_meet_is_the_databases(serve, tmp_path, table, state):
    server = serve("--spool", tmp_path / "spool", "--maintain-interval=0")
    server.db.execute(f"""
        CREATE SEQUENCE attempts;
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql
        AS $$BEGIN PERFORM nextval('public.attempts'); RAISE SQLSTATE '{state}'; END$$;
        CREATE TRIGGER fail BEFORE INSERT ON prod.{table} FOR EACH ROW EXECUTE FUNCTION fail()""")
    assert send(server, 1) == 200
    eventually(lambda: health(server) == (200, "ok, but the database is away"))
    eventually(lambda: server.db.value("SELECT last_value FROM attempts") > (table == "raw") * 12
               or server.metric("dropped_total"))
    drop_trigger(server, "fail", table)
    drain(server)
    assert (weights(server), server.metric("dropped_total")) == ([1], 0)


def test_users_constraint_refuses_only_what_violates_it(serve):
    server = serve()
    server.db.execute("ALTER TABLE prod.raw ADD CHECK (service = 'a')")
    assert [server.ingest("b").status, server.ingest("a", b"\0").status, send(server, 1)] == [
        422, 422, 200]


def test_rejected_requests_are_kept_and_fill_the_spool(serve, tmp_path):
    rejected = tmp_path / "spool" / "rejected"
    server = serve("--spool", rejected.parent, "--spool-size=1")
    with database_closed(server):
        taken = [server.ingest("a", b"\0").status for _ in range(300)].count(200)
    assert len(os.listdir(rejected)) == server.metric("spool_rejected") == taken == 2**20 // 4096
    assert (send(server, 1), health(server)) == (200, (200, "ok, but nothing can be spooled"))
    with database_closed(server):
        assert (send(server, 2), health(server)[0]) == (503, 503)
        shutil.rmtree(rejected)
        eventually(lambda: not server.metric("spool_full"))
        assert send(server, 3) == 200
    assert weights(server) == [1, 3]


def test_spooled_request_that_is_stored_in_part_is_kept(serve, tmp_path):
    file = Otlp()
    for service in "a", "b" * 300:
        file.resource({"service.name": service}, file.profile("cpu/ns", file.sample(["f"], [5])))
    server = serve("--spool", tmp_path / "spool")
    with database_closed(server):
        assert server.post(OTLP, bytes(file)).status == 200
    assert (weights(server), server.metric("spool_rejected")) == ([5], 1)


@pytest.mark.parametrize("what", ["directory", "files"])
def test_spool_that_vanishes_is_reported_and_works_again(serve, tmp_path, what):
    spool = tmp_path / "spool"
    server = serve("--spool", spool, "--maintain-interval=1")
    with database_closed(server):
        assert send(server, 1) == 200
        if what == "directory":
            shutil.rmtree(spool)
            server.logs("created the spool .* again")
        else:
            next(spool.iterdir()).unlink()
        assert send(server, 2) == 200
    assert (server.metric("spool_losses_total"), server.metric("dropped_total")) == (1, 1)
    runs = server.metric("maintenance_runs_total")
    eventually(lambda: server.metric("maintenance_runs_total") > runs)
    assert weights(server) == [2]


def test_spool_that_cannot_be_created_again_shows(serve, tmp_path):
    spool = tmp_path / "state" / "spool"
    server = serve("--spool", spool)
    (tmp_path / "link").symlink_to(os.devnull)

    def block():
        shutil.rmtree(spool.parent, ignore_errors=True)
        return subprocess.run(["mv", "-T", tmp_path / "link", spool.parent]).returncode == 0

    eventually(block)
    eventually(lambda: health(server) == (200, "ok, but nothing can be spooled"))
    spool.parent.unlink()
    eventually(lambda: health(server) == (200, "ok"))


def test_maintenance_runs_while_the_spool_waits_and_keeps_its_keys(serve, tmp_path):
    server = serve("--spool", tmp_path / "spool", "--maintain-interval=1")
    body = envelope(("profile_chunk", chunk("abc")))
    assert (server.post(SENTRY, body).status, send(server, 1)) == (200, 200)
    key = server.db.value("SELECT key FROM prod.requests JOIN prod.raw USING (arrived_at)"
                          " WHERE service = '42'")
    server.db.execute("""
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER fail BEFORE INSERT ON prod.requests FOR EACH ROW EXECUTE FUNCTION fail()""")
    assert (server.post(SENTRY, body).status, server.metric("spool_requests")) == (200, 1)

    def is_maintained():
        runs = server.metric("maintenance_runs_total")
        return eventually(lambda: server.metric("maintenance_runs_total") > runs)

    assert is_maintained()
    server.db.execute("UPDATE prod.requests SET arrived_at = arrived_at - interval '2 days'")
    assert is_maintained() and is_maintained()
    drop_trigger(server, "fail", "requests")
    drain(server)
    assert len(server.stored("42")) == 1
    eventually(lambda: not server.db.rows("SELECT 1 FROM prod.requests WHERE key = %s", key))


@pytest.mark.slow
@pytest.mark.parametrize("tcp", [False, True])
def test_absent_synchronous_standby_takes_no_more_connections(new_server, serve, tmp_path, tcp):
    postgres = new_server(tcp=tcp)
    dsn = postgres.dsn + f" host=127.0.0.1 password={postgres.password}" * tcp
    server = serve("--spool", tmp_path / "spool", "--maintain-interval=0", dsn=dsn)

    def wait_for(standby):
        server.db.execute(f"ALTER SYSTEM SET synchronous_standby_names = '{standby}'")
        server.db.execute("SELECT pg_reload_conf()")

    wait_for("absent")
    eventually(lambda: server.db.value("SHOW synchronous_standby_names") == "absent")
    sent = []
    eventually(lambda: sent.append(send(server, len(sent) + 1)) or server.metric("spooled_total"))
    server.logs("waiting for a synchronous standby")
    assert set(sent) == {200} and server.metric("spool_requests") == 1

    # The request's own commit, and the keeper's first attempt since.  Neither can end, whereas
    # the connection that counts the findings lasts a moment.
    eventually(lambda: server.db.value(
        "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgprofile'") == 2)
    wait_for("")
    drain(server)
    assert (weights(server), server.metric("repeated_total")) == (list(range(1, len(sent) + 1)), 1)


def test_request_whose_commit_went_unanswered_outlasts_others_maintenance(
        new_server, serve, tmp_path):
    postgres = new_server()
    arguments = "--spool", tmp_path / "spool", "--maintain-interval=0", "--jobs=1"
    server = serve(*arguments, dsn=postgres.dsn)
    db = server.db
    db.execute("ALTER SYSTEM SET synchronous_standby_names = 'absent'")
    assert [send(server, 1), send(server, 2)] == [200, 200]
    db.execute("SELECT pg_reload_conf()")
    db.execute("SET synchronous_commit = local")

    sent = [1, 2]
    with ThreadPoolExecutor(1) as sender:
        while not server.metric("spooled_total"):
            sent.append(len(sent) + 1)
            reply = sender.submit(send, server, sent[-1])
            eventually(lambda: reply.done() or db.rows("""
                SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                WHERE wait_event = 'SyncRep' AND query ~ 'profile_store_add' LIMIT 1"""))
            assert reply.result() == 200
    server.kill()
    assert len(list((tmp_path / "spool").glob("*.batch"))) == 1
    db.execute("ALTER SYSTEM RESET synchronous_standby_names")
    db.execute("SELECT pg_reload_conf()")
    eventually(lambda: weights(server) == sent)

    keys = db.value("SELECT count(*) FROM prod.requests")
    db.execute("UPDATE prod.requests SET arrived_at = arrived_at - interval '3 days'")
    db.execute("CALL profile_maintain('prod')")
    assert db.value("SELECT count(*) FROM prod.requests") <= keys - (len(sent) - 1)
    drain(serve(*arguments, dsn=postgres.dsn))
    assert weights(server) == sent

    db.execute("UPDATE prod.requests SET arrived_at = arrived_at - interval '402 days'")
    db.execute("CALL profile_maintain('prod')")
    assert db.value("SELECT count(*) FROM prod.requests") == 0


def test_start_with_no_free_connection(new_server, serve, tmp_path):
    postgres = new_server({"max_connections": "1", "superuser_reserved_connections": "0"})
    postgres.stop()
    postgres.start()

    def take_the_connection():
        """The backend that answered pg_isready may still have it."""
        with contextlib.suppress(psycopg.OperationalError):
            return connect(postgres.dsn)

    with eventually(take_the_connection):
        server = serve("--spool", tmp_path / "spool", "--maintain-interval=0", dsn=postgres.dsn)
        assert send(server, 1) == 200 and "too many clients" in server.log
    drain(server)
    assert server.metric("stored_total") == 1


def test_standby_is_passed_over(new_server, serve, tmp_path):
    settings = {"wal_level": "replica", "max_wal_senders": "2"}
    primary, standby = new_server(settings), new_server(settings, create=False)
    primary.run("pg_basebackup", "-D", standby.data, "-d", primary.dsn, "-c", "fast", "-R", "-N")
    standby.start()
    primary.stop()
    server = serve("--spool", tmp_path / "spool",
                   dsn=f"{primary.dsn} host={standby.directory},{primary.directory}")
    assert send(server, 1) == 200 and "read-only" in server.log
    primary.start()
    drain(server)
    with connect(primary.dsn) as db:
        assert db.value("SELECT count(*) FROM prod.profiles") == 1
