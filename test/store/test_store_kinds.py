"""A service whose older rows are as they were read, and whose newer ones are split by kind.

It does the same work all the time, so nothing may show a step.
"""

import json
import subprocess
from urllib.parse import urlencode

import pytest
from psycopg import errors

from explored import minute
from pprof_files import Pprof

pytest_plugins = ["serving"]

HOURS = 6
MS = 10**6

# Its kind, its sample type and a sample's weight in that, and the metric that both sorts of
# row should be shown in, with a sample's weight there.
AGENTS = {
    "counts": ("cpu", "samples/count", 1, "samples", 1),
    "engine": ("cpu", "itimer/nanoseconds", 10 * MS, "itimer", 10 * MS),
    "wall counts": ("wall", "wall_samples/count", 1, "wall_samples", 1),
    "microseconds": ("wall", "wall/microseconds", 10000, "wall", 10 * MS),
}


def fill(db, service, kind, sample_type, weight):
    """Two rows an hour, of 100 samples each.  The sixth is the first that is split."""
    for n in range(2 * HOURS):
        file = Pprof(sample_type).named("main", "a", "b")
        file.sample([2, 1], [(60 + n % 2) * weight]).sample([3, 1], [(40 - n % 2) * weight])
        file.add(11, file.message({1: kind, 2: "nanoseconds"})).add(12, 10 * MS)
        rows = "profile_by_kind(file)" if n >= 5 else f"LATERAL (VALUES ('{kind}', file))"
        db.execute(
            f"""INSERT INTO prod.profiles (service, at, kind, tags, p)
                SELECT %s, %s, kind, %s, p
                FROM profile_parse(%s::bytea) AS file, {rows} AS split (kind, p)""",
            (service, minute(30 * n), json.dumps({"release": "new" if n >= 5 else "old"}),
             bytes(file.add(10, 10**9))))


def ask(server, query, **arguments):
    reply = server.get(f"/query/{query}?" + urlencode({
        "tags": "{}", "from": minute(0).isoformat(), "to": minute(60 * HOURS).isoformat(),
        **arguments}))
    assert reply.status == 200, reply.text
    return json.loads(reply.text)["rows"]


@pytest.mark.parametrize("rolled_up", [False, True])
@pytest.mark.parametrize("agent", AGENTS)
def test_no_false_step(server, service, agent, rolled_up):
    kind, sample_type, weight, metric, shown = AGENTS[agent]
    db, hourly = server.db, 200 * shown
    fill(db, service, kind, sample_type, weight)
    if rolled_up:
        db.execute("CALL profile_maintain('prod')")
        assert not db.value("SELECT count(*) FROM prod.raw WHERE fresh IS NOT NULL")

    for merge in ("SELECT prod.merged(%s, %s)", *(
            f"""SELECT profile_merge(p ORDER BY at {order}) FROM prod.profiles
                WHERE (service, kind) = (%s, %s)""" for order in ("ASC", "DESC"))):
        assert db.rows(f"SELECT name, total FROM profile_metrics(({merge})) WHERE is_default",
                       service, kind) == [(metric, HOURS * hourly)]

    assert db.rows(
        """SELECT sum(self * CASE unit WHEN 'microseconds' THEN 1000 ELSE 1 END)
           FROM prod.function_history WHERE (service, metric) = (%s, %s) GROUP BY hour""",
        service, metric) == [(hourly,)] * HOURS

    changes = db.rows(
        """SELECT name, verdict FROM unnest((SELECT profile_changes(p, tags ->> 'release' = 'new')
                                             FROM prod.profiles WHERE service = %s))""", service)
    assert {"a", "b"} <= {row.name for row in changes} and not any(row.verdict for row in changes)
    subprocess.run(["pgprofile", "check", "-d", server.dsn, "--store", "prod", "--service", service,
                    "--kind", kind, "--before", "release=old", "--after", "release=new"],
                   check=True)

    choice = "prod.dashboard_choose(%s, %s, %s, %s, %s)"
    choose = (minute(-600), minute(600), service, kind, metric)
    assert db.rows(f"SELECT prod.dashboard_metrics({choice})", *choose)[0] == (metric,)
    assert db.rows(f"SELECT total FROM prod.dashboard_history({choice}, 'a')",
                   *choose) == [(hourly,)] * HOURS
    assert len(db.rows(
        f"""SELECT prod.dashboard_diff({choice}, '{{"release": "old"}}', '{{"release": "new"}}')""",
        *choose)) == 4

    [usual] = [row for row in ask(server, "metrics", service=service, kind=kind)
               if row["is_default"] and row["is_in_all"]]
    assert (usual["name"], usual["unit"]) == (metric, "count" if shown == 1 else "nanoseconds")
    assert [point["weight"] for point in ask(
        server, "chart", service=service, kind=kind, metric=metric, step="1 hour")
    ] == [hourly] * HOURS


