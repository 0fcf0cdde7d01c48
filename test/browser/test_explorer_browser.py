"""The explorer's page, in Chromium and Firefox, on the store of explored.py."""

import base64
import json
from urllib.parse import urlencode

import pytest
from database import connect
from explored import MARKUP, TRACE, add, add_requests, minute, waiting
from explorer_page import Keys, Page, each_browser, page
from receivers import add_finding
from waiting import eventually

pytest_plugins = ["serving", "explored"]
__all__ = ["each_browser", "page"]


def test_the_path_of_someone_who_was_paged(page):
    page.open(time=f"{minute(0):%FT%TZ}/{minute(60):%FT%TZ}")  # other tests add later profiles
    page.follow("shop", ".services a")
    assert page.text(".course h2") == "shopwall per profile"
    assert page.functions()[0] == "search" and "checkout" in page.boxes("graph")

    # When
    assert page.text(".event").startswith("Rose 4")
    page.follow("What changed?")
    assert f"select={minute(40):%FT%TZ}/" in page.browser.current_url

    # What
    assert page.text(".causes li").startswith("+267% validate shop.py Find 150 ms → 550 ms")
    assert len(page.each(".causes li")) == 1
    assert "count as noise: 2 before and 2 after. A rise of up to" in page.text(".causes footer")
    assert "validate" in page.each(".graph .boxes .more4")

    # Who calls it, and on which line
    page.follow("validate", ".causes a")
    for _ in range(2):
        assert page.boxes("callers") == ["all", "validate", "checkout", "main"]
        assert page.text(".sites .entry") == "checkout shop.py:20 550 ms"
        assert page.boxes("callees") == ["all", "validate", "regex"]
        assert page.text(".lines tbody") == (
            "shop.py:45 0 was 0 +400 ms was 50 ms shop.py:42 0 was 100 ms 0 was 100 ms")
        assert page.text(".event").startswith("Rose 267%")

        # The colleague
        link = page.browser.current_url
        page.browser.get("about:blank")
        page.browser.get(link)
        page.wait()

    page.point_at(".callers .boxes rect", 1)
    assert page.text(".callers .tooltip").endswith("total 550 ms (100%)")

    page.follow("550 ms", ".heaviest .entry")
    assert page.each(".one .axis text")[0] == "0 ms" and "regex" in page.boxes("one")
    page.until(lambda: page.each(".one .match") == ["validate"])
    page.browser.back()
    page.until(lambda: page.each(".lines tbody"))


@pytest.mark.slow
def test_dragging_selects_and_each_side_has_its_time(page):
    page.open(service="shop", time=f"{minute(0):%FT%TZ}/{minute(60):%FT%TZ}")
    page.drag(page.find(".area"), 0.503, 0.748)
    page.until(lambda: "in 15 profiles" in page.text(".graph .summary"))
    page.follow("Compare with before")
    assert "30 profiles before and 15 after" in page.text(".causes")
    page.follow("Before", ".side a")
    page.drag(page.find(".area"), 0.003, 0.163)
    page.until(lambda: "10 profiles before and 15 after" in page.text(".causes"))


def test_the_keyboard_alone_will_do(page):
    def tab_to(selector):
        for _ in range(30):
            if page.run("return document.activeElement.matches(arguments[0])", selector):
                return
            page.press(Keys.TAB)
        pytest.fail(f"Tab does not reach {selector}")

    page.open(service="shop", time=f"{minute(0):%FT%TZ}/{minute(60):%FT%TZ}")
    tab_to(".filters [name='+ Filter']")
    page.press(Keys.ENTER)
    page.until(lambda: page.each(".menu .item"))
    page.press("web1" + Keys.ENTER)
    page.until(lambda: "in 30 profiles" in page.text(".graph .summary"))
    page.wait()

    # Ten minutes, in steps of 30 seconds
    tab_to(".area")
    page.act().key_down(Keys.SHIFT).send_keys(Keys.LEFT * 19).key_up(Keys.SHIFT).perform()
    page.press(Keys.ENTER)
    page.until(lambda: "in 5 profiles" in page.text(".graph .summary"))
    page.wait()

    page.press("/valid" + Keys.ENTER)
    page.named("Open validate")
    tab_to(".inspect")
    page.press(Keys.ENTER)
    page.until(lambda: page.text(".lines tbody") == "shop.py:45 0 2.25 s shop.py:42 500 ms 500 ms")


@pytest.mark.slow
def test_the_table_sorts_and_narrows_and_the_chart_splits(page):
    page.open(service="shop", split="host")
    assert page.each(".keys .key") == ["web0", "web1"]
    page.follow("Total", "th button")
    assert page.functions()[0] == "main"
    page.follow("Function", "th button")
    page.click(page.find(".narrow [type=checkbox]"))
    page.browser.refresh()
    page.wait()
    assert page.functions() == ["checkout", "main", "search", "sign", "validate"]


