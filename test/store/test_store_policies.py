"""Row-level security: the manual's way works, and no other way is silently passed over."""

import re

import pytest
from psycopg import errors

from explored import add_requests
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


def test_a_team_gets_the_answers_of_a_store_that_has_only_its_service(filled, team):
    for service in "shop", "mail":
        add_requests(filled, service, 3)
        filled.execute(
            """INSERT INTO prod.watch_findings (service, kind, metric, name, since, before, after,
                                                shape, unit, link)
               VALUES (%s, 'cpu', 'samples', 'f', now(), 1, 2, 'step', 'count', '')""", [service])
    filled.execute("""INSERT INTO prod.profiles (service, kind, tags, p)
                      SELECT 'mail', 'cpu', jsonb_build_object('release', (1 + n % 2)::text),
                             profile_parse(format(E'a %s\\nb 900', 100 + n % 2 * 500 + n))
                      FROM generate_series(1, 100) AS n""")
    choice = "prod.dashboard_choose('2000-01-01', '2100-01-01', 'mail', 'cpu', 'samples')"
    releases = """'{"release": "1"}', '{"release": "2"}'"""
    calls = {"days": "", "merged": "", "metrics": "", "tags": "", "releases": "", "top": "",
             "functions": "", "history": ", 'leaf'", "flamegraph": "", "diff": f", {releases}",
             "changes": f", {releases}", "sample": """, '{"release": "1"}'"""}
    sources = [*VIEWS, "findings", "function_sums", "spans", "merged(NULL, NULL)", "traced(NULL)",
               "dashboard_services()", "merged('mail', 'cpu')", "traced('mail')",
               "dashboard_kinds('mail')",
               *(f"dashboard_{name}({choice}{more})" for name, more in calls.items())]

    def answers(db):
        return {source: db.rows(f"SELECT v::text FROM prod.{source} AS v ORDER BY 1")
                for source in sources}

    of_team, of_owner = answers(team), answers(filled)
    filled.execute("CALL profile_forget('prod', 'mail')")
    assert of_team == answers(filled)
    assert [source for source in sources if of_team[source] == of_owner[source]] == []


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
