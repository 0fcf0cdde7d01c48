"""The explorer's views, on a week of one service: 100,000 of the fleet's profiles, or a capture.

A view's time is by the clock, from its first request to its last reply.  The requests are
those that src/pgprofile/serve/explorer/web/ makes, as many at once as there.  Drawing is not timed.
"""

import json
import math
import re
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlencode

import store
from capture_store import tenfold
from measure import RUNS, fastest, timed
from report import check, duration
from throwaway import Failure
from workbench import Workbench

PROFILES = 100_000
DAYS = 7
HOSTS = 100
SPANS = 1000  # profiles that have spans
SPANS_EACH = 20
SAMPLED = 2000  # MAX_SPANS, in context.js
TESTED = 1000  # MAX_TESTED, in compare.js
TIMED = 300  # MAX_PROFILES, in durations.js

Arguments = Mapping[str, Any]

Request = tuple[str, Arguments]  # a query's name and arguments

# What the page asks at once.  The requests of a list follow each other.
Step = Sequence[Request | list[Request]]


@contextmanager
def serving(bench: Workbench, name: str) -> Iterator[int]:
    """Yield the port of a server for a store."""
    command = [
        str(bench.server.bindir / "pgprofile"), "serve", f"--store={name}", "--listen=127.0.0.1:0",
        "--no-auth", "--maintain-interval=0", "-d", bench.server.dsn,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            ports = (re.search(r"listening on .*:(\d+)", line) for line in process.stderr or [])
            if not (port := next(filter(None, ports), None)):
                raise Failure("pgprofile serve did not start")
            yield int(port[1])
        finally:
            process.terminate()


def ask(port: int, query: str, arguments: Arguments) -> list[dict[str, Any]]:
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", f"/query/{query}?{urlencode(arguments)}")
    with connection.getresponse() as reply:
        if reply.status != 200:
            raise Failure(f"the explorer's query {query}: {reply.read().decode()}")
        rows: list[dict[str, Any]] = json.load(reply)["rows"]
    if not rows and query not in ("aliases", "causes"):
        raise Failure(f"the explorer's query {query} has no rows")
    return rows


def show(port: int, steps: Sequence[Step]) -> None:
    def ask_in_turn(requests: Request | list[Request]) -> None:
        for request in requests if isinstance(requests, list) else [requests]:
            ask(port, *request)

    with ThreadPoolExecutor(6) as browser:
        for step in steps:
            list(browser.map(ask_in_turn, step))


def files_of(bench: Workbench, merged: str, function: str) -> list[str]:
    """The files of the functions of a name, the heaviest first."""
    return [file for file, in bench.db.run(
        f"""SELECT file FROM profile_top({merged}, group_by => 'stable')
            WHERE name = %s AND file IS NOT NULL""", function)]


def selection(end: datetime, metric: str, days: float, **tags: str) -> Arguments:
    return {
        "service": "shop", "kind": "cpu", "metric": metric, "tags": json.dumps(tags),
        "from": (end - timedelta(days)).isoformat(), "to": end.isoformat(),
    }


def views(
    end: datetime, metric: str, count: int, function: str, files: Sequence[str], profile: int
) -> dict[str, Sequence[Step]]:
    chosen = partial(selection, end, metric)
    day, week, host = chosen(1), chosen(DAYS), chosen(DAYS, host="web7")
    by_hour = {**week, "step": "2 hours", "period": "hour"}
    hosts = json.dumps([f"web{n}" for n in range(7)])
    sides = {
        **chosen(DAYS, release="1.1"), "before.tags": '{"release": "1.0"}', "scale": "profiles",
    }
    tested: Arguments = {**sides, "one_in": math.ceil(count / 2 / TESTED)}
    named = {**week, "name": function}
    has_namesakes = len(files) > 1
    which = {"name": function, "files": json.dumps(files)} | (
        {"file": files[0]} if has_namesakes else {})
    one = {**week, **which}
    return {
        "first page": [
            [("services", {})], [("metrics", day)], [("kept", day)],
            [("graph", day), ("functions", day), ("tags", day),
             ("chart", {**day, "step": "15 min"})],
        ],
        "all profiles": [
            [("graph", week), ("functions", week), ("chart", by_hour), ("tags", week)],
        ],
        "bottom up": [[("graph", {**week, "inverted": "true"})]],
        "a zoom's detail": [[("graph", {**week, "focus1": function})]],
        "without some stacks": [[("graph", {**week, "ignore": function})]],
        "chart split by host": [
            [("chart", {**week, "step": "2 hours", "split": "host", "series": hosts})],
        ],
        "one host": [
            [("graph", host), ("functions", host), ("chart", {**host, "step": "2 hours"})],
        ],
        "two releases": [
            [[("counts", sides), ("causes", tested)], ("diff", sides), ("functions_diff", sides)],
        ],
        "two releases, bottom up": [[("diff", {**sides, "inverted": "true"})]],
        "a zoom's detail in two releases": [
            [("diff", {**sides, "scale": "total", "focus1": function, "shares": "true"})],
        ],
        "a function": [
            [("aliases", named), ("namesakes", named)],
            [("paths", named)] if has_namesakes else [],
            [*((query, one) for query in ("namesakes", "lines", "callers", "callees", "heaviest")),
             [("count", one), ("durations", {**one, "one_in": math.ceil(count / TIMED)})],
             ("chart", {**by_hour, **which})],
        ],
        "single profiles": [[("heaviest", week)], [("timeline", {**week, "id": profile})]],
    }


def trace_views(week: Arguments, trace_id: str, traced_at: datetime) -> dict[str, Sequence[Step]]:
    spans = {**week, "from": "2000-01-01", "to": "2100-01-01", "spans": "true"}
    endpoint = {**spans, "endpoint": "GET /", "sample": SAMPLED}
    trace = {**spans, "trace": "0"}
    label = {**week, "label": trace_id}
    found = {**label, "since": traced_at.isoformat(), "until": traced_at.isoformat()}
    return {
        "a trace id": [[("trace", trace)], [("graph", trace), ("functions", trace)]],
        "a trace id without a span": [
            [("bearers", label)],
            [("graph", found), ("functions", found), ("chart", {**found, "step": "2 hours"})],
        ],
        f"an endpoint of {SPANS * SPANS_EACH:,} requests": [
            [("spans", endpoint)],
            [("graph", endpoint), ("functions", endpoint),
             ("chart", {**endpoint, "step": "1 day"})],
        ],
    }


def time_views(
    bench: Workbench, name: str, count: int, all_views: Mapping[str, Sequence[Step]]
) -> None:
    with serving(bench, name) as port:
        request = all_views["all profiles"][0][0]
        assert isinstance(request, tuple)
        [graph] = ask(port, *request)
        check("profiles in the explorer's graph", graph["profiles"], count)
        for view, steps in all_views.items():
            # A slow view is not worth repeating.
            runs = [timed(lambda: show(port, steps), time.monotonic)]
            while len(runs) < RUNS and runs[0].seconds < 3:
                runs.append(timed(lambda: show(port, steps), time.monotonic))
            seconds = fastest(runs).seconds
            bench.report.limit(f"The explorer on {count:,} profiles: {view}",
                               duration(seconds), "1 s", seconds < 1)


def on_capture(bench: Workbench) -> None:
    """A capture has no spans or trace ids, and its samples have no times."""
    week = tenfold(bench)
    [(profile, metric)] = bench.db.run(
        f"""SELECT id, name FROM (SELECT id, p FROM {week.rows} LIMIT 1) AS one, profile_metrics(p)
            WHERE is_default""")
    function, _ = week.hottest()
    files = files_of(bench, week.merged(), function)
    time_views(bench, week.name, week.count,
               views(week.end, metric, week.count, function, files, profile))


def on_fleet(bench: Workbench) -> None:
    db = bench.db
    end = db.value("SELECT date_trunc('day', now(), 'UTC') - interval '12 hours'")
    store.fill(bench, "explored", f"""
        SELECT timestamptz '{end}' - interval '{DAYS * 24} hours' * ({PROFILES} - n) / {PROFILES},
               jsonb_build_object('release', '1.' || 2 * n / {PROFILES},
                                  'host', 'web' || n % {HOSTS}), p
        FROM generate_series(0, {PROFILES - 1}) AS n JOIN {bench.profiles} ON id = n % {bench.rows}
        ORDER BY n""")

    # Spans go by a profile's own time, so their profiles are stored once more, at that time.
    db.run(f"""INSERT INTO explored.profiles (service, kind, p)
               SELECT 'shop', 'cpu', p FROM {bench.profiles} WHERE id < {SPANS}""")
    db.run("CALL profile_maintain('explored')")
    db.run(f"""INSERT INTO explored.spans
                   (service, trace_id, span_id, name, at, duration, profiler_id)
               SELECT 'shop', id, n, 'GET /', started_at + n * length, length / 2, profiler_id
               FROM (SELECT id, started_at, duration / {SPANS_EACH} AS length,
                            profile_meta(p) ->> 'event_id' AS profiler_id
                     FROM {bench.profiles}, profile_info(p) WHERE id < {SPANS} OFFSET 0) AS whole,
                    generate_series(0, {SPANS_EACH - 1}) AS n""")
    db.run("ANALYZE explored.spans, explored.raw")
    merged = "explored.merged('shop', 'cpu')"
    function = db.value(f"SELECT name FROM profile_top({merged}) WHERE in_app LIMIT 1")
    [traced] = db.run(
        f"SELECT (profile_trace_ids(p))[1], at FROM explored.profiles WHERE id = {PROFILES // 2}")
    profile = db.value("SELECT max(id) FROM explored.profiles")
    time_views(bench, "explored", PROFILES, {
        **views(end, "wall", PROFILES, function, files_of(bench, merged, function), profile),
        **trace_views(selection(end, "wall", DAYS), *traced),
    })
