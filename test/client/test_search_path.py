"""No SQL of the client, the examples or the extension uses another role's object.

That role owns the schema `shadow`, which comes before pg_catalog and the extension on the
path, and may create in `public`, beside the extension.  All that it creates fails when used.
"""

import itertools
import re
import subprocess
import uuid

import psycopg
import pytest

from conftest import ROOT, connect
from pgprofile import FAKE_PERF, Client, sentry, use_perf
from test_dashboard import open_dashboard
from test_live_profilers import run_sentry_example

EXAMPLES = ROOT / "examples"
PATH = "app, shadow, pg_catalog, public"
TRAP = "LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RAISE 'planted object was used'; END $$"

# Overloads that fit better than the real ones, wherever they are on the path.
CLOSER_FITS = """
    quote_ident(name); unnest(text[]); unnest(profile_change[]); count(profile); count(float8);
    count(checked); right(name, int); pg_total_relation_size(oid); concat(text, int);
    format(text, text); format(text, text, text); format(text, regclass);
    format(text, regnamespace); unnest(int8[]); jsonb_object_agg(text, jsonb);
    cardinality(int8[]); array_agg(int8); format(text, text, text, text); pg_column_size(profile);
    format(text, text, text, numeric, numeric); date_bin(text, timestamptz, text);
    profile_merge(checked); profile_hash(checked); profile_meta(checked);
    profile_to_folded(checked); profile_parse(bytea, varchar);
    flamegraph_svg(p profile, inverted text); flamegraph_svg(VARIADIC profile[]);
    flamegraph_diff_svg(a profile, b profile, inverted text)"""
CLOSER_OPERATORS = [
    ("=", "oid", "regclass"), ("=", "oid", "regtype"), ("=", "oid", "int4"),
    ("=", "varchar", "varchar"), ("||", "text", "int4"), ("*", "int4", "numeric")]


def words_of_our_sql():
    files = [*ROOT.glob("src/pgprofile/comm*/*.c"), *EXAMPLES.rglob("*.sql"), *EXAMPLES.glob("*.py"),
             *ROOT.glob("sql/1.1/*store*.sql")]
    return sorted({word for path in files for word in re.findall(r"\w+", path.read_text())})


def overloads_for_literals(db):
    """The store's functions with text for other types, which a bare literal would prefer."""
    for name, types in db.rows("""SELECT proname, proargtypes::regtype[]::text[] FROM pg_proc
                                  WHERE proname ~ '^profile_.*store'"""):
        for changed in itertools.product(*({type, "text"} for type in types)):
            if list(changed) != types:
                yield f"{name}({', '.join(changed)})"


def plant(db):
    """Copies in `shadow` of all that our SQL could mean, and closer fits in `public`."""
    words = words_of_our_sql()
    functions = db.rows(
        """SELECT DISTINCT format('shadow.%%I(%%s)', proname, CASE WHEN prokind = 'f'
                                  THEN pg_get_function_arguments(oid)
                                  ELSE oidvectortypes(proargtypes) END)
           FROM pg_proc WHERE proname = ANY (%s) AND NOT EXISTS (
               SELECT FROM pg_type WHERE oid = ANY (proallargtypes || proargtypes::oid[])
                                     AND typtype = 'p' AND typname !~ '^any.')
             AND proallargtypes IS NULL""", words)
    operators = db.rows(
        """SELECT oprname, l.typname AS l, r.typname AS r
           FROM pg_operator JOIN pg_type l ON l.oid = oprleft JOIN pg_type r ON r.oid = oprright
           WHERE oprname ~ '^([-+*/=<>|]+)$' AND ARRAY[l.typname, r.typname]::text[] <@
               '{oid,name,char,text,int2,int4,int8,float8,date,timestamptz,json,jsonb}'""")
    script = [f"CREATE FUNCTION {name} RETURNS text {TRAP}" for name, in functions]
    script += [f"CREATE FUNCTION public.{name.strip()} RETURNS text {TRAP}"
               for name in [*CLOSER_FITS.split(";"), *overloads_for_literals(db)]]
    for schema, planted in (("shadow", operators), ("public", CLOSER_OPERATORS)):
        for i, (name, left, right) in enumerate(planted):
            script += [
                f'CREATE FUNCTION {schema}.op{i}("{left}", "{right}") RETURNS bool {TRAP}',
                f'CREATE OPERATOR {schema}.{name} '
                f'(LEFTARG = "{left}", RIGHTARG = "{right}", FUNCTION = {schema}.op{i})']
    # An empty table hides both the relation and the type of its name.
    script += [f'CREATE TABLE shadow."{name}" ()' for name, in db.rows(
        "SELECT typname FROM pg_type WHERE typname = ANY (%s) AND typname <> 'checked'", words)]
    db.execute(";".join(script))


@pytest.fixture
def cli(db, new_database, tmp_path):
    """A client whose new sessions have the dangerous path.  Its db keeps a harmless one."""
    role = f"role_{uuid.uuid4().hex}"
    owner = new_database()
    owner.execute(f"""
        CREATE ROLE {role}; CREATE SCHEMA app; CREATE SCHEMA shadow AUTHORIZATION {role};
        GRANT CREATE ON SCHEMA public TO {role};
        CREATE DOMAIN checked AS profile;
        ALTER DATABASE {owner.info.dbname} SET search_path = {PATH};
        SET ROLE {role}""")
    plant(owner)
    owner.execute("RESET ROLE; SET search_path = app, public")
    yield Client(owner, tmp_path)
    # Without CASCADE, this fails if a table, view or function of ours refers to any of it.
    owner.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")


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
    assert "planted" in cli("export", "-o", "a.svg", "SELECT p, now() FROM profiles", status=1)


def test_demo_and_release_check(cli):
    (cli.directory / "examples").symlink_to(EXAMPLES)
    output = psql(
        cli, "-f", "examples/demo-load.sql", "-f", "examples/demo.sql", "-c", "SHOW search_path")
    assert "score_fraud_signals" in output and PATH in output
    cli.db.execute("ALTER TABLE profiles ALTER release TYPE varchar, ALTER p TYPE checked")
    assert "apply_discount_rules: slower" in psql(
        cli, "-vbefore=1.0", "-vafter=1.1", "-vmin_delta=0.01",
        "-f", "examples/check-release.sql", status=3)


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
    psql(cli, "-vstore=prod", "-vshard=7", "-f", EXAMPLES / "sharding/shard.sql",
         "-f", EXAMPLES / "sharding/coordinator.sql")
    session.execute("CALL fleet.add_shard(7, '127.0.0.1', 1, 'd', 'prod', 'r', 'p')")
    assert session.rows("SELECT srvname FROM pg_foreign_server") == [("shard_7",)]
    assert cli.db.value("SELECT pg_typeof((NULL::fleet.profiles).p)::text") == "profile"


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
    assert unbound == ["profile_maintain"]
