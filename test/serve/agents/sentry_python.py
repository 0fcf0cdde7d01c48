"""Two requests under Sentry's continuous profiler.  Prints their trace ids."""

import sys
import time

import brotli  # noqa: F401 (the SDK compresses with it where it can)
import sentry_sdk


def spin(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def hot_checkout():
    spin(1)


def hot_search():
    spin(0.5)


sentry_sdk.init(dsn=sys.argv[1], release="1.0", traces_sample_rate=1.0, shutdown_timeout=60,
                profile_session_sample_rate=1.0)
sentry_sdk.profiler.start_profiler()
for name, handler in ("POST /checkout", hot_checkout), ("GET /search", hot_search):
    with sentry_sdk.start_transaction(name=name) as transaction:
        handler()
    print(transaction.trace_id)
sentry_sdk.profiler.stop_profiler()
