"""The explorer's page on days whose rows have expired, and after rollup_tags has changed."""

from datetime import timedelta, timezone

import pytest
from explored import START
from explorer_page import Page, between, each_browser
from serving import Serve, own_database
from waiting import eventually

pytest_plugins = ["serving"]
__all__ = ["each_browser"]

END = START.replace(hour=0)


def day(number):
    """Days 0 to 3 are left as daily rollups, 4 to 7 as hourly ones, and 8 to 11 as rows."""
    return END + timedelta(days=number - 12)


@pytest.fixture(scope="module")
def aged(tmp_path_factory):
    """A profile of 10 samples every half hour, from two hosts in turn."""
    with own_database() as dsn, Serve(
            tmp_path_factory.mktemp("aged"), dsn, "--maintain-interval=0") as server:
        eventually(lambda: server.get("/healthz").status == 200)
        server.db.execute(
            """INSERT INTO prod.profiles (service, kind, at, tags, p)
               SELECT service, 'cpu', %s + n * interval '30 min',
                      jsonb_build_object('host', 'web' || n %% 2), profile_parse('main 10')
               FROM (VALUES ('shop', 12 * 48), ('retired', 10)) AS services (service, count),
                    generate_series(0, count - 1) AS n""", [day(0)])
        server.db.execute("CALL profile_maintain('prod')")
        server.db.execute(
            """UPDATE prod.settings SET keep_late = '0', keep_raw = now() - %s::timestamptz,
                                        keep_hourly = now() - %s::timestamptz""", [day(8), day(4)])
        server.db.execute("CALL profile_maintain('prod')")
        server.db.execute("UPDATE prod.settings SET rollup_tags = rollup_tags || '{host}'")
        yield server


@pytest.fixture
def page(each_browser, aged):
    yield Page(each_browser, aged)
    assert each_browser.new_errors() == []


def charted(page):
    """The chart's tooltip at its middle, without the time."""
    page.point_at(".area")
    return page.each(".hint div")[0]


@pytest.mark.parametrize("first, last, step, point", [
    (1, 11, "day", "480 samples48 profiles"), (7.5, 8.5, "hour", "20 samples2 profiles")])
def test_steps_are_no_finer_than_the_rollups(page, first, last, step, point):
    page.open(service="shop", time=between(day(first), day(last)), chart="sum")
    assert page.text(".course h2") == f"shopsamples per {step}"
    assert page.text(".event") == "" and charted(page) == point
    assert f"only rollups are kept, of up to one {step} each" in page.text(".kept")


def test_a_tag_that_rollups_lack_is_read_from_rows_and_said_to_be_missing(page):
    host = {"service": "shop", "tags": '{"host": "web1"}'}
    page.open(**host, time=between(day(2), day(12)))
    assert "The tag host is not kept for the time before" in page.text(".kept")
    assert page.text(".graph .summary") == "960 samples in 96 profiles"
    assert charted(page).endswith("1 profile") and page.text(".functions tbody").endswith("960")

    page.open(**host, time=between(day(5), day(6)))
    assert page.text("main h3") == "The tag host is not kept for this time"
    page.follow("×", ".chip a")
    assert page.text(".graph .summary") == "480 samples in 48 profiles"


def test_a_range_grows_to_whole_rollups(page):
    page.open(service="retired")
    assert page.text(".graph .summary") == "100 samples in 10 profiles"

    # A day in Kolkata ends halfway through an hour.
    kolkata = timezone(timedelta(hours=5, minutes=30))
    page.open(service="shop", time=between(*(day(n).replace(tzinfo=kolkata) for n in (5, 6))))
    assert page.text(".graph .summary") == "500 samples in 50 profiles"
    assert "The time has grown to whole rollups" in page.text(".kept")

    page.open(service="shop", time=between(day(0), day(4)))
    page.drag(page.find(".area"), 0.3, 0.4)
    page.until(lambda: page.text(".graph .summary") == "480 samples in 48 profiles")
    assert page.each(".error") == []


def test_sides_that_grow_into_each_other_stay_apart(page):
    page.open(service="shop", view="compare", time=between(day(0), day(4)),
              select=between(day(1.5), day(3)), **{"before.time": between(day(0), day(1.5))})
    assert page.text(".graph .summary").startswith("10 samples per profile before, 10 samples")
    assert "All others" in page.text(".side.before")
