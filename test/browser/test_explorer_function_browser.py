"""A function's links to its source and the durations of its calls, and what lacks names."""

import json
import shlex

import pytest
from explored import add, minute
from explorer_page import Page, between, each_browser
from store_naming import BUILD, OTHER, add_file, debug_file, stripped

pytest_plugins = ["serving"]
__all__ = ["each_browser"]

HOUR = between(minute(0), minute(60))


def timeline(runs, start, directory="", **more):
    """Of 10 ms a sample.  Each run is a stack, as "file:name:line ...", and its samples."""
    stacks = [stack.split() for stack, _ in runs]
    frames = sorted({frame for stack in stacks for frame in stack})
    order = [i for i, (_, count) in enumerate(runs) for _ in range(count)]
    return json.dumps({"version": "1", "timestamp": start.isoformat(), **more, "profile": {
        "frames": [{"function": name, "lineno": int(line), "filename": directory + file,
                    "in_app": True} for file, name, line in (f.split(":") for f in frames)],
        "stacks": [[frames.index(frame) for frame in reversed(stack)] for stack in stacks],
        "samples": [{"stack_id": stack, "thread_id": "1", "elapsed_since_start_ns": i * 10**7}
                    for i, stack in enumerate(order)]}})


def cells(page, table):
    return page.each(f".{table} tbody tr", "[...e.cells].map(c => c.innerText.trim())")


@pytest.fixture
def page(each_browser, serve):
    server = serve("--maintain-interval=0",
                   "--source-url=https://git.example.com/{service}?path={file}&line={line}",
                   "--source-url=shop=https://git.example.com/shop/v{version}/{file}#L{line}",
                   "--source-root=shop=/srv/*/")
    yield Page(each_browser, server)
    assert each_browser.new_errors() == []


def test_lines_are_joined_across_deployments_and_link_to_their_source(page):
    for number, (colour, line) in enumerate([("blue", 7), ("green", 8)]):
        runs = [("main.py:main:3 app/cart.py:total:5", 2 + number),
                (f"main.py:main:3 app/cart.py:total:{line}", 1)]
        add(page.server.db, "shop", minute(number),
            timeline(runs, minute(number), f"/srv/{colour}/"), {"release": f"shop@1.{number}"})
    source = "https://git.example.com/shop"
    page.open(service="shop", function="total", time=HOUR)
    assert cells(page, "lines")[0] == ["app/cart.py:5", "50 ms", "50 ms"]
    assert page.each(".lines .source", "e.href") == [
        f"{source}/v1.1/app/cart.py#L5", f"{source}/v1.0/app/cart.py#L7",
        f"{source}/v1.1/app/cart.py#L8"]
    assert page.each(".sites .source", "e.href") == [f"{source}/v1.1/main.py#L3"]
    assert page.each(".sites .meter") == ["70 ms"]

    # The two panels share their requests.
    requests = page.run("return performance.getEntriesByType('resource').map(e => e.name)")
    assert sum("/query/lines?" in url for url in requests) == 3  # of both releases, and of each

    # A line that is gone is in the release before.
    page.open(service="shop", function="total", time=HOUR, view="compare")
    assert sorted(page.each(".lines .source", "e.href")) == [
        f"{source}/v1.0/app/cart.py#L7", f"{source}/v1.1/app/cart.py#L5",
        f"{source}/v1.1/app/cart.py#L8"]

    files = ['a&b#"<i>.py', "../../up.py", "/usr/lib/absolute.py", "x/site-packages/library.py"]
    add(page.server.db, "o&o", minute(0), timeline([(f"{f}:f:1", 1) for f in files], minute(0)))
    page.open(service="o&o", function="f", time=HOUR)
    assert sorted(page.each(".lines .name")) == sorted(f"{file}:1" for file in files)
    assert page.each(".source", "e.href") == [
        "https://git.example.com/o%26o?path=a%26b%23%22%3Ci%3E.py&line=1"]


def test_percentiles_are_of_calls_by_endpoint(page):
    """Profile n has a call of 10 n ms in /pay, and then two of 20 ms in /list."""
    db = page.server.db
    idle, call = ("a.py:main:1", 1), "a.py:main:2 a.py:price:5"
    for n in range(1, 21):
        runs = [(call, n), idle, (call, 1), (f"{call} a.py:price:6", 1), idle, (call, 2), idle]
        add(db, "shop", minute(n), timeline(runs, minute(n), event_id=f"e{n}"))
        db.execute(
            """INSERT INTO prod.spans (service, trace_id, span_id, name, at, duration, profiler_id)
               SELECT 'shop', name || %(n)s, 's', name, %(at)s + first * interval '10 ms',
                      count * interval '10 ms', 'e' || %(n)s
               FROM (VALUES ('/pay', 0, %(n)s + 1), ('/list', %(n)s + 1, 6))
                    AS spans (name, first, count)""", {"n": n, "at": minute(n)})
    page.open(service="shop", function="price", time=HOUR)

    # Of all 60 calls in order, the 45th is of 50 ms, the 57th of 170 ms, and the 60th of 200 ms.
    assert cells(page, "durations") == [
        ["All calls", "60", "20 ms", "50 ms", "170 ms", "200 ms", "200 ms"],
        ["/list", "40", "20 ms", "20 ms", "20 ms", "20 ms", "20 ms"],
        ["/pay", "20", "100 ms", "150 ms", "190 ms", "200 ms", "200 ms"]]
    assert page.each(".slowest .meter") == [f"{10 * n} ms" for n in range(20, 10, -1)]
    page.resize(500, 900)
    page.wait()
    assert page.cut_off(".durations :is(td + td, th)") == []
    page.follow("200 ms", ".slowest a")
    assert int(page.state()["profile"]) == db.value(
        "SELECT id FROM prod.profiles WHERE at = %s", minute(20))

    add(db, "folded", minute(0), "main;price 3")
    page.open(service="folded", function="price")
    assert page.each(".lines tbody tr") and not page.find(".durations").is_displayed()


def test_what_lacks_names_is_listed_until_its_file_comes(page):
    db = page.server.db
    add(db, "app", minute(0), stripped([0x10], [0x10, 0x20], [0x10, 0x30]))
    add(db, "app", minute(1), stripped([0x10], build=OTHER))
    page.open(service="app", metric="samples")
    first, second = page.each(".unnamed li", "[...e.children].map(c => c.textContent)")
    assert first[:3] == ["/bin/app", "in 75% of samples", f"build id {BUILD}"]
    assert second[1:3] == ["in 25% of samples", f"build id {OTHER}"]
    assert shlex.split(first[3]) == ["pgprofile", "upload", "--store=prod", "DEBUG-FILE"]

    for build in BUILD, OTHER:
        add_file(db, debug_file(build))
    page.follow("Latest", ".actions button")
    assert not page.find(".unnamed").is_displayed()
