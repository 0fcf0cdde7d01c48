"""The btree operator class: an order by content that never changes."""

import psycopg
import pytest

import stored_files

VALUES = "SELECT n, profile_parse('main;f' || n % 500 || ' 1') AS p FROM generate_series(1, 1500) n"


@pytest.fixture
def table(db):
    db.execute(f"CREATE TEMP TABLE t AS {VALUES}")


def digest(db, text):
    """As docs/internals/storage.md has it: eight bytes after the version and the format."""
    return int.from_bytes(
        db.value("SELECT profile_send(profile_parse(%s::text))", text)[2:10], "little")


@pytest.mark.parametrize("work_mem", ["64kB", "16MB"])
def test_sorting_is_by_digest(db, table, work_mem):
    db.execute(f"SET work_mem = '{work_mem}'")
    expected = sorted(range(500), key=lambda n: digest(db, f"main;f{n} 1"))
    assert db.value("SELECT array_agg(n % 500 ORDER BY p) FROM t") == [
        n for n in expected for _ in range(3)]
    assert [n % 500 for n, in db.rows("SELECT n FROM t ORDER BY p DESC")][::3] == expected[::-1]
    assert db.value("SELECT count(DISTINCT p) FROM t") == 500


def test_the_operators_agree(db, table):
    assert db.rows("""
        SELECT profile_cmp(a.p, b.p) AS c, a.p < b.p AS lt, a.p <= b.p AS le, a.p = b.p AS eq,
               a.p >= b.p AS ge, a.p > b.p AS gt, count(*) AS pairs
        FROM t a, t b WHERE a.n % 500 < 10 AND b.n % 500 < 10
        GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1""") == [
        (-1, True, True, False, False, False, 405),
        (0, False, True, True, True, False, 90),
        (1, False, False, False, True, True, 405)]


def test_compression_and_laziness_do_not_count(db):
    value = db.value("SELECT profile_send(profile_parse(repeat('main;', 100) || 'f 1'))")
    unpacked = stored_files.join(*stored_files.split(value), pack=lambda section: section)
    assert bytes(unpacked) != value
    assert db.rows("""
        WITH a (p) AS MATERIALIZED (SELECT %s::profile), s (s) AS MATERIALIZED (
            SELECT profile_symbols_agg(p) FROM a)
        SELECT profile_cmp(p, profile_parse(repeat('main;', 100) || 'f 1')) AS packed,
               profile_cmp(p, profile_expand(profile_shrink(p, s), s)) AS thin,
               profile_cmp(p, profile_rename(p, 'x', 'y')) AS transformed
        FROM a, s""", unpacked) == [(0, 0, 0)]


def test_an_index(db, table):
    db.execute("CREATE INDEX ON t (p); SET enable_seqscan = off")
    query = "SELECT array_agg(n ORDER BY n) FROM t WHERE p = profile_parse('main;f7 1')"
    assert "Index" in str(db.rows(f"EXPLAIN {query}"))
    assert db.value(query) == [7, 507, 1007]
    with pytest.raises(psycopg.errors.UniqueViolation):
        db.execute("CREATE UNIQUE INDEX ON t (p)")


@pytest.mark.parametrize("off", ["sort", "hashagg", "hashjoin"])
def test_grouping_and_joins_in_any_plan(db, table, off):
    db.execute(f"ANALYZE t; SET enable_{off} = off")
    for query, count in [
        ("SELECT DISTINCT p FROM t", 500), ("SELECT p FROM t GROUP BY p", 500),
        ("SELECT p FROM t EXCEPT SELECT p FROM t WHERE n <= 100", 400),
        ("SELECT FROM t a FULL JOIN t b USING (p)", 4500),
        ("SELECT FROM t WHERE n <= 50 AND p IN (SELECT p FROM t WHERE n <= 10)", 10),
    ]:
        assert db.value(f"SELECT count(*) FROM ({query}) q") == count


def test_analyze_sorts(db, table):
    """Only the method that sorts, and not the quadratic one, gives a histogram."""
    db.execute("ANALYZE t")
    assert db.rows("""SELECT round(-n_distinct * 1500) AS n, histogram_bounds IS NOT NULL AS sorted
                      FROM pg_stats WHERE tablename = 't' AND attname = 'p'
                        AND schemaname = pg_my_temp_schema()::regnamespace::text""") == [
        (500, True)]
