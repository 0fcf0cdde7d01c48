"""This build beside the latest release, on the fleet, since nothing may get slower.

Each gets a new server, and stores the same rows in its own way.
"""

import os
from argparse import Namespace
from collections.abc import Callable
from functools import partial

from measure import Rows, Timed, in_turns
from report import Report, check
from sharing import FILTERED, FUNCTION, ON_EACH_ROW, filtered
from store import fleet_store
from throwaway import RELEASES, NoHistory, Server, release_installation
from workbench import SETTINGS, Workbench, top_query
from writing import WRITES

LATEST = list(RELEASES)[-1]
ROUNDS = 4
GROUPS = 1000

# Fewer than in the other parts, since there are two servers to fill, and many queries.
MOST_ROWS = 30_000
MOST_PLAIN_ROWS = 5000

# Two runs of the same build differ by this much.
AS_FAST = 0.9

# What it is, and a query of {rows}.
QUERIES = {
    "A merge": top_query("{rows}"),
    "A flame graph": "SELECT * FROM flamegraph((SELECT profile_merge(p) FROM {rows}))",
    "`profile_function` on each row": ON_EACH_ROW,
    "`@>`": f"SELECT count(*) FROM {{rows}} WHERE p @> '{FUNCTION}'",
    "A filter by name, then a merge": FILTERED,
    "A filter by `in_app`, then a merge": filtered("in_app => true"),
    "A filter by thread, then a merge": filtered("thread => 'MainThread'"),
    "`profile_regressions`": """
        SELECT name, file, round(share_a::numeric, 9), round(share_b::numeric, 9)
        FROM unnest((SELECT profile_regressions(p, id % 2 = 1) FROM {rows}))""",
    # The release has other verdicts, and does not join a rare function that seems renamed.
    "`profile_changes`": """
        SELECT name, file, round(self_a::numeric, 9), round(self_b::numeric, 9),
               round(total_a::numeric, 9), round(total_b::numeric, 9)
        FROM unnest((SELECT profile_changes(p, id % 2 = 1) FROM {rows}))
        WHERE least(total_a, total_b) > 0.01""",
    # Each group has rows from all over the table.  The hash makes it encode each result.
    f"`GROUP BY` into {GROUPS:,} groups": f"""
        SELECT count(*), sum(profile_hash(p))
        FROM (SELECT profile_merge(p) AS p FROM {{rows}}
              GROUP BY abs(hashint4(id::int) % {GROUPS})) AS groups""",
}
BY_LABEL = filtered("""labels => '{{"lane": "slow"}}'""")

SOURCES: dict[str, Callable[[Workbench], str]] = {
    "plain rows": lambda bench: bench.plain,
    "thin rows": lambda bench: bench.thin,
    "a store": lambda bench: fleet_store(bench).view,
}
OF_STORE = {
    "`flamegraph` of `merged`": "SELECT * FROM flamegraph(fleet.merged('shop', 'cpu'))",
    "`hot_functions`": "SELECT day, metric, name, file, self, total FROM fleet.hot_functions",
    "`function_history`": f"""SELECT hour, metric, file, self, total FROM fleet.function_history
                              WHERE name = '{FUNCTION}'""",
}


def labelled(bench: Workbench) -> str:
    """A view of the first rows, compacted, with a label on the samples of some stacks."""
    documents = (
        text.replace('"stack_id":1', '"lane":"slow","stack_id":1')
        .replace('"stack_id":2', '"lane":"fast","stack_id":2')
        for text in bench.documents(bench.plain_rows)
    )
    bench.create("labelled", documents)
    return bench.compact("labelled")


def compare(new: Workbench, old: Workbench, report: Report) -> None:
    def take_turns(work: str, run: Callable[[Workbench], Timed[Rows]]) -> None:
        works: dict[Workbench, Callable[[], Timed[Rows]]] = {
            side: partial(run, side) for side in (new, old)}
        ours, theirs = in_turns(works, ROUNDS).values()
        check(f"whether there is an answer to {work}", bool(theirs.answer), True)
        check(f"the rows of {work} that {LATEST} does not agree on",
              set(map(repr, ours.answer)) ^ set(map(repr, theirs.answer)), set())
        report.versus(work, LATEST, ours.seconds, theirs.seconds, AS_FAST)

    def versus(work: str, query: str, source: Callable[[Workbench], str]) -> None:
        queries = {side: query.format(rows=source(side)) for side in (new, old)}
        take_turns(work, lambda side: side.db.time(queries[side], runs=1))

    for name, source in SOURCES.items():
        for work, query in QUERIES.items():
            versus(f"{work}, on {name}", query, source)
    versus("A filter by label, then a merge, on thin rows", BY_LABEL, labelled)
    for work, query in OF_STORE.items():
        versus(work, query, SOURCES["a store"])
    for work, write in WRITES.items():
        take_turns(work, write)

    # These ran once, and not in turns.
    costs: dict[str, Callable[[Workbench], float]] = {
        "Inserting the rows": lambda side: side.insert_seconds,
        "Compacting them": lambda side: side.compact_seconds[side.profiles],
        "Copying them into a store": lambda side: fleet_store(side).insert_seconds,
        "Maintaining it": lambda side: fleet_store(side).compact_seconds,
    }
    for work, cost in costs.items():
        report.versus(work, LATEST, cost(new), cost(old), AS_FAST)


def against_release(bench: Workbench) -> None:
    options = Namespace(**{**vars(bench.options), "rows": min(bench.rows, MOST_ROWS)})
    try:
        with (
            release_installation(os.environ.get("PG_CONFIG", "pg_config"), LATEST) as bindir,
            Server(bindir, SETTINGS) as old,
            Server(bench.server.bindir, SETTINGS) as new,
        ):
            old.create()
            new.create()
            bench.report.note(f"Beside {LATEST}, on the first {options.rows:,} rows.")
            ours, theirs = (Workbench(options, side, MOST_PLAIN_ROWS) for side in (new, old))
            compare(ours, theirs, bench.report)
    except NoHistory as reason:
        bench.report.note(f"Not compared with {LATEST}: {reason}.")
