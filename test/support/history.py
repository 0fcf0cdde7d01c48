"""Released versions, taken from the project's history and built for the tests' PostgreSQL."""

import contextlib
import os

import pytest

from throwaway import NoHistory, Server, release_installation, release_source


def source_of(release):
    """The directory of a release's files.  Without the history, the test is skipped."""
    try:
        return release_source(release)
    except NoHistory as reason:
        pytest.skip(str(reason))


@contextlib.contextmanager
def server_of(release):
    """A running Server with that release's extension, and its pgprofile in bindir."""
    source_of(release)
    with release_installation(os.environ["PG_CONFIG"], release) as bindir, Server(bindir) as server:
        server.create()
        yield server
