"""pgprofile load and record with --store, and with an extension that has not been updated."""

import uuid

import pytest

from pgprofile import FAKE_PERF, Client, sentry, use_perf
from pprof_files import Pprof
from releases import unpack_releases
from waiting import eventually

pytest_plugins = ["pgprofile"]

FOLDED = b"main;work 3\n"
ROWS = "SELECT service, kind, tags, profile_total(p) FROM {}.profiles ORDER BY id"


def test_load_and_record(cli):
    load = ["load", "-", "--store", "prod"]
    messages = cli(*load, "--service", "shop", "--kind", "wall", "--tag", "id=1", input=FOLDED)
    assert 'created store "prod"' in messages and "1 profile into prod.profiles" in messages
    assert "created" not in cli(*load, "--tag", "service=cart", input=FOLDED)
    cli(*load, input=f"{sentry(1)}\n{sentry(2)}\n".encode())
    use_perf(cli, FAKE_PERF)
    cli("record", "--store", "prod", "--service", "tool", "--tag", "release=2", "true")
    assert cli.db.rows(ROWS.format("prod")) == [
        ("shop", "wall", {"id": "1"}, 3),
        ("cart", "cpu", {}, 3),
        ("unknown_service", "cpu", {}, 1),
        ("unknown_service", "cpu", {}, 2),
        ("tool", "cpu", {"release": "2"}, 5)]
    assert cli.db.value("SELECT to_regclass('profiles')") is None


def test_kind_and_time_come_from_the_profile(cli):
    unpack_releases(cli.directory)
    cli("load", "--store", "prod", "heap")
    assert cli.db.rows("SELECT kind, at FROM prod.profiles ORDER BY id") == [
        ("heap", cli.db.value("SELECT (profile_info(profile_parse(%s))).started_at",
                              file.read_bytes()))
        for file in sorted((cli.directory / "heap").iterdir())]


AT = "2020-02-03 04:05:06+00"
TIMED = bytes(Pprof().named("f").sample([1], [1]).add(9, 1_790_000_000 * 10**9))


@pytest.mark.parametrize("place, table", [(["--store", "prod"], "prod.profiles"),
                                          (["--table", "dated"], "dated")])
def test_at_dates_only_a_profile_without_a_time(cli, place, table):
    cli.db.execute("CREATE TABLE dated (at timestamptz, p profile)")
    for file in FOLDED, TIMED:
        cli("load", *place, "--at", AT, "-", input=file)
    assert cli.db.rows(f"SELECT extract(epoch FROM at) FROM {table} ORDER BY at") == [
        (1_580_702_706,), (1_790_000_000,)]
    assert '"soon"' in cli("load", *place, "--at", "soon", "absent", status=1)


def test_options_that_a_plain_table_cannot_take(cli):
    assert 'a column "at"' in cli("load", "--at", AT, "-", status=2)
    assert "--unit needs --store" in cli("load", "--unit", "bytes", "-", status=2)


def test_unit_says_what_plain_counts_are(cli):
    cli("load", "--store", "prod", "--kind", "heap", "--unit", "bytes", "-", input=FOLDED)
    cli("load", "--store", "prod", "--unit", "inuse_space", "-", input=FOLDED)
    assert cli.db.rows(
        """SELECT kind, unit, total, profile_is_snapshot(kind, name)
           FROM prod.profiles, profile_metrics(p) WHERE is_default ORDER BY id""") == [
        ("heap", "bytes", 3, False), ("heap", "bytes", 3, True)]


def test_go_heap_profiles_are_stored_as_differences(cli):
    """The last of the five has counted 429,473,098 bytes since its process began."""
    unpack_releases(cli.directory)
    query = """SELECT sum(profile_total(p, 'alloc_space')) AS allocated,
                      min(profile_total(p, 'inuse_space')) FROM prod.profiles"""
    for _ in range(2):
        assert "stored less the profile of" in cli("load", "--store", "prod", "heap")
        assert cli.db.rows(query) == [(429_473_098, 1_048_832)]
        cli.db.execute("DELETE FROM prod.profiles")

    cli("load", "--store", "prod", "--tag", "__delta__=false", "heap")
    assert cli.db.rows(query) == [(1_335_525_399, 1_048_832)]
    assert cli.db.rows("SELECT DISTINCT tags FROM prod.profiles") == [({},)]


