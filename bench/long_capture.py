"""A long capture in a store, beside DuckDB and ClickHouse, and at ten times its size."""

import json
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import column_stores
from capture_store import SERVICE, TIMES, CaptureStore, original, plain_table, spelled_out, tenfold
from column_stores import Question
from measure import Backend, Rows, Timed, in_turns, timed
from report import check, check_same, duration, size, times
from workbench import Top, Workbench

ROUNDS = 5
BOXES = 2000

FUNCTIONS = "SELECT name, coalesce(file, module, ''), self, total"
BOX_COLUMNS = "SELECT result.*"

# The two ways to give a reader a merge.
FORMS = {"as a subquery": False, "in `FROM`": True}


def reading(columns: str, reader: str, in_from: bool, *sources: str) -> str:
    """A query of a reader, whose {} are the merges of sources."""
    merges = [f"(SELECT profile_merge(p) AS p FROM {source})" for source in sources]
    if not in_from:
        return f"{columns} FROM {reader.format(*merges)} AS result"
    names = [f"merge{n}" for n in range(len(merges))]
    tables = ", ".join(f"{merge} AS {name}" for merge, name in zip(merges, names))
    return f"{columns} FROM {tables}, {reader.format(*(f'{name}.p' for name in names))} AS result"


def top(rows: str, in_from: bool) -> str:
    return reading(FUNCTIONS, "profile_top({})", in_from, rows)


def graph(rows: str, in_from: bool) -> str:
    return reading(BOX_COLUMNS, f"flamegraph({{}}, max_rows => {BOXES})", in_from, rows)


