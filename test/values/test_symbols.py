"""Sharing symbols loses nothing, depends on no order, and spares the work that it promises to."""

import gzip

import psycopg
import pytest

import shared_data
from database import connect
from demo_data import allow_parallel_plans, explain, load_profiles
from paths import FIXTURES
from shared_data import FORMAT1, filled_database
from shared_files import PREFIX, Symbols, Thin
from stored_files import META, SAMPLES, STACKS, comb

REAL = [path for folder in "chrome_trace cpuprofile envelope folded jfr perf pprof".split()
        for path in sorted((FIXTURES / folder).iterdir()) if path.suffix in (".gz", ".txt")]
REFUSED = psycopg.errors.InvalidParameterValue


@pytest.fixture(scope="module")
def database():
    with filled_database() as name:
        yield name


@pytest.fixture
def db(database):
    """Its changes are undone."""
    with connect(dbname=database, options="-c jit=off -c client_min_messages=warning") as db:
        with db.transaction(force_rollback=True):
            yield db


def test_shrinking_loses_nothing(db):
    db.execute("TRUNCATE symbols")
    for path in REAL:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        db.execute("INSERT INTO recorded (original) VALUES (profile_parse(%s::bytea))", [data])
    shared_data.add(db, [comb(16384, 3), comb(3, 70, 2, 256), FORMAT1["two_zstd_frames"]])
    db.execute("""INSERT INTO recorded (original) SELECT profile_concat(p)
                  FROM plain, profile_info(p) WHERE format = 'chrome_trace'""")
    shared_data.compact(db, batches=2)
    assert db.rows("""
        SELECT id FROM plain AS a JOIN expanded AS b USING (id)
        WHERE (a.p, profile_hash(a.p), profile_info(a.p), profile_send(a.p)) IS DISTINCT FROM
              (b.p, profile_hash(b.p), profile_info(b.p), profile_send(b.p))""") == []
    assert db.value("SELECT count(p) FROM expanded") > len(REAL) + 20


def test_a_batch_of_real_rows_gets_much_smaller(db):
    load_profiles(db)
    plain, thin = db.rows("""
        SELECT sum(pg_column_size(p)) AS plain, sum(pg_column_size(profile_shrink(p, s))) AS thin
        FROM source, (SELECT profile_symbols_agg(p) FROM source) AS symbols (s)""")[0]
    assert thin < plain / 2


def test_symbols_depend_on_neither_order_nor_grouping(db):
    query = "SELECT profile_symbols_agg(p)::text FROM plain"
    expected = db.value(query)
    for seed in range(5):
        assert expected == db.value("""
            SELECT profile_symbols_agg(p ORDER BY md5(id * n || %s))::text
            FROM expanded, generate_series(1, 2) AS n""", str(seed))

    # The rows are far enough apart for each worker to get some.
    db.execute("""CREATE TABLE spread (p profile, padding text) WITH (fillfactor = 10);
                  INSERT INTO spread SELECT p, repeat('-', 900) FROM plain, generate_series(1, 9)
                  ORDER BY id; ANALYZE spread""")
    allow_parallel_plans(db)
    assert "Partial Aggregate" in explain(db, query.replace("plain", "spread"))
    assert db.value(query.replace("plain", "spread")) == expected
    assert db.value(f"{query} WHERE p IS NULL") is None


def test_other_symbols_are_an_error(db):
    """Even with all the stacks, and even where the call has just read the right ones."""
    db.execute("INSERT INTO symbols SELECT 3, profile_symbols_agg(p) FROM plain")
    for other in 0, 2, 3:
        with pytest.raises(REFUSED, match="made with other symbols"), db.transaction():
            db.execute(f"""SELECT profile_total(profile_expand(thin, s)) FROM recorded, symbols
                           WHERE recorded.id = 1 AND symbols.id IN (1, {other})""")


@pytest.mark.parametrize("have, lack, detail", [
    ("main;f 1", "main;g 1", 'ends in "g"'),
    ("main;f 1", "main 1", 'ends in "main"'),
    ("main;f 1", "f 1", 'ends in "f"'),
    ("main;f 1", "main;f 1\n 2", "the empty stack"),
])
def test_symbols_that_lack_a_stack_are_an_error(db, have, lack, detail):
    with pytest.raises(REFUSED, match=f"lack a stack of the profile\nDETAIL: .*{detail}"):
        db.execute("""SELECT profile_shrink(profile_parse(%s::text), profile_symbols_agg(p))
                      FROM profile_parse(%s::text) AS p""", [lack, have])


