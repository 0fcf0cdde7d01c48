"""A coordinator answers as one store with the same rows does, and its shards do the work."""

import json
import os
import re
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import psycopg
import pytest
from database import connect
from explored import add_shop, minute
from explorer_queries import CHOICES, COMMON, QUERIES
from serving import Serve, own_database
from shards import create_coordinator


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """A shard has every other row, and the last few stay fresh.  Shard 0 keeps the ids."""
    directory = tmp_path_factory.mktemp("shards")
    with own_database() as first, own_database() as second, connect(second) as db:
        shards = create_coordinator(db)
        with (Serve(directory, first, "--maintain-interval=0") as one,
              Serve(directory, second) as coordinator):
            add_shop(one.db)
            one.db.execute("""UPDATE prod.profiles SET tags = tags || jsonb_build_object(
                                  'release', CASE WHEN at < %s THEN '1' ELSE '2' END)""",
                           [minute(40)])
            rows = one.db.rows("SELECT at, tags::text, p FROM prod.profiles ORDER BY at")
            for number, row in enumerate(rows):
                shard = shards[number >= 10 and number % 2]
                db.execute(f"""INSERT INTO {shard}.profiles (service, at, tags, p)
                               VALUES ('shop', %s, %s, %s)""", row)
                if number in (50, 51):
                    db.execute(f"CALL profile_maintain('{shard}')")
            db.execute("""INSERT INTO shard0.spans
                          SELECT * FROM json_populate_record(NULL::shard0.spans, %s)""",
                       [one.db.value("SELECT to_json(spans)::text FROM prod.spans")])
            one.db.execute("CALL profile_maintain('prod')")
            coordinator.db.execute("SET jit = off")  # as the SQL that the page shows does
            yield one, coordinator


def ask(server, query, choice):
    given = {name: value for name, value in (COMMON | choice).items() if value is not None}
    return server.get(f"/query/{query}?{urlencode(given)}")


def rounded(text):
    """The last digits of a statistic depend on the order of the rows."""
    return round(float(f"{float(text):.12g}"), 4) + 0.0


def outcome(server, query, choice):
    """Ids differ, and so does the order of rows that a query leaves open."""
    reply = ask(server, query, choice)
    if reply.status != 200:
        assert choice, reply.text
        return reply.text
    rows = json.loads(reply.text, parse_float=rounded, parse_int=float,
                      object_hook=lambda row: row | {"id": None})["rows"]
    return sorted(json.dumps(row) for row in rows)


@pytest.mark.parametrize("query", QUERIES)
def test_the_answer_is_that_of_one_store(servers, query):
    one, coordinator = servers
    for choice in CHOICES:
        assert outcome(coordinator, query, choice) == outcome(one, query, choice), choice


# The test of significance needs a sample of single profiles.
@pytest.mark.parametrize("query", sorted(set(QUERIES) - {"causes"}))
def test_no_row_or_rollup_leaves_a_shard(servers, query):
    """The query that the page shows still runs when its columns p cannot be fetched."""
    _, coordinator = servers
    db = coordinator.db
    replies = [ask(coordinator, query, choice) for choice in CHOICES
               if not {"id", "label"} & set(choice)]
    with db.transaction(force_rollback=True):
        for table in "profiles_0", "profiles_1", "rollups_0", "rollups_1":
            db.execute(f"ALTER TABLE prod.{table} ALTER p OPTIONS (column_name 'withheld')")
        for answer in (json.loads(reply.text) for reply in replies if reply.status == 200):
            assert answer["rows"] == db.value(
                f"SELECT coalesce(json_agg(q), '[]') FROM ({answer['sql'][:-1]}) AS q")
        with pytest.raises(psycopg.errors.UndefinedColumn, match="withheld"):
            db.execute("SELECT p FROM prod.profiles")


