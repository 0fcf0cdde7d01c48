"""profile_changes on real releases: its verdicts, its statistics and its plans."""

import json
import random

import numpy
import psycopg
import pytest

from database import connect
from demo_data import allow_parallel_plans, explain, load_profiles
from moderated import moderated_tests
from notices import notices
from releases import load_releases
from welch import benjamini_hochberg

PLANTED = [
    ("apply_discount_rules", "slower"),
    ("score_fraud_signals", "added"),
    ("legacy_tax_lookup", "removed"),
]


@pytest.fixture(scope="module")
def go():
    """A connection with the Go service in `scrapes`, and the demo's profiles in `source`."""
    with connect() as db:
        load_releases(db)
        load_profiles(db)
        yield db


def changes_of(db, arguments, source, *parameters):
    query = f"SELECT * FROM unnest((SELECT profile_changes({arguments}) FROM {source}))"
    return db.rows(query, *parameters)


def compare(db, before, after, scale_by, group_by=None):
    return changes_of(db, "p, release = %s, NULL, %s, %s", "scrapes WHERE release IN (%s, %s)",
                      after, scale_by, group_by, before, after)


def causes(changes):
    return [(change.name, change.verdict) for change in changes if change.is_cause]


def notices_of(db, *query):
    found = notices(db)
    return changes_of(db, *query), found


def assert_same(found, expected):
    """Sums in another order round differently, which may also reorder ties."""
    assert causes(found) == causes(expected)
    assert len(found) == len(expected) > 0
    for pair in zip(*(sorted(rows, key=lambda r: (r.name, r.file or "")) for rows in
                      (found, expected))):
        assert tuple(pair[0]) == pytest.approx(tuple(pair[1]), rel=1e-7, abs=1e-12)


@pytest.mark.parametrize("scale_by", ["total", "duration", "profiles"])
def test_a_function_that_calls_a_library_more_is_the_cause(go, scale_by):
    changes = compare(go, "base", "callee", scale_by)
    assert causes(changes) == causes(changes[:1]) == [("main.validate", "slower")]
    assert changes[0].in_app and changes[0].total_b / changes[0].total_a > 5
    verdicts = {change.name: change.verdict for change in changes}
    assert (verdicts["main.checkout"], verdicts["regexp.compile"]) == ("slower", "added")
    assert causes(compare(go, "callee", "base", scale_by)) == [("main.validate", "faster")]


def test_what_fills_the_share_of_a_speed_up_is_no_cause(go):
    """These two processes also differ a little in their other functions."""
    changes = compare(go, "callee", "moved", "total")
    assert {verdict for _, verdict in causes(changes)} == {"faster"}
    assert ("main.validate", "faster") in causes(changes)


def test_means_are_those_of_go_tool_pprof(go):
    changes = {change.name: change for change in compare(go, "base", "callee", "profiles")}
    for name, seconds in (("main.validate", (0.47, 2.90)), ("all", (14.52, 16.69))):
        means = changes[name].total_a, changes[name].total_b
        assert means == pytest.approx([total * 1e9 / 24 for total in seconds])


def test_a_release_that_is_slower_everywhere_has_all_as_its_cause(go):
    changes = compare(go, "base", "uniform", "duration")
    assert causes(changes) == causes(changes[:1]) == [("all", "slower")]
    assert changes[0].delta / changes[0].total_a == pytest.approx(0.3, abs=0.01)
    by_share = compare(go, "base", "uniform", "total")
    assert {change.verdict for change in by_share} == {None}
    assert "all" not in {change.name for change in by_share}


@pytest.mark.parametrize("scale_by", ["total", "duration"])
def test_a_build_in_another_directory_has_no_verdict(go, scale_by):
    changes = compare(go, "base", "moved", scale_by)
    assert {(change.verdict, change.is_cause) for change in changes} == {(None, False)}
    assert [change.file for change in changes if change.name == "main.sign"] == ["main.go"]
    by_file = compare(go, "base", "moved", scale_by, "function")
    assert {c.verdict for c in by_file if c.name == "main.sign"} == {"added", "removed"}


@pytest.mark.parametrize("scale_by", ["total", "duration"])
def test_the_planted_functions_of_the_shop_are_the_causes(go, scale_by):
    changes = changes_of(go, "p, release = '1.1', NULL, %s", "source", scale_by)
    assert causes(changes) == causes(changes[:3]) == PLANTED


def test_a_canary_of_twenty_rows_finds_them_too(go):
    assert causes(changes_of(go, "p, release = '1.1'", "source WHERE id <= 50")) == PLANTED


@pytest.mark.parametrize("scale_by", ["total", "duration"])
def test_a_canary_of_three_rows_borrows_its_variance(go, scale_by):
    for first in range(25, 49, 3):
        changes = changes_of(go, "p, id > 24, NULL, %s",
                             "scrapes WHERE id <= 24 OR id - %s IN (0, 1, 2)", scale_by, first)
        assert causes(changes) == [("main.validate", "slower")]
        assert all(change.ci_low < change.ci_high for change in changes)


