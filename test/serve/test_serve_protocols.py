"""What each protocol means, beyond the recorded requests, and how it refuses."""

import base64
import contextlib
import gzip
import http.client
import json
import lzma
import subprocess
import time
import zlib

import psycopg
import pytest

from jfr_files import SAMPLE, Chunk
from otlp_files import START as OTLP_START, Otlp
from paths import FIXTURES
from pprof_files import Pprof, field, varint
from serving import OTLP, PUSH, SENTRY, chunk, envelope, form, pprof, push_series
from tools import require_tool

pytest_plugins = ["serving"]

JSON = {"Content-Type": "application/json"}
TRACE = {"trace_id": "a" * 32, "span_id": "b" * 16}


def ok(reply):
    assert reply.status == 200, reply.text
    return reply


def to_sentry(server, service, *items, **options):
    return server.post(f"/api/{service}/envelope/", envelope(*items, **options))


def spans(server, service):
    return server.db.rows(
        """SELECT name, op, extract(epoch FROM at)::float8 AS at,
                  extract(epoch FROM duration)::float8 AS seconds, profiler_id, thread_id
           FROM prod.spans WHERE service = %s ORDER BY name""", service)


def transaction(**more):
    return {"transaction": "GET /", "start_timestamp": 1_790_000_000.5,
            "timestamp": 1_790_000_002.5, **more, "contexts": {
                "trace": {**TRACE, "op": "http", "data": {"thread.id": 1}},
                "profile": {"profiler_id": "p1"}}}


# Sentry


@pytest.mark.parametrize("path", ["/api/{}/envelope", "/behind/a/proxy/api/{}/envelope/"])
@pytest.mark.parametrize("lengths", [True, False])
def test_envelope_gives_a_row_for_each_profile(server, service, path, lengths):
    body = envelope(
        ("event", {"message": "no profile"}), ("profile_chunk", chunk("ab", release="1")),
        ("profile_chunk", chunk("c", environment="e")), lengths=lengths,
        header={"event_id": "e" * 32})
    assert json.loads(ok(server.post(path.format(service), body + b"\n")).body) == {"id": "e" * 32}
    assert [(row.tags, row.at, row.totals["samples"]) for row in server.stored(service)] == [
        ({"release": "1"}, 1_790_000_000, 2), ({"environment": "e"}, 1_790_000_000, 1)]


def test_only_strings_become_tags(server, service):
    profile = chunk("a", release=[1e300], environment=None, transaction={"name": "GET /"})
    ok(to_sentry(server, service, ("profile", profile)))
    assert to_sentry(server, service, ("profile", chunk("a", release="x" * 16384))).status == 413
    assert [row.tags for row in server.stored(service)] == [{"transaction": "GET /"}]


def test_transaction_without_a_profiler_belongs_to_the_profile_beside_it(server, service):
    def alone(name):
        return {**transaction(transaction=name), "contexts": {"trace": TRACE | {"span_id": name}}}

    ok(to_sentry(server, service, ("transaction", alone("a")),
                 ("profile", chunk("a", event_id="e1"))))
    ok(to_sentry(server, service, ("transaction", alone("b"))))
    assert [span.profiler_id for span in spans(server, service)] == ["e1", None]


def test_a_span_never_gets_the_id_of_an_earlier_envelope_in_its_transaction(server, service):
    def add_span(name, profile):
        if profile:
            server.db.execute("""SELECT profile_store_salvage_sentry(
                                     'prod', %s, 'sentry', %s, 'cpu', NULL, now())""",
                              [json.dumps(profile).encode(), service])
        server.db.execute("""SELECT profile_store_add_span(
                                 'prod', %s, 't', %s, %s, NULL, now(), now(), NULL, NULL, NULL,
                                 NULL, %s)""", [service, name, name, bool(profile)])

    with server.db.transaction():
        add_span("a", chunk("a", event_id="e1"))
        add_span("b", None)
        add_span("c", {"profile": "invalid"})
        add_span("d", chunk("a", event_id="e2"))
        add_span("e", chunk("a", event_id=None))
    assert [span.profiler_id for span in spans(server, service)] == ["e1", None, None, "e2", None]


def test_other_items_are_counted_and_never_looked_into(server, service):
    before = server.metric("other_items_total")
    ok(to_sentry(server, service, ("attachment", b'\xff\n{"type":"profile"}\n\0'), ("log", b"")))
    assert (server.stored(service), server.metric("other_items_total")) == ([], before + 2)


