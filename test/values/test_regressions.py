"""profile_regressions: finds what was planted and nothing else, and agrees with SciPy."""

import random

import numpy
import pytest

from demo_data import allow_parallel_plans, explain, load_profiles
from welch import benjamini_hochberg, scipy_test

PLANTED = {
    "apply_discount_rules": "slower",
    "score_fraud_signals": "added",
    "legacy_tax_lookup": "removed",
}
STATISTICS = ("ci_low", "ci_high", "p_value", "q_value", "verdict")


def changes_of(db, arguments, source, *parameters):
    query = f"SELECT * FROM unnest((SELECT profile_regressions({arguments}) FROM {source}))"
    return db.rows(query, *parameters)


def compare(db, before, after, copies=1):
    """The changes, by name, between two lists of profiles given as {function: weight}."""
    folded = ["".join(f"main;{f} {weight}\n" for f, weight in p.items()) for p in before + after]
    changes = changes_of(
        db,
        "p, n > %s",
        """(SELECT profile_parse(f) AS p, n
            FROM unnest(%s::text[]) WITH ORDINALITY AS given (f, n) OFFSET 0) AS parsed,
           generate_series(1, %s)""",
        len(before), folded, copies,
    )
    return {change.name: change for change in changes}


def assert_like_scipy(change, a, b):
    """Check a row against a function's share in each profile of either side."""
    a, b = numpy.asarray(a), numpy.asarray(b)
    delta = b.mean() - a.mean()
    assert change.share_a == pytest.approx(a.mean(), abs=1e-13)
    assert change.share_b == pytest.approx(b.mean(), abs=1e-13)
    assert change.share_delta == pytest.approx(delta, abs=1e-13)

    p_value, margin = scipy_test(a, b)
    assert change.p_value == pytest.approx(p_value, rel=1e-7, abs=1e-300)
    assert change.ci_high - change.share_delta == pytest.approx(margin, rel=1e-7)
    assert change.share_delta - change.ci_low == pytest.approx(margin, rel=1e-7)


def assert_corrected(changes):
    q_values = [change.q_value for change in changes]
    expected = benjamini_hochberg([change.p_value for change in changes])
    assert q_values == pytest.approx(expected, rel=1e-12, abs=0)
    assert q_values == sorted(q_values)
    assert [change.verdict is not None for change in changes] == [q < 0.05 for q in expected]


def check_against_scipy(db, before, after, copies=1):
    changes = compare(db, before, after, copies)
    assert set(changes) == {f for p in before + after for f in p if p[f]}
    for name, change in changes.items():
        shares = [[p.get(name, 0) / sum(p.values()) for p in side] for side in (before, after)]
        assert_like_scipy(change, *(numpy.tile(side, copies) for side in shares))
    assert_corrected(list(changes.values()))
    return changes


def random_side(seed, count, growth=0):
    """Profiles of 20 functions, from common to rare, the first few of which grow."""
    rng = random.Random(seed)
    return [
        {
            f"f{i}": rng.randint(1, 100) + growth * max(5 - i, 0)
            for i in range(20)
            if rng.random() >= i / 22
        }
        for _ in range(count)
    ]


def assert_same_changes(found, expected):
    """Sums in another order round differently, which may also reorder ties."""
    assert len(found) == len(expected) > 0
    for pair in zip(*(sorted(rows, key=identity) for rows in (found, expected))):
        assert tuple(pair[0]) == pytest.approx(tuple(pair[1]), rel=1e-9, abs=1e-14)


def identity(change):
    return change.name, change.file or "", round(change.share_a or 0, 9)


def test_exactly_the_planted_functions_get_a_verdict(db):
    load_profiles(db)
    changes = changes_of(db, "p, release = '1.1'", "source")
    assert len(changes) > 100
    assert [change.verdict is not None for change in changes[:4]] == [True, True, True, False]
    assert {change.name: change.verdict for change in changes if change.verdict} == PLANTED


@pytest.mark.parametrize("metric", ["samples", "wall"])
def test_real_profiles_agree_with_scipy(db, metric):
    load_profiles(db)
    shares = {}
    for row in db.rows("SELECT id, t.* FROM source, profile_top(p, %s) t WHERE self > 0", metric):
        shares.setdefault((row.name, row.file), numpy.zeros(60))[row.id - 1] = row.self_share
    changes = changes_of(db, "p, id > 30, %s", "source", metric)
    assert sorted((change.name, change.file) for change in changes) == sorted(shares)
    for change in changes:
        assert_like_scipy(change, *numpy.split(shares[change.name, change.file], 2))
    assert_corrected(changes)


@pytest.mark.parametrize("growth", [0, 10, 1000])
@pytest.mark.parametrize("before, after", [(2, 2), (2, 3), (2, 200), (200, 2), (7, 11), (90, 80)])
def test_sides_of_any_size_agree_with_scipy(db, before, after, growth):
    check_against_scipy(db, random_side(1, before), random_side(2, after, growth))


