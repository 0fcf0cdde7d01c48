"""pgprofile's command line, its connection, and the table that it stores in."""

import uuid

import pytest

from database import connect
from pgprofile import Client
from waiting import eventually

pytest_plugins = ["pgprofile"]

FOLDED = b"main;work 3\n"


@pytest.fixture
def role(db):
    """A role without privileges.  Ask for it first, so that it is dropped last."""
    name = f"role_{uuid.uuid4().hex}"
    db.execute(f"CREATE ROLE {name} LOGIN")
    yield name
    db.execute(f"DROP ROLE {name}")


def test_help_version_and_usage(cli):
    cli.env["PGHOST"] = str(cli.directory)  # none of this needs a server
    for words in (["--help"], ["-?"], ["load", "--help"], ["record", "-?"]):
        cli(*words)
        assert b"Usage:" in cli.stdout
    cli("--version")
    version = cli.db.value("SELECT extversion FROM pg_extension WHERE extname = 'profile'")
    assert cli.stdout.decode() == f"pgprofile {version}\n"

    for words, message in [
        ("", "a command is needed"),
        ("lode x", 'unknown command "lode"'),
        ("load", "load needs a file"),
        ("load --nonsense x", "--nonsense"),
        ("load -o a.svg x", "load has no option --output"),
        ("load --tag release x", "KEY=VALUE"),
        ("load --tag a=1 --tag a=2 x", 'tag "a" is given twice'),
        ("record --", "record needs a command"),
        ("record --title x true", "--title needs -o"),
        ("record --pid 1x", "--pid takes process ids"),
        ("record --pid=-1", "--pid takes process ids"),
        ("record --pid 0", "--pid takes process ids"),
        ("record --pid 99999999999", "--pid takes process ids"),
        ("record --duration 1 true", "--duration needs --pid"),
        ("record --pid 0 --duration 5ms", "--duration takes a time"),
        ("record --pid 0 --duration 0", "--duration takes a time"),
        ("record --pid 0 --duration inf", "--duration takes a time"),
        ("load --lines x", "load has no option --lines"),
        ("-q serve", "must follow its name"),
        ("export", "export needs a query"),
        ("export x", "export needs -o"),
        ("export --tag a=1 -o a.svg x", "export has no option --tag"),
        ("export -o a.svg SELECT p", "put quotes around it"),
        ("export -o a.png x", ".speedscope.json"),
        ("export -o a --format png x", 'unknown format "png"'),
    ]:
        assert message in cli(*words.split(), status=2)
    assert "No such file or directory" in cli("load", "-", status=1)


def test_an_option_may_be_abbreviated_unless_that_is_ambiguous(cli):
    cli("load", "--tab=short", "-", input=FOLDED)
    assert cli.db.value("SELECT count(*) FROM short") == 1
    for word in ("--d", "--l", "--m", "--s"):
        assert "ambiguous" in cli("export", f"{word}=x", status=2)


def test_connection_options_stand_anywhere(cli):
    host, port, name = (cli.env.pop(key) for key in ("PGHOST", "PGPORT", "PGDATABASE"))
    cli.env.update(PGHOST=str(cli.directory), PGUSER="nobody")
    for words in [
        ["-h", host, "load", "-p", port, "-", "-U", "postgres", f"--dbname={name}"],
        ["-d", f"host={host} port={port} user=postgres dbname={name}", "load", "-"],
        ["load", "-d", f"postgresql://postgres@/{name}?host={host}&port={port}", "-"],
    ]:
        cli(*words, input=FOLDED)
    assert cli.stored() == [("stdin", 3)] * 3


def test_password(new_server, tmp_path):
    server = new_server(tcp=True)
    with connect(server.dsn) as db:
        cli = Client(db, tmp_path)
        cli.write("a.folded", FOLDED)
        load = ["load", "a.folded", "-h", "127.0.0.1", "-p", str(server.port)]
        typed = f"{server.password}\n".encode()
        assert "no password supplied" in cli(*load, "-w", input=typed, status=1)
        assert "authentication failed" in cli(*load, input=b"wrong\n", status=1)
        assert "Password:" in cli(*load, input=typed)
        cli.env["PGPASSWORD"] = server.password
        assert "Password:" not in cli(*load)
        assert "Password:" in cli(*load, "-W", input=typed)
        assert len(cli.stored()) == 3


