"""The scraper, against a stand-in for net/http/pprof whose counters are known."""

import collections
import contextlib
import gzip
import http.server
import json
import os
import random
import socket
import subprocess
import threading
import time
import urllib.parse

import pytest

from pprof_files import Pprof
from serving import pprof
from waiting import eventually

pytest_plugins = ["serving"]

UNREACHABLE = None
Seen = collections.namedtuple("Seen", "target endpoint login")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        target, _, endpoint = urllib.parse.urlsplit(self.path).path.partition("/debug/pprof/")
        self.server.seen.append(Seen(target, endpoint, self.headers["Authorization"]))
        answer = self.server.answers.get(endpoint, 404)
        if isinstance(answer, list):
            answer = answer.pop(0) if answer else 404
        if callable(answer):
            answer = answer()
        if answer is UNREACHABLE:
            return
        with contextlib.suppress(ConnectionError):
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            if not isinstance(answer, int):
                self.wfile.write(answer)

    def log_message(self, *_):
        pass


class StandIn(http.server.ThreadingHTTPServer):
    """An answer is a body, a status, a function, or a list to give in turn before 404."""
    request_queue_size = 1024

    def __init__(self, answers):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers = answers
        self.seen = []
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"

    def await_rounds(self, count):
        """Wait until so many more rounds have begun."""
        start = len(self.seen)
        eventually(lambda: sum(seen.endpoint == "heap" for seen in self.seen[start:]) >= count)


@pytest.fixture
def stand_in():
    with contextlib.ExitStack() as cleanup:
        def start(**answers):
            server = cleanup.enter_context(StandIn({"profile": pprof(), **answers}))
            threading.Thread(target=server.serve_forever, args=[0.02]).start()
            cleanup.callback(server.shutdown)
            return server

        yield start


def counters(types, *stacks):
    file = Pprof(*types).named("a", "b").add(9, time.time_ns())
    for id, values in enumerate(stacks, 1):
        file.sample([id], values)
    return gzip.compress(bytes(file))


def heap(*stacks):
    """Each is the objects allocated and in use at one of the functions, of 10 bytes each."""
    return counters(
        ["alloc_objects/count", "alloc_space/bytes", "inuse_objects/count", "inuse_space/bytes"],
        *([allocated, allocated * 10, used, used * 10] for allocated, used in stacks))


def waits(*counts):
    return counters(["contentions/count", "delay/nanoseconds"], *([n, n * 1000] for n in counts))


def totals(server, service, kind, metric):
    return [row.totals.get(metric, 0) for row in sorted(server.stored(service), key=lambda r: r.at)
            if row.kind == kind]


def series(server):
    return {(row.service, json.dumps(row.tags, sort_keys=True))
            for row in server.db.rows("SELECT DISTINCT service, tags FROM prod.profiles")}


def await_series(server, service, **tags):
    eventually(lambda: (service, json.dumps(tags, sort_keys=True)) in series(server))


def replace(path, groups):
    path.with_suffix(".new").write_text(groups if isinstance(groups, str) else json.dumps(groups))
    path.with_suffix(".new").replace(path)
    return path


# What the target says in each round, and the allocations and objects in use to be stored.
STORIES = {
    "growing": ([heap((100, 5)), heap((150, 7), (1, 1)), 500, heap((150, 2), (4, 0))],
                [0, 51, 3], [5, 8, 2]),
    "restarted": ([heap((100, 5), (1, 1)), heap((30, 3), (500, 1)), heap((40, 3), (500, 1))],
                  [0, 530, 10], [6, 4, 4]),
    "unreachable": ([heap((100, 5)), UNREACHABLE, heap((900, 6)), heap((901, 6))],
                    [0, 800, 1], [5, 6, 6]),
    "garbled": ([heap((100, 5)), b"<html>", heap((900, 6)), heap((902, 6))],
                [0, 800, 2], [5, 6, 6]),
}


def test_counters_are_stored_as_differences(stand_in, serve):
    targets = {name: stand_in(heap=list(heaps), goroutine=302)
               for name, (heaps, *_) in STORIES.items()}
    server = serve("--scrape-interval=1", *(
        f"--scrape={name}=http://me:s3cret@{target.address}/in{end}"
        for (name, target), end in zip(targets.items(), ["", "/", "/debug/pprof/", ""])))
    eventually(lambda: server.db.value(
        "SELECT count(*) FROM prod.profiles WHERE kind = 'heap'") == 12)
    assert (server.metric("scrape_restarts_total"), server.metric("dropped_total")) == (1, 1)
    server.stop()

    for name, target in targets.items():
        _, allocated, used = STORIES[name]
        assert totals(server, name, "heap", "alloc_objects") == allocated, name
        assert totals(server, name, "heap", "alloc_space") == [n * 10 for n in allocated], name
        assert totals(server, name, "heap", "inuse_objects") == used, name
        assert totals(server, name, "heap", "inuse_space") == [n * 10 for n in used], name
        rows = server.stored(name)
        assert {row.kind for row in rows} == {"heap", "cpu"}
        assert all(row.tags == {"instance": target.address} for row in rows)
        assert all(row.at == pytest.approx(time.time(), abs=600) for row in rows)
        assert {(seen.target, seen.login) for seen in target.seen} == {
            ("/in", "Basic bWU6czNjcmV0")}
    assert '"restarted" has restarted' in server.log
    assert "status 302" in server.log and "s3cret" not in server.log


