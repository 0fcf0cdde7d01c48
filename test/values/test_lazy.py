"""A lazy value gives what the stored one does, results and errors alike, wherever it goes."""

import random

import psycopg
import pytest

from database import connect
from demo_data import allow_parallel_plans, explain
from every_function import CALLS
from shared_data import filled_database, flat, outcome

TRANSFORMS = [
    "profile_filter({})",
    "profile_filter({}, thread => '1')",
    "profile_filter({}, offsets => '[200000,20000000)')",
    "profile_filter({}, during => '[2023-11-14 22:13:20.01Z,)', hide => 'a')",
    "profile_filter({}, trace_id => '0')",
    "profile_filter({}, trace_id => repeat('a', 32), ignore => 'b')",
    """profile_filter({}, labels => '{{"queue_address": "0x1"}}')""",
    "profile_filter({}, focus => '[fb]')",
    "profile_filter({}, ignore => '^[Bl]')",
    "profile_filter({}, hide => 'f|main|b')",
    "profile_filter({}, in_app => true)",
    "profile_rename({}, '^[a-m].*', 'f')",
    "profile_rename({}, 'b|0x1f', '')",
    "profile_rename({}, '.*/|^a.py', '', 'file')",
    "profile_rename({}, '^lib.*', '', 'module')",
    "profile_mark_app({})",
    "profile_mark_app({}, 'a')",
    "profile_callers({}, 'f')",
    "profile_callees({}, 'f')",
    "profile_callees({}, 'a', 'a.py')",
    "profile_subsample({}, 1.5)",
    "profile_tag_root({}, 'thread')",
    "profile_add({}, NULL)",
    "profile_add(p, {})",
    "profile_subtract(p, {})",
    "profile_subtract({}, profile_parse('main;f 1'))",
]

# Notes the rows that a query refuses, and how.
EACH_ROW = """
    CREATE FUNCTION pg_temp.refusals(query text) RETURNS TABLE (n int, error text) AS $$ BEGIN
      FOR n IN SELECT id FROM recorded ORDER BY id LOOP
        BEGIN
          EXECUTE query USING ARRAY[n];
        EXCEPTION WHEN data_exception OR feature_not_supported THEN
          error := SQLSTATE || SQLERRM;
          RETURN NEXT;
        END;
      END LOOP;
    END $$ LANGUAGE plpgsql"""

# In the order of the rows, with no sort that would flatten them.
IN_ORDER = "SET enable_mergejoin = off; SET enable_hashjoin = off; SET enable_bitmapscan = off"


@pytest.fixture(scope="module")
def database():
    with filled_database() as name:
        yield name


@pytest.fixture
def db(database):
    with connect(dbname=database, options="-c jit=off -c client_min_messages=warning") as db:
        db.execute(f"{EACH_ROW}; {IN_ORDER}")
        yield db


def results(db, call, value, view):
    """The errors of single rows, and then the results of all others from one call site."""
    query = f"""SELECT result::text FROM (
                  SELECT {call} FROM (SELECT {value} AS p FROM {view} WHERE id = ANY ($1)) AS r
                ) AS results (result)"""
    refusals = dict(db.rows("SELECT * FROM pg_temp.refusals(%s)", query))
    others = [id for (id,) in db.rows("SELECT id FROM recorded") if id not in refusals]
    return refusals, outcome(db, query.replace("$1", "%s::int[]"), others)


def assert_same(db, query):
    expected = db.execute(query.replace("VIEW", "plain")).fetchall()
    assert expected and db.execute(query.replace("VIEW", "expanded")).fetchall() == expected


@pytest.mark.parametrize("call", CALLS)
def test_every_function(db, call):
    expected = results(db, call, "p", "plain")
    assert len(expected[0]) < db.value("SELECT count(*) FROM recorded") - 3
    assert results(db, call, "p", "expanded") == expected
    assert results(db, call, "profile_filter(p)", "plain") == expected


def test_flattening_gives_the_original_bytes(db):
    for value in "p", flat("p"), "profile_filter(p)", "profile_rename(p, '^$', '')":
        assert db.rows(f"SELECT id, profile_send({value}) FROM expanded") == db.rows(
            "SELECT id, profile_send(p) FROM plain")


