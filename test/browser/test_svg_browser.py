"""The picture's script and style, in headless Chromium and Firefox."""

import json
import lzma
import random
from xml.etree import ElementTree

import pytest
from browser import Tab, each_browser  # noqa: F401
from paths import ROOT
from sentry_files import one_frame_stacks
from tools import require_module

webdriver = require_module("selenium.webdriver")
Keys = webdriver.Keys
ESCAPE = Keys.ESCAPE

# "parse" recurs, and "speck" is a thirtieth of a pixel wide.
STACKS = """
main;serve;parse;parse 20000
main;serve;render 9970
main;serve;tiny;speck 1
main;serve;tiny 29
main;index;parse 5000
main;index;(*T).sort[0] 5000
"""


# A hundred rows, none of which folds.
TOWER = "".join(";".join(f"f{i}" for i in range(depth + 1)) + f" {10 + 900 // (depth + 1)}\n"
                for depth in range(100))


class Page(Tab):
    def __init__(self, driver, db, directory):
        super().__init__(driver)
        self.db, self.directory = db, directory
        self.resize(1200)

    def open(self, call, *parameters, html=None, address=""):
        """Show a picture, or a page in which {} stands for it and picture.svg is its file."""
        path = self.directory / "picture.svg"
        path.write_text(picture := self.db.value(f"SELECT {call}", *parameters))
        if html:
            path = self.directory / "page.html"
            path.write_text(f"<!DOCTYPE html><meta charset=utf-8>{html.format(picture)}")
        if address:  # or Firefox's driver may take it for a jump within the page
            self.browser.get("about:blank")
        self.browser.get(path.as_uri() + address)

    def open_stacks(self, stacks=STACKS, **options):
        self.open("flamegraph_svg(profile_parse(%s))", stacks, **options)

    def box(self, label):
        return dict(self.each(".boxes text", "[e.textContent, e.previousSibling]"))[label]

    def choose(self, label):
        self.click(self.box(label))

    def labels(self):
        return self.each(".boxes text")

    def widths(self):
        """Of the boxes that have a label, with their gap."""
        width = "Math.round(e.previousSibling.width.baseVal.value + 1)"
        return dict(self.each(".boxes text", f"[e.textContent, {width}]"))

    def place(self, element):
        """Where an element, or a selector's, is in the window."""
        element = self.find(element) if isinstance(element, str) else element
        return self.run("return arguments[0].getBoundingClientRect().toJSON()", element)

    def scroll(self, y):
        self.run("scrollTo(0, arguments[0])", y)
        self.settle()

    def result(self):
        return self.until(lambda: [text for text in self.each("output") if "…" not in text])[0]

    def search(self, text):
        self.press(f"/{text}")
        return self.result()

    def hover(self, label):
        self.act().move_to_element(self.box(label)).perform()
        return self.tooltip()

    def tooltip(self):
        return [line for line in self.each(".tooltip:not([hidden]) div") if line]


@pytest.fixture
def page(each_browser, db, tmp_path):  # noqa: F811
    yield Page(each_browser, db, tmp_path)
    assert each_browser.new_errors() == []


def test_zoom_and_the_ways_back(page):
    page.open_stacks()
    whole = page.widths()
    assert (whole["all"], whole["index"], whole["render"]) == (1180, 295, 294)
    assert not page.find(".reset").is_displayed()
    for back in (lambda: page.click(page.find(".reset")), lambda: page.press(ESCAPE),
                 lambda: page.choose("all")):
        page.choose("index")
        assert page.widths() == {
            "all": 1180, "main": 1180, "index": 1180, "(*T).sort[0]": 590, "parse": 590,
        }
        back()
        assert page.widths() == whole


@pytest.mark.slow
def test_the_address_holds_the_view(page):
    def view():
        return page.widths(), page.result(), page.each(".match")

    page.open_stacks()
    whole = view()
    page.search("parse")
    searched = view()
    page.choose("index")
    zoomed, address = view(), page.browser.current_url
    assert zoomed[0]["index"] == 1180 and zoomed[2] == ["parse"]

    page.browser.refresh()
    assert view() == zoomed
    for earlier in (searched, whole):
        page.browser.back()
        page.until(lambda: view() == earlier)
    page.browser.get("about:blank")
    page.browser.get(address)
    assert view() == zoomed


def test_a_stale_address_gives_the_whole_graph(page):
    page.open_stacks(address="#zoom=gone.5.x&open=.&search=")
    assert page.widths()["index"] == 295


