"""The still picture, as an XML parser sees it.  test_svg_browser.py tests the script."""

import json
import random
import re
from collections import Counter, namedtuple
from xml.etree import ElementTree

import psycopg
import pytest
from demo_data import DEMO, load_profiles
from paths import FIXTURES
from recordings import recordings
from sentry_files import one_frame_stacks

SVG = "{http://www.w3.org/2000/svg}"
LEFT, SPAN = 10, 1180  # of the root, at the default width

Box = namedtuple("Box", "color x y width label tooltip")


def draw(db, call, *parameters):
    return ElementTree.fromstring(db.value(f"SELECT {call}", *parameters).encode())


def group(picture, name):
    return picture.find(f".//{SVG}g[@class='{name}']")


def listed(picture):
    """Each box, after the first line of its tooltip."""
    for g in group(picture, "boxes"):
        name, *tooltip = g.findtext(f"{SVG}title", "").split("\n")
        x, y, width = (float(g.find(f"{SVG}rect").get(key)) for key in ("x", "y", "width"))
        yield name, Box(g.get("class"), x, y, width, g.findtext(f"{SVG}text"), tooltip)


def boxes(picture):
    return dict(listed(picture))


def texts(element):
    return [text.text for text in element.iter(f"{SVG}text")]


def folded(db, text, options=""):
    return draw(db, f"flamegraph_svg(profile_parse(%s){options})", text)


def diff(db, a, b, options=""):
    return draw(db, f"flamegraph_diff_svg(profile_parse(%s), profile_parse(%s){options})", a, b)


def test_boxes_are_as_wide_as_their_totals(db):
    found = boxes(folded(db, "main;a 1500\nmain;b;c 400\nmain 100"))
    assert {name: (box.x, box.y, box.width + 1) for name, box in found.items()} == {
        "all": (LEFT, 0, SPAN),
        "main": (LEFT, 18, SPAN),
        "a": (LEFT, 36, SPAN * 0.75),
        "b": (LEFT + SPAN * 0.75, 36, SPAN * 0.2),
        "c": (LEFT + SPAN * 0.75, 54, SPAN * 0.2),
    }
    assert found["main"].tooltip == ["total  2,000 samples (100%)", "self   100 samples (5%)"]


def test_width_follows_the_window_unless_given(db):
    assert folded(db, "a 1").get("width") == "100%"
    wide = folded(db, "a 1", ", width => 2000")
    assert (wide.get("width"), boxes(wide)["a"].width) == ("2000", 1979)
    assert folded(db, "a 1", ", width => 300").get("width") == "300"
    with pytest.raises(psycopg.errors.ProgramLimitExceeded):
        folded(db, "a 1", ", width => 2000000000")


def test_narrow_boxes_do_not_pass_for_self(db):
    many = "".join(f"main;f{i} 1\n" for i in range(2000))
    slivers = boxes(folded(db, many + "main;big 2000"))[""]
    assert slivers[:4] == ("slivers", LEFT + SPAN / 2, 36, SPAN / 2 - 1)


def test_tooltip_has_place_and_unit(db):
    document = one_frame_stacks(
        [{"function": "f", "filename": "shop/a.py", "lineno": 7}], [(1, 0)] * 123)
    for metric, total in [("samples", "123 samples"), ("wall", "1.23 s")]:
        box = boxes(draw(db, "flamegraph_svg(%s::profile, metric => %s)", document, metric))["f"]
        assert box.tooltip == ["shop/a.py:7", f"total  {total} (100%)", f"self   {total} (100%)"]


def test_a_function_has_the_lines_of_all_its_frames(db):
    frames = [{"function": "f", "filename": "a.py", "lineno": line} for line in (30, None, 12)]
    document = one_frame_stacks(frames, [(1, i) for i in range(3)])
    assert boxes(folded(db, document))["f"].tooltip[0] == "a.py:12-30"


