"""Counters that run from the start of a process are stored as differences."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from database import connect
from pprof_files import Pprof
from serving import PUSH, database_closed, form, push_series

pytest_plugins = ["serving"]

START = 1_790_000_000
HEAP = ["alloc_objects/count", "alloc_space/bytes", "inuse_objects/count", "inuse_space/bytes"]


def heap(second, *allocated, duration=0):
    """Go's heap profile.  Each stack has allocated so many bytes, and has 1 in use."""
    file = Pprof(*HEAP).named(*(f"f{i}" for i in range(len(allocated))))
    for id, count in enumerate(allocated, 1):
        file.sample([id], [count, count, 1, 1])
    return bytes(file.add(9, (START + second) * 10**9).add(10, duration * 10**9))


def mutex(second, delay):
    file = Pprof("contentions/count", "delay/nanoseconds").named("sync.(*Mutex).Unlock")
    return bytes(file.sample([1], [delay, delay]).add(9, (START + second) * 10**9))


def ingest(server, name, *files, **arguments):
    for file in files:
        reply = server.ingest(name, file, **arguments)
        assert reply.status == 200, reply.text


def push(server, service, *files, labels={}, headers=None):
    for file in files:
        reply = server.post(PUSH, push_series(
            {"service_name": service, "__name__": "memory", **labels}, file), headers)
        assert reply.status == 200, reply.text


def gains(server, service, metric="alloc_space"):
    return [row.totals.get(metric, 0) for row in server.stored(service)]


def test_first_file_counts_in_full_and_levels_stay(server, service):
    ingest(server, service, heap(0, 1000), heap(15, 1100), heap(30, 1100, 5))
    assert [(row.kind, row.at - START, row.totals["alloc_space"], row.totals["inuse_space"])
            for row in server.stored(service)] == [
        ("heap", 0, 1000, 1), ("heap", 15, 100, 1), ("heap", 30, 5, 2)]


def test_first_pushed_heap_profile_is_a_baseline_but_a_restart_counts(server, service):
    push(server, service, heap(0, 1000), heap(15, 1100), heap(30, 40), heap(45, 70))
    assert gains(server, service) == [0, 100, 40, 30]


def test_one_stack_that_falls_shows_a_restart(server, service):
    ingest(server, service, heap(0, 10, 10), heap(15, 9, 500))
    assert gains(server, service) == [20, 509]


def test_late_snapshot_is_not_counted_twice(server, service):
    ingest(server, service, heap(0, 1000), heap(30, 1200), heap(15, 1100), heap(45, 1250))
    assert gains(server, service) == [1000, 200, 0, 50]
    assert gains(server, service, "inuse_space") == [1] * 4


@pytest.mark.parametrize("order", [1, -1])
def test_two_processes_in_one_series_add_up(server, service, order):
    for second, pair in enumerate([(1000, 50), (1010, 70), (1020, 90)]):
        ingest(server, service, *(heap(second, count) for count in pair[::order]))
    assert sum(gains(server, service)) == 1020 + 90


def test_tags_and_kinds_keep_series_apart(server, service):
    ingest(server, service + "{pod=a}", mutex(0, 10))
    ingest(server, service + "{pod=b}", mutex(1, 20))
    ingest(server, service + "{pod=a}", mutex(2, 30), kind="block")
    ingest(server, service + "{pod=a}", mutex(3, 40))
    assert gains(server, service, "delay") == [10, 20, 30, 30]


def test_too_many_processes_are_refused_with_the_remedy(server, service):
    ingest(server, service, *(heap(i, 100 - i) for i in range(32)))
    reply = server.ingest(service, heap(32, 1))
    assert reply.status == 422 and 'a tag of its own, such as "instance"' in reply.text
    ingest(server, service, heap(33, 105), heap(601, 1))
    assert gains(server, service)[32:] == [5, 1]


@pytest.mark.parametrize("labels, headers", [
    ({"__delta__": "false"}, {}),
    ({"otel.scope.name": "com.grafana.alloy/pyroscope.scrape"}, {}),
    ({}, {"User-Agent": "Alloy/v1.4.0 (linux; docker)"}),
    ({}, {"User-Agent": "GrafanaAgent/v0.40.0"})])
def test_pushed_differences_are_stored_whole(server, service, labels, headers):
    push(server, service, heap(0, 10), heap(15, 20), labels=labels, headers=headers)
    assert gains(server, service) == [10, 20]


@pytest.mark.parametrize("tags, arguments, config, duration, expected", [
    ("", {"spyName": "gospy"}, None, 0, 20),
    ("{__delta__=false}", {}, None, 0, 20),
    ("{otel.scope.name=com.grafana.pyroscope/godeltaprof}", {}, None, 0, 20),
    ("", {}, {"alloc_space": {"units": "bytes"}}, 0, 20),
    ("", {}, None, 15, 20),
    ("", {"spyName": "gospy"},
     {"alloc_space": {"cumulative": True}, "alloc_objects": {"cumulative": True}}, 0, 10),
    ("", {"from": START, "until": START + 15}, None, 0, 10)])
def test_ingest_subtracts_only_what_may_be_raw(
        server, service, tags, arguments, config, duration, expected):
    more = {"sample_type_config": json.dumps(config).encode()} if config else {}
    for file in heap(0, 10, duration=duration), heap(15, 20, duration=duration):
        assert server.ingest(service + tags, *form(profile=file, **more), **arguments).status == 200
    assert gains(server, service) == [10, expected]


