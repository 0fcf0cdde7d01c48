"""Whatever the receive function accepts is safe for every function, and can be dumped."""

import base64
import random
import re
import struct

import psycopg
import pytest

from damage import mutate, refused, successes
from every_function import CALLS, EXEMPT
from paths import FIXTURES
from stored_files import FIXED, META, Binary, comb, join, split

VALUES = [path.read_bytes() for path in sorted((FIXTURES / "format1").glob("*.bin"))
          if path.stem != "two_zstd_frames"]


def mutant(rng):
    """Damage to the bytes fails on the digest, so most is done within, under a new digest."""
    value = rng.choice(VALUES)
    source, summary, sections = split(value)
    part = rng.choice(["bytes", "summary", *sections])
    if part == "bytes":
        return Binary(mutate(value, rng))
    if part == "summary":
        return join(source, mutate(summary, rng), sections)
    return join(source, summary, {**sections, part: mutate(sections[part], rng)})


def test_accepted_mutants_work_everywhere(db):
    rng = random.Random(1)
    db.execute("CREATE TEMP TABLE accepted (n serial, p profile); SET jit = off")
    for _ in range(1500):
        try:
            db.execute("INSERT INTO accepted (p) VALUES (%s)", [mutant(rng)])
        except psycopg.Error as error:
            assert refused(error), error
    assert 100 < db.value("SELECT count(*) FROM accepted") < 1000

    assert db.value("""SELECT bool_and(p::text::profile = p AND p::jsonb::profile = p)
                       FROM accepted""")
    assert min(successes(db, "accepted")) > 50


def test_damage_on_disk_is_an_error(new_database):
    """Such bytes have not been through the receive function."""
    rng = random.Random(2)
    source, summary, sections = split(comb(3, 1))
    values = [mutant(rng) for _ in range(500)] + [
        join(source, summary, {**sections, META: text}) for text in [b"}", b"1", b'{"a"]', b"{,"]]
    db = new_database()
    db.execute("CREATE CAST (bytea AS profile) WITHOUT FUNCTION; SET jit = off")
    db.execute("CREATE TABLE damaged AS SELECT unnest(%s::bytea[])::profile AS p",
               [list(map(bytes, values))])
    assert 0 < min(successes(db, "damaged")) < 250


def test_the_calls_name_every_function(db):
    names = db.value("""
        SELECT array_agg(proname) FROM pg_proc JOIN pg_depend ON objid = oid
        WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'profile')
          AND NOT 'internal'::regtype = ANY (proargtypes)""")
    needed = {name for name in names if not re.fullmatch("|".join(EXEMPT), name)}
    called = set(re.findall(r"(\w+)\(", " ".join(CALLS)))
    assert needed - called == set(), "add a call to a file of test/support/calls/"


def test_every_truncation_is_refused(db):
    value = (FIXTURES / "format1" / "sentry.bin").read_bytes()
    for damaged in [value[:size] for size in range(len(value))] + [value + b"\0"]:
        with pytest.raises(psycopg.errors.InvalidBinaryRepresentation):
            db.execute("SELECT %s::profile", [Binary(damaged)])


def test_binary_copy_stores_nothing_if_a_row_is_damaged(db):
    rows = [VALUES[0], VALUES[1][:-1]]
    db.execute("CREATE TEMP TABLE t (p profile)")
    with pytest.raises(psycopg.errors.InvalidBinaryRepresentation, match="line 2, column p"):
        with db.cursor().copy("COPY t FROM STDIN (FORMAT binary)") as copy:
            copy.write(b"PGCOPY\n\xff\r\n\0" + bytes(8))
            copy.write(b"".join(struct.pack(">hi", 1, len(row)) + row for row in rows))
    assert db.value("SELECT count(*) FROM t") == 0


def test_frames_that_share_a_long_name(db):
    """Writing each of them out, to check it, would come to 9 GB."""
    value = comb(3, 140000, name=b"f" * 65000)
    assert db.value("SELECT profile_total(%s::profile)", value) == 140000


def with_section(kind):
    source, summary, sections = split(comb(3, 1))
    return join(source, summary, {**sections, kind: b"new"})


@pytest.mark.parametrize("value, what", [
    (b"\2" + bytes(FIXED.size), "format version 2"),
    (with_section(6), "section 6"),
], ids=["version", "section"])
def test_a_newer_value_says_so(db, value, what):
    for form in Binary(value), '{"$stored":"%s"}' % base64.b64encode(value).decode():
        with pytest.raises(psycopg.errors.FeatureNotSupported,
                           match=f"unknown {what}\nHINT: +A newer version"):
            db.execute("SELECT %s::profile", [form])


def test_an_unknown_source_is_only_a_label(db):
    known = comb(3, 1)
    newer = join(200, *split(known)[1:])
    text = db.value("SELECT %s::profile::text", newer)
    for form in newer, text, text.replace('"unknown"', '"of_a_later_version"'):
        assert db.rows("""SELECT format, p = %s::profile
                          FROM (SELECT %s::profile) AS v (p), profile_info(p)""",
                       known, form) == [("unknown", True)]


@pytest.mark.parametrize("stored", ['"AAAA"', "1", '{"a":[]}'])
def test_metadata_may_have_the_key_of_the_base64_form(db, stored):
    document = '{"frames":[],"stacks":[],"samples":[],"$stored":%s}' % stored
    assert db.value("""SELECT p::text::profile = p AND p::jsonb::profile = p
                              AND profile_meta(p) -> '$stored' = %s::jsonb
                       FROM profile_in(%s::text) AS p""", stored, document)


def test_jsonb_is_what_postgresql_makes_of_the_json(db):
    odd = r"""{"frames": [], "stacks": [], "samples": [], "": {"": []}, "b\n": [[], {}, "é\t"],
               "a": [true, false, null, -0.5, 1e300, "k", {"k": "k", "j": [{"k": null}]}]}"""
    for value in odd, *map(Binary, VALUES):
        assert db.value("""SELECT p::jsonb::text = p::json::jsonb::text
                           FROM (SELECT %s::profile) AS v (p)""", value)
