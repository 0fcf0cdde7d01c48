"""A store's debug files: naming new and kept rows, what is still missing, and expiry."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors

from paths import ROOT
from source_map_files import frame, sentry, source_map
from store_data import another, assert_right, fill, fresh_rows, insert, maintain, role_with, store
from store_naming import BUILD, OTHER, add_file, debug_file, name_rows, stripped
from throwaway import run
from waiting import eventually

__all__ = ["store"]

STACKS = [0x11, 0x21], [0x12, 0x31], [0x12, 0x32]
NAMED = "main;parse 1\nmain;render;escape 2\n"
UUID = "01234567-89ab-cdef-0123-456789abcdef"
INSERT = "INSERT INTO prod.profiles (service, p) VALUES ('shop', %s)"
WAITING = ", full_batches => true"


def add_rows(db, hours, p=stripped(*STACKS), service="shop", release="1"):
    """A row for each of these numbers of hours ago."""
    insert(db, """SELECT now() - hour * interval '1 hour', %s, 'cpu',
                         jsonb_build_object('release', %s::text, 'host', 'h1'), %s::profile
                  FROM unnest(%s::int[]) AS hour""", [service, release, p, list(hours)])


def add_every_form(db, p=stripped(*STACKS)):
    """Nine rows: thin in two batches, fresh and summed, and fresh."""
    for hours in (50, 49, 26), (26, 3):
        add_rows(db, hours, p)
        maintain(db)
    add_rows(db, (2, 2), p)
    maintain(db, WAITING)
    assert db.value("SELECT count(*) FROM prod.raw WHERE is_summed") == 2
    add_rows(db, (1, 0), p)


def folded(db, where="true"):
    return [text for text, in db.rows(
        f"SELECT profile_to_folded(p) FROM prod.profiles WHERE {where} ORDER BY id")]


def expect_names(db):
    db.execute(
        "UPDATE plain SET p = profile_symbolize(p, ARRAY(SELECT file FROM prod.debug_files))")


def totals(db, view):
    return db.rows(f"""SELECT name, sum(total) FROM prod.{view} WHERE metric = 'samples'
                       GROUP BY 1 ORDER BY 1""")


def assert_all_right(db):
    """Also the function sums."""
    assert_right(db)
    assert totals(db, "hot_functions") == totals(db, "function_history") == db.rows(
        "SELECT name, sum(total) FROM plain, profile_top(p, 'samples') GROUP BY 1 ORDER BY 1")


def assert_right_with_its_own_rows(db):
    """The sums agree with the rows, whichever of those are named."""
    db.execute("UPDATE plain SET p = r.p FROM prod.profiles AS r WHERE r.id = plain.id")
    assert_all_right(db)


def missing(db, columns="service, id, path, self::int, total::int, profiles"):
    return db.execute(f"SELECT {columns} FROM prod.missing_debug_files").fetchall()


def add_map(db, release=None, service=None, bundle="app.js", **members):
    return db.execute(
        """INSERT INTO prod.debug_files (file, release, service)
           VALUES (profile_source_map(%s, %s), %s, %s)""",
        [json.dumps(source_map(**members)).encode(), bundle, release, service]).rowcount == 1


def expire_rows(db):
    db.execute("""UPDATE prod.settings
                  SET keep_raw = '5 days', keep_hourly = '9 days', keep_late = '0'""")
    maintain(db)


def test_an_upload_names_every_form_of_row_and_no_other_build(store):
    add_rows(store, [30], stripped(*STACKS, build=OTHER))
    fill(store, 8)
    add_every_form(store)
    assert add_file(store, debug_file())
    assert name_rows(store) == (9, 0)

    expect_names(store)
    assert_all_right(store)
    assert folded(store, "id > 9") == [NAMED] * 9
    assert folded(store, "id = 1") == ["0x11;0x21 1\n0x12;0x31 1\n0x12;0x32 1\n"]
    assert fresh_rows(store) == 4
    assert store.value("SELECT count(*) FROM prod.sums WHERE functions IS NULL") == 0
    assert store.value("SELECT count(*) FROM prod.symbols") == store.value(
        "SELECT count(DISTINCT symbols_id) FROM prod.raw")
    maintain(store)
    assert_all_right(store)


def test_an_upload_rewrites_only_the_rows_that_need_it_and_only_once(store):
    versions = "SELECT id, xmin::text FROM prod.raw WHERE service = %s ORDER BY id"
    add_rows(store, (30, 3), stripped(*STACKS, build=OTHER), "mail")
    add_every_form(store, stripped([0x11, 0x999]))
    others = store.rows(versions, "mail")
    add_file(store, debug_file())
    assert name_rows(store) == (9, 0)
    assert store.rows(versions, "mail") == others

    named = store.rows(versions, "shop"), store.rows("SELECT id, uploaded_at FROM prod.debug_files")
    assert not add_file(store, debug_file(name="elsewhere/a.out"))
    assert name_rows(store) == (0, 0)
    assert named == (store.rows(versions, "shop"),
                     store.rows("SELECT id, uploaded_at FROM prod.debug_files"))
    assert folded(store, "service = 'shop'") == ["main;0x999 1\n"] * 9


def test_no_row_is_published_as_an_arrival_again(store):
    """The manual's publication is of the inserts into raw_fresh."""
    add_every_form(store)
    add_file(store, debug_file())
    store.execute("""CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
                     AS 'BEGIN RAISE ''a second arrival''; END';
                     CREATE TRIGGER refuse AFTER INSERT ON prod.raw_fresh
                     FOR EACH ROW EXECUTE FUNCTION refuse()""")
    assert name_rows(store) == (9, 0)


