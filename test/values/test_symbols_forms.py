"""The stored forms of profile_symbols and profile_thin: frozen, described, and safe to receive.

In fixtures/shared1, symbols.bin was made of all values of fixtures/format1, and NAME.thin is
what it leaves of NAME.bin.  fixtures/shared2 has the same in version 2 of both forms, and a
sum with sized gaps.  Never change those files: a later form gets a folder of its own.
"""

import base64
import itertools
import json
import random
from collections import Counter

import psycopg
import pytest

from damage import mutate, refused, successes
from format1 import listing, read
from paths import FIXTURES
from pprof_files import Pprof
from shared_data import FORMAT1, outcome
from shared_files import PREFIX, SIZED, Symbols, Thin, column
from stored_files import META, NAMES, SAMPLES, STACKS, Binary, split, uints, xxh3

SHARED1, SHARED2 = FIXTURES / "shared1", FIXTURES / "shared2"
SYMBOLS = Binary((SHARED1 / "symbols.bin").read_bytes())
SYMBOLS2 = Binary((SHARED2 / "symbols.bin").read_bytes())
THIN = {name: Binary((SHARED1 / f"{name}.thin").read_bytes()) for name in FORMAT1}
THIN2 = {name: Binary((SHARED2 / f"{name}.thin").read_bytes()) for name in FORMAT1}
SMALL = [name for name in FORMAT1 if name != "two_zstd_frames"]
STACK_COUNT = len(Symbols(SYMBOLS).stacks())
EXPAND = "profile_expand(%s::profile_thin, %s::profile_symbols)"
CORRUPT = psycopg.errors.InvalidBinaryRepresentation

# A plan for particular parameters has the flattened value in it as a constant.
STAY_LAZY = "SET plan_cache_mode = force_generic_plan"


def parts(name, version=THIN):
    return Thin(version[name], Symbols(SYMBOLS))


@pytest.fixture
def on_disk(new_database):
    """Its casts from bytea pass by the receive functions, as pg_upgrade does."""
    db = new_database()
    db.execute("""CREATE CAST (bytea AS profile_thin) WITHOUT FUNCTION;
                  CREATE CAST (bytea AS profile_symbols) WITHOUT FUNCTION; SET jit = off""")
    db.execute(STAY_LAZY)
    return db


@pytest.mark.parametrize("symbols", [SYMBOLS, SYMBOLS2], ids=["1", "2"])
def test_every_form_opens_to_the_same_rows(on_disk, symbols):
    for name, thin in [*THIN.items(), *THIN2.items()]:
        texts = [base64.b64encode(value).decode() for value in (thin, symbols)]
        assert listing(on_disk, EXPAND, thin, symbols) == read(name, ".rows")
        for pair in texts, (bytes(thin), bytes(symbols)):
            assert on_disk.value(f"SELECT {EXPAND} = %s::profile", *pair, FORMAT1[name])
        assert on_disk.value("SELECT %s::profile_thin::text", thin) == texts[0]


@pytest.mark.parametrize("symbols", [SYMBOLS, SYMBOLS2], ids=["1", "2"])
def test_received_symbols_keep_their_version(db, symbols):
    received = db.value("SELECT profile_symbols_send(%s::profile_symbols)", symbols)
    assert vars(Symbols(received)) == vars(Symbols(symbols))


def test_the_same_profiles_give_the_same_values_today(db):
    """Apart from what another zstd would pack otherwise."""
    db.execute("CREATE TEMP TABLE t (name text, p profile)")
    db.cursor().executemany("INSERT INTO t VALUES (%s, %s)", FORMAT1.items())
    symbols = db.value("SELECT profile_symbols_send(profile_symbols_agg(p)) FROM t")
    assert vars(Symbols(symbols)) == vars(Symbols(SYMBOLS))
    for name, thin in db.rows("SELECT name, profile_thin_send(profile_shrink(p, %s)) FROM t",
                              SYMBOLS):
        assert vars(Thin(thin, Symbols(SYMBOLS))) == vars(parts(name, THIN2))
        assert vars(parts(name, THIN2)) == vars(parts(name)) | {"prefix": b"\2" + thin[1:PREFIX]}