@pytest.mark.parametrize("unit, weight, shown", [
    ("bytes", 999, "999 B"),
    ("bytes", 12_345_678, "12.3 MB"),
    ("bytes", 2**63 - 1, "9,223,372 TB"),
    ("microseconds", 1500, "1.5 ms"),
])
def test_amounts(db, unit, weight, shown):
    document = json.dumps({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": "f"}]},
        "profiles": [{"type": "sampled", "name": "t", "unit": unit, "startValue": 0,
                      "endValue": weight, "samples": [[0]], "weights": [weight]}],
    })
    assert boxes(folded(db, document))["f"].tooltip[0] == f"total  {shown} (100%)"


@pytest.mark.parametrize("name, label", [
    ("one_column_longer", "one_column_long…"),
    ("just_fits_in_box", "just_fits_in_box"),
    ("java.util.HashMap.put", "HashMap.put"),
    ("runtime.gcBgMarkWorker", "gcBgMarkWorker"),
    ("shop.views.Cart.__init__", "Cart.__init__"),
    ("core::fmt::write::h0123456789abcdef", "write::h0123456…"),
    ("cmd/compile/ssa.(*Func).New", "(*Func).New"),
    ("std::vector<std::byte>::at", "vector<std::byt…"),
    ("関数" * 9, "関数関数関数関…"),
])
def test_labels_fit(db, name, label):
    """A tenth of the picture holds 16 columns."""
    assert boxes(folded(db, f"{name} 1\nrest 9"))[name].label == label


@pytest.mark.parametrize("frames, origins", [
    ([{"in_app": True, "filename": "site-packages/x.py"}, {"in_app": False}, {}], "app lib lib"),
    ([{"filename": "/srv/node_modules/x.js"}, {"module": "libc.so.6"}, {}], "lib lib app"),
])
def test_colour_tells_origin(db, frames, origins):
    frames = [{"function": name, **frame} for name, frame in zip("xyz", frames)]
    picture = folded(db, one_frame_stacks(frames, [(1, i) for i in range(3)]))
    assert [boxes(picture)[name].color[:3] for name in "xyz"] == origins.split()
    assert texts(group(picture, "legend")) == ["application", "libraries and runtime"]


def test_colour_follows_the_name_alone(db):
    colors = [
        {name: box.color for name, box in boxes(folded(db, stacks)).items()}
        for stacks in ("a;b;c;d 1", "d;c 5\nb;a 9")
    ]
    assert colors[0] == colors[1] and len(set(colors[0].values())) > 2


@pytest.mark.parametrize("file, library, application", [
    ("perf/rust.perf.txt", "<core::", "indexer::"),
    ("pprof/heap.pb.gz", "net/http.", "main."),
    ("jfr/async-cpu.jfr", "com.sun.", "CompileServer."),
])
def test_standard_libraries_are_not_the_application(db, file, library, application):
    found = boxes(folded(db, recordings().get(file) or (FIXTURES / file).read_bytes()))
    for start, origin in ((library, "lib"), (application, "app")):
        assert {box.color[:3] for name, box in found.items() if name.startswith(start)} == {origin}


def test_the_first_row_of_an_inverted_picture_has_the_selves(db):
    found = boxes(folded(db, "main;leaf 3\nmain;other;leaf 4\nmain;other 1", ", inverted => true"))
    assert found["leaf"].tooltip == ["self   7 samples (87.5%)"]
    assert not any("self" in line for line in found["main"].tooltip)


def perf_script(samples):
    """What perf prints for each (thread, milliseconds, function): 10 ms of CPU."""
    return "".join(
        f"t{thread} {thread} {100 + ms / 1000:.6f}: 10000000 cpu-clock:\n\t1 {name} (app)\n\n"
        for thread, ms, name in sorted(samples, key=lambda sample: sample[1])
    )


