"""The trace ids of Sentry profiles, when a dump of a released version is restored.

Version 1.0 ignored a transaction's end and .NET's thread 0, and so did literals in 1.1.
"""

import json

import pytest

from database import connect
from history import server_of
from throwaway import run

MS = 10**6


def document(windows, threads="0", **more):
    """Each thread has a sample at 0, 10, ... 50 ms.  The transactions are on thread 0."""
    return json.dumps({
        "version": "1", "timestamp": "2024-05-01T10:00:00Z", **more,
        "transactions": [
            {"trace_id": trace_id, "active_thread_id": "0",
             "relative_start_ns": str(start * MS), "relative_end_ns": str(end * MS)}
            for trace_id, start, end in windows],
        "profile": {"frames": [{"function": "f"}], "stacks": [[0]], "samples": [
            {"stack_id": 0, "thread_id": thread, "elapsed_since_start_ns": str(i * 10 * MS)}
            for thread in threads for i in range(6)]}})


# A document, the range of offsets that a filter keeps, and the right trace id of each sample.
CASES = [
    (document([("a", 20, 30)]), None, "--aa--"),
    (document([("a", 20, 30)]), f"[{20 * MS},)", "aa--"),
    (document([("a", 0, 10)]), f"[{30 * MS},)", "---"),
    (document([("a", 0, 40), ("b", 10, 20)]), None, "abbaa-"),
    (document([("a", 0, 0)], "01", platform="csharp"), None, "a" * 12),
    (document([("a", 0, 0)], "01", platform="node"), None, "a" * 6 + "-" * 6),
]
ROUTES = ["%s::text::profile", "profile_in(%s::text)"]

BYTES = "SELECT profile_send(p) FROM t ORDER BY id"
SAMPLES = """SELECT id, thread_id, offset_ns, sampled_at, stack, weight
             FROM t, profile_samples(p) ORDER BY 1, 2, 3"""
TRACE_IDS = """SELECT string_agg(coalesce(trace_id, '-'), '' ORDER BY thread_id, offset_ns)
               FROM t, profile_samples(p) GROUP BY id ORDER BY id"""


def fill(db):
    db.execute("CREATE TABLE t (id serial, p profile)")
    for text, offsets, _ in CASES:
        for route in ROUTES:
            db.execute(f"INSERT INTO t (p) SELECT profile_filter({route}, offsets => %s)",
                       [text, offsets])


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_restored_dump(version, new_database, tmp_path):
    right = [(letters,) for _, _, letters in CASES for _ in ROUTES]
    with server_of(version) as old:
        with connect(old.dsn) as db:
            fill(db)
            stored, samples = db.rows(BYTES), db.rows(SAMPLES)
            assert db.rows(TRACE_IDS) != right
        run("pg_dump", "-f", tmp_path / "dump.sql", old.dsn)

    db = new_database(extension=False)
    run("psql", "-Xv", "ON_ERROR_STOP=1", "-f", tmp_path / "dump.sql", db.info.dbname)
    assert db.rows(SAMPLES) == samples
    if version == "1.0":
        assert db.rows(TRACE_IDS) == right
    else:
        assert db.rows(BYTES) == stored
    assert db.value("SELECT bool_and(p::text::profile = p) FROM t")
