"""Whatever fails, each profile that got a 200 is stored once."""

import collections
import contextlib
import http.client
import itertools
import json
import os
import random
import re
import signal
import subprocess
import threading
import time

import pytest

from serving import (PUSH, SENTRY, chunk, database_closed, drain, drop_trigger, envelope, pprof,
                     push_series)
from tools import require_tool
from waiting import eventually

pytest_plugins = ["serving"]

MEGABYTE = 2**20


def weights(server):
    """How often each total has been stored.  A test gives each request its own."""
    return collections.Counter(
        total for total, in server.db.rows("SELECT profile_total(p) FROM prod.profiles"))


def send(server, weight, blank_lines=0):
    body = f"main {weight}\n".encode() + b"\n" * blank_lines
    return server.ingest("a", body, until=1_790_000_000).status


def incompressible(size, seed=0):
    return random.Random(seed).randbytes(size).hex().encode()[:size] + b" 1\n"


class Load:
    """Agents that send to self.server, each request twice, and note what was acknowledged."""

    def __init__(self, server):
        self.server = server
        self.acknowledged = set()
        self.statuses = set()
        self.numbers = itertools.count(1)
        self.ended = threading.Event()
        self.threads = [threading.Thread(target=self.run) for _ in range(6)]

    def run(self):
        while not self.ended.wait(0.005) and (weight := next(self.numbers)) < 100_000:
            for _ in range(2):
                with contextlib.suppress(OSError, http.client.HTTPException):
                    status = send(self.server, weight)
                    self.statuses.add(status)
                    if status == 200:
                        self.acknowledged.add(weight)

    def goes_on(self):
        count = len(self.acknowledged)
        eventually(lambda: len(self.acknowledged) > count + 30)

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.ended.set()
        for thread in self.threads:
            thread.join()

    def check(self):
        drain(self.server)
        stored = weights(self.server)
        assert self.statuses == {200}
        assert self.acknowledged <= set(stored) and set(stored.values()) == {1}


def test_nothing_is_lost_when_the_database_and_the_server_die(new_server, serve, tmp_path):
    postgres = new_server()

    def start():
        return serve("--spool", tmp_path / "spool", "--maintain-interval=1", dsn=postgres.dsn)

    with Load(start()) as load:
        def crash():
            load.goes_on()
            load.server.kill()
            load.server = start()
            load.goes_on()

        crash()
        for end in postgres.stop, postgres.kill:
            end()
            crash()
            assert load.server.metric("spooled_total") > 0
            assert load.server.get("/healthz").status == 200
            postgres.start()
            eventually(lambda: load.server.metric("replayed_total"))
            crash()
    load.check()
    assert os.listdir(tmp_path / "spool") == []


def test_sigterm_answers_what_has_begun(serve):
    server = serve()
    with server.socket() as client, server.socket() as idle:
        client.sendall(b"POST /ingest?name=a HTTP/1.1\r\nHost: localhost\r\n"
                       b"Expect: 100-continue\r\nContent-Length: 7\r\n\r\n")
        assert b" 100 " in client.recv(1000)
        server.process.send_signal(signal.SIGTERM)
        server.logs("stopping")
        client.sendall(b"main 5\n")
        assert b" 200 " in client.recv(1000)
        assert server.process.wait(120) == 0
        with contextlib.suppress(ConnectionResetError):
            assert idle.recv(1) == b""
    assert weights(server) == {5: 1}


def test_without_a_spool_an_absent_database_gives_503(serve):
    server = serve()
    with database_closed(server):
        assert (send(server, 1), server.get("/healthz").status) == (503, 503)
        assert json.loads(server.post(PUSH, push_series({}, pprof())).body)["code"] == "unavailable"
        assert "Retry-After" not in server.post(SENTRY, envelope(("profile", {}))).headers
    assert (send(server, 2), server.metric("refused_total")) == (200, 3)
    assert weights(server) == {2: 1}


