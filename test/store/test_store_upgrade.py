"""Stores that a released version filled give the same answers at each stage of an upgrade.

The release is built from the project's history.  support/used_store.py has what the stores
hold and what is asked of them.
"""

import concurrent.futures
import contextlib
import json
import os
import re
import shutil
import uuid
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode

import psycopg
import pytest

import used_store
from database import connect
from elf_files import address_of, build_id, profile_of, tiny_program
from history import server_of
from notices import notices
from otlp_files import Otlp
from serving import OTLP, PUSH, Serve, chunk, envelope, pprof, push_series
from store_data import another
from throwaway import run
from used_store import EXTENSION_SCHEMA, QUESTIONS, ROLES, STORES, TODAY, UNANSWERABLE
from waiting import eventually

# settings.version in a new store of each release, and of today's build.
RELEASED_VERSIONS = {"1.1": 1}
VERSION = 2

EXT = f'"{EXTENSION_SCHEMA}"'
START = int(TODAY.timestamp())


def send_first_request(serve):
    return serve.ingest("repeated", b"main;once 7\n", **{"from": START})


def send_requests(serve):
    """One of each protocol, and the first request again."""
    span = {"transaction": "GET /spooled", "start_timestamp": START, "timestamp": START + 1,
            "contexts": {"trace": {"trace_id": "a" * 32, "span_id": "b" * 16},
                         "profile": {"profiler_id": "p1"}}}
    otlp = Otlp()
    otlp.resource({"service.name": "otlp"}, otlp.profile("cpu/ns", otlp.sample(["f"], [4])))
    return [
        send_first_request(serve),
        serve.ingest("folded.cpu{host=é}", b"main;run 3\n", **{"from": START}),
        serve.post("/api/sentry/envelope/", envelope(
            ("profile_chunk", chunk("xy", START, release="1")), ("transaction", span))),
        serve.post(PUSH, push_series(
            {"__name__": "process_cpu", "service_name": "push"}, pprof(5), pprof(6))),
        serve.post(OTLP, bytes(otlp), {"Content-Type": "application/x-protobuf"}),
    ]


@pytest.fixture(scope="module", params=RELEASED_VERSIONS)
def old(request, tmp_path_factory):
    """What the release left, on a server that has since been restarted with today's files."""
    release, directory = request.param, tmp_path_factory.mktemp("old")
    left = SimpleNamespace(release=release, version=RELEASED_VERSIONS[release],
                           dump=directory / "dump", spool=directory / "spool")
    with server_of(release) as left.server:
        server = left.server
        its_client = ["env", f"PATH={server.bindir}"]
        with connect(server.dsn) as db:
            db.execute(f"CREATE SCHEMA {EXT}; ALTER EXTENSION profile SET SCHEMA {EXT}")
            for role in ROLES:
                db.execute(f"CREATE ROLE {role} LOGIN")
            used_store.fill(db, release)
            with Serve(directory, server.dsn, "--maintain-interval=0", wrapper=its_client) as serve:
                assert send_first_request(serve).status == 200
            run("pg_dump", "--format=custom", "-f", left.dump, server.dsn)
            left.answers = used_store.answers(db)
        server.stop()
        with Serve(directory, server.dsn, "--spool", left.spool, wrapper=its_client) as serve:
            assert {reply.status for reply in send_requests(serve)} == {200}
            assert serve.metric("spool_requests") == 5

        server.bindir = Path(os.environ["THROWAWAY_BINDIR"])
        server.start()
        yield left


@contextlib.contextmanager
def new_database(server, template):
    name = f"test_{uuid.uuid4().hex}"
    server.run("createdb", "--maintenance-db=postgres", "--strategy=file_copy",
               "--template", template, name)
    with connect(server.dsn, dbname=name) as db:
        yield db
    server.run("dropdb", "--force", name)


@pytest.fixture
def not_updated(old):
    """A connection to a copy of the release's database."""
    with new_database(old.server, "profile") as db:
        yield db


@pytest.fixture
def updated(not_updated):
    not_updated.execute("ALTER EXTENSION profile UPDATE")
    return not_updated


