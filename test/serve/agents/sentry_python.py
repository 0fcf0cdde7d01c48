"""Two requests under Sentry's continuous profiler.  Prints their trace ids.

It also reports an error with an attachment, and a log.
"""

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
                profile_session_sample_rate=1.0, enable_logs=True)
sentry_sdk.profiler.start_profiler()
sentry_sdk.logger.info("a log")
with sentry_sdk.new_scope() as scope:
    scope.add_attachment(bytes=b"\xff\n\0", filename="dump")
    sentry_sdk.capture_exception(ValueError("an error"))
for name, handler in ("POST /checkout", hot_checkout), ("GET /search", hot_search):
    with sentry_sdk.start_transaction(name=name) as transaction:
        handler()
    print(transaction.trace_id)
sentry_sdk.profiler.stop_profiler()
