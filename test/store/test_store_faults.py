"""One row, service, session or clock must not take the store from the others."""

import json
from urllib.parse import urlencode

import psycopg
import pytest
from psycopg import errors

from notices import notices
from pprof_files import Pprof
from serving import Serve
from store_data import (
    another, assert_right, fill, fresh_rows, insert, maintain, merged_is_right, on_write, store)
from waiting import eventually

__all__ = ["store"]

YESTERDAY = "date_trunc('day', now(), 'UTC') - interval '14 hours'"
CHOICE = "prod.dashboard_choose(now() - interval '60 days', now(), 'shop', 'cpu', 'cpu')"


def pprof(weight, unit="nanoseconds", name="work", duration=0):
    written = Pprof("samples/count", f"cpu/{unit}").named("main", name).add(10, duration)
    return bytes(written.sample([2, 1], [1, weight]))


def add(db, *files, release="1"):
    insert(db, f"""SELECT {YESTERDAY}, 'shop', 'cpu', %s::jsonb, profile_parse(file)
                   FROM unnest(%s::bytea[]) AS file""",
           [json.dumps({"release": release}), list(files)])


def metrics(db, metric=None):
    return db.rows("""SELECT name, unit, total
                      FROM profile_metrics(prod.merged('shop', 'cpu', metric => %s))""", metric)


@pytest.fixture
def explore(store, tmp_path):
    span = store.rows("SELECT (now() - interval '3 days')::text AS since, now()::text AS until")[0]
    with Serve(tmp_path, store.info.dsn, "--maintain-interval=0") as serve:
        def ask(query, **more):
            reply = serve.get(f"/query/{query}?" + urlencode({
                "service": "shop", "kind": "cpu", "metric": "cpu", "tags": "{}",
                "from": span.since, "to": span.until, "before.from": span.since,
                "before.to": span.until, "before.tags": '{"release": "1"}', "title": "shop",
                "inverted": "false", **more,
                **({"scale": "profiles"} if "diff" in query or query == "causes" else {})}))
            assert reply.status == 200, reply.text
            return json.loads(reply.text)["rows"]

        eventually(lambda: serve.get("/healthz").status == 200)
        yield ask


@pytest.mark.parametrize("file, message", [
    (b"main;odd -1", "negative"), (b"main;odd -1\nmain;even 5", "negative"),
    (pprof(-1), "negative"), (b"main 9223372036854775807", "146 years"),
    (pprof(2**40, "hours"), "146 years")])
def test_an_odd_row_is_refused(store, file, message):
    with pytest.raises(errors.CheckViolation, match=message):
        add(store, file)


def test_the_server_refuses_an_odd_row(store, tmp_path):
    with Serve(tmp_path, store.info.dsn) as serve:
        for body in b"main;odd -1\n", b"main 9223372036854775807\n":
            assert serve.ingest("shop", body).status in (400, 422)
    assert store.rows("TABLE prod.services") == []


def test_the_dashboard_compares_two_units_of_time(store):
    add(store, pprof(3000), pprof(3, "microseconds"))
    add(store, pprof(3, "milliseconds"), pprof(3000, "microseconds"), release="2")
    assert store.rows(f"""SELECT * FROM prod.dashboard_changes({CHOICE}, '{{"release": "1"}}',
                                                               '{{"release": "2"}}')""") == []


def test_another_unit_is_converted_or_set_apart(store, explore):
    add(store, pprof(3), pprof(4, "microseconds"), *[pprof(5, "cycles")] * 3)
    add(store, pprof(3), release="2")
    said = notices(store)
    for _ in "fresh", "compacted":
        both = [("cpu", "nanoseconds", 4006), ("cpu_cycles", "cycles", 15)]
        assert metrics(store) == [*both, ("samples", "count", 6)]
        assert metrics(store, "cpu") == both
        assert said.pop() == "in this merge, cpu in cycles is set apart as cpu_cycles"
        assert store.rows(f"SELECT value, label FROM prod.dashboard_flamegraph({CHOICE})")[0] == (
            4006, "all (cpu in cycles is set apart as cpu_cycles)")
        store.execute(f"""SELECT prod.dashboard_changes({CHOICE}, '{{"release": "1"}}',
                                                        '{{"release": "2"}}')""")
        assert [row["unit"] for row in explore("metrics")] == ["nanoseconds", "count"]
        assert [row["total"] for row in explore("functions")] == [4006, 4006]
        assert "set apart" in explore("graph")[0]["svg"]
        for query in "diff", "functions_diff", "causes":
            explore(query, tags='{"release": "2"}')
        maintain(store)


