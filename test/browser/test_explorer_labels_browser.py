"""The labels of samples filter, split and compare in the explorer's page."""

import json
from datetime import timedelta

import pytest
from explored import MARKUP, add, minute
from explorer_page import Keys, between, each_browser, page
from pprof_files import Pprof

pytest_plugins = ["serving", "explored"]
__all__ = ["each_browser", "page"]


def add_routes(db, service, times):
    """Of 1 s a profile, /pay has 300 ms, /search 600 ms, and 100 ms have no label."""
    for number, at in enumerate(times):
        written = Pprof("cpu/milliseconds").named("main", "charge", "render", "collect")
        noise = 2 * (number % 2) - 1
        written.sample([2, 1], [200 + noise], ("route", "/pay"), ("tenant", MARKUP))
        written.sample([3, 1], [100 - noise], ("route", "/pay"))
        written.sample([3, 1], [600], ("route", "/search")).sample([4], [100])
        add(db, service, at, bytes(written), kind="cpu")


def choose_for(page, side, text):
    page.follow("+ Tag or label", f".side.{side} summary")
    page.follow(text, f".side.{side} .item")


def test_a_label_filters(page, service):
    add_routes(page.server.db, service, map(minute, range(8)))
    add(page.server.db, service, minute(8), "main 1", kind="wall")
    page.open(service=service)
    page.filter("/pay")
    assert json.loads(page.state()["labels"]) == {"route": "/pay"}
    assert page.functions() == ["charge", "render", "main"]
    assert "1.6 s" in page.text(".functions").replace("1.60", "1.6")
    assert {box.split()[0] for box in page.boxes("graph")} == {"all", "main", "charge", "render"}

    page.filter("tenant")
    page.until(lambda: page.functions() == ["charge", "main"])
    assert page.each(".filters .chip b") == ["/pay", MARKUP]
    page.follow("Single profiles")
    page.choose("Kind", "wall")
    assert "labels" not in page.state()


def test_a_label_that_is_not_offered_can_be_typed(page, service):
    add_routes(page.server.db, service, [minute(0)])
    page.open(service=service)
    page.follow("+ Filter")
    page.named("/search", ".menu .item")
    assert "label, 60" in page.text(".menu .offers")
    page.press("route=/rare")
    page.named("/rare", ".menu .item")
    page.press(Keys.ENTER)
    page.until(lambda: page.each(".filters .chip"))
    page.wait()
    assert json.loads(page.state()["labels"]) == {"route": "/rare"} and page.functions() == []


def test_a_label_splits_the_chart(page, service):
    add_routes(page.server.db, service, map(minute, range(8)))
    page.open(service=service)
    page.choose("Split by", "label:route")
    assert page.each(".course .keys .key") == ["/pay", "/search", "(other)"]
    page.run("document.querySelector('.course .area').focus()")
    page.press(Keys.HOME)
    assert page.each(".course .hint b") == ["300 ms", "600 ms", "100 ms"]


def test_a_label_is_compared_with_all_others_or_with_another(page, service):
    add_routes(page.server.db, service, map(minute, range(8)))
    page.open(service=service, view="compare", **{"after.labels": '{"route": "/pay"}'})
    assert "All others" in page.text(".side.before")
    assert "8 profiles before and 8 after" in page.text(".causes")
    assert page.each(".causes li .figures")[0].startswith("0 → 66.7%")
    assert "collect" in page.functions()

    choose_for(page, "before", "/search")
    page.choose("Compare", "profiles")
    assert "collect" not in page.functions()
    assert "0 → 200 ms" in page.text(".causes")
    assert "−500 ms was 600 ms" in page.text(".functions")


@pytest.mark.parametrize("chooser, key", [("labels", "route"), ("tags", "transaction")])
def test_the_handlers_of_two_routes_are_no_renaming(page, service, chooser, key):
    for number in range(16):
        route, handler = ("/pay", 2) if number % 2 else ("/search", 3)
        written = Pprof("cpu/milliseconds").named("main", "pay", "search", "log")
        written.sample([handler, 1], [500 + number], ("route", route))
        written.sample([4, 1], [1000 - number], ("route", route))
        add(page.server.db, service, minute(number), bytes(written), {"transaction": route})
    page.open(service=service, view="compare", **{
        f"before.{chooser}": json.dumps({key: "/pay"}),
        f"after.{chooser}": json.dumps({key: "/search"})})
    assert page.each(".causes .name") == ["search", "pay"]
    assert "Renamed" not in page.text(".causes")


def test_days_without_labels_are_named(page, service):
    db = page.server.db
    old = minute(0) - timedelta(days=20)
    add_routes(db, service, [old, minute(0)])
    with db.transaction():
        db.execute("UPDATE prod.settings SET keep_late = '0', keep_raw = '10 days'")
    db.execute("CALL profile_maintain('prod')")
    pay = {"service": service, "labels": '{"route": "/pay"}'}
    page.open(time=between(old, minute(1)), **pay)
    assert "Labels are not kept for the time before" in page.text(".notice.kept")
    assert "199 ms" not in page.text(".functions") and "201 ms" in page.text(".functions")
    page.open(time=between(old, old + timedelta(hours=1)), **pay)
    assert "Labels are not kept for this time" in page.text("main")
    page.open(service=service, time=between(old, minute(1)), split_label="route")
    assert "Rollups have no labels" in page.text(".notice.kept")
