"""The setting profile.max_input_size."""

import base64
import gzip
import json

import psycopg
import pytest

from database import connect
from otlp_files import Otlp
from pprof_files import Pprof

LOWER = "SET profile.max_input_size = '1MB'"


def sentry(samples, **more):
    return json.dumps({**more, "profile": {
        "frames": [{"function": "f"}], "stacks": [[0]],
        "samples": [{"stack_id": 0, "thread_id": 1, "timestamp": i} for i in range(samples)]}})


LARGE = sentry(30000)


def refused(what):
    return pytest.raises(psycopg.errors.ProgramLimitExceeded, match=f"(?s){what}.*max_input_size")


@pytest.mark.parametrize("call", [
    "profile_in(%s::text)", "profile_in(%s::json)", "%s::jsonb::profile", "profile_parse(%s::text)",
    "profile_parse_all(convert_to(%s, 'UTF8'))"])
def test_it_lowers_the_limits_of_reading_a_file(db, call):
    db.execute(LOWER)
    with refused("size in bytes of the input exceeds the limit of 1048576"):
        db.execute(f"SELECT {call}", [LARGE])
    db.execute(f"SELECT {call}", [sentry(1000)])
    db.execute("RESET profile.max_input_size")
    db.execute(f"SELECT {call}", [LARGE])


def test_values_still_open_and_restore_even_after_a_refusal(db):
    db.execute("CREATE TEMP TABLE t AS SELECT profile_in(%s::text) AS p", [LARGE])
    stored = db.value("SELECT profile_send(p) FROM t")
    in_base64 = json.dumps({"$stored": base64.b64encode(stored).decode()})
    db.execute(LOWER)
    with refused("size in bytes of the input"):
        db.execute("SELECT profile_parse(%s)", [gzip.compress(LARGE.encode())])
    with refused("base64"):
        db.execute("SELECT profile_in(%s::text)", [in_base64])
    for kind in "text", "binary":
        with db.cursor().copy(f"COPY (SELECT p FROM t LIMIT 1) TO STDOUT (FORMAT {kind})") as out:
            dump = b"".join(out)
        with db.cursor().copy(f"COPY t FROM STDIN (FORMAT {kind})") as into:
            into.write(dump)
    db.execute("INSERT INTO t VALUES (%s::text::profile)", [in_base64])
    assert db.rows("""SELECT count(DISTINCT profile_hash(p)), profile_total(profile_concat(p)),
                             min(length(profile_to_json(p)::text)) > 2 ^ 20 AS exports
                      FROM t""") == [(1, 120000, True)]


def test_any_role_may_set_it_before_the_library_is_loaded():
    with connect(options="-c profile.max_input_size=1MB -c role=pg_monitor") as db:
        with refused("size in bytes of the input"):
            db.execute("SELECT profile_in(%s::text)", [LARGE])
        db.execute("SET profile.user_id = 7")


def costly_files():
    """Each is far below 1 MB, and over one limit."""
    def pprof(names, stacks, *labels):
        file = Pprof().named(*names)
        for stack in stacks:
            file.sample(stack, [1], *labels)
        return bytes(file)

    def timeline(stacks, rounds):
        f = Otlp()
        return bytes(f.resource({}, f.profile("cpu/count", *(
            f.sample(stack, offsets=range(i, rounds * len(stacks), len(stacks)))
            for i, stack in enumerate(stacks)))))

    yield "number of samples", timeline([["a"]], 13000)
    yield "number of call-tree nodes", b"".join(b"%d" % i + b";a" * 9999 + b" 1\n" for i in (1, 2))
    yield "number of frames", b"".join(b"%d 1\n" % i for i in range(7000))
    yield "frames in the stacks", pprof("a", [[1] * depth for depth in range(500)])
    yield "frames in the samples", timeline([["a"] * 1000], 1000)
    yield "boxes in call order", timeline([["a"] * 100, ["b"] * 100], 1000)
    yield "the call tree's frames", pprof(["a" * 60000], [[1] * 40])
    yield "the stacks' names", pprof(["a" * 10000], [[1] * depth for depth in range(40)])
    yield "the samples' labels", pprof("a", [[1]] * 40, ("k", "v" * 60000))
    yield "the call tree's frames", pprof(["\1" * 10000], [[1] * 40])  # as long, in JSON
    yield "labels and metadata", sentry(1, junk=[0] * 70000).encode()
    yield "profiles in a file", bytes(Otlp().resource({}, *[b""] * 1000))


def test_a_stack_counts_once_however_many_threads_have_it(db):
    """A pool of 1,000 threads has 201,000 frames in its stacks, where the limit is 97,656."""
    db.execute(LOWER)
    pool = json.dumps({"profile": {
        "frames": [{"function": "wait"}], "stacks": [[0] * 100, [0] * 101],
        "samples": [{"stack_id": i % 2, "thread_id": i // 2, "timestamp": i % 2}
                    for i in range(2000)]}})
    assert db.value("SELECT profile_total(profile_parse(%s))", pool) == 2000


@pytest.mark.parametrize("what, data", [pytest.param(*c, id=c[0]) for c in costly_files()])
def test_a_small_file_that_would_cost_its_readers_much(db, what, data):
    db.execute("SELECT count(*) FROM profile_parse_all(%s)", [data])
    db.execute(LOWER)
    with refused(f"{what} exceeds"):
        db.execute("SELECT count(*) FROM profile_parse_all(%s)", [data])


def test_reading_stops_when_it_has_taken_too_much_memory(db):
    """Distinct frames cost hundreds of bytes each, long before they are counted."""
    db.execute("SET profile.max_input_size = '4MB'")
    with refused("memory in bytes for reading the input"):
        db.execute("SELECT profile_parse(%s)", [b"".join(b"%d 1\n" % i for i in range(380000))])
