"""What all tests share.  Run them as `scripts/with-server /usr/bin/python3 -m pytest`.

Fixtures: db, new_database, new_server, corpus.  To import from conftest: ROOT, FIXTURES,
connect, require_tool, require_module, unavailable.  PGHOST and its kin name the main
server, and its programs and pgprofile are on PATH.  $THROWAWAY_LOG is its log file.
"""

import contextlib
import importlib
import os
import shutil
import uuid
from pathlib import Path

import hypothesis
import psycopg
import pytest

from throwaway import ROOT, Server

FIXTURES = ROOT / "test" / "fixtures"

# The same examples in every run; --hypothesis-profile=explore looks for new ones.
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
hypothesis.settings.register_profile("explore", derandomize=False, max_examples=2000)


def pytest_sessionstart():
    # Without this, libpq's defaults would lead the tests to a server that matters.
    if "THROWAWAY_BINDIR" not in os.environ:
        raise pytest.UsageError("run the tests under scripts/with-server")


class Connection(psycopg.Connection):
    """A psycopg connection with shorthands; parameters follow the query one by one."""

    def rows(self, query, *parameters):
        """All rows, as named tuples."""
        cursor = self.cursor(row_factory=psycopg.rows.namedtuple_row)
        return cursor.execute(query, parameters or None).fetchall()

    def value(self, query, *parameters):
        """The only column of the only row."""
        [(value,)] = self.execute(query, parameters or None).fetchall()
        return value


def connect(dsn="", **options):
    """An autocommit Connection, by default to the main server's database."""
    return Connection.connect(dsn, autocommit=True, client_encoding="UTF8", **options)


def unavailable(what):
    """Skip the test for a user who lacks something optional; CI must have it all."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed", allow_module_level=True)


def require_tool(name):
    """The path of an optional program, given by name or path."""
    return shutil.which(name) or unavailable(name)


def require_module(name):
    """An optional Python module."""
    try:
        return importlib.import_module(name)
    except ImportError:
        unavailable(f"the Python module {name}")


@pytest.fixture
def db():
    """A new connection to the database that all tests share: use TEMP tables."""
    with connect() as connection:
        yield connection


@pytest.fixture
def new_database(db):
    """new_database("ENCODING 'LATIN1'", extension=True): a connection to a fresh one.

    Its name is connection.info.dbname.  It is dropped after the test.
    """
    with contextlib.ExitStack() as cleanup:

        def create(options="", extension=True):
            name = f"test_{uuid.uuid4().hex}"
            db.execute(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
            cleanup.callback(db.execute, f"DROP DATABASE {name} WITH (FORCE)")
            connection = connect(dbname=name)
            cleanup.callback(connection.close)
            if extension:
                connection.execute("CREATE EXTENSION profile")
            return connection

        yield create


@pytest.fixture
def new_server():
    """new_server({"wal_level": "logical"}, tcp=..., wrapper=...): a further server.

    It is a running throwaway.Server, removed after the test; connect(server.dsn)
    reaches its database, which has the extension.  With create=False it has no data
    directory yet, for initdb() or run("pg_basebackup", ...) to make.  For another
    PostgreSQL, pass the bindir that throwaway.installation(pg_config) yields.
    """
    with contextlib.ExitStack() as cleanup:

        def start(settings=None, create=True, bindir=None, **options):
            bindir = bindir or Path(os.environ["THROWAWAY_BINDIR"])
            server = cleanup.enter_context(Server(bindir, settings, **options))
            if create:
                server.create()
            return server

        yield start


@pytest.fixture(scope="session")
def corpus():
    """The directory of real profiles that may lie beside the checkout."""
    directory = ROOT.parent / "shared" / "corpus"
    if not directory.is_dir():
        pytest.skip("there is no corpus in ../shared")
    return directory
