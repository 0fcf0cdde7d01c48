"""pgprofile load and record with --store, and with an extension that has not been updated."""

import uuid

import pytest

from pgprofile import FAKE_PERF, Client, sentry, use_perf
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
    assert cli.db.rows(
        "SELECT kind, at = (profile_info(p)).started_at AS own FROM prod.profiles"
    ) == [("heap", True)] * 5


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
