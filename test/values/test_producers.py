"""profile_changes with producers: hosts that differ, and what it could have detected."""

import json

import numpy
import psycopg
import pytest

from demo_data import allow_parallel_plans, explain, load_profiles
from hosts import fleet, fleet_changes
from moderated import moderated_tests


def slower(changes):
    return [c.name for c in changes if c.is_cause and c.verdict in ("slower", "added")]


def as_one_host(profiles):
    return [(text, is_after, "") for text, is_after, _ in profiles]


@pytest.mark.parametrize("hosts", [(6, 6), (3, 3), (8, 1), (60, 1)])
def test_hosts_that_differ_are_noise(db, hosts):
    """At a true rate of 2.5%, four alarms in 30 have a chance of less than 1%."""
    fleets = [fleet(seed, hosts, rows=5, functions=20, samples=5000) for seed in range(30)]
    assert sum(bool(slower(fleet_changes(db, profiles))) for profiles in fleets) <= 3
    assert sum(any(c.verdict for c in fleet_changes(db, as_one_host(p))) for p in fleets[:10]) >= 8


@pytest.mark.parametrize("hosts, factor", [((6, 6), 2), ((8, 1), 4), ((60, 1), 3)])
def test_a_function_that_differs_more_than_hosts_do(db, hosts, factor):
    for seed in range(5):
        changes = fleet_changes(db, fleet(seed, hosts, rows=5, factor=factor))
        assert "f2" in slower(changes)
        assert {(c.producers_a, c.producers_b) for c in changes} == {hosts}


def test_few_hosts_that_are_alike_hide_none_of_the_demos_causes(db):
    load_profiles(db)
    found = db.rows(
        """SELECT array_agg(name ORDER BY name)
           FROM unnest('{2,3,4,6,7}'::int[]) AS hosts, unnest('{total,profiles}'::text[]) AS scale,
                unnest((SELECT profile_changes(p, release = '1.1', 'wall', scale, NULL,
                                               ARRAY[mod(id, hosts)::text])
                        FROM source))
           WHERE is_cause GROUP BY hosts, scale""")
    assert found == [(["apply_discount_rules", "legacy_tax_lookup", "score_fraud_signals"],)] * 10


def test_a_rare_function_among_three_hosts_hides_less_than_a_whole_profile(db):
    load_profiles(db)
    rare, whole = db.rows(
        """SELECT max(detectable) FILTER (WHERE total_a = 0 OR total_b = 0) AS rare, max(total_a)
           FROM unnest((SELECT profile_changes(p, release = '1.1', 'wall', 'profiles', NULL,
                                               ARRAY[mod(id, 3)::text])
                        FROM source))""")[0]
    assert rare < whole


@pytest.mark.parametrize("spread, lasting", [(0.04, None), (0.04, 0.2), (0.12, 0)])
def test_three_hosts_that_are_nearly_alike_or_paired_are_still_noise(db, spread, lasting):
    fleets = (fleet(seed, (3, 3), rows=10, samples=3000, spread=spread, lasting=lasting)
              for seed in range(30))
    assert sum(bool(slower(fleet_changes(db, profiles))) for profiles in fleets) <= 3


def test_a_host_on_both_sides_is_compared_with_itself(db):
    """The rise is no more than the hosts differ, so other names after it hide it."""
    for seed in range(5):
        same = fleet(seed, (3, 3), rows=20, spread=0, lasting=0.3, factor=1.5)
        others = [(text, is_after, f"{host} {is_after}") for text, is_after, host in same]
        assert slower(fleet_changes(db, same, "profiles")) == ["f2"]
        assert slower(fleet_changes(db, others, "profiles")) == []


def test_a_function_of_one_host_is_noise_among_hosts_that_are_alike(db):
    """The other functions say that the hosts are alike, but this one's own rows deny it."""
    for seed in range(5):
        rows = [(text + f"main;cron {90 if host == 'b0' else 30}\n", is_after, host)
                for text, is_after, host in fleet(seed, (3, 3), spread=0)]
        assert slower(fleet_changes(db, rows)) == []
        assert slower(fleet_changes(db, as_one_host(rows))) == ["cron"]


def test_one_new_host_among_paired_ones_is_noise(db):
    rows = [(text + f"main;warm_up {600 if host == '29' else 10}\n", is_after, host)
            for text, is_after, host in fleet(0, (29, 30), spread=0, lasting=0.3)]
    [warm_up] = [change for change in fleet_changes(db, rows) if change.name == "warm_up"]
    assert warm_up.ci_low < 0 < warm_up.ci_high and warm_up.verdict is None


@pytest.mark.parametrize("spread, lasting", [(0, 0), (0.12, 0), (0.04, 0.3)])
def test_the_intervals_of_paired_hosts_agree_with_scipy(db, spread, lasting):
    """One of the hosts is gone after, and another has fewer rows."""
    rows = fleet(0, (4, 3), rows=8, samples=3000, spread=spread, lasting=lasting)[:-3]
    series = {}
    for number, (text, _, _) in enumerate(rows):
        for stack, count in map(str.split, text.splitlines()):
            frames = stack.split(";")
            for key in [(name, "total") for name in ("all", *frames)] + [(frames[-1], "self")]:
                series.setdefault(key, numpy.zeros(len(rows)))[number] += int(count)
    _, is_after, hosts = map(numpy.array, zip(*rows))
    tests = moderated_tests(series, is_after, 1, False, hosts)
    assert {c.name: c.ci_high - c.delta for c in fleet_changes(db, rows, "profiles")} == (
        pytest.approx({name: test[1] for (name, kind), test in tests.items() if kind == "total"}))