def test_the_keyboard_moves_and_zooms(page):
    page.open_stacks()
    page.run("arguments[0].focus()", page.find(".board"))
    page.press(Keys.DOWN * 2 + Keys.RIGHT)
    assert page.tooltip()[0] == "index"
    page.press(Keys.ENTER)
    assert page.widths()["index"] == 1180


def test_the_keyboard_keeps_its_place(page):
    chain = ";".join(f"layer{i}" for i in range(8))
    page.open_stacks(f"{chain} 100\nother 50")
    page.run("arguments[0].focus()", page.find(".board"))
    page.press(Keys.DOWN * 2 + Keys.ENTER)
    assert page.each(".cursor") == page.tooltip()[:1] == ["layer1"]
    page.press(Keys.DOWN + Keys.ENTER)
    page.find(".reset").send_keys(Keys.ENTER)
    assert "other" in page.labels()
    page.press(Keys.DOWN)
    assert page.tooltip()[0] == "layer3"


def test_neither_zoom_nor_search_moves_the_graph(page):
    page.open("flamegraph_diff_svg(profile_parse(%s), profile_parse(%s))", STACKS, STACKS)
    for width in (1024, 700):
        page.resize(width)
        top = page.place(".board")["top"]
        page.choose("index")
        page.search("^parse")
        assert page.place(".board")["top"] == top
        assert page.run("return arguments[0].scrollHeight", page.find("output")) <= 28
        page.press(ESCAPE * 2)
        page.choose("all")


def test_an_inverted_graph_shows_the_direct_caller(page):
    inner, outer = (";".join(f"{name}{i}" for i in range(6)) for name in "io")
    page.open("flamegraph_svg(profile_parse(%s), inverted => true)",
              f"{outer};{inner};leaf 50\n{inner};leaf 50")
    assert [label[:9] for label in page.labels()] == [
        "all", "leaf", "i5", "+4 frames", "i0", "o5", "+4 frames", "o0"]
    page.choose("o5")
    *_, caller, fold, _ = page.labels()
    assert (caller, fold[:9]) == ("o4", "+3 frames")
    page.choose(fold)
    assert page.labels()[-6:] == [f"o{i}" for i in reversed(range(6))]


def test_zoom_reveals_what_was_too_narrow(page):
    page.open_stacks("main;big 100000\nmain;small;speck 50\nmain;small 3950")
    assert "speck" not in page.labels()
    page.choose("small")
    assert page.each(".boxes rect", "Math.round(e.width.baseVal.value + 1)")[-1] == 15


@pytest.mark.slow
@pytest.mark.parametrize("leaves, weight", [(20, 9), (3000, 1)])
def test_a_grey_bar_opens(page, leaves, weight):
    stacks = "main;big 30000\n" + "".join(f"main;f{i} {weight}\n" for i in range(leaves))
    page.open("flamegraph_svg(profile_parse(%s), inverted => true)", stacks)
    page.click(page.find(".slivers rect"))
    assert page.each(".slivers") == [] and "big" not in page.labels()
    page.act().move_to_element(page.each(".boxes rect", "e")[5]).perform()
    name, self = page.tooltip()
    assert name.startswith("f") and self.startswith("self")


@pytest.mark.slow
def test_chains_fold_and_unfold(page):
    chain = ";".join(f"layer{i}" for i in range(30))
    page.open_stacks(f"{chain};left 100\n{chain};right 100\nlayer0;layer1;stray 1")
    folded = page.labels()
    assert [label[:17] for label in folded] == [
        "all", "layer0", "+28 frames: layer", "layer29", "left", "right",
    ]
    page.choose(folded[2])
    page.browser.refresh()
    assert page.labels() == ["all", *chain.split(";"), "left", "right"]
    page.click(page.find(".unfold"))
    assert page.labels() == folded

    # A fold shows that it holds a match, and opens for it.
    page.search("layer17")
    assert page.each(".match") == [folded[2]]
    page.press(Keys.ENTER)
    page.until(lambda: page.each(".match") == ["layer17"])


def test_call_order_folds_by_the_clock_however_many_threads_wait(page):
    frames = [{"function": f"f{i}", "in_app": i > 29} for i in range(32)]
    stacks = [list(reversed(range(31))), [31]]
    page.open("flamegraph_svg(%s::profile, layout => 'call_order')", json.dumps({
        "frames": frames, "stacks": stacks, "samples": [
            {"thread_id": thread, "stack_id": int(thread > 0 or i > 1),
             "elapsed_since_start_ns": i * 10**7} for thread in range(8) for i in range(100)]}))
    assert len(page.each(".boxes .fold")) == 1


