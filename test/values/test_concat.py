"""profile_concat gives the same value in any grouping, and when it joins its state early."""

import json

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from otlp_files import START, Otlp
from strategies import documents
from text_forms import aggregate, same

CONCAT = "profile_concat(p)"


def chunk(names, thread={}, **meta):
    """All of its samples are in one thread at one time."""
    return {"version": "2", **meta, "profile": {
        "frames": [{"function": name} for name in names],
        "stacks": [[n] for n in range(len(names))],
        "samples": [{"stack_id": n, "thread_id": "1", "timestamp": 1.7e9}
                    for n in range(len(names))],
        "thread_metadata": {"1": thread}}}


def nested(db, tree):
    if not isinstance(tree, list):
        return json.dumps(tree)
    return aggregate(db, CONCAT, [nested(db, branch) for branch in tree])


def names_in_order(db, text):
    return "".join(row.stack[0] for row in db.rows(
        "SELECT stack FROM profile_samples(%s::profile)", text))


@given(st.lists(documents(max_samples=10), min_size=1, max_size=3), st.data())
def test_any_grouping(db, distinct, data):
    parts = data.draw(st.lists(st.sampled_from(distinct), min_size=3, max_size=6))
    whole = aggregate(db, CONCAT, parts)
    while len(parts) > 1:
        count = data.draw(st.integers(2, len(parts)))
        parts = parts[count:] + [aggregate(db, CONCAT, [aggregate(db, CONCAT, parts[:count])])]
    assert same(db, parts[0], whole)


def test_copies_keep_their_threads_apart(db):
    a, b = chunk("a"), chunk("b")
    for tree in ([a, a, a, a], [[a, a], [a, a]], [[[a, a], a], a], [[a, b], [a, b]]):
        assert db.value("SELECT (profile_info(%s::profile)).threads", nested(db, tree)) == 4


def envelope_of_two(name):
    return ("{}" + f'\n{{"type":"profile"}}\n{json.dumps(chunk(name))}' * 2).encode()


def otlp_of_two(name):
    f = Otlp()
    for pid in 1, 2:
        f.resource({"process.pid": pid},
                   f.profile("cpu/count", f.sample([name], [1], [0], {"thread.id": 1})))
    return bytes(f)


@pytest.mark.parametrize("file", [envelope_of_two, otlp_of_two])
def test_files_of_several_profiles_keep_their_threads_apart(db, file):
    a, b = (json.loads(db.value("SELECT profile_parse(%s)::text", file(name))) for name in "ab")
    whole = nested(db, [a, b, a])
    assert db.value("SELECT (profile_info(%s::profile)).threads", whole) == 6
    for tree in ([[a, a], b], [[a, b], a]):
        assert same(db, nested(db, tree), whole)


def test_a_time_range_cannot_cut_parts_without_sample_times(db):
    f = Otlp()
    f.resource({}, *(f.profile("cpu/count", f.sample(["a"], [1]), start=START + second * 10**9)
                     for second in (0, 60)))

    def total(low, high):
        return db.value("""
            SELECT profile_total(profile_filter(profile_concat(p), during => tstzrange(
                       to_timestamp(1.7e9 + %s), to_timestamp(1.7e9 + %s))))
            FROM profile_parse_all(%s)""", low, high, bytes(f))

    assert [total(0, 62), total(-9, 0), total(62, 99), total(5, 5)] == [2, 0, 0, 0]
    for low, high in (30, 99), (0, 30):
        with pytest.raises(psycopg.errors.InvalidParameterValue, match="parts that it joins"):
            total(low, high)


def test_only_a_tie_between_parts_is_ordered_by_content(db):
    first, second = chunk("zx", profiler_id="p"), chunk("yw", profiler_id="p")
    assert names_in_order(db, nested(db, [first, second])) == "wxyz"
    assert names_in_order(db, nested(db, [first, chunk("", profiler_id="p")])) == "zx"


def test_attributes_of_a_thread(db):
    x, y, z = (chunk("a", thread, profiler_id="p") for thread in (
        {"name": "", "z": 1}, {"name": "main", "priority": 1}, {"priority": 2}))
    whole = nested(db, [x, y, z])
    assert json.loads(whole)["profile"]["thread_metadata"] == {"1": {"name": "main", "priority": 1}}
    for tree in ([[x, y], z], [[x, z], y], [x, [y, z]]):
        assert same(db, nested(db, tree), whole)


def test_metadata_that_all_share(db):
    metas = [{"a": 1, "b": {"x": [1]}, "c": 3, 'q"': 4, "é": 5},
             {"A": 1, "b": {"x": [1]}, "c": 4, 'q"': 4, "z": 0, "é": 5}]
    assert db.value("SELECT profile_meta(%s::profile) - 'version'", nested(
        db, [chunk("a", **meta) for meta in metas])) == {"b": {"x": [1]}, 'q"': 4, "é": 5}


@pytest.mark.slow
def test_a_state_that_is_joined_early(db):
    """Parts of 1 MB, of which the earliest comes last and every third has no start."""
    db.execute("""
        CREATE TEMP TABLE parts AS
        WITH noise (text) AS (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 65536) n)
        SELECT n, profile_in(json_build_object(
            'version', '1', 'noise', noise.text,
            'timestamp', CASE WHEN n % 3 > 0 THEN to_timestamp(1.7e9 - n / 6) END,
            'profile', '{"frames": [{"function": "f"}], "stacks": [[0]], "samples":
                [{"stack_id": 0, "thread_id": "1", "elapsed_since_start_ns": 5}]}'::json)) AS p
        FROM noise, generate_series(1, 150) n""")
    assert db.value("SELECT sum(pg_column_size(p)) FROM parts") > 140 << 20

    # Neither of the two groups is large enough to be joined early.
    assert db.rows("""
        SELECT a = b AS same, (profile_info(a)).threads
        FROM (SELECT profile_concat(p ORDER BY n) FROM parts) AS early (a),
             (SELECT profile_concat(p) FROM (SELECT profile_concat(p) AS p FROM parts
                                             GROUP BY n % 3 = 0) AS groups) AS late (b)""") == [
        (True, 150)]