@pytest.fixture(scope="module")
def new_schema(old):
    """The schema of a database in which today's build took the release's steps."""
    with new_database(old.server, "template0") as db:
        db.execute(f"CREATE SCHEMA {EXT}; CREATE EXTENSION profile SCHEMA {EXT}")
        used_store.fill(db, old.release)
        assert versions(db) == [VERSION] * 2

        # An upgrade gives this to whoever could run the server.
        for store in used_store.STORES:
            db.execute(used_store.spelled_out(
                "GRANT INSERT ON {store}.other_items TO writer", store))
        return schema(db)


def schema(db):
    """With owners, privileges and comments, but not the partitions, which depend on the date."""
    dump = run("pg_dump", "--schema-only", "--exclude-table=*.raw_2*", db.info.dsn)
    return [line for line in dump.splitlines() if not re.match(r"\\(un)?restrict ", line)]


def versions(db):
    return [used_store.run(db, store, "SELECT version FROM {store}.settings").fetchone()[0]
            for store in STORES]


def maintain(db, stores=STORES):
    for store in stores:
        used_store.run(db, store, "CALL {ext}.profile_maintain({name})")


def forms(db):
    """The numbers of fresh and of thin rows in prod."""
    return db.rows("SELECT count(fresh) AS fresh, count(thin) AS thin FROM prod.raw")[0]


def assert_as_before(db, old):
    for question, found in used_store.answers(db).items():
        assert found == old.answers[question], question


def retire_old_merged(db):
    """As the guide says: the user's view is defined anew, and then nothing needs merged_1."""
    view = db.value("SELECT pg_get_viewdef('app.totals')").replace("merged_1(", "merged(")
    db.execute(f"CREATE OR REPLACE VIEW app.totals AS {view} DROP FUNCTION prod.merged_1")


def assert_upgraded(db, old, new_schema):
    assert versions(db) == [VERSION] * 2
    assert_as_before(db, old)
    retire_old_merged(db)
    assert schema(db) == new_schema


def test_the_stores_hold_every_form_and_the_questions_reach_it(old, not_updated):
    assert forms(not_updated) == (2 * 24 + 2, 3 * 24 + 5)
    assert not_updated.value("SELECT count(*) FROM prod.raw_other") == 24
    assert not_updated.rows("""SELECT detail, sum(profiles) FROM prod.rollups
                               WHERE period = 'day' AND detail <> 'raw' GROUP BY 1 ORDER BY 1"""
                            ) == [("day", 24), ("hour", 24), ("none", 24)]

    for role, queries in QUESTIONS.items():
        for query in queries:
            rows = old.answers["prod", role, query]
            assert isinstance(rows, list) and rows not in ([], ["(None,)"]), query
            assert rows == old.answers["prod", "keeper", query]
    assert [old.answers["prod", "grafana", query] for query in UNANSWERABLE] == ["55000"] * 3
    assert old.answers["prod", "grafana", used_store.TRACED] == "42501"
    inserted, first_time, deleted, refused = (
        old.answers["prod", "after writes", write] for write in used_store.WRITES)
    assert (inserted, first_time, len(deleted), refused) == (1, 1, 5 * 4, "23502")

    asked = set(re.findall(r"\{store\}\.(\w+)", " ".join(sum(QUESTIONS.values(), []))))
    assert {name for name, in not_updated.rows("""
        SELECT viewname FROM pg_views WHERE schemaname = 'prod' UNION
        SELECT proname FROM pg_proc WHERE pronamespace = 'prod'::regnamespace
           AND obj_description(oid) IS DISTINCT FROM 'internal'""")} <= asked


def test_before_the_update(old, not_updated):
    assert_as_before(not_updated, old)
    maintain(not_updated)
    assert (versions(not_updated), forms(not_updated).fresh) == ([old.version] * 2, 1)
    assert_as_before(not_updated, old)


