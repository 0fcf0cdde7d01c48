"""What calls keep from row to row is bounded, and yet they do not read symbols over and over."""

import pytest

from database import connect
from shared_data import filled_database

MB = 1 << 20
VALUES = 2000

# A subquery would read the view just once, even if its condition depended on the row.
MEASURE = """CREATE FUNCTION in_use() RETURNS numeric LANGUAGE plpgsql AS $$ BEGIN
               RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts);
             END $$"""
IN_USE = "CASE WHEN mod(n, 97) = 0 THEN in_use() END"


@pytest.fixture(scope="module")
def database():
    """Each symbols value has 20 kB of names of its own, and two rows at random places."""
    with filled_database() as name, connect(dbname=name) as db:
        db.execute(f"""
            {MEASURE};
            CREATE TABLE many (id int PRIMARY KEY, s profile_symbols, p profile, padding text)
              WITH (toast_tuple_target = 128);
            ALTER TABLE many ALTER padding SET STORAGE plain;
            INSERT INTO many SELECT id, profile_symbols_agg(p), p, repeat('-', 2100)
            FROM generate_series(1, {VALUES}) AS id, profile_parse(
              'main;' || repeat(md5(id::text), 600) || ';f 3' || chr(10) || 'main 2') AS p
            GROUP BY id, p;
            CREATE TABLE shuffled AS
            SELECT row_number() OVER (ORDER BY md5(id || ' ' || copy))::int AS n, id,
                   profile_shrink(p, s) AS thin
            FROM many, generate_series(1, 2) AS copy ORDER BY 1;
            CREATE VIEW thin_rows AS SELECT n, id, profile_expand(thin, s) AS p
            FROM shuffled LEFT JOIN many USING (id);
            ANALYZE""")
        yield name


@pytest.fixture
def db(database):
    with connect(dbname=database, options="-c jit=off") as db:
        yield db


@pytest.mark.parametrize("answer, expected", [
    ("sum((profile_function(p, 'f')).self)", 3),
    ("count(*) FILTER (WHERE p @> 'f')", 1),
    ("sum((SELECT sum(weight) FROM profile_stacks(p)))", 5),
    ("sum(profile_total(profile_add(p, p)))", 10),
    ("profile_total(profile_merge(profile_callees(p, 'f')))", 3),
    ("profile_total(profile_merge(profile_subtract(p, profile_callers(p, 'f'))))", 2),
    ("sum(profile_total(profile_rename(p, 'f$', n::text)))", 5),
    ("sum(profile_total(profile_filter(p, ignore => '^f$|^x' || mod(n, 20))))", 2),
    ("sum(length(profile_shrink(p, (SELECT s FROM many WHERE id = r.id))::text) * 0 + 1)", 1),
])
def test_thousands_of_symbols_in_any_order(db, answer, expected):
    """Together they take 40 MB."""
    db.execute("SET profile.cache_size = '1MB'")
    [(found, peak)] = db.execute(f"SELECT {answer}, max({IN_USE}) FROM thin_rows AS r").fetchall()
    assert found == expected * 2 * VALUES
    assert peak < 16 * MB


def test_a_larger_cache_keeps_them_all(db):
    db.execute("SET profile.cache_size = '1GB'")
    [(_, peak)] = db.rows(f"SELECT count(*) FILTER (WHERE p @> 'f'), max({IN_USE}) FROM thin_rows")
    assert peak > 32 * MB


def test_a_merge_forgets_the_stacks_of_finished_groups(db):
    db.execute("SET profile.cache_size = '1MB'; SET enable_hashagg = off")
    [(total, peak)] = db.execute(f"""
        SELECT sum(total), max(in_use) FROM (
          SELECT profile_total(profile_merge(p)) AS total, max({IN_USE}) AS in_use
          FROM thin_rows GROUP BY id) AS groups""").fetchall()
    assert total == 5 * 2 * VALUES
    assert peak < 16 * MB


