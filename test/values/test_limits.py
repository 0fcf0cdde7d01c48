"""Each limit in docs/reference/limits.md, on a server whose processes have limited memory."""

import gzip
import json
import os
from pathlib import Path

import psycopg
import pytest

import jfr_files
from database import connect
from every_function import CALLS, digest_query
from peak_memory import peak_megabytes
from pprof_files import Pprof, field
from stored_files import comb
from throwaway import Server

MB = 1 << 20
DEPTH = 16384
PARSE = "SELECT profile_total(profile_parse(%s::bytea))"


@pytest.fixture(scope="module")
def server():
    settings = {"shared_buffers": "16MB", "jit": "off", "statement_timeout": "5min",
                "profile.assumed_file_size": "4MB"}  # test_small_files.py has the lower limits
    cap = ["prlimit", f"--as={6 << 30}"]
    with Server(Path(os.environ["THROWAWAY_BINDIR"]), settings, cap) as capped:
        capped.create()
        yield capped


@pytest.fixture
def db(server):
    with connect(server.dsn) as connection:
        yield connection


def refuses(db, what, limit, query, *parameters, megabytes=100):
    with pytest.raises(psycopg.errors.ProgramLimitExceeded) as error:
        db.execute(query, parameters or None)
    assert error.value.diag.message_primary == f"{what} exceeds the limit of {limit}"
    assert peak_megabytes(db) < megabytes


def sentry(depth=1, frame={}, sample={}, thread={}, **meta):
    return json.dumps({**meta, "profile": {
        "frames": [{"function": "f", **frame}], "stacks": [[0] * depth],
        "samples": [{"stack_id": 0, "thread_id": "1", "elapsed_since_start_ns": 0, **sample}],
        "thread_metadata": {"1": thread}}}).encode()


def v8(depth, name):
    return {"samples": [depth], "timeDeltas": [1], "startTime": 0, "nodes": [
        {"id": n, "callFrame": {"functionName": name}, "children": [n + 1][: depth - n]}
        for n in range(1, depth + 1)]}


def jfr(depth, name):
    chunk = jfr_files.Chunk()
    stack = chunk.stack(*[(chunk.method("libc.so", name, "()L;"), 0)] * depth)
    return bytes(chunk.event("ExecutionSample", 2000, 0, stack, 0))


def speedscope(name, **profile):
    return json.dumps({"shared": {"frames": [{"name": name}]},
                       "profiles": [{"unit": "none", **profile}]}).encode()


# Each makes a file with one sample, of this many frames that have this name.
ONE_STACK = {
    "sentry": lambda depth, name: sentry(depth, {"function": name}),
    "envelope": lambda depth, name: b'{}\n{"type":"profile"}\n' + sentry(depth, {"function": name}),
    "cpuprofile": lambda depth, name: json.dumps(v8(depth, name)).encode(),
    "chrome_trace": lambda depth, name: json.dumps([
        {"name": "CpuProfile", "ph": "I", "pid": 1, "tid": 1, "ts": 1,
         "args": {"data": {"cpuProfile": v8(depth, name)}}}]).encode(),
    "perf": lambda depth, name: ("app 1 1.0: cycles:\n" + f"\t1 {name} (app)\n" * depth).encode(),
    "folded": lambda depth, name: (";".join([name] * depth) + " 1").encode(),
    "pprof": lambda depth, name: bytes(Pprof().named(name).sample([1] * depth, [1])),
    "sampled": lambda depth, name: speedscope(
        name, type="sampled", samples=[[0] * depth], weights=[1]),
    "evented": lambda depth, name: speedscope(name, type="evented", events=[
        {"type": type, "frame": 0, "at": at} for at, type in enumerate("OC") for _ in range(depth)
    ]),
    "jfr": jfr,
}
STACK = "SELECT stack FROM profile_stacks(profile_parse(%s::bytea))"


@pytest.mark.parametrize("make", ONE_STACK.values(), ids=ONE_STACK)
def test_depth_and_name_in_each_reader(db, make):
    assert db.value(STACK, make(DEPTH, "f")) == ["f"] * DEPTH
    refuses(db, "stack depth", DEPTH, PARSE, make(DEPTH + 1, "f"))
    assert db.value(STACK, make(1, "x" * 65536)) == ["x" * 65536]
    refuses(db, "length in bytes of a name or path", 65536, PARSE, make(1, "x" * 65537))