def test_the_explorer_shows_older_rows_alone_in_the_standard_unit(server, service):
    fill(server.db, service, "wall", "wall/microseconds", 10000)
    server.db.execute("CALL profile_maintain('prod')")
    older = {"service": service, "kind": "wall", "to": minute(120).isoformat()}
    assert [row["unit"] for row in ask(server, "metrics", **older)] == ["nanoseconds"]
    assert [point["weight"] for point in ask(
        server, "chart", metric="wall", step="1 hour", **older)] == [200 * 10 * MS] * 2


def test_a_count_under_the_name_of_a_time_is_not_added_to_it(server, service):
    fill(server.db, service, "wall", "wall/count", 1)
    assert server.db.rows("SELECT name, total FROM profile_metrics(prod.merged(%s, 'wall'))",
                          service) == [("wall", 7 * 10**9), ("wall_count", 1200)]
    assert [(point["profiles"], point["weight"]) for point in ask(
        server, "chart", service=service, kind="wall", metric="wall", step="1 day")
    ] == [(7, 7 * 10**9)]
    assert server.db.rows(
        """SELECT total FROM prod.dashboard_history(
               prod.dashboard_choose(%s, %s, %s, 'wall', 'wall'), 'a')""",
        minute(-600), minute(600), service) == [(10**9,)] + [(2 * 10**9,)] * 3


@pytest.mark.parametrize("types, kind", [
    (["cpu/nanoseconds", "cpu_samples/count"], "cpu"),
    (["samples/count", "wall/nanoseconds", "cpu/nanoseconds"], "wall")], ids=[".NET", "Node"])
def test_defaults_that_are_not_in_proportion_are_not_compared(db, types, kind):
    with pytest.raises(errors.InvalidParameterValue, match="cannot compare metric"):
        db.rows("""SELECT profile_changes(p, is_after)
                   FROM profile_parse(%s::bytea) AS file,
                        LATERAL (SELECT file, false UNION ALL
                                 SELECT p, true FROM profile_by_kind(file) WHERE kind = %s
                        ) AS sides (p, is_after)""",
                bytes(Pprof(*types).named("f").sample([1], [1] * len(types))), kind)


@pytest.mark.parametrize("growth, status", [(1, 0), (2, 3)])
@pytest.mark.parametrize("types, kind", [
    (["cpu/nanoseconds", "cpu_samples/count"], "cpu"),
    (["samples/count", "wall/microseconds"], "wall"),
    (["samples/count", "wall/nanoseconds", "cpu/nanoseconds"], "wall")],
    ids=[".NET", "old Node", "Node"])
def test_check_finds_a_metric_that_both_sorts_of_row_have(
        server, service, types, kind, growth, status):
    for n in range(12):
        is_split = n >= 6
        weight = (1000 + n % 2) * (growth if is_split else 1)
        rows = "profile_by_kind(file)" if is_split else f"LATERAL (VALUES ('{kind}', file))"
        server.db.execute(
            f"""INSERT INTO prod.profiles (service, kind, tags, p)
                SELECT %s, kind, %s, p
                FROM profile_parse(%s::bytea) AS file, {rows} AS split (kind, p)""",
            (service, json.dumps({"release": "new" if is_split else "old"}),
             bytes(Pprof(*types).named("f").sample([1], [weight] * len(types)))))
    assert subprocess.run(
        ["pgprofile", "check", "-d", server.dsn, "--store", "prod", "--service", service,
         "--kind", kind, "--before", "release=old", "--after", "release=new"]).returncode == status


def test_the_cpu_time_of_a_mixed_fleet(serve):
    """Each service uses a second of CPU time, and has other things to report too."""
    go = Pprof("samples/count", "cpu/nanoseconds").named("f").sample([1], [100, 10**9])
    dotnet = Pprof("cpu/nanoseconds", "lock_time/nanoseconds").named("f").sample([1], [10**9, 5])
    node = Pprof("samples/count", "wall/nanoseconds", "cpu/nanoseconds").named("f")
    db = serve().db
    for file, stated in [
            (go, {}), (dotnet, {}), (node.sample([1], [900, 9 * 10**9, 10**9]), {}),
            (b"f 100", {"sample_rate": 100}), (b"f 1000", {"sample_rate": 1000}),
            (b"app 1 1.0: 1000000000 cpu-clock: \n\t1 f (app)\n\n", {}),
            (b"f 4096", {"sample_rate": 100, "name": "alloc_space"})]:
        db.execute(
            """INSERT INTO prod.profiles (service, kind, p)
               SELECT gen_random_uuid(), * FROM profile_by_kind(profile_parse(%s::bytea), %s)""",
            (bytes(file), json.dumps(stated)))
    assert db.rows("""SELECT sum(self) FROM prod.hot_functions
                      WHERE kind = 'cpu' AND metric = 'cpu' GROUP BY service""") == [(10**9,)] * 6
