"""Every committed value is equal after a dump, a copy, an upgrade or a crash."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import shared_data
from database import connect
from paths import FIXTURES, ROOT
from stored_files import Binary, comb
from throwaway import installation, run
from tools import require_tool

VALUES = list(shared_data.FORMAT1.values())

# Spelled out, its stacks would take 2 GB.
HUGE_TEXT = comb(16000, 64000)

# What COPY and SQL must quote.
QUOTED = "a\\b\t'c\" \\N \\.;\\u0041 1"


def fill(db):
    db.execute("""
        CREATE TABLE t (id serial PRIMARY KEY, p profile, kept profile[] DEFAULT '{}');
        CREATE INDEX by_name ON t USING gin (p);
        CREATE INDEX by_trace ON t USING gin (profile_trace_ids(p));
        CREATE INDEX by_content ON t USING hash (p);
        CREATE TABLE parts (p profile) PARTITION BY HASH (p);
        CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1)""")
    for value in *VALUES, None:
        db.execute("INSERT INTO t (p) VALUES (%s)", [value])
    for file in sorted(FIXTURES.glob("*/*.gz")):
        db.execute("INSERT INTO t (p) VALUES (profile_parse(%s::bytea))", [file.read_bytes()])
    db.execute("INSERT INTO t (p, kept) SELECT p, ARRAY[p] FROM profile_parse(%s::text) AS p",
               [QUOTED])
    db.execute("""INSERT INTO parts SELECT p FROM t WHERE id < 10;
                  CREATE VIEW hottest AS SELECT name, self FROM profile_top(
                    (SELECT profile_merge(p) FROM t WHERE p @> 'größe')) LIMIT 3""")
    db.execute("INSERT INTO t (p) VALUES (%s)", [HUGE_TEXT])
    shared_data.fill(db)


def assert_same(db, original):
    """The new database's own code compares, and its indexes find each value."""
    db.execute("SET enable_seqscan = off")
    for id, value, source in original["rows"]:
        assert db.rows("""SELECT p IS NOT DISTINCT FROM %s::profile, (profile_info(p)).format
                          FROM t WHERE id = %s""", value and Binary(value), id) == [(True, source)]
        if value:
            assert (id,) in db.rows("SELECT id FROM t WHERE p = %s", Binary(value))
    for index, condition in {"by_name": "p @> 'f'", "by_content": "p = (SELECT p FROM t LIMIT 1)",
                             "by_trace": "profile_trace_ids(p) @> '{51}'"}.items():
        assert index in str(db.rows(f"EXPLAIN SELECT FROM t WHERE {condition}"))
    assert contents(db)["answers"] == original["answers"]


def contents(db):
    return {
        "rows": db.rows("SELECT id, profile_send(p), (profile_info(p)).format FROM t"),
        "answers": [db.rows(query) for query in [
            "SELECT count(*) FROM t",
            "SELECT id FROM t WHERE p @> 'größe' ORDER BY id",
            "SELECT id FROM t WHERE profile_trace_ids(p) @> '{51}' ORDER BY id",
            "SELECT id FROM t WHERE kept = ARRAY[p]",
            "SELECT tableoid::regclass, profile_hash(p) FROM parts ORDER BY 2",
            "SELECT id, profile_symbols_send(s) FROM symbols ORDER BY id",
            "SELECT id, profile_thin_send(thin) FROM recorded ORDER BY id",
            "SELECT id, p FROM expanded JOIN plain USING (id, p) ORDER BY id",
            "TABLE hottest"]]}


def test_dump_and_restore(new_database, tmp_path):
    source = new_database()
    fill(source)
    original = contents(source)
    assert all(original["answers"])
    dump = tmp_path / "dump"

    for options, restore in [
        ("--format=plain", ["psql", "-Xv", "ON_ERROR_STOP=1", "-f", dump]),
        ("--format=custom", ["pg_restore", "--exit-on-error", "--jobs=2", dump]),
        ("--inserts", ["psql", "-Xv", "ON_ERROR_STOP=1", "-f", dump]),
    ]:
        run("pg_dump", options, "-f", dump, source.info.dbname)
        assert dump.stat().st_size < 20e6
        target = new_database(extension=False)
        run(*restore, "-d", target.info.dbname)
        assert_same(target, original)


