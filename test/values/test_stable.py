"""group_by 'stable': what is the same function in another build, and what is not."""

import json

import psycopg
import pytest
from hypothesis import given, strategies as st

from demo_data import allow_parallel_plans, explain
from releases import load_releases
from sentry_files import document


def in_order(rows):
    rows = sorted(rows, key=lambda row: (row.name, row.file or ""))
    return [(row.name, row.file, row.total_a, row.total_b) for row in rows]


def diff(db, a, b):
    rows = db.rows("SELECT * FROM profile_top_diff(%s, %s, group_by => 'stable')", a, b)
    return in_order(rows)


def changes(db, before, after):
    """The same from profile_changes, with each side's profiles as its rows."""
    rows = db.rows(
        """SELECT * FROM unnest((SELECT profile_changes(p, n > %s, NULL, 'profiles')
                                 FROM unnest(%s::profile[]) WITH ORDINALITY AS given (p, n)))
           WHERE name <> 'all'""",
        len(before), before + after,
    )
    return in_order(rows)


def in_files(name, *files):
    return [(name, file) for file in files]


def in_modules(name, *modules):
    return [(name, None, module) for module in modules]


# The name and file that are shown, and frames that are all that function.
SAME = [
    ("main.run", "main.go", in_files("main.run", "/srv/blue/main.go", "example.com/shop/main.go")),
    ("a.io/b.F", "f.go", in_files(
        "a.io/b.F", "/go/pkg/mod/a.io/b@v1.2.3/f.go", "a.io/b@v1.3.0/f.go")),
    ("f", "views.py", in_files("f", "/home/ann/shop/views.py", "/srv/app/views.py")),
    ("f", "app.js", in_files("f", "file:///tmp/old/app.js", r"C:\builds\new\app.js")),
    ("f", "site-packages/django/urls.py", in_files(
        "f", "/a/lib/python3.11/site-packages/django/urls.py", "/b/site-packages/django/urls.py")),
    ("f", "python*/json/encoder.py", in_files(
        "f", "/usr/lib/python3.11/json/encoder.py", "/opt/py/lib/python3.12/json/encoder.py")),
    ("f", "node_modules/ms/index.js", in_files(
        "f", "/a/node_modules/.pnpm/ms@2.1.3/node_modules/ms/index.js",
        "/b/node_modules/ms/index.js")),
    ("f", "gems/rack-*/lib/rack.rb", in_files(
        "f", "/a/3.1.0/gems/rack-2.2.8/lib/rack.rb", "/b/3.2.0/gems/rack-3.0.0.rc1/lib/rack.rb")),
    ("f", "assets/main.*.js", in_files(
        "f", "https://a.example/assets/main.3f2a9c1b.js",
        "http://b.example:81/assets/main.fedcbaab.js?v=2")),
    ("f", "index-*.js", in_files(
        "f", "index-BxK3d9aZ.js", "index-D_q-w0eR.js", "index-5XQ2ABCD.js")),
    ("f", "*.chunk.js", in_files("f", "0a1b2c3d4e.chunk.js", "99ffe01234.chunk.js")),
    ("f", "jquery-*.min.js", in_files("f", "jquery-3.6.0.min.js", "jquery-3.7.1.min.js")),
    ("load", "report.py", [("load (report.py:6)",), ("load (report.py:9)",)]),
    ("f", None, in_modules("f", "/srv/indexer", "/tmp/indexer-v0", "inlined", "shop-1.2", "a.exe")),
    ("f", None, in_modules("f", "/lib/libc-2.31.so", "/usr/lib/libc.so.6")),
    ("shop::f", None, [
        ("shop::f::h5e0c6d1f8a3b9c27",), ("shop::f::h0123456789abcdef.llvm.4417",),
        ("shop[5e0c6d1f8a3b9c27]::f",), ("shop::f (.llvm.991)",)]),
    ("f", None, [("f.constprop.0.isra.0",), ("f [clone .cold]",), ("f.__uniq.123",), ("f",)]),
    ("a.B$$Lambda.run", None, [
        ("a/B$$Lambda$71.0x00007f62a80e3470.run",), ("a.B$$Lambda/0x000000080003c400.run",),
        ("a.B$$Lambda$172+0x00007f3ef81701f8.1819776360.run",)]),
]

