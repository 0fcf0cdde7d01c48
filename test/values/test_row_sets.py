"""Functions give the same rows on demand, in a select list, as all at once, in FROM."""

import json

import pytest
from hypothesis import given, settings

from strategies import documents

SETS = [
    "flamegraph(p)", "flamegraph_diff(p, p)", "flamegraph_grafana(p)",
    "flamegraph_diff_grafana(p, p)", "profile_top(p)", "profile_top_diff(p, p)", "profile_calls(p)",
    "profile_stacks(p)", "profile_frames(p)", "profile_samples(p)", "profile_threads(p)",
    "profile_traces(p)"]
VALUES = "unnest(%s::text[]::profile[]) AS input (q), profile_rename(q, 'a', 'c') AS p"


@settings(max_examples=5)
@given(documents(), documents())
def test_the_same_rows(db, first, second):
    texts = [json.dumps(first), None, json.dumps(second)]
    for call in SETS:
        lazily = call.replace("(p", "(profile_rename(q, 'a', 'c')")
        assert db.rows(f"SELECT ({lazily})::text AS r FROM {VALUES}", texts) == db.rows(
            f"SELECT r::text AS r FROM {VALUES}, {call} AS r", texts), call


@pytest.mark.parametrize("call", ["profile_stacks", "profile_top"])
def test_a_scan_that_is_cut_short_starts_again(db, call):
    assert db.rows(f"""
        SELECT (SELECT {call}(profile_parse(n || e' 9\\nz 1')) LIMIT 1)::text ~ ('^..?' || n) AS own
        FROM generate_series(1, 3) AS n""") == [(True,)] * 3
