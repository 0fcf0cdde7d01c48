"""What is peculiar to each of Sentry's SDKs, as pgprofile serve receives it."""

import gzip
import json
import random

import pytest

import small_files
from serving import SENTRY, chunk, drain, envelope

pytest_plugins = ["serving"]

START = 1_798_884_000  # 2027-01-02 10:00:00 UTC
MILLISECOND = 10**6


def send(server, service, *items):
    return server.post(f"/api/{service}/envelope/", envelope(*items))


def transaction(start, end, platform=None, **data):
    return {"transaction": "GET /cart", "platform": platform, "start_timestamp": START + start,
            "timestamp": START + end,
            "contexts": {"trace": {"trace_id": "t", "span_id": "s", "data": data}}}


def own_profile(samples, thread, parts=(), **more):
    """Each sample is a thread, a function and milliseconds."""
    names = sorted({name for _, name, _ in samples})
    profile = {
        "frames": [{"function": name} for name in names],
        "stacks": [[i] for i in range(len(names))],
        "samples": [{"thread_id": thread_id, "stack_id": names.index(name),
                     "elapsed_since_start_ns": str(at * MILLISECOND)}
                    for thread_id, name, at in samples], **dict(parts)}
    return {"version": "1", "timestamp": "2027-01-02T10:00:00+00:00", "profile": profile,
            "transaction": {"name": "/cart", "trace_id": "t", "active_thread_id": thread}, **more}


def traced(server, service, metric="samples"):
    return dict(server.db.rows(
        """SELECT name, self FROM profile_top((SELECT profile_merge(p)
                                               FROM prod.traced(%s, 'GET /cart')), %s)""",
        service, metric))


def test_profile_whose_start_is_cut_to_the_second_is_traced_whole(server, service):
    profile = own_profile([("0", "work", at) for at in range(5, 200, 10)], "0",
                          platform="ruby", event_id="e")
    assert send(server, service, ("transaction", transaction(0.6, 0.8, "ruby")),
                ("profile", profile)).status == 200
    assert traced(server, service) == {"work": 20}
    server.db.execute("CALL profile_maintain('prod')")
    assert traced(server, service, "wall") == {"work": 200 * MILLISECOND}


def test_profile_that_calls_its_id_profile_id_is_traced(server, service):
    samples = [(thread, name, at) for thread, name in [("259", "work"), ("7", "elsewhere")]
               for at in range(5, 200, 10)]
    profile = own_profile(samples, 259, platform="cocoa", profile_id="c")
    assert send(server, service, ("transaction", transaction(0, 0.2, **{"thread.id": 259})),
                ("profile", profile)).status == 200
    assert traced(server, service) == {"work": 20}


def test_samples_that_vernier_has_joined_weigh_what_they_lasted(server, service):
    samples = [("8", "idle", 0), ("260", "start", 0), ("260", "hot", 10), ("260", "warm", 600),
               ("260", "nap", 800)]
    profile = own_profile(samples, "260", {"thread_metadata": {"260": {"name": 'a",]}'}}},
                          platform="ruby", event_id="e")
    assert send(server, service, ("transaction", transaction(0.75, 2.75, "ruby")),
                ("profile", profile)).status == 200
    milliseconds = {"start": 10, "hot": 590, "warm": 200, "nap": 1200}
    assert traced(server, service, "wall") == {
        name: length * MILLISECOND for name, length in milliseconds.items()}
    assert traced(server, service) == {
        name: round(length * 0.101) for name, length in milliseconds.items()}
    assert [(row.at, row.totals["samples"]) for row in server.stored(service)] == [(START, 203)]


@pytest.mark.parametrize("header, payload", [
    ({"type": "profile"}, b'{"platform": "android", "sampled_profile" : "U0xPVw"}'),
    ({"type": "profile_chunk"}, b'{"measurements": {"profile": {}}, "sampled_profile": "U0xPVw"}'),
    ({"type": "profile"}, b'{"platform": "cocoa", "profile": "e30="}'),
    ({"type": "profile_chunk", "meta_length": 2}, b"{}\x0a\xff"),
    ({"type": "profile_chunk", "content_type": "application/x-perfetto-trace"}, b"\x0a\xff")])
def test_profile_in_a_format_that_we_do_not_read_is_another_item(server, service, header, payload):
    body = b"\n".join([envelope(("transaction", transaction(0, 1))),
                       json.dumps(header | {"length": len(payload)}).encode(), payload])
    assert server.post(f"/api/{service}/envelope/", body).status == 200
    assert server.db.value("SELECT name FROM prod.spans WHERE service = %s", service) == "GET /cart"
    assert server.db.value("SELECT payload FROM prod.other_items WHERE service = %s AND type = %s",
                           service, header["type"]) == payload


