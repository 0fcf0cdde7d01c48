"""No file of less than a megabyte takes a backend past a gigabyte."""

import base64
import gzip
import json
import lzma
import subprocess

import psycopg
import pytest

import small_files as small
from database import connect
from otlp_files import Otlp
from peak_memory import peak_megabytes
from small_files import MB, packed
from stored_files import comb

pytest_plugins = ["pgprofile"]

PARSE = "SELECT profile_total(profile_parse(%s))"
QUERY_MEMORY = "memory in bytes for querying the profile"


def refused(what=QUERY_MEMORY, cause=""):
    return pytest.raises(psycopg.errors.ProgramLimitExceeded,
                         match=f"(?s){what} exceeds .* for a file of .*{cause}.*uncompressed")


def many_nodes(lines):
    """Each line adds 10,000 call-tree nodes."""
    return b"".join(b"%d" % i + b";a" * 9999 + b" 1\n" for i in range(lines))


@pytest.mark.parametrize("make, n, cause", [
    (small.nodes, 1_500_000, "call-tree nodes"),
    (small.stack_frames, 7_000_000, "frames in its stacks"),
    (small.sparse_weights, 14_000_000, "weights"),
    (small.tagged_weights, 60_000_000, "weights in its stacks"),
    (small.sample_frames, 50_000_000, "frames in its samples"),
    (small.calls, 12_000_000, "boxes in call order"),
    (small.node_names, 400 * MB, "bytes of names in its call tree"),
    (small.stack_names, 500 * MB, "bytes of names in its stacks"),
    (small.shared_labels, 300 * MB, "bytes of labels"),
], ids=lambda parameter: getattr(parameter, "__name__", ""))
def test_each_way_to_multiply(make, n, cause):
    with connect() as db:
        with refused(cause=cause):
            db.execute(PARSE, [packed(make(n))])
        assert peak_megabytes(db) < 300


def test_profiles_of_one_file_count_together(db):
    f = Otlp()
    profile = f.profile("cpu/count", f.sample(["a"] * 10000, [1]))
    with refused():
        db.execute("SELECT count(*) FROM profile_parse_all(%s)",
                   [bytes(f.resource({}, *[profile] * 200))])


@pytest.mark.parametrize("head, format, megabytes", [
    (b"a 1\n", "folded", 250), (b"{", "sentry", 128), (b"", "pprof", 80)])
def test_size_after_decompression(db, head, format, megabytes):
    file = gzip.compress(head + b"\n") + gzip.compress(b"\n" * MB) * megabytes
    with refused("size in bytes after decompression"):
        db.execute("SELECT profile_parse(%s, %s)", [gzip.compress(file), format])


def test_the_limits_grow_with_the_file_and_can_be_lifted(db):
    text = many_nodes(160)
    with refused():
        db.execute(PARSE, [packed(text)])
    assert db.value(PARSE, text) == 160
    db.execute("SET profile.assumed_file_size = '1500kB'")
    assert db.value(PARSE, packed(text)) == 160


def test_a_stored_value_is_a_file_to_profile_in_but_not_to_the_type(db):
    stored = comb(16000, 1000)
    text = json.dumps({"$stored": base64.b64encode(stored).decode()})
    for call in "profile_in(%s::text)", "%s::jsonb::profile":
        with refused(cause="frames in its stacks"):
            db.execute(f"SELECT {call}", [text])
    assert db.value("SELECT profile_total(%s::text::profile)", text) == 1000


def test_a_stored_value_is_refused_by_its_header():
    text = json.dumps({"$stored": base64.b64encode(comb(3, 1, rounds=5_000_000)).decode()})
    with connect() as db:
        with refused(cause="5000000 samples"):
            db.execute("SELECT profile_in(%s::text)", [text])
        assert peak_megabytes(db) < 100


def test_a_dump_that_reads_a_file_again_is_restored(new_database):
    old, new = new_database(), new_database()
    old.execute("SET profile.assumed_file_size = '4MB'")
    old.execute("CREATE TABLE t (f bytea, p profile GENERATED ALWAYS AS (profile_parse(f)) STORED)")
    old.execute("INSERT INTO t VALUES (%s)", [packed(small.stack_frames(7_000_000))])
    dump = subprocess.check_output(["pg_dump", "--table=t", old.info.dbname])
    subprocess.run(["psql", "-Xq", "-vON_ERROR_STOP=1", new.info.dbname], input=dump, check=True)
    assert new.value("SELECT profile_total(p) FROM t") == 7000


def test_load_tells_the_size_of_a_file_that_it_decompresses(cli):
    text = many_nodes(160)
    cli.write("a.xz", lzma.compress(text, preset=0))
    cli.write("b", text)
    assert QUERY_MEMORY in cli("load", "a.xz", "b", status=1)
    assert cli.stored() == [("b", 160)]


def test_three_hours_of_an_idle_process(db):
    """As py-spy writes them: nothing but the same stack and the same weight."""
    count = 3 * 3600 * 100
    file = json.dumps({"shared": {"frames": [{"name": f"f{i}"} for i in range(20)]}, "profiles": [
        {"type": "sampled", "unit": "seconds", "samples": "S", "weights": "W"}]})
    stack = ",".join(map(str, range(20)))
    file = file.replace('"S"', "[" + ",".join([f"[{stack}]"] * count) + "]")
    file = gzip.compress(file.replace('"W"', "[" + ",".join(["0.01"] * count) + "]").encode(), 1)
    assert len(file) < MB
    assert db.value(PARSE, file) == 3 * 3600 * 10**9


JSONB = "profile_to_jsonb(p)"
INVERTED = "flamegraph(p, inverted => true, group_by => 'line', max_rows => 9)"


@pytest.mark.slow
@pytest.mark.parametrize("make, n, call", [
    (small.samples, 1_250_000, JSONB),
    (small.threads, 560_000, JSONB),
    (small.weights, 8_000_000, JSONB),
    (small.shared_labels, 165_000_000, JSONB),
    (small.stack_frames, 5_800_000, INVERTED),
    (small.nodes, 950_000, "flamegraph_diff_agg(p, true)"),
    (small.frames, 400_000, "profile_changes(p, true)"),
    (small.calls, 10_000_000, "flamegraph_svg(p, layout => 'call_order')"),
    (small.stack_names, 280_000_000, "profile_to_folded(p)"),
    (small.tagged_weights, 50_000_000, "profile_tag_root(p, 'k')"),
], ids=lambda parameter: getattr(parameter, "__name__", ""))
def test_the_costliest_query_on_nearly_the_largest_file(new_database, make, n, call):
    db = new_database()
    with refused():
        db.execute(PARSE, [packed(make(n * 5 // 4))])
    db.execute("CREATE TABLE t AS SELECT profile_parse(%s) AS p", [packed(make(n))])
    assert db.value(f"SELECT count(x) FROM (SELECT {call} FROM t OFFSET 0) AS q (x)")
    assert peak_megabytes(db) < 1024


@pytest.mark.slow
@pytest.mark.parametrize("make, n", [
    (small.nodes, 50_000_000), (small.values, 33_000_000), (small.string, 127 * MB),
    (small.control_characters, 79 * MB), (small.invalid_bytes, 79 * MB),
    (small.pprof_label, 79 * MB), (small.otlp_label, 79 * MB), (small.otlp_resource, 79 * MB),
], ids=lambda parameter: getattr(parameter, "__name__", ""))
def test_reading_stops_in_time(make, n):
    with connect() as db:
        with refused("memory in bytes for .*"):
            db.execute(PARSE, [packed(make(n))])
        assert peak_megabytes(db) < 1024
