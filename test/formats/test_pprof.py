"""The pprof reader and writer, on files built here and on Go's, with Go's pprof as judge."""

import gzip
import re
import subprocess
from datetime import datetime, timedelta, timezone

import psycopg
import pytest

from notices import parse_notices
from paths import FIXTURES
from pprof_files import Pprof, everything, field, varint
from releases import unpack_releases
from tools import require_tool

P = "profile_parse(%s::bytea)"
GO_FILES = sorted((FIXTURES / "pprof").glob("*.pb.gz"))


def stacks(db, file, metric=None):
    rows = db.rows(f"SELECT * FROM profile_stacks({P}, %s)", bytes(file), metric)
    return {";".join(stack): weight for stack, weight in rows}


def metrics(db, file):
    return sorted(db.rows(f"SELECT * FROM profile_metrics({P})", bytes(file)))


def frames(db, file):
    return db.rows(f"SELECT name, file, line, module FROM profile_frames({P}) ORDER BY 1, 3",
                   bytes(file))


def labels(db, file):
    return db.rows(f"SELECT trace_id, labels FROM profile_samples({P}) ORDER BY weight",
                   bytes(file))


def test_every_field(db):
    file = everything()
    assert stacks(db, file, "cpu") == {"main;main;work": 10, "main;0xbeef": 20}
    assert metrics(db, file) == [("cpu", "nanoseconds", 30, False), ("samples", "count", 3, True)]
    assert frames(db, file) == [
        ("0xbeef", None, None, None), ("main", "main.go", 10, "/bin/app"),
        ("main", "main.go", 11, "/bin/app"), ("work", "w.go", 20, "/bin/app")]
    assert labels(db, file) == [("t1", {"size": 4, "k": ["a", "b"]}), (None, None)]
    assert db.value(f"SELECT profile_meta({P})", bytes(file)) == {
        "build_ids": {"/bin/app": "b1d"}, "comments": ["one", "two"], "doc_url": "about.html",
        "drop_frames": "drop", "keep_frames": "keep", "label_units": {"size": "bytes"},
        "period": 10, "period_type": "cpu", "period_unit": "nanoseconds"}
    assert db.rows(f"SELECT format, started_at, duration, has_timeline FROM profile_info({P})",
                   bytes(file)) == [
        ("pprof", datetime.fromtimestamp(1_700_000_000, timezone.utc), timedelta(seconds=5), False)]
    assert db.value(f"SELECT p::text::profile = p FROM {P} AS p", bytes(file))


def test_gzip_field_order_and_unknown_fields_change_nothing(db):
    file = everything()
    unknown = field(99, b"x") + varint(98 << 3 | 1) + bytes(8) + varint(97 << 3 | 5) + bytes(4)
    tables = b"".join(f for f in file.fields if f[0] >> 3 in (3, 4, 5))
    rest = b"".join(f for f in file.fields if f[0] >> 3 not in (3, 4, 5))
    for variant in (gzip.compress(bytes(file)), file.string_table() + rest + tables,
                    tables + file.string_table() + unknown + rest):
        assert db.value(f"SELECT {P} = {P}", bytes(file), variant)


@pytest.mark.parametrize("default, expected", [(None, "c"), ("b", "b"), ("nothing", "c")])
def test_default_metric_is_named_else_last_even_if_empty(db, default, expected):
    file = Pprof("a/count", "b/bytes", "c/bytes").named("f").sample([1], [5, 0, 0])
    if default:
        file.add(14, default)
    assert [m.name for m in metrics(db, file) if m.is_default] == [expected]


def test_sample_types_of_one_name_are_not_summed(db):
    file = Pprof("cpu/count", "cpu/nanoseconds", "/").named("f").sample([1], [1, 10, 7])
    assert [m[:3] for m in metrics(db, file)] == [
        ("cpu", "count", 1), ("cpu_2", "nanoseconds", 10), ("samples", None, 7)]


def test_no_samples_time_or_duration(db):
    assert db.rows(f"SELECT started_at, stacks FROM profile_info({P})",
                   bytes(Pprof())) == [(None, 0)]
    assert metrics(db, field(6, b"")) == [("samples", "count", 0, True)]