def on_small_disk(directory):
    """A command that gives another its own file system of 1 MB there."""
    wrapper = [require_tool("unshare"), *(["--map-root-user"] if os.geteuid() else []), "--mount",
               "sh", "-c", 'mount -t tmpfs -o size=1m none "$0" && exec "$@"', directory]
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode:
        pytest.skip("this system does not let a user mount a file system")
    return wrapper


@pytest.mark.parametrize("limit", ["option", "disk"])
def test_full_spool_gives_503_and_keeps_what_it_has(serve, tmp_path, limit):
    spool = tmp_path / "spool"
    spool.mkdir()
    if limit == "option":
        server = serve("--spool", spool, "--spool-size=1")
    else:
        server = serve("--spool", spool, wrapper=on_small_disk(spool))
    with database_closed(server):
        statuses = [server.ingest("a", incompressible(60_000, seed)).status for seed in range(50)]
        taken = statuses.count(200)
        assert 20 < taken < 40 and statuses == [200] * taken + [503] * (50 - taken)
        assert server.get("/healthz").status == 503
        assert server.metric("spool_bytes") <= MEGABYTE
    assert server.get("/healthz").status == 200
    assert (weights(server), server.metric("spool_bytes")) == ({1: taken}, 0)


def test_bad_spooled_requests_are_set_aside(serve, tmp_path):
    spool = tmp_path / "spool"
    server = serve("--spool", spool)
    server.db.execute("""
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN RAISE out_of_memory; END';
        CREATE TRIGGER fail BEFORE INSERT ON prod.raw FOR EACH ROW
        WHEN (NEW.service = 'poison') EXECUTE FUNCTION fail()""")
    with database_closed(server):
        before = time.time()
        assert [send(server, 1), server.ingest("a", b"\0").status, server.ingest("poison").status,
                send(server, 2), send(server, 3)] == [200] * 5
        after = time.time()
        damaged = sorted(spool.iterdir())[3]
        content = bytearray(damaged.read_bytes())
        content[-1] ^= 1
        damaged.write_bytes(content)
        assert damaged.stat().st_mode & 0o077 == 0
    assert weights(server) == {1: 1, 3: 1}
    assert all(before <= row.at <= after for row in server.stored("a"))
    assert (len(os.listdir(spool / "rejected")), server.metric("dropped_total")) == (3, 3)
    for cause in ("could not recognize", "checksum", "out_of_memory"):
        assert re.search(f"set aside .*{cause}", server.log)

    second = subprocess.run(["pgprofile", "serve", "--store=prod", "--listen=127.0.0.1:0",
                             "--spool", spool], capture_output=True, timeout=120)
    assert b"another server has the spool" in second.stderr


def sent_while_busy(server, bodies):
    """The statuses of envelopes that all wait for the one worker, which a lock holds up."""
    with contextlib.ExitStack() as cleanup:
        clients = [cleanup.enter_context(server.socket()) for _ in range(1 + len(bodies))]
        first = envelope(("profile_chunk", chunk("a", start=int(time.time()))))
        with server.db.transaction():
            server.db.execute("SELECT pg_advisory_xact_lock(1)")
            for client, body in zip(clients, [first, *bodies]):
                path = "/api/busy/envelope/" if body is first else SENTRY
                client.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\n"
                               f"Content-Length: {len(body)}\r\n\r\n".encode() + body)
                eventually(lambda: server.db.value(
                    "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"))
            time.sleep(0.3)
        return [int(client.recv(1000).split()[1]) for client in clients[1:]]


@pytest.fixture
def busy(serve):
    server = serve("--jobs=1")
    server.db.execute("""
        CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql
        SET lock_timeout = 0 AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
        CREATE TRIGGER wait BEFORE INSERT ON prod.raw FOR EACH ROW
        WHEN (NEW.service = 'busy') EXECUTE FUNCTION wait()""")
    return server


