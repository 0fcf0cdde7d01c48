"""Profiles of every source and shape, kept both plain and thin.

The views `plain` and `expanded` have the same rows, with the columns id and p.
"""

import contextlib
import json
import random

import psycopg

import strategies
from database import connect, temporary_database
from paths import FIXTURES
from stored_files import Binary

FORMAT1 = {path.stem: Binary(path.read_bytes())
           for path in sorted((FIXTURES / "format1").glob("*.bin"))}
SMALL = [value for name, value in FORMAT1.items() if name != "two_zstd_frames"]

# The padding sends one of the symbols values to TOAST, however small it is.
SCHEMA = """
    CREATE TABLE symbols (id bigint PRIMARY KEY, s profile_symbols NOT NULL, padding text)
      WITH (toast_tuple_target = 128);
    ALTER TABLE symbols ALTER padding SET STORAGE plain;
    CREATE TABLE recorded (
      id serial PRIMARY KEY, original profile, symbols_id bigint, thin profile_thin);
    CREATE VIEW plain AS SELECT id, original AS p FROM recorded;
    CREATE VIEW expanded AS SELECT recorded.id, profile_expand(thin, s) AS p
      FROM recorded LEFT JOIN symbols ON symbols.id = symbols_id"""

FRAMES = [{"function": "main", "in_app": False}, {"function": "f", "lineno": 1},
          {"function": "f", "lineno": 2}, {"function": "linked", "in_app": True}]
METRICS = [{"name": "samples", "unit": "count", "default": True}]
ODD = [
    # Weights that cancel once two stacks are one, by stack and by sample.
    {"frames": FRAMES, "stacks": [[1, 0], [2, 0], [0], []],
     "samples": [{"stack_id": n, "$weights": [w]} for n, w in enumerate([5, -3, 2, -2])],
     "$profile": {"detail": "stacks", "metrics": METRICS}},
    {"frames": FRAMES, "stacks": [[1, 0], [2, 1, 0], [3]],
     "samples": [{"stack_id": n % 3, "thread_id": n % 2, "elapsed_since_start_ns": n * 10**6,
                  "$weights": [w]} for n, w in enumerate([4, -1, 0, -4, 3, 0])],
     "$profile": {"detail": "timeline", "metrics": METRICS}},
    # A trace link to a node that no sample is at or below, and one to the root.
    {"frames": FRAMES, "stacks": [[1, 0], [3, 2, 0], []],
     "samples": [{"stack_id": 0, "thread_id": 1, "elapsed_since_start_ns": 0, "$weights": [2]}],
     "$profile": {"detail": "timeline", "metrics": METRICS, "traces": [
         {"stack_id": 1, "thread_id": "1", "trace_id": "0", "offset_ns": 5, "duration_ns": 9},
         {"stack_id": 2, "thread_id": "2", "trace_id": "51"}]}},
]


def random_document(rng):
    """Like those of the property tests, whose frames differ in any one field."""
    frames = [strategies.pick(rng, strategies.FRAME_FIELDS) for _ in range(6)] + FRAMES[1:2]
    stacks = [rng.choices(range(len(frames)), k=rng.randrange(6)) for _ in range(6)]
    samples = [{"stack_id": rng.randrange(len(stacks)),
                "timestamp": strategies.EPOCH + rng.randrange(30) / 1000,
                **strategies.pick(rng, strategies.SAMPLE_FIELDS)} for _ in range(20)]
    return {"version": "2", **strategies.pick(rng, strategies.METADATA_FIELDS),
            "profile": {"frames": frames, "stacks": stacks, "samples": samples,
                        "thread_metadata": {"1": {"name": "main"}}}}


def add(db, values):
    for value in values:
        db.execute("INSERT INTO recorded (original) VALUES (%s::profile)",
                   [json.dumps(value) if isinstance(value, dict) else value])


def compact(db, batches=3):
    """Neighbouring rows get different symbols."""
    db.execute(f"""
        INSERT INTO symbols SELECT id % {batches}, profile_symbols_agg(original),
                                   CASE id % {batches} WHEN 0 THEN repeat('-', 3000) END
        FROM recorded GROUP BY 1;
        UPDATE recorded SET symbols_id = symbols.id, thin = profile_shrink(original, s)
        FROM symbols WHERE symbols.id = recorded.id % {batches};
        CLUSTER recorded USING recorded_pkey; ANALYZE recorded, symbols""")


def fill(db):
    rng = random.Random(1)
    db.execute(SCHEMA)
    add(db, [random_document(rng) for _ in range(6)])
    db.execute("""INSERT INTO recorded (original) SELECT unnest(ARRAY[
                    profile_merge(p), profile_concat(p), NULL]) FROM plain""")
    add(db, SMALL + ODD)
    compact(db)


@contextlib.contextmanager
def filled_database():
    with temporary_database() as name:
        with connect(dbname=name, options="-c jit=off") as db:
            db.execute("CREATE EXTENSION profile")
            fill(db)
        yield name


def outcome(db, query, *parameters):
    """A query's rows, or else the error with which it refuses its data."""
    try:
        return db.execute(query, parameters or None).fetchall()
    except (psycopg.DataError, psycopg.NotSupportedError) as error:
        return error.sqlstate, error.diag.message_primary


def flat(expression):
    """An array cannot hold a lazy value."""
    return f"(ARRAY[{expression}])[1]"
