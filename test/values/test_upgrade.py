"""A database that version 1.0 made gives the same answers with today's build.

Version 1.0 is built from the project's history, and supplies the files and the calls too.
Only it parses those files: a reader may be corrected, but a stored value may not change.
"""

import contextlib
import os
import re
import runpy
from types import SimpleNamespace

import psycopg
import pytest

from database import connect
from paths import ROOT
from stored_files import Binary
from throwaway import Server, release_installation, run

# These must go on working, but a corrected reader or a better picture changes their results.
MAY_CHANGE = re.compile(r"profile_parse\(|_svg\(")

# Where a value lacks these times, 1.0 answered a filter by time with an empty profile.
TIMES_NEEDED = {
    "offsets =>": "NOT EXISTS (SELECT FROM profile_samples(p) WHERE offset_ns IS NULL)",
    "during =>": "NOT EXISTS (SELECT FROM profile_samples(p) WHERE sampled_at IS NULL)",
}

SCHEMA = """
    CREATE SCHEMA app;
    ALTER DATABASE profile SET search_path = app, public;
    SET search_path = app, public;
    CREATE TABLE t (
      id serial PRIMARY KEY, p profile CHECK (profile_total(p) IS NOT NULL),
      total bigint GENERATED ALWAYS AS (profile_total(p)) STORED, kept profile[]);
    CREATE INDEX by_name ON t USING gin (p);
    CREATE INDEX by_trace ON t USING gin (profile_trace_ids(p));
    CREATE INDEX by_content ON t USING hash (p);
    CREATE INDEX by_start ON t (((profile_info(p)).started_at));
    CREATE TABLE parts (id int, p profile) PARTITION BY HASH (p);
    CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1)"""

DERIVED = """
    UPDATE t SET kept = ARRAY[p];
    INSERT INTO parts SELECT id, p FROM t;
    CREATE VIEW hottest AS SELECT top.* FROM t, profile_top(p) AS top WHERE p @> 'größe';
    CREATE MATERIALIZED VIEW rollup AS SELECT profile_merge(p) AS p FROM t WHERE p @> 'größe';
    CREATE TABLE infos AS SELECT id, profile_info(p) AS info FROM t"""

# For each index, a condition that it serves, with a key from the row `wanted`.
LOOKUPS = {
    "by_name": "t.p @> (SELECT min(name) FROM profile_top(wanted.p))",
    "by_trace": "profile_trace_ids(t.p) && profile_trace_ids(wanted.p)",
    "by_content": "t.p = wanted.p",
    "by_start": "(profile_info(t.p)).started_at = (profile_info(wanted.p)).started_at",
}
BY_INDEX = {
    index: f"""SELECT id, ARRAY(SELECT id FROM t WHERE {condition} ORDER BY id + 0)
               FROM t AS wanted ORDER BY id"""
    for index, condition in LOOKUPS.items()}

QUERIES = [
    *BY_INDEX.values(),
    "SELECT id, md5(profile_send(p)), total, kept = ARRAY[p] FROM t ORDER BY id",
    "SELECT id, tableoid::regclass FROM parts ORDER BY id",
    "SELECT id, (SELECT count(*) FROM parts WHERE p = t.p) FROM t ORDER BY id",
    "SELECT * FROM hottest ORDER BY hottest::text",
    "SELECT p = (SELECT profile_merge(p) FROM t WHERE p @> 'größe') FROM rollup",
    "SELECT id, (info).format, (info).stacks FROM infos ORDER BY id",
]


def fill(db, fixtures):
    db.execute(SCHEMA)
    for file in sorted(fixtures.glob("format1/*.bin")):
        # Its megabytes of metadata would take most of the time, and test_format1.py has it.
        if file.stem != "two_zstd_frames":
            db.execute("INSERT INTO t (p) VALUES (%s)", [Binary(file.read_bytes())])
    # The smallest real file of each format.
    for folder in sorted({file.parent for file in fixtures.glob("*/*.gz")}):
        file = min(folder.glob("*.gz"), key=os.path.getsize)
        db.execute("INSERT INTO t (p) VALUES (profile_parse(%s::bytea))", [file.read_bytes()])
    db.execute(DERIVED)


def query_of(db, call):
    """A query for a digest of the call's results on each value that 1.0 does not refuse.

    It names the columns that 1.0 gives, since later versions may add some.
    """
    results = f"(SELECT {call} FROM t WHERE id = wanted.id) AS results (result)"
    db.execute(f"CREATE TEMP VIEW probe AS SELECT result FROM t AS wanted, LATERAL {results}")
    is_array, columns = db.rows("""
        SELECT whole.typelem <> 0, (SELECT string_agg(format('(result).%I', attname), ', ')
                                    FROM pg_attribute WHERE attrelid = item.typrelid)
        FROM pg_attribute, pg_type AS whole, pg_type AS item
        WHERE attrelid = 'probe'::regclass AND whole.oid = atttypid
          AND item.oid = coalesce(nullif(whole.typelem, 0), whole.oid)""")[0]
    db.execute("DROP VIEW probe")
    if is_array:
        results = f"(SELECT unnest(result) FROM {results}) AS results (result)"
    answer = "result IS NULL" if MAY_CHANGE.search(call) else columns or "result"
    query = f"""SELECT id, md5(ARRAY(SELECT ROW({answer})::text FROM {results})::text) AS digest
                FROM t AS wanted"""

    accepted = []
    conditions = [condition for word, condition in TIMES_NEEDED.items() if word in call]
    for (id,) in db.rows(f"SELECT id FROM t WHERE {' AND '.join(conditions) or 'true'}"):
        with contextlib.suppress(psycopg.DataError):
            db.execute(f"{query} WHERE id = {id}")
            accepted.append(id)
    assert len(accepted) >= 5, call
    return f"{query} WHERE id = ANY (ARRAY{accepted}) ORDER BY id"


