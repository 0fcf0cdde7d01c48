"""examples/retention/: whatever happens to the raw rows, the rollups equal their merge.

Every row also goes into the table `truth`, which no job touches.
"""

import datetime
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from conftest import ROOT, connect
from demo_data import load_profiles
from pprof_files import Pprof

TODAY = datetime.date(2030, 3, 31)

# maintain() below keeps each form for one day: these are the ages that have it.
RAW, PACKED, COARSE, DROPPED = AGES = range(4)


@pytest.fixture
def history(new_database):
    """A connection to the schema, in a time zone whose hours and days are not UTC's."""
    db = new_database()
    db.execute("SET timezone = 'Asia/Kolkata'; SET datestyle = 'SQL, DMY'")
    for name in ("schema.sql", "maintenance.sql"):
        db.execute((ROOT / "examples" / "retention" / name).read_text())
    load_profiles(db)
    db.execute(
        """CREATE TABLE demo AS SELECT * FROM source WHERE id BETWEEN 23 AND 38;
           CREATE TABLE truth (at timestamptz, service text, release text, host text, p profile)"""
    )
    return db


@pytest.fixture
def sessions(history):
    """Two further connections, and a thread to let one of them wait in."""
    with ThreadPoolExecutor(1) as pool:
        with connect(dbname=history.info.dbname) as a, connect(dbname=history.info.dbname) as b:
            yield a, b, pool


def midnight(age):
    return f"'{TODAY - datetime.timedelta(age)} 00:00+00'::timestamptz"


def on_day(age):
    return f"at >= {midnight(age)} AND at < {midnight(age - 1)}"


def arrive(db, *ages):
    """16 profiles a day, of 2 releases, on 2 hosts, at the day's first and last instants."""
    for age in ages:
        db.execute(
            f"""WITH new AS (
                    INSERT INTO truth
                    SELECT {midnight(age)} + id / 2 % 2 * interval '23:59:59.999999',
                           'shop', release, 'web' || id % 2, p
                    FROM demo RETURNING *)
                INSERT INTO history.raw (at, service, release, host, p) SELECT * FROM new"""
        )


def maintain(db, days_later=0):
    db.execute(
        """CALL history.maintain(%s, keep_raw => 0, keep_packed => 1, keep_coarse => 2,
                                 keep_hourly => 5, keep_daily => 10)""",
        [TODAY + datetime.timedelta(days_later)],
    )


def roll_up(db):
    return db.value("SELECT history.roll_up()")


def assert_same_rows(db, found, expected):
    assert db.value(f"SELECT EXISTS ({expected})")
    differences = f"""(({found}) EXCEPT ALL ({expected}))
                      UNION ALL (({expected}) EXCEPT ALL ({found}))"""
    assert db.value(f"SELECT count(*) FROM ({differences}) AS differences") == 0


def assert_exact(db, hourly="hourly", daily="daily"):
    for table, unit in ((hourly, "hour"), (daily, "day")):
        time_of = "day::timestamp AT TIME ZONE 'UTC'" if unit == "day" else "hour"
        merges = "SELECT {}, service, release, profile_merge(p) FROM {} GROUP BY 1, 2, 3"
        assert_same_rows(
            db,
            merges.format(time_of, f"history.{table}"),
            merges.format(f"date_trunc('{unit}', at, 'UTC')", "truth"),
        )


def stages(db, age):
    query = f"SELECT stage, count(*) FROM history.raw WHERE {on_day(age)} GROUP BY stage"
    return dict(db.rows(query))


def start_waiting(db, pool, job, session):
    """Start job(session), and return its future once it waits for a lock."""
    pid = session.info.backend_pid
    future = pool.submit(job, session)
    while not db.value("SELECT pg_blocking_pids(%s)", pid):
        assert not future.done(), future.result()
        time.sleep(0.01)
    return future


def test_rolling_up_again_adds_only_what_is_new(history):
    arrive(history, 0, 1)
    assert_exact(history, "by_hour", "by_day")
    assert (roll_up(history), roll_up(history)) == (32, 0)
    assert_exact(history)
    arrive(history, 1)
    assert_exact(history, "by_hour", "by_day")
    assert roll_up(history) == 16
    assert_exact(history)


