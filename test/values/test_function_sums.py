"""The stored form of profile_function_sums: frozen, described, and safe to receive.

In fixtures/function_sums1, NAME.sums holds the sums of NAME.bin in fixtures/format1, and
wide.sums those of WIDE.  Never change those files.
"""

import base64
import random

import psycopg
import pytest

from damage import mutate, refused
from paths import FIXTURES
from pprof_files import Pprof
from shared_data import FORMAT1
from shared_files import Reader, unzigzag
from stored_files import Binary, unpack

SUMS = {path.stem: Binary(path.read_bytes())
        for path in sorted((FIXTURES / "function_sums1").glob("*.sums"))}

# Several blocks, and sums past 64 bits.
WIDE = """SELECT profile_store_tally(NULL, profile_parse(format('main;f%s %s', n, 2::int8 << 60)),
                                     NULL, NULL)
          FROM generate_series(1, 600) AS n"""

COLUMNS = "name, file, line, module, in_app, self::float8, total::float8, self_share, total_share"
LISTED = f"""SELECT metric, unit, is_default, {COLUMNS}
             FROM profile_store_weights(%s::profile_function_sums, '{{}}')"""
TOP = f"""SELECT metric, unit, is_default, {COLUMNS}
          FROM (SELECT name AS metric, unit, is_default, p
                FROM (SELECT %s::profile AS p) AS one, profile_metrics(p)) AS metrics,
               profile_top(p, metric)"""


class SumsReader(Reader):
    def text(self):
        return self.read(self.uint())

    def wide(self):
        return unzigzag(code - 1 if (code := self.uint()) else self.uint() << 64 | self.uint())

    def after(self, previous):
        return previous[: code - 1] + self.text() if (code := self.uint()) else previous

    def has_more(self):
        return self.tell() < len(self.getvalue())


def read(value):
    """Goes by docs/internals/storage.md alone.  Gives the metrics, and each block's entries."""
    body = SumsReader(value)
    assert body.uint() == 1
    header = SumsReader(body.text())
    metrics = [(header.text(), header.text(), header.text(), header.wide(), header.wide())
               for _ in range(header.uint())]
    blocks = {}
    while header.has_more():
        bound, packed, size = header.text(), body.read(header.uint()), header.uint()
        r, texts = SumsReader(packed if len(packed) == size else unpack(packed, size)), [b""] * 3
        while r.has_more():
            texts = [r.after(text) for text in texts]
            blocks.setdefault(bound, []).append(
                (*texts, r.uint(), r.uint(), r.uint(), r.uint(), r.wide(), r.wide()))
    assert not body.has_more()
    return metrics, blocks


@pytest.mark.parametrize("name", FORMAT1)
def test_the_sums_are_the_top_list_of_each_metric(db, name):
    assert db.rows(LISTED, SUMS[name]) == db.rows(TOP, FORMAT1[name])
    text = base64.b64encode(SUMS[name]).decode()
    assert db.rows(LISTED, text) == db.rows(TOP, FORMAT1[name])
    today = db.value("SELECT profile_store_functions(%s::profile)::text", FORMAT1[name])
    assert read(base64.b64decode(today)) == read(SUMS[name])


def test_the_manual_describes_them(db):
    metrics, blocks = read(SUMS["wide"])
    assert metrics == [(b"samples", b"count", b"samples", 600, 600 << 61)]
    names = sorted(b"f%d" % n for n in range(1, 601))
    assert sum(blocks.values(), []) == [
        *((name, b"", b"", 0, 0, 0, 0, 1 << 61, 1 << 61) for name in names),
        (b"main", b"", b"", 0, 0, 0, 0, 0, 600 << 61)]
    assert [len(entries) for entries in blocks.values()] == [256, 256, 89]
    for before, (bound, entries) in zip([b"", names[255], names[511]], blocks.items()):
        assert before < bound <= entries[0][0]
    today = db.value(f"SELECT profile_function_sums_send(({WIDE}))")
    assert read(today) == (metrics, blocks)


