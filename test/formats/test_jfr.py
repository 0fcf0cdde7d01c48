"""The JFR reader, on chunks built here and on real recordings, with `jfr print` as judge."""

import gzip
import json
import re
import struct
import subprocess
from datetime import datetime, timedelta, timezone

import psycopg
import pytest

from jfr_files import EVENT, SAMPLE, START, Chunk, encode, everything, record
from notices import parse_notices
from paths import FIXTURES
from tools import require_tool

P = "profile_parse(%s::bytea)"


def stacks(db, file, metric=None):
    rows = db.rows(f"SELECT * FROM profile_stacks({P}, %s)", bytes(file), metric)
    return {";".join(stack): weight for stack, weight in rows}


def totals(db, file):
    return dict(db.rows(f"SELECT name, total FROM profile_metrics({P})", bytes(file)))


def samples(db, file, metric=None):
    return db.rows(f"""SELECT thread_id, thread_name, offset_ns, weight, labels
                       FROM profile_samples({P}, %s) WHERE weight <> 0""", bytes(file), metric)


def one_sample(chunk, method):
    return chunk.event("ExecutionSample", 1000, 0, chunk.stack((method, 1)), 0)


def test_events_become_metrics(db):
    chunk = everything(frequency=2 * 10**9)
    assert totals(db, chunk) == {
        "samples": 2, "native_samples": 1, "wall_samples": 9, "alloc_bytes": 4096,
        "alloc_samples": 1, "lock_time": 250, "lock_samples": 1}
    assert stacks(db, chunk) == {
        "com.example.App.run;java.util.HashMap.get": 1, "com.example.App.run;read": 1}
    assert db.rows(f"SELECT name, line, module FROM profile_frames({P}) ORDER BY 1, 2",
                   bytes(chunk)) == [
        ("com.example.App.run", 10, "com.example"), ("com.example.App.run", None, "com.example"),
        ("java.util.HashMap.get", 556, "java.util"), ("read", None, "libc.so.6")]
    assert samples(db, chunk) == [("77", "main", 500, 1, None), ("77", "main", 1000, 1, None)]
    assert samples(db, chunk, "wall_samples")[0].labels == {"state": "STATE_SLEEPING"}
    assert samples(db, chunk, "lock_time")[0].labels == {"class": "a.Lock"}
    assert db.value(f"SELECT profile_meta({P})", bytes(chunk)) == {
        "chunks": 1, "jvm_name": "VM", "jvm_version": "17", "pid": 42}
    assert db.value(f"SELECT p::text::profile = p FROM {P} AS p", bytes(chunk))