def test_a_finished_group_has_room_for_its_own_stacks_alone(db):
    """Each of 100 groups has a run, with 500 of the 10,000 stacks.  That takes 8 MB in all."""
    db.execute("""
        CREATE TEMP TABLE parts AS
        SELECT n / 500 AS part, profile_agg(ARRAY['f' || n], 1) AS p
        FROM generate_series(0, 9999) AS n GROUP BY 1;
        CREATE TEMP TABLE shared AS SELECT profile_symbols_agg(p) AS s FROM parts;
        CREATE TEMP TABLE one AS SELECT profile_shrink(p, s) AS thin, s FROM parts, shared LIMIT 1;
        SET enable_sort = off; SET work_mem = '64MB'""")
    groups = db.rows("""
        SELECT profile_total(profile_merge(profile_expand(thin, s))) AS total, in_use()
        FROM one, (SELECT mod(n, 100) FROM generate_series(1, 2500) AS n) AS groups (n)
        GROUP BY n""")
    assert [group.total for group in groups] == [25 * 500] * 100
    assert groups[-1].in_use < groups[0].in_use - 4 * MB


def toast_lookups(db, table, query):
    count = f"""SELECT pg_stat_get_xact_numscans(indexrelid) FROM pg_index
                JOIN pg_class ON reltoastrelid = indrelid WHERE oid = '{table}'::regclass"""
    with db.transaction():
        before = db.value(count)
        db.execute(query)
        return db.value(count) - before


def test_symbols_that_fit_are_read_once(db):
    """And their digests once before that."""
    assert VALUES <= toast_lookups(
        db, "many", "SELECT profile_function(p, 'f') FROM thin_rows, generate_series(1, 3)"
    ) <= 2 * VALUES


def test_symbols_that_are_larger_than_the_cache_are_not_read_for_each_row(db):
    """Each group needs little of them, so a merge has nearly nothing to keep when it tidies up."""
    db.execute("""
        CREATE TEMP TABLE small AS
        SELECT n / 200 AS batch, n, profile_parse('main;' || repeat(md5(n::text), 99) || ' 1') AS p
        FROM generate_series(0, 1999) AS n;
        CREATE TEMP TABLE large AS SELECT batch, profile_symbols_agg(p) AS s FROM small GROUP BY 1;
        CREATE TEMP TABLE thin AS
        SELECT batch, n, profile_shrink(p, s) AS thin FROM small JOIN large USING (batch);
        SET profile.cache_size = 0; SET enable_hashagg = off""")
    assert 10 <= toast_lookups(db, "large", """
        SELECT profile_total(profile_merge(profile_expand(thin, s)))
        FROM thin JOIN large USING (batch) GROUP BY n / 100""") < 40


@pytest.mark.slow
def test_the_planner_tries_a_search_in_the_memory_of_one_value(db, database):
    """ANALYZE keeps 40 small values that take 10 MB each to search."""
    db.execute("""
        CREATE TABLE common AS
        WITH base AS MATERIALIZED (SELECT profile_add(profile_in(json_build_object(
          'frames', (SELECT json_agg(json_build_object('function', 'f', 'lineno', n))
                     FROM generate_series(1, 96000) AS n),
          'stacks', (SELECT json_agg((SELECT json_agg(s * 16000 + n)
                                      FROM generate_series(0, 15999) AS n))
                     FROM generate_series(0, 5) AS s),
          'samples', (SELECT json_agg(json_build_object('stack_id', s, 'timestamp', 1))
                      FROM generate_series(0, 5) AS s))), NULL) AS p)
        SELECT profile_add(p, profile_parse('x ' || k)) AS p FROM base, generate_series(1, 40) k;
        INSERT INTO common TABLE common; ANALYZE common""")
    assert db.value("""SELECT cardinality(most_common_freqs) FROM pg_stats
                       WHERE tablename = 'common'""") == 40
    with connect(dbname=database) as fresh:
        fresh.execute("EXPLAIN SELECT FROM common WHERE p @> 'zzz'")
        status = fresh.value("SELECT pg_read_file('/proc/self/status', 0, 8192)")
    assert int(status.split("VmHWM:")[1].split()[0]) * 1024 < 80 * MB