def test_a_table_needs_only_the_shards_function_sums(servers):
    db = servers[1].db
    shown = json.loads(ask(servers[1], "functions", {"scale": None}).text)
    with db.transaction(force_rollback=True):
        db.execute("ALTER TABLE prod.remote_merges_0 ALTER p OPTIONS (column_name 'withheld')")
        assert shown["rows"] == db.value(f"SELECT json_agg(q) FROM ({shown['sql'][:-1]}) AS q")


def test_a_profile_of_any_shard_opens_by_its_id(servers):
    _, coordinator = servers
    listed = json.loads(ask(coordinator, "heaviest", {"name": None}).text)["rows"]
    assert len({row["id"] for row in listed}) == 60
    for row in max(listed, key=lambda row: int(row["id"])), listed[-1]:
        top = json.loads(ask(coordinator, "functions", {"id": row["id"], "scale": None}).text)
        assert top["rows"][0]["total"] == row["weight"]


def test_findings_come_from_the_shards_and_are_listed_once(servers):
    _, coordinator = servers
    db = coordinator.db
    for shard, name in ("shard0", "both"), ("shard1", "both"), ("shard1", "one"):
        db.execute(f"""INSERT INTO {shard}.watch_findings
                           (service, kind, metric, name, since, before, after, shape, unit, link,
                            summary)
                       VALUES ('shop', 'cpu', 'wall', %s, %s, 1, 2, 'step', 'share', '', %s)""",
                   (name, minute(0), name))
    found = json.loads(ask(coordinator, "findings", {}).text)["rows"]
    db.execute("DELETE FROM shard0.watch_findings; DELETE FROM shard1.watch_findings")
    assert [row["summary"] for row in found] == ["both", "one"]


def test_check_gives_the_same_report(servers):
    runs = [subprocess.run(
        ["pgprofile", "check", "-d", server.dsn, "--store=prod", "--before=host=web0",
         "--after=host=web1", "--producer=none"], capture_output=True, text=True)
        for server in servers]
    assert "Compared 30 profiles" in runs[0].stdout
    assert runs[1].stdout == runs[0].stdout and runs[1].returncode == runs[0].returncode


@pytest.mark.parametrize("options", [[], ["--all-services"], ["--since=1 week ago"]])
def test_check_fetches_only_the_rows_that_it_tests(servers, options):
    """The shard logs what it is asked for."""
    _, coordinator = servers
    log = Path(os.environ["THROWAWAY_LOG"])
    start = log.stat().st_size
    coordinator.db.execute("ALTER SERVER shard1 OPTIONS (options '-c log_statement=all')")
    runs = [subprocess.run(
        ["pgprofile", "check", "-d", server.dsn, "--store=prod", "--before=release=1",
         "--after=release=2", "--scale-by=total", *options], capture_output=True, text=True)
        for server in servers]
    coordinator.db.execute("ALTER SERVER shard1 OPTIONS (DROP options)")
    assert "called from checkout < main" in runs[0].stdout and runs[1].stdout == runs[0].stdout

    asked = re.findall(r"CURSOR FOR\s+SELECT (.*) FROM shard1.shard_profiles WHERE (.*)",
                       log.read_bytes()[start:].decode(errors="replace"))
    assert sum("profile_merge(p)" in columns for columns, _ in asked) == 2
    fetched = [condition for columns, condition in asked if "p" in columns.split(", ")]
    assert len(fetched) == 2
    assert all("release" in condition for condition in fetched)
    assert all(("at >=" in condition) == ("ago" in str(options)) for condition in fetched)


def test_a_coordinator_takes_no_profiles(servers):
    _, coordinator = servers
    reply = coordinator.ingest("shop", b"main 1\n")
    assert reply.status == 403 and "server of a shard" in reply.text
    assert coordinator.get("/healthz").status == 200 and "error" not in coordinator.log
    run = subprocess.run(["pgprofile", "load", "-d", coordinator.dsn, "--store=prod",
                          "--service=shop", "-"], input="main 1", capture_output=True, text=True)
    assert run.returncode == 1 and "is a coordinator" in run.stderr