def test_each_chunk_has_its_own_types_pools_and_clock(db):
    second = Chunk(start=START + 5 * 10**9, first_id=300)
    second.header["version"] = (2, 0)
    file = bytes(everything()) + bytes(one_sample(second, second.method("B", "b")))
    assert stacks(db, file)["B.b"] == 1 and totals(db, file)["samples"] == 3
    assert sorted(s.offset_ns for s in samples(db, file)) == [1000, 2000, 5 * 10**9]
    assert db.rows(f"SELECT started_at, duration, profiles, has_timeline FROM profile_info({P})",
                   gzip.compress(file)) == [
        (datetime.fromtimestamp(START // 10**9, timezone.utc), timedelta(seconds=2), 1, True)]
    assert db.value(f"SELECT p::text::profile = p FROM {P} AS p", file)


def test_default_is_the_first_metric_that_is_not_empty(db):
    chunk = everything()
    for default in "samples samples native_samples wall_samples alloc_bytes lock_time".split():
        del chunk.events[0]
        assert db.value(f"SELECT name FROM profile_metrics({P}) WHERE is_default",
                        bytes(chunk)) == default
    assert totals(db, Chunk()) == {"samples": 0}


def test_allocations_are_not_counted_twice(db):
    chunk = everything().event("ObjectAllocationInNewTLAB", 1000, 1, 1, 1, 5000)
    assert totals(db, chunk)["alloc_bytes"] == 5000


def test_unknown_types_and_fields_are_passed_over(db):
    chunk = Chunk({
        "new.Inner": "f float, d double, names String[]",
        "new.Event": "inner Inner",
        "jdk.ExecutionSample": "extra Inner[], keys *Inner[], " + EVENT})
    inner = (struct.pack(">fd", 1, 2), ["a", b"\0", b"\1", (4, [300, 65]), (2, 9)])
    chunk.event("Event", inner).events.append(record(5000, b"\xff" * 20))
    chunk.event("ExecutionSample", [inner, inner], [chunk.constant("Inner", inner)],
                1000, 0, chunk.stack((chunk.method("A", "a"), 1)))
    assert stacks(db, chunk) == {"A.a": 1}


@pytest.mark.parametrize("string, expected", [
    (encode("é𝑥"), "é𝑥"),
    (encode(3, 10, b"a\xed\xa0\xb5\xed\xb1\xa5\xc0\x80b"), "a𝑥\ufffdb"),
    (encode(3, 6, b"\xed\xa0\xb5a\xff\xe2"), "\ufffda\ufffd\ufffd"),
    (encode(4, [0xE9, 0xD835, 0xDC65, 0xD835, 0x41, 0, 0xDC65]), "é𝑥\ufffdA\ufffd\ufffd"),
    (encode(5, 4, b"caf\xe9"), "café"),
    (encode(2, 1), "pooled"),
    (encode(1), "(anonymous)"),
    (encode(0), "(anonymous)"),
])
def test_string_encodings(db, string, expected):
    chunk = Chunk()
    chunk.constant("String", "pooled")
    assert stacks(db, one_sample(chunk, chunk.method("", string))) == {expected: 1}


@pytest.mark.parametrize("name, package", [
    ("Main", None), ("a/b/C$$Lambda$1.0x7f", "a.b"), ("a.b.C+0x7f/12", "a.b")])
def test_package_is_the_module(db, name, package):
    chunk = Chunk()
    one_sample(chunk, chunk.method(name, "m"))
    assert db.value(f"SELECT module FROM profile_frames({P})", bytes(chunk)) == package


@pytest.mark.parametrize("written, name", [
    ("a/B$$Lambda$251+0x00007f3ef818b6e8/402405659", "a.B$$Lambda"),  # JDK 17
    ("a/B$$Lambda+0x00007f3ef818b6e8/402405659", "a.B$$Lambda"),  # JDK 21
    ("a/B$$Lambda$39.0x00007f62a8090a30", "a.B$$Lambda"),  # async-profiler
    ("a/B$$Lambda/0x000000003f042a10", "a.B$$Lambda"),
    ("a/B$$Lambda$7/1831932724", "a.B$$Lambda"),  # JDK 11
    ("java/lang/invoke/LambdaForm$MH/1831932724", "java.lang.invoke.LambdaForm$MH"),
    ("Hidden+0x0000000800c01000/12", "Hidden"),
    ("[La/B$$Lambda$3.0x0000000800c01000;", "[La.B$$Lambda;"),
    ("jdk/proxy2/$Proxy17", "jdk.proxy.$Proxy"),
    ("sun/reflect/GeneratedMethodAccessor31", "sun.reflect.GeneratedMethodAccessor"),
    ("a/B$$EnhancerBySpringCGLIB$$9f3a01bc", "a.B$$EnhancerBySpringCGLIB"),
    *[(name, name) for name in ("a.B$1", "a.b.1", "a.Base64", "a.B$Proxy2", "a.0x1f.B")],
])
def test_class_names_hold_nothing_of_the_run(db, written, name):
    chunk = Chunk()
    stack = chunk.stack((chunk.method(written, "lambda$run$0"), 1))
    chunk.event("ObjectAllocationSample", 1000, 0, stack, chunk.java_class(written), 8)
    assert stacks(db, chunk) == {f"{name}.lambda$run$0": 8}
    assert samples(db, chunk)[0].labels == {"class": name}


def with_states(states, types=None):
    chunk = Chunk(types)
    for state, count in states.items():
        key = chunk.constant("ThreadState", f"STATE_{state}")
        for _ in range(count):
            chunk.event("ExecutionSample", 1000, 0, 0, key)
    return chunk


@pytest.mark.parametrize("chunk, expected", [
    (with_states({"DEFAULT": 3, "SLEEPING": 20}), {"samples": 3, "wall_samples": 20}),
    (with_states({"RUNNABLE": 2, "DEFAULT": 3}), {"samples": 3, "wall_samples": 2}),
    (with_states({"RUNNABLE": 2, "SLEEPING": 5}), {"samples": 0, "wall_samples": 7}),
    (with_states({"DEFAULT": 3}), {"samples": 3}),
    (with_states({"RUNNABLE": 3}), {"samples": 3}),
    (with_states({"RUNNABLE": 3, "SLEEPING": 1}, {"jdk.GarbageCollection": "gcId int"}),
     {"samples": 4}),
], ids=["both", "both, busy", "wall", "cpu", "cpu, old", "the JDK's"])
def test_cpu_and_wall_samples_stay_apart(db, chunk, expected):
    assert totals(db, chunk) == expected


def test_each_chunk_tells_its_own_clock(db):
    file = bytes(with_states({"DEFAULT": 1, "RUNNABLE": 1})) + bytes(with_states({"RUNNABLE": 4}))
    assert totals(db, file) == {"samples": 5, "wall_samples": 1}
    assert samples(db, file, "wall_samples")[0].labels == {"state": "STATE_RUNNABLE"}


def test_context_and_span_ids_are_labels(db):
    chunk = Chunk({
        "jdk.ExecutionSample": SAMPLE + ", spanId long, spanName long, contextId long",
        "jdk.JavaMonitorEnter": EVENT + ", monitorClass *Class, duration long, contextId long,"
                                        " localRootSpanId long, spanId String"})
    for time, ids in enumerate([(-2**63, 4, 7), (0, 0, 7), (0, 0, 0), (0, 0, 7)], 1000):
        chunk.event("ExecutionSample", time, 0, 0, 0, *ids)
    chunk.event("JavaMonitorEnter", 1000, 0, 0, chunk.java_class("A"), 5, 8, 9, "no number")
    assert [sample.labels for sample in samples(db, chunk)] == [
        {"spanId": -2**63, "span_id": "8000000000000000", "spanName": 4, "contextId": 7},
        {"contextId": 7}, None, {"contextId": 7}]
    assert samples(db, chunk, "lock_time")[0].labels == {
        "class": "A", "contextId": 8, "localRootSpanId": 9}


def test_events_with_stacks_that_are_passed_over_are_named(db):
    chunk = Chunk({"vendor.Rare": EVENT, "vendor.Tick": EVENT, "vendor.Stackless": EVENT})
    stack = chunk.stack((chunk.method("A", "a"), 1))
    chunk.event("Rare", 0, 0, stack).event("Stackless", 0, 0, 0)
    chunk.event("Tick", 0, 0, stack).event("Tick", 0, 0, stack)
    assert parse_notices(db, bytes(chunk) * 2) == [
        "jfr input: passed over 6 events with a stack (4 vendor.Tick, 2 vendor.Rare)"]
    assert parse_notices(db, everything()) == []


def test_threads(db):
    chunk = Chunk()
    for thread in [("GC Thread#0", 5, b"\0", 0), (b"\0", 0, "virtual", 21), (b"\0", 0, "", 22)]:
        chunk.event("ExecutionSample", 1000, chunk.constant("Thread", *thread), 0, 0)
    assert {s[:2] for s in samples(db, chunk)} == {
        ("5", "GC Thread#0"), ("#21", "virtual"), ("#22", None)}


def test_missing_constants_lose_no_weight(db):
    chunk = one_sample(Chunk(), 99).event("ExecutionSample", 1000, 98, 97, 0)
    assert stacks(db, chunk) == {"(anonymous)": 1, "": 1}
    assert db.value(f"SELECT profile_meta({P})", bytes(chunk))["missing_constants"] == 3
    assert parse_notices(db, chunk) == ["jfr input: found no constant for 3 references"]


def with_header(**header):
    chunk = everything()
    chunk.header.update(header)
    return chunk


def with_constant(type, value, types=None):
    chunk = Chunk(types)
    chunk.constant(type, value)
    return one_sample(chunk, chunk.method("A", (2, 1)))


def with_record(data):
    chunk = Chunk()
    chunk.events.append(data)
    return chunk


def pools_in_a_loop():
    chunk = Chunk()
    first = record(1, 0, 0, 10, 0, [])  # 10 bytes long
    chunk.checkpoints = lambda: [first, record(1, 0, 0, -len(first), 0, [])]
    return chunk


def symbol_of_itself():
    chunk = Chunk({"jdk.types.Symbol": "string *Symbol"})
    return one_sample(chunk, chunk.constant("Method", 0, chunk.constant("Symbol", 1), 0))


@pytest.mark.parametrize("file, message", [
    (pools_in_a_loop(), "the chain of constant pools refers to itself"),
    (symbol_of_itself(), 'a constant of type "jdk.types.Symbol" refers to itself'),
    (with_constant("String", (2, 1)), 'a constant of type "java.lang.String" refers to itself'),
    (with_constant("Loop", 0, {"Loop": "next Loop"}), 'type "Loop" contains itself'),
    (with_constant("Wide", [0] * 9, {"Nil": "", "Wide": "a Nil[]"}), 'type "Nil" has no fields'),
    (with_constant("StackTrace", (0, 2**40)), "a count of 1099511627776 exceeds"),
    (with_constant("String", (3, 1000)), "a string is cut short"),
    (with_constant("String", 6), "unknown encoding 6"),
    (with_constant("String", ("a", "b")), "the constant pools end before their record does"),
    (with_constant("Other", 1), "a constant pool has the undeclared type 9999"),
    (Chunk({"A": "b Other"}), 'the type of field "b" is not declared'),
    (Chunk({"long": "a int"}), 'primitive type "long" has a field'),
    (Chunk({"jdk.ExecutionSample": "startTime String"}).event("ExecutionSample", "x"),
     "expected an integer"),
    (Chunk({"jdk.JavaMonitorEnter": EVENT}).event("JavaMonitorEnter", 0, 0, 0),
     'has no field "duration"'),
    (Chunk().event("ExecutionSample", 2**62, 0, 0, 0), "a time is out of range"),
    (Chunk().event("ExecutionSample", 1000), "a number is cut short"),
    (with_record(b"\0"), "byte 68: a record has the impossible size 0"),
    (with_record(encode(2**30)), "byte 68: a record is cut short"),
    (with_header(version=(0, 9)), "byte 0: version 0.9 is not supported"),
    (with_header(pools=0), "byte 0: the chunk is unfinished"),
    (with_header(pools=2**40), "the offset of the constant pool is outside the chunk"),
    (with_header(metadata=68), "the offset of the metadata is another record's"),
    (with_header(frequency=0), "frequency is not positive"),
    (with_header(duration=2**63 - 1), "the chunk's time is out of range"),
    (bytes(Chunk()) + b"more", "expected a chunk"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_file(db, file, message):
    with pytest.raises(psycopg.errors.InvalidBinaryRepresentation, match=message) as error:
        db.value(f"SELECT {P}", bytes(file))
    assert str(error.value).startswith("invalid jfr input at byte ")


def test_file_cut_anywhere_is_refused(db):
    data = bytes(everything())
    for end in range(4, len(data), 7):
        with pytest.raises(psycopg.DataError, match="byte 0: a chunk.* is cut short"):
            db.value(f"SELECT {P}", data[:end])


def test_whole_chunks_are_read_beside_an_unfinished_one(db):
    whole = bytes(everything())
    unfinished = bytes(with_header(pools=0, metadata=0))[:100]
    flushed = whole[:64] + b"\2" + whole[65:]  # as the JDK leaves it when it is killed
    for file in (whole + unfinished, unfinished + whole, flushed + record(5, 1),
                 *(whole + whole[:end] for end in (2, 30, 68, -1))):
        assert db.value(f"SELECT {P} = {P}", file, whole)
        assert parse_notices(db, file) == ["jfr input: passed over 1 unfinished chunk"]


def test_deep_stack_is_read_once_for_all_its_events(db):
    chunk = Chunk()
    stack = chunk.stack(*[(chunk.method("A", "a"), 1)] * 16384)
    chunk.event("ExecutionSample", 1000, 0, stack, 0).events *= 20000
    assert totals(db, chunk) == {"samples": 20000}


def test_large_constant_behind_many_keys_is_refused(db):
    chunk = Chunk({"java.lang.Class": "padding int[], name *Symbol"})
    large = chunk.constant("Class", [0] * 20000, 0)
    for _ in range(4000):
        one_sample(chunk, chunk.constant("Method", large, 0, 0))
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="JFR constant pools"):
        db.value(f"SELECT {P}", bytes(chunk))


# By event, each metric and the field that weighs it, or None to count.
METRICS = {
    "jdk.ExecutionSample": {"samples": None},
    "jdk.CPUTimeSample": {"cpu_samples": None, "cpu": "samplingPeriod"},
    "jdk.NativeMethodSample": {"native_samples": None},
    "profiler.WallClockSample": {"wall_samples": "samples"},
    "jdk.ObjectAllocationInNewTLAB": {"alloc_samples": None, "alloc_bytes": "tlabSize"},
    "jdk.ObjectAllocationOutsideTLAB": {"alloc_samples": None, "alloc_bytes": "allocationSize"},
    "jdk.ObjectAllocationSample": {"alloc_samples": None, "alloc_bytes": "weight"},
    "profiler.LiveObject": {"live_samples": None, "live_bytes": "allocationSize"},
    "profiler.Malloc": {"malloc_samples": None, "malloc_bytes": "size"},
    "jdk.JavaMonitorEnter": {"lock_samples": None, "lock_time": "duration"},
    "jdk.ThreadPark": {"park_samples": None, "park_time": "duration"},
    "profiler.NativeLock": {"native_lock_samples": None, "native_lock_time": "duration"},
}


def nanoseconds(text):
    """Of a duration such as PT0.02S, or of a time since the epoch."""
    whole, fraction, zone = re.fullmatch(r"(.*?)(?:\.(\d+))?(S|Z|[+-]\d\d:\d\d)", text).groups("")
    seconds = whole[2:] if zone == "S" else datetime.fromisoformat(whole + zone).timestamp()
    return int(seconds) * 10**9 + int(fraction.ljust(9, "0"))


def frame_name(frame, from_async_profiler):
    method = frame["method"]
    if from_async_profiler and frame["type"] in ("Native", "C++", "Kernel"):
        return method["name"]
    name = method["type"]["name"].replace("/", ".")
    name = re.sub(r"(?:(?<=\$\$Lambda)\$\d+)?[+.]0x[0-9a-f]+(?:\.\d+)?$", "", name)
    return re.sub(r"(?<=jdk\.proxy)\d+|(?<=\.\$Proxy)\d+", "", name) + "." + method["name"]


def printed_samples(path):
    """What the JDK's own reader finds: (metric, thread, time, stack, weight)."""
    printed = subprocess.run(
        [require_tool("jfr"), "print", "--json", "--stack-depth", "2048",
         "--events", ",".join(METRICS), path], check=True, capture_output=True).stdout
    from_async_profiler = b"profiler.Log" in path.read_bytes()
    for event in json.loads(printed)["recording"]["events"]:
        values = event["values"]
        thread = values.get("sampledThread") or values["eventThread"]
        frames = values["stackTrace"]["frames"] if values["stackTrace"] else []
        stack = ";".join(frame_name(frame, from_async_profiler) for frame in reversed(frames))
        for metric, field in METRICS[event["type"]].items():
            weight = values[field] if field else 1
            yield (metric, str(thread["osThreadId"]), nanoseconds(values["startTime"]), stack,
                   nanoseconds(weight) if isinstance(weight, str) else weight)


def check_against_jdk(db, path):
    data = path.read_bytes()
    start = struct.unpack_from(">q", data, 32)[0]
    ours = db.rows(f"""
        SELECT m.name, thread_id, offset_ns + %s, array_to_string(stack, ';'), weight
        FROM {P} AS p, profile_metrics(p) AS m, profile_samples(p, m.name)
        WHERE weight <> 0""", start, data)
    # The JDK's reader spoils characters that modified UTF-8 writes as surrogates.
    theirs = [(*row[:3], re.sub("\ufffd+", "𝑥", row[3]), row[4])
              for row in printed_samples(path) if row[4] != 0]
    # It also times every chunk by the first one's clock, from which later ones drift.
    for our, their in zip(sorted(ours), sorted(theirs), strict=True):
        assert (our[:2], our[3:]) == (their[:2], their[3:]) and abs(our[2] - their[2]) < 10**6
    return {row[0] for row in ours}


def test_recording_made_now(db, tmp_path):
    path = tmp_path / "now.jfr"
    subprocess.run([require_tool("java"), FIXTURES / "jfr" / "Workload.java", path], check=True)
    assert check_against_jdk(db, path) >= {"samples", "alloc_bytes"}
    assert db.value(f"SELECT profile_meta({P})", path.read_bytes())["chunks"] > 1


@pytest.mark.parametrize("name, metrics", [
    ("jdk-25", "samples cpu native_samples alloc_bytes lock_time park_time"),
    ("async-profiler", "samples wall_samples alloc_bytes lock_time park_time native_lock_time")])
def test_committed_recording(db, tmp_path, name, metrics):
    data = (FIXTURES / "jfr" / f"{name}.jfr.gz").read_bytes()
    assert db.value(f"SELECT {P} @> 'Workload.größe𝑥'", data)
    assert ("wörker 🔥 0",) in db.rows(f"SELECT thread_name FROM profile_threads({P})", data)
    path = tmp_path / "recording.jfr"
    path.write_bytes(gzip.decompress(data))
    assert check_against_jdk(db, path) >= set(metrics.split())
