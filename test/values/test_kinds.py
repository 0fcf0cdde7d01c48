"""profile_by_kind and its kin: what each agent's profile measures.

The expected totals are a file's count of events times the period at which its agent was run.
"""

import gzip
import json

import pytest
from psycopg import errors

from jfr_files import SAMPLE, Chunk
from otlp_files import Otlp
from paths import FIXTURES
from pprof_files import Pprof
from store_data import speedscope_metric

MS = 10**6
SECOND = 10**9


def fixture(name):
    return (FIXTURES / name).read_bytes()


def kinds(db, file, **stated):
    """By kind, the totals by metric; the default metric has a star."""
    rows = db.rows(
        """SELECT kind, (SELECT jsonb_object_agg(repeat('*', is_default::int) || name, total)
                         FROM profile_metrics(p)) AS totals,
                  (SELECT array_agg(again) = ARRAY[split] FROM profile_by_kind(
                       p, jsonb_build_object('kind', kind)) AS again) AS is_settled
           FROM profile_by_kind(profile_parse(%s::bytea), %s) AS split""",
        file.encode() if isinstance(file, str) else bytes(file), json.dumps(stated))
    assert all(row.is_settled for row in rows), "a second pass changes a row"
    assert len({row.kind for row in rows}) == len(rows)
    return {row.kind: row.totals for row in rows}


def pprof(types, period=None, leaf="main"):
    """One sample, with these values by type."""
    file = Pprof(*types).named(leaf).sample([1], list(types.values()))
    if period:
        amount, name, unit = period
        file.add(11, file.message({1: name, 2: unit})).add(12, amount)
    return file


ALLOCATED = {"*alloc_bytes": 4000064, "alloc_samples": 4}


@pytest.mark.parametrize("name, expected", [
    ("java-kind-idle.jfr", {"heap": ALLOCATED}),
    ("java-kind-busy.jfr", {"cpu": {"*cpu": 10 * MS, "samples": 1}, "heap": ALLOCATED}),
    ("java-wall.jfr", {"wall": {"*wall": 4554 * 10 * MS, "wall_samples": 4554},
                       "cpu": {"*cpu": 116 * 10 * MS, "samples": 116}}),
    ("java-otlp.otlp", {"cpu": {"*cpu": 70 * MS, "itimer": 70 * MS}}),
    ("dotnet-combined-kind.pb", {"cpu": {"*cpu": 3 * SECOND},
                                 "heap": {"*alloc_size": 64, "alloc_samples": 2}}),
    ("dotnet-cpu-default.pb", {"cpu": {"*cpu": SECOND, "cpu_samples": 100}})])
def test_agents(db, name, expected):
    assert kinds(db, fixture(f"kinds/{name}.gz")) == expected


def otlp_rows(db, name):
    return [tuple(row) for row in db.rows(
        """SELECT tags ->> 'service.name' AS service, kind, name, total
           FROM profile_parse_all(%s::bytea) AS file, profile_by_kind(file.p) AS split,
                profile_metrics(split.p) WHERE is_default""", fixture(f"kinds/{name}.otlp.gz"))]


def test_otlp(db):
    assert otlp_rows(db, "rate-otlp") == [("rateo", "cpu", "cpu", SECOND)] * 2
    assert otlp_rows(db, "otlp-ebpf") == [
        (None, "cpu", "cpu", SECOND), (None, "events", "events", 30),
        (None, "block", "off_cpu", 11)]
    assert otlp_rows(db, "otlp-sample-service") == [
        ("cart", "cpu", "cpu", 3 * 50 * MS), ("pay", "cpu", "cpu", 4 * 50 * MS)]


def test_a_sample_without_a_service_has_its_resource_s(db):
    file = Otlp()
    file.resource({"service.name": "host", "zone": "a"}, file.profile(
        "samples/count",
        file.sample(["main", "f"], [1], attributes={"service.name": "cart", "thread.name": "t"},
                    link=file.link("01" * 16, "02" * 8)),
        file.sample(["main", "g"], [2]),
        file.sample(["main", "h"], [4], attributes={"service.name": "cart"})))
    assert [tuple(row) for row in db.rows(
        """SELECT tags, profile_to_folded(p), profile_trace_ids(p),
                  ARRAY(SELECT thread_name FROM profile_threads(p) WHERE thread_name IS NOT NULL)
           FROM profile_parse_all(%s::bytea)""", bytes(file))] == [
        ({"service.name": "host", "zone": "a"}, "main;g 2\n", [], []),
        ({"service.name": "cart", "zone": "a"}, "main;f 1\nmain;h 4\n", ["01" * 16], ["t"])]
    assert db.value("SELECT (profile_info(profile_parse(%s::bytea))).profiles", bytes(file)) == 1