def test_negative_weights_and_empty_stacks(db):
    assert stacks(db, Pprof().named("f").sample([1], [-5]).sample([], [2])) == {"f": -5, "": 2}


def test_names_of_frames(db):
    file = Pprof().function(0, "dotnet").function(2**63, None, system_name="_Zmangled")
    file.function(3, None, "only.c").mapping(1, "libc.so")
    file.location(0, (0, -1)).location(2**64 - 1, (2**63, 7), mapping=9)
    file.location(3, (3, 0), address=16).location(4, mapping=1, address=2**64 - 1)
    assert frames(db, file.sample([0, 2**64 - 1, 3, 4], [1])) == [
        ("0x10", "only.c", None, None), ("0xffffffffffffffff", None, None, "libc.so"),
        ("_Zmangled", None, 7, None), ("dotnet", None, None, None)]
    assert stacks(db, Pprof().location(1, (0, 5), address=1).sample([1], [1])) == {"0x1": 1}


def test_addresses_do_not_split_a_line(db):
    file = Pprof().function(1, "f").location(1, (1, 5), address=1).location(2, (1, 5), address=2)
    assert frames(db, file.sample([1], [1]).sample([2], [1])) == [("f", None, 5, None)]


def test_labels(db):
    file = Pprof().named("f")
    file.sample([1], [1], ("n", -3), ("zero", 0), ("empty", ""), ("", 'q"\n'))
    file.sample([1], [2], ("k", "a"), ("other", "x"), ("k", 2), ("k", "a"))
    file.sample([1], [3], ("trace_id", 12), ("trace_id", "second"), ("stack_id", "s"))
    expected = [(None, {"n": -3, "zero": 0, "empty": "", "": 'q"\n'}),
                (None, {"k": ["a", 2, "a"], "other": "x"}),
                ("12", {"trace_id": "second", "stack_id": "s"})]
    assert labels(db, file) == expected
    assert labels(db, db.value(f"SELECT profile_to_pprof({P})", bytes(file))) == expected
    assert db.value(f"SELECT p::text::profile = p FROM {P} AS p", bytes(file))


def test_text_that_is_not_utf8_is_repaired(db):
    file = Pprof().named(b"caf\xe9\0\xc3\xa9\xe2\x82").sample([1], [1])
    assert stacks(db, file) == {"caf\ufffd\ufffdé\ufffd\ufffd": 1}
    assert parse_notices(db, file) == [
        "pprof input: put U+FFFD for bytes that are not UTF-8 in 1 string"]


def test_functions_without_ids_go_by_their_order(db):
    file = Pprof("cpu/nanoseconds").location(8, (0, 7)).location(5, (0, 7))
    file.function(0, "main").function(0, "price").sample([5, 8], [30])
    assert stacks(db, file) == {"main;price": 30}
    assert parse_notices(db, file) == [
        "pprof input: matched 2 functions without an id with the locations, by their order"]


@pytest.mark.parametrize("locations", [(1, 2), (2, 1)])
def test_lines_may_count_functions_without_ids_from_one(db, locations):
    file = Pprof("cpu/nanoseconds").function(0, "Main").function(0, "Work")
    for id in locations:
        file.location(id, (id, 0))
    file.sample([2, 1], [30_000_000]).sample([1], [10_000_000])
    assert stacks(db, file) == {"Main": 10_000_000, "Main;Work": 30_000_000}
    with pytest.raises(psycopg.errors.DataError, match="function 3 is not defined"):
        stacks(db, file.location(3, (3, 0)))


@pytest.mark.parametrize("unit, start, seconds", [
    ("milliseconds", 1_694_153_500, 10), ("nanoseconds", 1_694_153.5, 0.01)])
