"""A capture in a store, and what it cost to put it there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial

from capture import SpelledOut
from measure import Backend
from report import check
from workbench import Workbench

SERVICE = "service = 'shop' AND kind = 'cpu'"
HOSTS = 10
TIMES = 10


@dataclass
class Cost:
    seconds: float = 0
    wal: int = 0

    def add(self, db: Backend, work: Callable[[], object]) -> None:
        position = "SELECT pg_current_wal_insert_lsn() - '0/0'"
        wal, start = db.value(position), db.cpu()
        work()
        self.seconds += db.cpu() - start
        self.wal += int(db.value(position) - wal)


class CaptureStore:
    """The capture's profiles at even intervals from a midnight, the first half as release 1.0.

    Maintenance runs after each of `runs` equal shares of the inserts.
    """

    def __init__(
        self, bench: Workbench, name: str, capture: SpelledOut, days: int = 0, runs: int = 1
    ) -> None:
        self.db = db = bench.db
        self.name = name
        self.capture = capture
        self.count = len(capture.files)
        self.length = timedelta(days) or timedelta(hours=1) * self.count / capture.rows_an_hour
        today: datetime = db.value("SELECT date_trunc('day', now(), 'UTC')")
        self.start = today - timedelta(days or 1)
        self.end = self.start + self.length
        self.rows = f"{name}.profiles WHERE {SERVICE}"
        self.inserts, self.maintenance = Cost(), Cost()

        db.run("SELECT profile_create_store(%s)", name)
        for run in range(runs):
            share = range(self.count * run // runs, self.count * (run + 1) // runs)
            self.inserts.add(db, partial(self.insert, share))
            self.maintenance.add(db, partial(db.run, f"CALL profile_maintain('{name}')"))
        db.run(f"VACUUM ANALYZE {', '.join(self.tables())}")
        check("rows left fresh", db.value(f"SELECT count(*) FROM {name}.raw_fresh"), 0)
        check("the weight of all rows",
              db.value(f"SELECT sum(profile_total(p)) FROM {self.rows}"), capture.weight)

    def at(self, index: int) -> datetime:
        return self.start + self.length * index / self.count

    def insert(self, indexes: Sequence[int]) -> None:
        """A prepared INSERT of each pprof file, in one transaction."""
        def rows() -> Iterator[tuple[object, ...]]:
            for index in indexes:
                tags = f'{{"release": "1.{2 * index // self.count}", "host": "web{index % HOSTS}"}}'
                yield self.at(index), tags, self.capture.files[index].read_bytes()

        with self.db.connection.transaction(), self.db.connection.cursor() as cursor:
            cursor.executemany(
                f"""INSERT INTO {self.name}.profiles (service, kind, at, tags, p)
                    VALUES ('shop', 'cpu', %s, %s, profile_parse(%b))""", rows())

    def tables(self) -> list[str]:
        return [table for table, in self.db.run(
            """SELECT oid::regclass::text FROM pg_class
               WHERE relnamespace = %s::regnamespace AND relkind = 'r'""", self.name)]

    def bytes_on_disk(self) -> int:
        """With rollups, indexes and the free space in pages."""
        return sum(self.db.value("SELECT pg_total_relation_size(%s)", t) for t in self.tables())

    def bytes_of_values(self) -> int:
        """Of the thin rows and the symbols."""
        return int(self.db.value(f"""
            SELECT (SELECT sum(pg_column_size(thin)) FROM {self.name}.raw)
                   + (SELECT sum(pg_column_size(s)) FROM {self.name}.symbols)"""))

    def merged(self) -> str:
        return f"{self.name}.merged('shop', 'cpu')"

    def hottest(self) -> tuple[str, str]:
        """The name and file of the function with the most weight of its own."""
        [(name, file)] = self.db.run(f"""
            SELECT name, coalesce(file, module, '') FROM profile_top({self.merged()})
            ORDER BY self DESC, name LIMIT 1""")
        return name, file


@cache
def spelled_out(bench: Workbench, times: int = 1) -> SpelledOut:
    return SpelledOut(bench.options.capture, times)


@cache
def original(bench: Workbench) -> CaptureStore:
    return CaptureStore(bench, "capture", spelled_out(bench))


@cache
def tenfold(bench: Workbench) -> CaptureStore:
    """Ten times the capture, over a week, and maintained each day."""
    return CaptureStore(bench, "tenfold", spelled_out(bench, TIMES), days=7, runs=7)


@cache
def plain_table(bench: Workbench) -> str:
    """The capture in a table (id, p), whose ids count from 0."""
    bench.db.run("CREATE TABLE capture_plain (id int PRIMARY KEY, p profile)")
    with bench.db.connection.cursor() as cursor:
        cursor.executemany("INSERT INTO capture_plain VALUES (%s, profile_parse(%b))",
                           enumerate(file.read_bytes() for file in spelled_out(bench).files))
    bench.db.run("VACUUM ANALYZE capture_plain")
    return "capture_plain"
