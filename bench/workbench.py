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

READ_FILE = "profile_parse(pg_read_binary_file('{}'))"


def top_query(source: str) -> str:
    return f"""SELECT name, file, self, total
               FROM profile_top((SELECT profile_merge(p) FROM {source}))"""


def as_top(rows: Rows) -> Top:
    return {(name, file): (self, total) for name, file, self, total in rows}


def sql_file(name: str) -> str:
    return (Path(__file__).parent / "sql" / f"{name}.sql").read_text()


def insert(db: Backend, table: str, documents: Iterable[str], value: str = "%s") -> float:
    """Send a prepared INSERT for each, in one transaction; return the backend's time."""
    start = db.cpu()
    with db.connection.transaction(), db.connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {table} VALUES (%s, {value})", enumerate(documents))
    return db.cpu() - start


class Workbench:
    def __init__(self, options: Namespace, server: Server) -> None:
        self.options = options
        self.server = server
        self.rows: int = options.rows
        self.fleet = Fleet(options.fleet, options.growing)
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

    def peak(self, query: str, *parameters: object, **settings: object) -> tuple[int, Rows]:
        """The memory that a query takes in a new backend, and its rows."""
        with self.connect(**settings) as db:
            rows = db.run(query, *parameters)
            return db.peak(), rows

    @cached_property
    def profiles(self) -> str:
        """The table of all rows, loaded when first named."""
        self.insert_seconds = self.create("profiles", self.documents(self.rows))
        return "profiles"

    @cached_property
    def packed(self) -> str:
        """The same, PACK to a row."""
        self.pack_seconds = self.db.time(
            f"""CREATE TABLE packed AS
                SELECT profile_concat(p) AS p FROM {self.profiles} GROUP BY id / {PACK}""",
            runs=1,
        ).seconds
        self.db.run("VACUUM ANALYZE packed")
        return "packed"
