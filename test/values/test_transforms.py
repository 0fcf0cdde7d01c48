"""The transforms that version 1.1 adds, against a model and values worked out by hand."""

import json
import re
from collections import Counter
from datetime import datetime, timedelta, timezone

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

import model
import strategies
from paths import FIXTURES
from shared_data import FORMAT1
from strategies import documents

names = st.sampled_from(["a", "b", "ab", "(anonymous)", "0x1f"])
files = st.sampled_from([None, None, "a.py", "/srv/a.py"])
patterns = st.sampled_from(["a", "^b", r"\.py$", "lib", "^.+$", "/", "0x", r"\(anon"])


def stacks_by_thread(document):
    """Each sample's whole frames, from the root."""
    body = document["profile"]
    frames = list(map(model.read_frame, body["frames"]))
    return Counter(
        (str(s["thread_id"]), tuple(frames[n] for n in reversed(body["stacks"][s["stack_id"]])))
        for s in body["samples"])


def assert_transforms(db, document, call, arguments, change):
    """`change` gives what a stack becomes, or None to drop it."""
    expected = Counter()
    for (thread, stack), count in stacks_by_thread(document).items():
        if change(stack) is not None:
            expected[thread, change(stack)] += count
    query = f"""SELECT q::text AS text, profile_total(q), q::text::profile = q AS reads_back
                FROM (SELECT {call} FROM profile_in(%s::text) AS p) AS result (q)"""
    [(text, total, reads_back)] = db.rows(query, *arguments, json.dumps(document))
    assert stacks_by_thread(json.loads(text)) == expected
    assert total == expected.total() and reads_back
    return total


@given(documents(), names, files)
def test_callers_and_callees(db, document, name, file):
    def cut(part):
        def change(stack):
            calls = [n for n, f in enumerate(stack) if f.name == name and file in (None, f.file)]
            return stack[part(calls[0])] if calls else None
        return change

    total = db.value("SELECT (profile_function(%s::profile, %s, NULL, %s)).total",
                     json.dumps(document), name, file)
    for call, part in [("profile_callers(p, %s, %s)", lambda n: slice(n + 1)),
                       ("profile_callees(p, %s, %s)", lambda n: slice(n, None))]:
        assert assert_transforms(db, document, call, [name, file], cut(part)) == total


@given(documents(), patterns, st.sampled_from(["", "", "a", "x/"]),
       st.sampled_from(["name", "file", "module"]))
def test_rename(db, document, pattern, replacement, field):
    def rename(frame):
        text = re.sub(pattern, replacement, getattr(frame, field) or "")
        return frame._replace(**{field: text or ("(anonymous)" if field == "name" else None)})

    assert_transforms(db, document, "profile_rename(p, %s, %s, %s)", [pattern, replacement, field],
                      lambda stack: tuple(map(rename, stack)))


@given(documents(), patterns)
def test_mark_app_by_a_pattern(db, document, pattern):
    def mark(f):
        return f._replace(in_app=any(re.search(pattern, text or "")
                                     for text in (f.name, f.file, f.module)))

    assert_transforms(db, document, "profile_mark_app(p, %s)", [pattern],
                      lambda stack: tuple(map(mark, stack)))


def test_mark_app_without_a_pattern_fills_in_only_what_is_unknown(db):
    library = "/usr/lib/python3/site-packages/flask/app.py"
    frames = [{"function": "own", "filename": "shop/cart.py"},
              {"function": "library", "filename": library},
              {"function": "vendored", "filename": "shop/cart.py", "in_app": False},
              {"function": "patched", "filename": library, "in_app": True}]
    document = {"frames": frames, "stacks": [[0, 1, 2, 3]],
                "samples": [{"stack_id": 0, "timestamp": 1}]}
    assert dict(db.rows("SELECT name, in_app FROM profile_frames(profile_mark_app(%s::profile))",
                        json.dumps(document))) == {
        "own": True, "library": False, "vendored": False, "patched": True}


def test_an_unknown_field_is_an_error(db):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match='"name", "file", "module"'):
        db.execute("SELECT profile_rename(NULL, 'a', 'b', 'line')")


@given(documents(), documents(), st.sampled_from([None, [], ["wall"], ["samples", "wall"]]))
def test_subtract(db, later, earlier, metrics):
    for metric in "samples", "wall":
        expected = Counter(model.stacks(model.read(later), metric))
        if metrics is None or metric in metrics:
            expected.subtract(model.stacks(model.read(earlier), metric))
        found = db.rows(
            """SELECT stack, sum(weight)
               FROM profile_stacks(profile_subtract(%s::profile, %s::profile, %s::text[]), %s)
               GROUP BY 1 HAVING sum(weight) <> 0""",
            json.dumps(later), json.dumps(earlier), metrics, metric)
        assert {tuple(stack): weight for stack, weight in found} == {
            stack: weight for stack, weight in expected.items() if weight}


