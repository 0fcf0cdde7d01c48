"""The functions through which pgprofile adds files to a store.

They split most profiles before they first encode them.  The rows must be those that
profile_by_kind() makes of the encoded profile.
"""

import json

import pytest
from psycopg import errors

from database import STORE, connect, temporary_database
from paths import FIXTURES
from pprof_files import Pprof

FORMATS = "chrome_trace cpuprofile envelope firefox folded jfr kinds otlp perf pprof".split()
FILES = sorted(path for name in FORMATS for path in (FIXTURES / name).iterdir()
               if path.suffix != ".java")

# A rate of 7 Hz makes weights that have to be rounded.
STATED = [
    (None, None),
    (None, {"name": "cpu", "sample_rate": 7, "duration": 10}),
    (None, {"name": "inuse_space", "units": "bytes", "aggregation": "average"}),
    ("mine", {"kind": "overridden"}),
]

ADD_FILE = """SELECT stored FROM profile_store_add_file(
                  'prod', %s, NULL, 'a', %s, NULL, now(), NULL, NULL, %s, NULL)"""


@pytest.fixture(scope="module")
def database():
    with temporary_database(setup=STORE) as name, connect(dbname=name) as connection:
        yield connection


@pytest.fixture
def store(database):
    with database.transaction(force_rollback=True):
        yield database


def assert_same_rows(store, file):
    for kind, stated in STATED:
        with store.transaction(force_rollback=True):
            expected = store.rows(
                """SELECT k.kind, profile_send(k.p), coalesce((profile_info(f.p)).started_at, now())
                   FROM profile_parse_all(%s) AS f (p), profile_by_kind(f.p, %s) AS k""",
                file, json.dumps((stated or {}) | {"kind": kind}))
            stored = store.value(ADD_FILE, file, kind, stated and json.dumps(stated))
            rows = store.rows("SELECT kind, profile_send(p), at FROM prod.profiles ORDER BY id")
        assert [tuple(row) for row in rows] == [tuple(row) for row in expected]
        assert stored == len(rows) > 0


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_file_gives_the_rows_of_profile_by_kind(store, path):
    assert_same_rows(store, path.read_bytes())


@pytest.mark.parametrize("leaf", ["sync.(*Mutex).Unlock", "runtime.chanrecv1"])
def test_metrics_in_another_order_than_that_of_their_names(store, leaf):
    file = Pprof("delay/microseconds", "contentions/count").named(leaf, "main")
    assert_same_rows(store, bytes(file.sample([1, 2], [7, 3]).sample([2], [0, 1])))


def test_a_profile_too_large_to_be_split_early(store):
    assert_same_rows(store, "".join(f"a{n % 400};b{n // 400} 1\n" for n in range(110_000)).encode())


@pytest.mark.parametrize("metadata, tags", [
    ({}, {}),
    ({"release": 'é"\\', "environment": 7}, {"release": 'é"\\'}),
    ({"transaction": {"name": "a"}, "transactions": [{"name": "b"}]}, {"transaction": "a"}),
    ({"transaction": {"name": 1}, "transactions": [{"name": "b"}, {}]}, {"transaction": "b"}),
    ({"transaction": "a", "transactions": []}, {}),
    ({"transaction": None, "transactions": ["b"]}, {})])
def test_tags_of_a_sentry_profile_are_its_strings(store, metadata, tags):
    profile = {"frames": [{"function": "f"}], "stacks": [[0]],
               "samples": [{"stack_id": 0, "thread_id": "1", "elapsed_since_start_ns": 0}]}
    assert store.value("SELECT profile_store_add_sentry('prod', %s, NULL, NULL, NULL, NULL, now())",
                       json.dumps(metadata | {"profile": profile}).encode()) == 1
    assert store.rows("SELECT service, tags FROM prod.profiles") == [("unknown_service", tags)]


def test_metadata_that_the_encoding_lacks_does_not_hide_the_release(new_database):
    db = new_database("ENCODING 'LATIN1' LOCALE 'C'")
    profile = {"frames": [{"function": "f"}], "stacks": [[0]],
               "samples": [{"stack_id": 0, "thread_id": "1", "elapsed_since_start_ns": 0}]}
    for release, expected in ("é1", "é1"), (1, None):
        file = json.dumps({"note": "漢", "release": release, "profile": profile}).encode()
        assert db.value("SELECT profile_store_release(profile_parse(%s), '{}')", file) == expected


def test_a_session_outlives_the_extension(new_database):
    db = new_database(extension=False)
    for _ in range(2):
        db.execute(STORE)
        assert db.value(ADD_FILE, b"main 1\n", None, None) == 1
        db.execute("DROP SCHEMA prod CASCADE")
        with pytest.raises(errors.UndefinedTable):
            db.value(ADD_FILE, b"main 1\n", None, None)
        db.execute("DROP EXTENSION profile")
