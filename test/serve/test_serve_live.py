"""Stock agents, given only an address and a token: SQL finds each program's hot function."""

import contextlib
import http.client
import os
import subprocess

import pytest

from paths import ROOT
from sentry_upstream import KEY, Upstream
from serving import direct_environment, drain
from tools import require_tool, unavailable
from waiting import eventually

pytest_plugins = ["serving"]

AGENTS = ROOT / "test" / "serve" / "agents"


@pytest.fixture
def guarded(serve, tmp_path):
    (tmp_path / "tokens").write_text("write dsnkey shop\nwrite anyname\n")
    server = serve("--tokens", tmp_path / "tokens")
    yield server
    assert "refused a request" not in server.log


def python():
    return os.environ.get("SENTRY_PYTHON") or unavailable("sentry-sdk (see SENTRY_PYTHON)")


def node():
    if not (ROOT / "test" / "node_modules" / "@sentry").exists():
        unavailable("the agents for Node (run `npm ci --prefix test`)")
    return require_tool("node")


def run(*command):
    return subprocess.check_output(command, env=direct_environment(), text=True, timeout=120)


LABELLED = "prod.merged('shop', %s, labels => %s) AS p"


def hottest(server, source, *parameters, metric=None):
    """Of the program's own functions."""
    rows = server.db.rows(
        f"""SELECT name FROM profile_top((SELECT profile_merge(p) FROM {source}), %s)
            WHERE name ~ 'hot_' AND total_share > 0.2 ORDER BY total DESC LIMIT 1""",
        *parameters, metric)
    return rows[0].name if rows else None


each_sentry_sdk = pytest.mark.parametrize("interpreter, program", [
    (python, "sentry_python.py"), (node, "sentry_node.js")])


def assert_all_but_profiles(items):
    """Each item is a type and a payload."""
    assert [payload for kind, payload in items if kind == "attachment"] == [b"\xff\n\0"]
    for kinds, text in [(["event"], b"an error"), (["log"], b"a log"),
                        (["transaction", "span"], b"POST /checkout"),
                        (["transaction", "span"], b"GET /search")]:
        assert any(kind in kinds and text in payload for kind, payload in items), text
    assert not any(kind.startswith("profile") for kind, _ in items)


def other_items(server):
    return server.db.rows("SELECT type, payload FROM prod.other_items")


@each_sentry_sdk
def test_sentry(guarded, interpreter, program):
    dsn = f"http://dsnkey@127.0.0.1:{guarded.port}/1"
    trace_ids = run(interpreter(), AGENTS / program, dsn).split()

    assert {(row.kind, row.tags["release"]) for row in guarded.stored("shop")} == {("cpu", "1.0")}
    assert guarded.db.value(
        "SELECT bool_or(p @> 'hot_checkout') AND bool_or(p @> 'hot_search') FROM prod.profiles")
    for argument, values in ("name", ["POST /checkout", "GET /search"]), ("trace_id", trace_ids):
        assert [hottest(guarded, f"prod.traced('shop', {argument} => %s)", value)
                for value in values] == ["hot_checkout", "hot_search"]
    assert_all_but_profiles(other_items(guarded))


@each_sentry_sdk
@pytest.mark.parametrize("trouble", ["down", "slow", "limiting"])
def test_sentry_forwarded(serve, tmp_path, interpreter, program, trouble):
    with Upstream() as upstream:
        server = serve("--spool", tmp_path / "spool", f"--forward=1={upstream.dsn}")
        if trouble == "limiting":
            upstream.replies = [(429, {"X-Sentry-Rate-Limits": "3600:transaction;span:key"})]
        else:
            upstream.is_answering.clear()
        if trouble != "down":
            upstream.start()
        run(interpreter(), AGENTS / program, f"http://dsnkey@127.0.0.1:{server.port}/1")
        drain(server)
        assert hottest(server, "prod.traced('1', 'GET /search')") == "hot_search"

        upstream.is_answering.set()
        if trouble == "down":
            upstream.start()
        eventually(lambda: not server.metric("forward_envelopes"))
        drain(server)
    taken = [(item.type, item.payload) for item in upstream.taken()]
    assert_all_but_profiles(taken + other_items(server))
    assert bool(other_items(server)) == (trouble == "limiting")
    assert any(kind in ("transaction", "span") for kind, _ in taken) == (trouble != "limiting")
    assert {post.envelope_header["trace"]["public_key"] for post in upstream.posts
            if "trace" in post.envelope_header} <= {KEY}


def test_pyroscope_for_node(guarded):
    run(node(), AGENTS / "pyroscope_node.js", guarded.url, "anyname")

    assert {(row.kind, row.tags["release"]) for row in guarded.stored("shop")} == {
        ("heap", "1.0"), ("wall", "1.0")}
    for kind in "wall", "heap":
        assert "hot_checkout" in hottest(guarded, "prod.profiles WHERE kind = %s", kind)
    assert "hot_checkout" in hottest(guarded, LABELLED, "wall", '{"route": "/pay", "tenant": 7}')
    assert hottest(guarded, LABELLED, "wall", '{"route": "/search"}') is None


def contend(address):
    with contextlib.closing(http.client.HTTPConnection(address)) as connection:
        connection.request("GET", "/contend")
        assert connection.getresponse().status == 200


def contention(server, kind, metric, function):
    return server.db.value(
        """SELECT coalesce(sum(total), 0) FROM prod.profiles, profile_top(p, %s)
           WHERE kind = %s AND name = %s""", metric, kind, function)


def test_scraped_go_program(serve, tmp_path):
    program = tmp_path / "scraped"
    subprocess.run([require_tool("go"), "build", "-o", program, AGENTS / "scraped.go"], check=True)
    with subprocess.Popen([program], stdout=subprocess.PIPE, text=True) as target:
        try:
            address = target.stdout.readline().strip()
            contend(address)  # before the first scrape, so it is not counted
            server = serve(f"--scrape=shop=http://{address}", "--scrape-interval=1")
            eventually(lambda: hottest(server, "prod.profiles WHERE kind = 'cpu'")
                       == "main.hot_checkout")
            assert hottest(server, LABELLED, "cpu", '{"route": "/pay"}') == "main.hot_checkout"
            assert hottest(server, LABELLED, "cpu", '{"route": "/search"}') is None
            eventually(lambda: hottest(server, "prod.profiles WHERE kind = 'heap'",
                                       metric="alloc_space") == "main.hot_allocate")
            for expected in 20, 40:
                contend(address)
                for kind, function in ("mutex", "main.hot_release"), ("block", "main.hot_wait"):
                    eventually(lambda: contention(server, kind, "contentions", function)
                               >= expected)
                    assert contention(server, kind, "contentions", function) == expected
                    assert contention(server, kind, "delay", function) > expected * 9_000_000
            assert server.metric("scrape_failures_total") == 0
            assert server.metric("scrape_restarts_total") == 0
        finally:
            target.kill()
    assert {row.kind for row in server.stored("shop")} == {
        "cpu", "heap", "goroutines", "mutex", "block"}