def test_contention_is_stored_as_differences_and_not_while_it_is_off(stand_in, serve):
    target = stand_in(mutex=[waits(100), waits(130, 1), waits(131, 5)],
                      block=[waits(), waits(), waits(), waits(7)])
    server = serve("--scrape-interval=1", f"--scrape=shop={target.url}")
    target.await_rounds(5)
    server.stop()
    assert [n for n in totals(server, "shop", "mutex", "delay") if n] == [31_000, 5_000]
    assert totals(server, "shop", "block", "delay") in ([7_000], [0, 7_000])


def test_what_a_target_lacks_is_no_failure(stand_in, serve):
    in_use = bytes(Pprof("inuse_space/bytes").named("a").sample([1], [1000]))
    target = stand_in(heap=in_use, profile=404)
    server = serve("--scrape-interval=1", f"--scrape=shop={target.url}")
    eventually(lambda: len(server.stored("shop")) >= 3)
    assert (server.metric("scrape_failures_total"), server.metric("dropped_total")) == (0, 0)
    assert all((row.kind, row.totals) == ("heap", {"inuse_space": 1000})
               for row in server.stored("shop"))
    assert server.log.count("has no /debug/pprof/mutex") == 1


def test_a_target_that_lacks_everything_or_sends_too_much_fails(stand_in, serve):
    nothing, large = stand_in(profile=404), stand_in(heap=random.Random(1).randbytes(2**20 + 1))
    server = serve("--scrape-interval=1", "--max-size=1", f"--scrape=a={nothing.url}",
                   f"--scrape=b={large.url}")
    server.logs(f"of {nothing.address}: it serves no profile")
    server.logs(f"heap of {large.address}: it exceeds --max-size")
    await_series(server, "b", instance=large.address)


def test_a_difference_is_dated_by_the_start_of_its_interval(stand_in, serve):
    target = stand_in(heap=[heap((1, 1)), heap((2, 1))])
    server = serve("--scrape-interval=1", f"--scrape=shop={target.url}")
    target.await_rounds(3)
    server.stop()
    rows = sorted(server.stored("shop"), key=lambda row: row.at)
    assert [row.kind for row in rows[:3]] == ["heap", "heap", "cpu"]


def test_a_target_that_is_down_fails_once_in_a_round(serve):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = serve("--scrape-interval=1",
                       f"--scrape=shop=http://127.0.0.1:{closed.getsockname()[1]}")
        eventually(lambda: server.metric("scrape_failures_total") >= 2)
        server.stop()
    assert server.log.count("could not scrape") == server.log.count("could not scrape heap") >= 2


def test_memory_is_bounded_while_the_database_is_slow(stand_in, serve, tmp_path):
    file = Pprof("cpu/nanoseconds").named("main").sample([1], [1])
    target = stand_in(profile=bytes(file.add(99, b"x" * 900_000)))
    path = replace(tmp_path / "targets.json", [])
    server = serve("--scrape-interval=1", "--max-size=1", f"--scrape-file={path}")
    with server.db.transaction():
        server.db.execute("LOCK prod.requests")
        replace(path, [{"targets": [f"{target.url}/{n}" for n in range(20)]}])
        server.logs("too many profiles are waiting to be stored")
    eventually(lambda: len(series(server)) == 20)


def test_tags_and_programs_behind_one_address(stand_in, serve):
    target = stand_in()
    server = serve("--scrape-interval=1", f"--scrape=a{{release=1.2, q=x=y}}={target.url}",
                   f"--scrape=b{{instance=pod}}={target.url}", f"--scrape=c={target.url}/1",
                   f"--scrape=c{{}}={target.url}/1/", f"--scrape=c={target.url}/2")
    await_series(server, "a", release="1.2", q="x=y", instance=target.address)
    await_series(server, "b", instance="pod")
    await_series(server, "c", instance=target.address)
    await_series(server, "c", instance=target.address, address=f"{target.address}/2")
    assert server.metric("scrape_targets") == 4


