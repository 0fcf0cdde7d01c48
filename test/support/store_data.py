"""A store named prod, and beside it the table `plain`, which holds what the store should."""

import contextlib
import itertools
import json
import uuid

import pytest

from database import EXTENSION, connect, temporary_database
from paths import ROOT
from throwaway import run

# Row n is `n * step` old.  Its profile is its own, and shares stacks with a few others.
ROWS = """
    SELECT now() - n * %(step)s::interval, (ARRAY['shop', 'mail'])[1 + n %% 2],
           CASE WHEN n %% 7 = 0 THEN 'wall' ELSE 'cpu' END,
           jsonb_build_object('release', (n %% 3)::text, 'host', 'h' || n %% 5),
           profile_parse(format(E'main;f%%s;leaf %%s\\nmain;g%%s 1', n %% 11, n + 1, n))
    FROM generate_series(%(first)s::int, %(last)s::int) AS n"""

DIGEST = """SELECT id, at, service, kind, tags, md5(profile_send(p)) FROM {} ORDER BY id"""

MATCHING = """SELECT profile_merge(p) FROM plain
              WHERE (%(service)s::text IS NULL OR service = %(service)s) AND kind = 'cpu'
                AND at <@ coalesce(%(during)s::tstzrange, '(,)') AND tags @> %(tags)s::jsonb"""

# Its hours and days are not UTC's.
TIME_ZONE = "SET timezone = 'Asia/Kathmandu'"

CREATE = f"""{TIME_ZONE}; SELECT profile_create_store('prod');
             CREATE TABLE plain AS TABLE prod.profiles"""


def create(db):
    db.execute(CREATE)
    return db


@pytest.fixture
def store():
    """A connection, in TIME_ZONE, to a database of this test's own."""
    with temporary_database(setup=f"{EXTENSION}; {CREATE}") as name, connect(dbname=name) as db:
        db.execute(TIME_ZONE)
        yield db


def insert(db, rows, parameters=None):
    db.execute(f"""WITH new AS (INSERT INTO prod.profiles (at, service, kind, tags, p) {rows}
                                RETURNING *)
                   INSERT INTO plain TABLE new""", parameters)


def fill(db, count, step="17 minutes", first=0):
    insert(db, ROWS, {"step": step, "first": first, "last": first + count - 1})


def speedscope_metric(name, weight=1):
    """A profile whose only metric has this name."""
    return json.dumps({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": "f"}]},
        "profiles": [{"type": "sampled", "name": "", "unit": name, "startValue": 0, "endValue": 1,
                      "samples": [[0]], "weights": [weight]}]})


def maintain(db, options=""):
    db.execute(f"CALL profile_maintain('prod'{options})")


def on_write(db, table, action, when="true"):
    db.execute(f"""
        CREATE OR REPLACE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN {action}; RETURN NEW; END $$;
        CREATE TRIGGER fail BEFORE INSERT ON prod.{table} FOR EACH ROW WHEN ({when})
        EXECUTE FUNCTION fail()""")


def fresh_rows(db):
    return db.value("SELECT count(*) FROM prod.raw WHERE fresh IS NOT NULL")


def merged_is_right(db, during=None, tags="{}", service="shop"):
    [(right,)] = db.execute(
        f"""SELECT prod.merged(%(service)s, 'cpu', %(during)s, %(tags)s)
                   IS NOT DISTINCT FROM ({MATCHING})""",
        {"service": service, "during": during, "tags": tags})
    return right


def assert_right(db):
    """The rows, the rollups and merged() all agree with `plain`, in one snapshot."""
    with db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        assert db.rows(DIGEST.format("prod.profiles")) == db.rows(DIGEST.format("plain"))
        for period in ("hour", "day"):
            assert db.rows(
                """SELECT at, service, kind, tags, sum(profiles), min(first_at), max(last_at),
                          profile_hash(profile_merge(p)) AS hash
                   FROM prod.rollups WHERE period = %s GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4""",
                period) == db.rows(
                """SELECT date_trunc(%s, at, 'UTC') AS at, service, kind, tags - 'host' AS tags,
                          count(*), min(at), max(at), profile_hash(profile_merge(p)) AS hash
                   FROM plain GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4""", period)
        lately = db.value("SELECT tstzrange(now() - '53.5 hours'::interval, now())::text")
        for during, tags in itertools.product([None, lately], ["{}", '{"host": "h1"}']):
            assert merged_is_right(db, during, tags)


def another(db, **options):
    """A further connection to the same database."""
    return connect(host=db.info.host, port=db.info.port, dbname=db.info.dbname, **options)


@contextlib.contextmanager
def role_with(db, *grants):
    """A connection as a new role that has these privileges, such as "SELECT ON t"."""
    role = f"role_{uuid.uuid4().hex}"
    db.execute(f"CREATE ROLE {role}")
    try:
        for grant in grants:
            db.execute(f"GRANT {grant} TO {role}")
        with another(db) as session:
            session.execute(f"SET SESSION AUTHORIZATION {role}")
            yield session
    finally:
        db.execute(f"DROP OWNED BY {role} CASCADE; DROP ROLE {role}")


def move_extension(db, schema):
    run("psql", "-Xq", "-v", f"schema={schema}", "-f", ROOT / "examples/move-extension.sql",
        "-d", db.info.dsn)
