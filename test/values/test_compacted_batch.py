"""A store's compaction gives the bytes that profile_symbols_agg() and profile_shrink() give."""

import struct

import psycopg
import pytest

import shared_data
from database import connect

BATCH = "(SELECT (profile_store_batch(-id, p)).* FROM plain) AS batch"


@pytest.fixture(scope="module")
def db():
    with shared_data.filled_database() as name, connect(dbname=name) as db:
        yield db


def test_symbols_and_rows_are_the_same(db):
    rows = db.rows(f"""
        SELECT profile_thin_send(profile_store_shrink(-id, p, s, lists)) AS ours,
               profile_thin_send(profile_shrink(p, s))
        FROM {BATCH}, plain WHERE p IS NOT NULL""")
    assert len(rows) > 20 and all(ours == expected for ours, expected in rows)
    assert db.rows(f"SELECT profile_symbols_send(s), taken FROM {BATCH}") == db.rows(
        "SELECT profile_symbols_send(profile_symbols_agg(p)), count(p) FROM plain")


def index_of(id, offset, length):
    return struct.pack("=IqII", 1, id, offset, length)


@pytest.mark.parametrize("lists, error", [
    (b"", "size"), (index_of(1, 0, 0)[:-1], "size"), (index_of(2, 0, 0), "id of a row"),
    (index_of(1, 2**32 - 1, 2), "size"), (index_of(1, 20, 9) + bytes(9), ""),
    (index_of(1, 0, 0), "")])
def test_forged_lists_are_refused(db, lists, error):
    with pytest.raises(psycopg.errors.InvalidBinaryRepresentation, match=f"invalid {error}"):
        db.execute(f"SELECT profile_store_shrink(1, p, s, %s) FROM {BATCH}, plain WHERE id = 1",
                   [lists])


def test_a_rescan_gives_the_same_lists(db):
    """A hashed aggregate runs its final function again on the states that it has kept."""
    rescans = """
        SELECT lists FROM generate_series(1, 4) AS n, LATERAL (
            SELECT (profile_store_batch(-id, p)).lists FROM plain
            GROUP BY id > 0 HAVING count(*) > -n OFFSET 0) AS batch"""
    with db.transaction():
        db.execute("SET LOCAL enable_sort = off")
        assert "HashAggregate" in str(db.rows(f"EXPLAIN {rescans}"))
        assert db.rows(rescans) == 4 * db.rows(f"SELECT lists FROM {BATCH}")


def test_a_window_ends_with_the_same_lists(db):
    assert db.rows("""
        SELECT (profile_store_batch(-id, p) OVER (ORDER BY id % 3)).lists FROM plain
        ORDER BY id % 3 DESC LIMIT 1""") == db.rows(f"SELECT lists FROM {BATCH}")