def test_symbols_lack_what_the_call_knows_from_elsewhere(db):
    """Its pool has these stacks from the row before; or they differ only in a frame's details."""
    for query in ["""SELECT profile_shrink(p, s) FROM plain, unnest('{1,0}'::int[]) AS n,
                       LATERAL (SELECT s FROM symbols WHERE id = n) AS symbols WHERE id = 1""",
                  """SELECT profile_shrink(p, (SELECT profile_symbols_agg(profile_add(p, NULL))
                                               FROM plain WHERE id = 1))
                     FROM plain WHERE id = 1"""]:
        with pytest.raises(REFUSED, match="lack a stack"), db.transaction():
            db.execute(query)


@pytest.mark.parametrize("format", ["binary", "csv", "text"])
def test_copy(db, format):
    for table in "symbols", "recorded":
        with db.cursor().copy(f"COPY {table} TO STDOUT (FORMAT {format})") as copy:
            data = b"".join(copy)
        db.execute(f"DELETE FROM {table}")
        with db.cursor().copy(f"COPY {table} FROM STDIN (FORMAT {format})") as copy:
            copy.write(data)
    assert db.value("SELECT count(*) FROM plain JOIN expanded USING (id, p)") == db.value(
        "SELECT count(p) FROM plain") > 20


def spoil(db, keep):
    """Leaves rows that give an error if more is read of them than this."""
    db.execute("DELETE FROM recorded WHERE id > 6")
    for id, value, symbols in db.rows("""
            SELECT recorded.id, profile_thin_send(thin), profile_symbols_send(s)
            FROM recorded JOIN symbols ON symbols.id = symbols_id"""):
        thin = Thin(value, Symbols(symbols))
        # Valid JSON, but not canonical: whatever stores or shows the metadata refuses it.
        thin.sections[META] = b'{"b":1,"a":2}'
        if keep != "samples":
            thin.sections[SAMPLES] = b"\xff" * 99
        if keep == "header":
            thin.numbers[-1] = 10**6
        db.execute("UPDATE recorded SET thin = %s WHERE id = %s", [thin.write(), id])


def test_metadata_and_samples_need_no_tree(db):
    """Only the dictionary is read of the symbols, so their damaged tree goes unnoticed."""
    db.execute("CREATE CAST (bytea AS profile_symbols) WITHOUT FUNCTION")
    for id, value in db.rows("SELECT id, profile_symbols_send(s) FROM symbols"):
        symbols = Symbols(value)
        symbols.sections[STACKS] = b"\xff"
        db.execute("UPDATE symbols SET s = %s::bytea::profile_symbols WHERE id = %s",
                   [value[:PREFIX] + bytes(symbols)[PREFIX:], id])
    query = """SELECT profile_meta(p), profile_trace_ids(p), ARRAY(SELECT profile_threads(p))::text
               FROM {} ORDER BY id"""
    assert db.rows(query.format("expanded")) == db.rows(query.format("plain"))
    with pytest.raises(psycopg.errors.InvalidBinaryRepresentation):
        db.execute("SELECT profile_merge(p) FROM expanded")


CHAIN = """profile_callers(profile_mark_app(profile_rename(
             profile_filter(profile_callees(p, 'f'), hide => 'b'), 'a', 'A')), 'f')"""
READS = {
    "header": [
        "SELECT profile_info(p), profile_total(p), profile_hash(p) FROM VIEW ORDER BY id",
        "SELECT id, m.* FROM VIEW, profile_metrics(p) AS m ORDER BY 1, 2",
    ],
    "stacks": [
        "SELECT profile_merge(p), profile_merge(p, 2), flamegraph_agg(p) FROM VIEW",
        "SELECT flamegraph_diff_agg(p, id > 3) FROM VIEW",
        "SELECT ARRAY(SELECT profile_top(p)), ARRAY(SELECT profile_calls(p)) FROM VIEW ORDER BY id",
        "SELECT profile_function(p, 'f'), p @> 'a', profile_add(p, p) FROM VIEW ORDER BY id",
        "SELECT cardinality(profile_regressions(p, id > 3)) FROM VIEW",
        "SELECT cardinality(profile_changes(p, id > 3)) FROM VIEW",
        "SELECT profile_merge(profile_filter(p, focus => 'f', in_app => true)) FROM VIEW",
        f"SELECT profile_merge({CHAIN}) FROM VIEW",
        """SELECT mod(id, 2), profile_merge(p) FILTER (WHERE p @> 'f') FROM VIEW
           WHERE profile_total(p) > 0 GROUP BY 1 ORDER BY 1""",
    ],
    "samples": [
        "SELECT profile_merge(profile_filter(p, thread => '1')) FROM VIEW",
        """SELECT profile_merge(profile_filter(p, labels => '{"queue_address": "0x1"}'))
           FROM VIEW""",
        f"""SELECT profile_merge(profile_filter({CHAIN}, offsets => '[0,9000000)')) FROM VIEW""",
        "SELECT profile_merge(profile_filter(p, trace_id => repeat('a', 32))) FROM VIEW",
    ],
}


