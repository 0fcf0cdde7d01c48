"""Which samples of a Sentry document get a transaction's trace id, and at what times."""

import json

import hypothesis
import pytest
from hypothesis import strategies as st

MS = 10**6


def document(transactions, threads=("0",), count=6, **more):
    return json.dumps({
        "version": "1", "timestamp": "2024-05-01T10:00:00Z", "transactions": transactions, **more,
        "profile": {"frames": [{"function": "f"}], "stacks": [[0]], "samples": [
            {"stack_id": 0, "thread_id": thread, "elapsed_since_start_ns": str(i * 10 * MS)}
            for thread in threads for i in range(count)]}})


def transaction(trace_id, start=0, end=0, thread="0"):
    return {"trace_id": trace_id, "active_thread_id": thread,
            "relative_start_ns": str(start * MS), "relative_end_ns": str(end * MS)}


def trace_ids(db, call, text):
    """One letter for each sample; and the profile must read back equal in every way."""
    [(letters, same)] = db.rows(f"""
        SELECT (SELECT string_agg(coalesce(trace_id, '-'), '' ORDER BY thread_id, offset_ns)
                FROM profile_samples(p)),
               p = ALL (ARRAY[p::text::profile, profile_in(p::text), p::jsonb::profile]) AS same
        FROM (SELECT {call}) AS t (p)""", text)
    assert same
    return letters


@pytest.mark.parametrize("text, expected", [
    (document([transaction("a", 20, 30)]), "--aa--"),
    (document([transaction("a", 20)]), "aaaaaa"),
    (document([transaction("a", 0, 40), transaction("b", 10, 20)]), "abbaa-"),
    (document([transaction("a")], "01", 2, platform="csharp"), "aaaa"),
    (document([transaction("a", thread="1")], "01", 2, platform="csharp"), "--aa"),
    (document([transaction("a")], "01", 2, platform="node"), "aa--"),
], ids=["window", "no end", "nested", ".NET", ".NET with a thread", "thread 0"])
def test_trace_ids(db, text, expected):
    for call in ("profile_in(%s::text)", "profile_in(%s::jsonb)", "profile_parse(%s::text)",
                 "%s::text::profile", "%s::json::profile"):
        assert trace_ids(db, call, text) == expected

    db.execute("CREATE TEMP TABLE routes (p profile)")
    db.execute(f"INSERT INTO routes VALUES ('{text}')")
    db.execute("INSERT INTO routes VALUES (%s)", [text])
    with db.cursor().copy("COPY routes FROM STDIN") as copy:
        copy.write_row([text])
    assert db.value("SELECT count(*) FROM routes WHERE p = profile_in(%s::text)", text) == 3
    db.execute("DROP TABLE routes")


@hypothesis.given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 12)), max_size=6))
def test_a_sample_belongs_to_the_latest_transaction_that_covers_it(db, windows):
    named = [(start * 5, letter, end * 5) for letter, (start, end) in zip("abcdef", windows)]
    expected = "".join(
        max([w for w in named if w[0] <= time <= w[2]], default=(0, "-"))[1]
        for time in range(0, 60, 10))
    text = document([transaction(letter, start, end) for start, letter, end in named])
    assert trace_ids(db, "profile_in(%s::text)", text) == expected


def test_a_filtered_profile_has_its_times_for_any_reader(db):
    [(exported, same)] = db.rows("""
        SELECT profile_to_json(p), p::text::profile = p AS same
        FROM profile_filter(profile_in(%s::text), offsets => '[20000000,40000000)') p""",
                                 document([]))
    assert same
    assert exported["timestamp"] == "2024-05-01T10:00:00Z"
    assert [s["elapsed_since_start_ns"] for s in exported["profile"]["samples"]] == [
        "20000000", "30000000"]
