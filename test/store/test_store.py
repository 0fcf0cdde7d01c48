"""A store's contract: what goes in, what its views and functions answer, and who may ask."""

import datetime
import json
import random
import re
import subprocess

import pytest
from psycopg import errors, sql

from database import connect
from demo_data import explain, load_profiles
from paths import FIXTURES, ROOT
from throwaway import Failure
from waiting import eventually
from store_data import (
    DIGEST, assert_right, create, fill, fresh_rows, insert, maintain, merged_is_right,
    move_extension, role_with, speedscope_metric, store)

__all__ = ["store"]

UTC = datetime.timezone.utc


def chunk(profiler_id, start, samples):
    """A Sentry chunk with a sample each second, from a list of (thread, function)."""
    return json.dumps({"version": "2", "profiler_id": profiler_id, "profile": {
        "frames": [{"function": name} for _, name in samples],
        "stacks": [[i] for i in range(len(samples))],
        "samples": [{"stack_id": i, "thread_id": thread, "timestamp": start + i}
                    for i, (thread, _) in enumerate(samples)]}})


def test_defaults(store):
    rows = store.rows(
        """INSERT INTO prod.profiles (id, service, p)
           VALUES (7, 'a', %s), (7, 'a', profile_parse('main 1'))
           RETURNING id, at, kind, tags, now()""", chunk("x", 1e9, [("1", "f")]))
    assert [row[:4] for row in rows] == [
        (1, datetime.datetime.fromtimestamp(1e9, UTC), "cpu", {}), (2, rows[1].now, "cpu", {})]
    assert store.rows("SELECT id, at, kind, tags FROM prod.profiles") == [r[:4] for r in rows]


@pytest.mark.parametrize("metric, kind, is_snapshot", [
    ("inuse_space", "heap", True), ("alloc_space", "heap", False), ("live_bytes", "heap", True),
    ("goroutine", "goroutines", True), ("delay", "mutex", False), ("lock_time", "mutex", False),
    ("park_time", "block", False), ("wall_samples", "wall", False), ("cycles", "cpu", False)])
def test_kind_comes_from_the_metric(db, metric, kind, is_snapshot):
    assert db.rows("SELECT profile_kind(profile_parse(%s)), profile_is_snapshot('any', %s)",
                   speedscope_metric(metric), metric) == [(kind, is_snapshot)]


def test_bad_rows_are_refused(store):
    for values, error in [
            ("now(), NULL, '{}', 'a 1'", errors.NotNullViolation),
            ("now(), 'a', '{}', NULL", errors.NotNullViolation),
            ("now(), 'a', '[]', 'a 1'", errors.CheckViolation),
            ("'infinity', 'a', '{}', 'a 1'", errors.CheckViolation),
            ("now(), repeat('a', 1025), '{}', 'a 1'", errors.CheckViolation)]:
        with pytest.raises(error):
            store.execute(f"""INSERT INTO prod.profiles (at, service, tags, p)
                              SELECT at::timestamptz, service, tags::jsonb, profile_parse(p)
                              FROM (VALUES ({values})) AS row (at, service, tags, p)""")
    assert store.rows("TABLE prod.profiles") == []


def test_metadata_that_the_encoding_lacks_is_stored(new_database):
    db = create(new_database("ENCODING 'LATIN1' LOCALE 'C'"))
    document = chunk("x", 1e9, [("1", "f")]).replace("{", '{"release": "\\u4e16", ', 1)
    insert(db, "VALUES (NULL, 'shop', 'cpu', NULL, %s::profile)", [document])
    with pytest.raises(errors.UntranslatableCharacter):
        db.execute("SELECT profile_meta(p) FROM plain")
    maintain(db)
    assert_right(db)


def test_only_a_string_names_a_profiler(store):
    for profiler_id in ("x" * 300, [1], 7, None, 'é"'):
        document = chunk(profiler_id, 1e9, [("1", "f")]).replace("{", '{"event_id": "e", ', 1)
        insert(store, "VALUES (NULL, 'shop', 'cpu', NULL, %s::profile)", [document])
    assert store.rows("SELECT profiler_id FROM prod.raw ORDER BY id") == [
        ("x" * 256,), (None,), (None,), ("e",), ('é"',)]


