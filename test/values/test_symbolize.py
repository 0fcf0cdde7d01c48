"""profile_debug_file and the functions that apply it, on values written from the specification."""

import base64
import json
import random

import psycopg
import pytest

from damage import mutate, refused
from debug_files import envelope, native_file
from elf_files import profile_of, samples_of
from paths import FIXTURES
from sentry_files import document, one_frame_stacks
from stored_files import Binary, uints

RANGES = [
    (0x1000, [("main", "main.c", 3)]),
    (0x1010, [("main", "main.c", 7), ("sort", "sort.h", 20), ("less", "less.h", 2)]),
    (0x1020, []),
    (0x1030, [("bare", None, 0)]),
    (0x1040, []),
]
FILE = Binary(native_file(["aa", "go/id"], RANGES, [(0x100, 0x1000, 0x40)], base=0x800,
                          per_block=2))
NAMED = "profile_symbolize(%s::profile, %s::profile_debug_file)"


def at(address, build="aa", space="linked", module="/bin/app"):
    return hex(address), f"{space}:{build}", module


def stacks(db, expression, *parameters):
    return {";".join(stack): weight for stack, weight in db.rows(
        f"SELECT stack, weight FROM profile_stacks({expression})", *parameters)}


def test_an_address_becomes_its_inlined_frames(db):
    p = document([at(0x1000)], [("start",), at(0x101f), at(0x1030)])
    assert stacks(db, NAMED, p, FILE) == {"main": 1, "start;main;sort;less;bare": 1}
    frames = db.rows(f"SELECT name, file, line, module FROM profile_frames({NAMED})", p, FILE)
    assert set(frames) == {
        ("start", None, None, None), ("bare", None, None, "/bin/app"),
        ("main", "main.c", 3, "/bin/app"), ("main", "main.c", 7, "/bin/app"),
        ("sort", "sort.h", 20, "/bin/app"), ("less", "less.h", 2, "/bin/app")}


@pytest.mark.parametrize("frame, expected", [
    (at(0x100f), "main"), (at(0x1010), "main;sort;less"), (at(0x103f), "bare"),
    (at(0x1000, "go/id"), "main"),
    (at(0x130, space="build"), "bare"), (at(0x830, space="image"), "bare"),
    (at(0xfff), None), (at(0x1020), None), (at(0x1040), None), (at(2**64 - 1), None),
    (at(0xff, space="build"), None), (at(0x1000, space="build"), None),
    (at(2**64 - 1, space="image"), None),
    (at(0x1000, "ab"), None), (at(0x1000, "a"), None), (at(0x1000, "aaaa"), None),
    (("0x1000", None, "/bin/app"), None),
])
def test_only_its_own_build_and_addresses_are_named(db, frame, expected):
    p = document([frame])
    assert stacks(db, NAMED, p, FILE) == {expected or frame[0]: 1}
    assert db.value(f"SELECT {NAMED} = %s::profile", p, FILE, p) == (expected is None)


def test_samples_keep_all_but_their_frames(db):
    p = document([at(0x1000)], [at(0x1001)], [at(0x1010, "bb")], [at(0x1000)])
    rest = "SELECT thread_id, offset_ns, weight, trace_id, labels FROM profile_samples"
    assert db.rows(f"{rest}({NAMED})", p, FILE) == db.rows(f"{rest}(%s::profile)", p)
    assert stacks(db, NAMED, p, FILE) == {"main": 3, "0x1010": 1}
    assert db.value(f"SELECT q::text::profile = q FROM {NAMED} AS q", p, FILE)