@pytest.mark.slow
def test_zoom_goes_on_into_a_deep_stack(page):
    page.open_stacks(";".join(f"f{depth}" for depth in range(1, 506)) + " 1", address="#open=all")
    assert page.each(".boxes g", "e.textContent || e.classList[0]")[-2:] == ["f499", "slivers"]
    page.choose("f10")
    assert page.labels()[-1] == "f505"


def test_the_tools_and_tooltip_follow_a_scroll(page):
    page.open_stacks(TOWER)
    page.scroll(700)
    assert page.hover("f50")[0] == "f50"
    assert 0 < page.place(".tooltip")["top"] - page.place(page.box("f50"))["bottom"] < 20
    assert 0 <= page.place("input")["top"] < 20
    page.scroll(700 + 3 * 18)
    assert page.tooltip()[0] == "f53"


@pytest.mark.slow
def test_escape_from_a_deep_leaf_shows_the_top(page):
    page.open_stacks(TOWER + "elsewhere 90000")
    page.search("^f99$")
    page.press(Keys.ENTER)
    page.until(lambda: "f99" in page.labels())
    assert 30 < page.place(page.box("f99"))["top"] < 600
    page.press(ESCAPE * 2)
    assert page.run("return scrollY") == 0 and "elsewhere" in page.labels()