@pytest.mark.parametrize("ending, left", [("COMMIT", 0), ("ROLLBACK", 16)])
def test_two_rollups_at_once(history, sessions, ending, left):
    first, second, pool = sessions
    arrive(history, 0)
    first.execute("BEGIN")
    assert roll_up(first) == 16
    waiting = start_waiting(history, pool, roll_up, second)
    assert_exact(history, "by_hour", "by_day")
    first.execute(ending)
    assert waiting.result() == left
    assert_exact(history)


def test_rows_that_commit_after_newer_ones_are_counted(history, sessions):
    slow, _, _ = sessions
    slow.execute("BEGIN")
    arrive(slow, 1)
    arrive(history, 0)
    assert roll_up(history) == 16
    slow.execute("COMMIT")
    assert roll_up(history) == 16
    assert_exact(history)


def test_rows_age_and_late_ones_count_at_every_age(history):
    arrive(history, *AGES)
    maintain(history)
    expected = [{"raw": 16}, {"packed": 8}, {"coarse": 8}, {}]
    assert [stages(history, age) for age in AGES] == expected
    assert_exact(history)

    history.execute("CREATE TABLE kept AS SELECT * FROM history.raw")
    maintain(history)
    assert_same_rows(history, "TABLE history.raw", "TABLE kept")

    arrive(history, *AGES)
    assert_exact(history, "by_hour", "by_day")
    maintain(history)
    expected = [{"raw": 32}, {"packed": 16}, {"coarse": 16}, {}]
    assert [stages(history, age) for age in AGES] == expected
    assert_exact(history)


def test_packing_keeps_every_sample_and_frees_space(history):
    arrive(history, PACKED)
    maintain(history, days_later=-1)
    size = "SELECT sum(bytes) FROM history.partitions WHERE day = %s"
    before = history.value(size, TODAY - datetime.timedelta(PACKED))
    maintain(history)
    assert history.value(size, TODAY - datetime.timedelta(PACKED)) < before
    samples = """SELECT host, release, thread_id, thread_name, sampled_at, hash_array(stack),
                        weight, trace_id
                 FROM {}, profile_samples(p, 'wall')"""
    merges = "SELECT host, release, profile_merge(p) FROM {} GROUP BY 1, 2"
    for query in (samples, merges):
        assert_same_rows(history, query.format("history.raw"), query.format("truth"))


def test_coarsening_keeps_the_scale(history):
    """Each box of each coarse row is less than a grain from the truth."""
    arrive(history, COARSE)
    maintain(history, days_later=-1)
    maintain(history)
    rows = history.rows(
        """SELECT max(abs(total_b - total_a)) AS error, max(total_b % 10) AS rest,
                  (profile_info(raw.p)).stacks < (profile_info(exact.p)).stacks AS smaller
           FROM history.raw
           JOIN (SELECT at, release, host, profile_merge(p) AS p FROM truth GROUP BY 1, 2, 3)
                AS exact USING (at, release, host),
                flamegraph_diff(exact.p, raw.p)
           GROUP BY at, release, host, smaller"""
    )
    assert len(rows) == 8
    assert all(0 < row.error < 10 and row.rest == 0 and row.smaller for row in rows)


def test_rows_that_no_rollup_has_counted_are_left_alone(history):
    arrive(history, 5)
    day = TODAY - datetime.timedelta(5)
    assert not history.value("SELECT history.pack(%s) OR history.coarsen(%s, 10)", day, day)
    history.execute("CALL history.drop_before(%s)", [TODAY])
    assert stages(history, 5) == {"raw": 16}


def test_a_day_is_not_dropped_under_an_insert(history, sessions):
    client, job, pool = sessions
    maintain(history)
    client.execute("BEGIN")
    arrive(client, COARSE)
    drop = f"CALL history.drop_before('{TODAY - datetime.timedelta(COARSE - 1)}')"
    dropping = start_waiting(history, pool, lambda db: db.execute(drop), job)
    client.execute("COMMIT")
    dropping.result()
    assert stages(history, COARSE) == {}
    assert_exact(history)


