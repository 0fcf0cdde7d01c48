"""The explorer's files and queries.  The tests of the page are in test/browser/."""

import json
import re
from urllib.parse import urlencode

import pytest
from database import connect
from explored import MARKUP, TRACE, add, add_requests, minute, waiting
from paths import ROOT
from pprof_files import Pprof
from waiting import eventually

pytest_plugins = ["serving", "explored"]

QUERIES = sorted(path.stem for path in ROOT.glob("src/pgprofile/serve/explorer/queries/*.sql"))

SHOP = {
    "service": "shop", "kind": "cpu", "metric": "wall", "tags": "{}", "step": "10 min",
    "from": minute(0).isoformat(), "to": minute(60).isoformat(),
}


def path(query, arguments):
    return f"/query/{query}?{urlencode({**SHOP, **arguments})}"


def ask(server, query, arguments={}):
    reply = server.get(path(query, arguments))
    assert reply.status == 200, reply.text
    return json.loads(reply.text)


def rows(server, query, **arguments):
    return ask(server, query, arguments)["rows"]


def selves(server, **arguments):
    found = rows(server, "functions", **arguments)
    return {row["name"]: row["self"] for row in found if row["self"]}


@pytest.mark.parametrize("builds", [
    ("/srv/releases/20260301120000/app/", "/srv/releases/20260302120000/app/"),
    ("/srv/blue/", "/srv/green/"), ("C:\\blue\\", "C:\\green\\"), ("/srv/app/", "/srv/app/")])
