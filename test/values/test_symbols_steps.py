"""Large symbols store their tree as steps, and mean what they would without."""

import json
import random

import psycopg
import pytest

import shared_data
from database import connect, temporary_database
from shared_files import PREFIX, Symbols
from stored_files import STACKS, uints

CORRUPT = psycopg.errors.InvalidBinaryRepresentation


def random_stacks(rng):
    """Some hundred functions, of which "wide" calls too many to rank in a byte."""
    lines = []
    for _ in range(1500):
        stack = ["main", f"handler{rng.randrange(5000)}", "wide", f"f{rng.randrange(400)}"]
        stack += (f"f{rng.randrange(6)}" for _ in range(rng.randrange(14)))
        lines.append(f"{';'.join(stack[: rng.choice([2, 99, 99, 99])])} {rng.choice([1, 1, 7])}")
    return "\n".join(lines)


@pytest.fixture(scope="module")
def rows():
    rng = random.Random(1)
    return [random_stacks(rng) for _ in range(5)]


@pytest.fixture(scope="module")
def large(rows):
    """Over 100,000 nodes, with the empty stack, and deep paths across the ends of pieces."""
    deep = [f"main;{name};{'f0;' * 16000}f1 1" for name in ("a", "handler3", "z")]
    more = ["\n".join([" 2", *deep, rows[0].replace("wide", "other")])]
    with temporary_database() as name, connect(dbname=name) as db:
        db.execute("CREATE EXTENSION profile; SET profile.cache_size = '1MB'")
        db.execute("""CREATE TABLE t AS SELECT n, profile_parse(text, 'folded') AS p
                      FROM unnest(%s::text[]) WITH ORDINALITY AS given (text, n)""", [rows + more])
        db.execute("""CREATE TABLE s AS SELECT profile_symbols_agg(p) AS s FROM t;
                      ALTER TABLE t ADD thin profile_thin;
                      UPDATE t SET thin = profile_shrink(p, s) FROM s""")
        yield db


def test_large_symbols_are_as_the_manual_describes(db, rows):
    db.execute("CREATE TEMP TABLE t AS SELECT profile_parse(unnest(%s::text[])) AS p", [rows])
    db.execute("CREATE TEMP TABLE s AS SELECT profile_symbols_agg(p) AS s FROM t")
    value = db.value("SELECT profile_symbols_send(s) FROM s")
    symbols = Symbols(value)

    # A merge has the same tree in version 1, with other weights after it.
    merge = Symbols(bytes(PREFIX) + db.value("SELECT profile_send(profile_merge(p)) FROM t"))
    assert value[0] == 2 and symbols.sections[STACKS] == merge.steps()
    assert symbols.sections[STACKS].count(255) > 50

    for cache_size in "64kB", "64MB":
        db.execute(f"SET profile.cache_size = '{cache_size}'")
        assert db.value("""
            SELECT bool_and(profile_expand(thin, s::text::profile_symbols) = p)
                   AND profile_merge(profile_expand(thin, s)) = profile_merge(p)
            FROM t, s, profile_shrink(p, s) AS thin""")
        top = "SELECT * FROM profile_top((SELECT profile_merge({}) FROM t, s))"
        assert db.rows(top.format("profile_expand(profile_shrink(p, s), s)")) == db.rows(
            top.format("p"))


@pytest.mark.parametrize("reader", [
    "profile_top({a})", "profile_calls({a})", "profile_top_diff({a}, {b})",
    "flamegraph({a}, max_rows => 3000)", "flamegraph_diff({a}, {b}, max_rows => 3000)",
    "flamegraph({b}, inverted => true, max_rows => 300)",
    "profile_top(profile_callers({a}, 'f3'), group_by => 'stable')",
    "profile_top_diff(profile_filter({a}, hide => 'f1'), profile_filter({b}, ignore => 'f2'))"])
def test_pieces_of_symbols_add_up_to_the_whole(large, reader):
    def read(merge):
        sides = {"a": merge.format("n > 1"), "b": merge.format("n = 2")}
        return large.rows(f"SELECT * FROM {reader.format(**sides)}")

    expected = read(shared_data.flat("(SELECT profile_merge(p) FROM t WHERE {})"))
    assert len(expected) > 100
    assert read("(SELECT profile_merge(profile_expand(thin, s)) FROM t, s WHERE {})") == expected


def symbols_of(db, profile):
    return Symbols(db.value(f"SELECT profile_symbols_send(profile_symbols_agg({profile}))"))


@pytest.mark.parametrize("profile", [
    "profile_parse('a 1')", "profile_parse(E'a;b 1\\na 1\\nc;a;b 1')",
    "profile_filter(profile_parse('a 1'), focus => 'b')",
    "profile_parse(E' 1\\na 1', 'folded')", "profile_parse(repeat('a;', 1999) || 'b 1')",
], ids=["one node", "some", "no stack", "the empty stack", "deep"])
def test_any_tree_can_have_steps(db, profile):
    symbols = symbols_of(db, profile)
    value = symbols.with_steps(symbols.steps())
    assert vars(Symbols(db.value("SELECT profile_symbols_send(%s::profile_symbols)", value))
                ) == vars(Symbols(value))


