"""pgprofile serve refuses what is too slow, too large or too many, and stays small."""

import concurrent.futures
import contextlib
import gzip
import os
import re
import select
from pathlib import Path

import pytest

from serving import PUSH, SENTRY, Serve, envelope, own_database, pprof, push_series
from waiting import eventually

pytest_plugins = ["serving"]

MEGABYTE = 2**20


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    arguments = "--max-size=1", "--timeout=3"
    with own_database() as dsn, Serve(tmp_path_factory.mktemp("strict"), dsn, *arguments) as server:
        yield server


def head(name, length):
    framing = f"Content-Length: {length}" if length else "Transfer-Encoding: chunked"
    return f"POST /ingest?name={name} HTTP/1.1\r\nHost: localhost\r\n{framing}\r\n\r\n".encode()


def test_slow_clients_are_closed_and_hold_up_no_other(strict, service):
    starts = [b"", b"POST /", b"POST /ingest HTTP/1.1\r\nA: ", head(service, 100_000)]
    with contextlib.ExitStack() as cleanup:
        clients = {cleanup.enter_context(strict.socket()): start for start in starts}
        for client, start in clients.items():
            client.sendall(start)
        assert strict.ingest("quick").status == 200
        for _ in range(1200):
            for client in select.select(clients, [], [], 0.1)[0]:
                del clients[client]
            for client, start in clients.items():
                with contextlib.suppress(ConnectionError):
                    client.send(b"a" if start else b"")
            if not clients:
                break
        assert not clients
    assert strict.stored(service) == []


@pytest.mark.parametrize("length, body", [(100, b"main 1\n"), (None, b"7\r\nmain 1\n\r\n")])
def test_truncated_body_is_not_stored(strict, service, length, body):
    with strict.socket() as client:
        client.sendall(head(service, length) + body)
        client.shutdown(1)
        assert b" 200 " not in client.recv(1000)
    assert strict.stored(service) == []


def layers(data, count):
    for _ in range(count):
        data = gzip.compress(data)
    return data


BIG = b"main 1\n" * (MEGABYTE // 6)


@pytest.mark.parametrize("request_, message", [
    (head("a", 10**15), "the body exceeds the limit of 1048576 bytes"),
    (head("a", 8 * len(BIG)) + 8 * BIG, "the body exceeds"),
    (head("a", None) + b"%x\r\n%s\r\n0\r\n\r\n" % (len(BIG), BIG), "the body exceeds"),
], ids=["declared", "sent", "chunked"])
def test_oversized_body_gets_413(strict, request_, message):
    reply = strict.send(request_)
    assert reply.status == 413 and message in reply.text


def test_unpacked_size_counts_over_all_layers_and_parts(strict, service):
    deepest = layers(b"main 1\n", 4)
    assert strict.ingest(service, deepest, {"Content-Encoding": "gzip"}).status == 200
    for reply, message in [
        (strict.ingest("a", deepest), "compressed more than 3 times"),
        (strict.ingest("a", layers(BIG, 1), {"Content-Encoding": "gzip"}), "decompressed"),
        (strict.ingest("a", layers(BIG, 3)), "decompressed"),
        (strict.post(PUSH, push_series({}, *[layers(BIG[:300_000], 1)] * 4)), "decompressed"),
        (strict.post(SENTRY, envelope(*[("profile", layers(BIG[:300_000], 2))] * 4)),
         "decompressed"),
        (strict.post(PUSH, push_series({"a": "x" * 9000}, *[pprof()] * 200)), "decompressed"),
    ]:
        assert reply.status == 413 and message in reply.text, reply.text


def test_database_reads_under_the_lower_limits(strict, db):
    """Each line is a deep stack of its own: few bytes for many nodes."""
    file = b"".join(b"%d;" % i + b"a;" * 1000 + b"a 1\n" for i in range(400))
    assert db.value("SELECT profile_total(profile_parse(%s))", file) == 400
    reply = strict.ingest("a", file)
    assert reply.status == 413 and "exceeds the limit" in reply.text


def test_connections_past_the_limit_are_closed(serve):
    server = serve("--max-connections=3")
    with server.socket(), server.socket(), server.socket():
        with pytest.raises(ConnectionError):
            server.get("/healthz")

    def is_open():
        with contextlib.suppress(ConnectionError):
            return server.get("/healthz").status == 200

    eventually(is_open)


def peak_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


@pytest.mark.slow
def test_memory_is_bounded_whatever_is_sent(serve):
    if "ASAN_OPTIONS" in os.environ or "TSAN_OPTIONS" in os.environ:
        pytest.skip("a sanitizer takes memory of its own")
    server = serve("--max-size=2")
    before = peak_megabytes(server)
    bomb = layers(gzip.compress(bytes(16 * MEGABYTE)) * 64, 2)
    with concurrent.futures.ThreadPoolExecutor(50) as pool:
        assert set(pool.map(lambda _: server.ingest("a", bomb).status, range(200))) == {413}

    with contextlib.ExitStack() as cleanup:
        clients = [cleanup.enter_context(server.socket()) for _ in range(100)]
        for client in clients:
            client.sendall(head("a", 2 * MEGABYTE) + bytes(2 * MEGABYTE - 1))
        for client in clients:
            client.sendall(b"\0")
        assert b"HTTP/1.1 503" in {client.recv(12) for client in clients}
    assert peak_megabytes(server) - before < 80
    assert server.ingest("a").status == 200
