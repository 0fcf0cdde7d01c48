"""Requests in fixtures/agents/, each with a trait of a real agent, and the figures they must give.

The java-* requests were recorded from Pyroscope's Java agent.  The others were built by hand.
"""

import pytest

from paths import FIXTURES
from pprof_files import field

pytest_plugins = ["serving"]

AGENTS = FIXTURES / "agents"
SECOND = 10**9


@pytest.fixture
def send(server):
    server.db.execute("DELETE FROM prod.profiles; DELETE FROM prod.requests")

    def send(pattern):
        replies = [server.send(file.read_bytes())
                   for file in sorted(AGENTS.glob(f"{pattern}.request"))]
        assert {reply.status for reply in replies} == {200}, [reply.text for reply in replies]
        return replies[0]

    return send


def figures(server):
    """The default metric of each service and kind: its mean if it is a level, else its sum."""
    return server.db.rows(
        """SELECT service, kind, unit,
                  CASE WHEN profile_is_snapshot(kind, name) THEN avg(total) ELSE sum(total) END
           FROM prod.profiles, profile_metrics(p) WHERE is_default
           GROUP BY service, kind, name, unit ORDER BY service, kind""")


@pytest.mark.parametrize("pattern, expected", {
    "rate-folded-a": [("rate", "cpu", "nanoseconds", SECOND)],
    "rate-folded-b": [("rate", "cpu", "nanoseconds", SECOND)],
    "rate-otlp": [("rateo", "cpu", "nanoseconds", 2 * SECOND)],
    "java-kind-*": [("jmixed", "cpu", "nanoseconds", 10_000_000),
                    ("jmixed", "heap", "bytes", 8 * 1_000_016)],
    # The JDK's own reader counts 9 samples of 10 ms, and these bytes and this wait.
    "java-alloc-lock": [("java-work", "cpu", "nanoseconds", 90_000_000),
                        ("java-work", "heap", "bytes", 259_522_560),
                        ("java-work", "mutex", "nanoseconds", 499_215_304)],
    "java-wall": [("jwall", "cpu", "nanoseconds", 116 * 10_000_000),
                  ("jwall", "wall", "nanoseconds", 4554 * 10_000_000)],
    "java-otlp": [("unknown_service", "cpu", "nanoseconds", 70_000_000)],
    "dotnet-combined-kind": [("dncomb", "cpu", "nanoseconds", 3 * SECOND),
                             ("dncomb", "heap", "bytes", 64)],
    "dotnet-cpu-default": [("dotnet-new", "cpu", "nanoseconds", SECOND)],
    "heap-objects-space": [("nodeheap", "heap", "bytes", 1_048_576)],
    "heap-objects-space-ingest": [("nodeheap2", "heap", "bytes", 1_048_576)],
    "alloy-java-live": [("alloy-java", "heap", "count", 1000)],
    "average-bytes-*": [("avg", "heap", "bytes", 1000)],
    "suffix-tlab": [("suf", "heap", "bytes", 4096)],
    "blank-strings-from": [("blank", "heap", "bytes", 4096)],
    "otlp-ebpf": [("ebpf-shop", "block", "nanoseconds", 11),
                  ("ebpf-shop", "cpu", "nanoseconds", SECOND),
                  ("ebpf-shop", "events", "count", 30)],
    "otlp-sample-service": [("cart", "cpu", "nanoseconds", 150_000_000),
                            ("pay", "cpu", "nanoseconds", 200_000_000)],
    "otlp-zlib": [],
    "push-json": [("j", "cpu", "nanoseconds", 1)],
}.items(), ids=lambda value: value if isinstance(value, str) else "")
def test_request_gives_the_right_figures(server, send, pattern, expected):
    send(pattern)
    assert figures(server) == expected


def test_environment_variable_is_stored_nowhere(server, send):
    assert b"process.environment_variable." in (AGENTS / "otlp-ebpf.request").read_bytes()
    send("otlp-ebpf")
    assert server.db.value(
        "SELECT bool_or(concat(tags, profile_meta(p)) ~ 'environment_variable') FROM prod.profiles"
    ) is False


def test_window_is_the_duration_of_folded_stacks(server, send):
    send("folded-until")
    assert server.db.value(
        "SELECT extract(epoch FROM duration) FROM prod.profiles, profile_info(p)") == 10


def test_bad_resource_is_reported_and_the_good_one_is_stored(server, send):
    before = server.metric("dropped_total")
    message = b'service "big": number of tags exceeds the limit of 128'
    assert send("otlp-one-bad-resource").body == field(1, field(1, 1) + field(2, message))
    assert figures(server) == [("good", "cpu", "nanoseconds", 100_000_000)]
    assert server.metric("dropped_total") == before + 1


def test_raw_heap_profiles_give_what_was_allocated_between_them(server, send):
    send("heap-cumulative")
    assert sum(row.totals["alloc_space"] for row in server.stored("cum")) == 200


@pytest.mark.parametrize("order", [1, -1])
def test_raw_mutex_profiles_add_up_to_the_last(server, service, order):
    for file in sorted(AGENTS.glob("go-mutex/*"))[::order]:
        assert server.ingest(service, file.read_bytes()).status == 200
    rows = server.stored(service)
    assert [row.kind for row in rows] == ["mutex"] * 4
    assert sum(row.totals["delay"] for row in rows) == 101_483_530_848
