"""Other encodings, locales, schemas and roles change no result."""

import gzip
import json
import re
import uuid
from xml.etree import ElementTree

import psycopg
import pytest

from database import connect
from every_function import CALLS, NAMELESS
from paths import FIXTURES
from store_data import move_extension
from stored_files import Binary
from throwaway import Failure, run
from tools import require_tool, unavailable

# Its names are in several scripts.
WORLDWIDE = (FIXTURES / "format1" / "sentry.json").read_text()
WESTERN = WORLDWIDE.replace("描画 🔥", "café").replace("queue_address", "clé").replace("0x1", "à")
PPROF = Binary((FIXTURES / "format1" / "pprof.bin").read_bytes())


def results(db, document, calls=CALLS, schema=""):
    """What each call gives, as UTF-8 text.  JSON may differ in its escapes."""
    db.execute("SET jit = off")
    found = {}
    for call in calls:
        query = f"SELECT r::text FROM (SELECT {call} FROM profile_parse(%s::bytea) AS p) AS v (r)"
        query = re.sub(r"\b(?=(profile|flamegraph)\w*\()|(?<=::)(?=profile)", schema, query)
        if schema:
            query = re.sub(r"(=|<>|@>)(?= p\b| 'f')", rf"OPERATOR({schema}\1)", query)
        found[call] = [json.loads(text) if re.match(r'{"[^(]', text) else text
                       for (text,) in db.execute(query, [document.encode()])]
    return found


@pytest.mark.parametrize("encoding, document, calls", [
    ("LATIN1", WESTERN, CALLS),
    ("LATIN1", WORLDWIDE, NAMELESS),
    ("SQL_ASCII", WORLDWIDE, CALLS),
    ("EUC_JP", WORLDWIDE.replace(" 🔥", ""), CALLS),
], ids=["LATIN1", "LATIN1 lacking names", "SQL_ASCII", "EUC_JP"])
def test_encodings_give_the_same_results(db, new_database, encoding, document, calls):
    other = new_database(f"ENCODING '{encoding}'")
    assert results(other, document, calls) == results(db, document, calls)


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_names_go_in_and_are_found(db, new_database, encoding):
    expected = Binary(db.value("SELECT profile_send(%s::text::profile)", WESTERN))
    db = new_database(f"ENCODING '{encoding}'")
    for type in "profile", "json::profile", "jsonb::profile":
        assert db.value(f"SELECT %s::{type} = %s", WESTERN, expected)
    assert db.value("SELECT profile_parse(%s::text) = %s", WESTERN, expected)
    assert db.value("SELECT %s::profile = %s", json.dumps(json.loads(WESTERN)), expected)

    db.execute("CREATE TABLE t AS SELECT %s::profile AS p", [expected])
    db.execute("CREATE INDEX ON t USING gin (p); SET enable_seqscan = off")
    for expression, answer in {
        "p @> 'größe'": True,
        "(SELECT count(*) FROM t WHERE p @> 'café')": 1,
        "(profile_function(p, 'größe')).total": 5,
        "profile_total(profile_filter(p, thread => 'wörker'))": 2,
        "profile_total(profile_filter(p, focus => '^größte$'))": 1,
        """profile_total(profile_filter(p, labels => '{"clé": "à"}'))""": 1,
        "profile_tag_root(p, 'clé') @> 'à'": True,
        "profile_rename(p, 'öß', 'ÖSS') @> 'grÖSSe'": True,
        "profile_to_folded(profile_agg('{é,ü}'))": "é;ü 1\n",
    }.items():
        assert db.value(f"SELECT {expression} FROM t") == answer, expression

    svg = db.value("SELECT flamegraph_svg(p, 'Überblick') FROM t")
    assert svg.isascii()
    text = "".join(ElementTree.fromstring(svg).itertext())
    assert "Überblick" in text and "größte" in text
    assert "größte".encode() in gzip.decompress(db.value("SELECT profile_to_pprof(p) FROM t"))


def test_a_name_that_the_encoding_lacks_is_an_error(new_database):
    db = new_database("ENCODING 'LATIN1'")
    for call in ("profile_top(p)", "profile_to_folded(p)", "profile_to_jsonb(p)",
                 "profile_filter(p, focus => 'x')", "profile_rename(p, 'x', 'y')"):
        with pytest.raises(psycopg.errors.UntranslatableCharacter):
            db.execute(f"SELECT {call} FROM profile_parse(%s::bytea) AS p", [WORLDWIDE.encode()])


