"""statement_timeout stops each kind of long operation.

Each statement would take seconds.  The bound is on the backend's CPU time, which other
work on the machine does not stretch.
"""

import gzip
import os
from pathlib import Path

import psycopg
import pytest

import jfr_files
from pprof_files import Pprof, field
from stored_files import comb

TIMEOUT_SECONDS = 0.2
GRACE_SECONDS = 0.6


def cpu_seconds(db):
    fields = Path(f"/proc/{db.info.backend_pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def assert_stops(db, query, *parameters):
    db.execute(f"SET jit = off; SET statement_timeout = '{TIMEOUT_SECONDS}s'")
    before = cpu_seconds(db)
    with pytest.raises(psycopg.errors.QueryCanceled, match="statement timeout"):
        db.execute(query, parameters or None)
    assert cpu_seconds(db) - before < TIMEOUT_SECONDS + GRACE_SECONDS


def repeated(head, body, tail=b"", megabytes=60):
    """A gzipped file, which reaches the reader well before the timeout."""
    return (gzip.compress(head) + gzip.compress(body * (10**6 // len(body))) * megabytes
            + gzip.compress(tail))


def jfr():
    chunk = jfr_files.everything()
    chunk.events *= 1000
    return repeated(b"", bytes(chunk))


def sentry(head=b""):
    return repeated(head + b'{"frames":[{}],"stacks":[[0]],"samples":[],"x":[', b"{},", b"0]}")


FILES = {
    "gzip": lambda: repeated(b"", b"\n", megabytes=500),
    "sentry": sentry,
    "envelope": lambda: sentry(b'{}\n{"type":"profile"}\n'),
    "cpuprofile": lambda: repeated(b'{"nodes":[{"id":1}],"samples":[', b"1,", b"1]}", 90),
    "chrome_trace": lambda: repeated(b"[", b"{},", megabytes=120),
    "perf": lambda: repeated(b"", b"app 1 1.0: 1 cycles:\n\t1 f (app)\n\n"),
    "folded": lambda: repeated(b"", b"a 1\n", megabytes=100),
    "pprof": lambda: repeated(bytes(Pprof().named("f")), field(2, field(1, 1) + field(2, 1))),
    "speedscope": lambda: repeated(
        b'{"shared":{"frames":[{"name":"f"}]},"profiles":[{"type":"sampled","unit":"none",'
        b'"samples":[', b"[0],", b'[0]],"weights":[]}]}', 100),
    "jfr": jfr,
}


@pytest.mark.parametrize("make", FILES.values(), ids=FILES)
def test_readers(db, make):
    assert_stops(db, "SELECT profile_parse(%s::bytea)", make())


def test_receiving_and_decoding(db):
    assert_stops(db, "SELECT %s::profile IS NULL", comb(3, 1, rounds=20000000))


# Most of these values decode at once, so that the timeout finds the function at its own work.
DEEP = comb(16000, 3000)
LONG = comb(3, 1000, rounds=20)


@pytest.mark.parametrize("call, value", [
    ("profile_to_json(p)", comb(16000, 10000)),
    ("profile_to_jsonb(p)", comb(10000, 1000)),
    ("profile_to_speedscope(p)", DEEP),
    ("profile_to_pprof(p)", comb(100, 400000)),
    ("flamegraph(p, group_by => 'line', inverted => true)", DEEP),
    ("flamegraph_svg(p, group_by => 'line', inverted => true)", DEEP),
    ("flamegraph_diff(p, p, group_by => 'line', inverted => true)", DEEP),
    ("profile_samples(p)", comb(16000, 1000, rounds=10)),
    (r"profile_rename(p, '(f*)*(f*)\1\2x|f', '')", comb(3, 1, name=b"f" * 60000)),
], ids=lambda parameter: parameter if isinstance(parameter, str) else "")
def test_functions(db, call, value):
    db.execute("CREATE TEMP TABLE t AS SELECT %s::profile AS p", [value])
    assert_stops(db, f"SELECT count(result) FROM (SELECT {call} FROM t) AS results (result)")


@pytest.mark.parametrize("call, rows", [
    ("profile_merge(p)", 100000),
    ("flamegraph_diff_agg(p, true)", 100000),
    ("profile_regressions(p, true)", 100000),
    ("profile_agg(array_fill('f'::text, '{16000}'))", 100000),
    # Its steps only collect; the work is the final function's.
    ("profile_concat(p)", 2000),
])
def test_aggregates(db, call, rows):
    db.execute("CREATE TEMP TABLE t AS SELECT %s::profile AS p", [LONG])
    assert_stops(db, f"SELECT {call} IS NULL FROM t, generate_series(1, {rows})")