def test_a_canary_of_six_rows_that_does_more_of_everything(go):
    first = go.value("SELECT min(id) FROM scrapes WHERE release = 'uniform'")
    for start in range(first, first + 24, 6):
        changes = changes_of(go, "p, id > 24, NULL, 'duration'",
                             "scrapes WHERE id <= 24 OR id - %s BETWEEN 0 AND 5", start)
        assert ("all", "slower") in causes(changes)


def test_a_function_that_is_reverted_while_everything_does_more(go):
    assert causes(compare(go, "callee", "uniform", "duration")) == [
        ("all", "slower"), ("main.validate", "faster")]


def alarms(db, aggregate, table, release, small):
    """In how many of 100 random splits of one release there is a verdict."""
    ids = db.value(f"SELECT array_agg(id ORDER BY id) FROM {table} WHERE release = %s", release)
    sides = [random.Random(seed).sample(ids, small) for seed in range(100)]
    counts = db.rows(
        f"""SELECT count(q_value) AS tested, count(verdict) AS verdicts
            FROM (SELECT side, {aggregate}(p, side @> to_jsonb(id)) AS changes
                  FROM {table}, jsonb_array_elements(%s) WITH ORDINALITY AS splits (side, n)
                  WHERE release = %s GROUP BY n, side) AS results, unnest(changes)
            GROUP BY side""",
        json.dumps([side + [-n] for n, side in enumerate(sides, 1)]), release,
    )
    assert len(counts) == 100 and all(count.tested > 100 for count in counts)
    return sum(count.verdicts > 0 for count in counts)


@pytest.mark.parametrize("small", [2, *(pytest.param(n, marks=pytest.mark.slow) for n in (3, 10))])
@pytest.mark.parametrize("aggregate", ["profile_changes", "profile_regressions"])
def test_splits_of_one_release_are_quiet(go, aggregate, small):
    assert alarms(go, aggregate, "scrapes", "base", small) <= 5


@pytest.mark.slow
@pytest.mark.parametrize("small", [2, 3, 10, 15])
@pytest.mark.parametrize("aggregate", ["profile_changes", "profile_regressions"])
def test_splits_of_the_demo_are_quiet(go, aggregate, small):
    assert alarms(go, aggregate, "source", "1.0", small) <= 5


@pytest.mark.parametrize("scale_by, rows, by_host", [
    ("total", 48, False), ("duration", 48, False), ("profiles", 31, False),
    ("total", 48, True), ("profiles", 27, True),
])
def test_statistics_agree_with_scipy(go, scale_by, rows, by_host):
    """Each row's weights are taken from profile_top, which shares no code with the sums."""
    source = f"scrapes WHERE id <= {rows}"
    weights, samples = {}, numpy.zeros(rows)
    for row in go.rows(
        f"""SELECT id, t.*, profile_total(p) AS whole,
                   extract(epoch FROM (profile_info(p)).duration)::float8 AS seconds
            FROM (SELECT * FROM {source}) AS s, profile_top(p, group_by => 'name') AS t"""
    ):
        divisor = {"total": row.whole, "duration": row.seconds, "profiles": 1}[scale_by]
        weights.setdefault(row.name, numpy.zeros((2, rows)))[:, row.id - 1] = row.self, row.total
        weights[row.name][:, row.id - 1] /= divisor
        weights.setdefault("all", numpy.zeros((2, rows)))[1, row.id - 1] = row.whole / divisor
        samples[row.id - 1] = 1e7 / divisor
    if scale_by == "total":
        del weights["all"]
    # These made-up hosts have from 1 to 13 rows, and one has rows on both sides.
    ids = numpy.arange(1, rows + 1)
    tests = moderated_tests(
        {(name, kind): values
         for name, both in weights.items() for kind, values in enumerate(both) if values.any()},
        ids > 24, samples.mean(), scale_by == "total",
        numpy.floor((ids + 2) ** 0.5) if by_host else None)
    of_functions = {key: p for key, (p, _) in tests.items() if key[0] != "all"}
    q_values = dict(zip(of_functions, benjamini_hochberg(list(of_functions.values()))))
    q_values |= {key: min(5 * p, 1) for key, (p, _) in tests.items() if key[0] == "all"}

    producer = ", ARRAY[floor(sqrt(id + 2))::text]" if by_host else ""
    changes = changes_of(go, f"p, release = 'callee', NULL, %s, 'name'{producer}", source, scale_by)
    assert sorted(change.name for change in changes) == sorted(weights)
    for change in changes:
        means = [side.mean() for both in weights[change.name] for side in numpy.split(both, [24])]
        delta, margin = means[3] - means[2], tests[change.name, 1][1]
        q_value = min(q_values.get((change.name, 0), 1), q_values[change.name, 1])
        # An interval has microseconds, so durations are only that exact here.
        assert change[4:11] == pytest.approx(
            (*means, delta, delta - margin, delta + margin), abs=1e-5 * max(means)
        )
        assert change.q_value == pytest.approx(q_value, rel=1e-3)
        assert (change.verdict is not None) == (q_value < 0.05)
    order = [(not c.is_cause, c.verdict is None, -c.delta) for c in changes]
    assert order == sorted(order)