def test_the_batches_of_other_builds_are_not_listed_for_naming(store):
    add_rows(store, [3], stripped(*STACKS, build=OTHER), "mail")
    add_rows(store, [3])
    maintain(store)
    add_rows(store, [2], stripped(*STACKS, build=OTHER), "mail")
    maintain(store, WAITING)
    add_file(store, debug_file())
    store.execute("SELECT profile_store_list_work('prod', 0)")
    assert store.rows("SELECT service FROM prod.unnamed_sums WHERE has_new_file") == [("shop",)]
    assert store.rows("SELECT FROM prod.symbols WHERE NOT is_examined") == []
    assert store.rows("TABLE prod.rows_to_name") == []


def test_a_new_row_is_named_at_once_for_a_role_that_may_only_insert(store):
    with role_with(store, "USAGE ON SCHEMA prod",
                   "INSERT ON prod.profiles, prod.debug_files") as role:
        assert add_file(role, debug_file())
        role.execute(INSERT, [stripped(*STACKS)])
        with role.cursor().copy("COPY prod.profiles (service, p) FROM STDIN") as copy:
            copy.write_row(("shop", stripped(*STACKS)))
    assert folded(store) == [NAMED] * 2


def test_an_insert_sees_the_first_file_as_soon_as_its_upload_commits(store):
    """The statement has found the table empty, and waits before its second row."""
    with another(store) as writer, ThreadPoolExecutor(1) as pool:
        store.execute("SELECT pg_advisory_lock(2)")
        inserting = pool.submit(writer.execute, """
            INSERT INTO prod.profiles (service, p)
            SELECT 'shop' || pg_advisory_xact_lock(n)::text, %s FROM generate_series(1, 3) AS n""",
                                [stripped(*STACKS)])
        try:
            eventually(lambda: store.value("SELECT pg_blocking_pids(%s)", writer.info.backend_pid))
            add_file(store, debug_file())
        finally:
            store.execute("SELECT pg_advisory_unlock(2)")
        inserting.result()
    assert [text == NAMED for text in folded(store)] == [False, True, True]


