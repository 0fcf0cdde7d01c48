"""Ten times the input may take at most twelve times the time and the memory."""

import gzip
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from measure import RUNS, Backend
from report import check, duration, figure, size, times
from synthetic import Recording
from throwaway import ROOT
from workbench import READ_FILE, Workbench

LIMIT = 12
NODES = (20_000, 200_000)
NODES_A_ROW = 200

# The chunks of a JFR file stand alone, so copies of one recording make a longer one.
JFR = ROOT / "test/fixtures/jfr/async-profiler.jfr.gz"
NODES_A_CHUNK = 2000

# Each query counts the samples in its result, which must be one a node.
AGGREGATES = {
    "profile_merge": "SELECT profile_total(profile_merge(p)) FROM parts",
    "profile_merge(p, grain)": "SELECT 2 * profile_total(profile_merge(p, 2)) FROM parts",
    "profile_concat": "SELECT profile_total(profile_concat(p)) FROM parts",
    "profile_agg": "SELECT profile_total(profile_agg(stack, weight)) FROM stacks",
    "flamegraph_agg": "SELECT (flamegraph_agg(p))[1].total FROM parts",
    "flamegraph_diff_agg": """
        SELECT (rows[1]).total_a + (rows[1]).total_b
        FROM (SELECT flamegraph_diff_agg(p, id % 2 = 1) AS rows FROM parts) AS t""",
    "profile_regressions": """
        SELECT 10 * cardinality(profile_regressions(p, id % 2 = 1)) FROM parts""",
}
LAYOUTS = {
    "left_heavy": "SELECT sum(self) FROM sides, flamegraph(a)",
    "alphabetical": "SELECT sum(self) FROM sides, flamegraph(a, 'alphabetical')",
    "call_order": "SELECT sum(self) FROM sides, flamegraph(a, 'call_order', 'samples')",
    "inverted": "SELECT sum(self) FROM sides, flamegraph(a, inverted => true)",
    "max_rows": "SELECT sum(self) FROM sides, flamegraph(a, max_rows => 1000)",
    "flamegraph_diff": "SELECT sum(self_b) FROM sides, flamegraph_diff(a, b)",
    "profile_top": "SELECT sum(self) FROM sides, profile_top(a)",
}


@dataclass
class Case:
    """A query at one of the two sizes."""

    nodes: int
    query: str
    samples: int

    def connect(self, bench: Workbench) -> Backend:
        """A new backend, so that both sizes pay for their memory, with its catalog read."""
        db = bench.connect(search_path=path(self.nodes))
        db.run(f"EXPLAIN {self.query}")
        return db

    def time_and_memory(self, bench: Workbench) -> tuple[float, int]:
        with self.connect(bench) as db:
            timed = db.time(self.query, runs=1)
            check(self.query, timed.answer[0][0], self.samples)
            return timed.seconds, db.peak()

    def instructions(self, bench: Workbench) -> int:
        idle, busy = self.connect(bench), self.connect(bench)
        check(self.query, busy.value(self.query), self.samples)
        return instructions_at_exit(bench, busy) - instructions_at_exit(bench, idle)


def instructions_at_exit(bench: Workbench, db: Backend) -> int:
    db.connection.close()
    while db.proc.exists():
        time.sleep(0.01)
    return int(bench.path(f"{db.proc.name}.count").read_text().split("summary:")[1])


def path(nodes: int) -> str:
    return f"nodes_{nodes}, public"