def test_an_old_python_agent_writes_microseconds(db, unit, start, seconds):
    file = Pprof().named("f").sample([1], [1]).add(9, 1_694_153_500 * 10**6).add(10, 10**7)
    file.add(11, file.message({2: unit})).add(12, 10)
    assert db.rows("""SELECT extract(epoch FROM started_at)::float8 AS start,
                             extract(epoch FROM duration)::float8 AS seconds
                      FROM profile_info(profile_parse(%s))""", bytes(file)) == [(start, seconds)]


def test_a_definition_may_be_repeated(db):
    file = Pprof().named("f").function(1, "f").mapping(1, "a").mapping(1, "a").sample([1], [1])
    assert stacks(db, file) == {"f": 1}
    assert parse_notices(db, file) == ["pprof input: passed over 2 repeated definitions"]


@pytest.mark.parametrize("file, message", [
    (b"\x0a\x05ab", "byte 0: a field is cut short"),
    (b"\x32\x00\x0a" + varint(2**64 - 1), "byte 2: a field is cut short"),
    (b"\x48" + b"\x80" * 11, "byte 0: a number is longer than 10 bytes"),
    (b"\x32\x00\x0b", "byte 2: a field has an unknown wire type"),
    (b"\x32\x00\x00\x00", "byte 2: a field has the number 0"),
    (b"\x32\x00\x10\x01", "byte 2: field 2 has wire type 0, not 2"),
    (b"\x32\x01x", "byte 0: the first string is not empty"),
    (b"\x48\x01", "byte 2: the file ends without a string table"),
    (Pprof().add(5, field(2, b"name")), "byte 8: field 2 has wire type 2, not 0"),
    (Pprof().add(14, 3), "byte 6: string 3 is not among the 3 of the string table"),
    (Pprof().sample([7], [1]), "byte 8: location 7 is not defined"),
    (Pprof().location(1, (7, 1)), "byte 10: function 7 is not defined"),
    (Pprof().named("f").function(1, "g"), "function 1 is defined twice"),
    (Pprof().function(0, "f").function(0, "g").location(1, (0, 1)), "2 functions have no id"),
    (Pprof().location(1).location(1), "location 1 is defined twice"),
    (Pprof().sample([], []), "byte 6: a sample needs one value for each of the 1 sample"),
    (Pprof().sample([], [1] * 1000), "byte 6: a sample needs one value for each of the 1 sample"),
])
def test_bad_file(db, file, message):
    with pytest.raises(psycopg.errors.InvalidBinaryRepresentation, match=message):
        db.value("SELECT profile_parse(%s, 'pprof')", bytes(file))


def test_file_cut_anywhere_is_refused(db):
    data = bytes(everything())
    for end in range(6, len(data)):
        with pytest.raises(psycopg.DataError, match=r"invalid pprof input at byte \d+"):
            db.value(f"SELECT {P}", data[:end])


def test_text_that_begins_like_protobuf_is_folded(db):
    for text in ("python;f 1\n", "\n\n" + "a" * 20 + " 1\n", "java.lang.Thread.run;" * 9 + "f 1"):
        assert db.value(f"SELECT format FROM profile_info({P})", text.encode()) == "folded"


def deep_inlining():
    file = Pprof().function(1, "f").location(1, *[(1, 1)] * 16000)
    file.fields += [field(2, field(1, 1) + field(2, 1))] * 4000
    return file


def long_label():
    return Pprof().sample([], [1], *[("k", "x" * 2**20)] * 600)


@pytest.mark.parametrize("build, what", [
    (deep_inlining, "inlined frames"),
    (long_label, "labels and metadata"),
    (lambda: Pprof().named("f").sample([1] * 16385, [1]), "stack depth"),
    (lambda: Pprof().named("f" * 65537), "name or path"),
    (lambda: Pprof(*[f"m{i}/count" for i in range(257)]), "number of metrics"),
])
def test_limits(db, build, what):
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match=what):
        db.value(f"SELECT {P}", bytes(build()))


def test_export_of_shared_deep_stacks_is_refused(db):
    db.execute("SET profile.assumed_file_size = '4MB'")
    file = Pprof().function(1, "f").location(1, *[(1, 1)] * 16000)
    query = f"""SELECT profile_to_pprof(profile_concat(p)) FROM (
        SELECT {P} UNION ALL SELECT {P}) AS parts (p)"""
    halves = []
    for half in range(2):
        for i in range(1600):
            file.sample([1], [1], ("n", 2 * i + half))
        halves.append(bytes(file))
        del file.fields[-1600:]
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="exported stacks"):
        db.value(query, *halves)


