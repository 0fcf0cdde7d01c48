"""pgprofile load of OpenTelemetry's files, which hold many profiles."""

import gzip

import pytest

from otlp_request import NGINX, SHOP_TAGS, request
from paths import FIXTURES

pytest_plugins = ["pgprofile"]


@pytest.mark.parametrize("last_metric", ["cpu/ns", "cpu/count"], ids=["joinable", "two units"])
def test_a_row_for_each_profile(cli, last_metric):
    cli.write("a.gz", gzip.compress(request(last_metric)))
    assert cli("load", "a.gz").endswith("profiles\npgprofile: loaded 4 profiles into profiles\n")
    assert cli.db.rows("SELECT source, tags, profile_total(p) FROM profiles ORDER BY id") == [
        ("a.gz", SHOP_TAGS, 1), ("a.gz", SHOP_TAGS, 2), ("a.gz", NGINX, 3), ("a.gz", {}, 4)]


def test_into_a_store(cli):
    cli("load", "--store", "s", "-", input=request())
    cli("load", "--store", "s", "--format", "otlp", "--service", "mine", "--kind", "k",
        "--tag", "release=2", "-", input=request())
    assert cli.db.rows("SELECT service, kind, tags->>'release' r FROM s.profiles ORDER BY id") == [
        ("shop", "cpu", "1.1"), ("shop", "heap", "1.1"), ("nginx", "cpu", None),
        ("unknown_service", "cpu", None), *[("mine", "k", "2")] * 4]


def test_all_of_a_file_or_none(cli):
    cli.db.execute("CREATE TABLE profiles (p profile CHECK (profile_total(p) < 4))")
    assert "violates check constraint" in cli("load", "-", input=request(), status=1)
    assert cli.db.value("SELECT count(*) FROM profiles") == 0


def test_a_table_without_tags_gets_a_warning(cli):
    cli.db.execute("CREATE TABLE profiles (p profile)")
    assert "stdin: the attributes of its resources are not kept" in cli(
        "load", "-", input=request())
    assert cli.db.value("SELECT count(*) FROM profiles") == 4


def test_another_format_keeps_its_error(cli):
    assert "out of range" in cli("load", "-", input=b"a %d\nb 1\n" % (2**63 - 1), status=1)


@pytest.mark.parametrize("name, total", [("asprof", 91), ("jfrconv", 95)])
def test_files_of_async_profiler(cli, name, total):
    """The totals are those of the same recordings as folded stacks."""
    cli("load", FIXTURES / "otlp" / f"{name}.otlp")
    assert cli.db.value("SELECT sum(profile_total(p)) FROM profiles") == total