def shrunk(db, weights):
    """A profile with these weights by metric, its symbols, and its thin form."""
    stacks = list(zip(*weights.values()))
    file = Pprof(*(f"{metric}/count" for metric in weights))
    file.named(*(f"{n:03}" for n in range(len(stacks))))
    for location, values in enumerate(stacks, 1):
        file.sample([location], list(values))
    return map(Binary, db.rows("""
        SELECT profile_send(p), profile_symbols_send(s), profile_thin_send(profile_shrink(p, s))
        FROM (SELECT profile_merge(p) AS p, profile_symbols_agg(p) AS s
              FROM profile_parse(%s::bytea) AS p) AS whole""", bytes(file))[0])


@pytest.mark.parametrize("counts", [
    [1 + n % 3 for n in range(400)], [1] * 399 + [10**9], [n - 200 or 1 for n in range(400)]],
    ids=["small", "exception", "negative"])
def test_multiples_of_one_column_take_a_few_bytes(db, counts):
    weights = {"a": [10**7 * n for n in counts], "b": [7] * 400, "c": counts,
               "d": [6 * n for n in counts], "e": [0] * 400}
    plain, symbols, thin = shrunk(db, weights)
    assert Thin(thin, Symbols(symbols)).weights == weights
    assert len(thin) < 350 + 400 * (2 + max(counts[:-1]).bit_length() + 1) / 8
    # So many rows are summed straight from their columns.
    assert db.value(f"""SELECT profile_merge({EXPAND}) = profile_merge(%s::profile)
                        FROM generate_series(1, 9)""", thin, symbols, plain)


@pytest.mark.parametrize("scaled, error", [
    (uints(0, 0, 0), "scaled column"), (uints(0, 1, 99), "scaled column"),
    (uints(0, 2**62, 0), "out of range"), (uints(0, 1, 0, 0, 1, 0), "width of a column")])
def test_a_scaled_column_is_checked(db, scaled, error):
    _, symbols, thin = shrunk(db, {"a": [2, 3]})
    forged = Thin(thin, Symbols(symbols))
    forged.sections[STACKS] = uints(0) + column([0, 0], 1) + scaled + column([2, 3], 3)
    with pytest.raises(psycopg.DataError, match=error):
        db.execute("SELECT %s::profile_thin", [forged.write()])


def test_counts_of_one_take_no_room(db):
    sizes = []
    for counts in [1] * 400, [2] + [1] * 398 + [300], [0, 1] * 200:
        plain, symbols, thin = shrunk(db, {"a": counts, "b": [1] * 400})
        assert Thin(thin, Symbols(symbols)).weights["a"] == counts
        assert db.value(f"""SELECT profile_merge({EXPAND}) = profile_merge(%s::profile)
                            FROM generate_series(1, 9)""", thin, symbols, plain)
        sizes.append(len(split(thin[PREFIX:])[2][STACKS]))
    # The flag, and the numbers at one bit each, take 53 bytes.
    assert sizes == [53 + 3 + 3, 53 + 9 + 3, 53 + 52 + 3]


def with_numbers(db, numbers):
    """A thin value that claims these stack numbers, and its symbols."""
    _, symbols, thin = shrunk(db, {"a": [1] * len(numbers)})
    forged = Thin(thin, Symbols(symbols))
    forged.numbers = numbers
    return forged, Symbols(symbols)


def uneven_numbers(count, largest_gap):
    gaps = [largest_gap] + [7**n % 2 ** (3 + n % 13) for n in range(count - 1)]
    return [end - 1 for end in itertools.accumulate(gap + 1 for gap in gaps)]


def written_anew(db, thin):
    """A sum reads and writes its numbers without looking them up."""
    return db.value("SELECT profile_thin_send(profile_store_sum(ARRAY[%s::profile_thin]))",
                    Binary(thin))


