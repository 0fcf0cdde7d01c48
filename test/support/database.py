"""Connections to the throwaway servers, and databases on the main one."""

import contextlib
import functools
import time
import uuid

import psycopg

from waiting import eventually

EXTENSION = "CREATE EXTENSION profile"
STORE = f"{EXTENSION}; SELECT profile_create_store('prod')"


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


def create_database(options="", setup=""):
    """The name of a new database on the main server, in which the statements of setup have run."""
    template = template_of(options, setup, time.gmtime().tm_yday) if setup else "template0"
    name = f"test_{uuid.uuid4().hex}"
    with connect() as main:
        main.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY {options}")
    return name


@functools.cache
def template_of(options, setup, day):
    """Copying a database is several times quicker than creating the extension and a store.

    Each day has its own template, since a new store has partitions for the current date.
    """
    name = create_database(options)
    with connect(dbname=name) as db:
        db.execute(setup)
    with connect() as main:
        end_sessions(main, name)
    return name


def end_sessions(main, name):
    """CREATE and DROP DATABASE would wait for them too, but look only every 100 ms."""
    eventually(lambda: not main.rows(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", name))


@contextlib.contextmanager
def temporary_database(options="", setup=""):
    """As create_database(), and dropped at the end of the block."""
    name = create_database(options, setup)
    with connect() as main:
        try:
            yield name
        finally:
            end_sessions(main, name)
            main.execute(f"DROP DATABASE {name} WITH (FORCE)")
