"""What a file is taken for, and what is said of one that is not read."""

import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile
import zlib

import psycopg
import pytest

import pprof_files
from notices import parse_notices
from pprof_files import field

SENTRY = {"frames": [{"function": "a"}], "stacks": [[0]],
          "samples": [{"stack_id": 0, "thread_id": 1, "elapsed_since_start_ns": 0}]}
V8 = {"nodes": [{"id": 1, "callFrame": {"functionName": "b"}}], "samples": [1], "timeDeltas": [1]}


def archive(kind):
    out = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(out, "w") as file:
            file.writestr("a.folded", "a;b 1\n")
    else:
        with tarfile.open(fileobj=out, mode="w:gz") as file:
            file.addfile(tarfile.TarInfo("a.folded"))
    return out.getvalue()


def as_bytes(data):
    if isinstance(data, bytes):
        return data
    return (data if isinstance(data, str) else json.dumps(data, indent=1)).encode()


FOREIGN = [
    ("a zip archive", archive("zip")),
    ("a tar archive", archive("tar")),
    ("with xz", lzma.compress(b"a;b 1")),
    ("with zlib", zlib.compress(b"a;b 1")),
    ("with zlib", zlib.compress(b"a;b 1", 1)),
    ("with zlib", zlib.compress(b"a;b 1", 9)),
    ("a trace of Perfetto", field(1, field(8, 10**12) + field(10, 1)) * 5),
    ("a trace of Perfetto", field(1, field(2, field(1, 200)) + field(10, 1)) * 5),
    ("bpftrace", "Attaching 1 probe...\n\n@[\n    read+12\n    main+3\n]: 12\n"),
    ("Scalene", {"elapsed_time_sec": 1.5, "max_footprint_mb": 9, "samples": [], "stacks": []}),
    ("pyinstrument", {"frame_records": [[["main\0a.py\0" "1"], 0.001]], "duration": 1}),
    ("a Go profile in text", "goroutine profile: total 2\n2 @ 0x401000 0x402000\n"),
    ("a Go profile in text", "--- mutex:\ncycles/second=2400000000\nsampling period=1\n"),
    ("Go's goroutines", "goroutine 1 [running]:\nmain.main()\n\t/src/main.go:9 +0x10\n"),
    ("a heap profile", "heap profile: 1: 32 [1: 32] @ heap/1048576\n1: 32 [1: 32] @ 0x1\n"),
    ("callgrind", "# callgrind format\nversion: 1\nevents: Ir\nfn=main\n16 20\n"),
    ("callgrind", "version: 1\ncreator: xdebug 3.2.0\ncmd: a.php\n\nevents: Time Memory\n"),
    ("callgrind", "version: 1\r\ncreator: xdebug 3.2.0\r\n"),
    ("callgrind", "events: Cycles\nfl=a.c\nfn=main\n15 90\n"),
    ("Git LFS", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"),
    ("several pprof files", gzip.compress(bytes(pprof_files.everything())) * 2),
    ("several pprof files", bytes(pprof_files.Pprof().named("a").sample([1], [1]))
     + bytes(pprof_files.Pprof("cpu/nanoseconds"))),
    ("stackprof", {"version": 1.2, "mode": "cpu", "samples": 1,
                   "frames": {"1": {"name": "a", "total_samples": 1}}}),
    ("stackprof", {"mode": "wall", "frames": {"1": {"name": "a"}}, "raw": [1, 1, 1]}),
    ("stackprof", {"frames": {"1": {"name": "a"}}, "raw": [1, 1, 1], "raw_timestamp_deltas": [9]}),
    ("raw dump of perf", "\n0x2b8@perf.data [0x38]: event: 79\n.\n. ... raw event\n"),
    ("perf stat", "CPU   THREAD             VAL             ENA             RUN\n -1 7 1 2 3\n"),
    ("JS Self-Profiling", {"frames": [{"name": "a"}], "resources": [],
                           "samples": [{"stackId": 0}], "stacks": [{"frameId": 0}]}),
    ("GHC", {"program": "a", "cost_centres": [], "profile": {"id": 1, "children": []}}),
    ("heap snapshot", {"snapshot": {"meta": {"node_fields": []}}, "nodes": [9, 1], "samples": []}),
    ("OTLP in JSON", {"resourceProfiles": [], "dictionary": {}}),
    ("Perfetto", b'{}\n{"type":"profile_chunk","content_type":"application/x-perfetto-trace",'
                 b'"meta_length":2,"length":4}\n{}\n\xff'),
]


@pytest.mark.parametrize("what, data", FOREIGN, ids=[what for what, _ in FOREIGN])
def test_a_foreign_file_is_named(db, what, data):
    with pytest.raises(psycopg.errors.FeatureNotSupported, match=what) as error:
        db.execute("SELECT profile_parse(%s)", [as_bytes(data)])
    assert error.value.diag.message_hint


@pytest.mark.parametrize("data", [
    '{"type":"header","rate":100}\n{"type":"sample"}\n{"type":"sample"}\n',
    '{"event_id":1,"type":"event"}\n' * 3,
    '{"rate":100}\n{"type":"sample"}\n{"type":"sample"}\n',
    {"nodes": [{"id": "a"}], "links": []},
    {"head": {"vars": []}, "results": {}},
    {"profile": {"shards": []}, "took": 3},
    {"profile": "default", "region": "eu"},
    {"profiles": [{"name": "default"}], "version": 1},
    {"frames": {"hero.png": {"x": 1}}, "meta": {}},
    {"shared": {"react": {}}, "name": "app"},
    {"elapsed_time_sec": 60, "frame_records": [1, 2]},
    [{"Plan": {}}],
    "Listening on port 8080\nready\nstopped\n",
    "Please note:\n\nThe examples are elsewhere.\n",
    "a;b 1".encode("utf-16-le"),
], ids=repr)
def test_a_file_that_only_fails_a_guess_is_not_recognized(db, data):
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match="could not recognize"):
        db.execute("SELECT profile_parse(%s)", [as_bytes(data)])


