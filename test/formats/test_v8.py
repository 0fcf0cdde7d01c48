"""Real V8 profiles and Chrome traces, against a plain reading of them in Python."""

import gzip
import itertools
import json
import random
import subprocess
from collections import Counter, defaultdict

import psycopg
import pytest

from notices import parse_notices
from paths import FIXTURES

CPUPROFILE = gzip.decompress((FIXTURES / "cpuprofile" / "node.cpuprofile.gz").read_bytes())
TRACE = gzip.decompress((FIXTURES / "chrome_trace" / "dashboard.json.gz").read_bytes())

SAMPLES = "SELECT thread_id, offset_ns, stack FROM profile_samples(profile_parse(%s))"
FORCED_LAYOUTS = """SELECT stack, duration_ns FROM traces, profile_traces(p)
                    WHERE event = 'Layout' ORDER BY offset_ns"""


def stacks_of(nodes):
    """Each node's names, root first, by its id."""
    names = {node["id"]: node["callFrame"]["functionName"] or "(anonymous)" for node in nodes}
    parents = {node["id"]: node.get("parent") for node in nodes}
    parents |= {child: node["id"] for node in nodes for child in node.get("children", [])}

    def stack(node):
        return [] if parents[node] is None else stack(parents[node]) + [names[node]]

    return {node: stack(node) for node in names}


def read_trace(document):
    """The samples as (tid, offset, stack), the ids as (id, tid, stack, event, offset, length)."""
    events = sorted(json.loads(document)["traceEvents"], key=lambda event: event["ts"])
    chunks = defaultdict(list)
    bearers = {}
    for event in events:
        args = event["args"]
        if event["name"] == "ProfileChunk":
            chunks[event["pid"], event["id"]].append(args["data"])
        for part in args, args.get("data", {}), args.get("beginData", {}):
            if "sampleTraceId" in part:
                bearers[event["pid"], str(part["sampleTraceId"])] = event
    profiles = [event for event in events if event["name"] == "Profile"]
    origin = min(profile["ts"] for profile in profiles)

    samples, links = [], []
    for profile in profiles:
        own = chunks[profile["pid"], profile["id"]]
        stacks = stacks_of([n for chunk in own for n in chunk["cpuProfile"].get("nodes", [])])
        tid = str(profile["tid"])
        time = profile["ts"] - origin
        for chunk in own:
            for node, delta in zip(chunk["cpuProfile"]["samples"], chunk["timeDeltas"]):
                time += delta
                samples.append((tid, time * 1000, stacks[node]))
            for trace_id, node in chunk["cpuProfile"].get("trace_ids", {}).items():
                event = bearers[profile["pid"], trace_id]
                offset = (event["ts"] - origin) * 1000
                length = event["dur"] * 1000 if "dur" in event else None
                links.append((trace_id, tid, stacks[node], event["name"], offset, length))
    return samples, links


def shuffled(value, rng):
    """The same JSON with its keys, events and nodes in another order."""
    if isinstance(value, dict):
        return {key: shuffled(value[key], rng) for key in rng.sample(list(value), len(value))}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [shuffled(item, rng) for item in rng.sample(value, len(value))]
    return value


def test_cpuprofile_samples(db):
    document = json.loads(CPUPROFILE)
    stacks = stacks_of(document["nodes"])
    times = itertools.accumulate(document["timeDeltas"])
    expected = [("0", time * 1000, stacks[node]) for time, node in zip(times, document["samples"])]

    assert len(expected) == 139
    assert db.rows(SAMPLES, CPUPROFILE) == sorted(expected, key=lambda sample: sample[1])


def test_trace_samples_and_ids(db):
    samples, links = read_trace(TRACE)
    found = db.rows(
        """SELECT trace_id, thread_id, stack, event, offset_ns, duration_ns
           FROM profile_traces(profile_parse(%s))""",
        TRACE,
    )

    assert len(samples) > 1000 and len(links) > 100
    assert sorted(db.rows(SAMPLES, TRACE)) == sorted(samples)
    assert sorted(found) == sorted(links)


def test_a_filter_by_trace_id_gives_that_stack(db):
    links = read_trace(TRACE)[1]
    uses = Counter(trace_id for trace_id, *_ in links)
    stacks = {trace_id: stack for trace_id, _, stack, *_ in links if uses[trace_id] == 1}
    db.execute("CREATE TEMP TABLE traces AS SELECT profile_parse(%s) AS p", [TRACE])

    assert len(stacks) > 10
    for trace_id, stack in stacks.items():
        assert db.rows(
            "SELECT s.* FROM traces, profile_stacks(profile_filter(p, trace_id => %s)) AS s",
            trace_id,
        ) == [(stack, 1)]


