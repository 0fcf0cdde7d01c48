"""The values of fixtures/format1, and the listing that their .rows files hold."""

import json

from paths import FIXTURES
from stored_files import Binary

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
