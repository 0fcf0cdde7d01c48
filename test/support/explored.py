"""A store with known contents behind a server, for test_explorer*.py.

PYTEST_DONT_REWRITE: they import this before they name it as a plugin.
"""

import json
import random
from datetime import datetime, timedelta, timezone

import pytest

from pprof_files import Pprof

# Yesterday's noon, so that no test meets the end of a day.
START = datetime.now(timezone.utc).replace(hour=12, minute=0, second=0, microsecond=0)
START -= timedelta(days=1)
MARKUP = "<img src=x onerror=\"console.error('ran')\">&amp; '); --\\ {ext} $1"
TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


def minute(number):
    return START + timedelta(minutes=number)


def recording(counts, start, **more):
    """Sentry's, of 10 ms a sample.  A stack is "root:line leaf:line", in the file shop.py."""
    stacks = [stack.split() for stack in counts]
    frames = sorted({frame for stack in stacks for frame in stack})
    order = [i for i, count in enumerate(counts.values()) for _ in range(count)]
    return json.dumps({"version": "1", "timestamp": start.isoformat(), **more, "profile": {
        "frames": [
            {"function": name, "lineno": int(line), "filename": "shop.py",
             "in_app": name != "regex"}
            for name, line in (frame.split(":") for frame in frames)
        ],
        "stacks": [[frames.index(frame) for frame in reversed(stack)] for stack in stacks],
        "samples": [
            {"stack_id": stack, "thread_id": "1", "elapsed_since_start_ns": i * 10**7}
            for i, stack in enumerate(order)
        ],
    }})


def add(db, service, at, data, tags=None, kind=None):
    data = data.encode() if isinstance(data, str) else data
    db.execute(
        """INSERT INTO prod.profiles (service, at, kind, tags, p)
           VALUES (%s, %s, %s, %s, profile_parse(%s::bytea))""",
        (service, at, kind, json.dumps(tags or {}), data),
    )


def add_shop(db):
    """An hour of minutes.  From the fortieth on, line 45 of validate takes 400 ms more."""
    pick = random.Random(1).randint
    for number in range(60):
        counts = {
            "main:1 checkout:20 validate:42": 10,
            "main:1 checkout:20 validate:45 regex:1": 5 if number < 40 else 45,
            "main:1 checkout:21 sign:60": pick(20, 25),
            "main:2 search:80": pick(40, 50),
        }
        data = recording(counts, minute(number), event_id=f"e{number}")
        add(db, "shop", minute(number), data, {"host": f"web{number % 2}"})

    # The first 100 ms of a profile are validate's own.
    db.execute(
        """INSERT INTO prod.spans (service, trace_id, span_id, name, at, duration, profiler_id)
           VALUES ('shop', %s, 's', 'POST /pay', %s, '100 ms', 'e7')""", (TRACE, minute(7)))


def add_requests(db, service, count, start=START):
    """A profile in which so many spans of "GET /" have one sample of serve each."""
    add(db, service, start, recording({"serve:1": 2 * count}, start, event_id="requests"))
    db.execute(
        """INSERT INTO prod.spans (service, trace_id, span_id, name, at, duration, profiler_id)
           SELECT %s, md5(%s || n), 's', 'GET /', %s + n * interval '20 ms', '10 ms', 'requests'
           FROM generate_series(0, %s - 1) AS n""", (service, service, start, count))


def waiting(server):
    """How many of the explorer's queries wait for a lock."""
    return server.db.value(
        """SELECT count(*) FROM pg_stat_activity
           WHERE datname = current_database() AND wait_event_type = 'Lock'
             AND query LIKE '%json_agg(answer)%'""")


@pytest.fixture(scope="module")
def explored(server):
    db = server.db
    add_shop(db)
    for number in range(4):
        size = 2_000_000 if number < 2 else 3_000_000
        heap = Pprof("inuse_space/bytes").named("cache").sample([1], [size])
        add(db, "heap", minute(number), bytes(heap))
        add(db, "rust", minute(number), f"main;app::run::h{number:016x};work 5\nmain;idle 5")
        frames = [{"function": MARKUP, "filename": MARKUP}]
        hostile = {"frames": frames, "stacks": [[0]], "samples": [
            {"stack_id": 0, "thread_id": MARKUP, "elapsed_since_start_ns": 0}]}
        add(db, MARKUP, minute(number), json.dumps(hostile), {MARKUP: MARKUP}, kind=MARKUP)
    db.execute("CALL profile_maintain('prod')")
    return server
