"""The union of a merge's parts has the bytes of a profile that lists the sums of their stacks.

The sums are worked out here.  A small profile.cache_size makes the merge hold its rows as parts.
"""

import random
from collections import Counter, defaultdict

import psycopg
import pytest

import shared_data

DEEPEST = 16384


def document(frames, sums, metrics, profiles=1):
    """Sums are Counters of metrics, by a stack of frame numbers that begins at the root."""
    return {"frames": frames, "stacks": [stack[::-1] for stack in sums],
            "samples": [{"stack_id": n, "$weights": [weights[m] for m in metrics]}
                        for n, weights in enumerate(sums.values())],
            "$profile": {"format": "folded", "detail": "stacks", "profiles": profiles, "metrics": [
                {"name": m, "unit": "count", "default": m == "m0"} for m in metrics]}}


def random_stacks(rng, frames, count):
    """Each extends a prefix of an earlier one."""
    stacks = [()]
    while len(stacks) < count:
        earlier = rng.choice(stacks)
        stacks.append(earlier[:rng.randrange(len(earlier) + 1) if rng.random() < 0.3 else 30]
                      + tuple(rng.choices(range(frames), k=rng.choice([1, 1, 2, 6]))))
    return stacks


def fill(db, rng, row_count, stack_count, metric_count, has_twins):
    """Adds the rows, and gives their sum.  A twin differs from its frame only in a detail."""
    frames = [{"function": f"f{n % 7}", "filename": f"{n % 3}.py", "lineno": n + 1}
              for n in range(rng.choice([2, 5, 40]))]
    twins = [{**frame, "data": {"twin": True}} for frame in frames if has_twins]
    stacks = random_stacks(rng, len(frames + twins), stack_count)
    metrics = [f"m{n}" for n in range(metric_count)]
    whole, rows = defaultdict(Counter), []
    for number in range(row_count):
        own = metrics if number == 0 else ["m0", *(m for m in metrics[1:] if rng.random() < 0.6)]
        size = stack_count // (2 if number < 2 else rng.choice([1, 2, 10, 100, 1000]))
        sums = {stack: Counter({m: rng.choice([-1, 0, 1, 1 if m == "m0" else 2**40]) for m in own})
                for stack in rng.sample(stacks, size)}
        rows.append(document(frames + twins, sums, own))
        for stack, weights in sums.items():
            whole[tuple(frame % len(frames) for frame in stack)].update(weights)
    db.execute(shared_data.SCHEMA)
    shared_data.add(db, [*rows, document(frames, whole, metrics, row_count)])
    db.execute(f"""CREATE TABLE expected AS SELECT p FROM plain WHERE id > {row_count};
                   DELETE FROM recorded WHERE id > {row_count}""")
    shared_data.compact(db, rng.choice([1, 2, 5]))


@pytest.mark.parametrize("seed, rows, stacks, metrics, has_twins", [
    *((seed, 2 + seed, 300, [1, 2, 3, 12][seed % 4], seed % 3 == 0) for seed in range(24)),
    (24, 6, 24000, 2, False), (25, 6, 24000, 2, True)])
def test_a_union_has_the_bytes_of_its_sums(db, seed, rows, stacks, metrics, has_twins):
    with db.transaction(force_rollback=True):
        fill(db, random.Random(seed), rows, stacks, metrics, has_twins)
        db.execute("SET profile.cache_size = '100kB'")
        for view in "plain", "expanded":
            parcel = db.value(f"SELECT profile_parcel(profile_merge(p)) FROM {view}")
            assert parcel.startswith(b"P")
            for use in ["{}", f"profile_store_only({{}}, 'm{metrics - 1}')", "profile_filter({})",
                        "profile_callees({}, 'f1')",
                        "profile_subtract({}, (SELECT p FROM plain WHERE id = 1))"]:
                query = f"SELECT profile_send({use}) FROM {{}}"
                assert (db.value(query.format("profile_merge(p)", view))
                        == db.value(query.format("p", "expected"))), (view, use)


def merge_of(db, rows):
    with db.transaction(force_rollback=True):
        db.execute(shared_data.SCHEMA)
        shared_data.add(db, rows)
        db.execute("SET profile.cache_size = '100kB'")
        return shared_data.outcome(db, "SELECT profile_send(profile_merge(p)) FROM plain")


FRAMES = [{"function": f"f{n}"} for n in range(200)]


def chains(firsts, metrics=("m0",), weight=1, profiles=1):
    """A stack of the greatest depth below each of these frames."""
    sums = {(first,) + (0,) * (DEEPEST - 1): Counter(m0=weight) for first in firsts}
    return document(FRAMES, sums, metrics, profiles)


def test_the_deepest_stacks_are_joined_or_cancel(db):
    rows = [chains([0, 1]), chains([1, 2], weight=-1), chains([2, 3]), chains([4])]
    assert merge_of(db, rows) == merge_of(db, [chains([0, 3, 4], profiles=4)])
    assert (merge_of(db, [chains([1]), chains([1], weight=-1)])
            == merge_of(db, [chains([], profiles=2)]))


def test_weights_that_overflow_are_refused_though_each_total_is_zero(db):
    def row(first, second):
        sums = {(first,) * 200: Counter(m0=2**62 - 1), (second,) * 200: Counter(m0=1 - 2**62)}
        return document(FRAMES, sums, ["m0"])

    assert merge_of(db, [row(0, 1), row(0, 2), row(0, 3)])[0] == "22003"


def test_a_union_with_too_many_weights_is_refused(db):
    """No row has that many, but 50 such stacks with 256 metrics do."""
    rows = [chains(range(25)), chains(range(25, 50)), chains([], [f"m{n}" for n in range(256)])]
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="number of weights"):
        merge_of(db, rows)
