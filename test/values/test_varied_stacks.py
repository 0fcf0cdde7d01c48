"""Rows whose stacks hardly repeat, so that they outgrow what is kept for small trees."""

import random

import pytest

from database import connect, temporary_database

ROWS, STACKS, DEPTH, FUNCTIONS = 24, 3000, 10, 30


def folded(rng, is_after):
    """Below "slow", which gets slower, and "steady" are random stacks."""
    names = [f"f{n}" for n in range(FUNCTIONS)]
    return "\n".join(
        f"main;{caller};{';'.join(rng.choices(names, k=DEPTH))} "
        f"{rng.randrange(1, 4) * (2 if is_after and caller == 'slow' else 1)}"
        for caller in ["slow", "steady", "steady"] * (STACKS // 3))


@pytest.fixture(scope="module")
def db():
    rng = random.Random(1)
    with temporary_database() as name, connect(dbname=name, options="-c jit=off") as db:
        db.execute("CREATE EXTENSION profile")
        db.execute("CREATE TABLE plain (id int, p profile)")
        for id in range(ROWS):
            db.execute("INSERT INTO plain VALUES (%s, profile_parse(%s::text))",
                       [id, folded(rng, id % 2)])
        db.execute("""
            CREATE TABLE symbols AS
            SELECT id / 12 AS batch, profile_symbols_agg(p) AS s FROM plain GROUP BY 1;
            CREATE TABLE shrunk AS
            SELECT id, batch, profile_shrink(p, s) AS thin
            FROM plain JOIN symbols ON batch = id / 12;
            CREATE VIEW thin AS
            SELECT id, profile_expand(thin, s) AS p
            FROM (SELECT * FROM shrunk JOIN symbols USING (batch) ORDER BY id) AS joined""")
        yield db


def test_thin_rows_have_the_changes_of_plain_ones_when_paths_are_pruned(db):
    assert db.value("SELECT count(*) FROM flamegraph((SELECT profile_merge(p) FROM thin))"
                    ) > 2 * 262_144
    thin, plain = (db.rows(f"""
        SELECT * FROM unnest((SELECT profile_changes(p, mod(id, 2) = 1, NULL, 'profiles')
                              FROM {rows}))""")
                   for rows in ["thin", "(SELECT * FROM plain ORDER BY id) AS sorted"])
    assert thin == plain
    for name in "slow", "f1":
        [(before,), (after,)] = db.rows("""
            SELECT avg((profile_function(p, %s)).total)::float8 FROM plain
            GROUP BY mod(id, 2) ORDER BY mod(id, 2)""", name)
        assert [(row.total_a, row.total_b, row.verdict) for row in thin if row.name == name] == [
            (pytest.approx(before), pytest.approx(after), "slower")]


@pytest.mark.parametrize("call", [
    "profile_callees({}, 'slow')", "profile_callees({}, 'f1')", "profile_callers({}, 'f1')"])
def test_a_deferred_cut_is_that_of_each_row(db, call):
    deferred, each = (
        db.rows(f"SELECT * FROM flamegraph({p}, max_rows => 3000)")
        for p in [call.format("(SELECT profile_merge(p) FROM thin)"),
                  f"(SELECT profile_merge({call.format('p')}) FROM plain)"])
    assert deferred == each and len(each) > 2000