def test_sql_ascii_text_must_be_utf8(new_database):
    db = new_database("ENCODING 'SQL_ASCII'")
    for call in "profile_parse(%s || ' 1')", "profile_agg(ARRAY[%s])":
        with pytest.raises(psycopg.errors.CharacterNotInRepertoire):
            db.execute("SELECT " + call % r"convert_from('caf\351', 'SQL_ASCII')")

    # There, a regular expression matches bytes.
    with pytest.raises(psycopg.errors.CharacterNotInRepertoire):
        db.execute("SELECT profile_rename(profile_agg('{é}'), '^.', '')")


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_dump_keeps_every_name(new_database, encoding):
    source = new_database(f"ENCODING '{encoding}'")
    source.execute("CREATE TABLE t AS SELECT profile_parse(%s::bytea) AS p", [WORLDWIDE.encode()])
    source.execute("CREATE INDEX ON t USING gin (p)")
    dump = run("pg_dump", source.info.dbname)
    for target_encoding in encoding, "UTF8":
        target = new_database(f"ENCODING '{target_encoding}'", extension=False)
        run("psql", "-Xv", "ON_ERROR_STOP=1", target.info.dbname, input=dump)
        assert target.value("SELECT p = profile_parse(%s::bytea) FROM t", WORLDWIDE.encode())


def test_decimal_commas(db, new_server):
    require_tool("localedef")
    server = new_server(create=False)
    try:
        run("localedef", "-i", "de_DE", "-f", "UTF-8", server.directory / "de_DE.UTF-8")
    except Failure:
        unavailable("the source of the locale de_DE")
    run("chmod", "-R", "a+rX", server.directory / "de_DE.UTF-8")
    server.wrapper = ["env", f"LOCPATH={server.directory}", "LC_ALL=de_DE.UTF-8"]
    server.settings |= {"lc_numeric": "de_DE.UTF-8", "lc_time": "de_DE.UTF-8"}
    server.create()
    with connect(server.dsn) as german:
        assert german.value("SELECT to_char(1.5, 'FM9D9')") == "1,5"
        calls = CALLS + ["profile_merge(p, 1.5)", "profile_parse(E'a 1.5\\nb 2.25')"]
        assert results(german, WORLDWIDE, calls) == results(db, WORLDWIDE, calls)


def test_another_schema_and_an_empty_search_path(db, new_database):
    expected = results(db, WORLDWIDE)
    other = new_database(extension=False)
    other.execute("""
        CREATE SCHEMA "My Tools"; CREATE SCHEMA moved; SET search_path = '';
        CREATE EXTENSION profile SCHEMA "My Tools";
        CREATE TABLE public.t (p "My Tools".profile);
        CREATE INDEX ON public.t USING gin (p); CREATE INDEX ON public.t USING hash (p)""")
    other.execute("INSERT INTO public.t VALUES (%s), (%s)", [WORLDWIDE, WORLDWIDE])
    assert results(other, WORLDWIDE, schema='"My Tools".') == expected

    move_extension(other, "moved")
    assert results(other, WORLDWIDE, schema="moved.") == expected
    target = new_database(extension=False)
    run("psql", "-Xv", "ON_ERROR_STOP=1", target.info.dbname,
        input=run("pg_dump", other.info.dbname))
    assert target.value("SELECT count(*) FROM t WHERE p OPERATOR(moved.@>) 'main' GROUP BY p") == 2


def test_a_role_without_privileges(db):
    expected = results(db, WORLDWIDE)
    role = f"test_{uuid.uuid4().hex}"
    with db.transaction(force_rollback=True):
        db.execute(f"CREATE ROLE {role}; SET SESSION AUTHORIZATION {role}")
        assert results(db, WORLDWIDE) == expected
        db.execute("CREATE TEMP TABLE t (p profile); CREATE INDEX ON t USING gin (p)")
        db.execute("INSERT INTO t VALUES (%s)", [PPROF])
        assert db.value("SELECT profile_total(p) FROM t WHERE p @> 'work'") == 3