def write_runs(cli, function, *counts):
    """Heap profiles of one stack, a second apart.  Returns their names."""
    for second, count in enumerate(counts):
        file = Pprof("alloc_space/bytes").named(function).sample([1], [count])
        (cli.directory / f"{second}.pb").write_bytes(bytes(file.add(9, (10**9 + second) * 10**9)))
    return [f"{second}.pb" for second in range(len(counts))]


ALLOCATED = "SELECT array_agg(profile_total(p) ORDER BY at) FROM prod.profiles"


@pytest.mark.parametrize("function", ["testing.tRunner", "testing.(*B).runN"])
def test_runs_of_go_test_are_stored_whole(cli, function):
    counts = [100, 100, *range(140, 100, -1)]
    cli("load", "--store", "prod", *write_runs(cli, function, *counts))
    assert cli.db.value(ALLOCATED) == counts


@pytest.mark.parametrize("order", [1, -1])
def test_counters_of_few_stacks_are_refused_until_the_user_says_what_they_are(cli, order):
    files = write_runs(cli, "main", 100, 110)
    assert "__delta__=true" in cli("load", "--store", "prod", *files[::order], status=1)
    for delta, expected in ("true", [100, 10]), ("false", [100, 110]):
        cli.db.execute("DELETE FROM prod.profiles")
        cli("load", "--store", "prod", "--tag", f"__delta__={delta}", *files)
        assert cli.db.value(ALLOCATED) == expected


def test_the_name_is_literal(cli):
    cli("load", "--store", 'A.b "c"; --', "--service", "x'y", "-", input=FOLDED)
    assert cli.db.rows(ROWS.format('"A.b ""c""; --"')) == [("x'y", "cpu", {}, 3)]


def test_what_is_no_store(cli):
    cli("load", "--service", "shop", "-", input=FOLDED)
    assert cli.db.value("SELECT tags FROM profiles") == {"service": "shop"}
    assert '"public" is not a store' in cli("load", "--store", "public", "-", status=1)
    assert "exclude each other" in cli("load", "--store", "a", "-t", "b", "-", status=2)
    assert "given twice" in cli("load", "--kind", "a", "--tag", "kind=b", "-", status=2)


def test_losing_the_race_to_create(db, cli):
    with cli.db.transaction():
        cli.db.execute("SELECT profile_create_store('prod')")
        process = cli.start("load", "--store", "prod", "-")
        eventually(lambda: db.value(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = %s "
            "AND wait_event_type = 'Lock'", cli.db.info.dbname))
    messages = process.communicate(FOLDED)[1]
    assert process.returncode == 0, messages
    assert len(cli.db.rows(ROWS.format("prod"))) == 1


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_every_command_needs_the_extension_updated(new_database, tmp_path, version):
    cli = Client(new_database(extension=False), tmp_path)
    cli.db.execute(f"CREATE EXTENSION profile VERSION '{version}'")
    use_perf(cli, FAKE_PERF)
    for words in (["load", "-"], ["load", "--store", "prod", "-"], ["record", "true"],
                  ["export", "-o", "a.svg", "SELECT NULL::profile"],
                  ["check", "--before", "a=1", "--after", "a=2"]):
        said = cli(*words, status=1)
        assert f"has version {version} " in said and "ALTER EXTENSION profile UPDATE" in said
    assert cli.db.rows("SELECT to_regclass('profiles'), to_regnamespace('prod')") == [(None, None)]

    cli.db.execute("ALTER EXTENSION profile UPDATE")
    cli("load", "-", input=FOLDED)
    assert cli.stored() == [("stdin", 3)]


def test_missing_privilege_shows_before_anything_is_read(cli):
    role = f"role_{uuid.uuid4().hex}"
    cli.db.execute(f"SELECT profile_create_store('prod'); CREATE ROLE {role} LOGIN")
    load = ["load", "-U", role, "--store", "prod"]
    try:
        assert "permission denied for schema prod" in cli(*load, "absent", status=1)
        cli.db.execute(f"GRANT USAGE ON SCHEMA prod TO {role}")
        assert "permission denied for view profiles" in cli(*load, "absent", status=1)
        cli.db.execute(f"GRANT INSERT ON prod.profiles TO {role}")
        cli(*load, "-", input=FOLDED)
    finally:
        cli.db.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")
    assert cli.db.rows(ROWS.format("prod")) == [("unknown_service", "cpu", {}, 3)]