def test_envelope_that_is_sent_again_later_is_a_repeat(server, service):
    before = server.metric("repeated_total")
    for sent_at in "12":
        ok(to_sentry(server, service, ("profile_chunk", chunk("a")), header={"sent_at": sent_at}))
    assert (len(server.stored(service)), server.metric("repeated_total")) == (1, before + 1)


@pytest.mark.parametrize("start", [
    1_790_000_000.5, "2026-09-21T14:13:20.5Z", "2026-09-21T14:13:20.500000999",
    "2026-09-21T16:43:20.500+02:30"])
def test_transaction_leads_to_its_part_of_a_chunk(server, service, start):
    ok(to_sentry(server, service, ("transaction", transaction(start_timestamp=start))))
    ok(to_sentry(server, service, ("profile_chunk", chunk("abcd"))))
    assert spans(server, service) == [("GET /", "http", 1_790_000_000.5, 2, "p1", "1")]
    assert server.db.value(
        "SELECT profile_to_folded(p) FROM prod.traced(%s, 'GET /')", service) == "b 1\nc 1\n"


def test_only_root_spans_are_kept(server, service):
    times = {"trace_id": "a", "start_timestamp": 10}
    listed = {"items": [
        {**times, "span_id": "1", "name": "listed", "end_timestamp": 11, "is_segment": True,
         "parent_span_id": "remote", "attributes": {"thread.id": {"value": "7"}}},
        {**times, "span_id": "2", "name": "child", "end_timestamp": 11, "parent_span_id": "1"}]}
    lone = {**times, "span_id": "3", "description": "lone", "timestamp": 12, "op": "ui",
            "data": {"profiler_id": "p"}}
    ok(to_sentry(server, service, ("span", listed), ("span", lone)))
    assert spans(server, service) == [
        ("listed", None, 10, 1, None, "7"), ("lone", "ui", 10, 2, "p", None)]


def test_json_that_postgresql_would_refuse_costs_no_transaction(server, service):
    event = transaction(transaction="\ud83d \0 \U0001F600 \\ud83d \udc00", extra=10**30)
    ok(to_sentry(server, service, ("transaction", event), header={"trace": "\ud83d"}))
    assert spans(server, service)[0].name == "\ufffd \ufffd \U0001F600 \\ud83d \ufffd"


@pytest.mark.parametrize("event", [
    b"{", b"[]", {}, transaction(timestamp=0), transaction(timestamp=1e300),
    transaction(start_timestamp="yesterday"), transaction(timestamp="9999-01-01T00:00:00Z"),
    transaction(spans=[{}] * 130_000)])
def test_bad_transaction_costs_no_profile(server, service, event):
    before = server.metric("dropped_total")
    ok(to_sentry(server, service, ("transaction", event), ("profile_chunk", chunk("a"))))
    assert (len(server.stored(service)), spans(server, service)) == (1, [])
    assert server.metric("dropped_total") == before + 1


@pytest.mark.parametrize("body, message", [
    (b"", "its first line is not a JSON object"),
    (b"{}\n[]\n{}", "item 1 does not begin with a JSON object with a type"),
    (b'{}\n{"type":"a","length":3}\n{}', "item 1 is shorter than its length"),
    (b'{}\n{"type":"a","length":1e300}\n{}', "item 1 is shorter than its length"),
    (b'{}\n{"type":"a","length":1}\n{}', "item 1 is longer than its length"),
    (b'{}\n{"type":"a"}\n\n{"type":"a","length":-1}\n', "item 2 has an invalid length"),
    (envelope(("profile", b'{"profile": {"frames": 1}}')), "$.profile.frames"),
])
def test_bad_envelope_is_refused_whole(server, service, body, message):
    reply = server.post(f"/api/{service}/envelope/", body)
    assert reply.status == 400
    assert message in json.loads(reply.body)["detail"]
    assert message in reply.headers["X-Sentry-Error"]
    assert reply.headers["Access-Control-Allow-Origin"] == "*"
    assert server.stored(service) == []