def test_the_environment_and_the_arguments_are_kept_nowhere(db):
    secret = {"process.environment_variable.KEY": "made-up-secret", "kept": "yes",
              "process.command_line": "a made-up-secret", "process.command_args": "made-up-secret"}
    file = Otlp()
    file.resource(secret, file.profile("samples/count", file.sample(["f"], [1], attributes=secret)),
                  scope=secret)
    for data in (bytes(file), gzip.decompress(fixture("kinds/otlp-ebpf.otlp.gz"))):
        assert b"made-up-secret" in data
        text = db.value("SELECT string_agg(f::text, '') FROM profile_parse_all(%s::bytea) f", data)
        assert "made-up-secret" not in text and "environment_variable" not in text
    assert db.value("SELECT tags FROM profile_parse_all(%s::bytea)", bytes(file)) == {"kept": "yes"}


def test_java_s_trace_ids(db):
    assert [tuple(row) for row in db.rows(
        """SELECT trace_id, labels ->> 'span_id' AS span_id, count(*), sum(weight)
           FROM profile_by_kind(profile_parse(%s::bytea)), profile_samples(p)
           GROUP BY 1, 2 ORDER BY 1""", fixture("kinds/java-trace-id.jfr.gz"))] == [
        ("4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7", 18, 180 * MS),
        (None, None, 11, 110 * MS)]


def recording(states, **settings):
    """A sample in each of these states.  A setting may be a list of its values."""
    chunk = Chunk({"jdk.ActiveSetting": "startTime long, id long, name String, value String",
                   "jdk.ExecutionSample": SAMPLE})
    chunk.event("ActiveSetting", 0, chunk.ids["NativeMethodSample"], "period", "77 ms")
    for name, values in settings.items():
        for value in values if isinstance(values, list) else [values]:
            chunk.event("ActiveSetting", 0, chunk.ids["ExecutionSample"], name, value)
    for state in states:
        chunk.event("ExecutionSample", 1000, 0, 0, chunk.constant("ThreadState", f"STATE_{state}"))
    return chunk


def cpu(nanoseconds, samples):
    return {"cpu": {"*cpu": nanoseconds, "samples": samples}}


def wall(nanoseconds, samples):
    return {"wall": {"*wall": nanoseconds, "wall_samples": samples}}


@pytest.mark.parametrize("states, settings, expected", [
    (["DEFAULT"], {"event": "itimer", "interval": "20000000"}, cpu(20 * MS, 1)),
    (["RUNNABLE"], {"event": "cpu", "interval": "0"}, cpu(10 * MS, 1)),
    (["RUNNABLE"], {"period": "9 ms"}, cpu(9 * MS, 1)),
    (["DEFAULT"], {"period": "9 ms", "event": "cpu", "interval": "5000000"}, cpu(5 * MS, 1)),
    (["RUNNABLE"], {}, cpu(25 * MS, 1)),
    (["RUNNABLE"], {"period": ["10 ms", "20 ms"]}, cpu(25 * MS, 1)),
    (["RUNNABLE"], {"event": "wall", "interval": "0"}, wall(50 * MS, 1) | cpu(50 * MS, 1)),
    (["SLEEPING"], {"event": "wall", "interval": "0"}, wall(50 * MS, 1)),
    (["DEFAULT", "RUNNABLE", "SLEEPING"], {"event": "cpu", "interval": "0", "wall": "200000000"},
     cpu(10 * MS, 1) | wall(400 * MS, 2)),
    (["RUNNABLE", "SLEEPING"], {"event": "cpu", "interval": "0", "wall": "0"}, wall(100 * MS, 2)),
    (["DEFAULT"], {"event": "cache-misses", "interval": "1000"},
     {"cache-misses": {"*cache-misses": 1000, "samples": 1}}),
    (["DEFAULT"], {"event": "cycles", "interval": "0"}, {"cpu": {"*samples": 1}}),
    ([], {"event": "itimer", "interval": "0"}, cpu(0, 0))])