def test_sums_past_292_years_are_rounded_and_say_so(store, explore):
    weight = 4 * 10**18 + 300
    add(store, *[pprof(weight)] * 5)
    add(store, pprof(weight), release="2")
    said = notices(store)
    for _ in "fresh", "compacted":
        [(_, unit, total), samples] = metrics(store)
        assert (unit, samples) == ("microseconds", ("samples", "count", 6))
        assert abs(total * 1000 - 6 * weight) <= 6 * 500
        assert said.pop() == "in this merge, cpu is rounded to units of 1000 nanoseconds"

        assert store.value(f"SELECT total FROM prod.dashboard_history({CHOICE}, 'work')"
                           ) == pytest.approx(6 * weight)
        assert "rounded" in store.rows(f"SELECT name FROM prod.dashboard_top({CHOICE})")[0].name
        assert store.rows(f"SELECT prod.dashboard_functions({CHOICE}) AS name") == [
            ("work",), ("main",)]
        assert store.rows(f"""SELECT value, "valueRight"
                              FROM prod.dashboard_diff({CHOICE}, '{{"release": "1"}}',
                                                       '{{"release": "2"}}')"""
                          )[0] == pytest.approx((5 * weight / 1000, weight / 1000))

        assert "rounded" in explore("graph")[0]["svg"]
        assert "rounded" in explore("callers", name="work")[0]["svg"]
        for query in "functions", "namesakes", "lines":
            assert float(explore(query, name="work")[0]["total"]) == pytest.approx(6 * weight)
        assert [(line["caller"], float(line["total"])) for line in explore("lines", name="work")
                ][1:] == [("main", pytest.approx(6 * weight))]
        explore("diff", tags='{"release": "2"}')
        for query in "functions_diff", "lines_diff":
            row = explore(query, tags='{"release": "2"}', name="work")[0]
            assert (row["total_before"], row["total_after"]) == pytest.approx((weight, weight))
        maintain(store)


def test_counts_and_durations_that_are_too_large(store):
    add(store, *[b"main 4000000000000000000"] * 3)
    assert metrics(store) == [("samples", "thousand count", 12 * 10**15)]
    store.execute("DELETE FROM prod.profiles")
    add(store, *[pprof(7, duration=4 * 10**18)] * 3)
    said = notices(store)
    for _ in "fresh", "compacted":
        assert metrics(store, "cpu") == [("cpu", "nanoseconds", 21)]
        assert said.pop() == "in this merge, the duration exceeds 292 years and is left out"
        maintain(store)


def traced_pprof(weight, other_unit):
    written = Pprof(f"other/{other_unit}", "cpu/nanoseconds").named("work")
    return bytes(written.sample([1], [1, weight], ("trace_id", "t")))


@pytest.mark.parametrize("weight", [7, 4 * 10**18])
def test_a_trace_is_merged_whatever_its_units_and_sums(store, explore, weight):
    add(store, *(traced_pprof(weight, unit) for unit in ("bytes", "cycles", "cycles")))
    for _ in "fresh", "compacted":
        assert [float(row["total"]) for row in explore("functions", label="t")] == [3 * weight]
        assert ("is rounded" in explore("graph", label="t")[0]["svg"]) == (weight > 7)
        maintain(store)


