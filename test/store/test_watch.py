"""profile_watch on small services whose changes are planted, with seeded noise."""

from datetime import datetime, timedelta, timezone
from urllib.parse import parse_qs

import numpy
import pytest

from store_data import store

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


def test_a_step_is_found_once_and_resolves(store):
    change = during(72, 96, SLOWER)
    load(store, range(78), change, "a&b é", lambda hour: "2" if hour >= 72 else "1")
    store.execute("CALL profile_maintain('prod')")
    [(name, since, release, before, after, link)] = watch(
        store, "name, since, release, before, after, link")
    assert (name, since, release) == ("validate", at(72), "2")
    assert (before, after) == pytest.approx((0.02, 0.04), rel=0.15)
    assert parse_qs(link[1:])["service"] == ["a&b é"]
    assert parse_qs(link[1:])["select"] == ["2024-03-07T00:00:00Z/2024-03-07T04:00:00Z"]
    for hours in range(78, 80), range(80, 96):
        load(store, hours, change, "a&b é", lambda hour: "2")
        assert watch(store) == [("validate", "open")]
    load(store, range(96, 102), change, "a&b é", lambda hour: "3")
    assert watch(store) == [("validate", "resolved")]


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
    ({"main;search;rank": 20}, []),
    ({stack: 2 * weight for stack, weight in BASE.items()}, []),
], ids=["loop", "new", "two", "renamed and slower",
        "renamed", "moved", "wrapped", "faster", "load"])
def test_only_causes_are_named(store, weights, names):
    load(store, range(100), during(60, 100, weights), release=lambda hour: str(hour // 60))
    assert sorted(name for name, in watch(store, "name")) == names


def test_a_spike_is_no_finding(store):
    load(store, range(63), during(60, 63, {"gc": 400}))
    assert watch(store) == []
    load(store, range(63, 90), lambda hour: {})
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