def steps_of_two(first=16 + 2, second=16 + 1, count=1, root=0, start=(1, 0), ranks=(0, 0)):
    """The tree of "a;b" has five contexts.  A step of 16 is to the next frame."""
    return uints(count, 0, 1, 0, 0, first, second, root, 1, 0, 0, 1, 0, 0, *start, 0, *ranks)


@pytest.mark.parametrize("steps, error", [
    (steps_of_two(), None),
    (steps_of_two(count=3), "count of steps"),
    (steps_of_two(second=32 + 1), "frame of a stack"),
    (steps_of_two(ranks=[0]), "count of nodes"),
    (steps_of_two(ranks=[0, 1]), "stack"),
    (steps_of_two(first=16 + 0), "stack"),
    (steps_of_two(start=[]), "stack"),
    (steps_of_two(start=[1, 5]), "stack"),
    (steps_of_two(start=[3, 0]), "stack depth"),
    (steps_of_two(start=[1, 0, 1, 0]), "stack depth"),
    (steps_of_two(start=[1, 2, 2, 2]), "end of stacks"),
    (steps_of_two(first=16 + 3, root=1), "end of stacks"),
    (steps_of_two(second=16 + 3), "end of stacks"),
    (steps_of_two(first=16 + 6), "end of stacks"),
    (steps_of_two(second=16 + 0), "end of stacks"),
    (steps_of_two(ranks=[0, 0, 0]), "end of stacks"),
    (steps_of_two(first=16 + 3, second=16 + 0), "digest"),
])
def test_steps_are_checked(db, steps, error):
    value = symbols_of(db, "profile_parse('a;b 1')").with_steps(steps)
    if error is None:
        assert db.value("SELECT profile_symbols_send(%s::profile_symbols)", value)[0] == 2
    else:
        with pytest.raises(CORRUPT, match=f"invalid {error}"):
            db.execute("SELECT %s::profile_symbols", [value])


@pytest.mark.parametrize("depth", [16384, 16385])
def test_steps_cannot_lead_too_deep(db, depth):
    symbols = symbols_of(db, "profile_parse('a 1')")
    assert symbols.summary.count(uints(1, 1, 1, 0, 0)) == 1, "the counts, from that of frames"
    symbols.summary = symbols.summary.replace(uints(1, 1, 1, 0, 0), uints(1, depth, 1, 0, 0))
    symbols.sections[STACKS] = uints(0, depth, 3, 1) + bytes(depth - 2) + uints(depth, 2)
    starts = b"".join(uints(1 + quarter * (depth // 4), 2, 0) for quarter in (1, 2, 3))
    value = symbols.with_steps(
        uints(1, 0, 2, 16 + 2, 2, 1, 0) + starts + bytes(depth - 1) + b"\1")
    if depth == 16384:
        db.execute("SELECT %s::profile_symbols", [value])
    else:
        with pytest.raises(CORRUPT, match="invalid stack"):
            db.execute("SELECT %s::profile_symbols", [value])


def test_siblings_that_differ_in_a_detail_are_one_in_a_merge(db):
    document = {"frames": [{"function": "f", "data": {"n": n}} for n in range(2)],
                "stacks": [[0], [1]],
                "samples": [{"stack_id": n, "elapsed_since_start_ns": n} for n in range(2)]}
    profile = f"'{json.dumps(document)}'::profile"
    symbols = symbols_of(db, profile)
    assert len(symbols.paths()) == 2
    db.execute("CREATE TEMP TABLE s AS SELECT %s::profile_symbols AS s",
               [symbols.with_steps(symbols.steps())])
    assert db.value(f"""
        SELECT (profile_info(profile_merge(profile_expand(profile_shrink({profile}, s), s)))).stacks
        FROM s""") == 1


def test_a_diff_refuses_damaged_symbols_that_have_the_digest_of_others(new_database):
    """Both sides share the tree of one digest, which must have a stack for each of their sums."""
    db = new_database()
    db.execute("""CREATE CAST (bytea AS profile_thin) WITHOUT FUNCTION;
                  CREATE CAST (bytea AS profile_symbols) WITHOUT FUNCTION;
                  CREATE TABLE t (stacks int, thin profile_thin, s profile_symbols);
                  SET profile.cache_size = '64kB'""")
    digest = None
    for stacks in 2000, 100:
        values = db.rows("""
            SELECT profile_thin_send(profile_shrink(p, s)), profile_symbols_send(s)
            FROM (SELECT profile_merge(p) AS p, profile_symbols_agg(p) AS s
                  FROM generate_series(1, %s) AS n, profile_parse('f' || n || ' 1') AS p) AS whole
            """, stacks)[0]
        digest = digest or values[0][1:PREFIX]
        db.execute("INSERT INTO t VALUES (%s, %s::bytea::profile_thin, %s::bytea::profile_symbols)",
                   [stacks, *(value[:1] + digest + value[PREFIX:] for value in values)])
    merge = "(SELECT profile_merge(profile_expand(thin, s)) FROM t WHERE stacks = {})"
    for a, b in (2000, 100), (100, 2000):
        with pytest.raises(CORRUPT, match="invalid digest"):
            db.execute(f"SELECT * FROM profile_top_diff({merge.format(a)}, {merge.format(b)})")