@pytest.mark.parametrize("address", [0x1000, 0x1030])
def test_attributes_stay_unless_they_give_a_position(db, address):
    kept = {"instruction_addr": "0x7f001000", "trust": "fp", "colno": None, "package": "/bin/app"}
    frame = {"function": hex(address), "filename": "linked:aa", "name": "n", "file": "f",
             "abs_path": "", "lineno": None, "column": 0, **kept}
    [(attributes, module, survives)] = db.rows(
        f"SELECT attributes, module, q::text::profile = q FROM {NAMED} AS q, profile_frames(q)",
        one_frame_stacks([frame], [(1, 0)]), FILE)
    assert (attributes, module, survives) == (kept, "/bin/app", True)


def test_the_fullest_file_wins_in_any_order(db):
    files = [Binary(native_file(["aa"], [(0, [(detail, None, 0)]), (0x9000, [])], detail=detail))
             for detail in ("exports", "symbols", "lines")]
    named = "profile_symbolize(%s::profile, ARRAY[%s, NULL, %s]::profile_debug_file[])"
    for a, b, expected in (0, 1, "symbols"), (1, 0, "symbols"), (2, 1, "lines"), (0, 2, "lines"):
        assert stacks(db, named, document([at(5)]), files[a], files[b]) == {expected: 1}


def test_without_files_a_profile_stays(db):
    for files in ("NULL::profile_debug_file", "NULL::profile_debug_file[]",
                  "'{}'::profile_debug_file[]"):
        assert db.value(f"SELECT profile_symbolize(p, {files}) = p FROM CAST(%s AS profile) AS p",
                        document([at(0x1000)]))


def test_unnamed_counts_a_stack_once_for_each_build(db):
    p = document([at(1), at(2), at(1, "bb", module="/lib/b")], [at(1), ("named",)],
                 [at(1, space="build", module="/a/copy")], [("named",)])
    assert db.rows("SELECT * FROM profile_unnamed(%s, 'samples')", p) == [
        ("native", "aa", "/a/copy", 3, 1, 3), ("native", "bb", "/lib/b", 1, 1, 1)]
    assert db.rows("SELECT * FROM profile_unnamed(%s)", document([("named",)])) == []


def test_info_and_both_forms(db):
    [info] = db.rows("SELECT * FROM profile_debug_file_info(%s)", FILE)
    assert info[:-1] == ("native", "a.out", ["aa", "go/id"], "lines", 2, 7, 5)
    sent = db.value("SELECT profile_debug_file_send(%s)", FILE)
    assert sent == FILE[:1] + bytes.fromhex(info.digest) + FILE[17:] != FILE
    text = db.value("SELECT %s::text::profile_debug_file::text", base64.b64encode(sent).decode())
    assert base64.b64decode(text) == sent
    with pytest.raises(psycopg.errors.InvalidBinaryRepresentation, match="digest"):
        db.execute("SELECT %s::profile_debug_file", [Binary(sent.replace(b"less", b"loss"))])