@pytest.mark.parametrize("metric", ["cpu-clock", "samples"])
def test_call_order_keeps_time(db, metric):
    """One thread sleeps from 200 to 800 ms, and the other starts at 500."""
    samples = [(1, ms, "nap") for ms in (*range(0, 200, 10), *range(800, 1000, 10))]
    samples += [(2, ms, "late") for ms in range(500, 600, 10)]
    picture = folded(db, perf_script(samples), f", layout => 'call_order', metric => '{metric}'")
    assert texts(group(picture, "axis")) == [f"{ms} ms" for ms in range(0, 1000, 100)]
    places = [(name, (b.x - LEFT) / SPAN, (b.width + 1) / SPAN, b.y) for name, b in listed(picture)]
    assert places == [
        ("all", 0, 1, 0), ("t1", 0, 1, 18), ("nap", 0, 0.2, 36), ("nap", 0.8, 0.2, 36),
        ("t2", 0, 1, 54), ("late", 0.5, 0.1, 72),
    ]
    assert boxes(picture)["late"].tooltip[1] == "start  500 ms, for 100 ms"


def test_an_unpunctual_sampler_leaves_no_gaps(db):
    samples = [(1, ms, "f") for ms in (0, 10, 23, 30, 48, 58)]
    picture = folded(db, perf_script(samples), ", layout => 'call_order'")
    [call] = [box for name, box in listed(picture) if name == "f"]
    assert call.tooltip[1] == "start  0 ns, for 68 ms"


def test_an_axis_of_summed_weight_says_so(db):
    document = json.dumps({
        "shared": {"frames": [{"name": "f"}]},
        "profiles": [{"type": "sampled", "name": "t", "unit": "bytes", "startValue": 0,
                      "endValue": 900, "samples": [[0]], "weights": [900]}],
    })
    picture = folded(db, document, ", layout => 'call_order'")
    assert "the axis sums weight" in picture.findtext(f"{SVG}text[@class='summary']")
    assert texts(group(picture, "axis"))[:2] == ["0 B", "100 B"]


def test_pruned_time_is_not_self(db):
    """Main only ever calls, and calls more functions than a picture holds."""
    count = 20_000
    document = json.dumps({
        "frames": [{"function": f"f{i}"} for i in range(count)] + [{"function": "main"}],
        "stacks": [[i, count] for i in range(count)],
        "samples": [
            {"thread_id": 1, "stack_id": i, "elapsed_since_start_ns": i * 10**7}
            for i in range(count)
        ],
    })
    for layout in ("call_order", "left_heavy"):
        picture = folded(db, document, f", layout => '{layout}'")
        assert boxes(picture)["main"].tooltip[-1] == "self   0"
        assert "of the weight ends in (other)" in picture.findtext(f"{SVG}text[@class='note']")


