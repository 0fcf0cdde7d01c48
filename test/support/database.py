"""Connections to the throwaway servers, and databases on the main one."""

import contextlib
import uuid

import psycopg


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
