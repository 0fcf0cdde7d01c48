"""Source maps: hand-written ones, and those of esbuild and terser on bundles that Node runs."""

import base64
import gzip
import json
import shutil
import subprocess
from pathlib import Path

import psycopg
import pytest

from paths import FIXTURES, ROOT
from source_map_files import frame, segments, sentry, source_map
from tools import require_tool

ID = "85314830-023f-4cf1-a267-535f4e37bb17"
OTHER_ID = ID[:-1] + "8"
MAP = "profile_source_map(%s, %s, %s)"


def stored(db, document, file="app.js", release=None):
    data = document if isinstance(document, bytes) else json.dumps(document).encode()
    return db.rows(f"SELECT {MAP}::text", data, file, release)[0][0]


def symbolized(db, p, *files):
    return db.rows("SELECT profile_symbolize(%s::profile, %s::text[]::profile_debug_file[])::text",
                   p, list(files))[0][0]


def frames(p):
    return {(f.get("function", "(anonymous)"), f.get("filename", f.get("abs_path")),
             f.get("lineno"), f.get("colno")) for f in json.loads(p)["profile"]["frames"]}


def names(db, p, *files):
    return sorted(name for name, *_ in frames(symbolized(db, p, *files)))


def unnamed(db, p):
    return db.rows("SELECT kind, id, path, frames FROM profile_unnamed(%s::profile)", p)


TOTAL = ("total", "src/a.ts", 5, 10)
PLAIN = json.dumps(source_map()).encode()


@pytest.mark.parametrize("document", [
    PLAIN, b")]}'\n" + PLAIN, b"\xef\xbb\xbf" + PLAIN, gzip.compress(PLAIN, mtime=0),
    dict(reversed(source_map().items())),
    source_map(mappings=segments([331], [-20, 0, 4, 15], [-2, 0, 0, -6, 0])),
    source_map(sources=["webpack://shop/./src/a.ts?5f3a"]),
    source_map(sources=["b/../%61.ts"], sourceRoot="webpack:///./src"),
    source_map(sourcesContent=["x" * 1_000_000]),
    {"version": 3, "sections": [
        {"offset": {"line": 0, "column": 0}, "map": source_map(mappings="AAAA")},
        {"map": source_map(mappings=segments([9, 0, 4, 9, 0])),
         "offset": {"line": 0, "column": 300}}]},
    source_map(mappings=segments(*[[0, 0, 0, 0]] * 9, [309, 0, 4, 9, 0], *[[2, 0, 0, 1]] * 5000)),
], ids=lambda document: "")
def test_the_forms_of_a_map(db, document):
    assert frames(symbolized(db, sentry(frame()), stored(db, document))) == {TOTAL}


def test_a_value_of_version_1_is_read(db):
    value = base64.b64encode((FIXTURES / "source_map" / "total.bin").read_bytes()).decode()
    assert frames(symbolized(db, sentry(frame()), value)) == {TOTAL}


@pytest.mark.parametrize("members, message", [
    ({"mappings": "AAAA,CA"}, "mappings, character 6: a segment must have 1, 4 or 5"),
    ({"mappings": "AAAAAA"}, "1, 4 or 5"), ({"mappings": "A!"}, "not a base64 digit"),
    ({"mappings": "g"}, "ends within a number"), ({"mappings": "ggggggE"}, "more than 32 bits"),
    ({"mappings": "ACAA"}, "source index 1"), ({"mappings": "AAAAC"}, "name index 1"),
    ({"mappings": "AADA"}, "original line -1"), ({"mappings": None}, '"mappings" is missing'),
    ({"version": 2}, "only version 3"), ({"ignoreList": [1]}, r"ignoreList\[0\]"),
    ({"debugId": "x"}, "not a UUID"), ({"sections": [{"url": "a.map"}]}, "a section needs"),
    ({"sections": [{"offset": {"line": 0, "column": 9}, "map": source_map()}] * 2},
     r"sections\[1\]: the section begins before"),
])
def test_a_bad_map_is_refused_with_the_place(db, members, message):
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match=message):
        stored(db, source_map(**members))


@pytest.mark.parametrize("url, file, is_tied", [
    ("app:///js/app.js", "js/app.js.map", True), ("file:///srv/my%20app.js", "my app.js", True),
    ("C:\\srv\\app.js", "app.js", True), ("https://a.example/js/app.js#x", "~/js/app.js", True),
    ("https://a.example/js/app.js", "~/app.js", False), ("/srv/myapp.js", "app.js", False),
    ("/srv/shop/app.js", "admin/app.js", False), ("/srv/node_modules/x/app.js", "app.js", False),
])
def test_a_map_is_tied_by_the_end_of_the_path(db, url, file, is_tied):
    assert names(db, sentry(frame(url)), stored(db, PLAIN, file)) == ["total" if is_tied else "n"]


def test_bundles_with_one_base_name(db):
    p = sentry(frame("/app.js"), frame("/admin/app.js"))
    shop, other = stored(db, PLAIN), source_map(names=["other"])
    assert names(db, p, shop, stored(db, other, "admin/app.js")) == ["other", "total"]
    assert names(db, p, shop) == ["n", "n"]
    assert names(db, sentry(frame()), shop, stored(db, other)) == ["n"]