def test_a_session_reads_a_file_once_and_follows_its_changes(store):
    def pages_read():
        query = """SELECT pg_stat_get_xact_blocks_fetched(reltoastrelid) FROM pg_class
                   WHERE oid = 'prod.debug_files'::regclass"""
        with store.transaction():
            before = store.value(query)
            store.execute(INSERT, [stripped(*([n * 16] for n in range(1, 20000, 1000)))])
            return store.value(query) - before

    pools = "SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'profile pool'"
    add_file(store, debug_file(functions={n * 16: [f"f{n}"] for n in range(1, 20000)}))
    assert pages_read() > 20
    assert pages_read() < 3

    store.execute("DELETE FROM prod.debug_files")
    store.execute(INSERT, [stripped([0x11])])
    add_file(store, debug_file())
    store.execute(INSERT, [stripped([0x11])])
    assert store.value(pools) == 1
    assert folded(store, "id > 2") == ["0x11 1\n", "main 1\n"]


def test_a_batch_whose_rows_have_moved_to_another_service(store):
    add_rows(store, (4, 3, 2))
    maintain(store)
    store.execute("""UPDATE prod.profiles SET service = 'mail' WHERE id = 2;
                     UPDATE prod.profiles SET service = 'web' WHERE id = 3""")
    for service in "mail", "web":
        add_file(store, debug_file(), service)
    assert name_rows(store) == (2, 0)
    assert [text == NAMED for text in folded(store)] == [False, True, True]
    assert missing(store, "service") == [("shop",)]


def test_a_fuller_file_replaces_a_poorer_one(store):
    assert add_file(store, debug_file(functions={0x10: ["main"]}, detail="symbols"))
    add_rows(store, [3])
    maintain(store)
    assert add_file(store, debug_file())
    assert not add_file(store, debug_file(detail="symbols"))
    assert store.rows("SELECT detail FROM prod.debug_files") == [("lines",)]
    assert name_rows(store) == (1, 0)
    assert folded(store) == [NAMED]


def test_a_file_for_one_service_names_no_other(store):
    add_rows(store, [3], service="mail")
    add_rows(store, [3])
    add_file(store, debug_file(), "shop")
    add_rows(store, [3], service="mail")
    assert name_rows(store) == (1, 0)
    assert [text == NAMED for text in folded(store)] == [False, True, False]
    assert missing(store, "service") == [("mail",)]


def test_rollups_are_named_after_their_rows_have_expired(store):
    add_rows(store, (7 * 24, 7 * 24, 20 * 24))
    expire_rows(store)
    assert folded(store) == []
    add_file(store, debug_file())
    notices = []
    store.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    store.execute("CALL profile_name_rows('prod')")
    assert notices == ["rows named: 0; rollups of expired rows named: 3"]
    assert store.value("SELECT profile_to_folded(prod.merged('shop', 'cpu'))") == (
        "main;parse 3\nmain;render;escape 6\n")
    assert totals(store, "hot_functions") == [
        ("escape", 6), ("main", 9), ("parse", 3), ("render", 6)]


def test_rows_that_expire_before_their_turn_leave_named_rollups(store):
    add_rows(store, [7 * 24])
    maintain(store)
    add_file(store, debug_file())
    store.execute("SELECT profile_store_list_work('prod', 0)")
    expire_rows(store)
    assert store.value("SELECT profile_to_folded(prod.merged('shop', 'cpu'))") == NAMED


@pytest.mark.parametrize("steps", range(4))
def test_maintenance_finishes_an_upload_that_was_killed(store, steps):
    add_every_form(store)
    add_file(store, debug_file())
    for _ in range(steps):
        store.execute("SELECT profile_store_name_next('prod')")
        assert_right_with_its_own_rows(store)
    maintain(store, WAITING)
    assert folded(store) == [NAMED] * 9
    expect_names(store)
    assert_all_right(store)


@pytest.mark.parametrize("runs_before_commit, options", [(0, WAITING), (2, "")])
def test_a_row_that_commits_after_the_upload_is_named(store, runs_before_commit, options):
    with another(store) as writer, writer.transaction():
        add_rows(writer, [0])
        add_file(store, debug_file())
        assert name_rows(store) == (0, 0)
        for _ in range(runs_before_commit):
            maintain(store)
    maintain(store, options)
    assert folded(store) == [NAMED]