@pytest.mark.slow
@pytest.mark.parametrize("typed", ["/pay", TRACE])
def test_an_endpoint_or_a_trace_id_is_a_filter(page, typed):
    page.open(service="shop" if typed == "/pay" else "rust")
    page.filter(typed)
    assert page.boxes("graph") == ["all", "main", "checkout", "validate"]
    page.follow("Single profiles")
    assert page.text(".one .summary").startswith("wall: 100 ms")


def test_a_trace_id_that_only_samples_bear(page, service):
    for start, function in ((0, "first"), (5, "second"), (9, "third")):
        add(page.server.db, service, minute(start), json.dumps({
            "frames": [{"function": function}], "stacks": [[0]],
            "samples": [{"stack_id": 0, "thread_id": "1", "elapsed_since_start_ns": n * 10**7,
                         "trace_id": "ab" if start else "cd"} for n in range(2)]}))
    page.open(service=service, trace="ab")
    assert page.functions() == ["second", "third"]


def test_a_link_with_a_trace_id_alone_finds_its_service_and_time(page, service):
    for start in (minute(-9000), minute(-5000)):
        add(page.server.db, service, start, "main 1")
    add_requests(page.server.db, service, 1, minute(-9000))
    page.open(trace=page.server.db.value("SELECT md5(%s || 0)", service))
    assert page.boxes("graph") == ["all", "serve"]


@pytest.mark.slow
def test_a_busy_endpoint_is_sampled_and_says_so(page, service):
    add_requests(page.server.db, service, 2100, minute(-9000))
    time = f"{minute(-9000):%FT%TZ}/{minute(-8999):%FT%TZ}"
    page.open(service=service, endpoint="GET /", time=time)
    assert "sample of 2,000" in page.text(".notice")
    assert page.text(".graph .summary") == "wall: 20 s in 2,000 profiles"
    page.follow("Use all")
    assert page.text(".notice, .graph .summary") == "wall: 21 s in 2,100 profiles"


def add_python(db, service, stacks, start):
    """Each stack is MODULE:FUNCTION from the root down, and has ten samples of 10 ms."""
    frames = sorted({frame for stack in stacks for frame in stack})
    add(db, service, start, json.dumps({
        "frames": [dict(zip(["module", "function"], frame.split(":"))) for frame in frames],
        "stacks": [[frames.index(frame) for frame in reversed(stack)] for stack in stacks],
        "samples": [{"stack_id": i, "thread_id": str(i), "elapsed_since_start_ns": n * 10**7}
                    for i in range(len(stacks)) for n in range(10)]}))


@pytest.mark.parametrize("monitor", ["Monitor._ensure_running.<locals>._thread", "_thread"])
def test_the_threads_of_sentrys_sdk_are_left_out_until_asked_for(page, service, monitor):
    thread = "threading:Thread.run"
    for start in 0, 1:
        add_python(page.server.db, service, [
            [thread, "shop:work"], ["shop:main", "sentry_sdk.worker:BackgroundWorker.submit"],
            [thread, "sentry_sdk.worker:BackgroundWorker._target", "threading:Condition.wait"],
            [thread, "sentry_sdk.profiler.continuous_profiler:ContinuousScheduler.run"],
            [thread, f"sentry_sdk.monitor:{monitor}"]], minute(start))
    page.server.db.execute("CALL profile_maintain('prod')")
    page.open(service=service)
    assert "are left out" in page.text(".notice")
    assert page.text(".graph .summary") == "wall: 400 ms in 2 profiles"
    assert sorted(page.functions()) == ["BackgroundWorker.submit", "Thread.run", "main", "work"]
    page.follow("Single profiles")
    assert page.text(".heaviest").count("200 ms") == 2
    page.follow("Flame graph")
    page.follow("Show them")
    assert "are shown" in page.text(".notice")
    assert page.text(".graph .summary") == "wall: 1 s in 2 profiles"
    assert "Condition.wait" in page.functions()


def test_a_namesake_of_the_sdks_functions_is_shown(page, service):
    add_python(page.server.db, service, [["shop:BackgroundWorker._target"]], minute(0))
    page.open(service=service)
    assert (page.functions(), page.text(".notice")) == (["BackgroundWorker._target"], "")


def test_nothing_is_compared_with_an_empty_side(page):
    page.open(service="shop", view="compare", **{"before.tags": '{"host": "none"}'})
    assert page.each(".functions h3, .graph h3") == ["Nothing to compare"] * 2