def test_waiting_requests_share_a_transaction_and_nothing_else(busy):
    def with_span(i):
        event = {"start_timestamp": 1, "timestamp": 2,
                 "contexts": {"trace": {"trace_id": "t", "span_id": f"{i:02}"}}}
        profile = [("profile_chunk", chunk("a", event_id=f"e{i}"))] if i % 2 else []
        return envelope(*profile, ("transaction", event))

    assert sent_while_busy(busy, [with_span(i) for i in range(12)]) == [200] * 12
    assert [id for id, in busy.db.rows("SELECT profiler_id FROM prod.spans ORDER BY span_id")] == [
        f"e{i}" if i % 2 else None for i in range(12)]
    assert busy.db.value("SELECT count(DISTINCT xmin::text) FROM prod.spans") < 12
    assert (busy.metric("stored_total"), busy.metric("spans_total")) == (1 + 6, 12)


@pytest.mark.parametrize("odd, status, more", [
    (envelope(("profile_chunk", chunk("a" * 2))), 200, {}),
    (envelope(("profile_chunk", b"{")), 400, {}),
    (b"no envelope", 400, {}),
    (envelope(), 200, {}),
    (envelope(("profile_chunk", chunk("a" * 9, padding=" " * MEGABYTE))), 200, {9: 1}),
], ids=["repeat", "bad profile", "bad envelope", "empty", "large"])
def test_waiting_requests_each_have_their_own_outcome(busy, odd, status, more):
    bodies = [envelope(("profile_chunk", chunk("a" * weight))) for weight in range(2, 6)]
    assert sent_while_busy(busy, [*bodies[:2], odd, *bodies[2:]]) == [200, 200, status, 200, 200]
    assert weights(busy) == dict.fromkeys(range(1, 6), 1) | more


def test_spool_is_kept_while_the_store_takes_no_profile_at_all(serve, tmp_path):
    """As with a damaged index or a missing library: keys can be written, but nothing else."""
    server = serve("--spool", tmp_path / "spool")
    server.db.execute("""
        CREATE SEQUENCE attempts;
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql
        AS $$BEGIN PERFORM nextval('public.attempts'); RAISE index_corrupted; END$$;
        CREATE TRIGGER fail BEFORE INSERT ON prod.raw FOR EACH ROW EXECUTE FUNCTION fail()""")
    assert send(server, 7) == 200
    eventually(lambda: server.db.value("SELECT last_value FROM attempts") > 8
               or server.metric("dropped_total"))
    drop_trigger(server, "fail", "raw")
    drain(server)
    assert (weights(server), server.metric("dropped_total")) == ({7: 1}, 0)


@pytest.mark.slow
@pytest.mark.parametrize("padding", [0, 8 << 20], ids=["sent", "more than a socket holds"])
def test_frozen_database_that_commits_late_stores_once(serve, tmp_path, padding):
    server = serve("--spool", tmp_path / "spool", "--jobs=1", "--maintain-interval=0")
    eventually(lambda: "findings_open" in server.get("/metrics").text)  # the writer connects last
    assert send(server, 1) == 200
    writer = server.db.value(
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
        " AND application_name = 'pgprofile' ORDER BY backend_start DESC LIMIT 1")
    os.kill(writer, signal.SIGSTOP)
    try:
        assert (send(server, 2, padding), server.metric("spooled_total")) == (200, 1)
    finally:
        os.kill(writer, signal.SIGCONT)
    drain(server)
    assert weights(server) == {1: 1, 2: 1}


@pytest.mark.slow
def test_locked_store_holds_up_no_agent(serve, tmp_path):
    server = serve("--spool", tmp_path / "spool")
    with server.db.transaction():
        server.db.execute("LOCK prod.raw")
        assert [send(server, weight) for weight in range(1, 21)] == [200] * 20
    drain(server)
    assert (sorted(weights(server).elements()), server.metric("dropped_total")) == (
        list(range(1, 21)), 0)