def test_after_the_update_and_after_maintenance(old, not_updated, new_schema):
    """One session sees every stage, so its cached plans must follow."""
    db = not_updated
    used_store.after_writes(db, "prod")
    before = schema(db)
    db.execute("ALTER EXTENSION profile UPDATE")
    assert (versions(db), schema(db)) == ([old.version] * 2, before)
    assert_as_before(db, old)

    with another(db, user="keeper") as owner:
        said = notices(owner)
        maintain(owner, ["prod"])
        assert versions(db) == [VERSION, old.version]
        maintain(owner, ["prod"])
        assert said == [f"upgraded store prod from version {old.version} to {VERSION}"]
    # What a superuser's call creates must belong to the owner too.
    maintain(db)
    assert forms(db).fresh == 1
    assert_upgraded(db, old, new_schema)


@pytest.mark.parametrize("change", [
    "ALTER FUNCTION prod.merged COST 12345",
    "REVOKE SELECT ON prod.rollups FROM grafana",
    "ALTER TABLE prod.raw_fresh SET (parallel_workers = 3)",
    "CREATE FUNCTION prod.left_over() RETURNS int RETURN 1",
])
def test_the_comparison_of_schemas_can_fail(updated, new_schema, change):
    maintain(updated)
    retire_old_merged(updated)
    updated.execute(change)
    assert schema(updated) != new_schema


def test_roles_need_no_new_grant_where_functions_are_private_by_default(old, updated):
    updated.execute(
        "ALTER DEFAULT PRIVILEGES FOR ROLE keeper REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC")
    maintain(updated)
    assert_as_before(updated, old)


def test_the_options_of_functions_stay(updated):
    updated.execute("""
        ALTER FUNCTION prod.traced SECURITY DEFINER SET search_path = '';
        ALTER FUNCTION prod.merged SET search_path = "$user", "a, b" SET work_mem = '1GB'
                                   SET application_name = 'it''s\n SET odd'""")
    options = """SELECT proname, prosecdef, proconfig FROM pg_proc
                 WHERE oid IN ('prod.merged'::regproc, 'prod.traced'::regproc) ORDER BY 1"""
    before = updated.rows(options)
    assert [(row.prosecdef, len(row.proconfig)) for row in before] == [(False, 3), (True, 1)]
    maintain(updated)
    assert (versions(updated), updated.rows(options)) == ([VERSION] * 2, before)


@pytest.mark.parametrize("has_view", [True, False])
def test_dashboard_history_changes_its_type_and_keeps_its_grants_and_views(updated, has_view):
    db = updated
    history = used_store.spelled_out(
        f"SELECT * FROM prod.dashboard_history({used_store.ALL_KEPT}, 'parse')", "prod"
    ).as_string(db)
    db.execute("""
        REVOKE EXECUTE ON FUNCTION prod.dashboard_history FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION prod.dashboard_history TO grafana WITH GRANT OPTION;
        ALTER FUNCTION prod.dashboard_history SECURITY DEFINER SET work_mem = '1GB';
        ALTER DEFAULT PRIVILEGES FOR ROLE keeper GRANT EXECUTE ON FUNCTIONS TO writer""")
    if has_view:
        db.execute(f"CREATE VIEW public.mine AS {history}; GRANT SELECT ON public.mine TO grafana")
    described = """SELECT ARRAY(SELECT unnest(proacl)::text ORDER BY 1) AS grants, prosecdef,
                          ARRAY(SELECT unnest(proconfig) ORDER BY 1) AS options
                   FROM pg_proc WHERE oid = 'prod.dashboard_history'::regproc"""
    before, rows = db.rows(described), db.rows(history)
    assert rows and before[0].grants == ["grafana=X*/keeper", "keeper=X/keeper"]

    maintain(db)
    assert (versions(db), db.rows(described), db.rows(history)) == ([VERSION] * 2, before, rows)
    assert db.value(f"SELECT DISTINCT pg_typeof(total)::text FROM ({history}) AS h") == "numeric"
    assert db.value("SELECT to_regproc('prod.dashboard_history_1') IS NOT NULL") == has_view
    if has_view:
        with another(db, user="grafana") as reader:
            assert reader.rows("TABLE public.mine") == rows


