"""Every function, view and command on a long capture, small and large, the worst first.

The calls are those that the tests make of every function, so a new one cannot be forgotten.
"""

import importlib
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping

import psycopg

from capture_store import CaptureStore, original, plain_table
from measure import timed
from report import duration, size
from throwaway import ROOT, Failure
from workbench import Workbench

PATIENCE = 10  # seconds
SOME_ROWS = 100
EXPORTS = ("svg", "pb.gz", "speedscope.json", "folded", "json")

# The tests ask for these only together with sample times, which a capture lacks, or with few rows.
MORE_CALLS = [
    "profile_filter(p, in_app => true)",
    "flamegraph(p, max_rows => 2000)",
    "flamegraph(p, inverted => true, max_rows => 2000)",
]

# The seconds that a case took, and what to print for it.
Result = tuple[float, str]
GAVE_UP: Result = (PATIENCE, f"over {PATIENCE} s")


def of_query(bench: Workbench, query: str) -> Result:
    """In a new backend.  Measuring each result makes a lazy one spell itself out."""
    sized = f"SELECT sum(pg_column_size(result)) FROM ({query} OFFSET 0) AS results (result)"
    with bench.connect(statement_timeout=f"{PATIENCE}s", jit="on") as db:
        try:
            seconds = db.time(sized, runs=1).seconds
            if seconds < 0.1:
                seconds = db.time(sized, runs=2).seconds
        except psycopg.errors.QueryCanceled:
            return GAVE_UP
        except (psycopg.DataError, psycopg.errors.ProgramLimitExceeded) as error:
            return 0, f"refused: {error.diag.message_primary}"
        return seconds, f"{duration(seconds)}, {size(max(db.peak(), 0))}"


def of_command(bench: Workbench, *arguments: object) -> Result:
    """By the clock."""
    command = ["pgprofile", *map(str, arguments)]
    timing = timed(
        lambda: subprocess.run(command, env=bench.server.env, capture_output=True, text=True),
        time.monotonic)
    # check exits with 3 for a regression, and with 4 for too few profiles.
    if timing.answer.returncode not in (0, 3, 4):
        raise Failure(f"{' '.join(command)} failed:\n{timing.answer.stderr}")
    return timing.seconds, duration(timing.seconds)


def worst_first(bench: Workbench, what: str, results: Mapping[str, Mapping[str, Result]]) -> None:
    """A case is as bad as the largest ratio of its time to the median of that column."""
    medians = {
        column: statistics.median(row[column][0] for row in results.values())
        for column in next(iter(results.values()))
    }
    for case, row in sorted(results.items(), key=lambda item: -max(
        seconds / medians[column] for column, (seconds, _) in item[1].items()
    )):
        bench.report.row({
            what: f"`{' '.join(case.split())}`",
            **{column: text for column, (_, text) in row.items()},
        })


def functions(bench: Workbench, store: CaptureStore) -> None:
    db, middle = bench.db, store.count // 2
    db.run(f"CREATE TABLE capture_merge AS SELECT profile_merge(p) AS p FROM {store.rows}")
    sources = {
        "A plain row": f"{plain_table(bench)} WHERE id = {middle}",
        "A thin row": f"{store.rows} AND at = '{store.at(middle)}'",
        f"{SOME_ROWS} thin rows": f"{store.rows} AND at < '{store.at(SOME_ROWS)}'",
        "The merge of all": "capture_merge",
    }
    function = db.value("SELECT quote_literal(%s::text)", store.hottest()[0])
    sys.path.append(str(ROOT / "test/support"))
    calls = importlib.import_module("every_function").CALLS
    worst_first(bench, "Call", {
        call: {
            column: of_query(bench, "SELECT {} FROM {}".format(call.replace("'f'", function), rows))
            for column, rows in sources.items()
        }
        for call in calls + MORE_CALLS
    })


def views(bench: Workbench, store: CaptureStore) -> None:
    names = bench.db.run(
        "SELECT relname FROM pg_class WHERE relnamespace = %s::regnamespace AND relkind = 'v'",
        store.name)
    worst_first(bench, "View", {
        name: {
            column: of_query(bench, f"SELECT v FROM {store.name}.{name} AS v {limit}")
            for column, limit in (("Its first row", "LIMIT 1"), ("All rows", ""))
        }
        for name, in names
    })


def commands(bench: Workbench, store: CaptureStore) -> None:
    bench.db.run("SELECT profile_create_store('commanded')")
    results: dict[str, dict[str, Result]] = {}
    for column, count in (("Two profiles", 2), ("All", store.count)):
        files = store.capture.files[:count]
        rows = f"{store.rows} AND at < '{store.at(count)}'"
        bench.db.run(f"""
            CREATE VIEW checked{count} AS
            SELECT jsonb_build_object('release', (id % 2)::text) AS tags, p FROM {rows}""")
        cases: dict[str, list[object]] = {
            "load --table": ["load", "--table=loaded_rows", *files],
            "load --store": ["load", "--store=commanded", "--service=shop", *files],
            "check": [
                "check", f"--table=checked{count}", "--before=release=0", "--after=release=1"],
        }
        for suffix in EXPORTS:
            cases[f"export -o x.{suffix}"] = [
                "export", "-o", bench.path(f"x.{suffix}"), f"SELECT p FROM {rows}"]
        for case, arguments in cases.items():
            results.setdefault(f"pgprofile {case}", {})[column] = of_command(bench, *arguments)
    worst_first(bench, "Command", results)


def every_call(bench: Workbench) -> None:
    store = original(bench)
    functions(bench, store)
    views(bench, store)
    commands(bench, store)
