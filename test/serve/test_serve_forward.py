"""Sentry's items other than profiles: each is forwarded, or else kept in other_items."""

import gzip
import random
import subprocess
import threading

import pytest

from sentry_upstream import KEY, Upstream, split
from serving import SENTRY, chunk, database_closed, drain, envelope
from waiting import eventually

pytest_plugins = ["serving"]

TRANSACTION = {"transaction": "GET /", "start_timestamp": 1, "timestamp": 2,
               "contexts": {"trace": {"trace_id": "t", "span_id": "s"}}}


@pytest.fixture
def upstream():
    with Upstream() as stand_in:
        yield stand_in


@pytest.fixture
def forwarding(serve, upstream, tmp_path):
    """Starts a server that forwards the service 42.  None may log the key."""
    servers = []

    def start(*arguments, **options):
        servers.append(serve("--spool", tmp_path / "spool", f"--forward=42={upstream.dsn}",
                             *arguments, **options))
        return servers[-1]

    yield start
    assert not any(KEY in server.log for server in servers)


def send(server, *items, path=SENTRY, headers=None, **options):
    reply = server.post(path, envelope(*items, **options), headers)
    assert reply.status == 200, reply.text


def settle(server):
    eventually(lambda: not server.metric("forward_envelopes"))
    drain(server)


def kept(server):
    return sorted(row.payload for row in server.db.rows("TABLE prod.other_items"))


def taken(upstream):
    return [item.payload for item in upstream.taken()]


def test_items_are_kept_as_they_came(server, service):
    packed = gzip.compress(b"a log file")
    body = (b'{"event_id":"e1"}\n{"type":"event"}\n{"message": "\\u0000"}\n'
            b'{"type":"attachment","length":%d,"filename":"a.gz","chunks":2}\n' % len(packed)
            + packed + b'\n{"type":"never_heard_of","length":0}\n')
    for _ in range(2):
        assert server.post(f"/api/{service}/envelope/", body).status == 200
    assert server.db.rows(
        """SELECT type, payload, headers FROM prod.other_items
           WHERE service = %s AND at BETWEEN now() - interval '1 hour' AND now()
           ORDER BY type""", service) == [
        ("attachment", packed, {"event_id": "e1", "filename": "a.gz", "chunks": 2}),
        ("event", b'{"message": "\\u0000"}', {"event_id": "e1"}),
        ("never_heard_of", b"", {"event_id": "e1"})]


@pytest.mark.parametrize("headers", [({}, {}), ({"event_id": "a"}, {"event_id": "b"})])
def test_equal_items_of_two_envelopes_are_no_repeat(server, service, headers):
    for header in headers:
        send(server, ("sessions", b"{}"), path=f"/api/{service}/envelope/", header=header)
    assert server.db.value("SELECT count(*) FROM prod.other_items WHERE service = %s", service) == 2


def test_kept_items_survive_an_outage_and_expire_with_keep_raw(serve, tmp_path):
    server = serve("--spool", tmp_path / "spool", "--maintain-interval=0")
    with database_closed(server):
        send(server, ("event", b"old"), ("log", b"\xff\n\0"))
    assert kept(server) == [b"old", b"\xff\n\0"]
    server.db.execute("""UPDATE prod.other_items SET at = at -
                             CASE type WHEN 'event' THEN 32 ELSE 29 END * interval '1 day'""")
    server.db.execute("CALL profile_maintain('prod')")
    assert kept(server) == [b"\xff\n\0"]


def test_all_but_profiles_goes_on_unchanged(forwarding, upstream):
    upstream.start()
    server = forwarding()
    noise = random.Random(1).randbytes(100_000)
    others = [("transaction", TRANSACTION), ("attachment", noise), ("log", b'{ "a" : 1e9999 }')]
    send(server, others[0], ("profile_chunk", chunk("a")), *others[1:], header={"event_id": "e"})
    send(server, ("profile_chunk", chunk("b")))
    send(server, ("event", b"another service's"), path="/api/43/envelope/")
    settle(server)

    [post] = upstream.posts
    assert (post.status, post.envelope_header) == (200, {"event_id": "e"})
    assert post.items == split(envelope(*others))[1]
    assert len(server.stored("42")) == 2
    assert server.db.value("SELECT name FROM prod.spans") == "GET /"
    assert (kept(server), server.metric("forwarded_total")) == ([b"another service's"], 3)


def test_sentry_gets_its_own_key_and_learns_of_the_sender(forwarding, upstream, tmp_path):
    server = forwarding("--no-auth")
    headers = {"X-Sentry-Auth": "Sentry sentry_key=ourtoken", "User-Agent": "Firefox",
               "Origin": "https://shop.example", "X-Forwarded-For": "192.0.2.1", "Cookie": "a=b"}
    for key in "ourtoken", "frontend":
        send(server, ("event", b"{}"), headers=headers, header={
            "dsn": "http://ourtoken@localhost/42", "trace": {"public_key": key, "sample_rand": 1}})
    files = list((tmp_path / "spool").glob("forward-*/*.envelope"))
    assert [b"ourtoken" in gzip.decompress(file.read_bytes()) for file in files] == [False, False]
    upstream.start()
    settle(server)

    assert [post.envelope_header for post in upstream.posts] == [
        {"dsn": upstream.dsn, "trace": {"public_key": key, "sample_rand": 1}}
        for key in (KEY, "frontend")]
    assert [upstream.posts[0].headers[name] for name in list(headers)[1:]] == [
        "Firefox", "https://shop.example", "192.0.2.1, 127.0.0.1", None]