def test_jfr_s_settings_come_before_the_request(db, states, settings, expected):
    assert kinds(db, recording(states, **settings), sample_rate=40) == expected


@pytest.mark.parametrize("count, stated, expected", [
    (100, {}, {"cpu": {"*samples": 100}}),
    (100, {"name": "cpu", "sample_rate": 100}, cpu(SECOND, 100)),
    (1000, {"sample_rate": "1000", "units": "samples", "kind": ""}, cpu(SECOND, 1000)),
    (99, {"name": "itimer", "sample_rate": 99, "units": None}, cpu(SECOND, 99)),
    (2**62, {"sample_rate": 100}, {"cpu": {"*samples": 2**62}}),
    (5, {"name": "wall", "sample_rate": 10}, {"wall": {"*wall": 500 * MS, "samples": 5}}),
    (5, {"kind": "mine", "sample_rate": 10}, {"mine": {"*samples": 5}}),
    (5, {"kind": "heap", "sample_rate": 10}, {"heap": {"*samples": 5}}),
    (5, {"kind": "inuse_space"}, {"inuse_space": {"*samples": 5}}),
    (5, {"units": "milliseconds"}, {"cpu": {"*cpu": 5 * MS}}),
    (5, {"units": "ms", "kind": "wall"}, {"wall": {"*wall": 5 * MS}}),
    (5, {"units": "ms", "kind": "block"}, {"block": {"*samples_nanoseconds": 5 * MS}}),
    (5, {"units": "joules", "sample_rate": 100}, {"joules": {"*samples_joules": 5}}),
    (4096, {"name": "alloc_in_new_tlab_bytes", "sample_rate": 100},
     {"heap": {"*alloc_in_new_tlab_bytes": 4096}}),
    (7, {"name": "live", "sample_rate": 100}, {"heap": {"*live": 7}}),
    (7, {"name": "exceptions", "sample_rate": 100}, {"exceptions": {"*exceptions": 7}}),
    (7, {"name": "block_duration"}, {"block": {"*block_duration": 7}}),
    (7, {"name": "lock_count"}, {"mutex": {"*lock_count": 7}}),
    (7, {"name": "goroutines"}, {"goroutines": {"*goroutines": 7}}),
    (7, {"units": "bytes", "sample_rate": 100}, {"heap": {"*alloc_space": 7}}),
    (7, {"units": "bytes", "aggregation": "average", "sample_rate": 100},
     {"heap": {"*inuse_space": 7}}),
    (7, {"aggregation": "average", "sample_rate": 100},
     {"inuse_samples": {"*inuse_samples": 7}})])
def test_plain_counts_are_what_is_stated(db, count, stated, expected):
    assert kinds(db, f"main;work {count}", **stated) == expected


def test_the_hint_for_jemalloc_gives_bytes_of_heap(db):
    with pytest.raises(errors.Error) as error:
        db.value("SELECT profile_parse(%s)", "heap_v2/524288\n  t*: 1: 64 [0: 0]\n")
    assert '"--unit inuse_space"' in error.value.diag.message_hint
    assert kinds(db, fixture("kinds/jemalloc.folded"), units="inuse_space") == {
        "heap": {"*inuse_space": 88737 + 6727751}}