def test_many_rows_agree_with_scipy(db):
    """With 200,000 degrees of freedom, and p-values from near 1 to below 1e-100."""
    steps = {"a": 0, "b": 30, "c": 500, "d": -1500, "e": 10_000, "f": -9030}
    before = [dict(zip(steps, (10**6 + d, 10**6 - d) * 3)) for d in (100_000, -100_000)]
    after = [{f: p[f] + steps[f] for f in p} for p in before]
    changes = check_against_scipy(db, before, after, copies=50_000)
    assert changes["b"].p_value > 0.9 and 0 < changes["e"].p_value < 1e-100


def test_a_small_variance_survives_beside_a_large_mean(db):
    """Sums of squares would cancel here: the shares differ in their seventh digit."""
    before, after = (
        [{"f": 10**7 + d, "g": 10**7 - d} for d in side] for side in ((0, 3, -2, 1), (4, 9, 5))
    )
    assert 0.01 < check_against_scipy(db, before, after)["f"].p_value < 0.1


def test_without_variance_p_is_0_or_1(db):
    before = [{"same": n, "grows": n, "goes": n} for n in (1, 7, 10**9 + 7)]
    after = [{"same": 3 * n, "grows": 5 * n, "comes": n} for n in (3, 11)]
    changes = check_against_scipy(db, before, after)
    assert {name: (change.p_value, change.verdict) for name, change in changes.items()} == {
        "same": (1, None), "grows": (0, "slower"), "goes": (0, "removed"), "comes": (0, "added"),
    }


def test_variance_on_one_side_alone(db):
    after = [{"f": n, "g": 100} for n in (50, 52, 49, 51)]
    changes = check_against_scipy(db, [{"f": 1, "g": 1}] * 3, after)
    assert (changes["f"].verdict, changes["g"].verdict) == ("faster", "slower")


def test_a_uniform_slowdown_does_not_show(db):
    before = random_side(1, 10)
    after = [{f: 3 * weight for f, weight in p.items()} for p in before]
    assert {change.p_value for change in compare(db, before, after).values()} == {1}


def test_a_profile_that_totals_zero_is_no_observation(db):
    before, after = random_side(1, 5), random_side(2, 5, growth=50)
    zero = [{"f0": 0, "idle": 0}]
    assert compare(db, zero + before, after + zero * 9) == compare(db, before, after)
    assert compare(db, zero * 2, zero * 2) == {}


@pytest.mark.parametrize("before, share", [([], None), ([{"f": 2}], 1), ([{"f": 2}, {"f": 0}], 1)])
def test_a_side_of_fewer_than_two_has_no_statistics(db, before, share):
    change = compare(db, before, [{"f": 1, "g": 3}, {"f": 3, "g": 1}])["f"]
    assert (change.share_a, change.share_b) == (share, 0.5)
    assert {getattr(change, column) for column in STATISTICS} == {None}


def test_parallel_equals_serial(new_database):
    db = new_database()
    load_profiles(db)
    # Workers share a table by the page, so each row gets its own.
    db.execute(
        """CREATE TABLE spread (release text, p profile, pad text) WITH (fillfactor = 10);
           INSERT INTO spread SELECT release, p, repeat(' ', 900)
           FROM source, generate_series(1, 4) ORDER BY id % 7"""
    )
    query = "SELECT profile_regressions(p, release = '1.1') FROM spread"
    db.execute("SET max_parallel_workers_per_gather = 0")
    serial = db.rows(f"SELECT * FROM unnest(({query}))")
    db.execute("SET max_parallel_workers_per_gather = 2")
    allow_parallel_plans(db)
    query = f"SELECT * FROM unnest(({query}))"
    plan = explain(db, query, "ANALYZE")
    assert "Partial Aggregate" in plan and "Workers Launched: 2" in plan
    assert_same_changes(db.rows(query), serial)


@pytest.mark.parametrize("preceding", [5, 60])
def test_as_a_window_function(db, preceding):
    """Each frame's result is that of its rows alone, whether frames slide or grow."""
    load_profiles(db)
    frames = db.rows(
        f"""SELECT id, c.* FROM (
                SELECT id, profile_regressions(p, mod(id, 2) = 0)
                           OVER (ORDER BY id ROWS {preceding} PRECEDING) AS changes
                FROM source WHERE id <= 12) AS frames, unnest(changes) AS c"""
    )
    for last in range(1, 13):
        rows = "source WHERE id BETWEEN %s AND %s"
        expected = changes_of(db, "p, mod(id, 2) = 0", rows, last - preceding, last)
        assert [row[1:] for row in frames if row.id == last] == expected != []