def test_forced_layouts_survive_dump_and_restore(new_database):
    links = sorted(read_trace(TRACE)[1], key=lambda link: link[4])
    layouts = [(stack, length) for _, _, stack, event, _, length in links if event == "Layout"]
    source, target = new_database(), new_database(extension=False)
    source.execute("CREATE TABLE traces AS SELECT profile_parse(%s) AS p", [TRACE])

    dump = subprocess.check_output(["pg_dump", "--format=custom", source.info.dbname])
    subprocess.run(["pg_restore", "--dbname", target.info.dbname], input=dump, check=True)

    assert any(stack[-1] == "measureRows" for stack, _ in layouts)
    assert source.rows(FORCED_LAYOUTS) == layouts
    assert target.rows(FORCED_LAYOUTS) == layouts
    assert target.value("SELECT p = profile_parse(%s) FROM traces", TRACE)


@pytest.mark.parametrize("document", [CPUPROFILE, TRACE], ids=["cpuprofile", "trace"])
@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_order_and_indentation_change_nothing(db, document, indent):
    other = json.dumps(shuffled(json.loads(document), random.Random(str(indent))), indent=indent)
    assert db.value("SELECT profile_parse(%s) = profile_parse(%s)", document, other.encode())


def test_whole_numbers_may_have_a_point(db):
    floats = json.dumps(json.loads(TRACE, parse_int=float))
    assert db.value("SELECT profile_parse(%s) = profile_parse(%s)", TRACE, floats)


@pytest.mark.parametrize("key", ["timestamp", "version", "transaction", "thread_metadata"])
def test_metadata_is_not_taken_for_sentry_fields(db, key):
    document = json.dumps(json.loads(CPUPROFILE) | {key: {"trace_id": "x"}})
    query = """SELECT profile_meta(p), p::text::profile = p AS same, profile_trace_ids(p)
               FROM profile_parse(%s) AS p"""
    assert db.rows(query, document) == [({key: {"trace_id": "x"}}, True, [])]


@pytest.mark.parametrize("given, kept", [
    ({"command_line": "chrome --password=x", "os": "Linux"}, {"os": "Linux"}),
    ({"command_line": "chrome"}, {}), ("command_line", "command_line")])
def test_the_browsers_command_line_is_not_kept(db, given, kept):
    document = json.dumps(json.loads(TRACE) | {"metadata": given})
    assert db.value("SELECT profile_meta(profile_parse(%s))", document)["metadata"] == kept


def v8_event(name, tid, time, **data):
    return dict(name=name, ph="P", id="0x1", pid=1, tid=tid, ts=time, args={"data": data})


def recording(tid, start, function, **trace_ids):
    nodes = [{"id": 1, "callFrame": {"functionName": function}}]
    content = {"nodes": nodes, "samples": [1], "trace_ids": trace_ids}
    return [
        v8_event("Profile", tid, start, startTime=start),
        v8_event("ProfileChunk", 99, start + 5, cpuProfile=content, timeDeltas=[1]),
    ]


def test_a_profile_id_may_be_used_again(db):
    events = recording(2, 100, "second") + recording(1, 0, "first")
    samples = db.rows(SAMPLES, json.dumps(events))
    assert sorted(samples) == [("1", 1000, ["first"]), ("2", 101000, ["second"])]


def ticking(function, start, count, id="0x1", tid=1, **data):
    """A recording with a sample in each of the microseconds after its start."""
    content = {"nodes": [{"id": 1, "callFrame": {"functionName": function}}],
               "samples": [1] * count}
    events = [v8_event("Profile", tid, start, **{"startTime": start, **data}),
              v8_event("ProfileChunk", 99, start + count, cpuProfile=content,
                       timeDeltas=[1] * count)]
    return [event | {"id": id} for event in events]


def totals(db, events):
    return dict(db.rows("SELECT name, self FROM profile_top(profile_parse(%s))",
                        json.dumps(events)))


@pytest.mark.parametrize("recordings, kept", [
    ([(0, 9, "Internal"), (3, 2, "SelfProfiling")], {0}),
    ([(0, 9, "SelfProfiling"), (3, 2, "Inspector")], {1}),
    ([(0, 9, "Inspector"), (8, 5, "Internal")], {1}),
    ([(3, 9, None), (0, 5, None)], {1}),
    ([(0, 5, "Internal"), (5, 5, "SelfProfiling"), (10, 5, "Internal")], {0, 1, 2}),
    ([(0, 5, None), (4, 5, "Inspector"), (8, 5, "Internal")], {0, 2}),
    ([(0, 9, None), (3, 0, "Internal")], {0}),
])
def test_of_recordings_that_overlap_one_is_kept(db, recordings, kept):
    events = ticking("other thread", 0, 20, id="x", tid=2)
    for i, (start, count, source) in enumerate(recordings):
        events += ticking(f"f{i}", start, count, id=str(i), source=source)
    dropped = sum(count for i, (_, count, _) in enumerate(recordings) if i not in kept)

    assert totals(db, events) == {"other thread": 20} | {f"f{i}": recordings[i][1] for i in kept}
    assert parse_notices(db, json.dumps(events)) == [
        f"chrome_trace input: passed over {dropped} samples of a second profiler on the same thread"
    ] * (dropped > 0)