@pytest.mark.parametrize("header, newline", [
    (b'{"type":"profile_chunk","length":%d}\n', b"\n"),
    (b'{"type":"profile_chunk","length":%d}\n', b"\r\n"),
    (b'{"type":"profile_chunk","unknown":%d}\n\n', b"\n"),
])
def test_envelope_is_split_as_the_extension_splits_it(server, service, header, newline):
    payload = json.dumps(chunk("a"), indent=1 if b"length" in header else None).encode()
    body = (b"{}\n \t\n" + header % len(payload) + payload + b" \n").replace(b"\n", newline)
    ok(server.post(f"/api/{service}/envelope/", body))
    assert server.db.rows(
        "SELECT profile_to_folded(p) AS served, profile_to_folded(profile_parse(%s)) AS parsed"
        " FROM prod.profiles WHERE service = %s", body, service) == [("a 1\n", "a 1\n")]


def test_preflight_allows_the_headers_that_were_asked_for(server):
    reply = ok(server.request("OPTIONS", SENTRY, None, {"Access-Control-Request-Headers": "x-a"}))
    assert [reply.headers[f"Access-Control-Allow-{name}"]
            for name in ("Origin", "Methods", "Headers")] == ["*", "POST", "x-a"]


# Content-Encoding


def zstd(data):
    """A frame with one block that is not compressed."""
    return b"\x28\xb5\x2f\xfd\0\x50" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def brotli(data):
    """Likewise."""
    return ((len(data) - 1) << 4 | 1 << 20).to_bytes(3, "little") + data + b"\3"


def snappy(data):
    """A block with one literal, of up to 60 bytes."""
    return bytes([len(data), len(data) - 1 << 2]) + data


def snappy_chunk(kind, data, content):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    checksum = ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32
    return (kind | len(content) + 4 << 8 | checksum << 32).to_bytes(8, "little") + content


def framed_snappy(data):
    """A compressed chunk, padding, and a plain chunk."""
    return (b"\xff\6\0\0sNaPpY" + snappy_chunk(0, data[:2], snappy(data[:2])) + b"\xfe\1\0\0\0"
            + snappy_chunk(1, data[2:], data[2:]))


PACKERS = {"gzip": gzip.compress, "GZIP": gzip.compress, "deflate": zlib.compress, "zstd": zstd,
           "br": brotli, "zlib": zlib.compress, "snappy": snappy, "Snappy": framed_snappy,
           "x-snappy-framed": framed_snappy}


@pytest.mark.parametrize("encoding", [*PACKERS, "identity", "UTF-8", ""])
def test_content_encoding_is_undone(server, service, encoding):
    body = PACKERS.get(encoding, bytes)(b"main 7\n")
    ok(server.ingest(service, body, {"Content-Encoding": encoding}))
    assert server.stored(service)[0].totals == {"samples": 7}


@pytest.mark.parametrize("encoding", PACKERS)
@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: b + b"more", lambda b: b""])
def test_damaged_encoding_is_refused(server, service, encoding, damage):
    body = damage(PACKERS[encoding](b"main 7\n"))
    reply = server.ingest(service, body, {"Content-Encoding": encoding})
    assert (reply.status, reply.text[:8], server.stored(service)) == (422, "invalid ", [])


@pytest.mark.parametrize("body, status, message", [
    (framed_snappy(b"main 7\n").replace(b"7", b"8"), 422, "a checksum is wrong"),
    (framed_snappy(b"main 7\n").replace(b"\xfe\1", b"\x02\1"), 422, "corrupt"),
    (varint(2**32 - 1) + b"\0a", 413, "exceeds the limit")], ids=range(3))
def test_snappy_is_checked(server, service, body, status, message):
    reply = server.ingest(service, body, {"Content-Encoding": "snappy"})
    assert reply.status == status and message in reply.text, reply.text


def test_unknown_encoding_is_named(server):
    reply = server.ingest("a", headers={"Content-Encoding": "lzw"})
    assert reply.status == 415 and '"lzw"' in reply.text


# /ingest


@pytest.mark.parametrize("name, kind, tags", [
    ("{}", "cpu", {}),
    ("{}{{}}", "cpu", {}),
    (" {} {{ a = b c , d=, e=f=g,}} ", "cpu", {"a": "b c", "d": "", "e": "f=g"}),
    ("other{{service_name={},__delta__=false}}", "cpu", {}),
    ("{}.cpu{{a=é}}", "cpu", {"a": "é"}),
    ("{}.inuse_space", "heap", {}),
    ("{}.live", "heap", {}),
    ("{}.exceptions", "exceptions", {}),
    ("{}.block_duration", "block", {}),
])
def test_name_gives_service_kind_and_tags(server, service, name, kind, tags):
    ok(server.ingest(name.format(service)))
    assert server.stored(service)[0][:2] == (kind, tags)


