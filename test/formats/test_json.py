"""The JSON scanner agrees with the server's json type, with Python's, and with version 1.0.

The inputs are seeded: valid JSON in odd spellings, and the same with a byte or two changed.
"""

import json
import random
import re
from decimal import Decimal

import psycopg
import pytest

from database import connect
from history import server_of

# Plain runs of every length put the other pieces at every place in a block of 16 bytes.
PIECES = ["é", "€", "𝑥", "\x7f", " ", "!", "#", "[", "]", r"\"", r"\\", r"\/", r"\b", r"\f",
          r"\n", r"\r", r"\t", r"\u001f", r"\u00E9", r"\ud835\uDC65", r"\ud835", r"\udc65",
          r"\u0000"]
SCALARS = ["0", "-0", "7", "-12", "1.50", "0.001", "1e3", "2E+2", "25e-1", "1" * 30,
           "true", "false", "null"]
SPACES = [""] * 8 + [" ", " ", "  ", "\n\t", "\r\n"]
DAMAGE = [*'"\\{}[],:-+.eE019u_x \t\n\f\x01\x1f/\'é€𝑥', "", "", "", "\\u", "true", "nul"]

# Beside the plain ones, spellings of an index that the loop for small integers must leave.
INDEXES = ["0", "1", "2", "10", "11"] * 30 + ['"1"', "1.0", "1e1", "-0", "20e-1"]
BAD_INDEXES = ["01", "00", "-1", "1.5", "12", "999999999", "1000000000", "2147483647",
               "2147483648", "4294967296", "1x", "1 1", "", "null", "[0]", "9" * 20]
FRAMES = json.dumps([{"function": f"f{n}", "lineno": n + 1} for n in range(12)])


def joined(rng, items):
    return ",".join(rng.choice(SPACES) + item + rng.choice(SPACES) for item in items)


def string(rng):
    pieces = ("a" * rng.randrange(35) + rng.choice(PIECES) for _ in range(rng.randrange(4)))
    return '"' + "".join(pieces) + "b" * rng.randrange(20) + '"'


def value(rng, depth=3):
    kind = rng.randrange(4 if depth else 2)
    if kind < 2:
        return string(rng) if kind else rng.choice(SCALARS)
    items = [value(rng, depth - 1) for _ in range(rng.randrange(4))]
    if kind == 2:
        return f"[{joined(rng, items)}]"
    return "{%s}" % joined(rng, [f"{string(rng)}{rng.choice(SPACES)}:{item}" for item in items])