@pytest.mark.parametrize("has_view", [True, False])
def test_merged_gains_labels_and_keeps_its_grants_and_views(updated, has_view):
    db = updated
    total = f"SELECT {EXT}.profile_total(prod.merged('shop', 'cpu'{{}}), 'samples')"
    db.execute("""REVOKE EXECUTE ON FUNCTION prod.merged FROM PUBLIC;
                  GRANT EXECUTE ON FUNCTION prod.merged TO grafana""")
    db.execute(f"CREATE VIEW public.mine AS {total.format('')}" if has_view
               else "DROP VIEW app.totals")
    grants = """SELECT ARRAY(SELECT unnest(proacl)::text ORDER BY 1)
                FROM pg_proc WHERE oid = 'prod.merged'::regproc"""
    before = db.value(grants), db.value(total.format(""))

    maintain(db)
    assert (db.value(grants), db.value(total.format(", labels => '{}'"))) == before
    assert db.value("SELECT to_regproc('prod.merged_1') IS NOT NULL") == has_view
    if has_view:
        assert db.value("TABLE public.mine") == before[1]


def test_another_roles_objects_in_the_schema_do_not_stop_the_upgrade(updated):
    updated.execute("""
        CREATE VIEW prod.names WITH (security_barrier) AS SELECT service FROM prod.services;
        CREATE FUNCTION prod.one() RETURNS int SECURITY DEFINER SET jit = off RETURN 1""")
    maintain(updated)
    assert versions(updated) == [VERSION] * 2


def test_after_a_restore(old, new_schema):
    with new_database(old.server, "template0") as db:
        run("pg_restore", "--exit-on-error", "-d", db.info.dsn, old.dump)
        assert versions(db) == [old.version] * 2
        assert_as_before(db, old)
        maintain(db)
        assert_upgraded(db, old, new_schema)


def test_an_upgraded_store_can_be_dumped_and_restored(old, updated, tmp_path):
    maintain(updated)
    run("pg_dump", "--format=custom", "-f", tmp_path / "dump", updated.info.dsn)
    with new_database(old.server, "template0") as db:
        run("pg_restore", "--exit-on-error", "-d", db.info.dsn, tmp_path / "dump")
        assert versions(db) == [VERSION] * 2
        assert_as_before(db, old)


@pytest.mark.parametrize("maintains", [True, False])
def test_the_server_replays_the_releases_spool(old, updated, tmp_path, maintains):
    spool = shutil.copytree(old.spool, tmp_path / "spool")
    last_id = updated.value("SELECT max(id) FROM prod.profiles")
    with Serve(tmp_path, f"{updated.info.dsn} user=keeper", "--spool", spool,
               f"--maintain-interval={int(maintains)}") as serve:
        eventually(lambda: not serve.metric("spool_requests"))
        eventually(lambda: not maintains or serve.metric("maintenance_runs_total"))
        counted = ("repeated", "dropped", "maintenance_failures")
        assert [serve.metric(f"{name}_total") for name in counted] == [1, 0, 0], serve.log
    assert os.listdir(spool) == []
    assert versions(updated)[0] == (VERSION if maintains else old.version)

    stored = updated.execute(
        f"""SELECT service, kind, tags, {EXT}.profile_to_folded(p) FROM prod.profiles
            WHERE id > {last_id} OR service = 'repeated' ORDER BY 1, 4""").fetchall()
    assert stored == [
        ("folded", "cpu", {"host": "é"}, "main;run 3\n"),
        ("otlp", "cpu", {"service.name": "otlp"}, "f 4\n"),
        ("push", "cpu", {}, "main 5\n"),
        ("push", "cpu", {}, "main 6\n"),
        ("repeated", "cpu", {}, "main;once 7\n"),
        ("sentry", "cpu", {"release": "1"}, "x 1\ny 1\n"),
    ]
    assert updated.value("SELECT at FROM prod.profiles WHERE service = 'folded'") == TODAY
    assert updated.execute(f"""SELECT {EXT}.profile_to_folded(p)
                               FROM prod.traced('sentry', 'GET /spooled')"""
                           ).fetchall() == [("x 1\n",)]