def test_depth_and_name_in_sql(db):
    agg = "SELECT profile_total(profile_agg(array_fill(repeat('é', %s), ARRAY[%s::int])))"
    assert db.value(agg, 1, DEPTH) == db.value(agg, 32768, 1) == 1
    refuses(db, "stack depth", DEPTH, agg, 1, DEPTH + 1)
    refuses(db, "stack depth", DEPTH, "SELECT profile_tag_root(%s, 'thread')", comb(DEPTH, 1))
    name = "length in bytes of a name or path", 65536
    refuses(db, *name, agg, 32769, 1)
    refuses(db, *name, "SELECT profile_rename(%s, 'f', repeat('x', 65537))", comb(3, 1))


@pytest.mark.parametrize("part, key", [
    ("frame", "filename"), ("frame", "abs_path"), ("frame", "module"),
    ("sample", "thread_id"), ("sample", "trace_id"), ("thread", "name")])
def test_paths_and_ids(db, part, key):
    assert db.value("SELECT p::text::profile = p FROM profile_parse(%s::bytea) AS p",
                    sentry(**{part: {key: "x" * 65536}}))
    refuses(db, "length in bytes of a name or path", 65536, PARSE,
            sentry(**{part: {key: "x" * 65537}}))


def test_the_deepest_stacks_work_in_every_function(db):
    db.execute("SET max_stack_depth = '100kB'")
    db.execute("CREATE TEMP TABLE t AS SELECT %s::profile AS p", [comb(DEPTH, 2, rounds=2)])
    for call in CALLS:
        # The thread would be one frame too many, and the value has no start or trace ids.
        if "'thread')" not in call and "during =>" not in call:
            rows, _ = db.rows(digest_query(call, "t"))[0]
            assert rows > 0 or call in ("profile_traces(p)", "profile_unnamed(p)")

    deepest = "SELECT max(depth), sum(self) FROM t, flamegraph(p, %s, inverted => %s)"
    assert db.rows(deepest, "left_heavy", False) == [(DEPTH, 4)]
    assert db.rows(deepest, "alphabetical", True) == [(DEPTH, 4)]
    assert db.rows(deepest, "call_order", False) == [(DEPTH + 1, 4)]
    assert db.rows("SELECT self, total FROM t, profile_top(p)") == [(4, 4)]
    for export in "folded(p)", "pprof(p)", "speedscope(p)::text", "json(p)::text":
        assert db.rows(f"SELECT s.* FROM t, profile_stacks(profile_parse(profile_to_{export})) s"
                       ) == [(["f"] * DEPTH, 4)]


@pytest.mark.parametrize("document", [
    sentry(x="?"), sentry(frame={"x": "?"}), sentry(thread={"x": "?"}), sentry(sample={"x": "?"}),
    sentry(sample={"$labels": {"stack_id": "?"}}),
], ids=["meta", "frame", "thread", "sample", "labels"])
def test_json_nesting(db, document):
    def nested(depth):
        """Free-form JSON counts from the object that holds it."""
        return document.replace(b'"?"', b"[" * (depth - 1) + b"]" * (depth - 1))

    assert db.value("""SELECT p::text::profile = p AND p::jsonb::profile = p
                       FROM profile_parse(%s::bytea) AS p""", nested(2048))
    for depth in 2049, 1000000:
        refuses(db, "JSON nesting depth", 2048, PARSE, nested(depth))


def test_size_after_gunzip(db):
    bomb = gzip.compress(b" " * MB) * 4000
    refuses(db, "size in bytes of the input", 512 * MB, PARSE, bomb, megabytes=700)


def test_samples(db):
    refuses(db, "number of samples", 50000000,
            "SELECT profile_concat(%s) FROM generate_series(1, 501)", comb(3, 1, rounds=100000))


def test_metrics(db):
    most = comb(3, 1, metrics=256)
    assert db.value("SELECT count(*) FROM profile_metrics(%s::profile::text::profile)", most) == 256
    refuses(db, "number of metrics", 256,
            "SELECT profile_add(%s, profile_parse(%s::bytea))", most, sentry())


@pytest.mark.parametrize("call, what", [
    ("flamegraph(%s, group_by => 'line', inverted => true)", "frames in the inverted stacks"),
    ("profile_tag_root(%s, 'thread')", "frames in the tagged stacks"),
    ("profile_to_pprof(%s)", "frames in the exported stacks"),
    ("profile_to_speedscope(%s)", "frames in the exported stacks"),
])
def test_frames_spelled_out(db, call, what):
    refuses(db, f"number of {what}", 50000000, f"SELECT {call}", comb(10000, 5001))


def test_a_picture_inverts_only_the_stacks_that_it_shows(db):
    svg = db.value("SELECT flamegraph_svg(%s, group_by => 'line', inverted => true)",
                   comb(10000, 5001))
    assert "5,001" in svg and svg.rstrip().endswith("</svg>")