def damaged(rng, text):
    for _ in range(rng.randrange(3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(DAMAGE) + text[at + rng.randrange(2) :]
    return text


def cut_short(rng, text):
    return text[: -rng.randint(1, 30)] if rng.random() < 0.1 else text


def with_metadata(text):
    return '{"frames":[],"stacks":[],"samples":[],"x":%s}' % text


def with_stacks(stacks):
    samples = [{"stack_id": n, "elapsed_since_start_ns": n} for n in range(len(stacks))]
    return f'{{"frames":{FRAMES},"samples":{json.dumps(samples)},"stacks":[{",".join(stacks)}]}}'


def indexes(rng):
    return rng.choices(INDEXES, k=rng.choice([1, 2, 5, 63, 64, 65, 200]))


def stack(rng, items):
    return "[%s]" % rng.choice([",".join(items), ", ".join(items), joined(rng, items)])


def metadata_documents(count):
    rng = random.Random(1)
    return [cut_short(rng, with_metadata(damaged(rng, value(rng)))) for _ in range(count)]


def stack_documents(count):
    rng = random.Random(2)
    for _ in range(count):
        items = indexes(rng)
        if rng.random() < 0.5:
            items[rng.randrange(len(items))] = rng.choice(BAD_INDEXES)
        text = with_stacks([stack(rng, indexes(rng)), stack(rng, items)])
        yield damaged(rng, text) if rng.random() < 0.4 else cut_short(rng, text)


def outcomes(db, expression, texts):
    """For each text t, the expression's value or else its error."""
    db.execute(f"""
        CREATE OR REPLACE FUNCTION pg_temp.outcome(t text) RETURNS text AS $$ BEGIN
          RETURN {expression};
        EXCEPTION WHEN OTHERS THEN
          RETURN 'error ' || SQLSTATE || ' ' || SQLERRM;
        END $$ LANGUAGE plpgsql""")
    return [row[0] for row in db.execute("SELECT pg_temp.outcome(unnest(%s::text[]))", [texts])]


def storable(parsed):
    """With U+FFFD for what text cannot hold."""
    if isinstance(parsed, dict):
        return {storable(key): storable(item) for key, item in parsed.items()}
    if isinstance(parsed, list):
        return [storable(item) for item in parsed]
    return re.sub("[\0\ud800-\udfff]", "\ufffd", parsed) if isinstance(parsed, str) else parsed


def test_the_same_syntax_as_the_json_type_and_the_same_values_as_python(db):
    texts = metadata_documents(6000)
    ours = outcomes(db, "profile_meta(t::profile)", texts)
    theirs = outcomes(db, "t::json", texts)
    accepted = 0
    for text, our, their in zip(texts, ours, theirs):
        if their.startswith("error"):
            assert our.startswith("error 22P02 invalid sentry input at $"), text
        elif our.startswith("error"):
            assert our.endswith("the number is out of range"), text
            assert re.search(r"[eE][-+]?\d{5}", text)
        else:
            expected = storable(json.loads(text, parse_float=Decimal))["x"]
            assert json.loads(our, parse_float=Decimal)["x"] == expected, text
            accepted += 1
    assert 2000 < accepted < 4000


def test_arrays_of_integers(db):
    rng = random.Random(3)
    for _ in range(150):
        items = indexes(rng)
        back = db.value("SELECT profile_to_json(%s)", with_stacks([stack(rng, items)]))["profile"]
        names = [back["frames"][index]["function"] for index in back["stacks"][0]]
        assert names == [f"f{int(Decimal(json.loads(item)))}" for item in items]


@pytest.mark.parametrize("text, message", [
    ("01", "$.x: invalid JSON at byte 42: 01"),
    ("[1,-]", "$.x[0]: invalid JSON at byte 45: -"),
    ("1.e5x", "$.x: invalid JSON at byte 42: 1.e5x"),
    ("truer", "$.x: invalid JSON at byte 42: truer"),
    ("'a'", "$.x: invalid JSON at byte 42: '"),
    ('"ab\tc"', '$.x: invalid JSON at byte 42: "ab'),
    (r'"ab\é"', r"$.x: invalid JSON at byte 46: \xc3\xa9"),
    (r'"\u12x4"', r'$.x: invalid JSON at byte 42: "\u12x'),
    ('"open', '$.x: invalid JSON at byte 42: "open}'),
])
def test_a_bad_token_is_quoted_with_its_place(db, text, message):
    with pytest.raises(psycopg.errors.InvalidTextRepresentation) as error:
        db.value("SELECT %s::profile", with_metadata(text))
    assert error.value.diag.message_primary == f"invalid sentry input at {message}"


@pytest.mark.parametrize("length", [65535, 65536, 65537, 200000])
@pytest.mark.parametrize("tail", ["", "\n", "é\\"])
def test_strings_longer_than_a_step_of_the_search(db, length, tail):
    text = ("a" * length + tail) * 2
    query = "SELECT profile_meta(%s::profile) ->> 'x'"
    assert db.value(query, with_metadata(json.dumps(text, ensure_ascii=False))) == text


def test_the_same_values_and_errors_as_version_1_0(db):
    texts = [*metadata_documents(4000), *stack_documents(3000)]
    texts += [with_stacks(["[%s]" % ("0," * depth + end)])
              for depth in (16383, 16384, 16385) for end in ("0", "x", "-1")]
    with server_of("1.0") as server, connect(server.dsn) as old:
        expected = outcomes(old, "profile_send(t::profile)", texts)
    for text, our, their in zip(texts, outcomes(db, "profile_send(t::profile)", texts), expected):
        assert our == their, text


@pytest.mark.parametrize("token, error", [
    ('"' + "a" * 200000 + '"', psycopg.errors.QueryCanceled),
    ('"' + r"\n" * 100 + '"', psycopg.errors.QueryCanceled),
    ("0." + "0" * 100, psycopg.errors.QueryCanceled),
    (" " * 100 + "[", psycopg.errors.QueryCanceled),
    ("x" * 100, psycopg.errors.QueryCanceled),
    ('"short"', psycopg.errors.InvalidTextRepresentation),
], ids=["string", "escapes", "number", "space", "word", "nothing else checks"])
def test_a_cancel_is_seen_within_one_token(db, token, error):
    """The cancel is pending when the scanner starts, and the first token is refused."""
    query = "SELECT profile_in(CASE WHEN pg_cancel_backend(pg_backend_pid()) THEN %s::text END)"
    with pytest.raises(error):
        db.value(query, token)