def test_sent_at_moves_by_the_time_that_an_envelope_has_waited(forwarding, upstream, tmp_path):
    server = forwarding()
    send(server, ("event", b"{}"), header={"sent_at": "2020-01-01T01:00:00+01:00"})
    server.stop()
    [file] = (tmp_path / "spool").glob("forward-*/*.envelope")
    text = gzip.decompress(file.read_bytes())
    received = text.split(b'"received":')[1].split(b",")[0]
    file.write_bytes(gzip.compress(text.replace(received, b"%d" % (int(received) - 86400 * 10**9))))
    upstream.start()
    settle(forwarding())
    assert upstream.posts[0].envelope_header["sent_at"].startswith("2020-01-02T00:0")


def test_nothing_is_lost_while_sentry_is_down_and_the_server_is_killed(forwarding, upstream):
    server = forwarding()
    errors = [b"error %d" % n for n in range(5)]
    for error in errors:
        send(server, ("event", error))
    eventually(lambda: server.metric("forward_failures_total"))
    assert server.metric("forward_envelopes") == 5
    server.kill()

    upstream.replies = [(503, {}), (500, {})]
    upstream.start()
    server = forwarding()
    settle(server)
    assert (taken(upstream), kept(server)) == (errors, [])


def test_slow_sentry_holds_up_neither_profiles_nor_another_service(forwarding, upstream):
    upstream.start().is_answering.clear()
    with Upstream() as other:
        server = forwarding(f"--forward=43={other.start().dsn}", "--timeout=3600")
        send(server, ("event", b"waits"))
        upstream.has_caller.wait()
        send(server, ("event", b"too"), ("profile_chunk", chunk("a")))
        send(server, ("event", b"passes"), path="/api/43/envelope/")
        assert len(server.stored("42")) == 1
        eventually(lambda: taken(other) == [b"passes"])
        server.stop()

    # The server cannot know whether the first has arrived, and sends it again.
    upstream.is_answering.set()
    settle(forwarding())
    assert sorted(set(taken(upstream))) == [b"too", b"waits"]


def test_backlog_is_sent_several_at_a_time_and_each_envelope_once(forwarding, upstream):
    server = forwarding()
    errors = [b"%d" % n for n in range(60)]
    errors[30] = bytes(2 * 2**20)
    for error in errors:
        send(server, ("event", error))
    server.stop()

    # After the first, none of the next sixteen is answered until all of them have come.
    together = threading.Barrier(16, timeout=60)
    upstream.before_reply = lambda items: items[0].payload in errors[1:17] and together.wait()
    upstream.replies = [(200, {})] * 20 + [(503, {}), (400, {})]
    upstream.start()
    server = forwarding()
    settle(server)
    assert not together.broken and len(kept(server)) == 1
    assert sorted(taken(upstream) + kept(server)) == sorted(errors)


def test_post_that_times_out_is_repeated(forwarding, upstream):
    upstream.start().is_answering.clear()
    server = forwarding("--timeout=1")
    send(server, ("event", b"slow"))
    server.logs("will try again: Timeout")
    upstream.is_answering.set()
    settle(server)
    assert (server.metric("forwarded_total"), kept(server)) == (1, [])


def test_full_outbox_overflows_to_other_items_and_leaves_the_spool_to_profiles(
        forwarding, upstream):
    server = forwarding("--spool-size=1")
    errors = sorted(random.Random(n).randbytes(100_000) for n in range(12))
    for error in errors:
        send(server, ("event", error))
    assert (server.metric("forward_envelopes"), server.metric("forward_overflows_total")) == (2, 10)
    with database_closed(server):
        send(server, ("profile_chunk", chunk("a", noise=random.Random(1).randbytes(800_000).hex())))
    upstream.start()
    settle(server)
    assert (taken(upstream), kept(server), len(server.stored("42"))) == (errors[:2], errors[2:], 1)


def test_errors_go_on_while_the_database_is_away(forwarding, upstream):
    upstream.start()
    server = forwarding()
    with database_closed(server):
        send(server, ("event", b"a"))
        eventually(lambda: taken(upstream) == [b"a"])


@pytest.mark.parametrize("reply", [
    (429, {}), (429, {"Retry-After": 3600}), (429, {"X-Sentry-Rate-Limits": "nonsense"}),
    (429, {"Retry-After": "Fri, 31 Dec 2100 00:00:00 GMT"}),
    (429, {"X-Sentry-Rate-Limits": "3600::organization", "Retry-After": 1})])
