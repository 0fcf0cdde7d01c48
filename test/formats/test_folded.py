"""Folded stacks, in and out."""

import collections
from fractions import Fraction

import psycopg
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from notices import parse_notices


def stacks(db, text, metric=None):
    rows = db.rows("SELECT * FROM profile_stacks(profile_parse(%s::text), %s)", text, metric)
    return {tuple(stack): weight for stack, weight in rows if weight}


def export(db, weights):
    rows = [{"stack": stack, "weight": weight} for stack, weight in weights.items()]
    return db.value(
        "SELECT profile_to_folded(profile_agg(stack, weight))"
        " FROM json_to_recordset(%s) AS r (stack text[], weight bigint)",
        psycopg.types.json.Json(rows),
    )


@pytest.mark.parametrize("text, expected", [
    ("a;b 1\na;b 2\na 4", {("a", "b"): 3, ("a",): 4}),
    ("a;b \t  5 ", {("a", "b"): 5}),
    ("run (a.py:3);worker 7 5\nidle 1", {("run (a.py:3)", "worker 7"): 5, ("idle",): 1}),
    (" a ; _]>::f 5", {(" a ", " _]>::f"): 5}),
    ("# duration: 23873\na;#b 5\n#c 1", {("a", "#b"): 5}),
    (" 5\na 1", {(): 5, ("a",): 1}),
    ("main;a 10\n7\nmain;b 2", {("main", "a"): 10, (): 7, ("main", "b"): 2}),
    ("3\n4\na 1", {(): 7, ("a",): 1}),
    ("a 1 2 3\nb 4", {("a 1 2",): 3, ("b",): 4}),
    ("a;;b 1", {("a", "(anonymous)", "b"): 1}),
    ("a 9223372036854775807", {("a",): 2**63 - 1}),
    ("a -3\nb 1e3", {("a",): -3, ("b",): 1000}),
    ("a 6.\nb 51.23\nc .27\nd 1.0", {("a",): 6, ("b",): 51, ("c",): 1, ("d",): 1}),
    ("a 9007199254740993.4\nb 0.1", {("a",): 9007199254740993, ("b",): 1}),
    # These begin as JSON or perf's output might.
    ("[unknown];a 1", {("[unknown]", "a"): 1}),
    ("Thread 12 (pid: 5);a 1", {("Thread 12 (pid: 5)", "a"): 1}),
    ("error: 12", {("error:",): 12}),
    ("a 1\n\tb 2", {("a",): 1, ("\tb",): 2}),
])
def test_reading(db, text, expected):
    assert stacks(db, text) == expected


@given(counts=st.lists(st.decimals(0, 1000, places=6), min_size=1, max_size=30))
@example(counts=["0.4"] * 1000)
def test_the_sum_so_far_is_always_the_exact_one_rounded(db, counts):
    counts = [*counts, 50]
    found = stacks(db, "".join(f"f{i} {count}\n" for i, count in enumerate(counts)))
    exact = rounded = 0
    for i, count in enumerate(counts):
        exact += Fraction(count)
        rounded += found.get((f"f{i}",), 0)
        assert rounded == int(exact + Fraction(1, 2))


@pytest.mark.parametrize("counts, weights, factor", [
    ("0.30 0.15 0.04", [300000, 150000, 40000], 10**6),
    ("49 0.5", [49000000, 500000], 10**6),
    ("-0.25 0.25", [-250000, 250000], 10**6),
    ("3e-7 1e-7", [300000, 100000], 10**12),
    ("49.5 1.5", [50, 1], None),
    ("2.0 1", [2, 1], None),
])
def test_a_small_total_with_fractions_is_scaled(db, counts, weights, factor):
    text = "".join(f"f{i} {count}\n" for i, count in enumerate(counts.split()))
    assert stacks(db, text) == {(f"f{i}",): weight for i, weight in enumerate(weights)}
    assert parse_notices(db, text) == [
        f"folded input: scaled {len(weights)} weights by {factor},"
        " since they have fractions and a small total"] * bool(factor)


def test_two_counts_share_a_scale(db):
    assert stacks(db, "a 0.25 2") == {("a",): 2000000}
    assert stacks(db, "a 0.25 2", "baseline") == {("a",): 250000}


