"""However a file was saved, it gives the same profile, or an error that names the cause."""

import gzip
import json
import re

import psycopg
import pytest

from paths import FIXTURES


def fixture(name):
    return gzip.decompress((FIXTURES / name).read_bytes())


def envelope(*items):
    """An envelope of (type, payload) items that state their lengths."""
    lines = [b"{}"]
    for kind, payload in items:
        lines += [json.dumps({"type": kind, "length": len(payload)}).encode(), payload]
    return b"\n".join(lines) + b"\n"


PYTHON_ENVELOPE = fixture("envelope/python-v1.envelope.gz")
SENTRY = PYTHON_ENVELOPE.split(b"\n")[2]
INDENTED = json.dumps(json.loads(SENTRY) | {"release": "café 🔥"}, indent=1, ensure_ascii=False)

FILES = {
    "sentry": INDENTED.encode(),
    "envelope with lengths": PYTHON_ENVELOPE,
    "envelope without lengths": fixture("envelope/browser-v2.envelope.gz"),
    "envelope of many lines": envelope(("attachment", b"{}\n" * 4), ("profile", INDENTED.encode())),
    "cpuprofile": fixture("cpuprofile/node.cpuprofile.gz"),
    "chrome_trace": fixture("chrome_trace/dashboard.json.gz"),
}


def pack(data):
    return gzip.compress(data, compresslevel=1)


SAVED = {
    "gzip": pack,
    "gzip twice": lambda data: pack(pack(data)),
    "gzip members": lambda data: pack(data[:999]) + pack(b"") + pack(data[999:]),
    "gzip padded": lambda data: pack(data) + bytes(512),
    "gzip members padded": lambda data: pack(data[:999]) + bytes(70_000) + pack(data[999:]),
    "UTF-8 mark": lambda data: b"\xef\xbb\xbf" + data,
    "UTF-16LE": lambda data: ("\ufeff" + data.decode()).encode("utf-16-le"),
    "UTF-16BE, gzip": lambda data: pack(("\ufeff" + data.decode()).encode("utf-16-be")),
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "blank lines around": lambda data: b"\n \r\n" + data + b"\n\n\t\n",
    "no final newline": bytes.rstrip,
}


def same(db, a, b):
    return db.value("SELECT profile_parse(%b) = profile_parse(%b)", a, b)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FILES)
def test_saved_file_reads_the_same(db, name, saved):
    assert same(db, FILES[name], SAVED[saved](FILES[name]))


@pytest.mark.parametrize("name", FILES)
def test_text_form_is_detected(db, name):
    query = "SELECT profile_parse(p::text) = p FROM profile_parse(%b) AS p"
    assert db.value(query, FILES[name])


def test_envelope_holds_its_item_unchanged(db):
    query = """SELECT profile_meta(p), ARRAY(SELECT s::text FROM profile_samples(p, 'wall') AS s)
               FROM profile_parse(%b) AS p"""
    [(meta, samples)] = db.rows(query, PYTHON_ENVELOPE)

    assert len(samples) == len(json.loads(SENTRY)["profile"]["samples"])
    assert [(meta, samples)] == db.rows(query, SENTRY)


def test_blank_lines_within_an_envelope(db):
    clean = FILES["envelope without lengths"]
    assert same(db, clean, clean.replace(b"\n", b"\n\n"))


def test_crlf_may_have_been_in_an_attachment_already(db):
    clean = envelope(("attachment", b"a\r\nb\r\nc"), ("profile", SENTRY))
    assert same(db, PYTHON_ENVELOPE, clean)
    assert same(db, PYTHON_ENVELOPE, clean.replace(b"\n", b"\r\n"))
    assert same(db, PYTHON_ENVELOPE, re.sub(b"\r?\n", b"\r\n", clean))


def test_threads_of_unrelated_items_stay_apart(db):
    bare = json.dumps(json.loads(SENTRY)["profile"]).encode()
    query = "SELECT threads, profile_total(p) FROM profile_parse(%b) AS p, profile_info(p)"
    [(threads, total)] = db.rows(query, bare)
    assert db.rows(query, envelope(*[("profile", bare)] * 3)) == [(3 * threads, 3 * total)]


PACKED = pack(FILES["cpuprofile"])


@pytest.mark.parametrize(
    "data, sqlstate, message",
    [
        (PACKED[:2], "22P03", "gzip input at byte 2: the file is cut short"),
        (PACKED[:-1], "22P03", f"gzip input at byte {len(PACKED) - 1}: the file is cut short"),
        (PACKED + PACKED[:99], "22P03", "cut short"),
        (PACKED[:-8] + bytes(8), "22P03", "incorrect data check"),
        (PACKED + b"more", "22P03", f"at byte {len(PACKED)}: other data follows"),
        (PACKED + b"\0\0\x1f!", "22P03", f"at byte {len(PACKED) + 2}: other data follows"),
        (pack(pack(pack(PACKED))), "54000", "layers of gzip"),
        (pack(b""), "22P02", "The input is empty"),
        (b"\xff\xfe{\x00}", "22021", "at byte 4: the text is marked as UTF-16"),
        (b'[{"name": "\xff"}]', "22021", "chrome_trace input at byte 11: 0xff"),
        (b'{}\n{"type": "\xff"}\n', "22021", "envelope input at byte 13: 0xff"),
        (SENTRY + b"\n" + SENTRY, "22P02", "sentry input: it has several documents"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_file(db, data, sqlstate, message):
    with pytest.raises(psycopg.Error, match=message) as error:
        db.value("SELECT profile_parse(%b)", data)
    assert error.value.sqlstate == sqlstate