def compare_chain(db, chain, call):
    lazy = stored = "p"
    for transform in chain:
        lazy, stored = transform.format(lazy), flat(transform.format(stored))
    expected = results(db, call, stored, "plain")
    for view in "plain", "expanded":
        assert results(db, call, lazy, view) == expected, (view, lazy, call)
    return expected


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_each_transform(db, transform):
    _, rows = compare_chain(db, [transform], "(p, p::text::profile = p)")
    assert len(rows) > 8 and not any(row.endswith(",f)") for (row,) in rows)
    compare_chain(db, [transform], "flamegraph_svg(p)")


@pytest.mark.parametrize("seed", range(30))
def test_random_chains(db, seed):
    rng = random.Random(seed)
    db.execute(f"SET profile.cache_size = '{rng.choice(['0', '64MB'])}'")
    chain = rng.choices(TRANSFORMS, k=rng.randint(2, 4))
    compare_chain(db, chain, rng.choice(CALLS) if seed % 2 else "profile_send(p)")


def test_arguments_may_differ_from_row_to_row(db):
    for call in ["profile_filter(p, focus => a, hide => b, in_app => a < b)",
                 "profile_filter(p, ignore => a)", "profile_rename(p, a, b, 'file')",
                 "profile_mark_app(p, a)", "profile_callers(p, a, b)", "profile_function(p, a)",
                 "p @> a"]:
        texts = "(VALUES ('a'), ('f'), ('a.py'), (''), (NULL))"
        alone = [
            db.rows(f"""SELECT ({call})::text FROM plain, (SELECT %s::text, %s::text) AS v (a, b)
                        ORDER BY id""", a, b)
            for a, b in db.rows(f"SELECT * FROM {texts} AS a (a), {texts} AS b (b) ORDER BY 1, 2")]
        together = db.rows(f"""SELECT ({call})::text
                               FROM expanded, {texts} AS a (a), {texts} AS b (b)
                               ORDER BY a, b, id""")
        assert [tuple(row) for row in together] == [tuple(row) for rows in alone for row in rows]


# The one profile whose weights nearly fill a bigint would overflow any sum.
SUMMABLE = "(SELECT * FROM VIEW WHERE profile_total(p) < 1e18) AS summable"


@pytest.mark.parametrize("cache_size", ["0", "64MB"])
@pytest.mark.parametrize("query", [
    "SELECT id, ARRAY[p, profile_filter(p, hide => 'f')]::text FROM VIEW",
    "SELECT array_agg(p ORDER BY id)::text FROM VIEW",
    "SELECT v::text FROM VIEW AS v",
    "SELECT p::text FROM VIEW ORDER BY p",
    "SELECT min(id) FROM VIEW GROUP BY profile_callers(p, 'f') ORDER BY 1",
    "SELECT a.id, b.id FROM VIEW AS a JOIN VIEW AS b USING (p) ORDER BY 1, 2",
    "SELECT id FROM VIEW WHERE p IN (SELECT p FROM VIEW WHERE id > 9) ORDER BY 1",
    "SELECT (SELECT profile_mark_app(p) FROM VIEW WHERE id = n)::text FROM generate_series(1, 9) n",
    "WITH kept AS MATERIALIZED (SELECT profile_mark_app(p) AS p FROM VIEW) TABLE kept",
    "SELECT id, profile_stacks(p)::text, profile_threads(p)::text, profile_hash(p) FROM VIEW",
    "SELECT id, name, total FROM VIEW, profile_top(profile_callees(p, 'f')) WHERE id < 9",
    f"SELECT profile_merge(DISTINCT p), profile_merge(p ORDER BY -id) FROM {SUMMABLE}",
    f"""SELECT profile_merge(p) OVER (ORDER BY id),
               profile_merge(profile_mark_app(p)) OVER (ORDER BY id ROWS 2 PRECEDING),
               profile_symbols_agg(p) OVER (ORDER BY id ROWS 1 PRECEDING)
        FROM {SUMMABLE}""",
    f"""SELECT profile_subtract(p, lag(p) OVER w), lead(p, 2) OVER w, first_value(p) OVER w
        FROM {SUMMABLE} WINDOW w AS (ORDER BY id)""",
    f"""SELECT mod(id, 2), mod(id, 3), profile_merge(p) FROM {SUMMABLE}
        GROUP BY CUBE (1, 2) ORDER BY 1, 2""",
    f"""SELECT (SELECT profile_merge(p) FROM {SUMMABLE} WHERE id > n)
        FROM generate_series(1, 30) AS n""",
    """WITH RECURSIVE sums (n, p) AS (
         SELECT 0, NULL::profile UNION ALL
         SELECT id, profile_add(sums.p, v.p) FROM sums JOIN VIEW AS v ON id = n + 1 WHERE n < 9)
       TABLE sums""",
])
def test_places_in_a_query(db, query, cache_size):
    db.execute(f"SET profile.cache_size = '{cache_size}'")
    assert_same(db, query)