def test_uploads_inserts_and_maintenance_side_by_side(store):
    add_every_form(store)

    def upload(db):
        is_new = add_file(db, debug_file())
        name_rows(db)
        return is_new

    def write(db):
        for hour in range(20):
            add_rows(db, [hour])

    def alone(work):
        with another(store) as db:
            return work(db)

    with ThreadPoolExecutor(5) as pool:
        results = list(pool.map(alone, [upload, upload, write, maintain, maintain]))
    assert sorted(results[:2]) == [False, True]
    maintain(store)
    assert folded(store) == [NAMED] * 29
    expect_names(store)
    assert_all_right(store)


@pytest.mark.parametrize("options", [WAITING, ""])
def test_a_row_that_cannot_be_named_is_kept_and_holds_up_no_other(store, options):
    """Its stack would be deeper than the limit."""
    deep = json.loads(stripped([0x41]))
    deep["profile"]["stacks"] = [[0] * 100]
    file = debug_file(functions={0x10: ["main"], 0x40: [f"f{n}" for n in range(200)]})
    warnings = []
    store.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    add_rows(store, [3], json.dumps(deep))
    add_rows(store, [3], stripped([0x11]))
    maintain(store, options)
    add_file(store, file)
    assert name_rows(store) == (1, 0)
    add_rows(store, [3], json.dumps(deep))
    assert_right_with_its_own_rows(store)
    assert {warning.split(":")[0] for warning in warnings} == {
        "row 1 of prod.profiles cannot be named", "a profile of service shop stays without names"}
    assert store.rows("""SELECT name FROM prod.profiles, profile_frames(p) ORDER BY id""") == [
        ("0x41",), ("main",), ("0x41",)]


def test_source_maps_by_release_and_by_debug_id(store):
    add_rows(store, [3], sentry(frame()), release="2")
    add_rows(store, [3], sentry(frame(), debug_id=UUID), release="3")
    add_every_form(store, sentry(frame()))
    assert missing(store, "type, id, path, release, profiles") == [
        ("source map", None, "/js/app.js", "1", 9), ("source map", UUID, "/js/app.js", None, 1),
        ("source map", None, "/js/app.js", "2", 1)]

    assert add_map(store, "1") and not add_map(store, "1")
    assert name_rows(store) == (9, 0)
    assert add_map(store, bundle="", debugId=UUID, names=["byId"])
    assert name_rows(store) == (1, 0)
    add_rows(store, [0], sentry(frame()))
    assert folded(store) == ["n 1\n", "byId 1\n"] + ["total 1\n"] * 10
    assert missing(store, "release") == [("2",)]
    assert_right_with_its_own_rows(store)

    store.execute("""UPDATE prod.profiles SET tags = '{"release": "1"}' WHERE id = 1""")
    maintain(store)
    assert folded(store, "id = 1") == ["total 1\n"]


def test_the_latest_map_of_a_bundle_counts_and_a_services_own_prevails(store):
    add_map(store, "1", names=["first"])
    add_map(store, "1", names=["second"])
    add_map(store, "1", "mail", names=["own"])
    for service in "shop", "mail":
        add_rows(store, [0], sentry(frame()), service)
    assert folded(store) == ["second 1\n", "own 1\n"]
    with pytest.raises(errors.CheckViolation, match="needs a release"):
        add_map(store)


def test_the_view_counts_each_row_once_in_every_form(store):
    add_rows(store, [3], stripped([0x11], build=OTHER), "mail")
    add_every_form(store)
    expected = [("shop", BUILD, "/bin/app", 27, 27, 9), ("mail", OTHER, "/bin/app", 1, 1, 1)]
    assert missing(store) == expected
    store.execute("DELETE FROM prod.profiles WHERE id IN (2, 7)")
    expected[0] = ("shop", BUILD, "/bin/app", 21, 21, 7)
    for options in WAITING, "", None:
        assert missing(store) == expected
        if options is not None:
            maintain(store, options)

    add_file(store, debug_file(functions={0x10: ["main"]}, detail="exports"))
    name_rows(store)
    assert missing(store) == expected
    add_file(store, debug_file(functions={0x20: ["parse"]}))
    assert missing(store) == expected[1:]


