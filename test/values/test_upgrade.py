"""A database that a released version made gives the same answers with today's build.

Each release is built from the project's history, and supplies the files and the calls too.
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
from history import server_of, source_of
from paths import ROOT
from stored_files import Binary
from throwaway import RELEASES, run

# These must go on working, but a corrected reader or a better picture changes their results.
MAY_CHANGE = re.compile(r"profile_parse\(|_svg\(")

# The values for which a call must give what it gave.  Where a value lacks times, 1.0 answered a
# filter by time with an empty profile.  1.1 took some of Node's and the JVM's frames for the
# application's: see test_origin.py.
NO_RUNTIME_STUBS = """NOT EXISTS (SELECT FROM profile_frames(p)
                                  WHERE name IN ('readFileUtf8', 'unknown'))"""
AS_BEFORE_WHERE = {
    "profile_mark_app(p)": NO_RUNTIME_STUBS,
    "profile_changes(": NO_RUNTIME_STUBS,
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

# Since 1.1: shared symbols, and the order of values.
THIN = """
    CREATE TABLE symbols AS SELECT profile_symbols_agg(p) AS s FROM t;
    CREATE TABLE thin AS SELECT id, profile_shrink(p, s) AS thin FROM t, symbols"""
THIN_QUERIES = [
    "SELECT id, profile_expand(thin, s) = p FROM t JOIN thin USING (id), symbols ORDER BY id",
    "SELECT id, md5(profile_thin_send(thin)) FROM thin ORDER BY id",
    "SELECT md5(profile_symbols_send(s)) FROM symbols",
    "SELECT id FROM t ORDER BY p, id",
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
    """A query for a digest of the call's results on each value that the release accepts.

    It names the columns that the release gives, since later versions may add some.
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
    conditions = [condition for word, condition in AS_BEFORE_WHERE.items() if word in call]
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


@pytest.fixture(scope="module", params=RELEASES)
def old(request, tmp_path_factory):
    """What a release left: a stopped server, a dump, and its answers by query."""
    release, source = request.param, source_of(request.param)
    dump = tmp_path_factory.mktemp("upgrade") / "dump.sql"
    with server_of(release) as server:
        with connect(server.dsn) as db:
            assert version(db) == release
            fill(db, source / "test" / "fixtures")
            queries = list(QUERIES)
            if release != "1.0":
                db.execute(THIN)
                queries += THIN_QUERIES
            # A view holds on to the very function, and a query has to find it by name.
            [listing] = source.glob("test/**/every_function.py")
            for n, call in enumerate(runpy.run_path(str(listing))["CALLS"]):
                query = query_of(db, call)
                db.execute(f"CREATE VIEW call_{n} AS {query}")
                queries += [query, f"TABLE call_{n} /* {call} */"]
            expected = answers(db, queries)
        assert all(expected.values())
        run("pg_dump", "-f", dump, server.dsn)
        server.stop()
        yield SimpleNamespace(release=release, server=server, dump=dump, answers=expected)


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
    assert version(upgraded) == old.release
    assert_as_before(upgraded, old)


def test_the_library_has_every_symbol_that_the_release_names(upgraded):
    """The validator of a function in C looks its symbol up."""
    validate = "SELECT count(fmgr_c_validator(oid)) FROM pg_proc WHERE probin = '$libdir/profile'"
    assert upgraded.value(validate) > 50
    upgraded.execute("UPDATE pg_proc SET prosrc = 'gone' WHERE proname = 'profile_hash'")
    with pytest.raises(psycopg.errors.UndefinedFunction, match='"gone"'):
        upgraded.execute(validate)


def test_after_the_update(db, old, upgraded):
    upgraded.execute("ALTER EXTENSION profile UPDATE")
    assert version(upgraded) == version(db) != old.release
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


@pytest.mark.parametrize("release, script, parts", [
    ("1.0", "profile--1.0.sql", "sql/profile--1.0.sql"),
    ("1.1", "profile--1.0--1.1.sql", "sql/1.1/*.sql"),
])
def test_released_scripts_are_unchanged(release, script, parts):
    released = b"".join(part.read_bytes() for part in sorted(source_of(release).glob(parts)))
    assert (ROOT / "sql" / "updates" / script).read_bytes() == released


@pytest.mark.parametrize("release, folder", [("1.0", "format1"), ("1.1", "shared1")])
def test_released_fixtures_are_unchanged(release, folder):
    def contents(root):
        files = (root / "test" / "fixtures" / folder).iterdir()
        return {file.name: file.read_bytes() for file in files}

    assert contents(ROOT) == contents(source_of(release))
