"""The writes that released.py compares.  Each leaves the database as it found it.

Each returns the backend's time, and an answer that shows what it has written.
"""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

from measure import Rows, Timed, best, cpu_when_idle, on_next_core
from serving import ENVELOPE, busiest_backend, envelopes, over_http, serving
from store import START, fleet_store
from storing import INSERT_ROWS
from workbench import Workbench, insert, top_query

SERVICES = 100
HOURS = 150
REQUESTS = 500
CONNECTIONS = 20

ROLLED_UP = """SELECT period, sum(profiles), profile_hash(profile_merge(p)) FROM fleet.rollups
               GROUP BY ROLLUP (period)"""
TOTALS = "SELECT service, name, file, sum(total) FROM small.hot_functions GROUP BY 1, 2, 3"


@contextmanager
def small_store(bench: Workbench) -> Iterator[None]:
    bench.db.run("SELECT profile_create_store('small')")
    yield
    bench.db.run("DROP SCHEMA small CASCADE")


@cache
def documents(bench: Workbench) -> list[str]:
    return list(bench.documents(INSERT_ROWS))


def inserting(bench: Workbench, table: str, columns: str, values: str) -> Timed[Rows]:
    with small_store(bench), on_next_core(bench.db.pid):
        bench.db.run("CREATE TABLE small.plain (id int, p profile)")
        seconds = insert(bench.db, f"{table} ({columns})", documents(bench), values)
        return Timed(seconds, bench.db.run(top_query(table)))


@cache
def gzipped_envelopes(bench: Workbench) -> list[bytes]:
    return list(itertools.islice(envelopes(bench), CONNECTIONS + REQUESTS))


@cache
def pprof_files(bench: Workbench) -> list[bytes]:
    return [file for (file,) in bench.db.run(f"""
        SELECT profile_to_pprof(profile_merge(p)) FROM {bench.profiles}
        WHERE id < {CONNECTIONS + REQUESTS} GROUP BY id ORDER BY id""")]


def receiving(
    bench: Workbench, path: bytes, make_bodies: Callable[[Workbench], list[bytes]]
) -> Timed[Rows]:
    """The first requests are not timed, since they have their statements planned."""
    db, bodies = bench.db, make_bodies(bench)
    options = "-j1", "--maintain-interval=0"
    with small_store(bench):
        with serving(bench, "small", CONNECTIONS, *options) as (_, clients):
            over_http(clients, bodies[:CONNECTIONS], path)
            pid = busiest_backend(bench)
            seconds = best(partial(over_http, clients, bodies[CONNECTIONS:], path),
                           partial(cpu_when_idle, pid), runs=1, pid=pid).seconds
        # The release does not store samples as time, so only the functions are compared.
        return Timed(seconds, db.run(f"""
            SELECT name, file, (SELECT count(*) FROM small.profiles),
                   (SELECT count(*) FROM small.spans)
            FROM ({top_query("small.profiles")}) AS top"""))


def maintaining(bench: Workbench, rows: int, service: str, step: str) -> Timed[Rows]:
    db = bench.db
    with small_store(bench):
        db.run(f"""INSERT INTO small.profiles (service, kind, at, p)
                   SELECT {service}, 'cpu', {START} + id * interval '{step}', p
                   FROM {bench.profiles} WHERE id < {rows}""")
        return Timed(db.time("CALL profile_maintain('small')", runs=1).seconds, db.run(TOTALS))


def deleting(bench: Workbench, condition: str) -> Timed[Rows]:
    """The answer is what the rollups then hold."""
    view = fleet_store(bench).view
    with bench.db.connection.transaction(force_rollback=True):
        seconds = bench.db.time(f"DELETE FROM {view} WHERE {condition}", runs=1).seconds
        return Timed(seconds, bench.db.run(ROLLED_UP))


WRITES: dict[str, Callable[[Workbench], Timed[Rows]]] = {
    "`INSERT` of Sentry JSON": partial(
        inserting, table="small.plain", columns="id, p", values="%s, %s"),
    "`INSERT` of Sentry JSON into a store": partial(
        inserting, table="small.profiles", columns="id, service, p", values="%s, 'shop', %s"),
    "PostgreSQL's share of an envelope that the server stores": partial(
        receiving, path=ENVELOPE, make_bodies=gzipped_envelopes),
    "PostgreSQL's share of a small pprof file that the server stores": partial(
        receiving, path=b"/ingest?name=shop", make_bodies=pprof_files),
    f"Maintaining {SERVICES} services of four rows each": partial(
        maintaining, rows=4 * SERVICES, service=f"id % {SERVICES}", step="2 min"),
    f"Maintaining {HOURS} hours of one row each": partial(
        maintaining, rows=HOURS, service="'shop'", step="1 hour"),
    "`DELETE` of a tenth of a store": partial(deleting, condition="id % 10 = 0"),
    "`DELETE` of a whole service": partial(deleting, condition="service = 'shop'"),
}