APART = [
    in_files("get", "/app/orders/views.py", "/app/users/views.py", "/app/views.py"),
    in_files("get", "orders/views.py", "users/views.py"),
    in_files("get", "/app/api/v1/views.py", "/app/api/v2/views.py", "/app/api/v2.1/views.py"),
    in_files("run", "/app/steps/01/run.py", "/app/steps/02/run.py"),
    in_files("init", "/src/net/util.c", "/src/disk/util.c"),
    in_files("new<alloc::string::String>", "/src/cart/mod.rs", "/src/user/mod.rs"),
    in_files("main.init", "/src/a.go", "/src/b.go"),
    in_files("f", "https://a.example/cart/index.js", "https://a.example/user/index.js"),
    in_files("f", "get-UserInfo.js", "get-UserName.js", "hash-sha256.js", "hash-sha512.js"),
    in_files("f", "chapter_101_of_the_manual.js", "chapter_102_of_the_manual.js"),
    in_files("f", "/a/node_modules/x/index.js", "/a/node_modules/y/index.js", "/a/index.js"),
    in_modules("f", "/lib/libssl.so.3", "/lib/libcrypto.so.3", "/bin/shop"),
    in_modules("get", "com.acme.Cart", "com.acme.User"),
    [("html::h1",), ("html::h2",), ("main.part1",), ("main.part2",), ("main.f.1",), ("main.f.2",)],
    [("a.B.lambda$f$1",), ("a.B.lambda$f$2",), ("a.B$1.run",), ("a.B$2.run",)],
]


@pytest.mark.parametrize("name, file, frames", SAME)
def test_the_same_function(db, name, file, frames):
    first, *others = [document([frame]) for frame in frames]
    for other in others:
        assert diff(db, first, other) == changes(db, [first], [other]) == [(name, file, 1, 1)]


@pytest.mark.parametrize("frames", APART)
def test_different_functions(db, frames):
    p = document(*([frame] for frame in frames))
    assert len(db.rows("SELECT * FROM profile_top(%s, group_by => 'stable')", p)) == len(frames)
    assert diff(db, p, p) == changes(db, [p], [p])
    assert [row[2:] for row in diff(db, p, p)] == [(1, 1)] * len(frames)


@pytest.mark.parametrize("names", [["get"], ["get", "post", "{}1", "{}2", "{}3", "{}4"]])
def test_packages_that_never_ran_together_are_not_taken_for_builds(db, names):
    a, b = (
        document(*([(name.format(package), f"/app/{package}/views.py")] for name in names))
        for package in ("orders", "users")
    )
    merged = db.rows("SELECT * FROM profile_top(profile_add(%s, %s), group_by => 'stable')", a, b)
    assert len(merged) == len(changes(db, [a, b], [b, a])) == 2 * len(names)


PIECES = (
    "/ / \\ . . - _ : :: $ ( ) [ ] < > é 1 1.2 v a Bq 5e0c6d1f8a3b9c27 ::h .llvm. $$Lambda +0x "
    ".js .go .py .rs .so http:// file:// lib/python node_modules/ releases/"
).split() + [" ", " (", " as ", " [clone ."]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@given(st.lists(st.tuples(texts.filter(bool), texts, texts), min_size=20, max_size=20))
def test_any_frame_has_a_key_and_keeps_its_weight(db, frames):
    p = document(*([frame] for frame in frames))
    for rows in (diff(db, p, p), changes(db, [p], [p])):
        assert sum(row[2] for row in rows) == sum(row[3] for row in rows) == len(frames)


def shop(directory, *files):
    return document(*([("f", f"{directory}/{file}")] for file in files))


def test_namesakes_stay_apart_across_builds(db):
    files = ["shop/urls.py", "urls.py"]
    a, b = shop("/srv/shop", *files), shop("/home/ann/work/new", *files)
    assert diff(db, a, b) == changes(db, [a], [b]) == [("f", file, 1, 1) for file in files]


def test_a_build_of_which_less_was_sampled(db):
    a, b = shop("/blue", "src/a/x.py", "src/b/x.py", "run.py"), shop("/green", "src/b/x.py")
    expected = [
        ("f", "/blue/run.py", 1, 0), ("f", "/blue/src/a/x.py", 1, 0), ("f", "src/b/x.py", 1, 1),
    ]
    assert diff(db, a, b) == changes(db, [a], [b]) == expected