def test_memory_in_use_is_averaged(page):
    page.open(service="heap")
    assert page.text(".graph .summary") == "2.5 MB, the mean of 4 profiles"
    assert "2.5 MB" in page.text(".functions tbody")
    page.follow("Compare")
    page.act().move_to_element(page.find(".boxes rect")).perform()
    assert "total 2 MB (100%)" in page.text(".tooltip") and "+1 MB (+50%)" in page.text(".tooltip")


def test_a_function_is_one_across_builds(page):
    page.open(service="rust")
    page.follow("app::run", ".functions a")
    assert page.boxes("callees") == ["all", "app::run", "work"]
    assert page.text(".callees .summary").startswith("20 samples")
    assert page.each(".heaviest .meter") == ["5"] * 4  # with no room for "samples"


def add_crowded(db, service, number, light=1):
    """Every leaf is too light for the first picture, and those of "rare" are the lightest."""
    stacks = "".join(f"main;common;c{i} 200\n" for i in range(15_000)) + "main;rare 900000\n"
    stacks += "".join(f"main;rare;deep;r{i} {light}\n" for i in range(100))
    add(db, service, minute(-9000 + number), stacks + "main;rare;deep 200000\n")


def zoom_to_a_pruned_leaf(page):
    page.press("/r77")
    page.until(lambda: page.text("output") == "No match among the frames kept")
    page.follow("rare", ".boxes g")
    page.until(lambda: page.text("output").startswith("Matched"))
    page.find(".viewer input").send_keys(Keys.ENTER)
    page.until(lambda: "r77" in page.boxes("graph"))


@pytest.mark.slow
def test_zooming_fetches_what_was_pruned_though_profiles_arrive(page, service):
    add_crowded(page.server.db, service, 0)
    page.open(service=service)
    add_crowded(page.server.db, service, 0)
    zoom_to_a_pruned_leaf(page)
    for note, total in (("scaled to fit", "1 sample "), ("Zoom in", "2 samples ")):
        assert page.boxes("graph") == ["all", "main", "rare", "deep", "r77"]
        page.act().move_to_element(page.each(".boxes rect", "e")[-1]).perform()
        assert note in page.text(".note") and f"total {total}" in page.text(".tooltip")
        page.browser.refresh()
        page.wait()


@pytest.mark.slow
@pytest.mark.parametrize("scale", ["profiles", "total"])
def test_fetched_detail_has_the_colours_of_the_whole_diff(page, service, scale):
    add_crowded(page.server.db, service, 0, light=10)
    add_crowded(page.server.db, service, 1, light=150)
    page.open(service=service, view="compare", scale=scale)
    zoom_to_a_pruned_leaf(page)
    assert page.each(".boxes .more4") == ["r77"] and "Zoom in" in page.text(".note")


@pytest.mark.slow
def test_zooming_a_pruned_timeline_fetches_that_time(page, service):
    count = 20_000
    add(page.server.db, service, minute(-9000), json.dumps({
        "frames": [{"function": f"f{i}"} for i in range(count)],
        "stacks": [[i] for i in range(count)],
        "samples": [{"thread_id": 1, "stack_id": i, "elapsed_since_start_ns": i * 10**7}
                    for i in range(count)],
    }))
    page.open(service=service, view="profiles")
    assert page.each(".note")
    page.drag(page.find(".clock"), 0.48, 0.52)
    page.named("Whole profile")
    page.wait()
    assert not page.each(".note") and "100 s" in page.each(".axis text")


def test_markup_stays_text(page):
    page.open(service=MARKUP, split=MARKUP)
    page.filter("onerror")
    assert page.functions() == page.each(".keys .key") == page.each(".chip b") == [MARKUP]
    for step in ("Compare", "Single profiles", "Flame graph", MARKUP, "SQL"):
        page.follow(step, ".tabs a, .functions a, .lines .sql")
        assert page.each("main img, .filters img, dialog img, .error") == []
    assert page.each(".function-title h1")[0].startswith(MARKUP) and MARKUP in page.boxes("callees")


@pytest.mark.slow
@pytest.mark.parametrize("service, metric", [("shop", "wall"), ("heap", "inuse_space")])
def test_downloads_hold_what_is_shown(page, service, metric):
    page.open(service=service)
    page.run("""const make = URL.createObjectURL;
                URL.createObjectURL = (blob) => make(window.saved = blob);
                HTMLAnchorElement.prototype.click = () => {};""")
    total = 2_500_000 if service == "heap" else page.server.db.value(
        "SELECT profile_total(prod.merged('shop', 'cpu'), 'wall')")
    for form in ("SVG", "pprof", "speedscope"):
        page.run("window.saved = null")
        page.follow("Download")
        page.follow(form, ".menu .item")
        page.until(lambda: page.run("return !!window.saved"))
        data = base64.b64decode(page.browser.execute_async_script(
            """const reader = new FileReader();
               reader.onload = () => arguments[0](reader.result.split(",")[1]);
               reader.readAsDataURL(window.saved);"""))
        if form == "SVG":
            assert data.startswith(b"<svg")
            assert (b"2.5 MB" if service == "heap" else b">validate<") in data
        else:
            query = "SELECT profile_total(profile_parse(%s), %s)"
            named = None if (service, form) == ("heap", "speedscope") else metric
            assert page.server.db.value(query, data, named) == total