def snapshot(seconds, weights, units=("bytes", "bytes")):
    """Of a heap: by function, what was ever allocated and what is in use."""
    start = (strategies.EPOCH + seconds) * model.SECOND
    return json.dumps({
        "frames": [{"function": name} for name in weights],
        "stacks": [[n] for n in range(len(weights))],
        "samples": [{"stack_id": n, "$weights": w} for n, w in enumerate(weights.values())],
        "$profile": {"detail": "stacks", "start_ns": start, "end_ns": start, "metrics": [
            {"name": "alloc", "unit": units[0], "default": True},
            {"name": "inuse", "unit": units[1]}]}})


def test_subtract_snapshots(db):
    earlier = snapshot(0, {"steady": [100, 10], "idle": [7, 0]})
    later = snapshot(60, {"steady": [250, 30], "idle": [7, 0], "new": [5, 5]})
    db.execute("CREATE TEMP TABLE t AS SELECT profile_subtract(%s, %s, '{alloc}') AS p",
               [later, earlier])
    assert db.rows("""SELECT name, stack, weight FROM t, profile_metrics(p), profile_stacks(p, name)
                      ORDER BY 1, 2""") == [
        ("alloc", ["new"], 5), ("alloc", ["steady"], 150),
        ("inuse", ["new"], 5), ("inuse", ["steady"], 30)]
    assert db.rows("SELECT started_at, duration, stacks, frames FROM t, profile_info(p)") == [
        (datetime.fromtimestamp(strategies.EPOCH, timezone.utc), timedelta(minutes=1), 2, 2)]

    other = snapshot(0, {}, units=("bytes", "pages"))
    total = db.value("SELECT profile_total(profile_subtract(%s, %s, '{alloc}'))", later, other)
    assert total == 250 + 7 + 5
    with pytest.raises(psycopg.DataError, match='"inuse" has two units'):
        db.execute("SELECT profile_subtract(%s, %s)", [later, other])
    with pytest.raises(psycopg.errors.InvalidParameterValue, match='"alloc", "inuse"'):
        db.execute("SELECT profile_subtract(%s, %s, '{cpu}')", [later, earlier])


def test_a_graph_of_one_metric_where_another_has_two_units(db):
    rows = [snapshot(0, {"f": [1, 9]}), snapshot(0, {"f": [2, 9]}, units=("bytes", "pages"))]
    query = "SELECT name, total FROM unnest((SELECT {} FROM unnest(%s::profile[]) AS p))"
    assert db.rows(query.format("flamegraph_agg(p, 'alloc')"), rows) == [("all", 3), ("f", 3)]
    with pytest.raises(psycopg.DataError, match='"inuse" has two units'):
        db.execute(query.format("flamegraph_agg(p, 'inuse')"), [rows])


@pytest.mark.parametrize("during, is_kept", [
    ("(,)", True), ("[START,START]", True), ("(,START]", True), ("[START,)", True),
    ("(,START)", False), ("(START,)", False), ("empty", False)])
def test_samples_without_times_count_as_at_the_start(db, during, is_kept):
    during = during.replace("START", "2023-11-14 22:13:20Z")
    query = """SELECT q = p AS whole, profile_total(q), started_at IS NOT NULL AS has_start
               FROM (SELECT %s::profile) AS v (p), profile_filter(p, during => %s) AS q,
                    profile_info(q)"""
    assert db.rows(query, FORMAT1["pprof"], during) == [
        (True, 3, True) if is_kept else (False, 0, False)]


def test_real_pprof_files_are_in_all_of_time(db):
    for path in sorted((FIXTURES / "pprof").glob("*.gz")):
        assert db.value("""SELECT profile_filter(p, during => '(,)') = p
                           FROM profile_parse(%s::bytea) AS p""", path.read_bytes())


@pytest.mark.parametrize("name, argument, lacking", [
    ("perf", "during", "start time"), ("cpuprofile", "during", "start time"),
    ("chrome_trace", "during", "start time"), ("pprof", "offsets", "sample times")])
def test_a_time_that_the_profile_lacks_is_an_error(db, name, argument, lacking):
    with pytest.raises(psycopg.errors.InvalidParameterValue,
                       match=f'cannot filter by "{argument}": the profile has no {lacking}'):
        db.execute(f"SELECT profile_filter(%s::profile, {argument} => '(,)')", [FORMAT1[name]])