def test_the_explorer_charts_a_function_before_and_after_the_upgrade(updated, tmp_path):
    chart = "/query/chart?" + urlencode({
        "service": "shop", "kind": "cpu", "metric": "samples", "tags": "{}", "name": "parse",
        "step": "1 day", "period": "hour", "from": TODAY - timedelta(4), "to": TODAY})
    with Serve(tmp_path, f"{updated.info.dsn} user=keeper", "--maintain-interval=0") as serve:
        eventually(lambda: serve.get("/healthz").status == 200)
        for _ in "version 1", "upgraded":
            # Each filling of a day has 2 hours of (101 + 102 + 103) + (201 + 202 + 203).
            assert [row["weight"] for row in json.loads(serve.get(chart).text)["rows"]] == [
                1824, 2 * 1824, 1824]
            maintain(updated)
    assert updated.value("SELECT count(*) FROM prod.sums WHERE functions IS NULL AND p IS NOT NULL"
                         ) == 0


@contextlib.contextmanager
def maintenance(db):
    """A Future for a call on prod in another session, with that session's pid and notices."""
    with another(db, user="keeper") as session, concurrent.futures.ThreadPoolExecutor() as pool:
        pid, said = session.info.backend_pid, notices(session)
        call = pool.submit(maintain, session, ["prod"])
        call.pid, call.notices = pid, said
        try:
            yield call
        finally:
            if not call.done():
                session.cancel()


def until_it_waits(db, call, event):
    def waits():
        assert not call.done(), call.result()
        return db.rows("SELECT 1 FROM pg_stat_activity WHERE pid = %s AND wait_event = %s",
                       call.pid, event)

    eventually(waits)


@contextlib.contextmanager
def reader_in_transaction(db):
    with contextlib.closing(another(db, user="grafana")) as reader:
        reader.execute("BEGIN; SELECT count(*) FROM prod.profiles")
        yield reader


@contextlib.contextmanager
def waiting_upgrade(db):
    with reader_in_transaction(db), maintenance(db) as call:
        until_it_waits(db, call, "relation")
        yield call


@contextlib.contextmanager
def half_done_upgrade(db):
    """It has its locks, has migrated the tables, and stops after replacing a view."""
    db.execute("""
        CREATE SCHEMA pause;
        CREATE FUNCTION pause.sleep() RETURNS event_trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_sleep_for(''10 minutes''); END';
        CREATE EVENT TRIGGER pause ON ddl_command_end WHEN TAG IN ('CREATE VIEW')
        EXECUTE FUNCTION pause.sleep()""")
    with maintenance(db) as call:
        until_it_waits(db, call, "PgSleep")
        assert db.value("""SELECT granted FROM pg_locks WHERE pid = %s
                           AND relation = 'prod.profiles'::regclass
                           AND mode = 'AccessExclusiveLock'""", call.pid)
        yield call


@pytest.mark.parametrize("upgrade, victim", [
    (waiting_upgrade, "backend"), (half_done_upgrade, "backend"), (half_done_upgrade, "server")])
def test_an_upgrade_that_is_killed_can_be_repeated(old, updated, new_schema, upgrade, victim):
    before, dsn = schema(updated), updated.info.dsn
    with upgrade(updated) as call:
        if victim == "backend":
            assert updated.value("SELECT pg_terminate_backend(%s, 120000)", call.pid)
        else:
            old.server.kill()
            old.server.start()
        assert isinstance(call.exception(), psycopg.OperationalError)

    with connect(dsn) as db:
        db.execute("DROP SCHEMA IF EXISTS pause CASCADE")
        assert (versions(db), schema(db)) == ([old.version] * 2, before)
        maintain(db)
        assert_upgraded(db, old, new_schema)


