"""Real Sentry documents: they come back whole, and chunks join."""

import itertools
import json
import lzma
from collections import Counter
from decimal import Decimal

import psycopg
import pytest

from paths import ROOT
from recordings import recordings


def demo_documents():
    with lzma.open(ROOT / "examples" / "demo-before.jsonl.xz", "rt") as lines:
        return list(lines)


def parse(text):
    return json.loads(text, parse_float=Decimal)


def resolved(document):
    """The document with its samples spelled out, and so without indexes."""
    profile = document["profile"]
    frames = [json.dumps(frame, sort_keys=True) for frame in profile["frames"]]
    stacks = [tuple(frames[i] for i in stack) for stack in profile["stacks"]]
    samples = Counter(
        (stacks[sample["stack_id"]], *sorted((k, v) for k, v in sample.items() if k != "stack_id"))
        for sample in profile["samples"]
    )
    return {**document, "profile": {**profile, "frames": None, "stacks": None, "samples": samples}}


def assert_comes_back(db, text):
    again = db.value("SELECT profile_to_json(profile_in(%s::text))::text", text)
    assert resolved(parse(again)) == resolved(parse(text))


def test_demo_documents_come_back(db):
    for text in demo_documents()[:5]:
        assert_comes_back(db, text)


def test_documents_of_every_sdk_come_back(db):
    documents = [data for name, data in recordings().items() if name.startswith("sentry/")]
    assert len(documents) == 8
    for data in documents:
        assert_comes_back(db, data.decode())


def test_key_order_and_layout_change_nothing(db):
    def reverse(value):
        if isinstance(value, dict):
            return {key: reverse(value[key]) for key in reversed(value)}
        return [reverse(item) for item in value] if isinstance(value, list) else value

    text = demo_documents()[0]
    other = "\ufeff" + json.dumps(reverse(json.loads(text)), indent=3).replace("\n", "\r\n")
    assert db.value("SELECT profile_in(%s::text) = profile_in(%s::text)", text, other)


@pytest.fixture
def chunks(db):
    texts = [recordings()[f"sentry/python-v2-chunk{n}.json"].decode() for n in (1, 2, 3)]
    db.execute("CREATE TEMP TABLE chunks (n int, p profile)")
    for n, text in enumerate(texts):
        db.execute("INSERT INTO chunks VALUES (%s, %s::json)", (n, text))
    return [parse(text)["profile"] for text in texts]


def test_chunks_join_in_any_order(db, chunks):
    joined = {
        db.value(
            "SELECT profile_send(profile_concat(p ORDER BY array_position(%s::int[], n)))"
            " FROM chunks",
            list(order),
        )
        for order in itertools.permutations(range(3))
    }
    assert len(joined) == 1

    samples = [sample for chunk in chunks for sample in chunk["samples"]]
    start = min(sample["timestamp"] for sample in samples)
    whole = "(SELECT profile_concat(p) FROM chunks)"
    times = db.rows(f"SELECT thread_id, offset_ns FROM profile_samples({whole})")
    assert Counter(times) == Counter(
        (sample["thread_id"], (sample["timestamp"] - start) * 10**9) for sample in samples
    )
    assert sorted(db.rows(f"SELECT thread_id, samples FROM profile_threads({whole})")) == sorted(
        Counter(sample["thread_id"] for sample in samples).items()
    )


def test_the_documented_join_to_spans_counts_just_their_samples(db, chunks):
    thread = next(k for k, v in chunks[0]["thread_metadata"].items() if v["name"] == "MainThread")
    start = int(chunks[0]["samples"][0]["timestamp"])
    # Two overlap, one crosses from chunk to chunk, and one is of another kind.
    spans = [("checkout", 1, 3), ("checkout", 2, 6), ("checkout", 9, 10), ("other", 7, 8)]
    db.execute("CREATE TEMP VIEW profiles AS TABLE chunks")
    db.execute("CREATE TEMP TABLE spans (op text, thread_id text, during tstzrange)")
    for op, low, high in spans:
        db.execute(
            "INSERT INTO spans VALUES (%s, %s, tstzrange(to_timestamp(%s), to_timestamp(%s)))",
            (op, thread, start + low, start + high),
        )

    page = (ROOT / "docs" / "guide" / "traces.md").read_text()
    query = page[page.index("SELECT depth, name, total FROM flamegraph"):].split(";")[0]
    expected = sum(
        sample["thread_id"] == thread
        and (1 <= sample["timestamp"] - start < 6 or 9 <= sample["timestamp"] - start < 10)
        for chunk in chunks
        for sample in chunk["samples"]
    )
    assert db.rows(query)[0].total == expected > 100


def test_the_grain_bound_holds_on_a_real_recording(db):
    data = recordings()["jfr/async-cpu.jfr"]

    def totals(profile, *parameters):
        paths = {None: ()}
        result = {}
        for row in db.rows(f"SELECT * FROM flamegraph({profile})", data, *parameters):
            paths[row.id] = (*paths[row.parent_id], (row.name, row.file, row.module))
            result[paths[row.id]] = row.total
        return result

    exact = totals("profile_parse(%s)")
    for grain in (2, 3.14, 10, 100):
        kept = totals("profile_subsample(profile_parse(%s), %s)", grain)
        assert kept.keys() <= exact.keys()
        assert max(abs(kept.get(path, 0) - total / grain) for path, total in exact.items()) < 1


LAST_TIME = 2**62 - 1


def second_sample_at(start, elapsed, weighted):
    """A document that starts at these nanoseconds, with its weights stated or not."""
    samples = [{"stack_id": 0, "thread_id": thread, "elapsed_since_start_ns": time}
               for thread, time in (("1", 0), ("2", elapsed))]
    document = {"frames": [{"function": "f"}], "stacks": [[0]], "samples": samples}
    if not weighted:
        return json.dumps({"timestamp": start // 10**9, **document})
    for sample in samples:
        sample["$weights"] = [1]
    return json.dumps({**document, "$profile": {
        "start_ns": start, "end_ns": start, "metrics": [{"name": "samples", "unit": "count"}],
    }})


@pytest.mark.parametrize("sign, weighted", [(1, True), (-1, True), (-1, False)])
def test_a_sample_outside_the_range_of_times_is_named(db, sign, weighted):
    start, room = sign * 10**18, sign * (LAST_TIME - 10**18)
    total = "SELECT profile_total(%s::profile)"
    assert db.value(total, second_sample_at(start, room, weighted)) == 2
    with pytest.raises(psycopg.Error, match=r"\$.samples\[1\]: the time is out of range") as error:
        db.value(total, second_sample_at(start, room + sign, weighted))
    assert error.value.sqlstate == "22008"
