"""A cancel, and so statement_timeout, stops each kind of long operation.

Each case is one call that would take long.  It is cancelled once it is under way, and must
stop soon, and at a check in our library: the server's own check after the call would give
the same error.  Times are the backend's CPU time, which other work does not stretch.
"""

import base64
import gzip
import os
import re
import time
from pathlib import Path

import psycopg
import pytest

import jfr_files
from pprof_files import Pprof, field
from stored_files import comb

UNDER_WAY_SECONDS = 0.1
GRACE_SECONDS = 0.3

# The argument is in memory before the notice, so that all later work is the query's.
# The sleep takes a cancel that comes too late.
RUNNER = """
    CREATE OR REPLACE FUNCTION pg_temp.run(argument {type}) RETURNS void AS $$ BEGIN
      RAISE NOTICE 'starting';
      PERFORM {query};
      PERFORM pg_sleep(60);
    END $$ LANGUAGE plpgsql"""


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cancel_under_way(db, query, argument, type):
    """Cancel the query, which must stop soon; return the stack frame that noticed."""
    pid, log = db.info.backend_pid, Path(os.environ["THROWAWAY_LOG"])
    logged = log.stat().st_size
    cancelled_at = []

    def cancel(notice):
        if notice.message_primary == "starting":
            under_way, deadline = cpu_seconds(pid) + UNDER_WAY_SECONDS, time.monotonic() + 20
            while cpu_seconds(pid) < under_way and time.monotonic() < deadline:
                time.sleep(0.002)
            db.cancel()
            cancelled_at.append(cpu_seconds(pid))

    db.execute("SET jit = off; SET backtrace_functions = 'ProcessInterrupts'")
    db.execute(RUNNER.format(type=type, query=query))
    db.add_notice_handler(cancel)
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.execute("SELECT pg_temp.run(%s)", [argument])
    db.remove_notice_handler(cancel)
    assert cpu_seconds(pid) - cancelled_at[0] < GRACE_SECONDS

    # The first frame is that of ProcessInterrupts().
    entries = log.read_bytes()[logged:].decode(errors="replace")
    return re.search(rf"\[{pid}\] BACKTRACE: *\n.*\n(.*)", entries)[1]


def assert_stops(db, query, argument, type="profile"):
    # Now and then a cancel arrives after one call's last check and before the next call.
    frames = []
    for _ in range(3):
        frames.append(cancel_under_way(db, query, argument, type))
        if "/profile.so(" in frames[-1]:
            return
    pytest.fail(f"only the server noticed the cancel, in {frames}")


def repeated(head, body, tail=b"", megabytes=60):
    """A file that is not compressed, so that the cancel finds its reader at work."""
    return head + body * (megabytes * 10**6 // len(body)) + tail


def jfr():
    chunk = jfr_files.everything()
    chunk.events *= 1000
    return repeated(b"", bytes(chunk))


def sentry(head=b""):
    return repeated(head + b'{"frames":[{}],"stacks":[[0]],"samples":[],"x":[', b"{},", b"0]}")


FILES = {
    "gzip": lambda: gzip.compress(b"\n" * 10**6) * 500,
    "sentry": sentry,
    "envelope": lambda: sentry(b'{}\n{"type":"profile"}\n'),
    "cpuprofile": lambda: repeated(b'{"nodes":[{"id":1}],"samples":[', b"1,", b"1]}"),
    "chrome_trace": lambda: repeated(b'[{"ph":"i"},', b"{},"),
    "perf": lambda: repeated(b"", b"app 1 1.0: 1 cycles:\n\t1 f (app)\n\n"),
    "folded": lambda: repeated(b"", b"a 1\n"),
    "pprof": lambda: repeated(bytes(Pprof().named("f")), field(2, field(1, 1) + field(2, 1))),
    "speedscope": lambda: repeated(
        b'{"shared":{"frames":[{"name":"f"}]},"profiles":[{"type":"sampled","unit":"none",'
        b'"samples":[', b"[0],", b'[0]],"weights":[]}]}'),
    "jfr": jfr,
}


@pytest.mark.parametrize("make", FILES.values(), ids=FILES)
def test_readers(db, make):
    db.execute("SET profile.assumed_file_size = '4MB'")
    assert_stops(db, "profile_parse(argument)", make(), "bytea")


def test_receiving_and_decoding(db):
    text = '{"$stored":"%s"}' % base64.b64encode(comb(3, 1, rounds=20000000)).decode()
    assert_stops(db, "argument::profile", text, "text")


# These values decode at once, so that the cancel finds the function at its own work.
DEEP = comb(16000, 3000)


@pytest.mark.parametrize("call, value", [
    ("profile_to_json(p)", comb(16000, 10000)),
    ("profile_to_jsonb(p)", comb(10000, 1000)),
    ("profile_to_speedscope(p)", DEEP),
    ("profile_to_pprof(p)", DEEP),
    ("flamegraph(p, group_by => 'line', inverted => true)", DEEP),
    ("flamegraph_diff(p, p, group_by => 'line', inverted => true)", DEEP),
    # In a select list, the server itself would check between any two rows.
    ("(SELECT count(*) FROM profile_samples(p))", comb(16000, 1000, rounds=10)),
], ids=lambda parameter: parameter if isinstance(parameter, str) else "")
def test_functions(db, call, value):
    assert_stops(db, f"{call} FROM (SELECT argument) AS t (p)", value)


def test_a_regular_expression(db):
    """Here the check is the server's, in its matcher.  We must not hold it off."""
    call = r"profile_rename(argument, '(f*)*(f*)\1\2x|f', '')"
    assert "pg_sleep" not in cancel_under_way(db, call, comb(3, 1, name=b"f" * 60000), "profile")


# A step on this takes far longer than the executor does between two rows.
WIDE = comb(3, 20000)


@pytest.mark.parametrize("call, rows", [
    ("profile_merge(p)", 100000),
    ("flamegraph_diff_agg(p, true)", 100000),
    ("profile_regressions(p, true)", 100000),
    # A step is short, and checks only where it adds to the tree, so each stack is new.
    ("profile_agg(n::text || array_fill('f'::text, '{15000}'))", 100000),
    # Its steps only collect; the work is the final function's.
    ("profile_concat(p)", 1000),
])
def test_aggregates(db, call, rows):
    query = f"{call} FROM (SELECT argument) AS t (p), generate_series(1, {rows}) AS n"
    assert_stops(db, query, WIDE)