def totals_in_scene(picture):
    """The total of each box, by its path of names.  An (other) stands for several."""
    scene = json.loads(picture.findtext(f"{SVG}metadata"))
    totals, path, total = Counter(), (), 0
    for box in scene["boxes"]:
        face, depth, total = box if isinstance(box, list) else (box, len(path), total)
        path = (*path[:depth], scene["texts"][scene["faces"][face][1]])
        totals[path[1:]] += total
    return totals


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("stacks, depth", [(40_000, 9), (4000, 60)], ids=["bushy", "chains"])
def test_a_pruned_picture_has_the_heaviest_boxes_of_the_whole_tree(db, stacks, depth, inverted):
    """Only a part of the tree is built, and that must not show."""
    rng = random.Random(0)
    lines = [(rng.choices("abcdefg", k=rng.randrange(depth // 2, depth)), rng.randrange(1, 1000))
             for _ in range(stacks)]
    totals, selves = Counter(), Counter()
    for stack, weight in lines:
        path = tuple(reversed(stack) if inverted else stack)
        selves[path] += weight
        for length in range(len(path) + 1):
            totals[path[:length]] += weight

    def worth(path):
        return totals[path] / (max(len(path), 1) if inverted else 1)

    text = "\n".join(f"{';'.join(stack)} {weight}" for stack, weight in lines)
    shown = totals_in_scene(folded(db, text, f", inverted => {inverted}"))
    kept = {path: total for path, total in shown.items() if path[-1:] != ("(other)",)}
    assert 25_000 < len(kept) < len(totals)
    assert kept == {path: totals[path] for path in kept}
    assert max(map(worth, totals.keys() - kept.keys())) <= min(map(worth, kept))
    below = Counter()
    for path in shown.keys() - {()}:
        below[path[:-1]] += shown[path]
    assert all(kept[path] - below[path] == selves[path] for path in kept)


def assert_whole(picture):
    assert "(other)" not in json.loads(picture.findtext(f"{SVG}metadata"))["texts"]
    assert picture.find(f"{SVG}text[@class='note']") is None


def test_a_large_recording_fits_whole(db):
    assert_whole(folded(db, recordings()["jfr/async-cpu.jfr"]))


def test_a_minute_of_four_threads_fits_whole_in_call_order(db):
    load_profiles(db, DEMO[:1])
    joined = "(SELECT profile_concat(p) FROM source)"
    assert db.value(f"SELECT count(*) FROM flamegraph({joined}, 'call_order')") > 30_000
    assert_whole(draw(db, f"flamegraph_svg({joined}, layout => 'call_order')"))


@pytest.mark.parametrize("call", [
    "flamegraph_svg(%s::profile)",
    "flamegraph_svg(%s::profile, layout => 'call_order')",
    "flamegraph_diff_svg(%s::profile, NULL, scale_by => 'total')",
])
def test_an_empty_profile_says_so(db, call):
    [message] = texts(group(draw(db, call, one_frame_stacks([], [])), "empty"))
    assert message.startswith("No samples")


def test_diff_colours(db):
    changes = {
        "doubled": (100, 200, "more4"),
        "halved": (200, 100, "less4"),
        "a_quarter_more": (400, 500, "more2"),
        "a_hundredth_more": (1000, 1010, "same"),
        "two_more": (10, 12, "same"),
        "chance": (6, 12, "same"),
        "maybe_chance": (10, 24, "more1"),
        "stray": (0, 3, "same"),
        "new": (0, 50, "added"),
        "gone": (50, 0, "removed"),
    }
    a, b = ("".join(f"{name} {row[side]}\n" for name, row in changes.items()) for side in (0, 1))
    picture = diff(db, a, b, ", width => 3000")
    found = boxes(picture)
    assert {name: found[name].color for name in changes} == {
        name: row[2] for name, row in changes.items()
    }
    assert found["doubled"].tooltip[-1] == "change  +100 samples (+100%)"
    assert found["gone"].tooltip[1:] == ["after   total 0, self 0", "change  removed"]
    legend = {g.get("class") for g in group(picture, "legend")}
    assert legend >= {box.color for box in found.values()}


def test_a_diff_names_its_largest_changes(db):
    """The application's function is named for the library that it calls more."""
    a = "main;idle 900\nmain;check 20\nmain;check;java.util.regex.compile 30\nmain;old 40"
    b = "main;idle 920\nmain;check 20\nmain;check;java.util.regex.compile 330"
    assert texts(group(diff(db, a, b), "highlights")) == [
        "check  +300 samples (+600%)", "old  removed, 40 samples",
    ]
    assert group(diff(db, a, a), "highlights") is None


@pytest.mark.parametrize("scatter, listed", [(0, ["doubled", "drifted"]), (100, ["doubled"])])
def test_the_list_allows_for_the_scatter_of_the_other_functions(db, scatter, listed):
    """250 more than 1,000 samples are 5.3 standard deviations of counting, and 100 are 2.2."""
    a = "".join(f"f{i} 1000\n" for i in range(12)) + "drifted 1000\ndoubled 1000"
    b = "".join(f"f{i} {1000 + (i % 3 - 1) * scatter}\n" for i in range(12))
    picture = diff(db, a, b + "drifted 1250\ndoubled 2000")
    assert [text.split()[0] for text in texts(group(picture, "highlights"))] == listed


def test_a_change_of_share_in_all_other_functions_is_no_scatter(db):
    others = "".join(f"f{i} 1000\n" for i in range(12))
    picture = diff(db, others + "hot 5000", others + "hot 22000", ", scale_by => 'total'")
    assert texts(group(picture, "highlights"))[0].startswith("hot")


def test_noise_is_counted_in_samples(db):
    """Whatever the metric and the scale, and for a frame that came or went too."""
    frames = [{"function": name} for name in ("steady", "stray", "new")]
    a = one_frame_stacks(frames, [(1, 0)] * 4 + [(1, 1)])
    b = one_frame_stacks(frames, [(1, 0)] * 6 + [(1, 2)] * 30)
    found = boxes(diff(db, a, b, ", metric => 'wall'"))
    assert [found[frame["function"]].color for frame in frames] == ["same", "same", "added"]

    found = boxes(diff(db, "x 4\ny 6", "x 500\ny 500", ", scale_by => 'total'"))
    assert (found["x"].color, found["y"].color) == ("same", "same")
    assert found["x"].tooltip[-1] == "change  +100 samples (+25%) after scaling"


@pytest.mark.parametrize("name, shown", [
    ("</script><script>alert(1)</script>", None),
    ("]]><!-- &amp; \"'", None),
    ("%s %n \\u0041 é 🔥", None),
    ("\x01\x1b\t\n\x7f\x85", r"\x01\x1b\x09\x0a\x7f\x85"),
    ("\ufffe\uffff\u202e\u2028", r"\ufffe\uffff\u202e\u2028"),
])
def test_names_stay_text(db, name, shown):
    shown = shown or name
    document = one_frame_stacks([{"function": name, "filename": name}], [(1, 0)])
    text = db.value("SELECT flamegraph_svg(%s::profile, %s)", document, name)
    assert text.isascii()
    picture = ElementTree.fromstring(text)
    box = boxes(picture)[shown]
    assert [picture.findtext(f"{SVG}title"), box.label, box.tooltip[0]] == [shown] * 3
    assert shown in json.loads(picture.findtext(f"{SVG}metadata"))["texts"]
    assert len(picture.findall(f".//{SVG}script")) == 1


def test_any_database_encoding_can_hold_any_name(new_database):
    latin1 = new_database("ENCODING 'LATIN1'")
    picture = draw(latin1, "flamegraph_svg(profile_parse(%s), 'é')", "関数 1".encode())
    assert (picture.findtext(f"{SVG}title"), boxes(picture)["関数"].label) == ("é", "関数")


def test_nothing_is_fetched(db):
    text = db.value("SELECT flamegraph_diff_svg(profile_parse('a 1'), profile_parse('b 9'))")
    assert set(re.findall(r"\w+://[^\"]*", text)) == {
        "http://www.w3.org/2000/svg",
        "http://www.w3.org/1999/xhtml",
    }


@pytest.mark.parametrize("stack, rows", [
    ("ARRAY['f' || i / 10000, 'g' || i / 100, 'h' || i]", 50_000),
    ("array_fill('f'::text, ARRAY[16384])", 1),
    ("ARRAY[i || repeat('<', 65000)]", 20),
])
def test_size_is_bounded(db, stack, rows):
    text = db.value(
        f"SELECT flamegraph_svg(profile_agg({stack})) FROM generate_series(1, %s) AS i", rows
    )
    assert len(text) < 10**6
    assert boxes(ElementTree.fromstring(text))["all"].tooltip[0].startswith(f"total  {rows:,} ")


def test_the_demo_is_under_a_megabyte(db):
    load_profiles(db)
    [sizes] = db.rows(
        """SELECT length(flamegraph_svg(profile_merge(p))) AS merged,
                  length(flamegraph_diff_svg(profile_merge(p) FILTER (WHERE release = '1.0'),
                                             profile_merge(p) FILTER (WHERE release = '1.1'),
                                             metric => 'wall')) AS diff
           FROM source"""
    )
    assert max(sizes) < 10**6
