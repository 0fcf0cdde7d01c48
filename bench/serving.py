"""pgprofile serve: its rate beside libpq's, and what 1,000 hosts cost over ten minutes.

Rates are by the clock, since several processes work at once, and the client shares their
cores.  It sends bytes that were made beforehand, so it takes little.
"""

import contextlib
import gzip
import itertools
import json
import os
import re
import resource
import selectors
import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg

from measure import MB, cpu_when_idle
from report import check, figure, size
from serve_process import start_serve
from throwaway import Failure, run
from workbench import Workbench

CONNECTIONS = 200
JOBS = 4
ROUNDS = 3
DOCUMENTS = 1000

HOSTS = 1000
INTERVAL = 10

ENVELOPE = b"/api/shop/envelope/"

# What the server inserts for one of these envelopes, by a client that need not parse it.
SAME = """
    WITH request AS (INSERT INTO direct.requests (key) VALUES (uuid_send(gen_random_uuid()))),
         span AS (INSERT INTO direct.spans (service, trace_id, span_id, name, at, duration)
                  VALUES ('shop', md5(random()::text), '1', '/search/', now(), '1 s'))
    INSERT INTO direct.profiles (service, tags, p)
    VALUES ('shop', '{"release": "shop@1.0", "environment": "production", "transaction": "/"}',
            profile_parse($1::bytea, 'envelope'))"""

BARE = "INSERT INTO bare.profiles (service, p) VALUES ('shop', profile_parse($1::bytea))"


def envelopes(bench: Workbench) -> Iterator[bytes]:
    """Without end, gzipped: a profile, and in a second member a transaction of its own."""
    profiles = [
        gzip.compress(b'{}\n{"type":"profile","length":%d}\n%s\n' % (len(text), text), 6)
        for text in map(str.encode, bench.documents(DOCUMENTS))
    ]
    for number, profile in enumerate(itertools.cycle(profiles)):
        transaction = json.dumps({
            "transaction": "/search/", "start_timestamp": time.time(), "timestamp": time.time() + 1,
            "contexts": {"trace": {"trace_id": f"{number:032x}", "span_id": f"{number:016x}"}},
        })
        yield profile + gzip.compress(f'{{"type":"transaction"}}\n{transaction}\n'.encode(), 1)


@contextlib.contextmanager
def serving(
    bench: Workbench, store: str, count: int, *options: str
) -> Iterator[tuple[int, list[socket.socket]]]:
    """The server's process id, and so many connections to it."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    process, port = start_serve(bench.server, f"--store={store}", f"-j{JOBS}", *options)
    with process, contextlib.ExitStack() as cleanup:
        cleanup.callback(process.terminate)
        address = "127.0.0.1", port
        yield process.pid, [
            cleanup.enter_context(socket.create_connection(address, 120)) for _ in range(count)]


def post(client: socket.socket, body: bytes, path: bytes = ENVELOPE) -> None:
    client.sendall(b"POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Encoding: gzip\r\n"
                   b"Content-Length: %d\r\n\r\n%s" % (path, len(body), body))


def is_whole(reply: bytes) -> bool:
    head = re.search(rb"Content-Length: (\d+).*?\r\n\r\n", reply, re.DOTALL)
    return head is not None and len(reply) >= head.end() + int(head[1])


def read_reply(client: socket.socket) -> None:
    reply = b""
    while not is_whole(reply) and (more := client.recv(4096)):
        reply += more
    if not reply.startswith(b"HTTP/1.1 200"):
        raise Failure(f"the server replied {reply!r}")


def over_http(clients: list[socket.socket], bodies: list[bytes], path: bytes = ENVELOPE) -> float:
    """Seconds, with a request under way on every connection."""
    start = time.monotonic()
    waiting = iter(bodies)
    with selectors.DefaultSelector() as selector:
        for client, first in zip(clients, waiting):
            post(client, first, path)
            selector.register(client, selectors.EVENT_READ, client)
        while selector.get_map():
            for key, _ in selector.select():
                read_reply(key.data)
                if body := next(waiting, None):
                    post(key.data, body, path)
                else:
                    selector.unregister(key.data)
    return time.monotonic() - start


def over_libpq(clients: list[psycopg.pq.abc.PGconn], name: bytes, bodies: list[bytes]) -> float:
    """Seconds, with a prepared statement and a commit for each."""
    def insert(number: int) -> None:
        for body in bodies[number :: len(clients)]:
            result = clients[number].exec_prepared(name, [body], [1])
            check("the error of an INSERT", result.error_message, b"")

    start = time.monotonic()
    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(insert, range(len(clients))))
    return time.monotonic() - start


def against_libpq(bench: Workbench) -> None:
    db, source = bench.db, envelopes(bench)
    count = bench.plain_rows // 2
    db.run("SELECT profile_create_store('direct'), profile_create_store('bare')")
    with serving(bench, "served", CONNECTIONS) as (_, clients), contextlib.ExitStack() as cleanup:
        direct = [cleanup.enter_context(bench.connect()).connection.pgconn for _ in range(JOBS)]
        for connection in direct:
            connection.prepare(b"same", SAME.encode())
            connection.prepare(b"bare", BARE.encode())
        # In turns, so that a slow spell of the machine hits all alike.
        rounds = []
        for _ in range(ROUNDS):
            bodies = list(itertools.islice(source, count))
            rounds.append((over_http(clients, bodies), over_libpq(direct, b"same", bodies),
                           over_libpq(direct, b"bare", bodies)))
    totals = "SELECT count(*), sum(profile_total(p)) FROM {}.profiles"
    check("what HTTP stored", db.run(totals.format("served")), db.run(totals.format("direct")))
    db.run("DROP SCHEMA served, direct, bare CASCADE")

    http, same, bare = (count / min(seconds) for seconds in zip(*rounds))
    bench.report.limit(
        f"Gzipped envelopes over HTTP on {CONNECTIONS} connections, against the same inserts",
        f"{figure(http)} a second, {http / same:.0%} of libpq's {figure(same)}",
        "at least 80%", http >= 0.8 * same)
    bench.report.limit(
        "The same, against inserts of the profile alone, without key, span or tags",
        f"{http / bare:.0%} of libpq's {figure(bare)}")


def cpu_seconds(pid: int) -> float:
    """Of a process, and of its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def database_seconds(bench: Workbench) -> float:
    assert bench.server.process
    postmaster = bench.server.process.pid
    total = own = cpu_seconds(postmaster)
    for child in run("ps", "--ppid", postmaster, "-o", "pid=").split():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            total += cpu_seconds(int(child))
    # The time of a backend that has ended meanwhile has moved to the postmaster.
    return total if cpu_seconds(postmaster) == own else database_seconds(bench)