def test_limit_on_everything_stops_all_posts(forwarding, upstream, reply):
    upstream.start().replies = [reply]
    server = forwarding()
    for item in ("event", b"a"), ("log", b"b"), ("client_report", b"c"):
        send(server, item)
    settle(server)
    assert (len(upstream.posts), kept(server)) == (1, [b"a", b"b", b"c"])
    assert server.metric("forward_limited_total") == 3


@pytest.mark.parametrize("status", [200, 429])
@pytest.mark.parametrize("limits, limited", [
    ("3600:error;default:key", [b"error", b"of error"]),
    ("3600.5:attachment:project:quota, 3600:unknown;log_item:key", [b"log", b"of error"]),
    ("0:error:key,3600:monitor", [b"check-in"]),
    ("3600:unknown:key", [])])
def test_limit_on_a_category_stops_only_its_items(forwarding, upstream, status, limits, limited):
    upstream.start().replies = [(status, {"x-sentry-rate-limits": limits, "Retry-After": 3600})]
    server = forwarding()
    send(server, ("session", b"first"))
    send(server, ("attachment", b"of error"), ("event", b"error"))
    send(server, ("log", b"log"), ("check_in", b"check-in"))
    settle(server)
    assert kept(server) == sorted(limited + [b"first"] * (status == 429))
    assert sorted(taken(upstream) + kept(server)) == [
        b"check-in", b"error", b"first", b"log", b"of error"]


def test_limit_ends(forwarding, upstream):
    upstream.start().replies = [(429, {"Retry-After": 1})]
    server = forwarding()
    sent = []

    def is_taken():
        sent.append(b"%d" % len(sent))
        send(server, ("event", sent[-1]))
        settle(server)
        return taken(upstream)

    eventually(is_taken)
    assert sorted(taken(upstream) + kept(server)) == sorted(sent)


@pytest.mark.parametrize("status", [307, 400, 403, 413])
def test_what_sentry_refuses_is_kept_and_no_redirect_is_followed(forwarding, upstream, status):
    upstream.start().replies = [(status, {"Location": f"{upstream.url}/base/api/7/envelope/"})]
    server = forwarding()
    send(server, ("event", b"refused"))
    send(server, ("event", b"next"))
    settle(server)
    assert (kept(server), taken(upstream), len(upstream.posts)) == ([b"refused"], [b"next"], 2)
    assert server.metric("forward_refused_total") == 1 and f"status {status}" in server.log


@pytest.mark.slow
def test_envelope_that_always_causes_an_internal_error_blocks_no_other(forwarding, upstream):
    upstream.start().replies = [(500, {})] * 6
    server = forwarding()
    send(server, ("event", b"poison"))
    send(server, ("event", b"next"))
    settle(server)
    assert (kept(server), taken(upstream)) == ([b"poison"], [b"next"])


def test_outbox_of_a_service_that_is_no_longer_forwarded_is_kept(forwarding, serve, tmp_path):
    server = forwarding()
    for error in b"damaged", b"left":
        send(server, ("event", error))
    server.stop()
    min((tmp_path / "spool").glob("forward-*/*.envelope")).write_bytes(b"damaged")
    server = serve("--spool", tmp_path / "spool")
    settle(server)
    assert server.db.rows("SELECT service, payload FROM prod.other_items") == [("42", b"left")]
    assert server.metric("dropped_total") == 1


@pytest.mark.parametrize("is_asked_for", [False, True])
def test_proxy_is_used_only_if_it_is_asked_for(forwarding, upstream, is_asked_for):
    upstream.start()
    with Upstream() as proxy:
        proxy.start()
        server = forwarding(*[f"--proxy={proxy.url}"] * is_asked_for,
                            wrapper=["env", f"http_proxy={proxy.url}", f"ALL_PROXY={proxy.url}"])
        send(server, ("event", b"a"))
        settle(server)
    assert (len(proxy.posts), len(upstream.posts)) == (is_asked_for, not is_asked_for)


@pytest.mark.parametrize("options, message", [
    (["--forward=a=http://secret@127.0.0.1/1"], "needs --spool"),
    (["--spool=s"] + ["--forward=a=http://secret@127.0.0.1/1"] * 2, "a service twice"),
    *[(["--spool=s", f"--forward={value}"], "needs SERVICE=DSN") for value in [
        "http://secret@127.0.0.1/1", "=http://secret@127.0.0.1/1", "a=http://127.0.0.1/1",
        "a=http://secret@127.0.0.1/", "a=ftp://secret@127.0.0.1/1", "a=secret@127.0.0.1/1"]]])
def test_wrong_option_is_refused_without_quoting_the_key(options, message, tmp_path):
    result = subprocess.run(["pgprofile", "serve", "--store=prod", *options], cwd=tmp_path,
                            capture_output=True, text=True, timeout=60)
    assert result.returncode == 2 and message in result.stderr and "secret" not in result.stderr