def write_files(bench: Workbench, nodes: int) -> dict[str, Path]:
    recording = Recording(nodes)
    files = {
        write.__name__: bench.file(f"{nodes}.{write.__name__}", write())
        for write in (
            recording.sentry, recording.envelope, recording.cpuprofile, recording.chrome_trace,
            recording.perf, recording.folded,
        )
    }
    for format, cast in (("pprof", ""), ("speedscope", "::text")):
        query = f"SELECT profile_to_{format}({READ_FILE.format(files['sentry'])}){cast}"
        files[format] = bench.file(f"{nodes}.{format}", bench.db.value(query))
    chunks = gzip.decompress(JFR.read_bytes()) * (nodes // NODES_A_CHUNK)
    return {**files, "jfr": bench.file(f"{nodes}.jfr", chunks)}


def create_sides(bench: Workbench, db: Backend, nodes: int) -> None:
    """Two profiles that have about nine nodes in ten in common."""
    a, b = (
        READ_FILE.format(bench.file(f"{side}.cpuprofile", Recording(nodes, 0, moved).cpuprofile()))
        for side, moved in (("a", 0), ("b", 0.01))
    )
    db.run(f"CREATE TABLE sides AS SELECT {a} AS a, {b} AS b")


def create_tables(bench: Workbench, nodes: int) -> None:
    bench.db.run(f"CREATE SCHEMA nodes_{nodes}")
    rows = (Recording(NODES_A_ROW, seed).sentry() for seed in range(nodes // NODES_A_ROW))
    bench.create(f"nodes_{nodes}.parts", rows)
    with bench.connect(search_path=path(nodes)) as db:
        db.run("CREATE TABLE stacks AS SELECT stack, weight FROM parts, profile_stacks(p)")
        create_sides(bench, db, nodes)
        db.run("VACUUM ANALYZE stacks, sides")


@cache
def cases(bench: Workbench) -> dict[str, list[Case]]:
    """The small and the large case of each reader, aggregate and layout."""
    found = defaultdict(list)
    chunk = bench.db.value("SELECT profile_total(profile_parse(%s::bytea))", JFR.read_bytes())
    for nodes in NODES:
        for format, file in write_files(bench, nodes).items():
            samples = chunk * (nodes // NODES_A_CHUNK) if format == "jfr" else nodes
            query = f"SELECT profile_total({READ_FILE.format(file)})"
            found[f"reading `{format}`"].append(Case(nodes, query, samples))
        create_tables(bench, nodes)
        for what, query in {**AGGREGATES, **LAYOUTS}.items():
            found[f"`{what}`"].append(Case(nodes, query, nodes))
    return found


def scaling(bench: Workbench) -> None:
    for what, pair in cases(bench).items():
        rounds = [[case.time_and_memory(bench) for case in pair] for _ in range(RUNS)]
        seconds, peaks = zip(*(min(runs) for runs in zip(*rounds)))
        slower, larger = seconds[1] / seconds[0], peaks[1] / peaks[0]
        bench.report.row({
            "Ten times the input": what,
            "Time": " to ".join(map(duration, seconds)), "Time ratio": times(slower),
            "Memory": " to ".join(map(size, peaks)), "Memory ratio": times(larger),
            f"At most {LIMIT}×": bench.report.verdict(
                f"scaling of {what}", max(slower, larger) <= LIMIT
            ),
        })


def instructions(bench: Workbench) -> None:
    """The same under valgrind, to tell more work from work that misses the CPU's caches."""
    pairs = cases(bench)
    bench.restart(
        "valgrind", "--quiet", "--tool=cachegrind", "--cache-sim=no",
        f"--cachegrind-out-file={bench.path('%p.count')}",
    )
    for what, pair in pairs.items():
        small, large = (case.instructions(bench) for case in pair)
        bench.report.row({
            "Ten times the input": what,
            "Million instructions": f"{figure(small / 1e6)} to {figure(large / 1e6)}",
            "Ratio": times(large / small),
            f"At most {LIMIT}×": bench.report.verdict(
                f"instructions of {what}", large / small <= LIMIT
            ),
        })
    bench.restart()


def large_diff(bench: Workbench) -> None:
    nodes = 1_000_000
    create_sides(bench, bench.db, nodes)
    timed = bench.db.time(
        """SELECT count(*), count(*) FILTER (WHERE total_a > 0), count(*) FILTER (WHERE total_b > 0)
           FROM sides, flamegraph_diff(a, b)"""
    )
    rows, *sides = timed.answer[0]
    check("nodes of each side, with the root", sides, [nodes + 1] * 2)
    bench.report.limit(
        f"`flamegraph_diff` of two profiles of a million nodes, all {rows:,} rows",
        duration(timed.seconds), "2 s", timed.seconds < 2,
    )
