"""Function sums and folding: the views' answers, odd rows, and work that follows what is new."""

import json
import random

import pytest

from pprof_files import Pprof
from shared_data import FORMAT1
from store_data import assert_right, fill, fresh_rows, insert, maintain, store

__all__ = ["store"]

COLUMNS = """service, kind, metric, unit, is_default, is_snapshot, name, file, module, in_app,
             self, total, self_share, total_share"""

# What the manual says that the views hold, worked out from merges of the rows.
EXPECTED = """
    SELECT at, service, kind, metric, unit, is_default, is_snapshot, name, file, module, in_app,
           self / divisor AS self, total / divisor AS total, self_share, total_share
    FROM (SELECT date_trunc('{period}', at, 'UTC') AS at, service, kind, name AS metric, unit,
                 profile_merge(p) AS p
          FROM plain, profile_metrics(p) GROUP BY 1, 2, 3, 4, 5) AS merges,
         LATERAL (SELECT is_default FROM profile_metrics(p) WHERE name = metric) AS described,
         profile_is_snapshot(kind, metric) AS is_snapshot,
         float8(CASE WHEN is_snapshot THEN (profile_info(p)).profiles ELSE 1 END) AS divisor,
         profile_top(p, metric)"""
VIEWS = {"day": "hot_functions", "hour": "function_history"}
PAST = "date_trunc('day', now(), 'UTC') - interval '2 days'"


def unordered(db, query):
    return sorted(db.execute(query), key=repr)


def assert_views_right(db):
    for period, view in VIEWS.items():
        assert unordered(db, f"SELECT {period}, {COLUMNS} FROM prod.{view}") == unordered(
            db, EXPECTED.format(period=period))


def pprof(weight, *types, file="a.go"):
    types = types or ("samples/count", "cpu/nanoseconds")
    written = Pprof(*types).function(1, "main", "main.go").function(2, "work", file)
    written.location(1, (1, 1)).location(2, (2, 2))
    return bytes(written.sample([2, 1], [weight if "cpu" in each else 1 for each in types]))


def add(db, *files, at=PAST, kind="cpu", tags="{}"):
    insert(db, f"""SELECT {at}, 'shop', %s, %s::jsonb, profile_parse(file)
                   FROM unnest(%s::bytea[]) AS file""", [kind, tags, list(files)])


def parts(db, period="day"):
    return [count for count, in db.rows(
        "SELECT profiles FROM prod.sums WHERE period = %s ORDER BY 1", period)]


def test_a_function_has_one_row_whatever_release_directory_it_ran_in(store):
    library = "/usr/lib/python3.11/json.py"
    add(store, pprof(3, file="/srv/releases/41/a.py"), pprof(5, file="/srv/releases/42/a.py"),
        pprof(7, file="/opt/shop-1.2.0/a.py"), pprof(11, file=library))
    add(store, pprof(13, file="/srv/releases/43/a.py"), at=f"{PAST} + interval '1 day'")
    for _ in "fresh", "compacted":
        for period, view in VIEWS.items():
            assert store.rows(f"""SELECT file, self, total FROM prod.{view}
                                  WHERE name = 'work' AND metric = 'cpu'
                                  ORDER BY {period}, self""") == [
                ("/opt/shop-*/a.py", 7, 7), ("/srv/releases/*/a.py", 8, 8), (library, 11, 11),
                ("/srv/releases/*/a.py", 13, 13)]
        maintain(store)


def test_the_views_equal_the_top_lists_of_merges_at_every_stage(store):
    store.execute("UPDATE prod.settings SET keep_late = '0'")
    fill(store, 60)
    for number, name in enumerate([*FORMAT1, "jfr", "perf", "pprof", "sentry"]):
        insert(store, f"""SELECT {PAST} + %s * interval '7 min', %s, 'cpu', NULL, p
                          FROM CAST(%s AS profile) AS p
                          WHERE NOT EXISTS (SELECT FROM profile_stacks(p) WHERE weight < 0)""",
               [number, name, FORMAT1[name]])
    add(store, pprof(3), pprof(5, "cpu/nanoseconds"), pprof(7, file="b.go"))
    add(store, *[pprof(1, "inuse_space/bytes", "alloc_space/bytes")] * 3,
        pprof(1, "alloc_space/bytes"), kind="heap")
    assert_views_right(store)

    maintain(store, ", full_batches => true")
    # Up to four rows, 17 minutes apart, lie in the hour that is not over.
    assert fresh_rows(store) - store.value("SELECT sum(profiles) FROM prod.fresh_sums") in range(5)
    assert_views_right(store)
    store.execute("DELETE FROM prod.profiles WHERE id = 9; DELETE FROM plain WHERE id = 9")
    assert_views_right(store)

    # Some hours are then partly compacted, and partly summed.
    maintain(store, ", full_batches => true")
    store.execute("UPDATE prod.settings SET batch_rows = 7")
    maintain(store, ", full_batches => true")
    assert 0 < fresh_rows(store) < 60
    assert_views_right(store)

    maintain(store)
    assert store.value("SELECT count(*) FROM prod.fresh_sums") == 0
    assert_views_right(store)
    store.execute("UPDATE prod.settings SET keep_raw = '0'")
    maintain(store)
    assert_views_right(store)