@pytest.mark.parametrize("encoding, expected", [
    ("UTF8", ["", "a\ufffdb", "\ufffd", "世", "😀" * 256, "deep"]),
    ("LATIN1", ["", None, None, None, None, "deep"])])
def test_no_profiler_id_keeps_a_row_out(new_database, encoding, expected):
    db = create(new_database(f"ENCODING '{encoding}' LOCALE 'C'"))
    documents = [chunk(profiler_id, 1e9, [("1", "f")])
                 for profiler_id in ("", "a\0b", "\ud800", "世", "😀" * 70000, "deep")]
    documents[-1] = documents[-1].replace("{", '{"a": ' + "[" * 2047 + "]" * 2047 + ", ", 1)
    for document in documents:
        insert(db, "VALUES (NULL, 'shop', 'cpu', NULL, %s::profile)", [document])
    assert db.value("SELECT array_agg(profiler_id ORDER BY id) FROM prod.raw") == expected


def test_copy(store):
    with store.cursor().copy("COPY prod.profiles (service, tags, p) FROM STDIN") as copy:
        copy.write_row(("shop", '{"a": 1}', chunk("x", 1e9, [("1", "f"), ("1", "g")])))
    assert store.rows("SELECT tags, profile_total(p) FROM prod.profiles") == [({"a": 1}, 2)]


def test_every_format_comes_back_whole(store):
    load_profiles(store)
    insert(store, "SELECT NULL, 'shop', 'cpu', NULL, p FROM source WHERE id % 10 = 0")
    store.execute("CREATE CAST (bytea AS profile) WITHOUT FUNCTION")
    for path in sorted((FIXTURES / "format1").glob("*.bin")):
        insert(store, """SELECT NULL, %s, 'cpu', NULL, p FROM CAST(%s::bytea AS profile) AS p
                         WHERE NOT EXISTS (SELECT FROM profile_stacks(p) WHERE weight < 0)""",
               [path.stem, path.read_bytes()])
    maintain(store)
    assert fresh_rows(store) == 0
    assert store.value("""SELECT bool_and(a.p = b.p AND profile_info(a.p) = profile_info(b.p)
                                          IS NOT FALSE)
                          FROM prod.profiles a JOIN plain b USING (id)""")


@pytest.mark.parametrize("name", ['My "Store"; --%s', "select", "é", "123"])
def test_any_name(store, name):
    store.execute("SELECT profile_create_store(%s)", [name])
    schema = sql.Identifier(name).as_string(store)
    store.execute(f"INSERT INTO {schema}.profiles (service, p) VALUES ('a', profile_parse('f 3'))")
    store.execute("CALL profile_maintain(%s)", [name])
    assert store.value(f"SELECT profile_total({schema}.merged('a', 'cpu'))") == 3


def test_what_cannot_be_a_store(store):
    store.execute("CREATE SCHEMA open; GRANT CREATE ON SCHEMA open TO PUBLIC")
    for name, error in [("prod", errors.DuplicateSchema), ("public", errors.DuplicateSchema),
                        ("open", errors.InsufficientPrivilege), ("", errors.InvalidName),
                        ("$user", errors.InvalidName), ("x" * 64, errors.InvalidName)]:
        with pytest.raises(error):
            store.execute("SELECT profile_create_store(%s)", [name])
    for name in ("absent", "public"):
        with pytest.raises(errors.InvalidSchemaName, match=f'store "{name}" does not exist'):
            store.execute("CALL profile_maintain(%s)", [name])
    store.execute("UPDATE prod.settings SET version = 3")
    with pytest.raises(errors.FeatureNotSupported, match="version 3"):
        maintain(store)