def test_window_functions_outlive_the_rows_that_they_read(db):
    """Each reads its own row of the window into the same place, and evaluates its argument."""
    query = """SELECT lag({0}) OVER w AS a, lead({0}) OVER w AS b, last_value({0}) OVER w AS c
               FROM recorded JOIN symbols ON symbols.id = symbols_id
               WINDOW w AS (ORDER BY recorded.id)"""
    for value in "profile_filter(original, hide => 'f')", "profile_expand(thin, s)":
        assert db.rows(query.format(value)) == db.rows(query.format(flat(value)))


@pytest.mark.parametrize("cache_size", ["0", "64MB"])
@pytest.mark.parametrize("plan", ["HashAggregate", "GroupAggregate", "Partial HashAggregate"])
def test_groups(db, plan, cache_size):
    """Groups share a pool, and spill or move to another while they are unfinished."""
    value = "profile_rename(p, '^', mod(n, 7)::text)"
    rows = f"{SUMMABLE} JOIN keys USING (id) GROUP BY key"
    query = f"""SELECT key, profile_merge({value}), flamegraph_agg(p, 'wall') FILTER (WHERE id < 9)
                FROM {rows}"""
    with db.transaction(force_rollback=True):
        db.execute("""
            CREATE AGGREGATE fold(profile) (SFUNC = profile_add, STYPE = profile);
            CREATE TABLE keys AS SELECT id, n, mod(id * n, 47) AS key
            FROM recorded, generate_series(1, 30) AS n; ANALYZE keys""")
        expected = sorted(db.rows(query.replace("VIEW", "plain")))
        assert [row[:2] for row in expected] == sorted(
            db.rows(f"SELECT key, fold({value}) FROM {rows}".replace("VIEW", "plain")))

        db.execute(f"SET profile.cache_size = '{cache_size}'")
        db.execute(f"SET {'enable_hashagg' if plan == 'GroupAggregate' else 'enable_sort'} = off")
        if "Partial" in plan:
            allow_parallel_plans(db)
            # So few thin rows are otherwise not worth the cost of combining their groups.
            db.execute("SET cpu_tuple_cost = 1000; SET parallel_tuple_cost = 100")
        else:
            db.execute("SET work_mem = '64kB'")
        assert plan in explain(db, query.replace("VIEW", "expanded"))
        assert sorted(db.rows(query.replace("VIEW", "expanded"))) == expected


def test_rows_from_parallel_workers(db):
    query = "SELECT id, profile_callers(p, 'f') FROM VIEW"
    expected = db.rows(query.replace("VIEW", "plain"))
    allow_parallel_plans(db)
    assert "Gather" in explain(db, query.replace("VIEW", "expanded"))
    assert sorted(db.rows(query.replace("VIEW", "expanded"))) == expected


@pytest.mark.parametrize("cache_size", ["0", "64MB"])
def test_plpgsql_variables(db, cache_size):
    db.execute(f"SET profile.cache_size = '{cache_size}'")
    db.execute("""
        CREATE FUNCTION pg_temp.same(p profile) RETURNS profile AS $$
          BEGIN RETURN p; END $$ LANGUAGE plpgsql;
        CREATE FUNCTION pg_temp.keep(p profile) RETURNS SETOF profile AS $$
        DECLARE
          r record;
          kept profile[];
          sum profile;
          c CURSOR FOR SELECT profile_mark_app(p);
        BEGIN
          FOR r IN SELECT original, thin, s FROM recorded JOIN symbols ON symbols.id = symbols_id
                   WHERE recorded.id < 7 ORDER BY recorded.id LOOP
            r.original := profile_filter(profile_expand(r.thin, r.s), hide => 'a');
            r.thin := NULL;
            r.original := profile_mark_app(r.original);
            kept := kept || pg_temp.same(profile_callers(r.original, 'b'));
            kept[1] := profile_add(kept[1], p);
            sum := profile_add(sum, r.original);
          END LOOP;
          OPEN c;
          RETURN NEXT p;
          p := profile_rename(p, 'a', 'b');
          RETURN NEXT p;
          RETURN NEXT sum;
          FETCH c INTO p;
          CLOSE c;
          RETURN QUERY SELECT unnest(kept || p);
        END $$ LANGUAGE plpgsql""")
    assert_same(db, "SELECT pg_temp.keep(p) FROM VIEW WHERE id < 10")
    expected = db.rows("""
        SELECT profile_merge(profile_mark_app(profile_filter(p, hide => 'a'))) AS p
        FROM plain WHERE id < 7""")
    assert db.rows("SELECT * FROM pg_temp.keep(NULL) AS p OFFSET 2 LIMIT 1") == expected