def test_frames_spelled_out_by_name(db):
    refuses(db, "number of frames in the exported stacks", 50000000, """
            SELECT profile_to_folded(profile_parse(%s::bytea))""", json.dumps({
                "samples": list(range(10001)), "timeDeltas": [1] * 10001,
                "nodes": v8(10000, "f")["nodes"]}).encode())


def test_boxes_in_call_order(db):
    document = {"frames": [{"function": "a"}, {"function": "b"}],
                "stacks": [[0] * 10000, [1] * 10000],
                "samples": [{"stack_id": n % 2, "elapsed_since_start_ns": n} for n in range(5000)]}
    refuses(db, "number of boxes in call order", 50000000,
            "SELECT flamegraph(%s, 'call_order')", json.dumps(document))


def test_size_of_an_export(db):
    refuses(db, "size in bytes of the JSON", 512 * MB,
            "SELECT profile_to_json(%s)", comb(DEPTH, DEPTH + 1))
    refuses(db, "size in bytes of the exported file", 512 * MB,
            "SELECT profile_to_folded(%s)", comb(DEPTH, 1, name=b"x" * 65536), megabytes=700)


def test_size_of_an_array(db):
    refuses(db, "size in bytes of an array of rows", 512 * MB,
            "SELECT flamegraph_agg(%s)", comb(DEPTH, 1, name=b"x" * 65536), megabytes=700)


@pytest.mark.parametrize("call", ["profile_stacks", "profile_samples"])
def test_size_of_a_stack(db, call):
    assert db.value(f"SELECT cardinality(stack) FROM {call}(%s)",
                    comb(1023, 1, name=b"x" * 65536)) == 1023
    for query in f"SELECT {call}(%s)", f"SELECT * FROM {call}(%s)":
        refuses(db, "size in bytes of a stack's names", 64 * MB, query,
                comb(DEPTH, 1, name=b"x" * 65536), megabytes=400)


@pytest.mark.parametrize("call, shape", [
    ("profile_samples(%s)", (250, 1, 1000)),
    ("flamegraph(%s, group_by => 'line')", (3, 140000)),
    ("profile_top(%s, group_by => 'line')", (3, 140000)),
    ("profile_frames(%s)", (3, 140000)),
], ids=lambda value: value.split("(")[0] if isinstance(value, str) else "")
def test_size_of_a_set(db, call, shape):
    value = comb(*shape)
    call %= "profile_rename(%s, 'f', repeat('x', 65536))"
    db.execute("SET temp_file_limit = '100MB'")
    refuses(db, "size in bytes of a set of rows", 8192 * MB,
            f"SELECT * FROM {call} LIMIT 1", value, megabytes=200)
    db.execute("SET temp_file_limit = 0")
    assert db.value(f"SELECT count(*) FROM (SELECT {call} LIMIT 3) AS few", value) == 3
    assert peak_megabytes(db) < 200


def test_a_set_that_was_measured_is_whole(db):
    assert db.rows("SELECT count(*), sum(cardinality(stack)) FROM profile_samples(%s)",
                   comb(16, 2, rounds=25, name=b"x" * 65536)) == [(50, 800)]


def test_rows_on_demand_are_not_kept(db):
    assert db.value("SELECT count(*) FROM (SELECT profile_samples(%s)) AS samples",
                    comb(16, 1, rounds=500, name=b"x" * 65536)) == 500
    assert peak_megabytes(db) < 100


@pytest.mark.parametrize("meta", ["'x', big", "'x', big, 'n', n", "'x', big, 'k' || n % 2, big"],
                         ids=["the same", "one differs", "another is large"])
def test_concatenating_keeps_one_copy_of_the_metadata(db, meta):
    assert db.value(f"""
        SELECT length(profile_meta(profile_concat(
            profile_in(%s::jsonb || jsonb_build_object({meta.replace("%", "%%")})))) ->> 'x')
        FROM generate_series(1, 400) AS n, repeat('x', 200000) AS big""",
                    sentry().decode()) == 200000
    assert peak_megabytes(db) < 100


def test_comparing_frees_what_it_fetches(db):
    db.execute("""
        CREATE TEMP TABLE t AS SELECT profile_in(%s::jsonb || jsonb_build_object('x', noise)) AS p
        FROM (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 5000) n) AS s (noise)""",
               [sentry().decode()])
    assert db.value("SELECT count(DISTINCT p) FROM t, generate_series(1, 1000)") == 1
    assert peak_megabytes(db) < 100


def test_renaming_keeps_one_copy_of_a_name(db):
    assert db.value("""SELECT (profile_info(profile_rename(profile_agg(ARRAY[n::text]),
                                                           '^.+', repeat('x', 65536)))).frames
                       FROM generate_series(1, 5000) AS n""") == 1
    assert peak_megabytes(db) < 100


