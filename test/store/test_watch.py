"""profile_watch on small services whose changes are planted, with seeded noise."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from urllib.parse import parse_qs

import numpy
import psycopg
import pytest

from store_data import another, maintain, on_write, store
from waiting import eventually

__all__ = ["store"]

START = datetime(2024, 3, 4, tzinfo=timezone.utc)
BASE = {
    "main;orders;validate": 20, "main;orders;price": 100, "main;orders;price;round": 50,
    "main;orders": 60, "main;search;rank": 200, "main;search;tokenize": 120,
    "main;search;fetch;decode": 150, "main;render;escape": 100, "main;render": 120, "gc": 80,
}


def at(hour):
    return START + timedelta(hours=hour)


def load(db, hours, change, service="shop", release=lambda hour: "1"):
    """Load and the mix both have a daily cycle.  change(hour) replaces weights of BASE."""
    rng = numpy.random.default_rng(hours[0])
    rows = []
    for hour in hours:
        cycle = numpy.sin(hour * numpy.pi / 12)
        lines = []
        for stack, weight in {**BASE, **change(hour)}.items():
            mix = 1 + 0.3 * cycle * ("search" in stack)
            count = rng.poisson(20 * weight * mix * (1 + cycle / 2) * rng.normal(1, 0.02))
            lines += [f"{stack} {count}"] if count else []
        rows.append((at(hour), service, release(hour), "\n".join(lines)))
    db.cursor().executemany(
        """INSERT INTO prod.profiles (at, service, tags, p)
           VALUES (%s, %s, jsonb_build_object('release', %s::text), profile_parse(%s::text))""",
        rows)


def watch(db, columns="name, state"):
    db.execute("CALL profile_watch('prod')")
    return db.execute(f"SELECT {columns} FROM prod.findings ORDER BY id").fetchall()


def during(first, end, weights):
    return lambda hour: weights if first <= hour < end else {}


SLOWER = {"main;orders;validate": 40}


def second_release(first):
    return lambda hour: "2" if hour >= first else "1"


def assert_link_shows_summary(db):
    """The link's two sides, merged as the explorer does, have the summary's figures."""
    [(link, summary, *figures)] = watch(db, "link, summary, before, after")
    parameters = {key: value for key, [value] in parse_qs(link[1:]).items()}
    shares = [db.value(
        """SELECT total_share FROM profile_top(prod.merged(%s, 'cpu', tstzrange(%s, %s)))
           WHERE name = %s""", parameters["service"],
        *map(datetime.fromisoformat, parameters[side].split("/")), parameters["function"])
        for side in ("before.time", "select")]
    assert figures == pytest.approx(shares, rel=1e-5)
    assert re.findall(r"[\d.]+%", summary) == [f"{share:.1%}" for share in shares]


def test_a_step_is_found_once_and_resolves(store):
    change = during(72, 96, SLOWER)
    load(store, range(78), change, "a&b é", second_release(72))
    store.execute("CALL profile_maintain('prod')")
    [(name, since, release, before, after, link)] = watch(
        store, "name, since, release, before, after, link")
    assert (name, since, release) == ("validate", at(72), "2")
    assert (before, after) == pytest.approx((0.02, 0.04), rel=0.15)
    assert parse_qs(link[1:])["service"] == ["a&b é"]
    assert parse_qs(link[1:])["select"] == ["2024-03-07T00:00:00Z/2024-03-07T05:00:00Z"]
    for hours in range(78, 80), range(80, 96):
        load(store, hours, change, "a&b é", lambda hour: "2")
        assert watch(store) == [("validate", "open")]
    load(store, range(96, 102), change, "a&b é", lambda hour: "3")
    assert watch(store) == [("validate", "resolved")]


def test_the_link_opens_what_the_summary_states(store):
    """The function has a daily cycle, so other hours would have other figures."""
    change = during(72, 200, {"main;search;tokenize": 180})
    for hours in range(78), range(78, 85), range(85, 110):
        load(store, hours, change)
        assert_link_shows_summary(store)


@pytest.mark.parametrize("edit, name", [
    ({"main;orders;validate;scan": 0, "main;orders;validate;check": 40}, "check"),
    ({"main;orders;validate;scan": 0, "main;orders;validate": 41}, "validate"),
], ids=["renamed", "inlined"])
def test_a_finding_follows_its_function(store, edit, name):
    def change(hour):
        return {"main;orders;validate": 1, "main;orders;validate;scan": 40 if hour >= 50 else 20,
                **(edit if hour >= 70 else {})}

    load(store, range(60), change)
    assert watch(store) == [("scan", "open")]
    load(store, range(60, 130), change, release=second_release(70))
    assert watch(store) == [(name, "open")]


def test_late_profiles_are_tested(store):
    change = during(60, 99, SLOWER)
    load(store, [*range(58), 99], change)
    assert watch(store) == []
    load(store, range(58, 99), change)
    assert watch(store, "name, since") == [("validate", at(60))]
    load(store, range(50, 99), change)
    assert watch(store, "name, since") == [("validate", at(60))]


@pytest.mark.parametrize("release, expected", [(80, [("all", "2", at(80))]), (70, [])])
def test_everything_is_slower_only_at_a_release(store, release, expected):
    twice = {stack: 2 * weight for stack, weight in BASE.items()}
    load(store, range(90), during(80, 120, twice), release=second_release(release))
    assert watch(store, "name, release, since") == expected
    for summary, link in watch(store, "summary, link"):
        assert re.fullmatch(r"all rose from [\d,]+ samples to [\d,]+ samples "
                            "of samples per profile in release 2", summary)
        assert "scale=profiles" in link and "function" not in link
    load(store, range(90, 150), during(80, 120, twice), release=second_release(release))
    assert watch(store) == [("all", "resolved")] * len(expected)


@pytest.mark.parametrize("weights, name", [
    ({"main;orders;regexp.Compile;regexp.parse": 40}, "orders"),
    ({"main;render;fmt.Sprint": 80, "main;render;fmt.Sprint;fmt.pad": 40}, "render"),
    ({"main;render;fmt.Sprint;fmt.pad": 50}, "fmt.pad"),
], ids=["new call", "more calls", "within"])
def test_the_application_answers_for_its_calls_of_a_library(store, weights, name):
    usual = {"main;render;fmt.Sprint": 40, "main;render;fmt.Sprint;fmt.pad": 20}
    load(store, range(70), lambda hour: usual | (weights if hour >= 60 else {}))
    assert watch(store) == [(name, "open")]


def load_three(db):
    for service in "abc":
        load(db, range(60), during(50, 99, SLOWER), service)


def test_a_service_that_fails_stops_no_other(store):
    load_three(store)
    on_write(store, "watched", "RAISE disk_full", "NEW.service = 'b'")
    with pytest.raises(psycopg.errors.DiskFull, match="Of 1 that failed.*'b'"):
        watch(store)
    assert store.rows("SELECT service FROM prod.findings ORDER BY id") == [("a",), ("c",)]
    store.execute("DROP TRIGGER fail ON prod.watched")
    assert watch(store, "service") == [("a",), ("c",), ("b",)]


def test_a_killed_watch_loses_and_repeats_nothing(store):
    load_three(store)
    on_write(store, "watched", "PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60)",
             "NEW.service = 'b'")
    with another(store) as victim, pytest.raises(psycopg.OperationalError):
        watch(victim)
    assert store.rows("SELECT service FROM prod.findings") == [("a",)]
    store.execute("DROP TRIGGER fail ON prod.watched")
    assert watch(store, "service") == [("a",), ("b",), ("c",)]


def test_two_watches_take_turns(store):
    """Both have listed all services before either may finish one."""
    load_three(store)
    with another(store) as one, another(store) as two, ThreadPoolExecutor(2) as pool:
        with store.transaction():
            store.execute("LOCK prod.watched IN SHARE MODE")
            calls = [pool.submit(watch, db, "service") for db in (one, two)]
            eventually(lambda: store.value("""SELECT count(*) = 2 FROM pg_locks WHERE NOT granted
                                              AND relation = 'prod.watched'::regclass"""))
        assert [call.result() for call in calls] == [[("a",), ("b",), ("c",)]] * 2


def test_findings_expire_once_they_have_long_ended(store):
    store.execute("""
        INSERT INTO prod.watch_findings (service, kind, metric, name, since, before, after, shape,
                                         unit, link, found_at, until, after_time)
        SELECT 'shop', 'cpu', 'cpu', name, '2020-01-01', 1, 2, 'step', 'share', '', now() - found,
               now() - ended, tstzrange('2020-01-01', now() - seen)
        FROM (VALUES ('old', '1 year'::interval, '92 days'::interval, '92 days'::interval),
                     ('silent', '1 year', NULL, '92 days'),
                     ('recent', '1 year', '88 days', '92 days'),
                     ('lasting', '1 year', NULL, '1 hour'),
                     ('from an archive', '1 day', '1 year', '1 year'))
             AS findings (name, found, ended, seen)""")
    maintain(store)
    assert watch(store, "name") == [("recent",), ("lasting",), ("from an archive",)]


def test_a_muted_finding_stays_muted(store):
    load(store, range(60), during(50, 99, SLOWER))
    assert watch(store, "name, since, shape") == [("validate", at(50), "step")]
    store.execute("UPDATE prod.findings SET state = 'muted'")
    load(store, range(60, 80), during(50, 99, SLOWER))
    assert watch(store) == [("validate", "muted")]
    store.execute("CALL profile_forget('prod', 'shop')")
    assert watch(store) == []


@pytest.mark.parametrize("weights, names", [
    ({"main;orders;price": 200, "main;orders;price;round": 100}, ["price"]),
    ({"main;render;audit": 30}, ["audit"]),
    ({"main;orders;validate": 60, "main;render;escape": 150}, ["escape", "validate"]),
    ({"main;orders;validate": 0, "main;orders;check": 50}, ["check"]),
    ({"main;orders;validate": 0, "main;orders;check": 20}, []),
    ({"main;render": 60, "main;render;helper": 60}, []),
    ({"main;render;escape": 0, "main;render;helper;escape": 100}, []),
    ({"main;render;escape": 0, "main;render": 220}, []),
    ({"main;render;escape": 150, "main;render": 70}, []),
    ({"main;search;fetch;decode": 0, "main;search;get;decode": 150}, []),
    ({"main;search;fetch;decode": 0, "main;search;get;decode": 220}, ["decode"]),
    ({"main;search;rank": 20}, []),
], ids=["loop", "new", "two", "renamed and slower", "renamed", "moved", "wrapped", "inlined",
        "moved to an old helper", "renamed caller", "slower under a renamed caller", "faster"])
def test_only_causes_are_named(store, weights, names):
    load(store, range(100), during(60, 100, weights), release=lambda hour: str(hour // 60))
    assert sorted(name for name, in watch(store, "name")) == names


def test_closures_may_be_renumbered(store):
    def closures(hour):
        first = 1 if hour < 60 else 2
        return {f"main;main.run.func{first}": 90, f"main;main.run.func{first + 1}": 10}

    load(store, range(100), closures, release=second_release(60))
    assert watch(store) == []


def test_a_renaming_may_be_rolled_out_in_stages(store):
    def stages(hour):
        renamed = {0: 0, 1: 10, 2: 50}.get(max(hour - 50, 0) // 8, 100)
        return {"main;render;escape": 100 - renamed, "main;render;quote": renamed}

    load(store, range(110), stages, release=second_release(58))
    assert watch(store) == []


def test_a_step_is_found_where_only_days_are_kept(store):
    load(store, range(0, 20 * 24, 6), during(12 * 24, 20 * 24, SLOWER))
    store.execute("UPDATE prod.settings SET keep_late = '0', keep_daily = '1000 years'")
    maintain(store)
    assert store.rows("SELECT DISTINCT period FROM prod.rollups") == [("day",)]
    assert watch(store, "name, since") == [("validate", at(12 * 24))]


def load_plain(db, hours, rows, stacks):
    """Rows without noise.  The second release, at the middle hour, doubles the first stack."""
    (slow, weight), *others = stacks.items()
    middle = hours[len(hours) // 2]
    db.cursor().executemany(
        """INSERT INTO prod.profiles (at, service, tags, p)
           VALUES (%s, 'shop', jsonb_build_object('release', %s::text), profile_parse(%s::text))""",
        [(at(hour + row / rows), second_release(middle)(hour), "".join(
            f"{stack} {count}\n"
            for stack, count in [(slow, weight * (1 + (hour >= middle))), *others]))
         for hour in hours for row in range(rows)])
    return at(middle)


@pytest.mark.parametrize("hours, rows, stacks", [
    (range(24), 4, {"main;handle;parse": 100, "main;handle;query": 600, "main;idle": 300}),
    (range(72), 1, {"main;handle;parse": 10, "main;handle;query": 90}),
    (range(72), 2, {"main;handle;parse": 400, "main;handle;query": 300, "main;idle": 300}),
    (range(72), 2, {"main;handle;parse": 700, "main;idle": 300}),
    (range(72), 2, {"main;handle;parse": 100, "main;handle;parse;scan": 500, "main;idle": 900}),
    (range(0, 240, 6), 1, {"main;handle;parse": 100, "main;handle;query": 900}),
    (range(0, 480, 24), 1, {"main;handle;parse": 100, "main;handle;query": 900}),
], ids=["one day", "few samples", "large", "most", "own code", "four rows a day", "one row a day"])
def test_a_function_doubles_in_a_plain_service(store, hours, rows, stacks):
    since = load_plain(store, hours, rows, stacks)
    assert watch(store, "name, since, release, shape") == [("parse", since, "2", "step")]
    assert watch(store) == [("parse", "open")]


def test_own_code_is_named_as_a_nightly_job_ends(store):
    """Its callee falls in the same hour, but was not inlined."""
    def change(hour):
        job = 2 if 2 <= hour % 24 < 8 else 1
        return {"main;export": 4 * job, "main;export;write": 7 * job + 20 * (hour >= 80),
                "main;backup;write;flush": 10 * job}

    load(store, range(86), change, release=second_release(76))
    assert watch(store, "name, since") == [("write", at(80))]


def test_a_creep_is_not_left_with_a_caller_that_has_little_else(store):
    load(store, range(220), lambda hour: {
        "main;sync": 1, "main;sync;copy": 20 + max(hour - 60, 0) / 2})
    assert watch(store, "name, shape") == [("copy", "creep")]


def test_a_spike_is_no_finding(store):
    load(store, range(64), during(60, 64, {"gc": 400}), release=second_release(60))
    assert watch(store) == []
    load(store, range(64, 90), lambda hour: {}, release=second_release(60))
    assert watch(store) == []


@pytest.mark.parametrize("hours", [6, 24])
def test_a_creep_is_one_finding(store, hours):
    load(store, range(11 * hours),
         lambda hour: {"main;orders;validate": 20 * 1.15**(hour // hours)},
         release=lambda hour: str(hour // hours))
    assert watch(store, "name, state, shape") == [("validate", "open", "creep")]


@pytest.mark.parametrize("megabytes, expected", [
    (lambda hour: 10 + 2 * hour, [("remember", "growth", "bytes")]),
    (lambda hour: 10 + 5 * min(hour, 12), []),
    (lambda hour: 30 + 10 * numpy.sin(hour * numpy.pi / 12), []),
], ids=["leak", "cache", "cycle"])
def test_memory_that_grows(store, megabytes, expected):
    store.cursor().executemany(
        """INSERT INTO prod.profiles (at, service, kind, p)
           SELECT %s, 'shop', kind, p
           FROM profile_by_kind(profile_parse(%s::text), '{"units": "inuse_space"}')""",
        [(at(hour), f"main;serve;remember {megabytes(hour) * 1e6:.0f}\nmain;load 50000000")
         for hour in range(80)])
    assert watch(store, "name, shape, unit") == expected
    for summary, in watch(store, "summary"):
        assert re.fullmatch(r"remember rose from [\d.]+ MB to 167 MB of inuse_space", summary)