def test_first_use_creates_extension_and_table(role, new_database, tmp_path):
    cli = Client(new_database(extension=False), tmp_path)
    assert "CREATE EXTENSION profile" in cli("export", "-o", "a.svg", "SELECT 1", status=1)
    refusal = cli("load", "-U", role, "-", status=1)
    assert "permission denied" in refusal and "superuser run CREATE EXTENSION" in refusal

    messages = cli("load", "--tag", "a=x=\"y'", "--tag", "source=", "-", input=FOLDED)
    assert "created extension" in messages and "created table profiles" in messages
    [row] = cli.db.rows("SELECT * FROM profiles")
    assert row._fields == ("id", "loaded_at", "source", "tags", "p")
    assert (row.id, row.source, row.tags) == (1, "stdin", {"a": "x=\"y'", "source": ""})

    assert "permission denied for table" in cli("load", "-U", role, "-", status=1)
    cli.db.execute(f"GRANT INSERT ON profiles TO {role}")
    assert cli("load", "-q", "-U", role, "-", input=FOLDED) == ""


@pytest.mark.parametrize(
    "rival",
    ["CREATE EXTENSION profile", "CREATE TABLE profiles (id serial, source text, p profile)"],
)
def test_losing_the_race_to_create(db, new_database, tmp_path, rival):
    cli = Client(new_database(extension="TABLE" in rival), tmp_path)
    with cli.db.transaction():
        cli.db.execute(rival)
        process = cli.start("load", "-")
        eventually(lambda: db.value(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = %s "
            "AND wait_event = 'transactionid'", cli.db.info.dbname))
    messages = process.communicate(FOLDED)[1]
    assert process.returncode == 0, messages
    assert cli.stored() == [("stdin", 3)]


def test_extension_and_table_in_other_schemas(cli):
    cli.db.execute("""CREATE SCHEMA "An ext"; DROP EXTENSION profile;
                      CREATE EXTENSION profile SCHEMA "An ext" """)
    cli.db.execute("CREATE SCHEMA app; CREATE TABLE kept ()")
    table = 'App."x""; DROP TABLE kept; --"'
    cli("load", "--table", table, "-", "-q", input=FOLDED)
    cli("load", "--table", table, "-", "-q", input=FOLDED)
    cli("export", "-o", "-", "--format", "folded", f"SELECT p FROM {table}")
    assert cli.stdout == b"main;work 6\n"

    assert "invalid table name" in cli("load", "-t", "x (); DROP TABLE kept", "-", status=1)
    assert '"nowhere" does not exist' in cli("load", "-t", "nowhere.t", "-", status=1)
    assert cli.db.value("SELECT count(*) FROM kept") == 0

    cli.env["PGOPTIONS"] = "-c search_path=app"
    cli("load", "-t", "select", "-", input=FOLDED)
    assert cli.db.value("SELECT count(*) FROM app.select") == 1


def test_tags_in_a_table_of_the_users(cli):
    cli.db.execute("""
        CREATE TABLE profiles (release text, p profile);
        CREATE DOMAIN checked AS profile CHECK (profile_total(VALUE) > 0);
        CREATE TABLE runs ("Build no" int, source int, tags json, "the data" checked)""")
    cli("load", "--tag", "release=1.0", "-", input=FOLDED)
    refusal = cli("load", "--tag", "release=1.1", "--tag", "host=a", "-", input=FOLDED, status=1)
    assert 'no column for tag "host"' in refusal
    assert cli.db.rows("SELECT release, profile_total(p) FROM profiles") == [("1.0", 3)]

    cli("load", "-t", "runs", "--tag", "Build no=7", "--tag", "host=a", "-", input=FOLDED)
    assert "for type integer" in cli("load", "-t", "runs", "--tag", "Build no=x", "-", status=1)
    assert cli.db.rows('SELECT "Build no" n, source, tags, profile_total("the data") FROM runs') \
        == [(7, None, {"Build no": "7", "host": "a"}, 3)]


def test_choice_of_the_profile_column(cli):
    cli.db.execute("""
        CREATE TABLE none (p text);
        CREATE TABLE two (a profile, b profile);
        CREATE TABLE named (a profile, p profile);
        CREATE TABLE derived (
            small profile GENERATED ALWAYS AS (profile_subsample(whole, 3)) STORED,
            whole profile)""")
    assert "no column of type profile" in cli("load", "-t", "none", "-", status=1)
    assert "2 columns of type profile" in cli("load", "-t", "two", "-", status=1)
    cli("load", "-t", "named", "-", input=FOLDED)
    assert cli.db.rows("SELECT a, profile_total(p) FROM named") == [(None, 3)]
    cli("load", "-t", "derived", "-", input=FOLDED)
    assert cli.db.value("SELECT profile_total(small) FROM derived") == 1