@pytest.mark.parametrize("format", ["binary", "csv"])
def test_copy(db, format):
    db.execute("CREATE TEMP TABLE a (id serial, p profile); CREATE TEMP TABLE b (LIKE a)")
    for value in *VALUES, HUGE_TEXT:
        db.execute("INSERT INTO a (p) VALUES (%s)", [value])
    with db.cursor().copy(f"COPY a TO STDOUT (FORMAT {format})") as copy:
        data = b"".join(copy)
    with db.cursor().copy(f"COPY b FROM STDIN (FORMAT {format})") as copy:
        copy.write(data)
    assert db.value("SELECT count(*) FROM a JOIN b USING (id, p)") == len(VALUES) + 1


def has_checksums(server):
    return server.run("postgres", "-D", server.data, "-C", "data_checksums").endswith("on")


def upgrade(new_server, old_bindir=None, new_bindir=None):
    old = new_server(bindir=old_bindir)
    with connect(old.dsn) as db:
        fill(db)
        original = contents(db)
    old.stop()
    new = new_server(create=False, bindir=new_bindir)
    new.initdb()
    # Version 18 turned checksums on, and the two sides must agree.
    if has_checksums(new) and not has_checksums(old):
        new.run("pg_checksums", "--disable", "--no-sync", new.data)
    new.run("pg_upgrade", "--no-sync", "-b", old.bindir, "-d", old.data, "-D", new.data)
    new.start()
    with connect(new.dsn) as db:
        assert_same(db, original)


def test_upgrade_to_the_same_version(new_server):
    upgrade(new_server)


def conda_installation(version):
    prefix = run(ROOT / "scripts" / "conda-env", f"postgresql={version}")
    return installation(f"{prefix}/bin/pg_config")


@pytest.mark.slow
def test_upgrade_from_15_to_18(new_server):
    """Not from Debian's 15, whose catalog may have what an earlier release of 18 does not know."""
    require_tool("micromamba")
    with conda_installation(15) as old, conda_installation(18) as new:
        upgrade(new_server, old, new)


def test_recovery_after_a_kill(new_server):
    server = new_server()
    file = (FIXTURES / "envelope" / "python-v1.envelope.gz").read_bytes()
    value = "profile_rename(seed.p, '^', id || ' ')"
    with connect(server.dsn) as db:
        db.execute("CREATE TABLE seed AS SELECT profile_parse(%s::bytea) AS p", [file])
        assert db.value("SELECT pg_column_size(p) FROM seed") > 2100, "it must be in TOAST"
        db.execute("""CREATE TABLE t (id int, p profile);
                      CREATE INDEX ON t USING gin (p); CREATE INDEX ON t USING hash (p);
                      CREATE TABLE rollup AS SELECT NULL::profile AS p""")
    ids, committed, enough = itertools.count(), [], threading.Event()

    def insert():
        with connect(server.dsn) as db, pytest.raises(psycopg.OperationalError):
            for id in ids:
                db.execute(f"""
                    WITH new AS (INSERT INTO t SELECT id, {value}
                                 FROM seed, (VALUES (%s::int)) AS v (id) RETURNING p)
                    UPDATE rollup SET p = profile_add(rollup.p, new.p) FROM new""", [id])
                committed.append(id)
                if len(committed) >= 30:
                    enough.set()

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(insert) for _ in range(3)]
        enough.wait(120)
        server.kill()
    for writer in writers:
        writer.result()
    server.start()

    assert "automatic recovery" in server.log.read_text()
    with connect(server.dsn) as db:
        found = dict(db.rows(f"SELECT id, t.p = {value} FROM t, seed"))
        assert len(committed) >= 30 and set(committed) <= set(found) and all(found.values())
        assert db.value("SELECT profile_merge(p) = (TABLE rollup) FROM t")
        db.execute("SET enable_seqscan = off")
        name = db.value("SELECT min(name) FROM seed, profile_top(p)")
        for id in found:
            assert db.value("SELECT id FROM t WHERE p @> %s", f"{id} {name}") == id
            assert db.value("SELECT id FROM t WHERE p = (SELECT p FROM t WHERE id = %s)", id) == id