def test_of_too_many_metrics_the_most_common_are_merged(store):
    add(store, *(bytes(Pprof(f"a{n:03}/count", *["z/count"] * (n % 2)).named("f")
                       .sample([1], [n + 1, 2][:1 + n % 2])) for n in range(300)))
    said = notices(store)
    for _ in "fresh", "compacted":
        assert sorted(metrics(store)) == [*((f"a{n:03}", "count", n + 1) for n in range(255)),
                                          ("z", "count", 300)]
        assert said.pop() == "in this merge, only 256 of 301 metrics are kept"
        assert metrics(store, "a298") == [("a298", "count", 299)]
        maintain(store)


def test_statistics_of_dead_rows_make_no_service_read_the_rows_of_others(store):
    rows = """INSERT INTO prod.profiles (at, service, kind, p)
              SELECT now() - interval '2 hours', 's' || n % 40, 'cpu', profile_parse('f 1')
              FROM generate_series(1, 2000) AS n"""
    store.execute("ALTER TABLE prod.raw_fresh SET (autovacuum_enabled = off)")
    store.execute(rows)
    with another(store) as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        maintain(store)
        store.execute("ANALYZE prod.raw_fresh")
        store.execute(rows)
        read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
                  WHERE relnamespace = 'prod'::regnamespace AND relname LIKE 'raw_fresh%'"""
        for full_batches in True, False:
            with store.transaction():
                before = store.value(read)
                store.execute("SELECT profile_store_next_batch('prod', 's7', 'cpu', 9999, %s)",
                              [full_batches])
                assert 50 <= store.value(read) - before < 1000
    assert fresh_rows(store) == 1950


def test_what_is_dated_years_ahead_expires_by_its_arrival(store):
    store.execute("""INSERT INTO prod.profiles (at, service, p)
                     SELECT now() + interval '9 years', age, profile_parse('f 1')
                     FROM unnest('{399 days,402 days}'::text[]) AS age;
                     INSERT INTO prod.spans (service, trace_id, span_id, name, at, duration)
                     SELECT service, 't', 's', 'n', at, '1 s' FROM prod.profiles""")
    maintain(store)
    for table in "raw", "spans":
        store.execute(f"UPDATE prod.{table} SET arrived_at = now() - service::interval")
    maintain(store)
    for table in "profiles", "rollups", "spans":
        assert store.rows(f"SELECT DISTINCT service FROM prod.{table}") == [("399 days",)]


def test_a_batch_is_bounded_by_the_memory_of_its_names(store):
    store.execute("""
        INSERT INTO prod.profiles (service, p)
        SELECT service, profile_agg(ARRAY[repeat('x', 20000) || n * never_repeats || '.' || name])
        FROM (VALUES ('odd', 1), ('usual', 0)) AS services (service, never_repeats),
             generate_series(1, 60) AS n, generate_series(1, 100) AS name
        GROUP BY service, n""")
    maintain(store)
    assert store.rows("""SELECT service, count(DISTINCT symbols_id) AS batches, count(thin)
                         FROM prod.raw GROUP BY 1 ORDER BY 1""") == [
        ("odd", 2, 60), ("usual", 1, 60)]


def test_a_day_with_large_rows_has_batches_of_its_own(store):
    """The rows of the fourth day back take 9 MB."""
    store.execute("""
        INSERT INTO prod.profiles (service, at, p)
        SELECT 'shop', date_trunc('day', now(), 'UTC') - days * interval '24 hours',
               profile_agg(ARRAY[encode(sha512(int4send(name)), 'base64')])
        FROM unnest(ARRAY[6, 5, 4, 4, 4, 4, 4, 4, 4, 4, 4, 3, 2]) WITH ORDINALITY AS rows (days, n),
             generate_series(1, CASE days WHEN 4 THEN 16000 ELSE 1 END) AS name
        GROUP BY days, n""")
    maintain(store)
    assert store.rows("""SELECT count(thin) AS rows, count(DISTINCT at) AS days FROM prod.raw
                         GROUP BY symbols_id ORDER BY min(at)""") == [(2, 2), (9, 1), (2, 2)]


@pytest.mark.parametrize("error", [errors.DataCorrupted, errors.IndexCorrupted, errors.DiskFull])
def test_damage_fails_maintenance_and_marks_no_row(store, error):
    fill(store, 20)
    on_write(store, "sums", f"RAISE 'broken' USING ERRCODE = '{error.sqlstate}'",
             "NEW.service = 'mail'")
    for _ in range(12):
        with pytest.raises(error, match="broken") as raised:
            maintain(store)
    assert "'mail'" in raised.value.diag.message_detail
    assert store.rows("SELECT DISTINCT service, problem FROM prod.raw_fresh") == [("mail", None)]
    store.execute("DROP TRIGGER fail ON prod.sums")
    maintain(store)
    assert fresh_rows(store) == 0
    assert_right(store)


@pytest.mark.parametrize("end", ["RAISE out_of_memory",
                                 "PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60)"])
def test_a_row_that_exhausts_memory_stops_no_other_and_is_not_met_for_ever(store, end):
    fill(store, 40)
    on_write(store, "raw_thin", end, "NEW.id = 10")

    def succeeds():
        with another(store, application_name="victim") as db:
            try:
                maintain(db)
                return True
            except psycopg.OperationalError:
                return False
            finally:
                db.close()
                eventually(lambda: not store.rows(
                    "SELECT 1 FROM pg_stat_activity WHERE application_name = 'victim'"))

    assert not succeeds() and not succeeds()
    assert store.rows("SELECT DISTINCT service, kind FROM prod.raw_fresh") == [("mail", "cpu")]
    assert any(succeeds() for _ in range(25))
    assert store.rows("SELECT id, problem IS NOT NULL AS is_named FROM prod.raw_fresh") == [
        (10, True)]
    assert_right(store)


def test_a_reader_in_its_transaction_is_named_and_the_rest_goes_on(store, tmp_path):
    fill(store, 1, step="3 days", first=1)
    fill(store, 1, step="200 days", first=1)
    maintain(store)
    store.execute("UPDATE prod.settings SET keep_raw = '1 day', keep_late = '0'")
    said = notices(store)
    with another(store, application_name="report") as reader, reader.transaction():
        reader.execute("TABLE prod.profiles")
        maintain(store)
        assert [message.split(" by ")[1] for message in said] == [
            f"process {reader.info.backend_pid} of role postgres (report)"]
        assert store.rows("SELECT id FROM prod.profiles") == [(1,)]
        with Serve(tmp_path, store.info.dsn) as serve:
            eventually(lambda: serve.metric("maintenance_runs_total"))
            assert serve.metric("maintenance_blocker_pid") == reader.info.backend_pid
            assert "(report)" in serve.log
    maintain(store)
    assert store.rows("TABLE prod.blockers") == store.rows("TABLE prod.profiles") == []


def test_a_clock_that_is_ahead_takes_no_day_its_partition(store):
    for days in 8, 40:
        fill(store, 1, step=f"-{days} days", first=1)
    maintain(store)
    assert store.rows("SELECT id FROM prod.raw_other") == [(2,)]
    with another(store) as reader, reader.transaction():
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT")
        # Maintenance does this when the day is a month away.
        store.execute("SELECT profile_store_add_day('prod', at) FROM plain")
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="moved"):
            merged_is_right(reader, tags='{"host": "h1"}', service="mail")
    assert store.rows("TABLE prod.raw_other") == []
    assert_right(store)


def test_maintenance_rescues_a_near_day_from_the_default_partition(store):
    fill(store, 1, step="-40 days", first=1)
    maintain(store)
    for table in "prod.profiles", "plain":
        store.execute(f"UPDATE {table} SET at = at - interval '20 days'")
    assert store.rows("SELECT id FROM prod.raw_other") == [(1,)]
    maintain(store)
    assert store.rows("TABLE prod.raw_other") == []
    assert_right(store)


def test_merged_under_a_snapshot_older_than_a_dropped_partition(store):
    fill(store, 10, step="12 hours")
    maintain(store)
    store.execute("UPDATE prod.settings SET keep_raw = '1 day', keep_late = '0'")
    with another(store) as reader, reader.transaction():
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT")
        maintain(store)
        assert merged_is_right(reader)
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="dropped"):
            merged_is_right(reader, tags='{"host": "h1"}')
