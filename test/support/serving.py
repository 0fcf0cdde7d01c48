"""Running pgprofile serve, and speaking its protocols, for the test_serve_*.py files.

PYTEST_DONT_REWRITE: they import this before they name it as a plugin.
"""

import contextlib
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import urllib.parse
import uuid

import pytest

from database import STORE, connect, temporary_database
from pprof_files import Pprof, field
from waiting import eventually

SENTRY = "/api/42/envelope/"
PUSH = "/push.v1.PusherService/Push"
OTLP = "/v1development/profiles"


def direct_environment(**more):
    """Without a proxy, or settings of the tester's own agents."""
    foreign = re.compile(r"(?i)\w+_proxy|SENTRY_\w+|PYROSCOPE_\w+|OTEL_\w+")
    return {k: v for k, v in os.environ.items() if not foreign.fullmatch(k)} | more


def read_reply(reply):
    reply.body = reply.read()
    reply.text = reply.body.decode(errors="replace")
    return reply


class Serve:
    """A running server, with the store `prod` in the database at dsn."""

    def __init__(self, directory, dsn, *arguments, wrapper=(), scheme="http"):
        self.dsn = dsn
        self.log_file = directory / f"serve-{uuid.uuid4().hex}.log"
        self.connection = None
        with open(self.log_file, "wb") as log:
            self.process = subprocess.Popen(
                [*wrapper, "pgprofile", "serve", "--store=prod", "--listen=127.0.0.1:0", "-d", dsn,
                 *map(str, arguments)],
                stdin=subprocess.DEVNULL, stderr=log, env=direct_environment(PG_COLOR="never"))
        self.port = int(self.logs(r"listening on .*:(\d+)\n")[1])
        self.url = f"{scheme}://127.0.0.1:{self.port}"
        printed = re.search(r"the explorer is at \S+\?key=(\w+)", self.log)
        self.key = printed and printed[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.connection:
            self.connection.close()
        if self.process.returncode is None:
            self.stop()

    @property
    def db(self):
        if self.connection is None or self.connection.closed:
            self.connection = connect(self.dsn)
        return self.connection

    @property
    def log(self):
        return self.log_file.read_text()

    def logs(self, pattern):
        """Wait for a match in its log."""
        def search():
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not has_ended, self.log
            return match

        return eventually(search)

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(120) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=120)

    def send(self, request):
        """The reply to these bytes: an HTTPResponse, with its body and text."""
        with self.socket() as client:
            client.sendall(request)
            reply = http.client.HTTPResponse(client)
            reply.begin()
            return read_reply(reply)

    def request(self, method, path, body=None, headers=None):
        client = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        with contextlib.closing(client):
            client.request(method, path, body, headers or {})
            return read_reply(client.getresponse())

    def get(self, path, headers=None):
        """With the key, if the server has one."""
        key = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        return self.request("GET", path, None, key | (headers or {}))

    def post(self, path, body, headers=None):
        return self.request("POST", path, body, headers)

    def ingest(self, name, body=b"main;run 3\n", headers=None, **arguments):
        query = urllib.parse.urlencode({"name": name, **arguments})
        return self.post(f"/ingest?{query}", body, headers)

    def metric(self, name):
        return int(re.search(rf"(?m)^pgprofile_{name} (\d+)$", self.get("/metrics").text)[1])

    def stored(self, service):
        """The kind, tags, time and totals by metric of each of a service's rows."""
        return self.db.rows(
            """SELECT kind, tags, extract(epoch FROM at)::float8 AS at,
                      (SELECT jsonb_object_agg(name, total) FROM profile_metrics(p)) AS totals
               FROM prod.profiles WHERE service = %s ORDER BY id""", service)


@contextlib.contextmanager
def own_database(setup=""):
    with temporary_database(setup=setup) as name:
        yield f"dbname={name}"


@pytest.fixture
def serve(tmp_path):
    """serve("--flag", dsn=...): a server, by default on a new store of this test's own."""
    with contextlib.ExitStack() as cleanup:
        own = []

        def start(*arguments, dsn=None, **options):
            if dsn is None and not own:
                own.append(cleanup.enter_context(own_database(STORE)))
            return cleanup.enter_context(Serve(tmp_path, dsn or own[0], *arguments, **options))

        yield start


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server without options that a file's tests share, each under its own `service`.

    It starts on an empty database, and so creates the extension and the store.
    """
    with own_database() as dsn, Serve(tmp_path_factory.mktemp("serve"), dsn) as shared:
        yield shared


@pytest.fixture
def service():
    return uuid.uuid4().hex


def drain(server):
    eventually(lambda: server.metric("database_up") and not server.metric("spool_requests"))


def drop_trigger(server, name, table):
    """DROP TRIGGER alone locks the partitions first, and so can deadlock with an insert."""
    server.db.execute(f"LOCK prod.{table}; DROP TRIGGER {name} ON prod.{table}")


@contextlib.contextmanager
def database_closed(server):
    """Its database ends all sessions and lets none in."""
    name = server.db.info.dbname
    server.db.close()
    with connect() as main:
        main.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        main.rows("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", name)
        eventually(lambda: not server.metric("database_up"))
        yield
        main.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    drain(server)


def envelope(*items, header=None, lengths=True):
    """Each item is its type and its payload, which is bytes or else becomes JSON."""
    lines = [json.dumps(header or {}).encode()]
    for kind, payload in items:
        payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        length = {"length": len(payload)} if lengths else {}
        lines += [json.dumps({"type": kind, **length}).encode(), payload]
    return b"\n".join(lines)


def chunk(functions, start=1_790_000_000, **more):
    """A continuous profile of Sentry's: one sample a second, of these functions."""
    return {"version": "2", "profiler_id": "p1", **more, "profile": {
        "frames": [{"function": name} for name in functions],
        "stacks": [[i] for i in range(len(functions))],
        "samples": [{"stack_id": i, "thread_id": "1", "timestamp": start + i}
                    for i in range(len(functions))]}}


def pprof(weight=3):
    return bytes(Pprof("cpu/nanoseconds").named("main").sample([1], [weight]))


def push_series(labels, *profiles, id=b"id"):
    """One series of a PushRequest.  Joined, they are a request."""
    return field(1, b"".join(
        [field(2, field(1, profile) + field(2, id)) for profile in profiles]
        + [field(1, field(1, k.encode()) + field(2, v.encode())) for k, v in labels.items()]))


def form(**parts):
    """The body and headers of multipart/form-data."""
    boundary = uuid.uuid4().hex
    body = b"".join(
        f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"; filename="f"\r\n\r\n'
        .encode() + content + b"\r\n" for name, content in parts.items())
    return (body + f"--{boundary}--\r\n".encode(),
            {"Content-Type": f"multipart/form-data; boundary={boundary}"})