def test_no_other_role_may_create_in_a_store(store):
    with role_with(store) as other:
        role = other.value("SELECT user")
        for opening in (
                f"ALTER DEFAULT PRIVILEGES GRANT CREATE ON SCHEMAS TO {role}",
                f"CREATE SCHEMA s AUTHORIZATION {role}; REVOKE ALL ON SCHEMA s FROM {role}"):
            with pytest.raises(errors.InsufficientPrivilege, match="other roles"):
                store.execute(f"{opening}; SELECT profile_create_store('s')")


def test_merged_equals_the_merge_of_the_rows(store):
    midnight = datetime.datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    edges = [midnight + datetime.timedelta(hours=hours, microseconds=tick)
             for hours in (-72, -48, -47, -46.5, -24, -1) for tick in (-1, 0, 1)]
    insert(store, """SELECT at, 'shop', 'cpu', '{"release": "1"}', profile_agg(ARRAY[at::text])
                     FROM unnest(%s::timestamptz[]) AS at GROUP BY at""", [edges])
    fill(store, 200)
    maintain(store)
    # Rollups that keep other tags apart, and then rows that are in none yet.
    store.execute("UPDATE prod.settings SET rollup_tags = '{host,release}'")
    fill(store, 100, first=150)
    maintain(store)
    fill(store, 30, step="2 hours")

    rng = random.Random(0)
    for _ in range(100):
        low, high = sorted(rng.choices(edges, k=2))
        during = (rng.choice("[(") + rng.choice([str(low)] * 5 + ["", "-infinity"]) + ","
                  + rng.choice([str(high)] * 5 + ["", "infinity"]) + rng.choice(")]"))
        tags = rng.choice(["{}", "{}", '{"release": "1"}', '{"host": "h2", "release": "2"}'])
        assert merged_is_right(store, during, tags, rng.choice(["shop", None])), (during, tags)
    with pytest.raises(errors.InvalidParameterValue):
        store.execute("SELECT prod.merged('shop', 'cpu', tags => '[]')")


def test_merged_reads_rows_only_at_the_edges(store):
    fill(store, 400)
    maintain(store)
    during = store.value("SELECT tstzrange(now() - interval '100 hours', now())::text")
    # Behind the store's back, so that the rollups stay.
    store.execute("""DELETE FROM prod.raw_thin WHERE at BETWEEN now() - interval '98 hours'
                                                            AND now() - interval '2 hours'""")
    assert merged_is_right(store, during, '{"release": "1"}')
    assert not merged_is_right(store, during, '{"host": "h1"}')


def test_delete_changes_the_rollups(store):
    fill(store, 200)
    maintain(store)
    fill(store, 20)
    doomed = "WHERE id % 3 = 0 OR service = 'mail' RETURNING id, profile_hash(p)"
    assert sorted(store.rows(f"DELETE FROM prod.profiles {doomed}")) == sorted(
        store.rows(f"DELETE FROM plain {doomed}"))
    assert_right(store)
    assert store.rows("SELECT DISTINCT service FROM prod.services") == [("shop",)]

    left = store.value("SELECT count(*) FROM plain")
    assert store.execute("DELETE FROM prod.profiles").rowcount == left
    maintain(store)
    assert store.rows("SELECT FROM prod.symbols UNION ALL SELECT FROM prod.sums") == []


def test_conditions_use_partitions_and_indexes(store):
    fill(store, 100, step="1 hour")
    maintain(store)
    store.execute("SET enable_seqscan = off")
    day = datetime.datetime.now(UTC).date() - datetime.timedelta(days=2)
    query = "SELECT profile_merge(p) FROM prod.profiles WHERE "
    plan = explain(store, query + f"at BETWEEN '{day} 01:00Z' AND '{day} 02:00Z'")
    assert set(re.findall(r"on prod\.(raw_\w+)", plan)) == {"raw_fresh", f"raw_{day:%Y%m%d}"}
    for condition in ("service = 'shop'", """tags @> '{"host": "h1"}'"""):
        plan = explain(store, query + condition)
        assert "Seq Scan" not in plan and "Filter" not in plan.replace("One-Time Filter", "")