@pytest.mark.slow
def test_a_long_reader_makes_the_upgrade_give_up_and_inserts_go_on(old, updated):
    """The upgrade tries for ten seconds, so an insert that queued behind it would time out."""
    insert = f"""INSERT INTO prod.profiles (service, p)
                 VALUES ('meanwhile', {EXT}.profile_parse('main 1'))"""
    with reader_in_transaction(updated) as reader, maintenance(updated) as call, \
            another(updated, user="writer", options="-c lock_timeout=3s") as writer:
        for _ in range(2):
            until_it_waits(updated, call, "relation")
            writer.execute(insert)
        assert call.exception().sqlstate == "55P03"
        assert re.findall(r"\d+", call.exception().diag.message_detail) == [
            str(reader.info.backend_pid)]
        assert versions(updated) == [old.version] * 2
        reader.execute("COMMIT")

    maintain(updated)
    assert versions(updated) == [VERSION] * 2
    assert updated.value("SELECT profiles FROM prod.services WHERE service = 'meanwhile'") == 2


def test_two_maintenances_at_once_upgrade_once(old, updated, new_schema):
    with reader_in_transaction(updated) as reader, \
            maintenance(updated) as first, maintenance(updated) as second:
        for call in first, second:
            until_it_waits(updated, call, "relation")
        reader.execute("COMMIT")
        assert (first.exception(), second.exception()) == (None, None)
    assert first.notices + second.notices == [
        f"upgraded store prod from version {old.version} to {VERSION}"]
    maintain(updated, STORES[1:])
    assert_upgraded(updated, old, new_schema)


def test_a_store_of_a_later_version_is_refused(updated):
    updated.execute(f"UPDATE prod.settings SET version = {VERSION + 1}")
    before = schema(updated), forms(updated)
    with pytest.raises(psycopg.errors.FeatureNotSupported, match=f"has version {VERSION + 1}"):
        maintain(updated)
    assert (schema(updated), forms(updated)) == before
    assert versions(updated)[0] == VERSION + 1


def test_odd_rows_of_the_release_are_set_aside_in_rollups_too(old, not_updated):
    """Today's library under the release's SQL accepts them, as the release did."""
    db = not_updated
    db.execute("""UPDATE prod.settings SET keep_late = '0', keep_raw = '30 days',
                                           keep_hourly = '90 days', keep_daily = '400 days'""")
    for days, is_maintained in (40, True), (2, True), (1, False):
        for minute, folded in enumerate(["main;even 5", "main;odd -1", f"main {2**63 - 1}"]):
            db.execute(f"""INSERT INTO prod.profiles (at, service, p)
                           VALUES (%s, 'odd', {EXT.replace('%', '%%')}.profile_parse(%s))""",
                       [TODAY - timedelta(days, minutes=-minute), folded])
        if is_maintained:
            maintain(db, ["prod"])

    db.execute("ALTER EXTENSION profile UPDATE")
    said = notices(db)
    db.execute(f"CALL {EXT}.profile_maintain('prod', full_batches => true)")
    assert len([message for message in said if 'service "odd"' in message]) == 3
    assert db.rows(f"SELECT name, total FROM {EXT}.flamegraph(prod.merged('odd', 'cpu'))") == [
        ("all", 15), ("main", 15), ("even", 15)]
    assert db.rows("SELECT DISTINCT name FROM prod.hot_functions WHERE service = 'odd' ORDER BY 1"
                   ) == [("even",), ("main",)]
    assert db.rows("SELECT period, count(*) FROM prod.set_aside GROUP BY 1 ORDER BY 1") == [
        ("day", 2), ("hour", 2), ("row", 4)]


def test_an_upload_upgrades_a_store_and_names_what_version_1_took(updated, tmp_path):
    program, store = tiny_program(tmp_path), STORES[1]
    used_store.run(updated, store, "INSERT INTO {store}.profiles (service, p) VALUES ('c', %s)"
                   % used_store.quoted(profile_of([address_of(program, "hidden")],
                                                  f"linked:{build_id(program)}")))
    run("pgprofile", "upload", "-d", updated.info.dsn, f"--store={store}", program)
    assert used_store.run(updated, store, """SELECT {ext}.profile_to_folded(p) FROM {store}.profiles
                                             WHERE service = 'c'""").fetchall() == [("hidden 1\n",)]