def test_a_map_of_another_build_is_not_applied(db):
    by_id = stored(db, source_map(debug_id=ID.upper()))
    rows = [sentry(frame(), debug_id=id) for id in (ID, OTHER_ID, ID)]
    assert db.rows("SELECT name FROM unnest(%s::text[]) p, "
                   "profile_frames(profile_symbolize(p::profile, %s::profile_debug_file))",
                   rows, by_id) == [("total",), ("n",), ("total",)]
    by_release = stored(db, PLAIN, release="1")
    assert [names(db, sentry(frame(), release=r), by_release) for r in "12"] == [["total"], ["n"]]


def test_a_frame_is_mapped_once_and_then_no_longer_listed(db):
    mappings = source_map()["mappings"] + ";AACA" * 5
    file = stored(db, source_map(sources=["app.js"], mappings=mappings))
    p = sentry(frame(), frame(colno=400), frame("/plain.js", colno=9))
    assert unnamed(db, p) == [("source map", None, "/js/app.js", 2)]
    assert unnamed(db, sentry(frame(colno=9), debug_id=ID)) == [("source map", ID, "/js/app.js", 1)]
    once = symbolized(db, p, file)
    assert ("total", "app.js", 5, 10) in frames(once)
    assert symbolized(db, once, file) == once and unnamed(db, once) == []


@pytest.mark.parametrize("members, in_app", [
    ({}, True), ({"ignoreList": [0]}, False), ({"sources": ["../node_modules/x/a.js"]}, False),
    ({"sources": [None]}, True)])
def test_libraries_are_not_in_app(db, members, in_app):
    p = symbolized(db, sentry(frame(in_app=True)), stored(db, source_map(**members)))
    assert db.rows("SELECT name, in_app FROM profile_frames(%s::profile)", p) == [("total", in_app)]


def test_frames_without_columns(db):
    file = stored(db, source_map(mappings=segments([300, 0, 4, 0], [20, 0, 1, 2]) + ";AACA,CAAC"))
    p = sentry(*(frame(function=name, lineno=line, colno=None) for name, line in [
        ("./app.js:n:1", 1), ("./app.js:tick:2", 2), ("./app.js:(anonymous:L#1:C#321):1", 1)]))
    assert names(db, p, file) == [
        "./app.js:n:1", "src/a.ts:(anonymous:L#6:C#3):6", "src/a.ts:tick:7"]


@pytest.mark.parametrize("content", [[], ["const pick = flag ? () => 1 : other;"]])
def test_a_condition_is_not_taken_for_the_name(db, content):
    # n=f?()=>1:o
    file = stored(db, source_map(names=["pick", "flag"], sourcesContent=content, mappings=segments(
        [0, 0, 0, 6, 0], [2, 0, 0, 7, 1], [2, 0, 0, 7])))
    assert names(db, sentry(frame(colno=5)), file) == ["n"]


@pytest.mark.parametrize("start, name", [
    ("export class Cart { ", "Cart"), ("class Shop { static Cart = class { ", "n")])
def test_a_constructor_on_the_line_of_its_class(db, start, name):
    # var n=class{constructor(t){}}
    file = stored(db, source_map(sourcesContent=[start + "constructor(items) {} }"],
                                 mappings=segments([12, 0, 0, len(start)], [12, 0, 0, 12])))
    assert names(db, sentry(frame(colno=24)), file) == [name]


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """One program as plain.js, and minified as esbuild.js and terser.js."""
    esbuild, terser = (require_tool(ROOT / "test/node_modules/.bin" / name)
                       for name in ("esbuild", "terser"))
    project = tmp_path_factory.mktemp("bundled")
    shutil.copytree(Path(__file__).parent / "bundled", project, dirs_exist_ok=True)
    shutil.copytree(project / "tiny", project / "node_modules" / "tiny")
    bundle = [esbuild, "src/main.js", "--bundle", "--sourcemap", "--log-level=error"]
    for command in (
            [*bundle, "--outfile=dist/plain.js"],
            [*bundle, "--minify", "--outfile=dist/esbuild.js"],
            [terser, "dist/plain.js", "-c", "-m", "-o", "dist/terser.js",
             "--source-map", "content=dist/plain.js.map,includeSources"]):
        subprocess.run(command, cwd=project, check=True)
    return project / "dist"


def record(dist, name):
    return subprocess.check_output(
        [require_tool("node"), "--no-opt", dist.parent / "record.js", dist / name])


def functions_by_line(found):
    return {(name, line) for name, file, line, _ in found if file == "src/shapes.js"}


def named_by_node(recording):
    """The bundle's frames, with V8's names and the positions that Node finds."""
    return {(node["callFrame"]["functionName"] or "(anonymous)",
             entry["originalSource"].removeprefix("../"), entry["originalLine"] + 1,
             entry["originalColumn"] + 1)
            for node in json.loads(recording)["nodes"]
            if "originalSource" in (entry := node["entry"] or {})}


@pytest.mark.parametrize("name", ["plain.js", "esbuild.js", "terser.js"])
def test_real_bundles_agree_with_node_and_the_unminified_run(db, dist, name):
    recording = record(dist, name)
    p = db.rows("SELECT profile_parse(%s::bytea)::text", recording)[0][0]
    found = frames(symbolized(db, p, stored(db, (dist / f"{name}.map").read_bytes(), name)))
    assert ({place[1:] for place in found if (place[1] or "").startswith(("src/", "node_modules/"))}
            == {place[1:] for place in named_by_node(recording)})

    # Even without minifying, esbuild renames a class that refers to itself.
    expected = {(function.replace("_Basket", "Basket"), line) for function, line
                in functions_by_line(named_by_node(record(dist, "plain.js")))}
    assert len(expected) > 25
    assert functions_by_line(found) == expected