def test_repairs_share_one_notice(db):
    data = b"gr\xf6\xdfe 1\n7\ngr\xf6\xdfe;a 1\n"
    assert db.value("SELECT profile_parse(%s) @> %s::text", data, "gr\ufffd\ufffde")
    assert parse_notices(db, data) == [
        "folded input: gave an empty stack to 1 line with only a count;"
        " put U+FFFD for bytes that are not UTF-8 in 1 string"]


def test_two_counts(db):
    text = "# before after\na;worker 7 31 56\nb 0.5 2\nc 0.5 0\n 1 1\n"
    assert stacks(db, text) == {("a", "worker 7"): 56, ("b",): 2, (): 1}
    assert stacks(db, text, "baseline") == {("a", "worker 7"): 31, ("b",): 1, (): 1}


@pytest.mark.parametrize("data, sqlstate, message", [
    (b"a 1\n\nb;c\n", "22P02", 'at line 3: expected a space and a count after "b;c"'),
    (b"stack count\na 1\n", "22P02", 'at line 1: .* ends with "count"'),
    (b"a 1\nb 1,5\n", "22P02", 'at line 2: .* ends with "1,5"'),
    (b"a 1\nb NaN\n", "22P02", "at line 2: expected a count"),
    (b"a 1\nb 9223372036854775808\n", "22P02", "at line 2: .* within 64 bits"),
    (b"a 1\nb 1\nc\0d 1\n", "22021", "at line 3: byte 0x00 .* is not UTF-8"),
    (b"# full\na;L9 1200 4096 0\na;L4 800 0 -512\n", "22P02", "at line 2: .* three counts"),
    (b"a 1 2\n7\n", "22P02", "at line 2: expected a space and a count"),
    (b"a 9223372036854775807\nb 1\n", "22003", "out of range"),
    (b"a;" * 16384 + b"a 1", "54000", "stack depth"),
    (b"a" * 65537 + b" 1", "54000", "length in bytes of a name"),
], ids=range(11))
def test_errors(db, data, sqlstate, message):
    with pytest.raises(psycopg.Error, match=message) as error:
        db.value("SELECT profile_parse(%s)", data)
    assert error.value.sqlstate == sqlstate


@pytest.mark.parametrize("weights, text", [
    ({("a", "b"): 1, ("a1",): 2, ("a",): 3, ("a (x)",): 4}, "a (x) 4\na 3\na1 2\na;b 1\n"),
    ({("La;::b", "c\r\nd"): 1, ("La:::b", "c  d"): 2}, "La:::b;c  d 3\n"),
    ({("a ", "b "): 1, ("a ", "b"): 2, (" ",): 4}, "(anonymous) 4\na ;b 3\n"),
    ({("#a", "#b"): 1}, " #a;#b 1\n"),
    ({("worker 7",): 1}, " 0\nworker 7 1\n"),
    ({("worker 7",): 1, (): 2}, " 2\nworker 7 1\n"),
    ({("a",): -1, ("b",): 0}, "a -1\n"),
    ({("a",): 0}, ""),
])
def test_writing(db, weights, text):
    assert export(db, weights) == text


PIECES = ["a", "ö", "7", "1.5", " ", "\t", "#", ";", ":", "\n", "\r", '{"', "[", "\ufeff", "\\x"]
NAMES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)


@given(weights=st.dictionaries(st.lists(NAMES, max_size=3).map(tuple),
                               st.integers(1, 2**59), min_size=1, max_size=3))
@example(weights={(" #a",): 1})
@example(weights={('{"a',): 1})
@example(weights={("\ufeffa",): 1})
@example(weights={("\\x61",): 1})
def test_what_is_exported_reads_back(db, weights):
    expected = collections.Counter()
    for stack, weight in weights.items():
        names = [name.translate(str.maketrans(";\r\n", ":  ")) for name in stack]
        names[-1:] = [name.rstrip(" \t") or "(anonymous)" for name in names[-1:]]
        expected[tuple(names)] += weight
    assert stacks(db, export(db, weights)) == expected


def test_a_small_value_that_spells_out_too_large_is_refused(db):
    db.execute("SET profile.assumed_file_size = '4MB'")
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="size in bytes of the exported"):
        db.value(
            "SELECT profile_to_folded(profile_in(%s::json))",
            psycopg.types.json.Json({
                "frames": [{"function": "x" * 60000}],
                "stacks": [[0] * 10000],
                "samples": [{"stack_id": 0, "thread_id": "1", "elapsed_since_start_ns": 0}],
            }),
        )
