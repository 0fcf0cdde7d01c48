"""The fixtures and hooks of all tests; their helpers are in support/.

Run the tests as `scripts/with-server /usr/bin/python3 -m pytest`.

PGHOST and its kin name the main server, and its programs and pgprofile are on PATH.
$THROWAWAY_LOG is its log file.
"""

import contextlib
import os
from pathlib import Path

import hypothesis
import pytest

from database import EXTENSION, connect, temporary_database
from throwaway import Server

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


def refuse_skip(report):
    """A user may lack an optional tool, but CI must run every test."""
    if report.skipped and os.environ.get("CI") == "true":
        file, line, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"{file}:{line}: with CI=true: {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    refuse_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    refuse_skip((yield).get_result())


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
            setup = EXTENSION if extension else ""
            name = cleanup.enter_context(temporary_database(options, setup))
            connection = connect(dbname=name)
            cleanup.callback(connection.close)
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