def test_the_lines_of_two_builds_are_compared(explored, builds):
    """The two functions "get" stay apart, though the path of one ends with that of the other."""
    service = "".join(builds)
    for release, build in enumerate(builds):
        written = Pprof("wall/nanoseconds").function(1, "main", f"{build}main.py")
        written.function(2, "get", f"{build}views.py").function(3, "get", f"{build}cart/views.py")
        written.location(1, (1, 1)).location(2, (2, 7)).location(3, (2, 8)).location(4, (3, 7))
        written.sample([2, 1], [100]).sample([3, 1], [200 + 400 * release]).sample([4, 1], [30])
        add(explored.db, service, minute(release), bytes(written), {"release": str(release)}, "cpu")
    files = [row["file"] for row in rows(explored, "namesakes", service=service, name="get")]
    before = {"before.tags": '{"release": "0"}', "before.from": SHOP["from"],
              "before.to": SHOP["to"]}
    found = rows(explored, "lines_diff", service=service, name="get", files=json.dumps(files),
                 scale="profiles", tags='{"release": "1"}', **before)
    assert sorted((r["path"].removeprefix(builds[1]), r["line"], r["total_before"],
                   r["total_after"]) for r in found) == [
        ("cart/views.py", 7, 30, 30), ("views.py", 7, 100, 100), ("views.py", 8, 200, 600)]

    # Function sums cannot leave stacks out, so the second answer comes from a merge.
    paths = {build + file for build in builds for file in ["views.py", "cart/views.py"]}
    for more in {}, {"ignore": "nothing"}:
        found = rows(explored, "paths", service=service, name="get", **more)
        assert sorted(row["file"] for row in found) == sorted(paths)
        found = rows(explored, "paths", service=service, name="run", aliases="^main$", **more)
        assert {row["file"] for row in found} == {f"{build}main.py" for build in builds}

    found = rows(explored, "lines", service=service, name="get", file=f"{builds[1]}cart/views.py")
    assert [(row["caller"], row["path"], row["line"], row["total"]) for row in found
            if row["caller"]] == [("main", f"{builds[1]}main.py", 1, 60 // len(set(builds)))]


def test_the_page_loads_only_its_own_files(explored):
    page = explored.get("/")
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    for file in re.findall(r'(?:src|href)="(.*?)"', page.text):
        source = ROOT / file.replace("files", "src", 1)
        assert explored.get(f"/{file}").body == source.read_bytes()


@pytest.mark.parametrize("wanted", [
    "/other", "/files/pgprofile/serve/explorer/explorer.c",
    "/files/pgprofile/serve/explorer/queries/graph.sql", "/files/../Makefile",
    "/query/nothing", "/query/parts/rows", "/query/../web/main.js", "/query/",
])
def test_nothing_else_is_served(explored, wanted):
    assert explored.get(wanted).status == 404


def test_another_site_cannot_run_queries(explored):
    assert explored.get(path("services", {}), {"Sec-Fetch-Site": "cross-site"}).status == 403
    assert explored.get("/", {"Sec-Fetch-Site": "cross-site"}).status == 200


@pytest.mark.parametrize("choice", [
    {"name": "validate", "file": "shop.py", "focus1": "checkout", "period": "hour"},
    {"name": "validate", "spans": "true", "endpoint": "POST /pay"},
    {"name": "validate", "spans": "true", "endpoint": "POST /pay", "sample": 5},
    {"name": "validate", "focus1": "checkout", "shares": "true", "scale": "total"},
    {"name": MARKUP, "service": MARKUP, "kind": MARKUP, "tags": json.dumps({MARKUP: MARKUP})},
])
def test_the_sql_that_is_shown_gives_the_same_rows(explored, choice):
    arguments = {
        "scale": "duration", "one_in": 1, "trace": TRACE, "before.to": minute(30).isoformat(),
        **choice,
    }
    answered = set()
    explored.db.execute("SET jit = off")  # compiling each query would take seconds
    for query in QUERIES:
        answer = ask(explored, query, arguments)
        shown = answer["sql"].removesuffix(";")
        again = explored.db.value(f"SELECT coalesce(json_agg(q), '[]') FROM ({shown}) AS q")
        assert again == answer["rows"]
        answered |= {query} if answer["rows"] else set()
    assert answered >= {"graph", "functions", "chart", "lines", "callers", "heaviest", "diff"}


@pytest.mark.parametrize("name, value, cause", [
    ("from", "soon'; DROP SCHEMA prod; --", "timestamp"),
    ("tags", "{", "json"),
    ("inverted", "perhaps", "boolean"),
    ("service", b"\xff", "UTF8"),
])
def test_a_bad_argument_is_explained(explored, name, value, cause):
    reply = explored.get(path("graph", {name: value}))
    assert reply.status == 422 and cause in reply.text


def test_the_chart_adds_up_each_step(explored):
    found = rows(explored, "chart", name="validate")
    assert [(row["profiles"], row["weight"]) for row in found] == (
        [(10, 10 * 150 * 10**6)] * 4 + [(10, 10 * 550 * 10**6)] * 2)
    split = rows(explored, "chart", step="1 day", split="host", series='["web1"]')
    assert {row["series"]: row["profiles"] for row in split} == {"web1": 30, None: 30}


def test_a_functions_chart_by_hour_counts_a_stack_with_namesakes_once(explored, service):
    written = Pprof().function(1, "run", "a.go").function(2, "run", "b.go").function(3, "main")
    written.location(1, (1, 1)).location(2, (2, 1)).location(3, (3, 1))
    add(explored.db, service, minute(0), bytes(written.sample([2, 1, 3], [5]).sample([1, 3], [2])))
    chosen = {"service": service, "metric": "samples", "period": "hour"}
    for _ in ("fresh", "rolled up"):
        assert [rows(explored, "chart", **chosen, **function)[0]["weight"] for function in (
            {"name": "main"}, {"name": "run"}, {"name": "run", "file": "b.go"}, {"name": "absent"})
        ] == [7, 7, 5, 0]
        explored.db.execute("CALL profile_maintain('prod')")


def test_the_chart_passes_over_profiles_without_the_metric(explored, service):
    add(explored.db, service, minute(0), "main 3", kind="cpu")
    explored.db.execute(
        """INSERT INTO prod.profiles (service, at, p)
           SELECT %s, at, p FROM prod.profiles WHERE service = 'shop' AND at = %s""",
        (service, minute(1)))
    for function in ({}, {"name": "validate"}):
        [point] = rows(explored, "chart", service=service, **function)
        assert point["profiles"] == 1


def test_a_mean_counts_only_the_profiles_that_have_the_metric(explored, service):
    for number in range(8):
        metric = "inuse_space/bytes" if number % 2 else "alloc_space/bytes"
        heap = Pprof(metric).named("cache").sample([1], [(1000 if number < 4 else 9000) + number])
        add(explored.db, service, minute(number), bytes(heap))
    heap = {"service": service, "kind": "heap", "metric": "inuse_space"}
    sides = {"before.to": minute(4).isoformat(), "before.from": SHOP["from"],
             "from": minute(4).isoformat(), "scale": "profiles", "one_in": 1}
    for _ in ("fresh", "rolled up"):
        for query, more in (("graph", {}), ("chart", {}), ("chart", {"period": "hour"})):
            assert [row["profiles"] for row in rows(explored, query, **heap, **more)] == [4]
        assert rows(explored, "counts", **heap, **sides) == [{"before": 2, "after": 2}]
        assert len(rows(explored, "heaviest", **heap)) == 4
        assert {cause["name"]: (cause["total_a"], cause["total_b"])
                for cause in rows(explored, "causes", **heap, **sides)
                } == {"all": (1002, 9006), "cache": (1002, 9006)}
        explored.db.execute("CALL profile_maintain('prod')")


def test_causes_take_hosts_as_noise_and_report_renamings(explored):
    """The host with the heaviest `sign` has most rows after, and `func1` becomes `func2`."""
    for number, host in enumerate([0, 1, 2] * 8 + [2] * 24):
        add(explored.db, "hosts", minute(number),
            f"sign {1000 + 500 * host}\nmain.func{1 + (number >= 24)} 3000", {"host": f"h{host}"})
    sides = {"before.from": SHOP["from"], "before.to": minute(24).isoformat(),
             "from": minute(24).isoformat(), "scale": "profiles", "one_in": 1}
    found = rows(explored, "causes", service="hosts", metric="samples", **sides)
    assert [(row["name"], row["renamed_from"]) for row in found if row["verdict"]] == [
        ("main.func2", "main.func1")]
    [missed] = [row for row in found if not row["verdict"]]
    assert (missed["producers_a"], missed["producers_b"]) == (3, 1) and missed["detectable"] > 500


def test_causes_leave_out_the_stacks_that_the_page_leaves_out(explored, service):
    for number in range(12):
        factor = 1 + (number >= 6)
        add(explored.db, service, minute(number),
            f"work {1000 * factor + number}\nflush {500 * factor - number}\nrest 9000")
    sides = {"before.from": SHOP["from"], "before.to": minute(6).isoformat(),
             "from": minute(6).isoformat(), "scale": "profiles", "one_in": 1}

    def causes(**more):
        found = rows(explored, "causes", service=service, metric="samples", **sides, **more)
        return [row["name"] for row in found if row["is_cause"]]

    assert (causes(), causes(ignore="flush")) == (["work", "flush"], ["work"])


@pytest.mark.parametrize("scale, count", [("profiles", 3), ("total", 2), ("duration", 0)])
def test_profiles_that_cannot_be_scaled_do_not_count_as_tested(explored, service, scale, count):
    for weight in range(3):
        add(explored.db, service, minute(0), f"main {weight}")
    found = rows(explored, "counts", service=service, metric="samples", scale=scale)
    assert found == [{"before": count, "after": count}]


def test_rollups_serve_once_rows_have_expired(serve):
    server = serve("--maintain-interval=0")
    eventually(lambda: server.get("/healthz").status == 200)
    for hours in (0, 1, -48, -49):
        add(server.db, "shop", minute(60 * hours), "main 3", {"release": "1"})
    server.db.execute("CALL profile_maintain('prod')")
    server.db.execute(
        "UPDATE prod.settings SET keep_raw = '0', keep_hourly = '2 days', keep_late = '0'")
    server.db.execute("CALL profile_maintain('prod')")
    assert server.db.value("SELECT count(*) FROM prod.profiles") == 0

    start, end = (minute(60 * hours).isoformat() for hours in (-84, 84))
    week = {"metric": "samples", "from": start, "to": end}
    for period in ({}, {"period": "hour"}, {"period": "day"}):
        assert sum(row["weight"] for row in rows(server, "chart", **week, **period)) == 12
        assert [tag["profiles"] for tag in rows(server, "tags", **week, **period)] == [4]
    assert selves(server, **week) == {"main": 12}


def test_an_endpoint_or_a_trace_keeps_its_own_samples(explored, service):
    for choice in ({"endpoint": "POST /pay"}, {"trace": TRACE}):
        assert selves(explored, spans="true", **choice) == {"validate": 100 * 10**6}

    document = {
        "frames": [{"function": "a"}, {"function": "b"}],
        "stacks": [[0], [1]],
        "samples": [
            {"stack_id": i, "thread_id": "1", "elapsed_since_start_ns": i * 10**7,
             "trace_id": f"t{i}"} for i in range(2)
        ],
    }
    add(explored.db, service, minute(0), json.dumps(document))
    add(explored.db, service, minute(1), "a merge has no trace ids 1", kind="cpu")
    assert selves(explored, service=service, label="t1") == {"b": 10**7}
    for label, expected in (("t1", {"b": 10**7}), ("t2", {})):
        [bearers] = rows(explored, "bearers", service=service, label=label)
        assert (bearers["since"] == bearers["until"]) == bool(expected)
        assert selves(explored, service=service, label=label, **bearers) == expected


def test_a_trace_counts_only_the_profiles_that_have_the_metric(explored, service):
    for metric in ("inuse_space/bytes", "alloc_space/bytes"):
        heap = Pprof(metric).named("cache").sample([1], [1000], ("trace_id", "t"))
        add(explored.db, service, minute(0), bytes(heap))
    chosen = {"service": service, "kind": "heap", "metric": "inuse_space", "label": "t"}
    for query in ("graph", "functions", "chart"):
        assert [row["profiles"] for row in rows(explored, query, **chosen)] == [1]


def test_a_sample_of_spans_has_just_so_many(explored, service):
    add_requests(explored.db, service, 50)
    chosen = {"service": service, "spans": "true", "endpoint": "GET /"}
    assert rows(explored, "spans", **chosen) == [{"spans": 50}]
    for sample, count in (({}, 50), ({"sample": 20}, 20), ({"sample": 99}, 50)):
        assert selves(explored, **chosen, **sample) == {"serve": count * 10**7}
        assert [row["profiles"] for row in rows(explored, "chart", **chosen, **sample)] == [count]
        [whole] = rows(explored, "heaviest", **chosen, **sample)
        assert whole["weight"] == count * 10**7


def test_a_query_ends_when_its_client_goes(explored):
    with connect(explored.dsn) as other, other.transaction():
        other.execute("LOCK prod.spans")
        with explored.socket() as client:
            wanted = path("endpoints", {"key": explored.key})
            client.sendall(f"GET {wanted} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            eventually(lambda: waiting(explored))
        eventually(lambda: not waiting(explored))


def test_a_file_has_the_mean_of_levels_and_the_sum_of_the_rest(explored):
    """Each stack's mean is a quarter, so rounding each by itself would leave nothing."""
    for number in range(4):
        file = Pprof("alloc_objects/count", "inuse_objects/count").named(f"a{number}", f"b{number}")
        file.sample([1], [5, 1]).sample([2], [5, 1])
        add(explored.db, "levels", minute(number), bytes(file))
    [row] = rows(explored, "pprof", service="levels", kind="heap", metric="inuse_objects", mean=1)
    assert explored.db.rows(
        "SELECT name, total FROM profile_metrics(profile_parse(decode(%s, 'base64'))) ORDER BY 1",
        row["file"]) == [("alloc_objects", 40), ("inuse_objects", 2)]