def test_each_name_is_found_in_its_block(db):
    """Their header is longer than the first fetch."""
    db.execute("""CREATE TEMP TABLE names AS
                  SELECT repeat('x', 700) || md5(n::text) AS name, n
                  FROM generate_series(1, 1500) AS n;
                  CREATE TEMP TABLE t AS
                  SELECT profile_store_functions(profile_agg(ARRAY[name], n)) AS sums FROM names""")
    assert db.rows("""
        SELECT bool_and((profile_store_function(sums, name, 'samples', NULL)).self = n),
               max((profile_store_function(sums, name || '!', 'samples', NULL)).self)
        FROM t, names""") == [(True, 0)]


def test_the_order_and_grouping_of_adding_do_not_matter(db):
    db.execute("CREATE TEMP TABLE t (name text, p profile)")
    db.cursor().executemany("INSERT INTO t VALUES (%s, %s)", FORMAT1.items())
    assert db.value("""
        SELECT (SELECT profile_store_tally(NULL, p, NULL, NULL ORDER BY name)::text FROM t)
             = (SELECT profile_store_tally(sums, NULL, NULL, NULL ORDER BY size DESC)::text
                FROM (SELECT length(name) AS size,
                             profile_store_tally(NULL, p, NULL, NULL) AS sums
                      FROM t GROUP BY 1) AS parts)""")


def test_what_is_not_a_value_is_refused(db):
    value = SUMS["pprof"]
    for damaged in [value[:size] for size in range(len(value))] + [value + b"\0"]:
        with pytest.raises(psycopg.errors.InvalidBinaryRepresentation):
            db.execute("SELECT %s::profile_function_sums", [Binary(damaged)])
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="version 2\nHINT: +A newer"):
        db.execute("SELECT %s::profile_function_sums", [Binary(b"\2" + value[1:])])


def test_mutants_give_an_error_or_a_value_that_can_be_dumped(db):
    rng, received = random.Random(5), 0
    for _ in range(400):
        try:
            text = db.value("SELECT %s::profile_function_sums::text",
                            Binary(mutate(rng.choice(list(SUMS.values())), rng)))
        except psycopg.Error as error:
            assert refused(error), error
        else:
            received += 1
            assert db.value("SELECT %s::profile_function_sums::text", text) == text
    assert 10 < received < 390


@pytest.mark.parametrize("stacks, tells", [
    ([[("p.f", "a/x.go")], [("p.f", "b/x.go"), ("p.f", "b/x.go")]], True),
    ([[("p.f", "a/x.go"), ("p.g", "a/x.go"), ("p.f", "b/x.go")]], False),
    ([[("p.f", "x.go"), ("p.f", "y.go")]], True),
    ([[("run::h0123456789abcdef", None), ("dumps (json/__init__.py:231)", None)]], True),
    ([[("f", None), ("f.cold.1", None)]], False),
    ([[("f", "/srv/a/x.py"), ("g", "/srv/a/y.py")]], True),
    ([[("f", "/srv/blue/x.py")], [("f", "/srv/green/x.py")]], False),
])
def test_stable_functions_come_from_sums_where_those_can_tell(db, stacks, tells):
    written = Pprof()
    ids = {frame: id for id, frame in enumerate(sorted({*sum(stacks, [])}, key=str), 1)}
    for frame, id in ids.items():
        written.function(id, *frame).location(id, (id, 1))
    for weight, stack in enumerate(stacks, 1):
        written.sample([ids[frame] for frame in reversed(stack)], [weight])
    expected, marked, summed = (
        db.rows(f"""SELECT name, file, line, module, in_app, {weights}
                    FROM profile_parse(%s::bytea) AS p, {call} ORDER BY 1, 2""", bytes(written))
        for weights, call in [
            ("self, total", "profile_top(profile_mark_app(p), NULL, 'stable')"),
            ("self, total", "profile_store_marked_top(p, NULL)"),
            ("self_a, total_a", "profile_store_top(profile_store_functions(p), NULL, true)")])
    assert marked == expected and summed == (expected if tells else [])