@pytest.mark.parametrize("types, period, stated, expected", [
    # Node, now with CPU time and as it once was
    ({"samples/count": 2, "wall/nanoseconds": 20, "cpu/nanoseconds": 5}, None, {},
     {"wall": {"*wall": 20, "samples": 2}, "cpu": {"*cpu": 5}}),
    ({"sample/count": 2, "wall/microseconds": 20}, None, {},
     {"wall": {"*wall": 20000, "sample": 2}}),
    ({"objects/count": 1, "space/bytes": 8}, None, {}, {"heap": {"*space": 8, "objects": 1}}),
    # py-spy; false periods; Google's agent
    ({"samples/count": 3}, (10, None, "milliseconds"), {"sample_rate": 7}, cpu(30 * MS, 3)),
    ({"samples/count": 3}, (10**9, None, "milliseconds"), {}, {"cpu": {"*samples": 3}}),
    ({"samples/count": 3}, (1, "cpu", "nanoseconds"), {}, {"cpu": {"*samples": 3}}),
    ({"sample/count": 3, "CPU/nanoseconds": 9}, None, {},
     {"cpu": {"*cpu": 9, "CPU": 9, "sample": 3}}),
    ({"samples/count": 3}, (MS, "wall", "nanoseconds"), {},
     {"wall": {"*wall": 3 * MS, "samples": 3}}),
    ({"samples/count": 3, "time/nanoseconds": 9}, None, {"name": "fgprof"},
     {"wall": {"*wall": 9, "time": 9, "samples": 3}}),
    # .NET
    ({"cpu/nanoseconds": 9, "exception/count": 1, "inuse-space/bytes": 8, "lock-count/count": 1,
      "lock-time/nanoseconds": 4}, (1, None, "nanoseconds"), {},
     {"cpu": {"*cpu": 9}, "exceptions": {"*exception": 1}, "heap": {"*inuse-space": 8},
      "mutex": {"*lock-time": 4, "lock-count": 1}}),
    ({"cpu/nanoseconds": 9}, None, {"name": "gc"}, {"gc": {"*cpu": 9}}),
    # Alloy
    ({"uprobe/count": 3}, None, {"name": "process_cpu"}, {"uprobe": {"*uprobe": 3}}),
    ({"offcpu/nanoseconds": 3}, None, {"name": "offcpu"}, {"block": {"*offcpu": 3}}),
    # One name has one unit.
    ({"cpu/count": 3}, (MS, "cpu", "nanoseconds"), {}, {"cpu": {"*cpu": 3 * MS, "cpu_count": 3}}),
    ({"alloc_space/pages": 3}, None, {}, {"heap": {"*alloc_space_pages": 3}}),
    ({"queueing/seconds": 3}, None, {}, {"queueing": {"*queueing": 3 * SECOND}}),
    ({"open/count": 3}, None, {"sample_types": {"open": {"aggregation": "average"}}},
     {"open": {"*inuse_open": 3}}),
    # What is empty gives no row, unless all is.
    ({"cpu/nanoseconds": 0, "alloc_size/bytes": 8}, None, {}, {"heap": {"*alloc_size": 8}}),
    ({"alloc_size/bytes": 0, "cpu/nanoseconds": 0}, None, {}, {"cpu": {"*cpu": 0}}),
    # A user's kind names the main row, unless another has it.
    ({"cpu/nanoseconds": 9, "alloc_size/bytes": 8}, None, {"kind": "mine"},
     {"mine": {"*cpu": 9}, "heap": {"*alloc_size": 8}}),
    ({"cpu/nanoseconds": 9, "alloc_size/bytes": 8}, None, {"kind": "heap"},
     {"cpu": {"*cpu": 9}, "heap": {"*alloc_size": 8}})])
def test_pprof(db, types, period, stated, expected):
    assert kinds(db, pprof(types, period), **stated) == expected


def test_metrics_that_come_to_one_name_stay_apart(db):
    assert db.rows(
        "SELECT name, total FROM profile_by_kind(profile_parse(%s::bytea)), profile_metrics(p)",
        bytes(pprof({"cpu/count": 3, "cpu_count/count": 4}))
    ) == [("cpu_count", 3), ("cpu_count_2", 4)]


def test_kinds_past_the_sixteenth_stay_in_the_main_row(db):
    file = bytes(pprof({f"event{i:02}/count": 1 for i in range(20)}))
    assert db.rows(
        """SELECT count(DISTINCT kind) AS kinds, count(*)
           FROM profile_by_kind(profile_parse(%s::bytea)), profile_metrics(p)""", file
    ) == [(16, 20)]
    assert db.value("SELECT profile_kind(profile_parse(%s::bytea))", file) == "cpu"


def test_weights_that_cancel_are_not_empty(db):
    file = Pprof("cpu/nanoseconds", "inuse_space/bytes").named("a", "b")
    assert set(kinds(db, file.sample([1], [1, 8]).sample([2], [0, -8]))) == {"cpu", "heap"}


@pytest.mark.parametrize("leaf, period, stated, kind", [
    ("sync.(*Mutex).Unlock", None, {}, "mutex"), ("sync.(*Mutex).Lock", None, {}, "block"),
    ("runtime.chanrecv1", None, {}, "block"), ("runtime.selectgo", None, {}, "block"),
    ("runtime.selectgo", None, {"name": "mutex"}, "mutex"),
    ("main", (0, "block", "count"), {}, "block"),
    ("main", None, {"sample_types": {"contentions": {"display-name": "block_count"}}}, "block")])