@pytest.mark.parametrize("path", GO_FILES, ids=lambda path: path.name)
def test_export_reads_back(db, path):
    data = path.read_bytes()
    exported = db.value(f"SELECT profile_to_pprof({P})", data)
    assert exported.startswith(b"\x1f\x8b")
    assert db.value(f"""SELECT (SELECT profile_merge({P})) = (SELECT profile_merge({P}))""",
                    data, exported)
    by_label = f"""SELECT stack, trace_id, labels, sum(weight) FROM profile_samples({P})
                   GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"""
    assert db.rows(by_label, exported) == db.rows(by_label, data)


def go_pprof(*arguments):
    return subprocess.run([require_tool("go"), "tool", "pprof", *arguments],
                          check=True, capture_output=True, text=True).stdout


def go_top(paths, metric, unit, *options):
    """Flat and cumulative weight by function, less the mark of inlined ones."""
    table = go_pprof("-top", "-nodefraction=0", "-nodecount=0", f"-sample_index={metric}",
                     f"-unit={unit}", *options, *paths)
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*?)(?: \([a-z-]*inline\))?$",
                      table, re.MULTILINE)
    assert rows
    return sorted((name, int(flat), int(cumulative)) for flat, cumulative, name in rows)


@pytest.mark.parametrize("name, metric, unit", [
    ("cpu-html", "cpu", "ns"), ("heap", "alloc_space", "B"), ("heap", "inuse_objects", "count"),
    ("goroutine", "goroutine", "count")])
def test_top_agrees_with_go(db, name, metric, unit):
    path = FIXTURES / "pprof" / f"{name}.pb.gz"
    ours = db.rows(f"SELECT name, self, total FROM profile_top({P}, %s, 'name') WHERE total > 0",
                   path.read_bytes(), metric)
    assert sorted(ours) == go_top([path], metric, unit, "-symbolize=none")


def check_merge_in_go(db, paths, exported):
    exported.write_bytes(db.value(
        "SELECT profile_to_pprof(profile_merge(profile_parse(data))) "
        "FROM unnest(%s::bytea[]) AS data", [path.read_bytes() for path in paths]))
    assert go_top([exported], "cpu", "ns") == go_top(paths, "cpu", "ns")
    assert "Type: cpu" in go_pprof("-top", exported)


def test_go_sees_the_same_in_a_merge(db, tmp_path):
    check_merge_in_go(db, [p for p in GO_FILES if "cpu" in p.name], tmp_path / "merge.pb.gz")


def test_go_sees_the_same_in_a_merge_of_four_releases(db, tmp_path):
    unpack_releases(tmp_path)
    scrapes = [path for path in sorted(tmp_path.glob("*/*.pb")) if path.parent.name != "heap"]
    assert len(scrapes) == 96
    check_merge_in_go(db, scrapes, tmp_path / "merge.pb.gz")


def test_go_sees_labels_and_period(db, tmp_path):
    path = tmp_path / "export.pb.gz"
    path.write_bytes(db.value(f"SELECT profile_to_pprof({P})", bytes(everything())))
    raw = go_pprof("-raw", path)
    for text in ("Comment: two", "PeriodType: cpu nanoseconds", "Period: 10", "k:[a b]",
                 "trace_id:[t1]", "size:[4 bytes]", "samples/count[dflt]", "work w.go:20"):
        assert text in raw


def test_go_finds_a_label_of_zero(db, tmp_path):
    path = tmp_path / "export.pb.gz"
    path.write_bytes(db.value(
        "SELECT profile_to_pprof(profile_parse(%s::text))",
        "".join(f"a 1/1 [00{cpu}] 1.{cpu}: 1000 cycles:\n\t 400000 on{cpu} (/a)\n"
                for cpu in range(2))))
    for cpu in range(2):
        assert go_top([path], "cycles", "count", f"-tagfocus=cpu={cpu}") == [
            (f"on{cpu}", 1000, 1000)]


