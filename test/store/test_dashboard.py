"""Every query of the Grafana dashboard, as a role that can only read a store's views."""

import json

import pytest

from dashboard import DASHBOARD, DAY, interpolate, open_dashboard
from store_data import fill, insert, maintain, role_with, speedscope_metric, store

__all__ = ["store"]

# Text that SQL, Grafana's macros or percent-decoding could take for something else.
OLD = "1.0"
NEW = "1.1'); DROP TABLE profiles; -- \"é\" \\ 100%25"
SLOW = "o'\"slow\"$__timeFrom()"
SHOP = "shop, '$__timeTo()'"


@pytest.fixture
def reader(store):
    """SLOW has about 20% in OLD and 60% in NEW, an hour later.  Goroutines lie beside them."""
    for release, hour, slow in [(OLD, 10, 20), (NEW, 11, 60)]:
        maintain(store)
        for jitter in (-1, 0, 1):
            tags = json.dumps({"release": release, "host": f"h{jitter + 1}"})
            for kind, text in [
                    ("cpu", f"main;{SLOW} {slow + jitter}\nmain;fast {100 - slow - jitter}"),
                    ("goroutines", f"wait {hour + jitter}")]:
                insert(store, "VALUES (%s::timestamptz, %s, %s, %s::jsonb, profile_parse(%s))",
                       [f"2024-05-01 {hour}:3{jitter + 1}Z", SHOP, kind, tags, text])
    insert(store, "VALUES ('2024-05-01 10:00Z', 'mail', 'cpu', NULL, profile_parse('send 1'))")
    with role_with(store, "USAGE ON SCHEMA prod",
                   "SELECT ON prod.profiles, prod.rollups, prod.services") as session:
        session.execute("SET default_transaction_read_only = on; SET timezone = 'UTC'")
        yield session


def test_the_first_view(reader):
    labels, panels = open_dashboard(reader)
    tags = ["(any)", "host=h0", "host=h1", "host=h2", f"release={OLD}", f"release={NEW}"]
    assert labels == {
        "service": [SHOP, "mail"], "kind": ["cpu", "goroutines"],
        "metric": ["samples"], "tag": tags, "other_tag": tags, "function": ["fast", SLOW, "main"],
        "after": [NEW, OLD], "before": [OLD, NEW]}
    assert [(f"{time:%R}", total) for time, total in panels["Total"]] == [
        ("10:00", 300), ("11:00", 300)]
    assert [row[1:] for row in panels["The function's share"]] == [(0.8, 0.8), (0.4, 0.4)]
    assert panels["Hot functions"] == [
        ("fast", None, 360, 360, 0.6, 0.6), (SLOW, None, 240, 240, 0.4, 0.4),
        ("main", None, 0, 600, 0, 1)]
    assert panels["Flame graph"][0]._fields == ("level", "value", "self", "label")
    assert panels["Flame graph"] == [
        (0, 600, 0, "all"), (1, 600, 0, "main"), (2, 360, 360, "fast"), (2, 240, 240, SLOW)]
    assert {row.name: row.verdict for row in panels["Changes that are more than noise"]} == {
        SLOW: "slower", "fast": "faster"}
    assert [(row.label, row.value, row.valueRight) for row in panels["Diff"]] == [
        ("all", 300, 300), ("main", 300, 300), ("fast", 240, 120), (SLOW, 60, 180)]


@pytest.mark.usefixtures("reader")
def test_each_query_works_out_the_choice_once(store):
    with store.transaction():
        store.execute("SET LOCAL track_functions = 'all'")
        open_dashboard(store)
        calls = store.value(
            "SELECT pg_stat_get_xact_function_calls('prod.dashboard_choose'::regproc)")
    assert calls == json.dumps(DASHBOARD).count("dashboard_choose")


def test_tags_narrow_the_panels(reader):
    labels, panels = open_dashboard(
        reader, tag=f"release={NEW}", other_tag="host=h2", function=SLOW)
    assert labels["other_tag"] == ["(any)", "host=h0", "host=h1", "host=h2"]
    assert panels["Flame graph"][2] == (2, 61, 61, SLOW)
    assert [row.self_share for row in panels["The function's share"]] == [0.61]
    assert {row.label: (row.value, row.valueRight) for row in panels["Diff"]}[SLOW] == (21, 61)


def test_every_panel_obeys_the_time_picker(reader):
    _, whole = open_dashboard(reader, function=SLOW)
    _, part = open_dashboard(reader, ("2024-05-01 10:31Z", "2024-05-01 11:32Z"), function=SLOW)
    assert all(part[title] != rows for title, rows in whole.items())
    assert part["Flame graph"][0].value == sum(row.total for row in part["Total"]) == 400
    _, none = open_dashboard(reader, ("2024-05-02Z", "2024-05-03Z"))
    assert {title: rows for title, rows in none.items() if rows} == {
        "Flame graph": [(0, 0, 0, "(no profiles)")],
        "Diff": [(0, 0, 0, "(no profiles with a release)", 0, 0)]}