def test_maintenance_twice_at_once_while_rows_arrive(history, sessions):
    first, second, _ = sessions
    arrive(history, *AGES)
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(maintain, session) for session in (first, second)]
        arrive(history, *AGES)
        assert_exact(history, "by_hour", "by_day")
        for job in jobs:
            job.result()
    roll_up(history)
    assert_exact(history)


def test_partitions_and_rollups_expire(history):
    def ages(column, table):
        return history.value(
            f"SELECT array_agg(DISTINCT %s - {column}) FROM history.{table}", TODAY
        )

    arrive(history, -8, 2, 4, 5, 9, 10)
    maintain(history)
    assert ages("day", "partitions") == list(range(-7, 3))
    assert ages("history.day_of(at)", "raw_default") == [-8]
    maintain(history, days_later=1)
    assert ages("day", "partitions") == list(range(-8, 2))
    assert ages("history.day_of(at)", "raw_20300408") == [-8]
    assert ages("history.day_of(at)", "raw") == [-8]
    assert ages("history.day_of(hour)", "hourly") == [-8, 2, 4]
    assert ages("day", "daily") == [-8, 2, 4, 5, 9]


def test_a_row_that_cannot_be_merged_stops_the_jobs_and_loses_nothing(history):
    arrive(history, DROPPED)
    history.execute(
        f"""INSERT INTO history.raw (at, service, release, host, p)
            VALUES ({midnight(DROPPED)}, 'shop', '1.0', 'odd', profile_parse(%s))""",
        [bytes(Pprof("wall/seconds").named("main").sample([1], [1]))],
    )
    with pytest.raises(psycopg.DataError, match="wall"):
        maintain(history)
    history.execute("DELETE FROM history.raw WHERE host = 'odd'")
    assert roll_up(history) == 16
    assert_exact(history)


def test_jobs_refuse_an_old_snapshot(history):
    history.execute("SET default_transaction_isolation = 'repeatable read'")
    with pytest.raises(psycopg.errors.InvalidTransactionState):
        maintain(history)


def test_heap_snapshots_are_averaged(history):
    """Three snapshots in one hour and one in the next: the mean of means would be wrong."""
    snapshots = [(0, 100, 40), (0, 200, 40), (0, 300, 0), (1, 1000, 0)]
    for hour, cache, buffer in snapshots:
        heap = Pprof("inuse_space/bytes").named("cache", "buffer")
        history.execute(
            f"""INSERT INTO history.raw
                VALUES ({midnight(COARSE)} + %s * interval '1 hour',
                        'shop', 'heap', '1.0', 'web1', profile_parse(%s))""",
            [hour, bytes(heap.sample([1], [cache]).sample([2], [buffer]))],
        )
    arrive(history, COARSE)
    maintain(history)
    for table in ("raw", "by_hour", "by_day"):
        assert history.rows(
            f"""SELECT name, self
                FROM (SELECT profile_merge(p) AS p FROM history.{table} WHERE kind = 'heap') AS s,
                     profile_top(profile_subsample(p, (profile_info(p)).profiles, 'inuse_space'))"""
        ) == [("cache", 400), ("buffer", 20)]


def test_profiles_without_a_timeline_are_not_packed(history):
    history.execute(
        f"""INSERT INTO history.raw (at, service, release, host, p)
            VALUES ({midnight(PACKED)}, 'shop', '1.0', 'web1', profile_parse('main;work 314'))"""
    )
    maintain(history)
    assert stages(history, PACKED) == {"raw": 1}
    maintain(history, days_later=1)
    assert history.value("SELECT profile_to_folded(p) FROM history.raw") == "main;work 310\n"


def test_samples_can_be_summed_past_292_years(db):
    centuries = Pprof("samples/count", "wall/nanoseconds").named("main").sample([1], [7, 2**62])
    rows = "(SELECT profile_parse(%s) AS p FROM generate_series(1, 2)) AS days"
    with pytest.raises(psycopg.errors.NumericValueOutOfRange):
        db.value(f"SELECT profile_merge(p) FROM {rows}", bytes(centuries))
    by_name = f"""SELECT profile_to_folded(profile_agg(stack, weight))
                  FROM {rows}, profile_stacks(p, 'samples')"""
    assert db.value(by_name, bytes(centuries)) == "main 14\n"