@pytest.mark.parametrize("keep, beyond", [
    ("header", "profile_merge(p)"), ("stacks", "profile_total(profile_filter(p, thread => '1'))"),
    ("samples", f"pg_column_size({CHAIN})")], ids=READS)
def test_functions_read_no_more_than_the_manual_says(db, keep, beyond):
    spoil(db, keep)
    for flattens in beyond, "pg_column_size(p)":
        with pytest.raises(psycopg.errors.InvalidBinaryRepresentation), db.transaction():
            db.execute(f"SELECT {flattens} FROM expanded")
    for settings in "", "SET enable_hashagg = off", "SET profile.cache_size = 0", "parallel":
        allow_parallel_plans(db) if settings == "parallel" else db.execute(settings)
        for query in READS[keep]:
            assert db.execute(query.replace("VIEW", "expanded")).fetchall() == db.execute(
                query.replace("VIEW", "plain")).fetchall(), query


@pytest.fixture
def remote():
    with filled_database() as name, connect(dbname=name) as remote:
        yield remote


def test_postgres_fdw_merges_through_the_view(remote, db):
    """These rows could not be sent one by one."""
    spoil(remote, "stacks")
    db.execute(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
          host '{remote.info.host}', port '{remote.info.port}', dbname '{remote.info.dbname}',
          extensions 'profile');
        CREATE USER MAPPING FOR CURRENT_USER SERVER shard;
        CREATE SCHEMA shard; IMPORT FOREIGN SCHEMA public FROM SERVER shard INTO shard;
        SET search_path = shard, public""")
    query = "SELECT profile_merge(profile_mark_app(p)) FROM {}"
    assert "SQL: SELECT public.profile_merge(" in explain(db, query.format("expanded"))
    assert db.value(query.format("expanded")) == remote.value(query.format("plain"))

    # Both types travel, too.
    assert db.value("""
        WITH r AS MATERIALIZED (TABLE recorded), s AS MATERIALIZED (TABLE symbols)
        SELECT profile_merge(profile_expand(thin, s)) = profile_merge(original)
        FROM r JOIN s ON s.id = symbols_id""")


@pytest.mark.parametrize("cache_size", ["0", "20kB"])
@pytest.mark.parametrize("conditions", [
    "trace_id => coalesce((profile_trace_ids(p))[1], 'none')", "thread => '1'",
    "labels => '{}', focus => 'f'", "thread => '2', trace_id => '51'"])
def test_samples_are_chosen_alike_from_symbols_that_are_not_interned(db, cache_size, conditions):
    query = f"""SELECT profile_send(profile_filter(p, {conditions})) FROM VIEW, profile_info(p)
                WHERE has_timeline ORDER BY id"""
    expected = db.rows(query.replace("VIEW", "plain"))
    assert len(set(expected)) > 10
    db.execute(f"SET profile.cache_size = '{cache_size}'")
    assert db.rows(query.replace("VIEW", "expanded")) == expected


def test_trace_ids_of_thin_rows_are_those_that_profile_traces_lists(db):
    """V8's ids belong to links, and the others' to samples."""
    formats = db.rows("""
        SELECT (profile_info(a.p)).format, bool_and(
                   profile_trace_ids(b.p) = ids AND NOT profile_has_trace_id(b.p, ids[1] || 'x')
                   AND (SELECT bool_and(profile_has_trace_id(b.p, id)) FROM unnest(ids) AS id))
        FROM plain AS a JOIN expanded AS b USING (id),
             LATERAL (SELECT array_agg(DISTINCT trace_id COLLATE "C" ORDER BY trace_id COLLATE "C")
                      FROM profile_traces(a.p)) AS listed (ids)
        WHERE ids IS NOT NULL GROUP BY 1""")
    assert all(same for _, same in formats)
    assert {"chrome_trace", "sentry"} <= {format for format, _ in formats}