@pytest.mark.parametrize("count", [199, 200])
@pytest.mark.parametrize("largest, least", [(2**16 - 2, 0), (2**16 - 1, 1), (2**20, 5)])
def test_uneven_gaps_are_sized(db, count, largest, least):
    forged, symbols = with_numbers(db, uneven_numbers(count, largest))
    thin = written_anew(db, forged.write())
    assert split(thin[PREFIX:])[2][STACKS][1:3] == bytes([SIZED, least])
    assert Thin(thin, symbols).numbers == forged.numbers
    assert written_anew(db, thin) == thin


def test_frozen_sized_gaps_are_read(db):
    thin = written_anew(db, (SHARED2 / "sized_gaps.thin").read_bytes())
    assert Thin(thin, Symbols(SYMBOLS)).numbers == uneven_numbers(199, 2**16 - 1)


@pytest.mark.parametrize("gaps, error", [
    (uints(SIZED, 18, 0), "width of a column"), (uints(SIZED, 0), "size of a column"),
    (uints(SIZED, 0) + b"\xff\0\0\0", "size of a column"),
    (uints(SIZED, 17) + b"\xff" * 30, "number of a stack")])
def test_sized_gaps_are_checked(db, gaps, error):
    forged, _ = with_numbers(db, [0, 1])
    forged.sections[STACKS] = uints(0) + gaps
    with pytest.raises(CORRUPT, match=error):
        db.execute("SELECT %s::profile_thin", [forged.write()])


def test_the_manual_describes_symbols():
    symbols = Symbols(SYMBOLS)
    assert vars(Symbols(symbols.with_steps(symbols.steps()))) == vars(Symbols(SYMBOLS2))
    assert bytes(symbols)[:PREFIX] == SYMBOLS[:PREFIX]
    hashes = [xxh3(sample, len(sample), 0) for sample in symbols.samples()]
    assert len(hashes) == 4 and hashes == sorted(hashes)


@pytest.mark.parametrize("name", FORMAT1)
def test_the_manual_describes_thin_values(db, name):
    thin, stacks = parts(name), Symbols(SYMBOLS).stacks()
    source, summary, sections = split(FORMAT1[name])
    assert (thin.prefix, thin.source, thin.summary) == (SYMBOLS[:PREFIX], source, summary)
    assert thin.sections == {kind: sections[kind] for kind in (SAMPLES, META) if kind in sections}
    assert bool(thin.nodes) == (name == "chrome_trace")

    rows = [json.loads(line[6:]) for line in read(name, ".rows").split("\n")
            if line.startswith("stack ")]
    found = Counter()
    for metric, weights in thin.weights.items():
        for number, weight in zip(thin.numbers, weights):
            found[(metric, *stacks[number])] += weight
    assert found == Counter({(metric, *stack): weight for metric, stack, weight in rows})

    for width in 1, 8, 13, 56:
        assert db.value(f"SELECT {EXPAND} = %s::profile", thin.write(width), SYMBOLS, FORMAT1[name])


@pytest.mark.parametrize("type, value", [
    ("profile_thin", THIN["chrome_trace"]), ("profile_symbols", SYMBOLS),
    ("profile_symbols", SYMBOLS2)], ids=["thin", "symbols", "symbols2"])
def test_what_is_not_a_value_is_refused(db, type, value):
    for damaged in [value[:size] for size in range(0, len(value), 3)] + [value + b"\0"]:
        with pytest.raises(CORRUPT):
            db.execute(f"SELECT %s::{type}", [Binary(damaged)])
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="version 3\nHINT: +A newer"):
        db.execute(f"SELECT %s::{type}", [Binary(b"\3" + value[1:])])
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match=f"for type {type}"):
        db.execute(f"SELECT '{{}}'::{type}")
    with pytest.raises(CORRUPT):
        other = SYMBOLS if type == "profile_thin" else THIN["folded"]
        db.execute(f"SELECT %s::{type}", [Binary(other)])