def test_a_function_shows_the_columns_on_which_its_frames_agree(store):
    for module, in_app in ("a", True), ("b", True), ("a", False):
        frames = [{"function": "f", "filename": "x.py", "module": module, "in_app": in_app},
                  {"function": "g", "module": module},
                  {"function": "(anonymous)", "lineno": 1, "colno": ord(module)}]
        add(store, json.dumps({"version": "2", "profile": {
            "frames": frames, "stacks": [[0, 1, 2]],
            "samples": [{"stack_id": 0, "thread_id": "1", "timestamp": 1}]}}).encode())
        assert_views_right(store)
        maintain(store)
        assert_views_right(store)


def test_the_default_metric_is_that_of_the_merge(store):
    for default in "cpu", "itimer":
        add(store, bytes(Pprof("cpu/nanoseconds", "itimer/nanoseconds").named("f")
                         .sample([1], [10, 1]).add(14, default)))
    for _ in "fresh", "compacted":
        assert store.rows("SELECT metric FROM prod.hot_functions WHERE is_default") == [
            ("itimer",)]
        assert_views_right(store)
        assert store.value("SELECT prod.merged('shop', 'cpu') = profile_merge(p) FROM plain")
        maintain(store)


def many_functions(seed, default):
    """Its function sums are large enough for TOAST."""
    rng = random.Random(seed)
    names = [f"{rng.getrandbits(64):x}" for _ in range(600)] + [f"f{n}" for n in range(600)]
    file = Pprof("cpu/nanoseconds", "itimer/nanoseconds").named(*names).add(14, default)
    for n in range(len(names)):
        file.sample([n + 1], [rng.randrange(1, 4), rng.randrange(1, 4)])
    return bytes(file)


@pytest.mark.parametrize("compacted, fresh", [
    (["cpu", "cpu"], []), (["cpu", "itimer"], []), (["itimer", "cpu"], []), (["cpu"], ["itimer"]),
    (["itimer"], ["cpu"])])
def test_a_condition_on_is_default_changes_no_answer(store, compacted, fresh):
    for seed, default in enumerate(compacted):
        add(store, many_functions(seed, default), tags=json.dumps({"release": str(seed)}))
    maintain(store)
    add(store, *(many_functions(9, default) for default in fresh))
    assert store.value("SELECT min(pg_column_size(functions)) FROM prod.sums") > 8192

    hinted = "SELECT metric, name, self, total FROM prod.hot_functions WHERE is_default"
    for query in hinted, f"{hinted} IS TRUE":
        assert any("text[], true)" in line for line, in store.rows(f"EXPLAIN VERBOSE {query}"))
    assert store.rows(hinted) == store.rows("""
        SELECT metric.name AS metric, top.name, self::float8, top.total::float8
        FROM (SELECT profile_merge(p) AS p FROM plain) AS merge, profile_metrics(p) AS metric,
             profile_top(p) AS top
        WHERE is_default""")
    assert_views_right(store)


@pytest.mark.parametrize("statement", [
    "DELETE FROM t WHERE NOT EXISTS (SELECT FROM prod.hot_functions AS h WHERE h.name = t.name)",
    "SELECT FROM t JOIN prod.hot_functions USING (name) ORDER BY self FOR UPDATE OF t"])
def test_a_statement_that_locks_rows_does_not_copy_the_sums_for_each(store, statement):
    add(store, many_functions(0, "cpu"))
    maintain(store)
    store.execute("""CREATE TABLE t AS SELECT name FROM prod.hot_functions; ANALYZE t;
                     SET work_mem = '4MB'; SET temp_file_limit = '8MB'""")
    store.execute(statement)
    assert store.value("SELECT count(*) FROM t") == 2400


def test_summed_fresh_rows_are_not_read(store):
    add(store, pprof(3), pprof(4))
    maintain(store, ", full_batches => true")
    store.execute("UPDATE prod.raw SET fresh = profile_parse('changed 1')")
    assert store.rows("SELECT name, total FROM prod.function_history WHERE metric = 'cpu'") == [
        ("work", 7), ("main", 7)]