@pytest.mark.slow
@pytest.mark.parametrize("text, result, lit", [
    ("parse", "Matched 62.5%", ["parse"] * 3),
    ("^(RENDER|index)$", "Matched 49.9% (as a pattern)", ["render", "index"]),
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


def test_a_text_is_a_name_then_a_place_then_a_pattern(page):
    frames = [
        {"function": "(program)"}, {"function": "run_program"}, {"function": "[unknown]"},
        *({"function": "get", "filename": "shop/clients.py", "lineno": line} for line in (20, 25)),
        {"function": "put", "filename": "shop/clients.py", "lineno": 220},
    ]
    weights = [1, 2, 4, 3, 5, 5]
    document = json.loads(one_frame_stacks(
        frames, [(1 + (i == 5), i) for i, weight in enumerate(weights) for _ in range(weight)]))
    document["thread_metadata"] = {"2": {"name": "Mailer"}}
    page.open("flamegraph_svg(%s::profile, layout => 'call_order')", json.dumps(document))
    for text, result in {
        "(program)": "Matched 5%",
        "[unknown]": "Matched 20%",
        "[vdso]": "No match",
        "(program|put)": "Matched 40% (as a pattern)",
        " run_program ": "Matched 10%",
        "mailer": "Matched 25%",
        "shop/clients.py:22": "Matched 40% (the function around line 22)",
        "/srv/shop/clients.py:220:7": "Matched 25% (the function around line 220)",
        "clients.py:20-25": "Matched 40% (the function around line 20)",
        "shop/clients.py:26": "No match",
    }.items():
        page.run("arguments[0].select()", page.find("input"))
        page.find("input").send_keys(text)
        assert page.result() == result, text


def test_files_and_modules_match_and_enter_goes_to_each(page):
    frames = [
        {"function": "quote", "filename": "shop/pricing.py"},
        {"function": "round", "module": "libpricing.so"},
        {"function": "render", "filename": "shop/views.py"},
    ]
    page.open_stacks(one_frame_stacks(frames, [(1, 0)] * 2 + [(1, 1)] + [(1, 2)] * 5))
    assert page.search("pricing") == "Matched 37.5%"
    for name, position in (("quote", "1 of 2"), ("round", "2 of 2"), ("quote", "1 of 2")):
        page.press(Keys.ENTER)
        page.until(lambda: page.labels() == ["all", name])
        assert page.result().endswith(position)


@pytest.mark.slow
def test_a_slow_pattern_leaves_the_page_alive(page):
    page.open_stacks("com.example.collections.concurrent.AVeryLongNameOfAClass.method 1\nHashMap 1")
    assert page.search(r"(\w+\.?)+Map$").startswith("Too slow")
    page.press(ESCAPE + r"\wMap$")
    assert page.result() == "Matched 50% (as a pattern)"


def test_search_in_a_diff_gives_both_shares(page):
    page.open("flamegraph_diff_svg(profile_parse('x 1\ny 3'), profile_parse('x 10\ny 10'))")
    assert page.search("x") == "Matched 25% before, 50% after"


def test_a_match_in_a_diff_keeps_its_colour(page):
    def fill():
        return page.run("return getComputedStyle(arguments[0]).fill", page.box("x"))

    page.open("flamegraph_diff_svg(profile_parse('x 10\ny 300'), profile_parse('x 200\ny 300'))")
    before = fill()
    page.search("x")
    assert page.each(".match") == ["x"] and fill() == before == "rgb(244, 129, 63)"


@pytest.mark.slow
def test_the_demo_diff_leads_to_its_changes(page):
    sides = [
        list(lzma.open(ROOT / f"examples/demo-{side}.jsonl.xz", "rt"))
        for side in ("before", "after")
    ]
    merge = "(SELECT profile_merge(line::profile) FROM unnest(%s::text[]) AS line)"
    page.open(f"flamegraph_diff_svg({merge}, {merge}, scale_by => 'total')", *sides)
    assert page.place(page.box("Composite.get"))["bottom"] < 500
    [heading] = page.each(".highlights h2")
    assert "untested" in heading
    assert f">{heading}</text>" in (page.directory / "picture.svg").read_text()
    names = page.each(".highlights a")
    assert set(names) == {"apply_discount_rules", "score_fraud_signals", "legacy_tax_lookup"}
    for name, link in zip(names, page.each(".highlights a", "e")):
        page.scroll(0)
        page.click(link)
        assert page.widths()[name] == page.widths()["all"]


@pytest.mark.slow
def test_search_admits_to_pruning(page):
    page.open_stacks("".join(f"f{i} 1\n" for i in range(15000)) + "fat 15000")
    assert page.search("fat") == "Matched at least 50%"


@pytest.mark.parametrize("call", [
    "flamegraph_svg(a, width => 1200)",
    "flamegraph_svg(a, layout => 'call_order', width => 1200)",
    "flamegraph_svg(a, inverted => true, width => 1200)",
    "flamegraph_diff_svg(a, b, width => 1200)",
    "flamegraph_diff_svg(a, b, inverted => true, width => 1200)",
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
    page.open(f"{call} FROM (SELECT %s::profile, %s::profile) AS sides (a, b)", a, b,
              address="#open=all")
    still = {
        (float(g[1].get("x")), int(g[1].get("y")), g.get("class"), g[0].text)
        for g in ElementTree.parse(page.directory / "picture.svg").find(".//*[@class='boxes']")
        if len(g) > 1
    }
    live = page.each(".boxes g", r"""(
        e.firstChild.dispatchEvent(new PointerEvent('pointermove', {bubbles: true})),
        [Math.round(e.firstChild.getAttribute('x') * 10 + 100) / 10, e.firstChild.y.baseVal.value,
         e.classList[0], document.querySelector('.tooltip').innerText.replace(/\n+/g, '\n')])""")
    assert len(still) > 30 and still <= set(map(tuple, live))


def test_tooltip_stays_in_sight(page):
    page.open_stacks("main;big 95\nmain;edge 5")
    assert page.hover("edge") == ["edge", "total  5 samples (5%)", "self   5 samples (5%)"]
    [right] = page.each(".tooltip", "e.getBoundingClientRect().right")
    assert 1000 < right <= 1200


@pytest.mark.slow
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


def test_a_narrow_window_shows_both_title_and_tools(page):
    page.open("flamegraph_svg(profile_parse(%s), %s)", STACKS, "A title that is rather long " * 3)
    page.resize(700)
    page.search("parse")
    assert page.place(".title")["bottom"] <= page.place(".tools")["top"]
    assert page.place(".theme")["right"] <= 700


def test_the_axis_stays_in_view(page):
    document = json.dumps({
        "frames": [{"function": f"f{i}"} for i in range(100)],
        "stacks": [list(range(100))],
        "samples": [{"thread_id": 1, "stack_id": 0, "elapsed_since_start_ns": 0}],
    })
    page.open("flamegraph_svg(%s::profile, layout => 'call_order')", document)
    page.scroll(900)
    assert 0 < page.place(".axis")["top"] < 50


@pytest.mark.slow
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
    page.choose("second")
    assert page.each(".axis text") == [f"{ms} ms" for ms in range(900, 1000, 10)]
    page.press(ESCAPE)
    page.drag(page.find(".clock"), 0.195, 0.4)
    assert page.each(".axis text") == [f"{ms} ms" for ms in range(200, 400, 20)]


@pytest.mark.slow
def test_themes(page):
    def is_dark():
        return page.each(".page", "getComputedStyle(e).fill") != ["rgb(255, 255, 255)"]

    page.open_stacks()
    assert not is_dark()
    for expected in (True, False):
        page.click(page.find(".theme"))
        assert is_dark() == expected

    if page.browser.name != "firefox":  # whose driver cannot change the system's
        for theme in ("dark", "light"):
            features = [{"name": "prefers-color-scheme", "value": theme}]
            page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
            page.browser.refresh()
            assert is_dark() == (theme == "dark")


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
