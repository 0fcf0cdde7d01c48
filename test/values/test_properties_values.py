"""Properties of the functions that make profiles: input, output, aggregates, transforms."""

import json
from collections import Counter
from datetime import datetime, timedelta, timezone
from fractions import Fraction
from math import floor

from hypothesis import given
from hypothesis import strategies as st
from psycopg.types.json import Jsonb
from psycopg.types.range import Range

import model
import strategies
from strategies import document_lists, documents, metrics
from text_forms import aggregate, same

grains = st.sampled_from([1, 1.5, 2, 3.14, 10]) | st.floats(1, 50)


def stacks(db, text, metric):
    weights = Counter()
    for row in db.rows("SELECT * FROM profile_stacks(%s::profile, %s)", text, metric):
        weights[tuple(row.stack)] += row.weight
    return +weights


def sample_rows(db, text, metric):
    return db.rows("SELECT * FROM profile_samples(%s::profile, %s)", text, metric)


def moment(nanoseconds):
    return datetime.fromtimestamp(0, timezone.utc) + timedelta(microseconds=nanoseconds // 1000)


def found_samples(db, text, metric):
    return Counter(
        (row.thread_id, row.thread_name, row.sampled_at, tuple(row.stack), row.weight,
         row.trace_id, json.dumps(row.labels or {}))
        for row in sample_rows(db, text, metric))


def expected_samples(document, samples, metric):
    return Counter(
        (s.thread, s.thread_name, moment(model.start_of(document) + s.offset),
         model.names(s.stack), s.weights[metric], s.trace_id, json.dumps(s.labels))
        for s in samples)


def spelled_out(document):
    """Each thread's samples without what may change: indexes, nulls, the spelling of numbers."""
    body = document["profile"]
    return {
        thread: [
            {
                **{key: sample[key] for key in sample.keys() - model.SAMPLE_KEYS},
                "time": model.sample_time(sample),
                "stack": [
                    {key: value for key, value in body["frames"][i].items() if value is not None}
                    for i in body["stacks"][sample["stack_id"]]],
            }
            for sample in samples]
        for thread, samples in model.by_thread(document).items()}


@given(documents(), metrics)
def test_samples_are_read(db, document, metric):
    samples = model.read(document)
    text = json.dumps(document)
    assert found_samples(db, text, metric) == expected_samples(document, samples, metric)
    assert stacks(db, text, metric) == model.stacks(samples, metric)
    assert db.value("SELECT profile_total(%s::profile, %s)", text, metric) == (
        model.total(samples, metric))


@given(documents(), strategies.json_values)
def test_document_comes_back(db, document, extra):
    document["extra"] = extra
    back = db.value("SELECT profile_to_json(profile_in(%s::json))", json.dumps(document))
    assert spelled_out(back) == spelled_out(document)
    # A sample need not repeat a trace id that its transaction gives it.
    assert sorted(map(repr, model.read(back))) == sorted(map(repr, model.read(document)))
    assert back["profile"]["thread_metadata"] == document["profile"]["thread_metadata"]
    for key in document.keys() - {"profile"}:
        assert back[key] == document[key]


@given(documents(), st.randoms(use_true_random=True))
def test_equality_follows_content(db, document, random):
    text, body = json.dumps(document), document["profile"]
    order = random.sample(range(len(body["frames"])), len(body["frames"]))
    body["frames"] = [body["frames"][index] for index in order] + [{"function": "unused"}]
    body["stacks"] = [[order.index(index) for index in stack] for stack in body["stacks"]]
    assert same(db, text, json.dumps(document, sort_keys=True, indent=1, ensure_ascii=False))
    if body["samples"]:
        body["samples"].pop()
        assert not same(db, text, json.dumps(document))


@given(document_lists(), st.sampled_from([
    "(array_agg(p))[1]",
    "profile_merge(p)",
    "profile_merge(p, 2.5)",
    "profile_concat(p)",
    "profile_subsample(profile_concat(p), 1.5, keep_scale => true)",
    "profile_subsample((array_agg(p))[1], 3)",
    "profile_filter((array_agg(p))[1], offsets => '[5000000,20000000)', hide => 'a')",
    "profile_filter(profile_concat(p), thread => 'main', in_app => true)",
    "profile_rename((array_agg(p))[1], 'a|b', 'c')",
    "profile_tag_root(profile_concat(p), 'thread')",
]))
def test_every_value_survives_every_form(db, inputs, call):
    db.execute("CREATE TEMP TABLE IF NOT EXISTS kept (p profile); TRUNCATE kept")
    db.execute(f"INSERT INTO kept SELECT {call} FROM unnest(%s::text[]::profile[]) AS p",
               [list(map(json.dumps, inputs))])
    for form in ("text", "json", "jsonb"):
        assert db.value(f"SELECT p::{form}::profile = p FROM kept"), form
    with db.cursor().copy("COPY kept TO STDOUT (FORMAT binary)") as copy:
        binary = b"".join(copy)
    with db.cursor().copy("COPY kept FROM STDIN (FORMAT binary)") as copy:
        copy.write(binary)
    assert db.rows("SELECT count(*) FROM kept GROUP BY p") == [(2,)]


@given(document_lists(), metrics)
def test_merge_sums_stacks(db, inputs, metric):
    merged = aggregate(db, "profile_merge(p)", inputs)
    assert stacks(db, merged, metric) == model.stacks(model.read(*inputs), metric)
    [info] = db.rows("SELECT * FROM profile_info(%s::profile)", merged)
    assert (info.profiles, info.has_timeline) == (len(inputs), False)
    nanoseconds = sum(map(model.duration, inputs))
    assert abs((info.duration or timedelta()) / timedelta(microseconds=1) - nanoseconds / 1000) < 1


@given(document_lists(min_size=2), st.data())
def test_merge_ignores_order_and_grouping(db, inputs, data):
    whole = aggregate(db, "profile_merge(p)", inputs)
    parts = data.draw(st.permutations(inputs))
    while len(parts) > 1 or not isinstance(parts[0], str):
        count = data.draw(st.integers(min(2, len(parts)), len(parts)))
        parts = parts[count:] + [aggregate(db, "profile_merge(p)", parts[:count])]
    assert same(db, parts[0], whole)


@given(document_lists(min_size=2), st.sampled_from(["profile_merge(p)", "profile_concat(p)"]))
def test_window_gives_each_prefix(db, inputs, call):
    running = db.rows(
        f"SELECT ({call} OVER (ORDER BY n))::text"
        " FROM unnest(%s::text[]::profile[]) WITH ORDINALITY AS input (p, n) ORDER BY n",
        list(map(json.dumps, inputs)))
    for count, (text,) in enumerate(running, 1):
        assert same(db, text, aggregate(db, call, inputs[:count]))


@given(st.lists(st.tuples(st.lists(st.sampled_from(strategies.NAMES), max_size=4),
                          st.integers(0, 2**58)), min_size=1, max_size=20))
def test_agg_sums_rows(db, rows):
    text = db.value(
        "SELECT profile_agg(stack, weight)::text"
        " FROM jsonb_to_recordset(%s) AS input (stack text[], weight bigint)",
        Jsonb([{"stack": stack, "weight": weight} for stack, weight in rows]))
    expected = sum((Counter({tuple(stack): weight}) for stack, weight in rows), Counter())
    assert stacks(db, text, "samples") == expected


@given(document_lists(min_size=2), metrics, st.data())
def test_concat_keeps_every_sample_in_any_order(db, inputs, metric, data):
    packed = aggregate(db, "profile_concat(p)", inputs)
    assert found_samples(db, packed, metric) == sum(
        (expected_samples(document, model.read(document), metric) for document in inputs),
        Counter())
    assert same(db, packed, aggregate(db, "profile_concat(p)", data.draw(st.permutations(inputs))))

    kept = db.value("SELECT profile_meta(%s::profile)", packed)
    for key in strategies.METADATA_FIELDS:
        values = {document.get(key) for document in inputs}
        assert kept.get(key) == (values.pop() if len(values) == 1 else None)


def node_totals(db, text):
    """The total of each box, by its path from the root."""
    paths, totals = {None: ()}, Counter()
    for row in db.rows("SELECT * FROM flamegraph(%s::profile)", text):
        paths[row.id] = (*paths[row.parent_id], (row.name, row.file or row.module, row.line))
        totals[paths[row.id]] += row.total
    return totals


@given(documents(max_samples=300), grains, st.booleans())
def test_subsample_keeps_every_node_within_one(db, document, grain, merged):
    # Anonymous functions that differ only in their column could not be told apart here.
    for frame in document["profile"]["frames"]:
        if model.read_frame(frame).name == "(anonymous)":
            frame.pop("colno", None)
    text = aggregate(db, "profile_merge(p)", [document]) if merged else json.dumps(document)
    small = db.value("SELECT profile_subsample(%s::profile, %s)::text", text, grain)

    before, after = node_totals(db, text), node_totals(db, small)
    assert after.keys() <= before.keys()
    for path, total in before.items():
        assert abs(after[path] - total / Fraction(grain)) < 1, path
    count = len(document["profile"]["samples"])
    assert db.value("SELECT profile_total(%s::profile)", small) == floor(count / grain + 0.5)
    if merged:
        assert same(db, small, aggregate(db, f"profile_merge(p, {grain!r})", [document]))
    else:
        assert found_samples(db, small, "samples") <= found_samples(db, text, "samples")


@given(documents(max_samples=300), st.integers(1, 20))
def test_keep_scale_multiplies_back(db, document, grain):
    small, scaled = db.rows(
        "SELECT profile_subsample(p, grain)::text AS small,"
        "       profile_subsample(p, grain, keep_scale => true)::text AS scaled"
        " FROM (SELECT %s::profile, %s::float8) AS input (p, grain)",
        json.dumps(document), grain)[0]
    assert stacks(db, scaled, "samples") == {
        stack: weight * grain for stack, weight in stacks(db, small, "samples").items()}


patterns = st.sampled_from(["a", "^a$", "^[ab]", "é|B", "anonymous", "nothing"])
milliseconds = st.integers(0, 80).map(lambda count: count * 1_000_000)
CONDITIONS = {
    "thread": st.sampled_from([*strategies.THREADS, "main", "idle"]),
    "offsets": st.tuples(milliseconds, milliseconds).map(lambda ends: range(*sorted(ends))),
    "trace_id": st.sampled_from(strategies.TRACE_IDS),
    "labels": st.sampled_from([{}, {"queue_address": "0x1"}]),
    "focus": patterns,
    "ignore": patterns,
    "hide": patterns,
    "in_app": st.just(True),
}


@given(documents(), metrics, st.data())
def test_filter_keeps_what_meets_every_condition(db, document, metric, data):
    chosen = data.draw(st.sets(st.sampled_from(list(CONDITIONS)), min_size=1, max_size=3))
    conditions = {name: data.draw(CONDITIONS[name], name) for name in sorted(chosen)}
    arguments = dict(conditions)
    if "labels" in arguments:
        arguments["labels"] = Jsonb(arguments["labels"])
    if (offsets := arguments.pop("offsets", None)) is not None:
        start = model.start_of(document)
        arguments.update(data.draw(st.sampled_from([
            {"offsets": f"[{offsets.start},{offsets.stop})"},
            {"during": Range(moment(start + offsets.start), moment(start + offsets.stop))}])))
    named = ", ".join(f"{name} => %s" for name in arguments)
    text = db.value(f"SELECT profile_filter(%s::profile, {named})::text",
                    json.dumps(document), *arguments.values())

    kept = model.filtered(model.read(document), **conditions)
    assert found_samples(db, text, metric) == expected_samples(document, kept, metric)
    assert stacks(db, text, metric) == model.stacks(kept, metric)