def test_bi_views_sum_time_and_average_snapshots(store):
    # Hours with different numbers of snapshots: the mean of their means would be 3500.
    for at, weight in [("10:10", 1000), ("11:10", 2000), ("11:20", 10000)]:
        for kind in ("cpu", "goroutines"):
            insert(store, "VALUES (%s::timestamptz, 'shop', %s, NULL, profile_parse(%s))",
                   [f"2024-05-01 {at}Z", kind, f"main;cache {weight}"])
    insert(store, "SELECT '2024-05-01Z', 'shop', 'heap', NULL, profile_parse(%s) FROM (VALUES "
           "(1), (2)) AS twice", [speedscope_metric("inuse_space")])
    for _ in ("fresh", "compacted"):
        assert store.rows("""SELECT kind, name, self, total, self_share FROM prod.hot_functions
                             WHERE name <> 'main' ORDER BY kind""") == [
            ("cpu", "cache", 13000, 13000, 1), ("goroutines", "cache", 13000 / 3, 13000 / 3, 1),
            ("heap", "f", 1, 1, 1)]
        assert store.rows("""SELECT kind, extract(hour FROM hour AT TIME ZONE 'UTC'), self, total
                             FROM prod.function_history WHERE name = 'main' ORDER BY 1, 2""") == [
            ("cpu", 10, 0, 1000), ("cpu", 11, 0, 12000),
            ("goroutines", 10, 0, 1000), ("goroutines", 11, 0, 6000)]
        assert store.rows("""SELECT kind, profiles, (last_seen - first_seen)::text
                             FROM prod.services ORDER BY 1""") == [
            ("cpu", 3, "01:10:00"), ("goroutines", 3, "01:10:00"), ("heap", 2, "00:00:00")]
        maintain(store)
    assert store.value("""SELECT array_agg(DISTINCT data_type::text) FROM information_schema.columns
                          WHERE table_name IN ('services', 'hot_functions', 'function_history')
                       """) == ["bigint", "boolean", "double precision", "text",
                                "timestamp with time zone"]


def test_a_mean_is_over_the_profiles_that_have_the_metric(store):
    for metric, weight in [("inuse_space", 100), ("alloc_space", 7), ("inuse_space", 300)]:
        insert(store, "VALUES ('2024-05-01 10:30Z', 'shop', NULL, NULL, profile_parse(%s))",
               [speedscope_metric(metric, weight)])
    for _ in ("fresh", "compacted"):
        for view in ("hot_functions", "function_history"):
            assert store.rows(f"SELECT kind, metric, self FROM prod.{view} ORDER BY metric") == [
                ("heap", "alloc_space", 7), ("heap", "inuse_space", 200)]
        for during in (None, "[2024-05-01 10:29Z, 2024-05-01 10:31Z]"):
            assert store.rows("""SELECT profile_total(p), (profile_info(p)).profiles
                                 FROM prod.merged('shop', 'heap', %s, metric => 'inuse_space') AS p
                              """, during) == [(400, 2)]
        maintain(store)


def test_spans_lead_to_their_samples(store):
    # Second n of profiler x runs the function n, on thread 1 if n is even.
    for profiler_id, first in (("x", 0), ("x", 10), ("y", 0)):
        samples = [(str(1 + n % 2), f"{profiler_id}{n}") for n in range(first, first + 10)]
        insert(store, "VALUES (NULL, 'shop', 'cpu', NULL, %s::profile)",
               [chunk(profiler_id, 1e9 + first, samples)])
    store.execute("""
        INSERT INTO prod.spans (service, trace_id, span_id, name, at, duration, profiler_id,
                                thread_id)
        SELECT service, trace_id, 's', name, to_timestamp(1e9 + start), seconds * interval '1 s',
               profiler_id, thread_id
        FROM (VALUES ('shop', 'across chunks', '/cart', 7.5, 5, 'x', '1'),
                     ('shop', 'overlapping', '/cart', 11.5, 3, 'x', '1'),
                     ('shop', 'all threads', '/cart', 13.5, 2, 'x', NULL),
                     ('shop', 'elsewhere', '/pay', 0.5, 3, 'y', '2'),
                     ('shop', 'not profiled', '/pay', 0, 20, NULL, NULL),
                     ('mail', 'another service', '/pay', 0, 20, 'x', NULL)
             ) AS spans (service, trace_id, name, start, seconds, profiler_id, thread_id)""")

    def samples(arguments):
        return store.value(f"""
            SELECT string_agg(stack[1], ' ' ORDER BY sampled_at)
            FROM prod.traced({arguments}), profile_samples(p)""")

    for _ in ("fresh", "compacted"):
        assert samples("'shop', trace_id => 'across chunks'") == "x8 x10 x12"
        assert samples("'shop', '/cart'") == "x8 x10 x12 x14 x15"
        assert samples("NULL, '/pay'") == "y1 y3"
        assert samples("'shop', during => tstzrange(to_timestamp(1e9 + 13), NULL)") == "x14 x15"
        maintain(store)