def test_name_of_a_pprof_is_only_a_name(server, service):
    ok(server.ingest(f"{service}.wall", pprof()))
    ok(server.ingest(f"{service}.wall", pprof(), kind="mine"))
    assert [row.kind for row in server.stored(f"{service}.wall")] == ["cpu", "mine"]


def test_equal_stacks_of_another_window_are_no_repeat(server, service):
    for until in 1_790_000_010, 1_790_000_020, 1_790_000_020:
        ok(server.ingest(service, until=until))
    assert len(server.stored(service)) == 2


def test_equal_profiles_with_other_ids_are_no_repeat(server, service):
    for id in b"a", b"b", b"b":
        ok(server.post(PUSH, push_series({"service_name": service}, pprof(), id=id)))
    assert len(server.stored(service)) == 2


@pytest.mark.parametrize("encoding, pack", [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_members_that_unpack_to_far_more_than_is_usual(server, service, encoding, pack):
    body = pack(b"a 1\n") + pack(b"b 1\n" * 100_000) + b"\0" * 5 + pack(b"c 1\n") + b"\0"
    headers = {"Content-Encoding": encoding}
    for broken in body[:-2], body + b"more", b"":
        reply = server.ingest(service, broken, headers)
        assert reply.status == 422 and f"invalid {encoding} input" in reply.text
    ok(server.ingest(service, body, headers))
    assert [row.totals for row in server.stored(service)] == [{"samples": 100_002}]


def test_order_of_tags_and_boundary_do_not_hide_a_repeat(server, service):
    for tags in ("{a=1,b=2}", "{b=2,a=1}"):
        ok(server.ingest(service + tags, *form(profile=pprof()), until=1_790_000_010))
    assert len(server.stored(service)) == 1


@pytest.mark.parametrize("send", [
    lambda server, service: server.ingest(service),
    lambda server, service: server.ingest(service, pprof() + field(9, OTLP_START)),
    lambda server, service: server.ingest(service, until="now"),
    lambda server, service: server.post(
        PUSH, push_series({"service_name": service}, pprof(), id=b""))
], ids=["folded", "pprof", "relative", "push"])
def test_request_that_states_no_id_or_time_is_no_repeat(server, service, send):
    ok(send(server, service))
    ok(send(server, service))
    assert len(server.stored(service)) == 2


@pytest.mark.parametrize("protocol", ["ingest", "push", "otlp"])
def test_equal_request_of_another_sender_is_no_repeat(server, service, protocol):
    path, body = {
        "ingest": (f"/ingest?name={service}&from=1790000000", b"main 1\n"),
        "push": (PUSH, push_series({"service_name": service}, pprof() + field(9, 1), id=b"")),
        "otlp": (OTLP, otlp({"service.name": service}))}[protocol]
    for source, forwarded, rows in [
            ("127.0.0.1", None, 1), ("127.0.0.2", None, 2), ("127.0.0.2", None, 2),
            ("127.0.0.1", "192.0.2.1", 3), ("127.0.0.2", "192.0.2.1, 192.0.2.9", 3)]:
        with contextlib.closing(http.client.HTTPConnection(
                "127.0.0.1", server.port, timeout=120, source_address=(source, 0))) as client:
            client.request("POST", path, body, {"X-Forwarded-For": forwarded} if forwarded else {})
            assert client.getresponse().status == 200
        assert len(server.stored(service)) == rows


@pytest.mark.parametrize("text, seconds", [
    ("1790000000", 1_790_000_000), ("1790000000500", 1_790_000_000.5),
    ("1790000000500000", 1_790_000_000.5), ("1790000000500000000", 1_790_000_000.5),
    ("20260921", 1_789_948_800), ("99999999", 99_999_999)])
def test_unit_of_a_time_goes_by_its_digits(server, service, text, seconds):
    ok(server.ingest(service, **{"from": text}))
    assert server.stored(service)[0].at == seconds


@pytest.mark.parametrize("text, offset", [
    ("", 0), ("now", 0), ("now-2h", -7200), ("now+1d", 86400)])
def test_time_may_be_relative(server, service, text, offset):
    before = time.time()
    ok(server.ingest(service, **{"from": text}))
    assert before <= server.stored(service)[0].at - offset <= time.time()


@pytest.mark.parametrize("query, message", [
    ("", '"name" must be'), ("name={a=b}", '"name" must be'), ("name=a{b=c", '"name" must be'),
    ("name=a{b=c}d", '"name" must be'), ("name=a{b}", 'the tag "b" in "name" has no value'),
    ("name=a{=b}", "a tag has no name"), ("name=%ff", "UTF-8"), ("name=a{b=%ff}", "UTF-8"),
    ("name=a&kind=%ff", "UTF-8"), ("name=a%00b", "zero byte"), ("name=a&kind=", "1 to 256 bytes"),
    ("name=" + "a" * 257, "1 to 256 bytes"),
    ("name=a{" + ",".join(f"t{i}=" for i in range(129)) + "}", "more than 128 tags"),
    ("name=a&sampleRate=-1", '"sampleRate" is not a number'), ("name=a&units=%ff", "UTF-8"),
    ("name=a&from=-1", '"from" is not a time'), ("name=a&until=now-1y", '"until" is not a time'),
    ("name=a&from=" + "9" * 19, '"from" is not a time'), ("name=a&from=now-9999w", "not a time"),
], ids=lambda value: value[:20])
def test_bad_query_is_refused(server, query, message):
    reply = server.post(f"/ingest?{query}", b"main 1\n")
    assert reply.status == 400 and message in reply.text, reply.text


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
@pytest.mark.parametrize("as_form", [False, True])
def test_file_of_any_format_is_taken(server, service, pack, as_form):
    file = gzip.decompress((FIXTURES / "cpuprofile" / "node.cpuprofile.gz").read_bytes())
    ok(server.ingest(service, *(form(profile=pack(file)) if as_form else [pack(file)])))
    assert server.db.value(
        "SELECT p = profile_parse(%s) FROM prod.profiles WHERE service = %s", file, service)


def test_curl_sends_a_file(server, service, tmp_path):
    (tmp_path / "file").write_bytes(b"main;a+b%20c 1\n" * 100_000)
    for how in (["--data-binary", "@file"], ["-F", "profile=@file"]):
        subprocess.run(
            [require_tool("curl"), "-fsS", "--noproxy", "*", *how,
             f"{server.url}/pyroscope/ingest?name={service}&kind={how[0]}"],
            cwd=tmp_path, check=True, timeout=120)
    assert server.db.rows("SELECT profile_to_folded(p) FROM prod.profiles WHERE service = %s",
                          service) == [("main;a+b%20c 100000\n",)] * 2


def test_lines_count_once_each(server, service):
    ok(server.ingest(service, b"a;b 2\r\n\na;b 2\nc", format="lines"))
    assert server.db.value("SELECT profile_to_folded(p) FROM prod.profiles WHERE service = %s",
                           service) == "a;b 2 2\nc 1\n"


def test_window_corrects_the_start_but_keeps_a_duration(server, service):
    file = Pprof().named("main").sample([1], [1]).add(9, 1_790_000_010 * 10**9).add(10, 9 * 10**9)
    ok(server.ingest(service, bytes(file), until=1_790_000_010, **{"from": 1_790_000_000}))
    assert server.db.rows(
        """SELECT extract(epoch FROM started_at)::int AS start, extract(epoch FROM duration)::int
           FROM prod.profiles, profile_info(p) WHERE service = %s""", service) == [
        (1_790_000_000, 9)]


def test_form_is_read_whole_wherever_its_boundary_falls(server, service):
    """libmicrohttpd reads a form through a buffer of 32 kB."""
    sizes = range(32_500, 32_800)
    for size in sizes:
        file = pprof(size) + field(6, (b"\r\n--" * size)[:size])
        ok(server.ingest(service, *form(profile=file, sample_type_config=b"{}")))
    assert [row.totals["cpu"] for row in server.stored(service)] == list(sizes)


@pytest.mark.parametrize("content_type, more_headers", [
    ("multipart/form-data; boundary=----b0123", b"Content-Type: a/b\r\n"),
    ("multipart/form-data; boundary=----b0123", b"Content-Length: 1\r\n"),
    ('multipart/form-data; boundary="----b0123"', b""),
    ("multipart/form-data; charset=UTF-8; boundary=----b0123", b""),
    ("multipart/form-data; boundary=----b0123; charset=utf-8", b""),
    ('Multipart/Form-Data; Boundary="----b0123" ; charset=utf-8', b""),
    ("multipart/form-data;boundary=----b0123", b"Content-Transfer-Encoding: binary\r\n")])
@pytest.mark.parametrize("end", [b"", b"\r\n"])
def test_forms_as_other_libraries_write_them(server, service, content_type, more_headers, end):
    mark = b"------b0123"
    body = [mark, b'\r\nContent-Disposition: form-data; name="profile"; filename="blob"\r\n',
            more_headers, b"\r\n", gzip.compress(pprof()), b"\r\n", mark, b"--", end]
    ok(server.ingest(service, iter(filter(None, body)), {"Content-Type": content_type}))
    assert len(server.stored(service)) == 1


def test_empty_part_is_a_success(server, service):
    ok(server.ingest(service, *form(profile=b"")))
    ok(server.ingest(service, *form(profile=gzip.compress(b""))))
    assert server.stored(service) == []


def cut_short(body, headers):
    return body[:-30], headers


@pytest.mark.parametrize("upload, arguments, message", [
    ([b""], {}, "The input is empty"),
    ([b"main;run\n"], {"format": "folded"}, "line 1"),
    ([pprof()[:-1]], {"format": "pprof"}, "cut short"),
    ([b"a 1"], {"format": "trie"}, '"trie" is not read'),
    ([b"a 1"], {"format": "nonsense"}, "speedscope"),
    (form(other=b"a 1"), {}, 'no part "profile"'),
    (form(profile=pprof(), prev_profile=pprof()), {}, "prev_profile"),
    (form(jfr=b"FLR", labels=b"\x0a\x05"), {}, '"labels" is malformed'),
    (cut_short(*form(profile=b"a 1\n" * 100)), {}, "cut short"),
])
def test_bad_file_is_refused_with_its_cause(server, service, upload, arguments, message):
    reply = server.ingest(service, *upload, **arguments)
    assert reply.status == 422 and message in reply.text, reply.text
    assert server.stored(service) == []


def test_java_agents_labels_are_put_on_the_samples(server, service):
    jfr = Chunk({"jdk.ExecutionSample": SAMPLE + ", spanName long, contextId long"})
    for time_, ids in enumerate([(0, 7), (3, 7), (0, 0), (0, 8), (0, 9)], 1000):
        jfr.event("ExecutionSample", time_, 0, 0, 0, *ids)
    labels = b"".join(
        [field(1, field(1, 7) + field(2, field(1, field(1, 1) + field(2, 2)))),
         field(1, field(1, 8) + field(2, field(1, field(1, 1) + field(2, 99))))]
        + [field(2, field(1, id) + field(2, text))
           for id, text in enumerate([b"user", "änn".encode(), b"GET /"], 1)])
    ok(server.ingest(service, *form(jfr=gzip.compress(bytes(jfr)), labels=gzip.compress(labels)),
                     format="jfr"))
    assert [labels for labels, in server.db.rows(
        "SELECT labels FROM prod.profiles, profile_samples(p) WHERE service = %s", service)] == [
        {"user": "änn"}, {"user": "änn", "spanName": "GET /"}, None, None, {"contextId": 9}]


def test_relabel_replaces_by_name_and_value(db):
    file = Pprof().named("f").sample([1], [1], ("k", "a"), ("z", "old"), ("other", "a"))
    file.sample([1], [2], ("k", "b")).sample([1], [4], ("k", 5))
    query = """SELECT labels FROM profile_samples(profile_relabel(profile_parse(%s), %s))
               ORDER BY weight"""
    mapping = {"k": {"a": {"z": "new", "k": "b"}, "5": {}}}
    assert [labels for labels, in db.rows(query, bytes(file), json.dumps(mapping))] == [
        {"k": "b", "z": "new", "other": "a"}, {"k": "b"}, None]
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match=r"\$\.k\.a"):
        db.rows(query, bytes(file), '{"k": {"a": 1}}')


def test_relabel_keeps_a_label_whose_value_is_an_object(db):
    labels = {"a": {"k": "x"}, "b": [{"c": 1}]}
    document = {"frames": [{"function": "f"}], "stacks": [[0]],
                "samples": [{"stack_id": 0, "elapsed_since_start_ns": 0, "k": "x", **labels}]}
    assert db.rows("SELECT labels FROM profile_samples(profile_relabel(%s::text::profile, %s))",
                   json.dumps(document), '{"k": {"x": {"z": 1}}}') == [({**labels, "z": 1},)]


# Push


def test_push_gives_a_row_for_each_sample(server, service):
    def delay(weight):
        return bytes(Pprof("delay/nanoseconds").named("main").sample([1], [weight]))

    body = (push_series({"service_name": service, "__name__": "block", "__delta__": "false",
                         "pod": "a"}, delay(1), gzip.compress(delay(2)), b"")
            + push_series({"service_name": service, "__name__": "network"}, pprof(3))
            + push_series({"service_name": service, "__name__": "mutex"}, delay(4)))
    reply = ok(server.post(PUSH, gzip.compress(body), {"Content-Encoding": "gzip"}))
    assert (reply.headers["Content-Type"], reply.body) == ("application/proto", b"")
    assert [(row.kind, row.tags, row.totals) for row in server.stored(service)] == [
        ("block", {"pod": "a"}, {"delay": 1}), ("block", {"pod": "a"}, {"delay": 2}),
        ("network", {}, {"cpu": 3}), ("mutex", {}, {"delay": 4})]


def test_push_in_json_takes_either_name_and_either_base64(server, service):
    file = pprof() + field(6, b"\xef\xbf\xbf" * 2 + b"???>>>")
    samples = [{"rawProfile": base64.b64encode(file).decode(), "ID": None},
               {"raw_profile": base64.urlsafe_b64encode(file).decode().rstrip("="), "other": 1}]
    assert {"-", "_"} & set(samples[1]["raw_profile"])
    reply = ok(server.post(PUSH, json.dumps({"series": [
        {"labels": [{"name": "service_name", "value": service}], "samples": samples}]}), JSON))
    assert (reply.headers["Content-Type"], json.loads(reply.body)) == ("application/json", {})
    assert [row.totals for row in server.stored(service)] == [{"cpu": 3}] * 2


@pytest.mark.parametrize("labels, agent, duration, expected", [
    ({"otel.scope.name": "com.grafana.alloy/pyroscope.ebpf"}, "Go", 0, (85, 15)),
    ({}, "Alloy/v1.8.0 (linux; helm)", 0, (85, 15)),
    ({}, "Alloy/v1.8.0 (linux; helm)", 14, (100, 14)),
    ({}, "pyroscope-rs", 0, (100, 0))])
def test_alloys_ebpf_profile_starts_an_interval_before_its_time(
        server, service, labels, agent, duration, expected):
    file = field(9, 100 * 10**9) + pprof() + field(10, duration * 10**9)
    ok(server.post(PUSH, push_series({"service_name": service, "__name__": "process_cpu", **labels},
                                     file), {"User-Agent": agent}))
    assert server.db.rows(
        """SELECT extract(epoch FROM at)::int AS at, coalesce(extract(epoch FROM duration), 0)::int
           FROM prod.profiles, profile_info(p) WHERE service = %s AND at = started_at""",
        service) == [expected]


@pytest.mark.parametrize("body, headers, status, message", [
    (push_series({}, pprof())[:-1], {}, 400, "cut short"),
    (push_series({}, b"\xff"), {}, 400, "invalid pprof input"),
    (push_series({"a": "\0"}, pprof()), {}, 400, "not valid UTF-8 text"),
    (push_series({"a": "x" * 9000, "b": "x" * 9000}, pprof()), {}, 413, "more than 16384 bytes"),
    (push_series({}, *[b"\x32\0"] * 10_001), {}, 413, "more than 10000 profiles"),
    (b"", {"Content-Type": "application/grpc"}, 415, "application/proto"),
    (push_series({"__name__": "x" * 257}, pprof()), {}, 400, "1 to 256 bytes"),
    (b"{", JSON, 400, "not JSON: line 1"),
    (b'{"Series": []}', JSON, 400, '"series" must be an array of objects'),
    (b'{"series": [1]}', JSON, 400, '"series" must be an array of objects'),
    (b'{"series": [{"labels": [{"name": 1}]}]}', JSON, 400, '"name" must be a string'),
    (b'{"series": [{"samples": [{"rawProfile": "?"}]}]}', JSON, 400, "in base64"),
    (b"[" + b"0," * 250_000 + b"0]", JSON, 413, "more than 250000 JSON values"),
], ids=range(13))
def test_push_refuses_so_that_alloy_does_not_retry(server, body, headers, status, message):
    reply = server.post(PUSH, body, headers)
    error = json.loads(reply.body)
    assert (reply.status, reply.headers["Content-Type"]) == (status, "application/json")
    assert error["code"] == "invalid_argument" and message in error["message"]
    assert server.stored("unknown_service") == []


# OTLP


def otlp(attributes, sample_type="samples/count"):
    file = Otlp()
    return bytes(file.resource(attributes, file.profile(sample_type, file.sample(["main"], [5]))))


def test_otlp_takes_service_and_tags_from_each_resource(server, service):
    file = Otlp()
    sample = file.sample(["main"], [5])
    file.resource(
        {"service.name": service, "service.version": "1.1", "process.pid": 7,
         "process.environment_variable.KEY": "secret"},
        file.profile("cpu/ns", sample), file.profile("alloc_space/By", sample))
    file.resource({"process.executable.name": service}, file.profile("samples/count", sample))
    reply = ok(server.post(OTLP, gzip.compress(bytes(file)), {"Content-Encoding": "gzip"}))
    assert (reply.headers["Content-Type"], reply.body) == ("application/x-protobuf", b"")
    tags = {"service.name": service, "release": "1.1", "process.pid": "7"}
    assert server.stored(service) == [
        ("cpu", tags, OTLP_START / 1e9, {"cpu": 5}),
        ("heap", tags, OTLP_START / 1e9, {"alloc_space": 5}),
        ("cpu", {"process.executable.name": service}, OTLP_START / 1e9, {"samples": 5})]
    ok(server.post(OTLP, b""))


@pytest.mark.parametrize("body, status, message", [
    (otlp({})[:-1], 400, b"invalid otlp input"),
    (otlp({f"t{i}": i for i in range(129)}), 413, b"number of tags exceeds the limit of 128"),
    (otlp({"service.name": "x" * 257}), 413, b"name exceeds the limit of 256"),
    (otlp({"a": "x" * 16384}), 413, b"tags exceeds the limit of 16384"),
], ids=range(4))
def test_otlp_refuses_with_a_status_message(server, body, status, message):
    reply = server.post(OTLP, body)
    assert (reply.status, reply.headers["Content-Type"]) == (status, "application/x-protobuf")
    text = reply.body[2 if len(reply.body) < 130 else 3:]
    assert message in text and reply.body == field(2, text)
    assert server.stored("unknown_service") == []


def test_otlp_in_json_is_told_what_to_send(server):
    reply = server.post(OTLP, b"{}", {"Content-Type": "application/json"})
    assert reply.status == 415 and "x-protobuf" in json.loads(reply.body)["message"]


def test_otlp_sample_types_of_one_name_stay_apart(db):
    file = Otlp()
    profiles = [file.profile(f"{name}/count", file.sample(["f"], [weight]))
                for name, weight in [("a_3", 1), ("a", 2), ("a", 4)]]
    file.resource({}, *profiles, scope={"pprof.scope.sample_type_order": [0, 1, 2]})
    assert db.rows("SELECT name, total FROM profile_metrics(profile_parse(%s)) ORDER BY total",
                   bytes(file)) == [("a_3", 1), ("a", 2), ("a_3_3", 4)]


def test_other_methods_and_paths_take_nothing(server):
    assert server.get("/ingest").status == 405
    assert server.post("/v1/traces", b"x").status == 404


@pytest.mark.parametrize("suffix, kind, metric", [
    ("wall", "wall", "samples"), ("bytes", "heap", "bytes")])
def test_folded_stacks_that_are_valid_protobuf_are_not_taken_for_pprof(
        server, service, suffix, kind, metric):
    """The last two bytes are a number in the field of pprof's strings."""
    assert server.ingest(f"{service}.{suffix}", b"m;w 50\n", **{"from": 10**9}).status == 200
    assert [(row.kind, row.totals) for row in server.stored(service)] == [(kind, {metric: 50})]
