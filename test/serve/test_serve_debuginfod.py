"""The server fetches what its store lacks, from Debian's debuginfod and from faulty ones."""

import contextlib
import http.client
import http.server
import os
import socket
import subprocess
import threading
from pathlib import Path

import pytest

from elf_files import address_of, build_id, profile_of, run, tiny_program
from serving import serve
from tools import require_tool
from waiting import eventually

__all__ = ["serve"]

UNKNOWN = "ab" * 20


@pytest.fixture
def fetching(serve, tmp_path):
    """fetching(port): a server that asks the debuginfod at this port of loopback."""
    return lambda port: serve("--maintain-interval=1", wrapper=[
        "env", f"DEBUGINFOD_URLS=http://127.0.0.1:{port}",
        f"DEBUGINFOD_CACHE_PATH={tmp_path / 'cache'}"])


@contextlib.contextmanager
def debuginfod(directory):
    """Yields its port once it has scanned the directory."""
    require_tool("debuginfod")
    library, log = directory.parent / "on_loopback.so", directory.parent / "debuginfod.log"
    run("gcc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("on_loopback.c"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with open(log, "w") as output, subprocess.Popen(
            ["debuginfod", "-F", "-c1", "-C2", f"-p{port}", f"-d{directory}.db", directory],
            stdout=output, stderr=output,
            env={"PATH": os.environ["PATH"], "LD_PRELOAD": str(library)}) as process:
        try:
            for program in directory.iterdir():
                eventually(lambda: has_file(port, build_id(program)))
            yield port
        finally:
            process.kill()


def has_file(port, id):
    with contextlib.suppress(ConnectionError), contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", f"/buildid/{id}/debuginfo")
        return connection.getresponse().status == 200


@contextlib.contextmanager
def stand_in(answer):
    """Its `asked` has the ids.  answer(id) gives a file, or None."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            id = self.path.split("/")[2]
            server.asked.append(id)
            body = answer(id)
            with contextlib.suppress(ConnectionError):
                self.send_response(404 if body is None else 200)
                self.send_header("Content-Length", str(len(body or b"")))
                self.end_headers()
                self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def send(server, id, address=0x10):
    body = profile_of([address], f"linked:{id}").encode()
    assert server.ingest("shop", body, format="sentry").status == 200


def send_sample(server, program):
    send(server, build_id(program), address_of(program, "hidden"))


def names(server):
    return [name for name, in server.db.rows(
        "SELECT name FROM prod.profiles, profile_frames(p) ORDER BY id")]


def test_a_build_and_its_dwz_file_are_fetched(fetching, tmp_path):
    require_tool("dwz")
    served = tmp_path / "served"
    served.mkdir()
    programs = [tiny_program(served, "-include", "stdio.h", "-fno-eliminate-unused-debug-types",
                             name=name, factor=factor) for name, factor in (("a", 3), ("b", 5))]
    (served / "tiny.c").unlink()
    run("dwz", "-m", served / "common", "-M", "/nowhere/common", *programs)
    with debuginfod(served) as port:
        server = fetching(port)
        send_sample(server, programs[0])
        send(server, UNKNOWN)
        eventually(lambda: names(server) == ["hidden", "0x10"])
        eventually(lambda: server.metric("debuginfod_misses_total") == 1)
    assert (tmp_path / "cache" / build_id(served / "common") / "debuginfo").exists()
    send_sample(server, programs[0])
    assert names(server)[-1] == "hidden"
    assert server.metric("debuginfod_files_total") == 1
    assert server.metric("debuginfod_failures_total") == 0


def test_a_miss_is_remembered_across_a_restart_and_tried_again_later(fetching, tmp_path):
    program = tiny_program(tmp_path)
    with stand_in({build_id(program): program.read_bytes()}.get) as upstream:
        server = fetching(upstream.server_port)
        send(server, "../../etc")
        send(server, UNKNOWN)
        eventually(lambda: server.metric("debuginfod_misses_total") == 1)
        server.stop()

        server = fetching(upstream.server_port)
        send_sample(server, program)
        eventually(lambda: names(server)[-1] == "hidden")
        assert upstream.asked == [UNKNOWN, build_id(program)]
        assert server.metric("debuginfod_misses_total") == 0

        server.db.execute("UPDATE prod.debuginfod_requests SET next_at = now()")
        send(server, UNKNOWN)
        eventually(lambda: server.metric("debuginfod_misses_total") == 1)
    assert server.db.rows("""SELECT build_id FROM prod.debuginfod_requests
                             WHERE next_at > now() + '30 minutes'""") == [(UNKNOWN,)]


@pytest.mark.parametrize("length, message", [(None, "of another build"), (3000, ""), (3, "")])
def test_a_wrong_file_is_neither_stored_nor_cached(fetching, tmp_path, length, message):
    program = tiny_program(tmp_path)
    id = build_id(program) if length else UNKNOWN
    with stand_in(lambda _: program.read_bytes()[:length]) as upstream:
        server = fetching(upstream.server_port)
        send(server, id, address_of(program, "hidden"))
        server.logs(f"could not fetch build {id} from debuginfod: .*{message}")
    assert server.metric("debuginfod_failures_total") == 1
    assert server.db.rows("SELECT id FROM prod.debug_files") == []
    assert list((tmp_path / "cache").glob("*/debuginfo")) == []


def test_one_that_is_down_is_counted(fetching):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = fetching(closed.getsockname()[1])
        send(server, UNKNOWN)
        server.logs("could not fetch build .*: Connection refused")
    assert server.metric("debuginfod_failures_total") == 1


def test_one_that_never_answers_holds_up_nothing(fetching):
    over = threading.Event()
    with stand_in(lambda _: over.wait() and None) as upstream:
        try:
            server = fetching(upstream.server_port)
            send(server, UNKNOWN)
            eventually(lambda: upstream.asked)
            runs = server.metric("maintenance_runs_total")
            send(server, UNKNOWN)
            eventually(lambda: server.metric("maintenance_runs_total") > runs + 1)
            assert names(server) == ["0x10"] * 2
            server.stop()
        finally:
            over.set()