def test_rows_that_each_show_part_of_a_build(db):
    before, after = (
        [shop(build, "a/x.py"), shop(build, "b/x.py"), shop(build, "a/x.py", "b/x.py")]
        for build in ("/blue", "/green")
    )
    mean = pytest.approx(2 / 3)
    assert changes(db, before, after) == [("f", file, mean, mean) for file in ("a/x.py", "b/x.py")]


def test_a_launcher_outside_the_build(db):
    a, b = (
        document([("main", "/opt/venv/bin/gunicorn"), ("f", f"/srv/{build}/views.py")])
        for build in ("blue", "green")
    )
    expected = [("f", "views.py", 1, 1), ("main", "/opt/venv/bin/gunicorn", 1, 1)]
    assert diff(db, a, b) == changes(db, [a], [b]) == expected


def test_a_side_with_several_builds(db):
    blue, green, canary = (shop(f"/srv/{build}", "a/x.py", "b/x.py") for build in "bgc")
    for before in ([blue, green], [green, blue, canary]):
        assert changes(db, before, [canary]) == [("f", "a/x.py", 1, 1), ("f", "b/x.py", 1, 1)]


def test_workers_hand_on_what_they_know_of_builds(new_database):
    db = new_database()
    db.execute("CREATE TABLE runs (is_after boolean, p profile)")
    for build in ("/blue", "/red", "/green"):
        db.execute("INSERT INTO runs VALUES (%s, %s)",
                   (build == "/green", shop(build, "a/x.py", "b/x.py")))
    allow_parallel_plans(db)
    query = "SELECT * FROM unnest((SELECT profile_changes(p, is_after) FROM runs))"
    assert "Partial Aggregate" in explain(db, query)
    assert in_order(db.rows(query)) == [("f", "a/x.py", 0.5, 0.5), ("f", "b/x.py", 0.5, 0.5)]


def test_a_merge_of_two_builds_is_one_tree(db):
    a, b = (
        document(*([("main", f"{build}/run.py"), ("f", f"{build}/{x}/x.py")] for x in "ab"))
        for build in ("/srv/blue", "/srv/green")
    )
    query = "SELECT file, total FROM flamegraph(profile_add(%s, %s), group_by => 'stable')"
    assert db.rows(query, a, b) == [(None, 4), ("run.py", 4), ("a/x.py", 2), ("b/x.py", 2)]


def test_anonymous_functions_keep_their_place_in_trees_alone(db):
    def anonymous(*lines):
        p = json.loads(document(*([("", f"app.js#{line}")] for line in lines)))
        p["profile"]["frames"] = [{"filename": "app.js", "lineno": line} for line in lines]
        return json.dumps(p)

    assert len(diff(db, anonymous(1, 5), anonymous(1, 5))) == 2
    assert changes(db, [anonymous(1, 5)], [anonymous(2, 6)]) == [("(anonymous)", "app.js", 2, 2)]


@pytest.mark.parametrize("query", [
    "SELECT FROM long, profile_top(p, group_by => 'stable')",
    pytest.param("SELECT profile_changes(p, true) FROM long", marks=pytest.mark.slow),
])
def test_many_frames_with_one_long_file_are_refused(db, query):
    p = document(*([(f"f{i}", "a")] for i in range(9000)))
    long = "WITH long AS (SELECT profile_rename(%s, 'a', repeat('x', 65000), 'file') AS p) "
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="text of a profile's frames"):
        db.rows(long + query, p)


def test_a_go_service_built_elsewhere_is_one_tree(db):
    load_releases(db)
    query = """SELECT status FROM
                   (SELECT profile_merge(p) FILTER (WHERE release = 'base') AS a,
                           profile_merge(p) FILTER (WHERE release = 'moved') AS b
                    FROM scrapes) AS sides, flamegraph_diff(a, b, group_by => %s)
               WHERE name LIKE 'main.%%' AND greatest(share_a, share_b) > 0.02"""
    assert {status for status, in db.rows(query, "function")} == {"added", "removed"}
    assert {status for status, in db.rows(query, "stable")} <= {"grown", "shrunk", "same"}
    assert len(db.rows(query, "stable")) >= 10
