"""What all tests share.  Run them as `scripts/with-server /usr/bin/python3 -m pytest`.

PGHOST and its kin name the main server, and its programs and pgprofile are on PATH.
$THROWAWAY_LOG is its log file.
"""

import contextlib
import importlib
import os
import shutil
import time
import uuid
from pathlib import Path

import hypothesis
import psycopg
import pytest

from throwaway import ROOT, NoHistory, Server, release_source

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


def eventually(condition):
    """Wait until the function gives something true, and return that."""
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


@contextlib.contextmanager
def temporary_database(options=""):
    """The name of an empty database on the main server."""
    name = f"test_{uuid.uuid4().hex}"
    with connect() as main:
        main.execute(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        try:
            yield name
        finally:
            main.execute(f"DROP DATABASE {name} WITH (FORCE)")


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


@pytest.fixture(scope="session", autouse=True)
def main_server():
    """Under pytest-xdist each process has its own, so that tests never run side by side on one."""
    if os.environ.get("PYTEST_XDIST_WORKER", "gw0") == "gw0":
        yield
        return
    with Server(Path(os.environ["THROWAWAY_BINDIR"])) as server:
        # That is where with-server looks for crashes.
        server.log = Path(os.environ["THROWAWAY_LOG"])
        server.create()
        os.environ["PGHOST"] = str(server.directory)
        yield


@pytest.fixture
def db():
    """A new connection to the database that all tests share: use TEMP tables."""
    with connect() as connection:
        yield connection


@pytest.fixture
def new_database():
    """new_database("ENCODING 'LATIN1'", extension=True): a connection to a fresh one.

    Its name is connection.info.dbname.  It is dropped after the test.
    """
    with contextlib.ExitStack() as cleanup:

        def create(options="", extension=True):
            name = cleanup.enter_context(temporary_database(options))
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


@pytest.fixture(scope="session")
def source_1_0():
    """The directory of version 1.0's files, from the project's history."""
    try:
        return release_source("1.0")
    except NoHistory as reason:
        pytest.skip(str(reason))
