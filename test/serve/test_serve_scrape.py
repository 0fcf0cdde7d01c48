"""The scraper, against a stand-in for net/http/pprof whose counters are known."""

import contextlib
import gzip
import http.server
import threading
import time

import pytest

from pprof_files import Pprof
from serving import pprof
from waiting import eventually

pytest_plugins = ["serving"]

UNREACHABLE = None


def heap(*stacks):
    """Each is the objects allocated and in use at one of the functions, of 10 bytes each."""
    file = Pprof("alloc_objects/count", "alloc_space/bytes", "inuse_objects/count",
                 "inuse_space/bytes").named("a", "b").add(9, time.time_ns())
    for id, (allocated, used) in enumerate(stacks, 1):
        file.sample([id], [allocated, allocated * 10, used, used * 10])
    return gzip.compress(bytes(file))


@contextlib.contextmanager
def target(heaps):
    """Gives these heaps in turn, then 404.  A number is a status."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append((self.path, self.headers["Authorization"]))
            answer = {
                "/in/debug/pprof/heap": lambda: heaps.pop(0) if heaps else 404,
                "/in/debug/pprof/goroutine": lambda: 302,
                "/in/debug/pprof/profile?seconds=1": pprof,
            }[self.path]()
            if answer is UNREACHABLE:
                return
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            if not isinstance(answer, int):
                self.wfile.write(heap(*answer) if isinstance(answer, list) else answer)

        def log_message(self, *_):
            pass

    seen = []
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as stand_in:
        threading.Thread(target=stand_in.serve_forever).start()
        try:
            yield f"127.0.0.1:{stand_in.server_port}", seen
        finally:
            stand_in.shutdown()


# What the target says in each round, and the allocations and objects in use to be stored.
STORIES = {
    "growing": ([[(100, 5)], [(150, 7), (1, 1)], 500, [(150, 2), (4, 0)]],
                [(0, 5), (51, 8), (3, 2)]),
    "restarted": ([[(100, 5), (1, 1)], [(30, 3), (500, 1)], [(40, 3), (500, 1)]],
                  [(0, 6), (530, 4), (10, 4)]),
    "unreachable": ([[(100, 5)], UNREACHABLE, [(900, 6)], [(901, 6)]], [(0, 5), (0, 6), (1, 6)]),
    "garbled": ([[(100, 5)], b"<html>", [(900, 6)], [(902, 6)]], [(0, 5), (0, 6), (2, 6)]),
}


def test_counters_are_stored_as_differences(serve):
    with contextlib.ExitStack() as cleanup:
        targets = {name: cleanup.enter_context(target(list(heaps)))
                   for name, (heaps, _) in STORIES.items()}
        server = serve("--scrape-interval=1", *(
            f"--scrape={name}=http://me:s3cret@{address}/in{end}"
            for (name, (address, _)), end in zip(targets.items(), ["", "/", "/debug/pprof/", ""])))
        eventually(lambda: server.db.value(
            "SELECT count(*) FROM prod.profiles WHERE kind = 'heap'") == 12)
        assert (server.metric("scrape_restarts_total"), server.metric("dropped_total")) == (1, 1)
        server.stop()

    for name, (address, seen) in targets.items():
        rows = server.stored(name)
        assert [row.totals for row in rows if row.kind == "heap"] == [
            {"alloc_objects": allocated, "alloc_space": allocated * 10,
             "inuse_objects": used, "inuse_space": used * 10}
            for allocated, used in STORIES[name][1]], name
        assert {row.kind for row in rows} == {"heap", "cpu"}
        assert all(row.tags == {"instance": address} for row in rows)
        assert all(row.at == pytest.approx(time.time(), abs=600) for row in rows)
        assert {(path == "/elsewhere", login) for path, login in seen} == {
            (False, "Basic bWU6czNjcmV0")}
    assert 'a target of "restarted" has restarted' in server.log
    assert "status 302" in server.log and "s3cret" not in server.log