@pytest.mark.slow
@pytest.mark.parametrize("state", [
    {}, {"view": "compare"}, {"view": "profiles"}, {"function": "validate"},
])
def test_half_a_laptop_is_wide_enough(page, state):
    page.resize(660, 900)
    page.open(service="shop", **state)
    assert page.run("const e = document.documentElement; return e.scrollWidth <= e.clientWidth")
    assert min(page.each(".board", "e.clientWidth")) > 550


@pytest.mark.slow
def test_the_theme_changes_only_colours_and_is_remembered(page):
    def look():
        [box] = page.each(".board", "e.getBoundingClientRect().toJSON()")
        return page.each("body, .flamegraph", "getComputedStyle(e).colorScheme === 'dark'"), box

    page.open(service="shop")
    light, box = look()
    page.follow("Theme")
    page.open(service="shop")
    assert (light, look()) == ([False, False], ([True, True], box))
    page.follow("Theme")


@pytest.mark.slow
def test_a_slow_query_shows_progress_and_ends_when_the_user_moves_on(page):
    page.open(service="shop")
    with connect(page.server.dsn) as other, other.transaction():
        other.execute("LOCK prod.symbols")
        page.click(page.named("Single profiles"))
        eventually(lambda: waiting(page.server))
        page.until(lambda: page.text(".heaviest[aria-busy] .elapsed"))
        page.click(page.named("Flame graph"))
        eventually(lambda: not waiting(page.server))


@pytest.mark.slow
def test_an_empty_store_says_what_to_do_and_an_error_too(each_browser, serve):
    page = Page(each_browser, serve())
    eventually(lambda: page.server.get("/healthz").status == 200)
    page.open()
    assert f"PYROSCOPE_SERVER_ADDRESS={page.server.url}" in page.text(".welcome")
    assert page.server.ingest("first").status == 200
    page.until(lambda: page.boxes("graph") == ["all", "main", "run"])

    page.open(service="second")
    assert "no service named “second”" in page.text("main")
    page.open()
    page.server.stop()
    page.follow("Single profiles")
    assert "Check that pgprofile serve is still running" in page.text(".heaviest .error")
    assert all("ERR_CONNECTION_REFUSED" in error for error in each_browser.new_errors())


def test_the_first_metric_is_one_that_the_whole_range_has(each_browser, serve):
    page = Page(each_browser, serve())
    add(page.server.db, "jvm", minute(0), "main 100")
    page.server.db.execute(
        """INSERT INTO prod.profiles (service, at, kind, p)
           SELECT 'jvm', %s, *
           FROM profile_by_kind(profile_parse('main 100'), '{"sample_rate": 100}')""", [minute(30)])
    for since, metric in [(0, "samples"), (20, "cpu")]:
        page.open(time=f"{minute(since):%FT%TZ}/{minute(60):%FT%TZ}")
        assert page.text(".course h2") == f"jvm{metric} per profile"


def test_the_key_leaves_the_address_and_stays_in_the_browser(page):
    page.open(service="shop")
    shared = page.run("return location.href")
    assert page.server.key not in shared and "service=shop" in shared
    assert page.run("return document.cookie") == ""
    page.browser.get(shared)
    page.wait()
    assert page.named("validate")


def test_open_findings_lead_the_first_page(page):
    db = page.server.db
    link = "?" + urlencode({"service": "shop", "view": "compare"})
    add_finding(db, "validate", kind="unwatched", environment="eu", link=link)
    add_finding(db, MARKUP, service=MARKUP, kind="unwatched", since="2020-01-01",
                link="javascript:alert(1)")
    add_finding(db, "accepted", state="muted")
    try:
        page.open()
        assert page.text(".fleet > :first-child h2") == "2 open findings"
        first, second = page.each(".findings a")
        assert first.startswith("shop (eu) validate rose from 2.0% to 7.6% of cpu in release")
        assert second.startswith(f"{MARKUP} {MARKUP} rose")
        assert page.each(".findings a", "e.origin") == [page.server.url] * 2

        page.follow("validate rose")
        page.named("validate", ".causes a")
        assert page.each(".findings") == []
    finally:
        db.execute("DELETE FROM prod.findings")