def test_snapshots_are_averaged(reader):
    _, panels = open_dashboard(reader, kind="goroutines")
    assert [row.total for row in panels["Total"]] == [10, 11]
    assert panels["Flame graph"][0].value == 11  # 10.5
    assert panels["Diff"][0][1::3] == (10, 11)


def test_profiles_without_the_metric_do_not_count(store, reader):
    for release in (OLD, NEW):
        for metric, weight in [("inuse_space", 100), ("inuse_space", 300), ("alloc_space", 7)]:
            insert(store, "VALUES ('2024-05-01 10:30Z', %s, NULL, %s::jsonb, profile_parse(%s))",
                   [SHOP, json.dumps({"release": release}), speedscope_metric(metric, weight)])
    for _ in ("fresh", "compacted"):
        _, panels = open_dashboard(reader, kind="heap", metric="inuse_space")
        assert panels["Total"][0].total == panels["Flame graph"][0].value == 200
        maintain(store)


def test_the_range_grows_to_whole_rollups_where_rows_have_expired(store, reader):
    store.execute("UPDATE prod.settings SET keep_late = '0', keep_daily = '1000 years'")
    maintain(store)
    _, panels = open_dashboard(reader, ("2024-05-01 10:30:30Z", "2024-05-01 10:40Z"))
    assert [(f"{time:%R}", total) for time, total in panels["Total"]] == [("00:00", 600)]
    assert panels["Flame graph"][0].value == 600


def test_the_series_of_a_day_reads_function_sums(store, reader):
    maintain(store)
    with store.transaction():
        store.execute("SET LOCAL track_functions = 'all'")
        [target] = DASHBOARD["panels"][0]["targets"]
        chosen = dict(store="prod", service=SHOP, kind="cpu", metric="samples", tag="",
                      other_tag="", function=SLOW)
        decoded = []
        for times in DAY, ("2024-05-01 10:00Z", "2024-05-01 12:00Z"):
            rows = store.rows(interpolate(target["rawSql"], chosen, times))
            assert sum(row.total for row in rows) == 600
            decoded.append(store.value(
                "SELECT pg_stat_get_xact_function_calls('profile_function'::regproc)") or 0)
    assert decoded[0] == 0 < decoded[1]


def test_differences_between_hosts_are_noise(store):
    """After, only the host with the heaviest `sign` is left."""
    insert(store, """SELECT '2024-05-01 10:30Z', 'shop', 'cpu',
                            jsonb_build_object('release', release, 'host', host),
                            profile_parse(E'serve 3000\nsign ' || 1000 + 500 * host)
                     FROM (VALUES (1, 0), (1, 1), (1, 2), (2, 2)) AS hosts (release, host),
                          generate_series(1, 20)""")
    query = """SELECT count(*) FROM prod.dashboard_changes(
                   prod.dashboard_choose(%s, %s, 'shop', 'cpu', 'samples'),
                   '{"release": 1}', '{"release": 2}')"""
    assert store.value(query, *DAY) == 0
    store.execute("UPDATE prod.raw SET tags = tags - 'host'")
    assert store.value(query, *DAY) == 2


def test_changes_are_tested_on_a_sample_of_each_release(store, reader):
    insert(store, """SELECT '2024-05-01 10:30Z', %s, 'cpu', %s::jsonb,
                            profile_parse('main;fast ' || 70 + n %% 20 || E'\\nmain;rest 20')
                     FROM generate_series(1, 1200) AS n""", [SHOP, json.dumps({"release": OLD})])
    _, panels = open_dashboard(reader)
    assert {row.name: row.verdict for row in panels["Changes that are more than noise"]} == {
        SLOW: "slower", "fast": "faster", "rest": "removed"}
    assert [reader.value(
        "SELECT count(*) FROM prod.dashboard_sample(prod.dashboard_choose(%s, %s, %s, 'cpu'), %s)",
        *DAY, SHOP, json.dumps({"release": release})) for release in (OLD, NEW)] == [1000, 3]


@pytest.mark.parametrize("hours", [3, 30, 200, 2000])
@pytest.mark.parametrize("tag", ["", '{"release": "1"}', '{"host": "h1"}'])
def test_the_series_equals_a_merge_of_each_steps_rows(store, hours, tag):
    fill(store, 300)
    maintain(store)
    fill(store, 40, step="31 minutes")
    found = store.rows("""
        SELECT * FROM prod.dashboard_history(prod.dashboard_choose(
            now() - %s * interval '1 hour', now(), 'shop', 'cpu', 'samples', %s), 'f3')""",
                       hours, tag)
    expected = store.rows("""
        SELECT time, profile_total(p), self_share, total_share
        FROM (SELECT (SELECT max(time) FROM unnest(%s::timestamptz[]) AS time WHERE time <= at),
                     profile_merge(p)
              FROM plain
              WHERE (service, kind) = ('shop', 'cpu') AND tags @> %s::jsonb
                AND at >= now() - %s * interval '1 hour'
              GROUP BY 1) AS steps (time, p), profile_function(p, 'f3')
        ORDER BY 1""", [row.time for row in found], tag or "{}", hours)
    assert found == expected != []