def test_intervals_cover_the_truth(db):
    """Nothing changed, so 95% of the intervals should hold zero, and not nearly all."""
    changes = [change for seed in range(40)
               for change in fleet_changes(db, fleet(seed, rows=4), "profiles")]
    assert 0.94 < sum(c.ci_low < 0 < c.ci_high for c in changes) / len(changes) < 0.99


def test_a_rise_of_the_detectable_size_is_mostly_found(db):
    def f2(seed, factor):
        changes = fleet_changes(db, fleet(seed, rows=4, factor=factor), "profiles")
        return next(change for change in changes if change.name == "f2")

    rise = sum(c.detectable / c.total_a for c in (f2(seed, 1) for seed in range(10))) / 10
    assert 26 <= sum(f2(seed, 1 + rise).verdict == "slower" for seed in range(40)) <= 38
    assert sum(f2(seed, 1 + rise / 2).verdict == "slower" for seed in range(40)) <= 12


def test_a_burst_in_one_row_does_not_hide_a_rise_of_any_size(db):
    def burst(rise):
        rows = [(f"work 1000\nburst {100 * (n == 15) + rise * (n >= 10)}", n >= 10, "")
                for n in range(20)]
        return next(c for c in fleet_changes(db, rows, "profiles") if c.name == "burst")

    detectable = burst(0).detectable
    assert detectable < 1000 and burst(round(detectable)).verdict == "added"


def producers(db, producer):
    return db.rows(
        f"""SELECT DISTINCT producers_a, producers_b FROM unnest((
                SELECT profile_changes(profile_parse('f ' || n), n > 12, NULL, NULL, NULL,
                                       {producer})
                FROM generate_series(1, 18) AS n))""")


@pytest.mark.parametrize("producer, expected", [
    ("ARRAY[mod(n, 2), mod(n, 6)]::text[]", (2, 2)),
    ("ARRAY[0, mod(n, 6)]::text[]", (6, 6)),
    ("ARRAY[NULL, NULL, (n > 6)::int]::text[]", (2, 1)),
    ("CASE WHEN n < 5 THEN ARRAY[mod(n, 2)::text] END", (10, 6)),
    ("ARRAY[n / 13]::text[]", (None, None)),
    ("NULL", (None, None)),
    ("'{}'", (None, None)),
])
def test_the_widest_level_that_tells_rows_apart_is_used(db, producer, expected):
    assert producers(db, producer) == [expected]


def test_too_many_levels(db):
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="elements of producer"):
        producers(db, "'{a,b,c,d}'")


def test_the_sample_of_producers_does_not_depend_on_the_plan(new_database):
    db = new_database()
    db.execute("CREATE TABLE fleet (p profile, is_after bool, host text) WITH (fillfactor = 10)")
    db.cursor().executemany("INSERT INTO fleet VALUES (profile_parse(%s::text), %s, %s)",
                            fleet(0, (80, 40), rows=4))
    query = """SELECT name, ci_high FROM unnest((
        SELECT profile_changes(p, is_after, NULL, NULL, NULL, ARRAY[host] {}) FROM fleet))"""
    shuffled = dict(db.rows(query.format("ORDER BY profile_hash(p)")))
    allow_parallel_plans(db)
    assert "Partial Aggregate" in explain(db, query.format(""))
    assert dict(db.rows(query.format(""))) == pytest.approx(shuffled, rel=1e-6)


@pytest.mark.parametrize("tags, expected", [
    ({"host": "a", "hostname": "b", "pod": "c", "pid": 7}, ["a", "c", "7"]),
    ({"host": None, "host.name": "é", "instance": "a:6060"}, ["é", "a:6060", None]),
    ({"release": "1"}, [None] * 3),
    (["host"], [None] * 3),
    ("host", [None] * 3),
])
def test_the_producer_by_tags(db, tags, expected):
    query = "SELECT profile_producer(profile_parse('f 1'), %s::jsonb)"
    assert db.value(query, json.dumps(tags)) == expected


def test_the_producer_by_the_profilers_id(db):
    chunk = {"version": "2", "profiler_id": "ab" * 16, "profile": {
        "frames": [{"function": "f"}], "stacks": [[0]],
        "samples": [{"stack_id": 0, "thread_id": "1", "timestamp": 1.7e9}]}}
    [found] = db.rows(
        """SELECT profile_producer(p, NULL) AS plain,
                  profile_producer(profile_expand(profile_shrink(p, s), s), '{}') AS thin,
                  profile_producer(profile_filter(p, 'f'), '{}') AS filtered
           FROM profile_parse(%s::text) AS p,
                LATERAL (SELECT profile_symbols_agg(q) AS s FROM (SELECT p) AS one (q)) AS s""",
        json.dumps(chunk))
    assert list(found) == [[None, None, "ab" * 16]] * 3
