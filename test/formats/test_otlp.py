"""OpenTelemetry's profiles."""

import gzip
import math

import psycopg
import pytest

from notices import notices
from otlp_files import START, Otlp, everything, fixed64
from paths import FIXTURES
from pprof_files import field

ROWS = "profile_parse_all(%s) WITH ORDINALITY AS r (p, tags, n)"


def one(*samples, f):
    return bytes(f.resource({}, f.profile("cpu/count", *samples)))


@pytest.mark.parametrize("name, metric, weights, times", [
    ("asprof", "itimer", {"[main tid=30425]": 91}, 0),
    ("jfrconv", "cpu", {"[main tid=29544]": 95}, 95)])
def test_files_of_async_profiler(db, name, metric, weights, times):
    """The figures are those of the same recordings as folded stacks."""
    data = (FIXTURES / "otlp" / f"{name}.otlp").read_bytes()
    assert db.rows("""SELECT format, profile_to_folded(p, %s), p = profile_parse(%s)
                      FROM profile_parse(%s) p, profile_info(p)""",
                   metric, gzip.compress(data), data) == [
        ("otlp", f"Hot.main;Hot.hot_otlp_java {sum(weights.values())}\n", True)]
    assert db.rows("""SELECT thread_id, sum(weight), count(DISTINCT sampled_at) AS times
                      FROM profile_samples(profile_parse(%s)) GROUP BY 1""", data) == [
        (*thread, times) for thread in weights.items()]


def test_a_row_for_each_profile_and_one_for_a_converted_pprof_profile(db):
    shop = {"service.name": "shop", "process.pid": 12}
    cart = {"service.name": "cart", "all": {"b": True, "d": 1.5, "x": "00ff", "n": None}}
    assert db.rows(f"""SELECT n, tags, name, unit, total, is_default
                       FROM {ROWS}, profile_metrics(p) ORDER BY n, name""",
                   bytes(everything())) == [
        (1, shop, "samples", "count", 3, True),
        (2, shop, "off_cpu", "nanoseconds", 11, True),
        (3, cart, "inuse_objects", "count", 3, True),
        (3, cart, "inuse_space", "bytes", 300, False)]
    assert db.rows(f"""SELECT stack, weight FROM {ROWS}, profile_samples(p, 'inuse_space')
                       WHERE n = 3""", bytes(everything())) == [(["a"], 100), (["a", "b"], 200)]


