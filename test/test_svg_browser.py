"""The picture's script and style, in headless Chromium."""

import json
import random
from xml.etree import ElementTree

import pytest
from browser import browser  # noqa: F401
from conftest import require_module

webdriver = require_module("selenium.webdriver")
ESCAPE = webdriver.Keys.ESCAPE

# "parse" recurs, and "speck" is a thirtieth of a pixel wide.
STACKS = """
main;serve;parse;parse 20000
main;serve;render 9970
main;serve;tiny;speck 1
main;serve;tiny 29
main;index;parse 5000
main;index;(*T).sort[0] 5000
"""


class Page:
    def __init__(self, driver, db, directory):
        self.browser, self.db, self.directory = driver, db, directory
        self.resize(1200)
        self.prefer("light")

    def open(self, call, *parameters, html=None):
        """Show a picture, or a page in which {} stands for it and picture.svg is its file."""
        path = self.directory / "picture.svg"
        path.write_text(picture := self.db.value(f"SELECT {call}", *parameters))
        if html:
            path = self.directory / "page.html"
            path.write_text(f"<!DOCTYPE html>{html.format(picture)}")
        self.browser.get(path.as_uri())

    def open_stacks(self, stacks=STACKS, **options):
        self.open("flamegraph_svg(profile_parse(%s))", stacks, **options)

    def resize(self, width):
        metrics = {"width": width, "height": 600, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.execute_async_script("requestAnimationFrame(arguments[0])")

    def prefer(self, theme):
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, expression):
        """The value of a JavaScript expression for each element e."""
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})",
            selector,
        )

    def box(self, label):
        return dict(self.each(".boxes text", "[e.textContent, e.parentNode]"))[label]

    def widths(self):
        """Of the boxes that have a label, with their gap."""
        width = "Math.round(e.previousSibling.getBoundingClientRect().width + 1)"
        return dict(self.each(".boxes text", f"[e.textContent, {width}]"))

    def press(self, keys):
        webdriver.ActionChains(self.browser).send_keys(keys).perform()

    def search(self, text):
        self.press(f"/{text}")
        return self.find("output").text

    def hover(self, label):
        webdriver.ActionChains(self.browser, duration=0).move_to_element(self.box(label)).perform()
        return [line for line in self.each(".tooltip:not([hidden]) div", "e.textContent") if line]


@pytest.fixture
def page(browser, db, tmp_path):  # noqa: F811
    yield Page(browser, db, tmp_path)
    assert browser.get_log("browser") == []


def test_zoom_and_the_ways_back(page):
    page.open_stacks()
    whole = page.widths()
    assert (whole["all"], whole["index"], whole["render"]) == (1180, 295, 294)
    assert not page.find(".reset").is_displayed()
    for back in (page.find(".reset").click, lambda: page.press(ESCAPE),
                 lambda: page.box("all").click()):
        page.box("index").click()
        assert page.widths() == {
            "all": 1180, "main": 1180, "index": 1180, "(*T).sort[0]": 590, "parse": 590,
        }
        back()
        assert page.widths() == whole


def test_zoom_reveals_what_was_too_narrow(page):
    page.open_stacks("main;big 100000\nmain;small;speck 50\nmain;small 950")
    assert "speck" not in page.each(".boxes g", "e.box?.name")
    page.each(".boxes g", "e.box?.name === 'small' && e")[-1].click()
    assert page.widths()["speck"] == 1180 * 0.05


def test_zoom_goes_on_into_a_deep_stack(page):
    page.open_stacks(";".join(f"f{depth}" for depth in range(1, 506)) + " 1")
    assert page.each(".boxes g", "e.textContent || e.classList[0]")[-2:] == ["f499", "slivers"]
    page.box("f10").click()
    assert page.each(".boxes g", "e.textContent")[-1] == "f505"


@pytest.mark.parametrize("text, result, lit", [
    ("parse", "Matched 62.5%", ["parse"] * 3),
    ("^(RENDER|index)$", "Matched 49.9%", ["render", "index"]),
    ("(*T).sort[0]", "Matched 12.5%", ["(*T).sort[0]"]),
    ("speck", "Matched <0.01%", [""]),
    ("all", "No match", []),
])
def test_search(page, text, result, lit):
    page.open_stacks()
    assert page.search(text) == result
    assert page.each(".match", "e.textContent") == lit
    page.press(ESCAPE)
    assert (page.find("output").text, page.each(".match", "e")) == ("", [])