@pytest.mark.parametrize("path", GO_FILES, ids=lambda path: path.name)
@pytest.mark.parametrize("aggregate", ["profile_merge", "profile_concat"])
def test_go_compares_an_export_with_a_fresh_profile(db, tmp_path, path, aggregate):
    base = tmp_path / "base.pb.gz"
    base.write_bytes(db.value(f"SELECT profile_to_pprof({aggregate}({P}))", path.read_bytes()))
    assert "Showing nodes accounting for 0, 0%" in go_pprof(
        "-top", "-symbolize=none", f"-diff_base={base}", path)


def go_stacks(path):
    """Each sample's locations, as Go reads them: lines with their function's first line."""
    samples, locations = go_pprof("-raw", "-symbolize=none", path).split("\nLocations\n")
    parts = re.split(r"(?m)^ *(\d+): 0x\w+ (?:M=\d+ )?", locations.split("\nMappings")[0])
    lines = {id: tuple(re.findall(r"(\S+) \S+?:(\d+)\S* s=(\d+)", text))
             for id, text in zip(parts[1::2], parts[2::2])}
    return {tuple(lines[id] for id in ids.split())
            for ids in re.findall(r"(?m)^[ \d]+: ([\d ]+)$", samples)}


def test_go_sees_the_locations_that_pgo_needs(db, tmp_path):
    file = Pprof("samples/count", "cpu/nanoseconds")
    for id, name in enumerate(["main", "work", "add"], 1):
        file.function(id, name, "a.go", start_line=10 * id)
    file.location(1, (1, 11)).location(2, (3, 31), (2, 21)).location(3, (3, 31))
    file.location(4, (2, 21)).location(5, (3, 31), (2, 21), (1, 12))
    for locations in [2, 1], [3, 4, 1], [5], [3, 2, 1]:
        file.sample(locations, [1, 10])
    original, exported = tmp_path / "original.pb", tmp_path / "export.pb.gz"
    original.write_bytes(bytes(file))
    exported.write_bytes(db.value(f"SELECT profile_to_pprof(profile_concat({P}))", bytes(file)))

    assert ((("add", "31", "30"), ("work", "21", "20")), (("main", "11", "10"),)) in go_stacks(
        original)
    assert go_stacks(exported) == go_stacks(original)
    assert stacks(db, file) == {"main;work;add": 30, "main;work;add;add": 10}


def test_first_lines_of_functions_outlast_all_but_a_merge(db):
    files = [bytes(Pprof().function(1, "f", start_line=first).location(1, (1, first + 2))
                   .sample([1], [1])) for first in (10, 20)]
    query = """SELECT line, attributes FROM profile_frames(profile_parse((
                   SELECT profile_to_pprof({}(profile_parse(f))) FROM unnest(%s::bytea[]) AS f)))
               ORDER BY 1"""
    assert db.rows(query.format("profile_concat"), files) == [
        (12, {"start_line": 10}), (22, {"start_line": 20})]
    assert db.rows(query.format("profile_merge"), files) == [(12, {}), (22, {})]


def test_export_of_another_format(db, tmp_path):
    sample = '{"stack_id": 0, "thread_id": "%d", "elapsed_since_start_ns": %d, "gpu": %s}'
    document = """{"frames": [{"function": "f(int)"}, {"function": "<module>"}],
                   "stacks": [[0, 1]], "samples": [%s]}""" % ",".join(
        [sample % (1, 0, "true"), sample % (2, 0, "true"), sample % (2, 5, "1.5")])
    path = tmp_path / "export.pb.gz"
    path.write_bytes(db.value("SELECT profile_to_pprof(profile_in(%s::text))", document))
    assert labels(db, path.read_bytes()) == [(None, {"gpu": "1.5"}), (None, {"gpu": "true"})]
    assert go_top([path], "samples", "count") == [("<module>", 0, 3), ("f(int)", 3, 3)]
