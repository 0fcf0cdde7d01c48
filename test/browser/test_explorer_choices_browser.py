"""What the explorer's page shows is what was chosen, typed or linked to."""

import json

from database import connect
from explored import add, add_requests, minute
from explorer_page import between, each_browser, page

pytest_plugins = ["serving", "explored"]
__all__ = ["each_browser", "page"]


def test_latest_fetches_what_has_come(page, service):
    add(page.server.db, service, minute(0), "old 1")
    page.open(service=service)
    add(page.server.db, service, minute(100), "new 1")
    add(page.server.db, f"{service}-new", minute(100), "other 1")
    page.follow("Time", "summary")
    page.follow("Latest 15 minutes")
    assert page.functions() == ["new"]
    assert f"{service}-new" in page.each("[name=Service] option")


def test_enter_takes_the_exact_match(page, service):
    for host in "web-12", "web-12", "web-1":
        add(page.server.db, service, minute(0), "main 1",
            {"host": host, "release": "1be9f48d", "transaction": "GET /"}, kind="cpu")
    add_requests(page.server.db, service, 1)
    page.open(service=service)
    for typed, chip in ("web-1", "host"), ("1be9f48d", "release"), ("GET /", "endpoint"):
        page.filter(typed)
        assert page.each(".filters .chip") == [f"{chip}{typed}×"]
        page.follow("×", ".chip a")


def test_chosen_releases_stay(page, service):
    for number in range(8):
        add(page.server.db, service, minute(number), "main 1", {"release": str(number // 2)})
    sides = {"before.tags": '{"release":"0"}', "after.tags": '{"release":"1"}'}
    page.open(service=service, view="compare", **sides)
    page.follow("Latest", ".actions button")
    page.follow("Time", "summary")
    page.follow("Latest hour")
    assert sides.items() <= page.state().items()
    page.follow("×", ".side.before .chip a")
    assert page.each(".side .chip b") == ["1"]
    assert "6 profiles before and 2 after" in page.text(".causes")


def test_no_picture_is_offered_after_a_failed_load(page):
    page.open(service="shop")
    with connect(page.server.dsn) as other, other.transaction():
        other.execute("LOCK prod.symbols")
        page.click(page.named("Bottom up"))
        page.until(lambda: page.server.db.rows(
            """SELECT pg_cancel_backend(pid) FROM pg_stat_activity
               WHERE datname = current_database() AND wait_event_type = 'Lock'
                 AND query LIKE '%flamegraph_svg%' AND pid <> pg_backend_pid()"""))
        page.until(lambda: page.each(".graph .error"))
    page.follow("Download")
    assert page.until(lambda: page.each(".menu .item")) == ["pprof", "speedscope"]
    assert all("query/graph" in error for error in page.browser.new_errors())


def test_a_bad_link_gets_a_message(page):
    for key, value in ("tags", "host=web1"), ("after.tags", json.dumps(["web1"])), (
            "kind", "cpus"), ("metric", "wal"), ("time", between(minute(1), minute(0))):
        page.open(service="shop", **{key: value})
        assert f"“{value}”" in page.text("main h3") and page.each(".panel") == []
    page.follow("Go on without time")
    assert page.functions()[0] == "search"


def test_releases_are_compared_within_one_environment(page, service):
    """Release 2 has reached only staging, whose traffic differs from that of production."""
    for number in range(12):
        environment, release, stack = [
            ("production", "1", "main;serve"), ("staging", "1", "main;seed"),
            ("staging", "2", "main;seed")][number // 4]
        add(page.server.db, service, minute(number), f"{stack} {1000 + number % 4}",
            {"environment": environment, "release": release})
    page.open(service=service, view="compare")
    for side, release in ("before", "1"), ("after", "2"):
        assert sorted(page.each(f".side.{side} .chip b")) == [release, "staging"]
    assert "No change stands out" in page.text(".causes")
