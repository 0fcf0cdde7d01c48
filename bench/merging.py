"""Merge, then the hot functions: the extension beside each alternative.

All compute the self and total samples of every function, keyed by name and file, and
must agree on each.  Times are per profile.  The two that are far slower get the
first rows alone; their cost is per row, with next to nothing to share between rows.
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

from go_pprof import pprof_top
from measure import RUNS, Backend, Rows, Timed, best, fastest, timed
from normalised import TABLES, write_tables
from report import check, check_same
from store import time_in_store
from storing import JSONB
from workbench import Top, Workbench, as_top, sql_file, top_query

THIN = "Merge, then `profile_top`, on thin rows"
PLAIN = "Merge, then `profile_top`, on plain rows"
JSONB_ROWS = 600
PPROF_ROWS = 1500

# Enough that no hash table of an alternative goes to disk.  The extension needs none.
WORK_MEM = "4GB"


def on_thin_rows(bench: Workbench, runs: int = RUNS) -> Timed[Top]:
    merge = bench.db.time(top_query(bench.thin), runs=runs)
    return Timed(merge.seconds / bench.rows, as_top(merge.answer))


def in_store(bench: Workbench) -> float:
    return time_in_store(bench, top_query("{rows}"), bench.db.run(top_query(bench.thin)))


def on_plain_rows(bench: Workbench) -> float:
    return bench.db.time(top_query(bench.plain), runs=8).seconds / bench.plain_rows


def top_of_first(bench: Workbench, count: int) -> Rows:
    return bench.db.run(top_query(f"{bench.plain} WHERE id < {count}"))


def in_postgresql(bench: Workbench, query: str) -> Timed[Rows]:
    """With or without JIT, whichever is faster."""
    timings = []
    for jit in ("on", "off"):
        with bench.connect(work_mem=WORK_MEM, jit=jit) as db:
            timings.append(db.time(query, runs=2))
    return fastest(timings)


def against_jsonb(bench: Workbench) -> None:
    count = min(bench.rows, JSONB_ROWS)
    bench.create("documents", bench.documents(count), JSONB)
    theirs = in_postgresql(bench, sql_file("jsonb_top").format(table="documents"))
    check_same("jsonb", as_top(top_of_first(bench, count)), as_top(theirs.answer))
    bench.report.versus(
        PLAIN, "SQL over `jsonb`", on_plain_rows(bench), theirs.seconds / count, 50, 250
    )


def against_pprof(bench: Workbench) -> None:
    """pprof gets each row as a file of summed stacks, without samples or labels."""
    count = min(bench.rows, PPROF_ROWS)
    exported = bench.db.run(
        f"""SELECT id, profile_to_pprof(profile_merge(p))
            FROM {bench.plain} WHERE id < {count} GROUP BY id"""
    )
    theirs = pprof_top([bench.file(f"{id}.pb.gz", data) for id, data in exported], "filefunctions")
    rows = top_of_first(bench, count)
    top = {f"{name} {file}": (self, total) for name, file, self, total in rows}
    check_same("pprof", top, theirs.answer)
    bench.report.versus(
        PLAIN, "`go tool pprof -top`", on_plain_rows(bench), theirs.seconds / count, 20, 100
    )


def csv_file(bench: Workbench, table: str) -> str:
    path = bench.path(f"{table}.csv")
    if not path.exists():
        write_tables(bench.fleet.rows(bench.rows), path.parent)
    return str(path)


def against_tables(bench: Workbench) -> None:
    with bench.connect(work_mem=WORK_MEM) as db:
        db.run(sql_file("normalised"))
        db.run("ALTER TABLE stacks ALTER frames TYPE text")
        for table in TABLES:
            db.run(f"COPY {table} FROM '{csv_file(bench, table)}' (FORMAT csv)")
        db.run("ALTER TABLE stacks ALTER frames TYPE int[] USING ('{' || frames || '}')::int[]")
        db.run("ANALYZE frames, stacks, samples")
        db.run(sql_file("summed"))
        db.run("VACUUM ANALYZE")
    for query, other, least, aim in (
        ("normalised_top", "normalised tables", 20, 50),
        ("summed_top", "tables summed in advance", None, None),
    ):
        theirs = in_postgresql(bench, sql_file(query))
        mine = on_thin_rows(bench, runs=16)
        check_same(other, mine.answer, as_top(theirs.answer))
        bench.report.versus(
            THIN, other, mine.seconds, theirs.seconds / bench.rows, least, aim,
            in_store=in_store(bench),
        )
    bench.db.run(f"DROP TABLE {', '.join(TABLES)}, weights, stack_functions")


def against_duckdb(bench: Workbench) -> None:
    import duckdb  # type: ignore[import]

    with duckdb.connect(bench.path("fleet.duckdb"), config={"threads": 1}) as duck:
        duck.execute(sql_file("normalised"))
        for table in TABLES:
            columns = "column0, string_split(column1, ',')" if table == "stacks" else "*"
            duck.execute(
                f"""INSERT INTO {table} SELECT {columns}
                    FROM read_csv(?, header = false, all_varchar = true, delim = ',')""",
                [csv_file(bench, table)],
            )
        duck.execute(sql_file("summed"))
        duck.execute("CHECKPOINT")

        def in_duckdb(name: str) -> Timed[Top]:
            return best(lambda: as_top(duck.execute(sql_file(name)).fetchall()), time.process_time)

        # In turns, so that a slow spell of the machine hits all alike.
        rounds = [
            (in_duckdb("normalised_top"), in_duckdb("summed_top"), on_thin_rows(bench),
             Timed[Top](in_store(bench), {}))
            for _ in range(1 if bench.options.growing else 12)
        ]
    normalised, summed, thin, stored = (fastest(side) for side in zip(*rounds))
    least, aim = (1, 3) if bench.options.growing else (2, 5)
    for what, mine, other, theirs, targets in (
        (THIN, thin.seconds, "DuckDB, normalised", normalised, (least, aim)),
        (THIN, thin.seconds, "DuckDB, summed in advance", summed, (None, 1)),
        (PLAIN, on_plain_rows(bench), "DuckDB, normalised", normalised, (None, None)),
    ):
        check_same(other, thin.answer, theirs.answer)
        bench.report.versus(
            what, other, mine, theirs.seconds / bench.rows, *targets,
            in_store=stored.seconds if what == THIN else None,
        )


def in_parallel(bench: Workbench) -> None:
    """By the clock, from sending the query to having its rows."""
    query = top_query(bench.plain)
    # The planner goes by the size of the heap, which holds only TOAST pointers.
    bench.db.run(f"ALTER TABLE {bench.plain} SET (parallel_workers = 1)")
    with (
        bench.connect(max_parallel_workers_per_gather=1) as parallel,
        bench.connect() as second,
        ThreadPoolExecutor(2) as pool,
    ):
        plan = json.dumps(parallel.value(f"EXPLAIN (ANALYZE, FORMAT json) {query}"))
        check("parallel plans", plan.count('"Workers Launched": 1'), 1)

        def at_once(*backends: Backend) -> Timed[Top]:
            return timed(
                lambda: as_top(list(pool.map(Backend.run, backends, repeat(query)))[0]),
                time.perf_counter,
            )

        rounds = [
            (at_once(bench.db), at_once(parallel), at_once(bench.db, second)) for _ in range(5)
        ]
    one, two, apart = (fastest(side) for side in zip(*rounds))
    check_same("a single process", two.answer, one.answer)
    alone = one.seconds / bench.plain_rows
    versus = bench.report.versus
    work = "Merge of plain rows with two processes"
    versus(work, "one", two.seconds / bench.plain_rows, alone, 1.6, 1.9)
    # They share no work, so this is all that the machine's second core has to give.
    versus("Two separate merges at once", "one", apart.seconds / bench.plain_rows / 2, alone)