def test_a_file_expires_once_it_is_neither_new_nor_used(store):
    def pass_days(days):
        for table, time in ("debug_files", "uploaded_at"), ("debug_file_uses", "at"):
            store.execute(f"UPDATE prod.{table} SET {time} = {time} - interval '{days} days'")
        maintain(store)
        maintain(store)
        return [ids for ids, in store.rows("SELECT ids[1] FROM prod.debug_files ORDER BY 1")]

    again = "ef" * 20
    for build in BUILD, OTHER, again:
        add_file(store, debug_file(build))
    assert pass_days(29) == [BUILD, OTHER, again]
    add_rows(store, [0, 0])
    add_file(store, debug_file(again))
    assert pass_days(29) == [BUILD, again]
    add_rows(store, [0])
    assert pass_days(29) == [BUILD]
    assert store.value("SELECT count(*) FROM prod.debug_file_uses") == 1
    assert pass_days(2) == []


def test_a_file_outlasts_the_rows_that_it_has_named(store):
    add_file(store, debug_file())
    store.execute("""UPDATE prod.settings SET keep_raw = '0', keep_late = '0';
                     UPDATE prod.debug_files SET passes = 2""")
    add_rows(store, [0])
    store.execute("SELECT profile_store_expire_files('prod')")
    assert store.value("SELECT count(*) FROM prod.debug_files") == 1
    store.execute("DELETE FROM prod.profiles")
    maintain(store)
    assert store.value("SELECT count(*) FROM prod.debug_files") == 0


def test_a_file_does_not_expire_before_it_has_named_the_rows(store):
    add_rows(store, [0])
    add_file(store, debug_file())
    store.execute("UPDATE prod.debug_files SET uploaded_at = now() - interval '1 year'")
    store.execute("SELECT profile_store_expire_files('prod')")
    assert name_rows(store) == (1, 0)


def test_usage_and_forget(store):
    own = "ef" * 20
    for build, service in (BUILD, None), (OTHER, None), (own, "shop"):
        add_file(store, debug_file(build), service)
    for service, build in ("shop", BUILD), ("mail", BUILD), ("shop", OTHER):
        add_rows(store, [3], stripped([0x11, 0x999], build=build), service)
    maintain(store)
    size = store.value("SELECT pg_column_size(file) FROM prod.debug_files LIMIT 1")
    assert dict(store.rows("SELECT service, debug_bytes FROM prod.usage")) == pytest.approx(
        {"shop": 1.5 * size, "mail": 0.5 * size}, abs=0.5)

    store.execute("CALL profile_forget('prod', 'shop')")
    assert store.rows("SELECT ids FROM prod.debug_files") == [([BUILD],)]
    assert store.rows("""SELECT service FROM prod.debug_file_uses
                         UNION SELECT service FROM prod.unnamed_sums""") == [("mail",)]


def test_a_team_sees_what_it_lacks_and_its_rows_are_named(store):
    manual = (ROOT / "docs/guide/store.md").read_text().split("## Share a store between teams")[1]
    setup, grants = re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL)[:2]
    add_rows(store, [3], service="mail")
    add_every_form(store)
    with role_with(store) as team:
        store.execute(setup)
        store.execute(grants.replace("shop_team", team.value("SELECT user")))
        assert missing(team, "service, profiles") == [("shop", 9)]
        add_file(store, debug_file())
        team.execute(INSERT, [stripped(*STACKS)])
        assert folded(team)[-1] == NAMED
        with pytest.raises(errors.InsufficientPrivilege):
            team.execute("SELECT file FROM prod.debug_files")


def test_a_dump_has_the_files_and_the_work_that_is_left(store, new_database):
    add_every_form(store)
    add_file(store, debug_file())
    copy = new_database()
    run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", copy.info.dsn,
        input=run("pg_dump", "--schema=prod", "-d", store.info.dsn))
    maintain(copy)
    copy.execute(INSERT, [stripped(*STACKS)])
    assert folded(copy) == [NAMED] * 10