@pytest.mark.parametrize("value, message", [
    (b"", "number"),
    (b"\x02" + FILE[1:], "unknown format version 2"),
    (FILE[:-1], "size"),
    (FILE + b"x", "size"),
    (envelope(9, "lines", "", [], 0, 0, b"", []), "unknown kind of debug file 9"),
    (envelope(0, "lines", "", [], 0, 0, b"", []), "index"),
    (native_file([""], RANGES), "invalid id"),
    (native_file(["aa"], RANGES[:-1]), "address"),
    (native_file(["aa"], [RANGES[0], (0x1000, [])]), "address"),
    (native_file(["aa"], [(1, [(b"\xff", None, 0)]), (2, [])]), "name"),
    (native_file(["aa"], [(1, [("f", None, 2**31)]), (2, [])]), "line"),
    (native_file(["aa"], [(1, [("f", None, 1)] * 1025), (2, [])]), "scope"),
    (envelope(0, "lines", "", [], 0, 2, uints(0, 0, 0), [uints(0, 0)]), "count of locations"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_value_is_refused(db, value, message):
    with pytest.raises(psycopg.Error, match=message) as error:
        db.execute("SELECT %s::profile_debug_file", [Binary(value)])
    assert refused(error.value)


def test_a_damaged_value_is_refused_or_keeps_the_total(db):
    rng = random.Random(1)
    p = document(*([at(address)] for address in range(0xff8, 0x1050, 8)))
    accepted = 0
    for _ in range(400):
        try:
            assert db.value(f"SELECT profile_total({NAMED}, 'samples')", p,
                            Binary(mutate(FILE, rng))) == 11
            accepted += 1
        except psycopg.Error as error:
            assert refused(error)
    assert 0 < accepted < 400


@pytest.fixture
def large(new_database):
    """Two files of about 250 TOAST pages each, and 200 equal profiles that need both."""
    db = new_database()
    db.execute("CREATE TABLE files (id text, file profile_debug_file)")
    for id in "aa", "bb":
        ranges = [(n * 16, [(f"{id}{n}".ljust(100, "_"), None, 0)]) for n in range(20000)]
        db.execute("INSERT INTO files VALUES (%s, %s)",
                   [id, Binary(native_file([id], ranges + [(2**20, [])]))])
    db.execute("CREATE TABLE rows AS SELECT n, %s::profile AS p FROM generate_series(1, 200) AS n",
               [document(*([at(n), at(n, "bb")] for n in (16, 160000, 300000)))])
    return db


def buffers(db, query):
    plan = db.value(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {query}")[0]["Plan"]
    return plan["Shared Hit Blocks"] + plan["Shared Read Blocks"]


def test_a_large_file_is_read_in_parts_and_once(large):
    query = """SELECT profile_total(profile_symbolize(p, file))
               FROM rows, files WHERE id = 'aa' AND n <= {}"""
    buffers(large, query.format(1))
    first = buffers(large, query.format(1))
    assert first < 80
    # Each later row fetches the digest: a page of the index, and one of TOAST.
    assert buffers(large, query.format(200)) - first < 200 * 4


@pytest.mark.parametrize("storage", ["external", "extended"])
def test_every_way_to_give_files_names_alike(large, storage):
    large.execute(f"ALTER TABLE files ALTER file SET STORAGE {storage}")
    large.execute("UPDATE files SET file = file::text::profile_debug_file")
    large.execute("SET profile.cache_size = 0")
    expected = {f"aa{n:_<98};bb{n:_<98}": 5 for n in (1, 10000, 18750)}
    for named in ["profile_symbolize(p, ARRAY(SELECT file FROM files))",
                  "(SELECT profile_store_symbolize(p, file) FROM files)",
                  """(SELECT profile_symbolize(profile_symbolize(p, a.file), b.file)
                      FROM files AS a JOIN files AS b ON a.id < b.id)"""]:
        assert stacks(large, f"(SELECT profile_merge({named}) FROM rows WHERE n <= 5)") == expected


def test_a_large_merge_and_a_transform_of_one_are_named(large):
    large.execute("SET profile.cache_size = 0")  # so that any merge is large
    for merge in "profile_merge(p)", "profile_rename(profile_merge(p), 'app', 'x', 'module')":
        named = f"(SELECT profile_symbolize({merge}, ARRAY(SELECT file FROM files)) FROM rows)"
        assert stacks(large, named) == {f"aa{n:_<98};bb{n:_<98}": 200 for n in (1, 10000, 18750)}


def test_the_frozen_value(db):
    """pgprofile made shop.bin of client/programs/shop.cc.  shop.json has what llvm-symbolizer said
    of some of its addresses.  Never change either file."""
    value = Binary((FIXTURES / "debug_file1/shop.bin").read_bytes())
    expected = json.loads((FIXTURES / "debug_file1/shop.json").read_text())
    assert db.value("SELECT profile_debug_file_send(%s)", value) == value
    p = profile_of(map(int, expected["frames"]), f"linked:{expected['build']}")
    assert samples_of(db, f"SELECT {NAMED}", p, value) == [
        list(map(tuple, chain)) for chain in expected["frames"].values()]
