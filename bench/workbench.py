"""What the parts of the benchmark share: options, server, report and the main tables."""

from argparse import Namespace
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from fleet import Fleet
from measure import Backend, Rows
from report import Report
from throwaway import Server

# Self and total samples of each function, by name and file.
Top = dict[object, tuple[int, int]]

PACK = 50

# Rows to a symbols value.
BATCH = 5000

# A plain row costs the same among any number of others, so this many stand for all.
PLAIN_ROWS = 10_000

SETTINGS = {
    "shared_buffers": "4GB",
    "max_wal_size": "16GB",
    "checkpoint_timeout": "1h",
    "autovacuum": "off",
    "max_parallel_workers_per_gather": 0,
    "jit": "off",
}

SQL = Path(__file__).parent / "sql"

READ_FILE = "profile_parse(pg_read_binary_file('{}'))"


def top_query(source: str, value: str = "p") -> str:
    return f"""SELECT name, file, self, total
               FROM profile_top((SELECT profile_merge({value}) FROM {source}))"""


def as_top(rows: Rows) -> Top:
    return {(name, file): (self, total) for name, file, self, total in rows}


def sql_file(name: str) -> str:
    return (SQL / f"{name}.sql").read_text()


def insert(db: Backend, table: str, documents: Iterable[str], values: str = "%s, %s") -> float:
    """Send a prepared INSERT for each, in one transaction; return the backend's time."""
    start = db.cpu()
    with db.connection.transaction(), db.connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {table} VALUES ({values})", enumerate(documents))
    return db.cpu() - start


class Workbench:
    def __init__(self, options: Namespace, server: Server, plain_rows: int = PLAIN_ROWS) -> None:
        self.options = options
        self.server = server
        self.rows: int = options.rows
        self.plain_rows = min(self.rows, plain_rows)
        self.compact_seconds: dict[str, float] = {}
        self.report = Report()
        self.db = self.connect()

    def connect(self, **settings: object) -> Backend:
        return Backend(self.server.dsn, **settings)

    def restart(self, *wrapper: str) -> None:
        """Start the server again, under this command if one is given."""
        self.db.connection.close()
        self.server.stop()
        self.server.wrapper = wrapper
        self.server.start()
        self.db = self.connect()

    def path(self, name: str) -> Path:
        """A place for a file that the server can read, and that goes with it."""
        return self.server.directory / name

    def file(self, name: str, data: str | bytes) -> Path:
        self.path(name).write_bytes(data.encode() if isinstance(data, str) else data)
        return self.path(name)

    def documents(self, count: int) -> Iterable[str]:
        return (row.document() for row in self.fleet.rows(count))

    def create(self, table: str, documents: Iterable[str], column: str = "p profile") -> float:
        """Create and fill a table (id, column); return the time of the inserts."""
        self.db.run(f"CREATE TABLE {table} (id int, {column})")
        seconds = insert(self.db, table, documents)
        self.db.run(f"VACUUM ANALYZE {table}")
        return seconds

    def compact(self, table: str, batch: int = BATCH, order: str = "plain.id") -> str:
        """Copy a table (id, p) to thin rows, as in docs/guide/symbols.md; return their view."""
        symbols, rows, view = (f"{table}_{part}" for part in ("symbols", "rows", "thin"))
        self.db.run(f"""
            CREATE TABLE {symbols} (id bigint PRIMARY KEY, s profile_symbols NOT NULL);
            CREATE TABLE {rows} (id int PRIMARY KEY, fresh profile, symbols_id bigint,
                                 thin profile_thin) WITH (toast_tuple_target = 8160);
            CREATE VIEW {view} AS
            SELECT r.id, coalesce(fresh, profile_expand(thin, s)) AS p
            FROM {rows} AS r LEFT JOIN {symbols} ON {symbols}.id = symbols_id""")
        self.compact_seconds[table] = self.db.time(f"""
            INSERT INTO {symbols}
            SELECT id / {batch}, profile_symbols_agg(p) FROM {table} GROUP BY 1;
            INSERT INTO {rows}
            SELECT plain.id, NULL, symbols.id, profile_shrink(p, s)
            FROM {table} AS plain JOIN {symbols} AS symbols ON symbols.id = plain.id / {batch}
            ORDER BY {order}""", runs=1).seconds
        self.db.run(f"VACUUM ANALYZE {symbols}, {rows}")
        return view

    def peak(self, query: str, *parameters: object, **settings: object) -> tuple[int, Rows]:
        """The memory that a query takes in a new backend, and its rows."""
        with self.connect(**settings) as db:
            rows = db.run(query, *parameters)
            return db.peak(), rows

    @cached_property
    def fleet(self) -> Fleet:
        return Fleet(self.options.fleet, self.options.growing)

    @cached_property
    def profiles(self) -> str:
        """The table of all rows, loaded when first named."""
        self.insert_seconds = self.create("profiles", self.documents(self.rows))
        return "profiles"

    @cached_property
    def plain(self) -> str:
        """The first plain_rows of them."""
        self.db.run(f"""CREATE TABLE plain AS SELECT * FROM {self.profiles}
                        WHERE id < {self.plain_rows}""")
        self.db.run("VACUUM ANALYZE plain")
        return "plain"

    @cached_property
    def thin(self) -> str:
        """A view of all rows, compacted."""
        return self.compact(self.profiles)