@pytest.mark.parametrize("send", [ingest, push])
def test_more_in_use_than_allocated_shows_a_difference(server, service, send):
    """The second stack only holds memory from before.  The totals do not show that."""
    allocated = [*range(50, 5, -1), 60, 70]
    send(server, service, *(heap(second, count, 0) for second, count in enumerate(allocated)))
    assert gains(server, service) == allocated


def test_counters_that_are_stated_to_be_cumulative_are_always_subtracted(server, service):
    config = json.dumps({"alloc_space": {"cumulative": True}}).encode()
    for file in heap(0, 10, 0), heap(15, 25, 0):
        assert server.ingest(service, *form(profile=file, sample_type_config=config)).status == 200
    assert gains(server, service) == [10, 15]


def test_servers_share_a_series_through_outages_and_repeats(serve, tmp_path):
    first, second = serve("--spool", tmp_path / "spool"), serve()
    push(first, "a", heap(0, 1000))
    push(second, "a", heap(15, 1100), heap(15, 1100))
    second.stop()
    with database_closed(first):
        push(first, "a", heap(15, 1100), heap(30, 1130), heap(45, 1135))
    assert gains(first, "a") == [0, 100, 30, 5]


def test_concurrent_snapshots_count_once(server, service):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda i: ingest(server, service, heap(i, 1000 + i)), range(40)))
    assert sum(gains(server, service)) == 1039


def add(db, file, snapshots="files", service="a"):
    return db.value(
        """SELECT restarted FROM profile_store_add('prod', profile_parse(%s), %s, NULL, NULL, now(),
                                                   '{}', NULL, %s)""", file, service, snapshots)


def allocated(db):
    return db.value("""SELECT array_agg(coalesce(profile_total(p, 'alloc_space'), 0) ORDER BY id)
                       FROM prod.profiles""")


@pytest.fixture
def store(new_database):
    db = new_database()
    db.execute("SELECT profile_create_store('prod')")
    return db


def test_scraped_target_has_one_process_at_a_time(store):
    files = [heap(0, 100), heap(30, 10), heap(15, 120), heap(45, 60), heap(60, 110)]
    assert [add(store, file, "target") for file in files] == [False, True, False, False, False]
    assert allocated(store) == [0, 10, 0, 50, 50]


def test_series_expires_with_its_rows(store):
    add(store, heap(0, 1), service="old")
    store.execute("UPDATE prod.counter_series SET arrived_at = now() - interval '32 days'")
    add(store, heap(0, 1), service="new")
    store.execute("CALL profile_maintain('prod')")
    assert store.rows("SELECT service FROM prod.counter_series") == [("new",)]
    assert store.value("SELECT count(*) FROM prod.counter_snapshots") == 1


def test_insert_is_the_privilege_for_counters(store):
    role = f"role_{uuid.uuid4().hex}"
    store.execute(f"CREATE ROLE {role} LOGIN; GRANT USAGE ON SCHEMA prod TO {role}")
    try:
        with connect(f"dbname={store.info.dbname} user={role}") as writer:
            with pytest.raises(psycopg.errors.InsufficientPrivilege, match="view profiles"):
                writer.rows("""SELECT prod.counter_gain(profile_parse(%s), '{alloc_space}', 'a',
                                                        'heap', now(), '{}', 'files')""",
                            heap(0, 1))
            store.execute(f"GRANT INSERT ON prod.profiles TO {role}")
            add(writer, heap(0, 10))
            add(writer, heap(1, 15))
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                writer.rows("SELECT FROM prod.counter_snapshots")
    finally:
        store.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")
    assert allocated(store) == [10, 5]


@pytest.fixture
def old_store(new_database):
    """A store of version 1 that pg_monitor owns, and to which pg_signal_backend may write."""
    db = new_database(extension=False)
    db.execute("""CREATE EXTENSION profile VERSION '1.1';
                  CREATE SCHEMA prod AUTHORIZATION pg_monitor; SET ROLE pg_monitor;
                  SELECT profile_create_store('prod');
                  GRANT USAGE ON SCHEMA prod TO pg_signal_backend;
                  GRANT INSERT ON prod.profiles, prod.requests TO pg_signal_backend;
                  RESET ROLE; ALTER EXTENSION profile UPDATE""")
    return db


def test_store_that_is_not_upgraded_takes_differences(old_store):
    with old_store.transaction():
        add(old_store, heap(0, 10))
        assert old_store.value("SELECT current_user = session_user")
    add(old_store, heap(1, 15))
    assert old_store.value("SELECT version FROM prod.settings") == 1
    old_store.execute("SET ROLE pg_monitor")
    old_store.execute("CALL profile_maintain('prod')")
    add(old_store, heap(2, 22))
    assert allocated(old_store) == [10, 5, 7]


def test_mere_writer_is_told_to_have_the_store_upgraded(old_store):
    item = "SELECT profile_store_add_item('prod', 'x', 'event', 'a', now(), NULL)"
    writes = [lambda: add(old_store, heap(0, 10)), lambda: old_store.execute(item)]
    old_store.execute("SET ROLE pg_signal_backend")
    for write in writes:
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="profile_maintain"):
            write()
    old_store.execute("RESET ROLE")
    old_store.execute("CALL profile_maintain('prod')")
    old_store.execute("SET ROLE pg_signal_backend")
    for write in writes:
        write()
    old_store.execute("RESET ROLE")
    assert allocated(old_store) == [10]
    assert old_store.value("SELECT count(*) FROM prod.other_items") == 1
