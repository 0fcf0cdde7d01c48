"""The SQL of check, --store and OTLP, among the traps that test_search_path.py plants."""

import pytest

from test_cli_check import BASE, REGRESSION, SIDES, SLOWER, check, load
from test_cli_otlp import request
from test_search_path import cli  # noqa: F401


@pytest.mark.parametrize(
    "where", [[], ["-t", "own"], ["--store", "prod"]], ids=["default", "own", "store"])
def test_load_and_check(cli, where):  # noqa: F811
    cli.db.execute("CREATE TABLE own (release varchar, tags json, p checked)")
    load(cli, 1, BASE, "--kind", "cpu", *where)
    load(cli, 2, SLOWER, "--kind", "cpu", *where)
    assert "called from order" in check(cli, *SIDES, "--kind", "cpu", *where, status=REGRESSION)
    assert "loaded 4 profiles" in cli("load", "-", *where, input=request())
