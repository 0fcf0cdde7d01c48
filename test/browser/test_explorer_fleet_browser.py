"""The first page of a store with several services."""

import json
from datetime import timedelta
from urllib.parse import parse_qsl

import pytest
from explored import MARKUP, add, minute, recording
from explorer_page import Page, between, each_browser
from pprof_files import Pprof

pytest_plugins = ["serving"]
__all__ = ["each_browser"]


def profile(metric, **functions):
    """Each function is given as name=(file, weight), and is a stack of its own."""
    written = Pprof(metric)
    for number, (name, (file, weight)) in enumerate(functions.items(), 1):
        written.function(number, name, file).location(number, (number, 1))
        written.sample([number], [weight])
    return bytes(written)


@pytest.fixture(scope="module")
def fleet(server):
    """Two hours, with profiles every ten minutes, that is every 600 seconds."""
    db = server.db
    for number in range(12):
        at = minute(10 * number)
        add(db, "api", at, profile("cpu/nanoseconds", inflate=("/a/zlib.c", 300 * 10**9),
                                   route=("api.go", 900 * 10**9)))
        for _ in "two", "hosts":
            add(db, "api", at, profile("inuse_space/bytes", cache=("api.go", (number + 1) * 10**6)))
        add(db, "jobs", at, profile("cpu/milliseconds", inflate=("C:\\b\\zlib.c", 120_000),
                                    **{f"app::run::h{number:016x}": ("run.rs", 180_000)}))
        add(db, "jobs", at, profile("cpu/cycles", spin=("spin.c", 10**15)))
        add(db, "jobs", at, profile("inuse_space/bytes", cache=("run.rs", 40 * 10**6)))
        add(db, "shop", at, recording({"main:1 wait:2": 600}, at))
        if number == 5:
            db.execute("CALL profile_maintain('prod')")
    add(db, MARKUP, minute(0), profile("cpu/nanoseconds", **{MARKUP: (MARKUP, 72 * 10**9)}))
    add(db, "retired", minute(0) - timedelta(days=3), "main 1")
    return server


def cells(page, table):
    return page.each(f".{table} tbody tr",
                     "[...e.cells].map(c => c.innerText.trim().split(/\\s+/).join(' '))")


def test_services_add_up_in_any_unit_and_lead_to_their_pages(each_browser, fleet):
    page = Page(each_browser, fleet)
    page.open(time=between(minute(0), minute(120)))
    *measured, (retired, *nothing) = cells(page, "services")
    assert measured == [
        ["api", "2 cores", "–", "6.5 MB"], ["jobs", "0.5 cores", "–", "40 MB"],
        [measured[2][0], "0.010 cores", "–", "–"], ["shop", "–", "0.010 threads", "–"]]
    assert measured[2][0].startswith(MARKUP)
    assert retired.startswith("retired silent since") and nothing == ["–"] * 3

    # The whole is 2.51 cores, of which inflate has 0.5 in api and 0.2 in jobs.
    assert page.each(".costs .name") == ["route", "inflate", "app::run", MARKUP]
    assert [row[1] for row in cells(page, "costs")] == [
        "59.8% 1.5 cores", "27.9% 0.7 cores", "12% 0.3 cores", "0.4% 0.010 cores"]
    assert page.each(".costs tr:nth-child(2) .places > *") == ["zlib.c", "api 71.4%", "jobs 28.6%"]

    page.follow("Memory", "th button")
    assert page.each(".services .name")[:2] == ["jobs", "api"]
    page.follow("6.5 MB")
    assert (page.state()["kind"], page.functions()) == ("heap", ["cache"])
    page.follow("All services")
    assert page.state().keys() == {"time"}
    page.follow("app::run")
    assert page.state()["service"] == "jobs" and "run.rs:1" in page.text(".lines")
    page.follow("All services")
    page.follow("Wall time", ".costs a")
    assert page.each(".costs .name") == ["wait"]
    page.find(".services input").send_keys("JO")
    page.until(lambda: page.each(".services .name") == ["jobs"])
    assert each_browser.new_errors() == []


@pytest.mark.parametrize("width", [1260, 500])
def test_each_figure_and_chart_has_room(each_browser, fleet, width):
    page = Page(each_browser, fleet)
    page.resize(width, 900)
    page.open(time=between(minute(0) - timedelta(days=40), minute(120)), cost="wall")
    assert page.cut_off(".services :is(td + td, td > small), .costs td + td > *") == []
    assert min(page.each(".spark svg", "e.getBoundingClientRect().width")) > 30


def test_a_function_of_sentrys_sdk_opens_with_its_weight(each_browser, serve):
    page = Page(each_browser, serve("--maintain-interval=0"))
    document = json.loads(recording({"ThreadScheduler.run:1": 3, "main:1": 1}, minute(0)))
    document["profile"]["frames"][0]["module"] = "sentry_sdk.profiler"
    for service in "shop", "mail":
        add(page.server.db, service, minute(0), json.dumps(document))
    page.open()
    assert cells(page, "costs")[0][1].startswith("75%")
    page.follow("ThreadScheduler.run")
    assert page.each(".lines .figures b") == ["75%", "75%"]
    page.follow("Leave them out")
    assert "It did not run here" in page.text(".lines")

    # So does a finding, whose shares are of all threads.
    add(page.server.db, "shop", minute(60), json.dumps(document))
    link = page.server.db.value(
        """SELECT profile_store_link('shop', 'cpu', 'samples', NULL, 'main', false,
                                     tstzrange(%s, %s), tstzrange(%s, %s))""",
        minute(0), minute(60), minute(60), minute(120))
    page.open(**dict(parse_qsl(link[1:])))
    assert page.each(".lines .figures b") == ["25%", "25%"]


def test_longer_times_come_from_rollups(each_browser, fleet):
    page = Page(each_browser, fleet)

    # The 14,400 seconds of api's CPU time, in 2 days and in 40.
    for days, cores, last in (2, "0.083", "2 cores"), (40, "0.0042", "0.17 cores"):
        end = minute(720)
        page.open(time=between(end - timedelta(days=days), end))
        assert cells(page, "services")[0][1:] == [f"{cores} cores", "–", "6.5 MB"]
        assert page.each(".services .spark", "e.title")[0].endswith(f"and last {last}")
        assert cells(page, "costs")[0][1].startswith("59.8%")
    page.follow("Time", "summary")
    page.follow("Latest hour")
    assert "service" not in page.state() and cells(page, "services")[0][0] == "api"
    assert each_browser.new_errors() == []


def test_a_large_fleet_says_which_hours_its_functions_are_of(each_browser, serve):
    page = Page(each_browser, serve("--maintain-interval=0"))
    for hour, name in enumerate(["early", "early", "late"]):
        page.server.db.execute(
            """INSERT INTO prod.profiles (service, at, p)
               SELECT 's' || n, %s, profile_parse(%s::bytea) FROM generate_series(1, 200) AS n""",
            (minute(60 * hour), profile("cpu/nanoseconds", **{name: ("a.go", 36 * 10**9)})))
    page.open(time=between(minute(0), minute(180)))
    assert len(page.each(".services .name")) == 200
    assert page.text(".costs .notice").startswith("Only ")
    assert page.each(".costs .name") == ["late"] and cells(page, "costs")[0][1] == "100% 2 cores"
    assert page.each(".costs .places > *")[:3] == ["a.go", "200 services:", "s1 0.5%"]
    page.follow("Use the whole time")
    assert page.each(".costs .name") == ["early", "late"]
    assert each_browser.new_errors() == []
