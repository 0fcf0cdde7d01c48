#!/usr/bin/env python3
"""Profile a program with Sentry's SDK, and keep the profiles in PostgreSQL.

Usage: sentry_transport.py [--continuous]

Needs sentry-sdk and psycopg.  Connects as psql does, to a database that has the extension,
and fills the table sentry_profiles.  Nothing goes to Sentry.  Afterwards, try:

    SELECT name, self FROM profile_top((SELECT profile_merge(p) FROM sentry_profiles)) LIMIT 5;
"""

# mypy: disable-error-code="import, misc"

import argparse
import time

import psycopg
import sentry_sdk
from psycopg import sql
from sentry_sdk.envelope import Envelope
from sentry_sdk.transport import Transport

# Names have their schema, since other roles may create objects on the search path.
FIND_EXTENSION = """
    SELECT extnamespace::pg_catalog.regnamespace::pg_catalog.text
    FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) 'profile'
"""

CREATE = sql.SQL("""
    CREATE TABLE IF NOT EXISTS sentry_profiles (release pg_catalog.text, p {ext}.profile NOT NULL)
""")

# An envelope without a profile, such as that of an error, parses as NULL.
INSERT = sql.SQL("""
    INSERT INTO sentry_profiles (release, p)
    SELECT pg_catalog.jsonb_extract_path_text({ext}.profile_meta(p), 'release'), p
    FROM {ext}.profile_parse(%s, 'envelope') AS p
    WHERE p IS NOT NULL
""")


class PostgresTransport(Transport):
    """Inserts in the calling thread.  A server would hand envelopes to a queue."""

    def __init__(self) -> None:
        super().__init__()
        self.connection = psycopg.connect(autocommit=True)
        found = self.connection.execute(FIND_EXTENSION).fetchone()
        if found is None:
            raise RuntimeError('the database does not have the extension "profile"')
        schema = sql.SQL(found[0])  # quoted by the server
        self.connection.execute(CREATE.format(ext=schema))
        self.insert = INSERT.format(ext=schema)

    def capture_envelope(self, envelope: Envelope) -> None:
        self.connection.execute(self.insert, [envelope.serialize()])


def count_primes(seconds: float) -> int:
    deadline = time.monotonic() + seconds
    primes = [2]
    candidate = 3
    while time.monotonic() < deadline:
        for prime in primes:
            if candidate % prime == 0:
                break
        else:
            primes.append(candidate)
        candidate += 2
    return len(primes)


def handle_request() -> None:
    with sentry_sdk.start_transaction(name="GET /primes") as transaction:
        print(f"trace {transaction.trace_id}: {count_primes(0.4)} primes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--continuous", action="store_true", help="profile the whole run, not each transaction"
    )
    continuous = parser.parse_args().continuous

    sentry_sdk.init(
        transport=PostgresTransport(),
        release="primes@1.0",
        traces_sample_rate=1.0,
        profiles_sample_rate=None if continuous else 1.0,
        profile_session_sample_rate=1.0 if continuous else None,
    )
    if continuous:
        sentry_sdk.profiler.start_profiler()
    sentry_sdk.capture_message("started")
    handle_request()
    handle_request()
    if continuous:
        sentry_sdk.profiler.stop_profiler()


if __name__ == "__main__":
    main()