def test_profile_that_only_mentions_another_format_is_read(server, service):
    profile = chunk("a", tags={"sampled_profile": "x"}, note='","profile":"')
    assert send(server, service, ("profile_chunk", profile)).status == 200
    assert len(server.stored(service)) == 1


def many_threads(threads, ticks):
    """Its samples are as short as an SDK writes them."""
    samples = ",".join(
        f'{{"timestamp":{START + tick / 100:.2f},"thread_id":"{thread}","stack_id":0}}'
        for tick in range(ticks) for thread in range(threads))
    return envelope(("profile_chunk", (
        '{"profile":{"frames":[{"function":"wait"}],"stacks":[[0]],"samples":[%s]}}' % samples
    ).encode()))


@pytest.mark.parametrize("threads, megabytes", [
    (45, 14), (60, 19), pytest.param(152, 50, marks=pytest.mark.slow)])
def test_minute_of_many_threads_is_taken(serve, tmp_path, threads, megabytes):
    server = serve("--spool", tmp_path / "spool")
    body = many_threads(threads, 6000)
    assert len(body) >> 20 == megabytes
    assert server.post(SENTRY, body).status == 200
    drain(server)
    assert [row.totals["samples"] for row in server.stored("42")] == [threads * 6000]


def test_a_large_profile_is_held_to_the_limits_on_a_small_file(server):
    """Its size alone would allow it more boxes in call order."""
    padding = b" " * (60 << 20)
    profile = small_files.calls(12_000_000) + padding
    reply = server.post(SENTRY, gzip.compress(envelope(("profile", profile)), 1),
                        {"Content-Encoding": "gzip"})
    assert reply.status == 413 and "for a file of 1048576 bytes" in reply.text


def test_envelope_past_its_limit_is_refused(server):
    reply = server.post(SENTRY, gzip.compress(bytes(2**20)) * 65, {"Content-Encoding": "gzip"})
    assert reply.status == 413 and f"limit of {64 * 2**20} bytes" in reply.text


@pytest.mark.parametrize("encoding", ["", "gzip"])
@pytest.mark.parametrize("size", [0, 100_000])
def test_tunnel_has_its_token_only_in_the_envelope(serve, tmp_path, encoding, size):
    (tmp_path / "tokens").write_text("write publickey shop\nread reader\n")
    server = serve("--tokens", tmp_path / "tokens")
    profile = chunk("abc", noise=random.Random(1).randbytes(size).hex())

    def status(dsn, headers=()):
        body = envelope(("profile_chunk", profile), header={"dsn": dsn})
        return server.post(SENTRY, gzip.compress(body) if encoding else body,
                           {"Content-Encoding": encoding, **dict(headers)}).status

    for dsn in None, 7, "publickey", "http://publickey", "http://@h/1", "http://publickeys@h/1":
        assert status(dsn) == 401
    assert status("http://reader@h/1") == 403
    assert status("http://publickey@h/1", {"X-Sentry-Auth": "Sentry sentry_key=wrong"}) == 401
    assert server.db.value("SELECT count(*) FROM prod.profiles") == 0
    assert status("https://publickey:@h/42") == 200
    assert [row.totals["samples"] for row in server.stored("shop")] == [3]
    assert "publickey" not in server.log


@pytest.mark.parametrize("bad", [b"{", b'{"version": "2", "profile": 7}', b"\x1f\x8b\x08 cut"])
def test_bad_profile_does_not_cost_the_items_beside_it(server, service, bad):
    transaction = {"start_timestamp": 1, "timestamp": 2,
                   "contexts": {"trace": {"trace_id": "t", "span_id": "s"}}}
    body = envelope(("event", {"message": "oops"}), ("profile_chunk", bad),
                    ("profile_chunk", chunk("ab")), ("transaction", transaction))
    dropped = server.metric("dropped_total")
    assert [server.post(f"/api/{service}/envelope/", body).status for _ in range(2)] == [200, 200]
    kept = server.db.rows(
        "SELECT type, payload FROM prod.other_items WHERE service = %s ORDER BY type", service)
    assert [row.type for row in kept] == ["event", "invalid_profile", "transaction"]
    assert (kept[1].payload, len(server.stored(service))) == (bad, 1)
    assert server.db.value("SELECT count(*) FROM prod.spans WHERE service = %s", service) == 1
    assert server.metric("dropped_total") == dropped + 1