def test_a_request_is_stored_once(store):
    page = (ROOT / "docs/guide/store.md").read_text()
    [statement] = re.findall(r"(?s)WITH first_time.*?;\n", page)
    assert [store.execute(statement).rowcount for _ in range(2)] == [1, 0]
    maintain(store)
    assert store.execute(statement).rowcount == 0
    store.execute("UPDATE prod.requests SET arrived_at = now() - interval '25 hours'")
    maintain(store)
    assert store.rows("TABLE prod.requests") == []


def test_privileges_on_the_view_suffice_and_give_no_more(store):
    fill(store, 10)
    maintain(store)
    with role_with(store, "USAGE ON SCHEMA prod", "ALL ON plain", "SELECT ON prod.rollups",
                   "SELECT, INSERT, DELETE ON prod.profiles") as writer:
        fill(writer, 10)
        writer.execute("DELETE FROM prod.profiles WHERE id < 5; DELETE FROM plain WHERE id < 5")
        assert_right(writer)
        for statement in ["TABLE prod.raw", "CALL profile_maintain('prod')",
                          "SELECT profile_store_step('prod', 'SELECT 1')",
                          "SELECT profile_store_recount('prod', 'shop', 'cpu', now())"]:
            with pytest.raises(errors.InsufficientPrivilege):
                writer.execute(statement)

    # The triggers run as the store's owner, so they must not serve another role's relations.
    with role_with(store, "USAGE ON SCHEMA prod", "EXECUTE ON FUNCTION prod.after_change") as other:
        other.execute("""CREATE TEMP VIEW v AS TABLE prod.profiles; CREATE TEMP TABLE t ();
                         CREATE TRIGGER t INSTEAD OF INSERT ON v
                         FOR EACH ROW EXECUTE FUNCTION profile_store_insert();
                         CREATE TRIGGER t AFTER DELETE ON t EXECUTE FUNCTION prod.after_change()""")
        with pytest.raises(errors.UndefinedTable, match="pg_temp.*raw"):
            other.execute("INSERT INTO v (service, p) VALUES ('a', profile_parse('f 1'))")
        with pytest.raises(errors.InsufficientPrivilege, match="same owner"):
            other.execute("DELETE FROM t")


@pytest.mark.parametrize("columns", [
    "1 AS id", "1::bigint AS id, now(), '' AS a, '' AS b, '{}'::jsonb, ''::bytea"])
def test_the_insert_trigger_refuses_another_view(store, columns):
    store.execute(f"""CREATE VIEW v AS SELECT {columns};
                      CREATE TRIGGER t INSTEAD OF INSERT ON v
                      FOR EACH ROW EXECUTE FUNCTION profile_store_insert()""")
    with pytest.raises(errors.TriggerProtocolViolated):
        store.execute("INSERT INTO v (id) VALUES (1)")


