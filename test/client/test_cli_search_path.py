"""The SQL of check, --store and OTLP, among the traps that support/planted.py sets."""

import pytest

from otlp_request import request
from planted import cli
from release_check import BASE, REGRESSION, SIDES, SLOWER, check, load
from releases import unpack_releases

__all__ = ["cli"]


@pytest.mark.parametrize(
    "where", [[], ["-t", "own"], ["--store", "prod"]], ids=["default", "own", "store"])
def test_load_and_check(cli, where):
    cli.db.execute("CREATE TABLE own (release varchar, tags json, p checked)")
    load(cli, 1, BASE, "--kind", "cpu", *where)
    load(cli, 2, SLOWER, "--kind", "cpu", *where)
    assert "called from order" in check(cli, *SIDES, "--kind", "cpu", *where, status=REGRESSION)
    assert "loaded 4 profiles" in cli("load", "-", *where, input=request())


def test_counters(cli):
    unpack_releases(cli.directory)
    assert "loaded 5 profiles" in cli("load", "--store", "prod", "--at", "2020-01-01", "heap")