def test_samples_are_moved_to_the_clock_of_the_trace(db):
    events = ticking("f", 5_000_000_000, 2, startTime=1400, endTime=1404, trace_ids={"7": 1})
    events.append(dict(name="Layout", ph="X", pid=1, tid=1, ts=5_000_000_001.5,
                       args={"sampleTraceId": 7}))
    assert [s.offset_ns for s in db.rows(SAMPLES, json.dumps(events))] == [1000, 2000]
    assert db.rows("""SELECT offset_ns, duration::text FROM profile_parse(%s) AS p,
                      profile_traces(p), profile_info(p)""", json.dumps(events)) == [
        (1500, "00:00:00.000004")]


@pytest.mark.parametrize("inner, outer, notices", [
    ([1, 1, 1], [1, 1, 1], 1), ([9, 9], [1, 1, 1], 1), ([1, 1, 1], [], 0)])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_deltas_that_are_written_twice(db, inner, outer, notices, sort_keys):
    events = ticking("f", 0, 3)
    content = events[1]["args"]["data"]["cpuProfile"] | {"timeDeltas": inner}
    events[1]["args"]["data"] = {"timeDeltas": outer, "cpuProfile": content}
    text = json.dumps(events, sort_keys=sort_keys)
    assert [s.offset_ns for s in db.rows(SAMPLES, text)] == [1000, 2000, 3000]
    assert parse_notices(db, text) == [
        'chrome_trace input: passed over the second "timeDeltas" of 1 chunk'] * notices


@pytest.mark.parametrize("id", ["0x1", "0x2"])
def test_chunks_of_an_earlier_trace_are_passed_over(db, id):
    leftover = v8_event("ProfileChunk", 99, 50, cpuProfile={"samples": [9, 1]}, timeDeltas=[1, 1])
    events = [leftover, *ticking("f", 100, 3, id=id)]
    assert totals(db, events) == {"f": 3}
    assert parse_notices(db, json.dumps(events)) == [
        "chrome_trace input: passed over 2 samples in chunks without a Profile event"]


def hermes(*samples):
    return {
        "traceEvents": [dict(name="thread_name", ph="M", pid=1, tid="2", args={"name": "js"})],
        "samples": [dict(ts=str(1000 * i + 50), pid=1, tid="2", sf=frame, weight=weight)
                    for i, (frame, weight) in enumerate(samples)],
        "stackFrames": {
            "3": {"name": "price(http://app:8081/a(1).js:7:3)", "parent": 2},
            "2": {"name": "[Native] forEach(x)", "parent": 1},
            "1": {"name": "[root]", "category": "root"},
            "gc": {"name": "[GC Young Gen]", "parent": "1"}}}


def test_samples_and_stack_frames_as_react_native_writes_them(db):
    text = json.dumps(hermes((3, "1"), (1, "1"), ("gc", "1")))
    assert db.rows(SAMPLES, text) == [
        ("2", 0, ["[Native] forEach(x)", "price"]), ("2", 1000000, []),
        ("2", 2000000, ["[GC Young Gen]"])]
    assert db.rows("""SELECT file, line, thread_name, profile_total(p, 'wall')
                      FROM profile_parse(%s) AS p, profile_frames(p), profile_threads(p)
                      WHERE name = 'price'""", text) == [
        ("http://app:8081/a(1).js", 7, "js", 3000000)]
    assert parse_notices(db, text) == []


def test_stack_samples_with_weights_or_without_frames(db):
    text = json.dumps(hermes((3, 5), (99, 1)))
    assert db.value("SELECT profile_total(profile_parse(%s), 'weight')", text) == 6
    assert parse_notices(db, text) == [
        "chrome_trace input: gave an empty stack to 1 sample whose node is not defined"]


def test_a_cpu_profile_wins_over_stack_samples(db):
    trace = hermes((3, 1)) | {"traceEvents": ticking("f", 0, 2)}
    assert totals(db, trace) == {"f": 2}
    assert parse_notices(db, json.dumps(trace)) == [
        "chrome_trace input: passed over 1 sample outside the CPU profiles"]


def test_the_event_of_the_sampled_thread_wins(db):
    def event(name, tid, time, trace_id):
        return dict(name=name, ph="I", pid=1, tid=tid, ts=time, args={"sampleTraceId": trace_id})

    events = recording(1, 0, "f", **{"7": 1, "8": 1}) + [
        event("other thread", 2, 1, 7),
        event("own thread, later", 1, 3, 7),
        event("own thread", 1, 2, 7.0),
        event('only "one"', 2, 1, "8"),
    ]
    query = "SELECT trace_id, event FROM profile_traces(profile_parse(%s)) ORDER BY 1"
    assert db.rows(query, json.dumps(events)) == [("7", "own thread"), ("8", 'only "one"')]


def test_stack_depth_is_limited(db):
    def chain(depth):
        nodes = [{"id": n, "parent": n - 1, "callFrame": {}} for n in range(depth, 0, -1)]
        return json.dumps({"nodes": nodes, "samples": [depth], "timeDeltas": [1]})

    query = "SELECT cardinality(stack) FROM profile_stacks(profile_parse(%s))"
    assert db.value(query, chain(16384)) == 16384
    with pytest.raises(psycopg.errors.ProgramLimitExceeded):
        db.value(query, chain(16385))
