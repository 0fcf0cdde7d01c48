"""DuckDB and ClickHouse at their best on a capture, each on one thread.

They get samples summed by stack, and each stack's functions listed in advance, in the orders that
their queries read fastest.  Each question has several queries, of which the fastest counts.
"""

import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from capture import SpelledOut, cached
from measure import Timed, on_next_core
from report import check_same
from throwaway import ROOT, Failure, run
from workbench import SQL, Top, sql_file

RIVALS = Path(__file__).parent / "rivals"
ENGINES = {"DuckDB": "duckdb", "ClickHouse": "clickhouse"}

# The codec and the least bytes in a block: ClickHouse's defaults for zstd, and its smallest.
COMPRESSIONS = {"default": ("ZSTD(1)", 2**16), "smallest": ("ZSTD(19)", 2**23)}


def install(directory: Path) -> None:
    shutil.copytree(RIVALS, directory, dirs_exist_ok=True)
    run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", cwd=directory)


def statements(file: str, **values: object) -> list[str]:
    """Those of a file in bench/sql/, with its {names} filled in."""
    return [text for text in sql_file(file).format(**values).split(";\n") if text.strip()]


class Engine:
    """A process of rivals/engine.js."""

    def __init__(self, name: str, database: Path) -> None:
        self.name = name
        self.key = ENGINES[name]
        installed = cached(ROOT / "build" / "rivals", sorted(RIVALS.iterdir()), install)
        self.process = subprocess.Popen(
            ["node", installed / "engine.js", self.key, database],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def run(self, statement: str) -> Timed[list[list[Any]]]:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(statement), file=self.process.stdin, flush=True)
        if not (line := self.process.stdout.readline()):
            raise Failure(f"{self.name} failed on {statement}")
        reply = json.loads(line)
        return Timed(reply["seconds"], reply["rows"])

    def value(self, query: str) -> Any:
        return self.run(query).answer[0][0]


class Question:
    """The fastest of an engine's queries in a file, whose rows are a key, self and total."""

    def __init__(self, engine: Engine, topic: str, unit: int, **values: object) -> None:
        self.engine = engine
        self.unit = unit
        queries = statements(f"{engine.key}_{topic}", **values)
        tried = [(self.time(query), query) for query in queries * 2]
        best, self.query = min(tried, key=lambda pair: pair[0].seconds)
        for timing, _ in tried:
            check_same(f"another query of {engine.name}", best.answer, timing.answer)

    def time(self, query: str) -> Timed[Top]:
        with on_next_core(self.engine.process.pid):
            timing = self.engine.run(query)
        return Timed(timing.seconds, {
            tuple(key): (int(own) * self.unit, int(total) * self.unit)
            for *key, own, total in timing.answer
        })

    def __call__(self) -> Timed[Top]:
        return self.time(self.query)


def loading(key: str, capture: SpelledOut) -> list[str]:
    """The statements that load a capture into an engine."""
    types = {
        f"{name}_type": next(f"UInt{bits}" for bits in (8, 16, 32, 64) if largest < 2**bits)
        for name, largest in capture.largest.items()
    }
    found = statements(
        f"{key}_tables", directory=capture.directory, rows_an_hour=capture.rows_an_hour, **types)
    if key == "clickhouse":
        for variant, (zstd, block) in COMPRESSIONS.items():
            settings = (f"min_bytes_for_wide_part = 0, min_compress_block_size = {block}, "
                        f"max_compress_block_size = {max(block, 2**20)}")
            found += statements(
                "clickhouse_sizes", variant=variant, zstd=zstd, settings=settings, **types)
    return found


@contextmanager
def loaded(capture: SpelledOut) -> Iterator[list[Engine]]:
    """Both engines, with the capture's tables.  Their databases are kept beside its files."""
    def engine(name: str) -> Engine:
        key = ENGINES[name]

        def load(directory: Path) -> None:
            with Engine(name, directory / "database") as new:
                for statement in loading(key, capture):
                    new.run(statement)

        inputs = [Path(__file__), RIVALS / "package.json", *sorted(SQL.glob(f"{key}_*.sql"))]
        return Engine(name, cached(capture.directory / key, inputs, load) / "database")

    with ExitStack() as stack:
        duckdb, clickhouse = (stack.enter_context(engine(name)) for name in ENGINES)
        # It then sums by stack in an array, not in a hash table.
        duckdb.run("SET perfect_ht_threshold = 24")
        yield [duckdb, clickhouse]


def bytes_in_clickhouse(clickhouse: Engine, variant: str) -> int:
    """The compressed columns of frames, stacks and weights, each in its smallest table."""
    return int(clickhouse.value(f"""
        SELECT sum(bytes) FROM (
            SELECT min(bytes) AS bytes FROM (
                SELECT table, sum(data_compressed_bytes) AS bytes FROM system.parts
                WHERE active AND startsWith(table, '{variant}_') GROUP BY table)
            GROUP BY splitByChar('_', table)[2])"""))
