"""The figures of the explorer's comparisons and tables, and the SQL that gives them."""

import json

import pytest
from explored import add, minute
from explorer_page import between, each_browser, page
from pprof_files import Pprof

pytest_plugins = ["serving", "explored"]
__all__ = ["each_browser", "page"]

HOUR = between(minute(0), minute(60))


def add_canary(db, service):
    """Profiles of 10 s.  In 3 of 27, parse takes 600 ms and not 100 ms."""
    for number in range(27):
        is_canary = number % 9 == 4
        written = Pprof("cpu/milliseconds").named("main", "parse", "send").add(10, 10**10)
        written.sample([2, 1], [600 if is_canary else 100])
        written.sample([3, 1], [400 + 10 * (number // 9 - 1)])
        add(db, service, minute(number), bytes(written), {"canary": "yes"} if is_canary else {})


def test_a_canary_is_compared_with_all_others_in_the_chosen_scale(page, service):
    add_canary(page.server.db, service)
    page.open(service=service, view="compare", time=HOUR, **{"after.tags": '{"canary": "yes"}'})
    assert "All others" in page.text(".side.before")
    assert "24 profiles before and 3 after" in page.text(".causes")
    assert page.text(".causes li").startswith("+500% parse Find 100 ms → 600 ms")
    assert page.text(".graph .summary").startswith("500 ms per profile before, 1 s after")

    page.choose("Compare", "duration")
    assert page.text(".graph .summary").startswith("50 ms/s before, 100 ms/s after")
    assert page.text(".functions tbody tr").startswith("parse Find +50 ms/s was 10 ms/s")
    page.follow("parse", ".causes a")
    assert page.text(".lines .figures").endswith("60%60 ms/s")
    assert page.text(".sites .meter") == page.text(".callers .summary") == "60 ms/s"
    page.follow("Before", ".segments a")
    assert page.text(".lines .figures").endswith("20%10 ms/s")


def test_all_others_can_be_chosen(page, service):
    add_canary(page.server.db, service)
    page.open(service=service, view="compare", time=HOUR, **{
        "before.tags": '{"canary": "yes"}', "select": between(minute(30), minute(60))})
    page.find("[name='After time']").click()
    page.follow("All others", ".side.after .item")
    assert "3 profiles before and 24 after" in page.text(".causes")


def test_a_comparison_that_finds_nothing_says_what_it_could_have_missed(page, service):
    for number, weight in enumerate([100, 160, 150, 230]):
        add(page.server.db, service, minute(number), f"main;work {weight}")
    page.open(service=service, view="compare", select=between(minute(2), minute(4)))
    missed = page.server.db.value(
        """SELECT max(detectable) FROM unnest((
               SELECT profile_changes(p, at >= %s, 'samples', 'profiles', 'stable',
                                      profile_producer(p, tags))
               FROM prod.profiles WHERE service = %s))""", minute(2), service)
    heading, doubt, _ = page.each(".causes .message > *")
    assert heading == "No change stands out from chance"
    assert doubt.startswith(f"A rise of up to {missed:,.0f}, or {missed / 1.3:,.0f}% of")


def shown_rows(page, panel):
    page.follow("SQL", f"{panel} .sql")
    settings, sql = page.each("dialog pre")[0].split("\n\n", 1)
    page.follow("Close", "dialog button")
    page.server.db.execute(settings)
    return [page.server.db.rows(statement) for statement in sql.split(";\n\n")]


def test_the_sql_for_memory_in_use_gives_the_mean_that_is_shown(page):
    page.open(service="heap")
    [[function]] = shown_rows(page, ".functions")
    assert function.self == 2_500_000 and "2.5 MB" in page.text(".functions tbody")
    [svg] = [row.svg for [row] in shown_rows(page, ".graph") if "svg" in row._fields]
    assert "2.5 MB" in svg and "10 MB" not in svg


def test_growth_of_all_memory_is_not_blamed_on_the_load(page, service):
    for number in range(8):
        heap = Pprof("inuse_space/bytes").named(*"abcdefghij")
        for function in range(1, 11):
            heap.sample([function], [(1000 if number < 4 else 2000) + number % 4])
        add(page.server.db, service, minute(number), bytes(heap))
    page.open(service=service, view="compare", select=between(minute(4), minute(8)))
    assert "Everything alike The change is spread over all that is held" in page.text(".causes li")


def cpuprofile(*frames):
    """A sample of 1 ms for each (name, url, line), called from the root."""
    nodes = [{"id": id, "callFrame": {"functionName": name, "url": url, "lineNumber": line - 1}}
             for id, (name, url, line) in enumerate([("(root)", "", 0), *frames], 1)]
    nodes[0]["children"] = samples = list(range(2, len(nodes) + 1))
    return json.dumps({"nodes": nodes, "startTime": 0, "endTime": 1000 * len(frames),
                       "samples": samples, "timeDeltas": [0] + [1000] * (len(frames) - 1)})


@pytest.mark.parametrize("opened_from", ["table", "graph"])
def test_an_anonymous_function_opens_alone(page, service, opened_from):
    add(page.server.db, service, minute(0),
        cpuprofile(*(("", "file:///app.js", line) for line in (7, 8, 9, 9))))
    page.open(service=service, metric="samples")
    if opened_from == "table":
        page.follow("(anonymous)", ".functions .function[title$=':9'] a")
    else:
        boxes = page.each(".graph .boxes rect", "e")[1:]
        page.click(max(boxes, key=lambda box: box.rect["width"]))
        page.follow("Open (anonymous)")
    assert page.text(".function-title h1").endswith("app.js:9")
    assert page.text(".lines .figures").endswith("50%2")
    assert page.text(".callees .summary").startswith("2 samples")
    assert page.text(".heaviest .meter") == "2"


def test_only_the_application_leaves_out_stubs_and_bindings(page, service):
    add(page.server.db, service, minute(0), cpuprofile(
        ("serve", "file:///app.js", 1), ("readFileUtf8", "", 0), ("stat", "", 0)), kind="cpu")
    add(page.server.db, service, minute(0),
        "Shop.main;resolve_static_call 1\nShop.main;DeoptimizationBlob 1", kind="cpu")
    page.open(service=service, metric="samples", own=1)
    assert sorted(page.functions()) == ["Shop.main", "serve"]
    add(page.server.db, service, minute(0),
        cpuprofile(("compile", "file:///srv/node_modules/tsc.js", 1)), {"job": "tsc"}, "cpu")
    page.open(service=service, tags='{"job": "tsc"}', own=1)
    assert page.functions() == [] and "All of these are libraries" in page.text(".functions")


def test_a_host_that_counts_cycles_has_its_own_unit(page, service):
    for number in range(4):
        host, unit = ("old", "cycles") if number % 2 else ("new", "nanoseconds")
        add(page.server.db, service, minute(number),
            bytes(Pprof(f"cpu/{unit}").named(host).sample([1], [400])), {"host": host}, kind="cpu")
    for more in {}, {"split": "host"}:
        page.open(service=service, tags='{"host": "old"}', **more)
        assert page.functions() == ["old"] and page.text(".functions").endswith("100% 800")
        assert len(page.each(".course circle")) == 2 and "ns" not in page.text(".course .scale")
    page.open(service=service)
    assert page.functions() == ["new"] and "800 ns" in page.text(".functions")
    page.open(service=service, view="compare", **{"after.tags": '{"host": "old"}'})
    assert "the chosen profiles have it in cycles" in page.text("main h3")
