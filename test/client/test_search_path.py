"""No SQL of the client, the examples or the extension uses another role's object."""

import subprocess

import psycopg
import pytest

from dashboard import open_dashboard
from database import connect
from paths import EXAMPLES
from pgprofile import FAKE_PERF, sentry, use_perf
from planted import PATH, TRAP, cli
from sentry_example import run_sentry_example
from shards import add_server
from store_naming import add_file, debug_file, stripped

__all__ = ["cli"]


@pytest.fixture
def session(cli):
    with connect(dbname=cli.db.info.dbname) as connection:
        yield connection
        assert connection.value("SHOW search_path") == PATH


def psql(cli, *arguments, status=0):
    run = subprocess.run(
        ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", *arguments],
        cwd=cli.directory, env=cli.env, capture_output=True, text=True)
    assert run.returncode == status, run.stderr
    return run.stdout


def test_the_traps_work(session):
    for query in ["now()", "1 = 1", "profile_parse('a 1')", "public.quote_ident('a'::varchar)"]:
        with pytest.raises(psycopg.errors.RaiseException, match="planted"):
            session.execute(f"SELECT {query}")
    assert session.rows("SELECT * FROM pg_extension") == []


def test_load_record_and_export(cli):
    cli("load", "--tag", "a=1", "-", input=b"main 3")
    use_perf(cli, FAKE_PERF)
    cli("record", "-o", "a.svg", "--inverted", "true")
    assert cli.stored() == [("stdin", 3), ("true", 5)]
    assert cli.db.value("SELECT tags FROM app.profiles WHERE id = 1") == {"a": "1"}

    cli.db.execute("CREATE TABLE own (release varchar, tags json, p checked)")
    for rows in (1, 2):
        cli("load", "-t", "own", "--tag", "release=1", "-", input=b"main 3")
        cli("export", "-o", "-", "--format", "folded", "SELECT p FROM own")
        assert cli.stdout.decode() == f"main {3 * rows}\n"
    for query in ("SELECT p FROM own", "SELECT p, p FROM own"):
        cli("export", "-o", "a.svg", query)
        cli("export", "-o", "a.svg", "--inverted", query)
    for name in ("a.pb.gz", "a.json", "a.speedscope.json"):
        cli("export", "-o", name, "SELECT p FROM own")

    # An overload that fits just as well makes the call fail.
    cli.db.execute(f"CREATE FUNCTION public.profile_to_folded(profile) RETURNS text {TRAP}")
    assert "is not unique" in cli("export", "-o", "a.folded", "SELECT p FROM own", status=1)


def test_the_users_query_and_triggers_keep_their_path(cli):
    cli.db.execute("""
        CREATE TABLE profiles (path text, p profile);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN NEW.path := pg_catalog.current_setting('search_path'); RETURN NEW; END $$;
        CREATE TRIGGER note BEFORE INSERT ON profiles FOR EACH ROW EXECUTE FUNCTION note()""")
    cli("load", "-", input=b"main 3")
    assert cli.db.value("SELECT path FROM profiles") == PATH
    assert "planted" in cli("export", "-o", "a.svg", "SELECT p FROM profiles WHERE now() IS NULL",
                            status=1)


def test_demo(cli):
    (cli.directory / "examples").symlink_to(EXAMPLES)
    output = psql(
        cli, "-f", "examples/demo-load.sql", "-f", "examples/demo.sql", "-c", "SHOW search_path")
    assert "score_fraud_signals" in output and PATH in output


def test_store(cli, session):
    session.execute("SELECT public.profile_create_store('prod')")
    session.execute(
        """INSERT INTO prod.profiles (at, service, p)
           SELECT pg_catalog.unnest('{today,2000-01-01,2000-01-02,NULL}'::pg_catalog.timestamptz[]),
                  'shop', %s""", [sentry(2)])
    session.execute("CALL public.profile_maintain('prod')")
    session.execute("DELETE FROM prod.profiles WHERE id OPERATOR(pg_catalog.=) 2::pg_catalog.int8")
    assert session.value("SELECT public.profile_total(prod.merged('shop', 'cpu'))") == 6
    for reader in ("services", "hot_functions", "function_history"):
        assert session.rows(f"TABLE prod.{reader}")
    assert session.rows("SELECT * FROM prod.traced('shop')") == []

    cli.db.execute("UPDATE prod.settings SET keep_late = '0'")
    session.execute("CALL public.profile_maintain('prod')")
    assert len(session.rows("TABLE prod.profiles")) == 2

    cli.db.execute("INSERT INTO prod.profiles (service, p) VALUES ('shop', %s)", [stripped([0x11])])
    add_file(cli.db, debug_file())
    session.execute("CALL public.profile_name_rows('prod')")
    assert cli.db.value("SELECT count(*) FROM prod.profiles WHERE p @> 'main'") == 1

    session.execute("CALL public.profile_watch('prod')")
    session.execute("CALL public.profile_forget('prod', 'shop')")
    assert session.rows("TABLE prod.profiles") == []


def test_dashboard(cli, session):
    session.execute("SELECT public.profile_create_store('prod')")
    cli.db.execute("""
        INSERT INTO prod.profiles (at, service, tags, p)
        SELECT '2024-05-01 10:00Z', 'shop', jsonb_build_object('release', n / 10),
               profile_parse(pg_catalog.format(E'a %s\\nb 50', n))
        FROM pg_catalog.unnest('{10, 11, 12, 90, 91, 92}'::int[]) AS n""")
    labels, panels = open_dashboard(session)
    assert all(labels.values()) and all(panels.values())


def test_sharding(cli, session):
    session.execute("SELECT public.profile_create_store('prod')")
    session.execute("SELECT public.profile_make_shard('prod', 7)")
    session.execute("SELECT public.profile_create_coordinator('fleet')")
    add_server(cli.db, "own", cli.db.info.host, cli.db.info.port, cli.db.info.dbname)
    session.execute("SELECT public.profile_add_shard('fleet', 7, 'own', 'prod')")
    session.execute("INSERT INTO prod.profiles (service, p) VALUES ('shop', %s)", [sentry(2)])
    assert session.value("SELECT public.profile_total(fleet.merged('shop', 'cpu'))") == 2


def test_sentry_transport(cli):
    run_sentry_example(cli.db)
    assert cli.db.rows("SELECT release FROM sentry_profiles") == [("primes@1.0",)] * 2


def test_installing_the_extension(cli, session):
    """The scripts run with the target schema on the path; the fixture checks what they bind."""
    cli.db.execute("""
        DROP EXTENSION profile CASCADE; CREATE EXTENSION profile VERSION '1.0' SCHEMA public""")
    session.execute("ALTER EXTENSION profile UPDATE")
    assert session.value("SELECT public.profile_total(public.profile_parse('a 2'))") == 2


def test_no_function_of_the_extension_looks_names_up_on_the_callers_path(db):
    functions = db.rows(
        """SELECT proname, lanname IN ('c', 'internal') OR prosqlbody IS NOT NULL
                           OR 'search_path=pg_catalog, pg_temp' = ANY (proconfig) AS is_bound
           FROM pg_proc JOIN pg_language l ON l.oid = prolang
           JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = pg_proc.oid
           JOIN pg_extension e ON e.oid = refobjid AND extname = 'profile'""")
    assert functions
    # A procedure that commits cannot set its path.  test_store checks that it needs none.
    unbound = [function.proname for function in functions if not function.is_bound]
    assert sorted(unbound) == [
        "profile_forget", "profile_maintain", "profile_name_rows", "profile_store_begin",
        "profile_store_name_rows", "profile_store_run", "profile_watch"]