def test_cursors(db):
    """Two are open at once, one goes backwards, and one outlives its transaction."""
    query = "SELECT profile_filter(p, hide => 'f') FROM VIEW"
    expected = db.rows(query.replace("VIEW", "plain"))
    with db.transaction():
        for cursor in "a SCROLL CURSOR", "b CURSOR WITH HOLD", "unfinished CURSOR":
            db.execute(f"DECLARE {cursor} FOR {query.replace('VIEW', 'expanded')}")
        for row in expected[:5]:
            assert db.rows("FETCH a") == db.rows("FETCH b") == db.rows("FETCH unfinished") == [row]
        assert db.rows("FETCH BACKWARD ALL FROM a") == expected[3::-1]
    assert db.rows("FETCH ALL FROM b") == expected[5:]


def test_an_argument_outlives_errors_and_commits(new_database):
    """The procedure deletes the symbols to which its argument was given a TOAST pointer."""
    db = new_database()
    db.execute("""
        CREATE TABLE t AS
        SELECT p, profile_symbols_agg(p) OVER () AS s
        FROM (SELECT profile_agg(ARRAY[md5(n::text)]) FROM generate_series(1, 999) n) AS v (p);
        CREATE TABLE kept AS SELECT p, profile_shrink(p, s) AS thin FROM t;
        CREATE FUNCTION the_thin() RETURNS profile_thin STABLE RETURN (SELECT thin FROM kept);
        CREATE FUNCTION the_symbols() RETURNS profile_symbols STABLE RETURN (SELECT s FROM t);
        CREATE PROCEDURE use(lazy profile, OUT same boolean) AS $$ BEGIN
          BEGIN
            same := profile_total(lazy, 'no such metric') > 0;
          EXCEPTION WHEN invalid_parameter_value THEN
          END;
          COMMIT;
          DROP TABLE t CASCADE;
          COMMIT;
          same := lazy = (SELECT p FROM kept);
        END $$ LANGUAGE plpgsql""")
    assert db.value("SELECT pg_column_size(s) FROM t") > 8192
    assert db.value("CALL use(profile_expand(the_thin(), the_symbols()), NULL)")


def test_a_call_site_serves_again_after_an_error(db):
    """Each error comes while a pool is being added to, and the loop goes on with its sites."""
    db.execute("""
        CREATE FUNCTION pg_temp.rename(p profile) RETURNS SETOF text AS $$
        DECLARE
          replacement text;
        BEGIN
          FOREACH replacement IN ARRAY ARRAY['x', repeat('y', 70000), 'x', 'z'] LOOP
            BEGIN
              RETURN NEXT profile_rename(profile_filter(p, hide => 'B'), '^', replacement)::text;
            EXCEPTION WHEN program_limit_exceeded THEN
              RETURN NEXT 'refused';
            END;
          END LOOP;
        END $$ LANGUAGE plpgsql""")
    found = db.rows("SELECT array(SELECT pg_temp.rename(p)) FROM expanded WHERE id < 7")
    expected = db.rows("""
        SELECT profile_rename(q, '^', 'x') AS x, profile_rename(q, '^', 'z') AS z
        FROM plain, profile_filter(p, hide => 'B') AS q WHERE id < 7""")
    assert [row.array for row in found] == [[x, "refused", x, z] for x, z in expected]


def test_no_pool_is_left_behind(db):
    pools = "SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'profile pool'"
    merge = "SELECT profile_merge(profile_mark_app(p)) FROM expanded WHERE 1 / ({} - id) < 9"
    db.execute(merge.format(0) + " AND id < 9")
    with pytest.raises(psycopg.errors.DivisionByZero):
        db.execute(merge.format(7))
    with db.transaction():
        db.execute("DECLARE c CURSOR FOR SELECT profile_mark_app(p) FROM expanded; FETCH c")
        assert db.value(pools) == 2
    assert db.value(pools) == 0