def test_a_proxy_is_used_only_if_asked_for(stand_in, serve):
    target, proxy = stand_in(), stand_in()
    option = f"--scrape=shop=http://me:s3cret@{target.address}"
    server = serve(option, wrapper=["env", f"http_proxy={proxy.url}", f"ALL_PROXY={proxy.url}"])
    await_series(server, "shop", instance=target.address)
    server.stop()
    assert (len(target.seen), len(proxy.seen)) == (5, 0)

    serve(option, f"--scrape-proxy={proxy.url}", wrapper=["env", "no_proxy=*"])
    eventually(lambda: len(proxy.seen) == 5)
    assert len(target.seen) == 5


def test_the_file_of_targets_is_read_again(stand_in, serve, tmp_path):
    one, two = stand_in(), stand_in()
    labels = {"service_name": "shop", "job": "go", "__meta_node": "n", "__scheme__": "http",
              "empty": ""}
    path = replace(tmp_path / "targets.json", [
        {"targets": [one.address], "labels": {**labels, "release": "1"}},
        {"targets": [two.address], "labels": {"job": "cart"}}, {"targets": None}])
    server = serve("--scrape-interval=1", f"--scrape-file={path}")
    await_series(server, "shop", instance=one.address, job="go", release="1")
    await_series(server, "cart", instance=two.address)

    replace(path, [{"targets": [one.address], "labels": {"service": "shop", "release": "2"}},
                   {"targets": [f"{one.url}/other"]}])
    await_series(server, "shop", instance=one.address, release="2")
    await_series(server, "unknown_service", instance=one.address)
    asked = len(two.seen)
    one.await_rounds(4)
    assert (len(two.seen), server.metric("scrape_targets"), len(series(server))) == (asked, 2, 4)


BAD_FILES = {
    "": "line 1, column 0",
    '[{"targets": ["http://me:s3cret': "line 1, column 31",
    '{"targets": []}': "not an array of groups",
    '[{}, null]': "group 2: it is not an object",
    '[{"target": []}]': '"target" is neither',
    '[{"targets": "127.0.0.1:1"}]': '"targets" is not an array',
    '[{"targets": [6060]}]': 'must be "HOST:PORT" or a URL',
    '[{"targets": ["ftp://me:s3cret@127.0.0.1:1"]}]': "not that of an http or https server",
    '[{"labels": {"release": 1.2}}]': 'the label "release" is not a string',
    json.dumps([{"targets": ["127.0.0.1:1"], "labels": {"job": "x" * 257}}]): "more than 256 bytes",
    json.dumps([{"targets": ["127.0.0.1:1"] * 10001}]): "more than 10000 targets",
}


@pytest.mark.parametrize("text, message", BAD_FILES.items(), ids=BAD_FILES.values())
def test_a_bad_file_does_not_start(tmp_path, text, message):
    path = replace(tmp_path / "targets.json", text)
    result = subprocess.run(["pgprofile", "serve", "--store=prod", f"--scrape-file={path}"],
                            capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert message in result.stderr and "s3cret" not in result.stderr


def test_a_file_that_goes_bad_keeps_the_old_targets(stand_in, serve, tmp_path):
    target = stand_in()
    text = json.dumps([{"targets": [target.address]}])
    path = replace(tmp_path / "targets.json", text)
    server = serve("--scrape-interval=1", f"--scrape-file={path}")
    replace(path, text[:-3])
    server.logs("so the old ones are kept: line 1")
    target.await_rounds(3)
    assert server.log.count("the old ones are kept") == 1
    path.unlink()
    server.logs("so the old ones are kept: No such file")
    target.await_rounds(1)
    replace(path, [])
    eventually(lambda: server.metric("scrape_targets") == 0)


def test_targets_are_spread_over_the_interval(stand_in, serve):
    first, second = stand_in(), stand_in()
    server = serve("--scrape-interval=3600", f"--scrape=a={first.url}", f"--scrape=b={second.url}")
    await_series(server, "a", instance=first.address)
    assert second.seen == []


def test_500_targets_are_profiled_at_once_by_a_few_threads(stand_in, serve, tmp_path):
    def profile_until_all_do():
        all_profiling.wait(120)
        return pprof()

    all_profiling = threading.Event()
    target = stand_in(profile=[profile_until_all_do] * 500)
    path = replace(tmp_path / "targets.json", [])
    server = serve("--scrape-interval=1", "--timeout=120", f"--scrape-file={path}")
    server.metric("scrape_targets")
    threads = len(os.listdir(f"/proc/{server.process.pid}/task"))

    replace(path, [{"targets": [f"{target.url}/{n}"], "labels": {"instance": f"pod-{n}"}}
                   for n in range(500)])
    eventually(lambda: not target.answers["profile"])
    assert len(os.listdir(f"/proc/{server.process.pid}/task")) <= threads + 5
    all_profiling.set()
    eventually(lambda: server.db.value("SELECT count(DISTINCT tags) FROM prod.profiles") == 500)
    assert server.metric("dropped_total") == 0