def test_sums_and_times(db):
    total = "SELECT profile_total(profile_agg('{f}', w)) FROM unnest(%s::bigint[]) AS w"
    assert db.value(total, [2**62, 2**62 - 1]) == 2**63 - 1
    for weights in [2**62, 2**62], [2**62, -(2**62)], [-(2**63)]:
        with pytest.raises(psycopg.errors.NumericValueOutOfRange):
            db.value(total, weights)

    merged = "SELECT profile_merge(profile_parse(%s::bytea)) FROM generate_series(1, %s)"
    century = sentry(sample={"elapsed_since_start_ns": 100 * 365 * 86400 * 10**9})
    db.value(merged, century, 2)
    with pytest.raises(psycopg.errors.NumericValueOutOfRange):
        db.value(merged, century, 3)

    for year in 1824, 2115:
        assert db.value(PARSE, sentry(timestamp=f"{year}-01-01T00:00:00Z")) == 1
    for year in 1823, 2117:
        with pytest.raises(psycopg.DataError, match="between the years 1824 and 2116"):
            db.value(PARSE, sentry(timestamp=f"{year}-01-01T00:00:00Z"))


@pytest.mark.slow
def test_nodes(db):
    refuses(db, "number of call-tree nodes", 50000000, """
        SELECT profile_merge(profile_rename(%s, 'f', n::text)) FROM generate_series(1, 3100) AS n
        """, comb(DEPTH, 1), megabytes=2000)


@pytest.mark.slow
def test_frames(db):
    file = Pprof().function(1, "f")
    for id in range(1, 5002):
        file.add(4, field(1, id) + field(4, field(1, 1)) * 10000)
    refuses(db, "number of frames", 50000000, PARSE, gzip.compress(bytes(file), 1), megabytes=2000)


@pytest.mark.slow
def test_weights(db):
    refuses(db, "number of weights", 200000000, "SELECT profile_add(%s, %s)",
            comb(3, 800000), comb(3, 1, metrics=256), megabytes=3000)


@pytest.mark.slow
def test_size_of_a_jsonb(db):
    refuses(db, "size in bytes of the jsonb", 256 * MB - 1,
            "SELECT profile_to_jsonb(%s)", comb(16000, 3000), megabytes=3000)


@pytest.mark.slow
def test_elements_of_a_jsonb(db):
    document = sentry(x="?").replace(b'"?"', b"[" + b"null," * (1 << 24) + b"null]")
    refuses(db, "number of elements in a jsonb array", 1 << 24,
            "SELECT profile_meta(profile_parse(%s::bytea))", gzip.compress(document, 1),
            megabytes=2000)


@pytest.mark.slow
def test_a_parallel_concatenation_of_more_than_a_message_holds(db):
    db.execute("""
        CREATE TABLE one AS SELECT profile_in(%s::jsonb || jsonb_build_object('x', noise)) AS p
        FROM (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 65536) n) AS s (noise)""",
               [sentry().decode()])
    db.execute("""
        CREATE FUNCTION the_one(int) RETURNS profile STABLE PARALLEL SAFE RETURN (TABLE one);
        CREATE TABLE many AS SELECT generate_series(1, 2200) AS n;
        SET parallel_leader_participation = off;
        SET min_parallel_table_scan_size = 0; SET parallel_setup_cost = 0;
        ALTER TABLE many SET (parallel_workers = 2); ANALYZE many""")

    # One of the two workers gets at least half.
    assert db.value("SELECT pg_column_size(p) * 1100::bigint FROM one") > 1 << 30
    query = "SELECT (profile_info(profile_concat(the_one(n)))).threads FROM many"
    assert "Partial Aggregate" in str(db.rows(f"EXPLAIN {query}"))
    assert db.value(query) == 2200


@pytest.mark.slow
def test_stored_size(db):
    refuses(db, "size in bytes of a profile", 700 * MB, """
        WITH noise AS (
          SELECT k, string_agg(chr(1 + floor(random() * 127)::int), '') AS block
          FROM generate_series(0, 99) AS k, generate_series(1, 65000) GROUP BY k)
        SELECT profile_agg(ARRAY[to_char(n, '00000') || block])
        FROM generate_series(1, 13200) AS n JOIN noise ON k = n % 100""", megabytes=3000)


@pytest.mark.slow
def test_the_base64_of_the_largest_value_is_decoded(db):
    """Making a real one would take minutes, so it is enough that its header is reached."""
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="format version 0"):
        db.execute("""SELECT profile_in('{"$stored":"' || repeat(repeat('A', 1024), %s) || '"}')""",
                   [700 * 1024 * 4 // 3])
