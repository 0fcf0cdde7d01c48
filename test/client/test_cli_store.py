"""pgprofile load and record with --store, and with an extension that is still at 1.0."""

import pytest

from pgprofile import FAKE_PERF, Client, sentry, use_perf
from releases import unpack_releases
from waiting import eventually

pytest_plugins = ["pgprofile"]

FOLDED = b"main;work 3\n"
ROWS = "SELECT service, kind, tags, profile_total(p) FROM {}.profiles ORDER BY id"


@pytest.fixture
def old(new_database, tmp_path):
    db = new_database(extension=False)
    db.execute("CREATE EXTENSION profile VERSION '1.0'")
    return Client(db, tmp_path)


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


def test_an_extension_at_1_0(old):
    old("load", "--tag", "a=1", "-", input=FOLDED)
    use_perf(old, FAKE_PERF)
    old("record", "--lines", "-o", "a.svg", "true")
    assert old.stored() == [("stdin", 3), ("true", 5)]
    old("export", "-o", "-", "--format", "folded", "SELECT p FROM profiles WHERE id = 1")
    assert old.stdout == FOLDED
    assert "ALTER EXTENSION profile UPDATE" in old("load", "--store", "prod", "-", status=1)