def test_an_ordinary_role_owns_a_store_that_a_superuser_may_maintain(store):
    db = store
    db.execute("DROP SCHEMA prod CASCADE; DROP TABLE plain")
    with role_with(db, "CREATE ON SCHEMA public") as owner:
        db.execute(f"CREATE SCHEMA prod AUTHORIZATION {owner.value('SELECT user')}")
        owner.execute("SELECT profile_create_store('prod')")
        owner.execute("CREATE TABLE plain AS TABLE prod.profiles")
        fill(owner, 5, step="1 day")
        maintain(db)
        assert_right(owner)
        owner.execute("UPDATE prod.settings SET keep_raw = '0', keep_late = '0'")
        maintain(owner)
        assert owner.value("SELECT count(*) FROM prod.profiles") == 1


def assert_still_works(db):
    assert_right(db)
    fill(db, 20, step="5 hours")
    db.execute("DELETE FROM prod.profiles WHERE id = 3; DELETE FROM plain WHERE id = 3")
    maintain(db)
    assert fresh_rows(db) == 0
    assert_right(db)


def test_dump_and_restore(store, new_database, tmp_path):
    fill(store, 60, step="13 hours")
    maintain(store)
    fill(store, 10)
    copy = new_database(extension=False)
    subprocess.run(["pg_dump", "-Fc", "-f", tmp_path / "dump", store.info.dbname], check=True)
    subprocess.run(["pg_restore", "-ej2", "-d", copy.info.dbname, tmp_path / "dump"], check=True)
    assert_still_works(copy)


def test_every_table_has_a_primary_key(store):
    """Otherwise a publication of all tables would make its deletes fail."""
    assert store.rows("""
        SELECT relname FROM pg_class WHERE relnamespace = 'prod'::regnamespace AND relkind = 'r'
        AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary)
        """) == []


@pytest.mark.slow
def test_a_subscriber_takes_the_arrivals_and_maintains_them_itself(new_server, store):
    server = new_server({"wal_level": "logical"})
    [publish] = re.findall(r"CREATE PUBLICATION.*", (ROOT / "docs/guide/store.md").read_text())
    with connect(server.dsn) as publisher:
        create(publisher).execute(publish)
        # Every table has a replica identity, so this stops no update or delete.
        publisher.execute("CREATE PUBLICATION everything FOR ALL TABLES")
        publisher.execute("ALTER TABLE plain REPLICA IDENTITY FULL")
        fill(publisher, 5)
        store.execute(f"CREATE SUBSCRIPTION s CONNECTION '{server.dsn}' PUBLICATION arrivals")
        try:
            eventually(lambda: fresh_rows(store) == 5)
            for first in (5, 10):
                maintain(publisher)
                maintain(store)
                fill(publisher, 5, step="9 hours", first=first)
                eventually(lambda: fresh_rows(store) == 5)
        finally:
            store.execute("DROP SUBSCRIPTION s")
        store.execute("INSERT INTO plain TABLE prod.profiles")
        assert store.rows(DIGEST.format("plain")) == publisher.rows(DIGEST.format("plain"))
        assert_right(store)
        assert_still_works(publisher)


def test_the_store_and_the_extension_may_move(store):
    db = store
    db.execute("""DROP SCHEMA prod CASCADE; DROP TABLE plain; SELECT profile_create_store('old');
                  INSERT INTO old.profiles (service, p) VALUES ('shop', profile_parse('f 1'))""")
    db.execute("CALL profile_maintain('old')")
    db.execute("""CREATE TABLE plain AS TABLE old.profiles; ALTER SCHEMA old RENAME TO prod;
                  CREATE SCHEMA "The %s"; SET search_path = public, "The %s" """)
    move_extension(db, "The %s")
    assert_still_works(db)


@pytest.mark.parametrize("schema", ["it's", 'a"b', "a$sql$", "a\\b"])
def test_the_extension_stays_out_of_a_schema_that_it_cannot_name(db, schema):
    db.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(schema)))
    with pytest.raises(Failure, match="must not contain"):
        move_extension(db, schema)
    assert db.value("""SELECT extnamespace::regnamespace::text FROM pg_extension
                       WHERE extname = 'profile'""") == "public"