@pytest.mark.parametrize("query, is_hinted", [
    ("SELECT * FROM {} WHERE name = 'leaf'", True),
    ("SELECT * FROM {} WHERE 'leaf' = name AND metric = 'samples'", True),
    ("SELECT * FROM {} WHERE name IN ('leaf', 'f3', NULL, 'absent')", True),
    ("SELECT * FROM {} WHERE name = lower(current_setting('test.name'))", True),
    ("SELECT * FROM (SELECT * FROM {} WHERE name = 'f3' OFFSET 0) AS t", True),
    ("SELECT * FROM (SELECT name, sum(total) FROM {} GROUP BY 1) AS t WHERE name = 'f3'", True),
    ("SELECT * FROM plain LEFT JOIN {} ON name = 'g3' AND plain.id = self", True),
    ("SELECT * FROM {} LEFT JOIN plain ON name = 'g3' AND plain.id = self", False),
    ("SELECT * FROM {} LEFT JOIN LATERAL (SELECT WHERE name = 'g3') AS t ON true", False),
    ("SELECT * FROM {0} JOIN {0} AS b USING (hour) WHERE b.name = 'g3'", True),
    ("SELECT * FROM {} WHERE name = 'leaf' OR total > 5", False),
    ("SELECT * FROM {} WHERE name <> ALL ('{{leaf}}')", False),
    ("SELECT * FROM {} WHERE name = (SELECT 'leaf')", False),
    ("SELECT * FROM {} WHERE name = 'LEAF' COLLATE any_case", False),
    ("SELECT name FROM {} GROUP BY name HAVING name = max('leaf'::text)", False),
    ("SELECT name FROM {} GROUP BY name HAVING name IN ('leaf', count(*)::text)", False),
])
def test_a_condition_on_the_name_skips_other_functions_and_changes_no_answer(
        store, query, is_hinted):
    fill(store, 12)
    maintain(store)
    fill(store, 5)
    store.execute("""SET test.name = 'LEAF'; CREATE TABLE copy AS TABLE prod.function_history;
                     CREATE COLLATION any_case
                     (provider = icu, locale = 'und-u-ks-level2', deterministic = false)""")
    of_view = query.format("prod.function_history")
    assert unordered(store, of_view) == unordered(store, query.format("copy")) != []
    plan = [line for line, in store.rows(f"EXPLAIN VERBOSE {of_view}")]
    assert is_hinted == any(
        "profile_store_tally_to_list(" in line and "NULL::text[], NULL::text[]" not in line
        for line in plan)


def test_a_condition_on_the_name_keeps_the_numbers_of_rows(store):
    assert store.rows("""
        SELECT ordinality FROM (SELECT profile_parse('main;leaf 1') AS p OFFSET 0) AS t,
             LATERAL (SELECT profile_store_tally_to_list(NULL, t.p, NULL, NULL, false ORDER BY one)
                      FROM (VALUES (1)) AS once (one)) AS added (sums),
             profile_store_weights(sums, '{}') WITH ORDINALITY
        WHERE name = 'main'""") == [(2,)]


def test_a_prepared_query_takes_each_name(store):
    fill(store, 12)
    store.execute("""SET plan_cache_mode = force_generic_plan;
                     PREPARE one AS SELECT DISTINCT name FROM prod.hot_functions WHERE name = $1""")
    for name in "leaf", "main":
        assert store.rows(f"EXECUTE one('{name}')") == [(name,)]


def test_another_unit_and_sums_past_64_bits_fail_no_view_and_no_other_metric(store):
    store.execute("UPDATE prod.settings SET batch_rows = 3")
    most = 2**62 - 1
    add(store, *[pprof(2**59)] * 40, pprof(most), pprof(5, "samples/count", "cpu/cycles"))
    for _ in "fresh", "compacted":
        for view in VIEWS.values():
            assert unordered(store, f"""SELECT metric, unit, self FROM prod.{view}
                                        WHERE name = 'work'""") == [
                ("cpu", "cycles", 5), ("cpu", "nanoseconds", float(40 * 2**59 + most)),
                ("samples", "count", 42)]
        assert store.value("""SELECT profile_to_folded(
            prod.merged('shop', 'cpu', metric => 'samples'), 'samples')""") == "main;work 42\n"
        maintain(store)
    assert fresh_rows(store) == 0 and sum(parts(store)) == 42


def test_rows_in_another_unit_cost_one_more_sum(store):
    add(store, *[pprof(1, "samples/count", "cpu/cycles") if n % 100 == 7 else pprof(n + 1)
                 for n in range(500)])
    maintain(store)
    assert parts(store) == parts(store, "hour") == [5, 495]
    assert store.value("SELECT count(DISTINCT xmin::text) FROM prod.sums") == 1