def test_symbols_cannot_borrow_a_digest(db):
    """A call would take them for those that it has read."""
    forged = Symbols(SYMBOLS)
    forged.sections[NAMES] = forged.sections[NAMES].replace(b"phan", b"phaN")
    db.execute("SELECT %s::profile_symbols", [Binary(bytes(forged))])
    with pytest.raises(CORRUPT, match="invalid digest"):
        db.execute("SELECT %s::profile_symbols",
                   [Binary(SYMBOLS[:PREFIX] + bytes(forged)[PREFIX:])])


def test_not_any_profile_will_do_as_symbols(db):
    for name in "sentry", "merged", "folded":
        forged = Symbols(SYMBOLS[:PREFIX] + FORMAT1[name])
        forged.sections[META] = b'{"dictionary":[]}'
        with pytest.raises(CORRUPT, match="summary of symbols"):
            db.execute("SELECT %s::profile_symbols", [Binary(bytes(forged))])


def forge(name, **changes):
    thin = parts(name)
    vars(thin).update({key: change(vars(thin)[key]) for key, change in changes.items()})
    return thin.write()


@pytest.mark.parametrize("forged, call, what", [
    (forge("sql", numbers=lambda n: n[:-1] + [10**6]), "profile_merge(p)", "number of a stack"),
    (forge("sql", numbers=lambda n: [0, 1, 2, 3]), "p::text", "digest"),
    (forge("sql", weights=lambda w: {"samples": [1, 1, 1, 1]}), "1", "total"),
    (forge("chrome_trace", nodes=lambda n: None), "profile_traces(p)", "count of trace ids"),
    (forge("sql", summary=lambda s: s[:4] + b"\x09" + s[5:]), "p::text", "digest"),
    (forge("sql", sections=lambda s: {SAMPLES: b"x"}), "1", "choice of sections"),
    *[(forge("sentry", sections=lambda s: {**s, META: b'{"b":1,"a":2}'}), call, "metadata")
      for call in ["profile_to_json(p)", "profile_mark_app(p)", "profile_subsample(p, 2)",
                   "profile_concat(p)", "profile_symbols_agg(p)"]],
], ids=lambda each: each if isinstance(each, str) else "")
def test_forgeries_with_the_right_symbols(db, forged, call, what):
    db.execute(STAY_LAZY)
    with pytest.raises(CORRUPT, match=f"invalid {what}"):
        db.execute(f"SELECT {call} FROM (SELECT {EXPAND} AS p OFFSET 0) AS v", [forged, SYMBOLS])


def thin_mutant(rng):
    name = rng.choice(SMALL)
    thin = parts(name)
    part = rng.choice(["bytes", "summary", "numbers", STACKS, *thin.sections])
    if part == "bytes":
        return Binary(THIN2[name][:PREFIX] + mutate(THIN2[name][PREFIX:], rng))
    if part == "summary":
        thin.summary = mutate(thin.summary, rng)
    elif part == "numbers":
        thin.numbers = sorted(rng.sample(range(STACK_COUNT), len(thin.numbers)))
    else:
        thin.sections[part] = mutate(thin.sections.get(part) or thin.stacks_section(), rng)
    return thin.write()