def answers(db, queries):
    db.execute("SET enable_seqscan = off; SET search_path = app, public; SET jit = off")
    for index, query in BY_INDEX.items():
        assert index in str(db.rows(f"EXPLAIN {query}"))
    return {query: [tuple(row) for row in db.execute(query)] for query in queries}


@pytest.fixture(scope="module")
def old(source_1_0, tmp_path_factory):
    """What 1.0 left: a stopped server, a dump, and its answers by query."""
    dump = tmp_path_factory.mktemp("upgrade") / "dump.sql"
    with release_installation(os.environ["PG_CONFIG"], "1.0") as bindir, Server(bindir) as server:
        server.create()
        with connect(server.dsn) as db:
            assert version(db) == "1.0"
            fill(db, source_1_0 / "test" / "fixtures")
            queries = list(QUERIES)
            # A view holds on to the very function, and a query has to find it by name.
            calls = runpy.run_path(source_1_0 / "test/every_function.py")["CALLS"]
            for n, call in enumerate(calls):
                query = query_of(db, call)
                db.execute(f"CREATE VIEW call_{n} AS {query}")
                queries += [query, f"TABLE call_{n} /* {call} */"]
            expected = answers(db, queries)
        assert all(expected.values())
        run("pg_dump", "-f", dump, server.dsn)
        server.stop()
        yield SimpleNamespace(server=server, dump=dump, answers=expected)


@pytest.fixture
def upgraded(old, new_server):
    """A connection to a copy of that server's data, with today's files installed."""
    server = new_server(create=False)
    run("cp", "-a", old.server.data, server.data)
    server.start()
    with connect(server.dsn) as db:
        yield db


def version(db):
    return db.value("SELECT extversion FROM pg_extension WHERE extname = 'profile'")


def assert_as_before(db, old):
    for query, rows in answers(db, old.answers).items():
        assert rows == old.answers[query], query

    # A value that is stored again finds its old partition and its old twin in the index.
    db.execute("INSERT INTO parts SELECT id, p::text::profile FROM t")
    assert db.value("SELECT max(n) FROM (SELECT count(DISTINCT tableoid) AS n FROM parts "
                    "GROUP BY id) AS copies") == 1
    assert db.value("SELECT bool_and(id IN (SELECT id FROM t WHERE p = twin.p::text::profile)) "
                    "FROM t AS twin")


def test_before_the_update(old, upgraded):
    assert version(upgraded) == "1.0"
    assert_as_before(upgraded, old)


def test_after_the_update(db, old, upgraded):
    upgraded.execute("ALTER EXTENSION profile UPDATE")
    assert version(upgraded) == version(db) != "1.0"
    assert_as_before(upgraded, old)


def test_after_a_restore(db, old, new_database):
    restored = new_database(extension=False)
    run("psql", "-Xv", "ON_ERROR_STOP=1", "-f", old.dump, restored.info.dbname)
    assert version(restored) == version(db)
    assert_as_before(restored, old)


def catalog(db):
    """The definition, comment and privileges of each member of the extension, of any kind.

    For pg_upgrade, pg_dump spells those out.  It adds OIDs and transaction ids, which differ.
    """
    dump = run("pg_dump", "--binary-upgrade", "--schema-only", "--exclude-schema=app", db.info.dsn)
    varying = re.compile(r"binary_upgrade_set_next_|relfrozenxid|^\\(un)?restrict ")
    return [line for line in dump.splitlines() if not varying.search(line)]


def test_an_updated_catalog_equals_a_fresh_one(upgraded, new_database):
    fresh = catalog(new_database())
    upgraded.execute("ALTER EXTENSION profile UPDATE")
    assert catalog(upgraded) == fresh

    upgraded.execute("ALTER FUNCTION profile_hash COST 12345")
    assert catalog(upgraded) != fresh, "the comparison must see inside the members"


def test_released_files_are_unchanged(source_1_0):
    script = "profile--1.0.sql"
    assert (ROOT / "sql/updates" / script).read_text() == (source_1_0 / "sql" / script).read_text()
    for file in source_1_0.glob("test/fixtures/format1/*"):
        assert (ROOT / file.relative_to(source_1_0)).read_bytes() == file.read_bytes(), file.name