def diff(store: CaptureStore, in_from: bool) -> str:
    middle = store.at((store.count + 1) // 2)
    halves = (f"{store.rows} AND at {operator} '{middle}'" for operator in ("<", ">="))
    reader = f"flamegraph_diff({{}}, {{}}, max_rows => {BOXES})"
    return reading(BOX_COLUMNS, reader, in_from, *halves)


def merged_graph(store: CaptureStore) -> str:
    return f"SELECT * FROM flamegraph({store.merged()}, max_rows => {BOXES})"


def history(store: CaptureStore, name: str) -> str:
    """Namesakes in other files are rows too."""
    literal = store.db.value("SELECT quote_literal(%s::text)", name)
    return f"""SELECT hour, coalesce(file, module, ''), self, total
               FROM {store.name}.function_history
               WHERE {SERVICE} AND is_default AND name = {literal}"""


def hot_functions(store: CaptureStore) -> str:
    return f"""{FUNCTIONS} FROM {store.name}.hot_functions
               WHERE {SERVICE} AND is_default AND day = '{store.start}'"""


def by_function(rows: Rows) -> Top:
    return {(name, file): (own, total) for name, file, own, total in rows}


def check_graphs(store: CaptureStore, answers: dict[str, Rows]) -> None:
    """The rivals draw no graph.  All ways to one must agree, and it must have all the weight."""
    for query, others, weight in (
        (merged_graph(store), partial(graph, store.rows), "total"),
        (diff(store, True), partial(diff, store), "total_a + total_b"),
    ):
        for in_from in FORMS.values():
            check(f"whether {others(in_from)} agrees with {query}",
                  answers[others(in_from)] == answers[query], True)
        check(f"the weight of {query}",
              store.db.value(f"SELECT max({weight}) FROM ({query}) AS boxes"), store.capture.weight)


def speed(bench: Workbench, store: CaptureStore, engines: list[column_stores.Engine]) -> None:
    name, file = store.hottest()
    unit = store.capture.unit
    [function] = [
        number for number, *key in engines[0].run("FROM functions").answer if key == [name, file]
    ]
    theirs = {
        (topic, engine.name): Question(engine, topic, unit, function=function)
        for topic in ("top", "history") for engine in engines
    }

    def by_hour(rows: Rows) -> Top:
        return {
            (int((hour - store.start).total_seconds() // 3600),): (own, total)
            for hour, its_file, own, total in rows if its_file == file
        }

    # What it is, its query, the rivals' question, the least and the aim of the ratio, and how to
    # compare its rows with theirs.
    plain = plain_table(bench)
    cases: list[tuple[str, str, str, float, float, Callable[[Rows], Top] | None]] = [
        *((f"`profile_top` of a merge of `profiles`, {form}", top(store.rows, in_from),
           "top", 2, 5, by_function) for form, in_from in FORMS.items()),
        *((f"`profile_top` of a merge of a plain column, {form}", top(plain, in_from),
           "top", 0.6, 1, by_function) for form, in_from in FORMS.items()),
        *((f"`flamegraph` of a merge of `profiles`, {form}", graph(store.rows, in_from),
           "top", 1.5, 4, None) for form, in_from in FORMS.items()),
        ("`flamegraph` of `merged`", merged_graph(store), "top", 1.5, 4, None),
        *((f"`flamegraph_diff` of two halves, {form}", diff(store, in_from),
           "top", 1, 3, None) for form, in_from in FORMS.items()),
        ("`hot_functions` of a day", hot_functions(store), "top", 10, 50, by_function),
        ("`function_history` of one function", history(store, name), "history", 5, 50, by_hour),
    ]
    with bench.connect(jit="on") as db:
        ours = {query: partial(db.time, query, runs=1) for _, query, *_ in cases}
        works: dict[object, Callable[[], Timed[Any]]] = dict([*theirs.items(), *ours.items()])
        timings = in_turns(works, ROUNDS)

    check_graphs(store, {query: timings[query].answer for query in ours})
    for work, query, topic, least, aim, comparable in cases:
        rivals = {engine.name: timings[topic, engine.name] for engine in engines}
        for rival, timing in rivals.items():
            if comparable:
                check_same(f"{rival} in {work}", comparable(timings[query].answer), timing.answer)
        seconds = {rival: timing.seconds for rival, timing in rivals.items()}
        ratio = min(seconds.values()) / timings[query].seconds
        bench.report.row({
            "Work": work, "Ours": duration(timings[query].seconds),
            **{rival: duration(each) for rival, each in seconds.items()},
            **bench.report.judged(work, ratio, least, aim),
        })


def sizes(bench: Workbench, store: CaptureStore, clickhouse: column_stores.Engine) -> None:
    """Per profile."""
    default, smallest = (
        column_stores.bytes_in_clickhouse(clickhouse, name) for name in column_stores.COMPRESSIONS)
    gzipped = sum(file.stat().st_size for file in store.capture.files)
    values = store.bytes_of_values()
    for what, ours, other, theirs, least, aim in (
        ("Rows and symbols", values, "ClickHouse, with zstd at its default level", default, 1.3, 2),
        ("Rows and symbols", values, "ClickHouse, with zstd at level 19 in blocks of 8 MB",
         smallest, 1.3, 2),
        ("The whole store", store.bytes_on_disk(), "gzipped pprof", gzipped, 3.5, 6),
    ):
        bench.report.row({
            "Bytes of a profile": what, "Against": other, "Ours": size(ours / store.count),
            "Theirs": size(theirs / store.count),
            **bench.report.judged(f"{what} against {other}", theirs / ours, least, aim),
        })


def writing(bench: Workbench, what: str, store: CaptureStore) -> None:
    inserts, maintenance, count = store.inserts, store.maintenance, store.count
    bench.report.row({
        "Writing a profile": what,
        "Insert": duration(inserts.seconds / count), "Its WAL": size(inserts.wal / count),
        "Maintenance": duration(maintenance.seconds / count),
        "Maintenance's WAL": size(maintenance.wal / count),
        "The whole store": size(store.bytes_on_disk() / count),
        **bench.report.judged(f"Maintenance against inserts, {what.lower()}",
                              inserts.seconds / maintenance.seconds, 1),
    })


def against_column_stores(bench: Workbench) -> None:
    store = original(bench)
    with column_stores.loaded(store.capture) as engines:
        versions = [f"{engine.name} {engine.value('SELECT version()')}" for engine in engines]
        bench.report.note(
            f"{store.count:,} profiles with {store.capture.stacks:,} distinct stacks and "
            f"{int(engines[0].value('SELECT count(*) FROM functions')):,} functions, from "
            f"{os.path.relpath(bench.options.capture)}. {' and '.join(versions)}.")
        speed(bench, store, engines)
        sizes(bench, store, engines[1])
    writing(bench, "Maintained once", store)


def in_batches(bench: Workbench) -> None:
    """If each batch wrote its day's rollup anew, the WAL would grow with their number."""
    writing(bench, "Maintained once", original(bench))
    for runs in (4, 16):
        store = CaptureStore(bench, f"batches{runs}", spelled_out(bench), runs=runs)
        writing(bench, f"Maintained {runs} times in the day", store)


def growth(bench: Workbench, small: CaptureStore, large: CaptureStore) -> None:
    """Each run has a new backend, whose peak is that query's."""
    limit = large.capture.stacks / small.capture.stacks
    queries: dict[str, Callable[[CaptureStore], str]] = {
        "`profile_top`, as a subquery": lambda store: top(store.rows, False),
        "`profile_top`, in `FROM`": lambda store: top(store.rows, True),
        "`flamegraph`, in `FROM`": lambda store: graph(store.rows, True),
        "`flamegraph` of `merged`": merged_graph,
        "`flamegraph_diff`, in `FROM`": lambda store: diff(store, True),
        "The merge as a stored value":
            lambda store: f"SELECT profile_hash(profile_merge(p)) FROM {store.rows}",
    }

    def with_peak(query: str) -> Timed[int]:
        with bench.connect() as db:
            return Timed(db.time(query, runs=1).seconds, db.peak())

    for work, query in queries.items():
        before, after = in_turns(
            {store: partial(with_peak, query(store)) for store in (small, large)}, 2).values()
        slower, larger = after.seconds / before.seconds, after.answer / before.answer
        bench.report.row({
            f"At {TIMES} times the size": work,
            "Time": duration(after.seconds), "Its growth": times(slower),
            "Memory": size(after.answer), "Memory's growth": times(larger),
            "Growth of stacks": times(limit),
            "Result": bench.report.verdict(f"Growth of {work}", max(slower, larger) <= limit),
        })


def in_parallel(bench: Workbench, store: CaptureStore, over: str) -> None:
    """By the clock, and with the plans that the default costs give."""
    def clocked(db: Backend, query: str) -> Timed[Top]:
        """Without the time that Python takes to convert the rows."""
        cursor = timed(lambda: db.connection.execute(query), time.perf_counter)
        return Timed(cursor.seconds, by_function(cursor.answer.fetchall()))

    with bench.connect() as alone, bench.connect(max_parallel_workers_per_gather=1) as helped:
        for form, in_from in FORMS.items():
            query, work = top(store.rows, in_from), f"`profile_top` of {over}, {form}"
            plan = json.dumps(helped.value(f"EXPLAIN (ANALYZE, FORMAT json) {query}"))
            one, two = in_turns(
                {db: partial(clocked, db, query) for db in (alone, helped)}, ROUNDS).values()
            check_same("a single process", two.answer, one.answer)
            check("the weight of all functions", sum(own for own, _ in one.answer.values()),
                  alone.value(f"SELECT sum(self) FROM {store.name}.hot_functions WHERE is_default"))
            bench.report.row({
                f"At {TIMES} times the size": work, "One process": duration(one.seconds),
                "Two": duration(two.seconds) if '"Workers Launched": 1' in plan else "not planned",
                **bench.report.judged(f"{work}, in two processes", one.seconds / two.seconds, 1.6),
            })


def within_a_second(bench: Workbench, work: str, query: str) -> None:
    with bench.connect(jit="on") as db:
        timing = db.time(query, runs=2)
    check(f"whether there is an answer to {query}", bool(timing.answer), True)
    bench.report.limit(work, duration(timing.seconds), "1 s", timing.seconds < 1)


def at_ten_times(bench: Workbench) -> None:
    store = tenfold(bench)
    bench.report.note(f"{store.count:,} profiles with {store.capture.stacks:,} distinct stacks.")
    growth(bench, original(bench), store)
    in_parallel(bench, store, "a week")
    for work, query in (
        ("`flamegraph` of `merged`", merged_graph(store)),
        ("`profile_top` of `merged`", f"{FUNCTIONS} FROM profile_top({store.merged()})"),
        ("`hot_functions`", f"""SELECT name, file, sum(self) FROM {store.name}.hot_functions
                                WHERE {SERVICE} AND is_default GROUP BY name, file"""),
    ):
        within_a_second(bench, f"A week of one service: {work}", query)
    writing(bench, f"At {TIMES} times the size, maintained daily", store)


def month(bench: Workbench) -> None:
    store = CaptureStore(bench, "month", spelled_out(bench, TIMES), days=30, runs=30)
    in_parallel(bench, store, "a month")
    name, _ = original(bench).hottest()
    within_a_second(bench, "A month of one function: `function_history`", history(store, name))
