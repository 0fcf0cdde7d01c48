"""Naming a batch of thin rows at once gives what naming each plain row gives."""

import json
import random

import pytest

from debug_files import native_file
from stored_files import Binary

# Each has 4 bytes, so that addresses fall together.  "main" is both a leaf and an inlined caller.
CHAINS = [["main"], ["main", "sort"], ["main", "sort", "less"], [], ["parse"], ["sort"]]
METRICS = [{"name": "b", "unit": "count", "default": True}, {"name": "a", "unit": "bytes"}]


def debug_file(build):
    ranges = [(4 * n, [(name, f"{name}.c", 1) for name in chain]) for n, chain in enumerate(CHAINS)]
    return Binary(native_file([build], ranges + [(4 * len(CHAINS), [])]))


def random_row(rng):
    """With negative weights, labels and trace links, and perhaps without samples."""
    files = rng.choice([["linked:aa"], ["linked:bb"], ["linked:aa", "linked:bb"]])
    frames = [{"function": hex(rng.randrange(28)), "filename": rng.choice(files),
               **rng.choice([{}, {"in_app": True}, {"data": {"k": 1}}])} for _ in range(8)]
    frames += [{"function": "main", "filename": "main.c", "lineno": 1}, {"function": "other"}]
    stacks = [rng.choices(range(len(frames)), k=rng.randrange(5)) for _ in range(12)]
    extra = {"detail": rng.choice(["stacks", "samples", "timeline"]), "metrics": METRICS}
    samples = [{"stack_id": rng.randrange(10), "$weights": rng.choices([-1, 0, 1, 1, 50], k=2)}
               for _ in range(rng.randrange(20))]
    if extra["detail"] != "stacks":
        for n, sample in enumerate(samples):
            sample.update(thread_id=rng.choice("12"), **{"$labels": {"n": str(n % 3)}})
            if extra["detail"] == "timeline":
                sample["elapsed_since_start_ns"] = n // 2
        if rng.random() < 0.5:
            extra["traces"] = [{"trace_id": id * 32, "stack_id": rng.randrange(12)} for id in "ab"]
    return json.dumps({"release": f"1.{rng.randrange(3)}", "$profile": extra,
                       "profile": {"frames": frames, "stacks": stacks, "samples": samples}})


@pytest.fixture
def batch(new_database):
    """Row n is given the files whose number shares a bit with n, so every fourth has none."""
    db, rng = new_database(), random.Random(1)
    db.execute("""CREATE TABLE rows AS SELECT id, p::profile
                  FROM unnest(%s::text[]) WITH ORDINALITY AS given (p, id)""",
               [[random_row(rng) for _ in range(200)]])
    db.execute("CREATE TABLE files (bit int, file profile_debug_file)")
    db.execute("INSERT INTO files VALUES (1, %s), (2, %s)", [debug_file("aa"), debug_file("bb")])
    db.execute("""CREATE TABLE thin AS SELECT id, profile_shrink(p, s) AS thin, s
                  FROM rows, (SELECT profile_symbols_agg(p) AS s FROM rows) AS symbols""")
    return db


@pytest.mark.parametrize("cache_size", ["64MB", "0"])
def test_each_row_is_named_from_its_own_files(batch, cache_size):
    batch.execute(f"SET profile.cache_size = '{cache_size}'")
    rows = batch.rows("""
        SELECT profile_send(profile_expand(new.thin, s)) = profile_send(expected) AS is_right,
               new.thin::text = profile_shrink(expected, s)::text AS is_as_if_shrunk,
               has_changed, expected <> p AS should_change
        FROM (SELECT (profile_store_named_batch(id, thin, s, file ORDER BY bit, id)).*
              FROM thin LEFT JOIN files ON id & bit <> 0) AS named,
             unnest(ids, thins, have_changed) AS new (id, thin, has_changed) JOIN rows USING (id),
             profile_symbolize(p, ARRAY(SELECT file FROM files WHERE id & bit <> 0)) AS expected""")
    assert len(rows) == 200
    assert set(rows) == {(True, True, True, True), (True, True, False, False)}


def test_a_batch_in_which_nothing_changes_gives_a_null(batch):
    assert batch.value("SELECT profile_store_named_batch(id, thin, s, %s) FROM thin",
                       debug_file("cc")) is None


def test_the_wanted_ids_are_those_of_profile_unnamed(batch):
    assert set(batch.rows("""
        SELECT (SELECT string_agg(id, ' ' ORDER BY id) FROM unnest(profile_store_wanted(p)) AS id),
               (SELECT string_agg(id, ' ' ORDER BY id) FROM profile_unnamed(p)) AS listed
        FROM rows""")) == {(ids, ids) for ids in (None, "aa", "bb", "aa bb")}
