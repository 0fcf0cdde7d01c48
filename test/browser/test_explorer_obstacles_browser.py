"""The explorer's page has a way on from what a user types, presses or runs into."""

import contextlib
import json
import uuid

import pytest
from explored import TRACE, add, minute, recording
from explorer_page import Keys, Page, between, each_browser, page
from pprof_files import Pprof
from serving import database_closed
from tools import require_module
from waiting import eventually

pytest_plugins = ["serving", "explored"]
__all__ = ["each_browser", "page"]


def test_a_rare_host_or_endpoint_is_found(page, service):
    """The wanted values are the rarest of their kind, and part of all the others."""
    page.server.db.execute(
        """WITH hosts AS (
               INSERT INTO prod.profiles (service, at, tags, p)
               SELECT %(service)s, %(at)s, jsonb_build_object('host', 'web' || repeat('x', n / 2)),
                      profile_parse('main 1')
               FROM generate_series(1, 599) AS n)
           INSERT INTO prod.spans (service, trace_id, span_id, name, at, duration, profiler_id)
           SELECT %(service)s, n, 's', '/cart' || repeat('x', n / 2), %(at)s, '1 s', 'none'
           FROM generate_series(1, 1199) AS n""", {"service": service, "at": minute(0)})
    page.open(service=service)
    page.filter("web")
    assert page.state()["tags"] == '{"host":"web"}'
    page.filter("/cart")
    page.until(lambda: page.state().get("endpoint") == "/cart")


def test_a_service_that_changed_its_profiler_opens_on_the_new_one(page, service):
    db = page.server.db
    add(db, service, minute(-9000), "retired 1", kind="cpu")
    for start, metric in (-60, "earlier"), (0, "later"):
        data = bytes(Pprof(f"{metric}/count").named(metric).sample([1], [1]))
        add(db, service, minute(start), data, kind="wall")
    page.open(service=service)
    assert (page.state()["kind"], page.functions()) == ("wall", ["later"])

    page.choose("Metric", "earlier")
    page.follow("Time", "summary")
    page.follow("Latest 15 minutes")
    page.until(lambda: page.functions() == ["later"])
    page.choose("Metric", "earlier")
    assert page.text(".notice") == "No profile of this time has the metric earlier. Show later"

    page.choose("Kind", "cpu")
    assert page.functions() == ["retired"]


def test_a_trace_id_is_taken_as_it_is_pasted(page, service):
    page.open(service="shop", tags='{"host":"web0"}')
    page.filter(f"traceparent: 00-{TRACE.upper()}-00f067aa0ba902b7-01", TRACE)
    page.until(lambda: page.each(".filters .chip b") == [TRACE])
    page.wait()
    assert page.boxes("graph") == ["all", "main", "checkout", "validate"]

    forms = [
        str(uuid.UUID(TRACE)), f"sentry-trace: {TRACE}-00f067aa0ba902b7-1", f"{TRACE}/123;o=1",
        f"X-Amzn-Trace-Id: Root=1-{TRACE[:8]}-{TRACE[8:]};Parent=53995c3f42cd8ad8",
        f"https://tracing.invalid/trace/{TRACE}?span=1", "uber-trace-id: 00F067AA0BA902B7:1:0:1",
        "web-1",
    ]
    assert page.call("trace", "traceIdIn", forms) == [TRACE] * 5 + ["00f067aa0ba902b7", None]

    page.filter("0" * 32)
    page.until(lambda: page.text("main h3").endswith(f"No trace “{'0' * 32}” here"))
    assert "Widen" not in page.text("main")

    # A store may have an id in another form than the usual.
    add(page.server.db, service, minute(0), json.dumps({
        "frames": [{"function": "own"}], "stacks": [[0]], "samples": [
            {"stack_id": 0, "thread_id": "1", "elapsed_since_start_ns": 0, "trace_id": forms[0]}]}))
    page.open(service=service, trace=forms[0])
    assert page.functions() == ["own"]


def test_a_long_name_loses_its_arguments_first(page, service):
    whole = "std::__introsort_loop<__gnu_cxx::__normal_iterator<int*>, std::greater<void> >"
    add(page.server.db, service, minute(0), f"{whole} 1")
    page.open(service=service, find="greater")
    assert page.functions() == ["std::__introsort_loop<…>"]
    assert page.each(".function", "e.title.trim()") == [whole]

    long = "a_namespace_with_a_rather_long_name"
    names = {
        f"{long}::Map<K, V>::find(K const&) const": f"{long}::Map<…>::find(…) const",
        f"{long}::operator<<(std::ostream&)": f"{long}::operator<<(…)",
        f"{long}::Less<int>::operator()(int, int)": f"{long}::Less<…>::operator()(…)",
        f"(anonymous namespace)::{long}()": None,
        f"<{long}::T as core::fmt::Debug>::fmt": None,
        f"{long}::drop<fn(u8) -> u8>::call": f"{long}::drop<…>::call",
        f"{long}::cut_short<std::pair<int": f"{long}::cut_short<…",
        f"{long}.(*Server).Serve": None,
        f"{long}.<locals>.run (shop/views.py:12)": None,
        "f<int>(int)": None,
    }
    assert page.call("names", "briefName", list(names)) == [
        brief or name for name, brief in names.items()]