def test_compressed_bytes_without_a_signature_are_not_recognized(db):
    rng = random.Random(1)
    for _ in range(1000):
        with pytest.raises(psycopg.errors.InvalidTextRepresentation, match="brotli"):
            db.execute("SELECT profile_parse(%s)", [rng.randbytes(600)])


def test_json_lines_with_types_are_no_envelope_by_name_either(db):
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match="header of an item"):
        db.execute("SELECT profile_parse(%s, 'envelope')", ['{"type":"a"}\n' * 3])


@pytest.mark.parametrize("key, value", [
    ("head", "abc123"), ("head", {"callFrame": {}}), ("nodes", V8["nodes"]), ("libs", []),
    ("meta", {"interval": 1}), ("gc_samples", 1), ("shared", {"frames": []}), ("type", "profile"),
    ("timeDeltas", []), ("traceEvents", []), ("profiles", [{"type": "sampled"}])])
def test_a_sentry_document_may_have_any_other_key(db, key, value):
    assert db.rows("""SELECT format, profile_parse(profile_to_json(p)::text) = p AS same
                      FROM profile_parse(%s::text) p, profile_info(p)""",
                   json.dumps({key: value, "profile": SENTRY})) == [("sentry", True)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_each_line_of_json_lines_is_a_row(db, end):
    data = f"\ufeff{json.dumps(SENTRY)}{end}{end}{json.dumps(V8)}{end}".encode()
    assert db.rows("""SELECT format, profile_to_folded(p), tags
                      FROM profile_parse_all(%s), profile_info(p)""", gzip.compress(data)) == [
        ("sentry", "a 1\n", {}), ("cpuprofile", "b 1\n", {})]
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match="line 3 of the file"):
        db.execute("SELECT profile_parse_all(%s, 'sentry')", [data])


def test_json_lines_get_one_notice(db):
    lines = [{**V8, "samples": [9]}, V8, {**V8, "samples": [8, 9], "timeDeltas": [1, 1]},
             {"nodes": [{"id": 1, "hitCount": 3}], "samples": []}]
    assert parse_notices(db, "\n".join(map(json.dumps, lines)), "profile_parse_all") == [
        "cpuprofile input: gave an empty stack to 3 samples whose node is not defined; "
        'passed over the "hitCount" of 1 node beside an empty "samples"']


def test_each_profile_of_an_envelope_is_a_row(db):
    item = f'\n{{"type":"profile"}}\n{json.dumps(SENTRY)}'
    query = "SELECT format, profile_total(p) FROM profile_parse_all(%s), profile_info(p)"
    event = '{}\n{"type":"event"}\n{}'
    assert db.rows(query, (event + item * 2).encode()) == [("envelope", 1)] * 2
    assert db.rows(query, event.encode()) == []


def test_another_file_is_one_row(db):
    assert db.rows("SELECT p = profile_parse('a 1') AS same, tags FROM profile_parse_all('a 1')"
                   ) == [(True, {})]