def test_what_a_profile_keeps(db):
    db.execute(f"CREATE TEMP TABLE t AS SELECT p FROM {ROWS} WHERE n = 1", [bytes(everything())])
    labels = {"size": 4, "span_id": "cd" * 8}
    assert db.rows("""SELECT offset_ns, thread_id, thread_name, trace_id, labels, stack
                      FROM t, profile_samples(p) ORDER BY 1""") == [
        (10, "7", "worker", "ab" * 16, labels, ["main", "work"]),
        (20, "gc", "gc", None, None, ["main", "work", "0xbeef"]),
        (30, "7", "worker", "ab" * 16, labels, ["main", "work"])]
    attributes = {"profile.frame.type": "go", "module_otlp": "m"}
    assert db.rows("""SELECT name, file, line, module, attributes
                      FROM t, profile_frames(p) ORDER BY 1""") == [
        ("0xbeef", "linked:b1d", None, "/bin/app", {"instruction_addr": "0xbeef"}),
        ("main", "main.go", 11, "/bin/app", attributes),
        ("work", "w.go", 20, "/bin/app", attributes)]
    assert db.value("SELECT profile_meta(p) FROM t") == {
        "resource": {"service.name": "shop", "process.pid": 12},
        "period": 50, "period_type": "cpu", "period_unit": "nanoseconds",
        "profile_id": bytes(range(16)).hex(), "attributes": {"note": ["a", 1]},
        "mappings": {"/bin/app": {"process.executable.build_id.gnu": "b1d"}},
        "label_units": {"size": "By"}}
    assert db.rows("""SELECT extract(epoch FROM started_at), duration::text, p::text::profile = p
                             AS reads_back FROM t, profile_info(p)""") == [
        (START // 10**9, "00:00:01", True)]


def test_profile_parse_joins_them_and_keeps_processes_apart(db):
    f = Otlp()
    for pid in 1, 2:
        f.resource({"process.pid": pid}, *(
            f.profile(kind, f.sample(["a"], [pid], [0], {"thread.id": 1}))
            for kind in ("samples/count", "off_cpu/ns")))
    assert db.rows("""SELECT profile_total(p) AS on, profile_total(p, 'off_cpu') AS off, threads
                      FROM profile_parse(%s) p, profile_info(p)""", bytes(f)) == [(3, 3, 2)]


def test_the_default_metric_of_a_join_has_the_most_samples(db):
    f = Otlp()
    f.resource({}, f.profile("alloc/By"), f.profile("samples/count", f.sample(["a"], [9])),
               f.profile("wall/count", f.sample(["b"], offsets=[1, 2, 3])))
    assert db.value("SELECT profile_to_folded(profile_parse(%s))", bytes(f)) == "b 3\n"


def test_a_renamed_thread_keeps_both_names(db):
    f = Otlp()
    data = one(*(f.sample(["a"], offsets=[offset], attributes={"thread.id": 1, "thread.name": name})
                 for offset, name in enumerate(["sh", "make", "sh"])), f=f)
    assert db.rows("""SELECT thread_id, thread_name FROM profile_samples(profile_parse(%s))
                      ORDER BY offset_ns""", data) == [("1", "sh"), ("1", "make"), ("1", "sh")]


def test_timestamps_give_the_extent_that_a_profile_does_not_state(db):
    f = Otlp()
    sample = field(1, f.stack(["a"])) + fixed64(5, START + 3 * 10**9) + fixed64(5, START)
    f.resource({}, f.profile("cpu/count", sample, start=0, duration=0))
    assert db.rows("""SELECT extract(epoch FROM started_at), duration::text
                      FROM profile_info(profile_parse(%s))""", bytes(f)) == [
        (START // 10**9, "00:00:03")]


def test_odd_attributes(db):
    f = Otlp().resource({"nan": math.nan, "big": 1e300, "min": -2**63, "": [], "o": {}}, b"")
    assert db.value("SELECT tags = %s::jsonb FROM profile_parse_all(%s)",
                    '{"nan":"NaN","big":1e300,"min":-9223372036854775808,"":[],"o":{}}', bytes(f))


def test_a_request_whose_first_bytes_spell_json(db):
    f = Otlp()
    f.resource({"k": "v" * 25}, f.profile("cpu/count", f.sample(["a"], [1]),
                                          more=field(9, b"x" * 53)))
    assert bytes(f).startswith(b'\n{\n"')
    assert db.value("SELECT profile_total(profile_parse(%s))", bytes(f)) == 1


def test_a_request_without_profiles(db):
    assert db.rows("SELECT * FROM profile_parse_all('', 'otlp')") == []
    with pytest.raises(psycopg.errors.InvalidBinaryRepresentation, match="holds no profile"):
        db.execute("SELECT profile_parse(%s)", [Otlp().dictionary()])


def older_layouts():
    f = Otlp()
    stack = field(1, f.stack(["a"]))
    f.listed(0, {"k": "v"})
    f.link("ab" * 16, "cd" * 8)
    times = field(5, bytes(range(1, 9)) * 2)
    for name, sample in {
        "1.9: a value": stack + field(2, [1]),
        "1.9: packed attributes": stack + field(2, [1]) + field(3, [1]),
        "1.9: an attribute": stack + field(2, 1) + field(3, 1),
        "1.9: values and timestamps": stack + field(2, [1, 1]) + times,
        "1.9: large values and timestamps": stack + field(2, [10**7, 2 * 10**7]) + times,
        "1.9: a link and timestamps": stack + field(4, 1) + times,
        "1.9: a link and a value": stack + field(2, [1]) + field(4, 1),
        "1.9: no link, written out": stack + field(2, [1]) + field(4, 0),
    }.items():
        f.resources = []
        yield name, one(sample, f=f)
    f.resources = []
    yield "1.7", bytes(f.resource({}, field(2, field(2, 1) + field(3, [9])) + field(3, [1])))
    yield "1.6", f.resources[0] + field(2, field(1, 4096)) + field(6, b"")
    yield "1.5", field(1, field(2, field(2, field(1, field(1, 1)) + field(10, b""))))


@pytest.mark.parametrize("data", [pytest.param(data, id=name) for name, data in older_layouts()])
def test_an_older_layout_is_an_error(db, data):
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="older than that of OTLP 1.10"):
        db.execute("SELECT profile_parse_all(%s)", [data])


def test_a_file_cut_anywhere_is_an_error(db):
    data = bytes(everything())
    for size in range(1, len(data)):
        with pytest.raises(psycopg.Error, match=r"invalid otlp input at byte \d+"):
            db.execute("SELECT profile_parse_all(%s, 'otlp')", [data[:size]])


def test_files_joined_with_cat(db):
    with pytest.raises(psycopg.errors.InvalidBinaryRepresentation, match="joined with cat"):
        db.execute("SELECT profile_parse_all(%s)", [bytes(everything()) * 2])


def test_a_name_that_is_not_utf8(db):
    said = notices(db)
    f = Otlp()
    assert db.value("SELECT profile_to_folded(profile_parse(%s))",
                    one(f.sample([b"caf\xe9"], [1]), f=f)) == "caf\ufffd 1\n"
    assert len(said) == 1 and "1 string" in said[0]


def test_an_index_past_its_table(db):
    with pytest.raises(psycopg.errors.InvalidBinaryRepresentation,
                       match="stack 9 is not among the 1 of the dictionary"):
        db.execute("SELECT profile_parse(%s)", [one(field(1, 9) + field(4, [1]), f=Otlp())])


@pytest.mark.parametrize("frames, what", [
    (["x" * 60000], "size in bytes"), (["a"] * 16000, "number of call-tree nodes")])
def test_small_profiles_that_share_something_large(db, frames, what):
    f = Otlp()
    f.resource({}, *[f.profile("cpu/count", f.sample(frames, [1]))] * 100)
    db.execute("SET profile.max_input_size = '1MB'")
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match=what):
        db.execute("SELECT profile_parse_all(%s)", [bytes(f)])