def test_search_in_a_diff_gives_both_shares(page):
    page.open("flamegraph_diff_svg(profile_parse('x 1\ny 3'), profile_parse('x 10\ny 10'))")
    assert page.search("x") == "Matched 25% before, 50% after"


def test_search_admits_to_pruning(page):
    page.open_stacks("".join(f"f{i} 1\n" for i in range(15000)) + "fat 15000")
    assert page.search("fat") == "Matched at least 50%"


@pytest.mark.parametrize("call", [
    "flamegraph_svg(a, width => 1200)",
    "flamegraph_svg(a, layout => 'call_order', width => 1200)",
    "flamegraph_diff_svg(a, b, width => 1200)",
    "flamegraph_diff_svg(a, b, metric => 'wall', scale_by => 'total', width => 1200)",
])
def test_the_script_agrees_with_the_still_picture(page, call):
    pick = random.Random(1).randrange
    stacks = [[pick(6) for _ in range(pick(6))] for _ in range(40)]
    a, b = (
        json.dumps({
            "frames": [{"function": f"f{i}", "filename": "f.py", "lineno": i} for i in range(6)],
            "stacks": stacks,
            "samples": [
                {"thread_id": i % 2, "stack_id": pick(40), "elapsed_since_start_ns": pick(10**10)}
                for i in range(count)
            ],
        })
        for count in (60, 90)
    )
    page.open(f"{call} FROM (SELECT %s::profile, %s::profile) AS sides (a, b)", a, b)
    still = {
        (float(g[1].get("x")), int(g[1].get("y")), g.get("class"), g[0].text)
        for g in ElementTree.parse(page.directory / "picture.svg").find(".//*[@class='boxes']")
        if len(g) > 1
    }
    live = page.each(".boxes g", r"""(
        e.firstChild.dispatchEvent(new PointerEvent('pointermove', {bubbles: true})),
        [Math.round(e.firstChild.getAttribute('x') * 10) / 10, e.firstChild.y.baseVal.value,
         e.classList[0], document.querySelector('.tooltip').innerText.replace(/\n+/g, '\n')])""")
    assert len(still) > 30 and still <= set(map(tuple, live))


def test_tooltip_stays_in_sight(page):
    page.open_stacks("main;big 95\nmain;edge 5")
    assert page.hover("edge") == ["edge", "total  5 samples (5%)", "self   5 samples (5%)"]
    [right] = page.each(".tooltip", "e.getBoundingClientRect().right")
    assert 1000 < right <= 1200


def test_labels_fit_at_any_width(page):
    names = ["W" * 200, "関数" * 50, "🔥" * 50, "a.b.c." * 30 + "d"]
    page.open_stacks("".join(f"{name} {4**i}\n" for i, name in enumerate(names * 2)))
    for width in (800, 1700):
        page.resize(width)
        assert page.widths()["all"] == width - 20
        spare = page.each(
            ".boxes text", "e.previousSibling.getBBox().width - e.getComputedTextLength()"
        )
        assert len(spare) > 3 and min(spare) >= 3


def test_the_axis_follows_the_zoom(page):
    document = json.dumps({
        "frames": [{"function": "first"}, {"function": "second"}],
        "stacks": [[0], [1]],
        "samples": [
            {"thread_id": 1, "stack_id": i // 90, "elapsed_since_start_ns": i * 10**7}
            for i in range(100)
        ],
    })
    page.open("flamegraph_svg(%s::profile, layout => 'call_order')", document)
    assert page.each(".axis text", "e.textContent") == [f"{ms} ms" for ms in range(0, 1000, 100)]
    page.box("second").click()
    assert page.each(".axis text", "e.textContent") == [f"{ms} ms" for ms in range(900, 1000, 10)]


def test_themes(page):
    def is_dark():
        return page.each(".page", "getComputedStyle(e).fill") != ["rgb(255, 255, 255)"]

    page.open_stacks()
    assert not is_dark()
    page.prefer("dark")
    assert is_dark()
    for expected in (False, True):
        page.find(".theme").click()
        assert is_dark() == expected


@pytest.mark.parametrize("html", [None, "<body style='margin: 0'>{}"])
def test_names_stay_text_alone_and_inline(page, html):
    name = "</metadata></script>]]><img src=x onerror=\"console.error('ran')\">&lt"
    page.open_stacks(f"{name} 1", html=html)
    assert page.hover(name)[0] == name
    assert page.each("img", "e") == []


def test_as_an_image_it_fills_its_column(page):
    page.open_stacks(html="<div style='width: 600px'><img src=picture.svg></div>")
    [(width, height)] = page.each("img", "[e.width, e.height]")
    assert width == 600 and 70 < height < 100