def test_a_comparison_stays_in_sight_down_to_a_profile(page):
    page.open(service="shop", view="compare", select=between(minute(40), minute(60)),
              **{"before.tags": '{"host":"web1"}', "before.time": between(minute(0), minute(2))})
    sides = page.text(".sides")
    page.follow("validate", ".functions a")
    assert page.text(".sides") == sides and "web1" in sides
    page.follow("Before", ".segments a")
    page.follow("web1", ".heaviest .entry")
    assert page.text(".sides") == sides
    assert page.text(".heaviest h2") == "Heaviest profiles of Before"
    [entry] = page.each(".heaviest .entry[aria-current=true] > div", "e.textContent")[:1]
    assert page.text(".one h2 small").replace(" ", "") == "".join(entry.split())
    page.follow("Compare", ".tabs a")
    assert page.text(".sides") == sides and page.each(".graph .diff")


def test_the_graph_is_near_and_the_focus_is_never_lost(page, service):
    def focused():
        return page.run("const e = document.activeElement;"
                        "return e.matches('.board') ? 'graph' : e.innerText")

    def enter(selector=None):
        if selector:
            page.run("arguments[0].focus()", page.find(selector))
        page.press(Keys.ENTER)
        page.settle()
        page.wait()
        return focused()

    counts = {f"main:1 f{number:03}:2": 1 + (number < 2) * (9 - number) for number in range(120)}
    add(page.server.db, service, minute(0), recording(counts, minute(0)), {"host": "web1"})
    page.open(service=service)
    assert enter(".skip") == "graph"

    page.run("arguments[0].focus()", page.find(".functions .name"))
    page.press(Keys.DOWN)
    assert focused() == "f001"
    page.press(Keys.RIGHT + Keys.UP + Keys.LEFT)
    assert focused() == "f000"
    assert any(page.press(Keys.TAB) or focused() == "graph" for _ in range(10))

    enter("[name='+ Filter']")
    page.until(lambda: page.each(".offers a"))
    page.press(Keys.DOWN)
    assert enter() == "+ Filter" and page.each(".filters .chip b") == ["web1"]
    assert enter(".chip a") == "+ Filter"
    enter("[name=Time]")
    assert enter(".menu form button").startswith("Time")
    assert enter(".course .panel-tools a") == "Zoom out"
    assert enter(".functions .name") == "← Back"


def test_the_page_recovers_from_an_outage(each_browser, serve):
    page = Page(each_browser, serve())
    eventually(lambda: page.server.get("/healthz").status == 200)
    page.open()
    with database_closed(page.server):
        page.until(lambda: page.each("main > .error"))
    eventually(lambda: page.server.ingest("first").status == 200)
    page.until(lambda: page.boxes("graph") == ["all", "main", "run"])
    page.wait()

    # The server goes away for the panels' own queries, and not for those that precede them.
    page.run("""window.realFetch = fetch;
                window.fetch = (url, options) =>
                    /query.(call|heaviest)/.test(url)
                        ? Promise.reject() : realFetch(url, options)""")
    page.follow("run", ".functions a")
    assert len(page.each(".panel .error")) == 3
    page.run("window.fetch = realFetch")
    page.follow("Try again")
    assert page.each(".error") == [] and "main" in page.boxes("callers")
    assert all("/query/" in error for error in each_browser.new_errors())


@pytest.mark.slow
def test_a_write_token_can_be_replaced_by_one_that_reads(each_browser, serve, tmp_path):
    (tmp_path / "tokens").write_text("write w-9f2c71\nread r-d17a03\n")
    page = Page(each_browser, serve("--tokens", tmp_path / "tokens"))
    eventually(lambda: page.server.get("/healthz").status == 200)
    each_browser.get(page.server.url.replace("//", "//me:w-9f2c71@"))
    prompted = require_module("selenium.common.exceptions").UnexpectedAlertPresentException

    def sign_in():
        """Firefox asks for another token, at a time of its own.  The driver dismisses that."""
        with contextlib.suppress(prompted):
            each_browser.get(page.server.url.replace("//", "//me:r-d17a03@"))
            return page.until(lambda: page.each(".welcome"))

    eventually(sign_in)
    assert all("401" in error for error in each_browser.new_errors())
