"""Real V8 profiles and Chrome traces, against a plain reading of them in Python."""

import gzip
import itertools
import json
import random
import subprocess
from collections import defaultdict

import psycopg
import pytest

from conftest import FIXTURES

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
    origin = min(profile["args"]["data"]["startTime"] for profile in profiles)

    samples, links = [], []
    for profile in profiles:
        own = chunks[profile["pid"], profile["id"]]
        stacks = stacks_of([n for chunk in own for n in chunk["cpuProfile"].get("nodes", [])])
        tid = str(profile["tid"])
        time = profile["args"]["data"]["startTime"] - origin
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


@pytest.fixture(params=["fixture", "corpus"])
def trace(request):
    if request.param == "fixture":
        return TRACE
    return (request.getfixturevalue("corpus") / "v8" / "chrome-trace.json").read_bytes()


def test_cpuprofile_samples(db):
    document = json.loads(CPUPROFILE)
    stacks = stacks_of(document["nodes"])
    times = itertools.accumulate(document["timeDeltas"])
    expected = [("0", time * 1000, stacks[node]) for time, node in zip(times, document["samples"])]

    assert len(expected) == 139
    assert db.rows(SAMPLES, CPUPROFILE) == sorted(expected, key=lambda sample: sample[1])


def test_trace_samples_and_ids(db, trace):
    samples, links = read_trace(trace)
    found = db.rows(
        """SELECT trace_id, thread_id, stack, event, offset_ns, duration_ns
           FROM profile_traces(profile_parse(%s))""",
        trace,
    )

    assert len(samples) > 1000 and len(links) > 100
    assert sorted(db.rows(SAMPLES, trace)) == sorted(samples)
    assert sorted(found) == sorted(links)


def test_trace_ids_lead_to_the_corpus_stacks(db, corpus):
    path = corpus / "v8" / "chrome-trace.json"
    expected = json.loads(path.with_suffix(".json.expected.json").read_text())
    db.execute("CREATE TEMP TABLE traces AS SELECT profile_parse(%s) AS p", [path.read_bytes()])

    entries = db.value("SELECT count(*) FROM traces, profile_traces(p)")
    assert entries == expected["trace_id_entries"]
    assert expected["trace_ids"]
    for trace_id, leaf in expected["trace_ids"]:
        [(stack, weight)] = db.rows(
            "SELECT s.* FROM traces, profile_stacks(profile_filter(p, trace_id => %s)) AS s",
            trace_id,
        )
        assert (stack[-1], weight) == (leaf, 1)


def test_forced_layouts_survive_dump_and_restore(new_database, trace):
    links = sorted(read_trace(trace)[1], key=lambda link: link[4])
    layouts = [(stack, length) for _, _, stack, event, _, length in links if event == "Layout"]
    source, target = new_database(), new_database(extension=False)
    source.execute("CREATE TABLE traces AS SELECT profile_parse(%s) AS p", [trace])

    dump = subprocess.check_output(["pg_dump", "--format=custom", source.info.dbname])
    subprocess.run(["pg_restore", "--dbname", target.info.dbname], input=dump, check=True)

    assert any(stack[-1] == "measureRows" for stack, _ in layouts)
    assert source.rows(FORCED_LAYOUTS) == layouts
    assert target.rows(FORCED_LAYOUTS) == layouts
    assert target.value("SELECT p = profile_parse(%s) FROM traces", trace)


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
