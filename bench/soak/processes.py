"""The processes of the soak: PostgreSQL with a clock that can be set, and pgprofile serve."""

import contextlib
import http.client
import struct
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from measure import Backend
from report import check
from serve_process import start_serve
from soak.agents import Profile
from throwaway import Failure, Server, run

JOBS = 4
PATIENCE = 120

# Autovacuum could not keep up with the simulated days, so the soak does its work in each.
SETTINGS = {"shared_buffers": "512MB", "autovacuum": "off", "max_wal_size": "4GB"}

MAINTAIN = "CALL profile_maintain('prod', full_batches => true)"

# A backend reports its counts only between statements, so within one they are all its own.  The
# first buffer of each relation is left out, since planning reads it from every partition's indexes.
COUNTED_MAINTENANCE = f"""DO $$ BEGIN
    {MAINTAIN};
    PERFORM set_config('soak.buffers', sum(buffers - 1)::text, false)
    FROM pg_class, pg_stat_get_xact_blocks_fetched(oid) AS buffers
    WHERE oid > 'prod'::regnamespace::oid AND buffers > 0;
END $$"""


class Cost(NamedTuple):
    """Of a run of maintenance.  The buffers are those of the store's tables and indexes."""

    buffers: int
    seconds: float
    memory: int


def wait_until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"waited in vain until {what}")
        time.sleep(0.01)


class Site:
    def __init__(self, postgres: Server) -> None:
        """The server must not have been created yet.  Close the site before leaving it."""
        self.postgres = postgres
        self.spool = postgres.directory / "spool"
        self.clock = postgres.directory / "clock"
        self.is_listening = threading.Event()
        self.slowest_answer = 0.0

        library = postgres.directory / "clock.so"
        run("cc", "-O2", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("clock.c"))
        self.clock.write_bytes(bytes(8))
        run("chmod", "a+r", library, self.clock)
        postgres.wrapper = ["env", f"LD_PRELOAD={library}", f"SOAK_CLOCK={self.clock}"]
        postgres.settings.update(SETTINGS)
        postgres.create()
        self.db = self.connect()
        self.start_serving()

    def close(self) -> None:
        self.kill_serving()
        self.db.connection.close()

    def connect(self) -> Backend:
        return Backend(self.postgres.dsn)

    def set_clock(self, now: int) -> None:
        with open(self.clock, "r+b") as file:
            file.write(struct.pack("q", now - int(time.time())))
        check("the hour of PostgreSQL's clock",
              self.db.value("SELECT round((extract(epoch FROM now()) - %s) / 3600)", now), 0)

    def start_serving(self) -> None:
        """The soak calls maintenance itself, so that it can measure each run."""
        self.serve, self.port = start_serve(
            self.postgres, "--store=prod", f"--spool={self.spool}", f"--jobs={JOBS}",
            "--maintain-interval=0")
        self.is_listening.set()

    def kill_serving(self) -> None:
        self.is_listening.clear()
        self.serve.kill()
        self.serve.wait()

    def start_postgres(self) -> None:
        self.db.connection.close()
        self.postgres.start()
        self.db = self.connect()

    def request(self, method: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        if not self.is_listening.wait(PATIENCE):
            raise Failure("the server did not come back")
        client = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        with contextlib.closing(client):
            start = time.monotonic()
            client.request(method, path, body)
            reply = client.getresponse()
            self.slowest_answer = max(time.monotonic() - start, self.slowest_answer)
            return reply.status, reply.read()

    def send(self, profile: Profile) -> int:
        """The status.  A request that gets no answer is sent again, and no other is."""
        while True:
            with contextlib.suppress(ConnectionError, http.client.HTTPException):
                return self.request("POST", profile.path(), profile.body())[0]

    def spooled(self) -> int:
        return len(list(self.spool.glob("*.batch")))

    def rejected(self) -> int:
        return len(list(self.spool.glob("rejected/*")))

    def drain(self) -> None:
        wait_until("the spool is empty",
                   lambda: not self.spooled() and self.request("GET", "/healthz")[1] == b"ok\n")

    def maintain(self) -> Cost:
        """One run, in a new backend, as the server makes it."""
        with self.connect() as db:
            start = db.cpu()
            db.run(COUNTED_MAINTENANCE)
            return Cost(int(db.value("SHOW soak.buffers")), db.cpu() - start, db.peak())

    @contextlib.contextmanager
    def server_killed(self) -> Iterator[None]:
        self.kill_serving()
        self.start_serving()
        yield

    @contextlib.contextmanager
    def postgres_killed(self) -> Iterator[None]:
        """The server is killed too, once it has spooled, and starts without a database."""
        self.postgres.kill()
        yield
        self.kill_serving()
        self.start_serving()
        self.start_postgres()

    @contextlib.contextmanager
    def postgres_stalled(self) -> Iterator[None]:
        """Commits wait for a standby that is away, so the spool gets requests that are stored."""
        self.db.run("ALTER SYSTEM SET synchronous_standby_names = 'away'")
        self.db.run("SELECT pg_reload_conf()")
        wait_until("commits wait", self.commit_waits)
        yield
        connections = self.db.value(
            "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgprofile'")
        check("whether the server keeps to its connections", connections <= JOBS + 6, True)
        self.db.run("ALTER SYSTEM RESET synchronous_standby_names")
        self.db.run("SELECT pg_reload_conf()")

    def commit_waits(self) -> bool:
        """Each process learns of a new setting in its own time, so this tries a commit."""
        with self.connect() as db:
            db.connection.pgconn.send_query(b"SELECT pg_logical_emit_message(true, '', '')")
            time.sleep(0.05)
            waiting = self.db.run("SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
            return (db.pid,) in waiting

    def kill_postgres_in_maintenance(self) -> None:
        """After its first batch has been committed, while it works on the others."""
        fresh = "SELECT count(*) FROM prod.raw_fresh"
        before = self.db.value(fresh)
        with self.connect() as db:
            db.connection.pgconn.send_query(MAINTAIN.encode())
            wait_until("maintenance has begun", lambda: self.db.value(fresh) < before)
            self.postgres.kill()
        self.start_postgres()