def test_block_is_told_from_mutex(db, leaf, period, stated, kind):
    file = pprof({"contentions/count": 1, "delay/nanoseconds": 5}, period, leaf)
    assert kinds(db, file, **stated) == {kind: {"*delay": 5, "contentions": 1}}
    if not stated:
        assert db.value("SELECT profile_kind(profile_parse(%s::bytea))", bytes(file)) == kind


def test_perf(db):
    def script(*events):
        return "".join(f"app 1 1.00000{i}: {event}: \n\t1 f (app)\n\n"
                       for i, event in enumerate(events))

    assert kinds(db, script("250000 cpu-clock:u", "250000 cpu-clock:u", "3 page-faults")) == {
        "cpu": {"*cpu": 500000, "cpu-clock": 500000, "samples": 2},
        "page-faults": {"*page-faults": 3}}
    assert kinds(db, script("7 cpu_core/cycles/", "2 cpu_atom/cycles/")) == {"cpu": {
        "*cycles": 9, "cpu_core/cycles/": 7, "cpu_atom/cycles/": 2, "samples": 2}}
    assert kinds(db, script("1 sched:sched_switch")) == {
        "sched:sched_switch": {"*sched:sched_switch": 1, "samples": 1}}


def test_speedscope_s_time_is_of_the_clock_that_is_stated(db):
    file = speedscope_metric("seconds", 2)
    assert kinds(db, file) == {"wall": {"*wall": 2 * SECOND}}
    assert kinds(db, file, kind="cpu") == {"cpu": {"*cpu": 2 * SECOND, "wall": 2 * SECOND}}


@pytest.mark.parametrize("name, kind", [
    ("envelope/python-v1.envelope.gz", "cpu"), ("cpuprofile/node.cpuprofile.gz", "cpu"),
    ("chrome_trace/dashboard.json.gz", "cpu"), ("pprof/cpu-html.pb.gz", "cpu"),
    ("pprof/heap.pb.gz", "heap"), ("pprof/goroutine.pb.gz", "goroutines")])
def test_what_needs_no_change_is_not_decoded(db, name, kind):
    assert db.rows(
        """SELECT kind, profile_send(split.p) = profile_send(file) AS is_same
           FROM profile_parse(%s::bytea) AS file,
                profile_by_kind(file, '{"sample_rate": 100}') AS split""",
        fixture(name)) == [(kind, True)]


@pytest.mark.parametrize("name", [
    "jfr/async-profiler.jfr.gz", "jfr/jdk-25.jfr.gz", "firefox/processed.json.gz",
    "perf/workers.txt", "kinds/dotnet-combined-kind.pb.gz"])
def test_a_split_loses_nothing(db, name):
    db.execute("CREATE TEMP TABLE file AS SELECT profile_parse(%s::bytea) AS p", [fixture(name)])
    samples = """SELECT ARRAY(SELECT (name, sample)::text FROM {}, profile_metrics(p),
                                     profile_samples(p, name) AS sample
                              WHERE weight <> 0 AND name IN (
                                  SELECT name FROM file, profile_metrics(p)) ORDER BY 1)"""
    whole = db.value(samples.format("file"))
    assert whole and whole == db.value(
        samples.format("(SELECT split.p FROM file, profile_by_kind(file.p) AS split) AS rows"))
    assert db.value(
        """SELECT bool_and((profile_meta(a.p), x.duration, x.started_at, x.format, x.has_timeline)
                           IS NOT DISTINCT FROM
                           (profile_meta(b.p), y.duration, y.started_at, y.format, y.has_timeline))
           FROM file AS a, profile_by_kind(a.p) AS b, profile_info(a.p) x, profile_info(b.p) y""")


def test_a_row_has_only_its_own_samples(db):
    assert db.rows(
        """SELECT kind, json_array_length(profile_to_json(p)::json #> '{profile,samples}')
           FROM profile_by_kind(profile_parse(%s::bytea))""",
        fixture("kinds/java-kind-busy.jfr.gz")) == [("cpu", 1), ("heap", 4)]


def test_a_stated_duration_fills_only_a_gap(db):
    query = """SELECT extract(epoch FROM (profile_info(p)).duration)
               FROM profile_by_kind(profile_parse(%s::bytea), '{"duration": 10}')"""
    assert db.value(query, b"main 1") == 10
    assert db.value(query, bytes(pprof({"cpu/nanoseconds": 1}).add(10, 3 * SECOND))) == 3