def private_bytes(pid: int) -> int:
    return int(re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024


def busiest_backend(bench: Workbench) -> int:
    """Of those that insert.  The one that maintains lives for one call."""
    inserting = bench.db.run("""SELECT pid FROM pg_stat_activity
                                WHERE application_name = 'pgprofile' AND query ~ '^PREPARE'""")
    return max((pid for (pid,) in inserting), key=cpu_when_idle)  # type: ignore[no-any-return]


def under_load(bench: Workbench) -> None:
    """Ten minutes, unless there are few rows, with maintenance running."""
    db, source = bench.db, envelopes(bench)
    count = bench.plain_rows * 6
    first = next(source)
    memory = []
    with serving(bench, "loaded", HOSTS) as (pid, clients):
        post(clients[0], first)
        read_reply(clients[0])
        start, database_before = time.monotonic(), database_seconds(bench)
        for number in range(count + HOSTS):
            client = clients[number % HOSTS]
            if number >= HOSTS:
                read_reply(client)
            if number < count:
                time.sleep(max(0.0, start + number * INTERVAL / HOSTS - time.monotonic()))
                post(client, next(source))
            if number in (count // 3, count - 1):
                memory.append((private_bytes(pid), private_bytes(busiest_backend(bench))))
        seconds = count * INTERVAL / HOSTS
        server_cores = cpu_seconds(pid) / seconds
    db.run("CALL profile_maintain('loaded')")
    database_cores = (database_seconds(bench) - database_before) / seconds
    check("rows stored", db.value("SELECT count(*) FROM loaded.profiles"), count + 1)

    # Not raw_fresh, whose rows pass through, and without the space that updates have freed.
    db.run("VACUUM FULL loaded.raw_fresh, loaded.sums")
    stored = db.value("""SELECT sum(pg_total_relation_size(oid))::float8 FROM pg_class
                         WHERE relnamespace = 'loaded'::regnamespace AND relkind = 'r'""")
    db.run("DROP SCHEMA loaded CASCADE")

    for name, (early, late) in zip(("The server", "Its busiest backend"), zip(*memory)):
        bench.report.limit(
            f"{name}: memory at a third and at the end of {figure(seconds / 60)} minutes",
            f"{size(early)}, {size(late)}", "5 MB more", late - early <= 5 * MB)
    bench.report.limit(
        f"{HOSTS:,} hosts, each sending a profile and its transaction every {INTERVAL} s",
        f"{figure(server_cores)} cores for the server, {figure(database_cores)} for PostgreSQL, "
        f"{size(stored / seconds * 86400)} a day")