def test_a_days_rollup_is_not_written_anew_for_each_batch(store):
    written, most_parts = {}, 0
    for n in range(40):
        add(store, pprof(n + 1), at=f"{PAST} + interval '4 days'")
        maintain(store)
        written |= store.rows("SELECT xmin::text, profiles FROM prod.sums WHERE period = 'day'")
        most_parts = max(most_parts, len(parts(store)))
    assert sum(written.values()) < 4 * 40 and most_parts < 11
    assert_right(store)
    assert_views_right(store)


def test_sums_share_symbols_until_their_rows_expire(store):
    for weight in 1, 2:
        add(store, pprof(weight))
        maintain(store)
    forms = """SELECT count(thin) AS thin, count(p) AS plain,
                      (SELECT count(*) FROM prod.symbols) AS symbols FROM prod.sums"""
    assert store.rows(forms) == [(4, 0, 2)]
    store.execute("UPDATE prod.settings SET keep_raw = '0', keep_late = '0'")
    maintain(store)
    assert store.rows(forms) == [(0, 2, 0)]
    assert store.rows("TABLE prod.symbols_to_check") == []
    assert_views_right(store)


def test_maintenance_and_services_do_not_read_all_that_is_kept(store):
    store.execute("UPDATE prod.settings SET batch_rows = 25, keep_raw = '50 days'")
    insert(store, f"""SELECT {PAST} - n * interval '15 min', 'shop', 'cpu', NULL,
                             profile_parse('f' || n || ' 1')
                      FROM generate_series(1, 2000) AS n""")
    maintain(store)
    store.execute("VACUUM ANALYZE")
    with store.transaction():
        store.execute("SET LOCAL enable_seqscan = off")
        read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
                  WHERE relnamespace = 'prod'::regnamespace"""
        before = store.value(read)
        for later in False, True:
            for step, in store.rows(f"SELECT profile_store_steps('prod', true, {later}) AS step"):
                store.execute(step)
        assert store.value(read) - before < 60
    plan = "\n".join(line for line, in store.rows("EXPLAIN TABLE prod.services"))
    assert "Index Only Scan using sums_services_idx" in plan


def test_the_last_keys_of_connections_are_kept_and_not_read_again(store):
    store.execute("""
        INSERT INTO prod.requests (key, arrived_at, connection)
        SELECT int4send(10 * n + days), now() - days * interval '24 hours', md5(n::text)::uuid
        FROM generate_series(1, 500) AS n, generate_series(3, 4) AS days""")
    keys = "SELECT ('x' || encode(key, 'hex'))::bit(32)::int AS n FROM prod.requests ORDER BY 1"
    maintain(store)
    assert store.rows(keys) == [(10 * n + 3,) for n in range(1, 501)]

    store.execute("""INSERT INTO prod.requests (key)
                     SELECT int4send(-n) FROM generate_series(1, 500) AS n""")
    store.execute("VACUUM ANALYZE prod.requests")
    store.execute("""INSERT INTO prod.requests (key, arrived_at, connection)
                     VALUES (int4send(12), now() - interval '2 days', md5('1')::uuid)""")
    with store.transaction():
        read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
                  WHERE relnamespace = 'prod'::regnamespace AND relname ~ '^requests'"""
        before = store.value(read)
        store.execute("SELECT profile_store_expire_rest('prod')")
        assert 0 < store.value(read) - before < 30
    assert [n for n, in store.rows(keys)] == [*range(-500, 0), 12, *range(23, 5004, 10)]


def test_a_delete_leaves_function_sums_to_maintenance(store):
    unsummed = "SELECT count(*) FROM prod.sums WHERE functions IS NULL"
    fill(store, 60)
    maintain(store)
    assert store.value(unsummed) == 0
    store.execute("""WITH gone AS (DELETE FROM prod.profiles WHERE id % 7 = 0 RETURNING id)
                     DELETE FROM plain WHERE id IN (TABLE gone)""")
    assert store.value(unsummed) > 0
    assert_views_right(store)
    maintain(store)
    assert store.value(unsummed) == 0
    assert_views_right(store)


def test_a_release_for_each_row_costs_work_in_proportion(store):
    def tuples_read(service, count):
        insert(store, f"""SELECT {PAST}, %s, 'cpu', jsonb_build_object('release', n),
                                 profile_parse('f ' || n) FROM generate_series(1, {count}) AS n""",
               [service])
        read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
                  WHERE relnamespace = 'prod'::regnamespace"""
        with store.transaction():
            before = store.value(read)
            store.execute(f"""
                SELECT profile_store_next_batch('prod', '{service}', 'cpu', 9999, false);
                SELECT profile_store_fold('prod', '{service}', 'cpu', {PAST})""")
            return store.value(read) - before

    assert tuples_read("few", 200) < 200 * 40
    assert tuples_read("many", 2000) < 2000 * 40
    assert parts(store) == [1] * 2200