@pytest.mark.parametrize("ids, counts", [([1, 25], "1 before and 1"), ([1, 2], "2 before and 0")])
def test_too_few_rows_get_a_notice(db, ids, counts):
    load_releases(db)
    changes, said = notices_of(db, "p, id > 24", "scrapes WHERE id = ANY(%s)", ids)
    assert said == [
        f"no verdict: each side needs two observations, and there are {counts} after"
    ]
    assert {(c.ci_low, c.ci_high, c.q_value, c.verdict, c.is_cause) for c in changes} == {
        (None, None, None, None, False)
    }


def test_no_rows_give_null_and_a_notice(db):
    assert notices_of(db, "NULL::profile, true", "generate_series(1, 3)") == (
        [], ["no verdict: each side needs two observations, and there are no rows"]
    )


FOLDED = "unnest(%s::text[]) WITH ORDINALITY AS given (f, n)"


def test_rows_without_a_duration_get_a_notice(db):
    arguments = "profile_parse(f), n > 2, NULL, 'duration'"
    changes, said = notices_of(db, arguments, FOLDED, ["main 1"] * 4)
    assert said[0] == "rows left out for having no duration: 4"
    assert [(change.name, change.verdict) for change in changes] == [("all", None)]


def test_an_idle_row_is_an_observation_but_has_no_shares(db):
    rows = ["f 4", "f 0", "f 6", "f 2"]
    for scale_by, means in (("profiles", (2, 4)), ("total", (1, 1))):
        changes = changes_of(db, "profile_parse(f), n > 2, NULL, %s", FOLDED, scale_by, rows)
        assert [(c.total_a, c.total_b) for c in changes if c.name == "f"] == [means]


def test_a_merged_row_is_divided_by_its_count_and_recursion_counts_once(db):
    changes = changes_of(db, "profile_add(p, p), true, NULL, 'profiles'",
                         "profile_parse(E'f;g;f;g 3\\nf;g;f 2') AS p")
    assert {c.name: (c.self_b, c.total_b) for c in changes} == {
        "all": (0, 5), "f": (2, 5), "g": (3, 5),
    }


@pytest.mark.parametrize("arguments, message", [
    ("p, true, 'heat'", 'metric "heat"'),
    ("p, true, NULL, 'none'", '"total", "duration", "profiles"'),
    ("p, true, NULL, NULL, 'build'", '"module", "stable"'),
    ("p, true, NULL, CASE WHEN id = 2 THEN 'duration' END", "scale_by must be the same"),
    ("p, true, NULL, NULL, CASE WHEN id = 2 THEN 'name' END", "group_by must be the same"),
    ("p, true, NULL, NULL, NULL, NULL, id = 2", "renamings must be the same"),
    ("(SELECT profile_agg(ARRAY['f'], -1)), true", "negative weights"),
])
def test_what_cannot_be_compared_is_an_error(go, arguments, message):
    with pytest.raises(psycopg.DataError, match=message):
        changes_of(go, arguments, "source")


@pytest.mark.parametrize("cache_size", ["DEFAULT", "'64kB'"])
def test_thin_rows_and_parallel_plans_give_the_same(new_database, cache_size):
    db = new_database()
    load_profiles(db)
    # Workers share a table by the page, so each row gets its own.
    db.execute(
        """CREATE TABLE symbols AS
           SELECT id % 3 AS batch, profile_symbols_agg(p) AS s FROM source GROUP BY 1;
           CREATE TABLE spread (id int, release text, batch int, thin profile_thin, pad text)
           WITH (fillfactor = 10);
           INSERT INTO spread SELECT id, release, batch, profile_shrink(p, s), repeat(' ', 900)
           FROM source JOIN symbols ON batch = id % 3 ORDER BY id % 7"""
    )
    arguments = "p, release = '1.1', NULL, 'duration', NULL, ARRAY[mod(id, 15)::text]"
    plain = changes_of(db, arguments, "source")
    assert causes(plain) == PLANTED
    thin = "(SELECT *, profile_expand(thin, s) AS p FROM spread NATURAL JOIN symbols) AS v"
    db.execute(f"SET profile.cache_size = {cache_size}; SET max_parallel_workers_per_gather = 0")
    assert_same(changes_of(db, arguments, thin), plain)

    db.execute("SET max_parallel_workers_per_gather = 2")
    allow_parallel_plans(db)
    plan = explain(db, f"SELECT profile_changes({arguments}) FROM {thin}", "ANALYZE")
    assert "Partial Aggregate" in plan and "Workers Launched: 2" in plan
    assert_same(changes_of(db, arguments, thin), plain)


def test_as_a_window_function(go):
    frames = go.rows(
        """SELECT id, profile_changes(p, mod(id, 2) = 0) OVER (ORDER BY id)::text AS changes
           FROM source WHERE id <= 6"""
    )
    query = "SELECT profile_changes(p, mod(id, 2) = 0 ORDER BY id)::text FROM source WHERE id <= %s"
    assert [frame.changes for frame in frames] == [go.value(query, n) for n in range(1, 7)]