def test_a_long_event_s_name_fits_a_store(db):
    assert list(kinds(db, pprof({"é" * 200 + "/count": 1}))) == ["é" * 128]


@pytest.mark.parametrize("stated", [
    {"rate": 1}, {"sample_rate": -1}, {"sample_rate": "fast"}, {"duration": 1e30},
    {"sample_types": []}, {"cumulative": "no"}, {"kind": {}}, []])
def test_bad_statements_are_refused(db, stated):
    with pytest.raises(errors.DataError, match=r'"stated" input at \$'):
        db.rows("SELECT profile_by_kind(profile_parse('a 1'), %s)", json.dumps(stated))


def test_null_gives_no_row(db):
    assert db.rows("SELECT profile_by_kind(NULL)") == []
    assert db.value("SELECT profile_counters(NULL)") is None


@pytest.mark.parametrize("kind, metric, is_snapshot", [
    ("heap", "space", True), ("cpu", "objects", True), ("heap", "live", True),
    ("heap", "inuse-space", True), ("inuse_space", "samples", True), ("x", "goroutineleak", True),
    ("threadcreate", "threadcreate", True), ("heap", "alloc_size", False),
    ("space", "cpu", False), ("cpu", "lively", False), ("cpu", None, None)])
def test_levels(db, kind, metric, is_snapshot):
    assert db.value("SELECT profile_is_snapshot(%s, %s)", kind, metric) is is_snapshot


HEAP = {"alloc_objects/count": 1, "alloc_space/bytes": 8, "inuse_space/bytes": 8}


@pytest.mark.parametrize("file, stated, counters", [
    (pprof(HEAP), {}, ["alloc_objects", "alloc_space"]),
    (pprof(HEAP), {"duration": 10}, ["alloc_objects", "alloc_space"]),
    (pprof({"contentions/count": 1, "delay/nanoseconds": 1}), {}, ["contentions", "delay"]),
    (pprof(HEAP).add(10, SECOND), {}, None),
    (pprof(HEAP), {"cumulative": False}, None),
    (pprof(HEAP), {"sample_types": {"alloc_space": {"units": "bytes"}}}, None),
    (pprof(HEAP), {"sample_types": {"alloc_space": {"cumulative": True}}}, ["alloc_space"]),
    (pprof({"alloc_size/bytes": 8}), {}, None)])
def test_counters(db, file, stated, counters):
    assert db.value("SELECT profile_counters(profile_parse(%s::bytea), %s)",
                    bytes(file), json.dumps(stated)) == counters


def test_a_custom_profile_of_go_is_a_level(db):
    def connections(period):
        return pprof({"connections/count": 7}, (period, "connections", "count"))

    assert kinds(db, connections(1)) == {"connections": {"*inuse_connections": 7}}
    for events in connections(100), connections(1).add(10, SECOND):
        assert kinds(db, events) == {"connections": {"*connections": 7}}


@pytest.mark.parametrize("file, stated", [
    (b"main;b 2\nmain;a;b 3\nz 1", {"sample_rate": 100}),
    (bytes(pprof({"samples/count": 3}, period=(10, "cpu", "milliseconds"))), {}),
    (fixture("kinds/java-trace-id.jfr.gz"), {}),
    (fixture("kinds/rate-otlp.otlp.gz"), {}),
], ids=["folded", "pprof", "jfr", "otlp"])
def test_copying_the_frames_gives_what_decoding_them_does(db, file, stated):
    """Those of a thin value are always decoded."""
    rows = db.rows(
        """SELECT ARRAY(SELECT profile_send(k.p) FROM profile_by_kind(f.p, stated) AS k) AS copied,
                  ARRAY(SELECT profile_send(k.p) FROM profile_by_kind(
                            profile_expand(profile_shrink(f.p, s), s), stated) AS k) AS decoded,
                  profile_send(f.p) AS original
           FROM profile_parse_all(%s::bytea) AS f, CAST(%s AS jsonb) AS stated,
                LATERAL (SELECT profile_symbols_agg(q) FROM (SELECT f.p) AS one (q)) AS made (s)""",
        file, json.dumps(stated))
    assert rows
    for row in rows:
        assert row.copied == row.decoded != [row.original]
