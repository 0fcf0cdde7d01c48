"""Values that version 1.0 stored must open to the same rows for ever.

In fixtures/format1, NAME.bin is a value's binary form, NAME.json its text form, and
NAME.rows what it holds.  Never change those files: a later format gets a folder of its own.
"""

import base64
import json

import pytest

from conftest import FIXTURES
from stored_files import Binary, join, split

FORMAT1 = FIXTURES / "format1"
NAMES = sorted(path.stem for path in FORMAT1.glob("*.bin"))

# Columns are named, since later versions may add some.
LISTINGS = {
    "info": """format, started_at, extract(epoch FROM duration), profiles, stacks, frames,
               threads, has_timeline FROM profile_info(p)""",
    "metric": "name, unit, total, is_default FROM profile_metrics(p)",
    "frame": "name, file, line, module, in_app, attributes FROM profile_frames(p)",
    "stack": "name, stack, weight FROM profile_metrics(p), profile_stacks(p, name)",
    "thread": "thread_id, thread_name, samples FROM profile_threads(p)",
    "sample": """thread_id, offset_ns, sampled_at, stack, trace_id, labels,
                 array_agg(weight ORDER BY name COLLATE "C")
                 FROM profile_metrics(p), profile_samples(p, name) WITH ORDINALITY
                 GROUP BY ordinality, 1, 2, 3, 4, 5, 6 ORDER BY ordinality""",
    "trace": """trace_id, thread_id, stack, samples, event, offset_ns, duration_ns
                FROM profile_traces(p)""",
    "meta": """key, CASE WHEN length(value::text) < 1000 THEN value
                    ELSE to_jsonb('md5 ' || md5(value #>> '{}')) END
               FROM jsonb_each(profile_meta(p))""",
    # Hash indexes and hash partitions outlive an upgrade.
    "hash": "profile_hash(p), profile_hash_extended(p, 1)",
}


def listing(db, expression, *parameters):
    """A line for each row of each function that says what a value holds."""
    lines = []
    with db.transaction(force_rollback=True):
        db.execute("SET LOCAL jit = off")
        db.execute(f"CREATE TEMP TABLE t AS SELECT {expression} AS p", parameters)
        for title, query in LISTINGS.items():
            for row in db.execute(f"SELECT r.* FROM t, LATERAL (SELECT {query}) AS r"):
                lines.append(f"{title} {json.dumps(row, ensure_ascii=False, default=str)}\n")
    return "".join(lines)


def read(name, suffix):
    data = (FORMAT1 / name).with_suffix(suffix).read_bytes()
    return Binary(data) if suffix == ".bin" else data.decode()


@pytest.mark.parametrize("name", NAMES)
def test_every_form_opens_to_the_same_rows(db, name):
    binary = read(name, ".bin")
    in_base64 = '{"$stored":"%s"}' % base64.b64encode(binary).decode()
    for form in binary, read(name, ".json"), in_base64:
        assert listing(db, "%s::profile", form) == read(name, ".rows")
        assert db.value("SELECT %s::profile = %s::profile", form, binary)


def test_bytes_on_disk_open_to_the_same_rows(new_database):
    """As after pg_upgrade: the receive function would have encoded them anew."""
    db = new_database()
    db.execute("CREATE CAST (bytea AS profile) WITHOUT FUNCTION")
    for name in NAMES:
        binary = read(name, ".bin")
        assert listing(db, "%s::bytea::profile", bytes(binary)) == read(name, ".rows")

        # Another zstd may pack the same content otherwise.
        for other in join(*split(binary)), join(*split(binary), pack=bytes):
            assert db.value("SELECT %s::bytea::profile = %s::profile", bytes(other), binary)


def test_a_source_keeps_its_number(db):
    """Most values are named after their source; later versions may add sources."""
    others = {"concatenated", "empty", "merged", "two_zstd_frames"}
    for name in set(NAMES) - others:
        assert db.value("SELECT format FROM profile_info(%s::profile)", read(name, ".bin")) == name


def test_the_values_cover_the_format():
    parts = [split(read(name, ".bin")) for name in NAMES]
    assert {summary[0] for _, summary, _ in parts} == {0, 1, 2}
    assert {kind for _, _, sections in parts for kind in sections} == set(range(6))