def test_thin_mutants_give_an_error_or_a_valid_profile(on_disk):
    """A table may have them unchecked, too."""
    db, rng = on_disk, random.Random(3)
    db.execute("CREATE TABLE symbols AS SELECT %s::profile_symbols AS s", [SYMBOLS])
    db.execute("""CREATE TABLE mutants (thin profile_thin, received boolean);
                  CREATE VIEW expanded AS SELECT received, profile_expand(thin, s) AS p
                  FROM mutants, symbols""")
    for _ in range(120):
        mutant = thin_mutant(rng)
        received = isinstance(outcome(db, "SELECT %s::profile_thin", mutant), list)
        db.execute("INSERT INTO mutants VALUES (%s::bytea::profile_thin, %s)",
                   [bytes(mutant), received])
    assert 40 < db.value("SELECT count(*) FROM mutants WHERE received") < 110

    # A transform drops the original's digest, so this is how a forgery gets furthest.
    db.execute("""
        CREATE FUNCTION stored(thin profile_thin, s profile_symbols) RETURNS profile AS $$ BEGIN
          RETURN (ARRAY[profile_filter(profile_expand(thin, s))])[1];
        EXCEPTION WHEN data_exception OR feature_not_supported THEN RETURN NULL;
        END $$ LANGUAGE plpgsql;
        CREATE FUNCTION opens(thin profile_thin, s profile_symbols) RETURNS boolean AS $$ BEGIN
          RETURN profile_total(profile_expand(thin, s)) IS NOT NULL;
        EXCEPTION WHEN data_exception OR feature_not_supported THEN RETURN false;
        END $$ LANGUAGE plpgsql;
        DELETE FROM mutants USING symbols WHERE NOT opens(thin, s)""")
    stored = db.rows("SELECT p::text::profile = p AS same FROM mutants, symbols, stored(thin, s) p")
    assert stored.count((True,)) > 15 and (False,) not in stored
    assert min(successes(db, "expanded")) > 0


def symbols_mutant(rng):
    symbols = Symbols(SYMBOLS)
    part = rng.choice(["bytes", "summary", "steps", *symbols.sections])
    if part == "steps":
        return symbols.with_steps(mutate(Symbols(SYMBOLS2).sections[STACKS], rng))
    if part == "bytes":
        return mutate(SYMBOLS, rng)
    if part == "summary":
        symbols.summary = mutate(symbols.summary, rng)
    else:
        symbols.sections[part] = mutate(symbols.sections[part], rng)
    return bytes(symbols)


def test_symbols_mutants_give_an_error_or_a_valid_profile(on_disk):
    db, rng, received = on_disk, random.Random(4), 0
    query = f"SELECT profile_filter({EXPAND})::text"
    for _ in range(300):
        mutant = symbols_mutant(rng)
        thin = parts(rng.choice(SMALL))
        thin.prefix = b"\1" + mutant[1:PREFIX]
        try:
            db.execute("SELECT %s::profile_symbols", [Binary(mutant)])
        except psycopg.Error as error:
            assert refused(error), error
            outcome(db, query, thin.write(), bytes(mutant))
        else:
            received += 1
            text = outcome(db, query, thin.write(), Binary(mutant))
            if isinstance(text, list):
                assert db.value("SELECT %s::profile::text", *text[0]) == text[0][0]
    assert 30 < received < 250


@pytest.mark.parametrize("name", SMALL)
def test_a_sum_of_thin_values_merges_as_they_do(db, name):
    db.execute(STAY_LAZY)
    db.execute("""CREATE TEMP TABLE t AS
                  SELECT profile_store_sum(ARRAY[%s::profile_thin, NULL]) AS thin,
                         %s::profile_symbols AS s""", [THIN[name], SYMBOLS])
    assert db.value("SELECT profile_merge(profile_expand(thin::text::profile_thin, s)) FROM t"
                    ) == db.value("SELECT profile_merge(%s::profile)", FORMAT1[name])
    # Its header has no digest and no exact counts, and must not be asked for them.
    db.execute("CREATE TEMP TABLE flat AS SELECT profile_expand(thin, s) AS p FROM t")
    asked = "SELECT profile_hash(p), profile_info(p)::text FROM {}"
    assert db.rows(asked.format("(SELECT profile_expand(thin, s) AS p FROM t) AS lazy")
                   ) == db.rows(asked.format("flat"))


def test_thin_values_with_other_metrics_or_symbols_cannot_be_added(db):
    _, _, elsewhere = shrunk(db, {"samples": [1]})
    for other in THIN["pprof"], elsewhere:
        with pytest.raises(psycopg.errors.InvalidParameterValue, match="same symbols, metrics"):
            db.execute("SELECT profile_store_sum(ARRAY[%s::profile_thin, %s::profile_thin])",
                       [THIN["folded"], other])
