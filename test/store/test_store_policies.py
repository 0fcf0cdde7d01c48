"""Row-level security: the manual's way works, and no other way is silently passed over."""

import re

import pytest
from psycopg import errors

from paths import ROOT
from store_data import fill, maintain, role_with, store

__all__ = ["store"]

VIEWS = ["profiles", "rollups", "services", "usage", "hot_functions", "function_history"]
TABLES = ["raw", "raw_fresh", "symbols", "sums", "fresh_sums"]
CHOICE = "prod.dashboard_choose(now() - interval '9 days', now(), '{}', 'cpu', 'samples')"
INSERT = "INSERT INTO prod.profiles (service, p) VALUES (%s, profile_parse('f 1'))"


@pytest.fixture
def filled(store):
    fill(store, 30)
    maintain(store)
    fill(store, 30, first=30)
    maintain(store, ", full_batches => true")
    fill(store, 4)
    return store


@pytest.fixture
def team(filled):
    """A role that the manual's statements give the service shop."""
    manual = (ROOT / "docs/guide/store.md").read_text().split("## Share a store between teams")[1]
    setup, grants = re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL)[:2]
    with role_with(filled) as session:
        session.execute("SET timezone = 'Asia/Kathmandu'")
        filled.execute(setup)
        filled.execute(grants.replace("shop_team", session.value("SELECT user")))
        yield session


def test_the_manuals_way_shows_a_team_its_services_alone(filled, team):
    for view in VIEWS:
        query = f"SELECT v::text FROM prod.{view} AS v {{}} ORDER BY 1"
        assert team.rows(query.format("")) == filled.rows(query.format("WHERE service = 'shop'"))
    for table in "raw", "raw_fresh", "sums", "fresh_sums":
        assert team.rows(f"SELECT DISTINCT service FROM prod.{table}") == [("shop",)]
    assert team.rows("SELECT id FROM prod.symbols ORDER BY 1") == filled.rows(
        "SELECT DISTINCT symbols_id FROM prod.raw_thin WHERE service = 'shop' ORDER BY 1")
    assert team.value("SELECT prod.merged(NULL, NULL)::text") == filled.value(
        "SELECT prod.merged('shop', NULL)::text")
    for service, is_seen in ("shop", True), ("mail", False):
        top = team.rows(f"SELECT * FROM prod.dashboard_top({CHOICE.format(service)})")
        assert bool(top) == is_seen
    assert team.rows("SELECT * FROM prod.traced(NULL)") == []
    maintain(filled)


def test_a_team_writes_only_its_own_rows(team):
    team.execute(INSERT, ["shop"])
    with pytest.raises(errors.InsufficientPrivilege, match="row-level security policy"):
        team.execute(INSERT, ["mail"])
    with pytest.raises(errors.InsufficientPrivilege, match="row-level security"):
        team.execute("""SELECT prod.counter_gain(profile_parse('f 1'), '{samples}', 'mail', 'cpu',
                                                 now(), '{}', 'stream')""")


@pytest.mark.parametrize("table", [*TABLES, "raw_thin", "raw_other"])
def test_a_policy_on_any_table_is_never_passed_over(filled, table):
    with role_with(filled, "USAGE ON SCHEMA prod", "ALL ON ALL TABLES IN SCHEMA prod") as role:
        statements = [*(f"TABLE prod.{view}" for view in VIEWS), "SELECT prod.merged(NULL, NULL)",
                      "DELETE FROM prod.profiles WHERE id = 1",
                      "UPDATE prod.profiles SET tags = '{}' WHERE id = 2"]
        for statement in statements:
            role.execute(statement, prepare=True)
        filled.execute(f"""ALTER TABLE prod.{table} ENABLE ROW LEVEL SECURITY;
                           CREATE POLICY some_rows ON prod.{table} USING (id % 2 = 0)""")
        for _ in "as the owner", "as the invoker":
            for statement in statements:
                with pytest.raises(errors.InsufficientPrivilege, match="row-level security"):
                    role.execute(statement, prepare=True)
            for view in *VIEWS, "function_sums":
                filled.execute(f"ALTER VIEW prod.{view} SET (security_invoker)")
        if table in TABLES[:2]:
            filled.execute(f"DROP POLICY some_rows ON prod.{table}")
            with pytest.raises(errors.InsufficientPrivilege, match="row-level security"):
                role.execute(INSERT, ["shop"])
    assert filled.value("SELECT count(*) FROM prod.profiles") == 63


@pytest.mark.parametrize("table", ["raw", "watch_findings"])
def test_findings_pass_over_no_policy(store, table):
    with role_with(store, "USAGE ON SCHEMA prod", "SELECT ON prod.findings") as role:
        role.execute("TABLE prod.findings")
        store.execute(f"ALTER TABLE prod.{table} ENABLE ROW LEVEL SECURITY")
        with pytest.raises(errors.InsufficientPrivilege, match="row-level security"):
            role.execute("TABLE prod.findings")
