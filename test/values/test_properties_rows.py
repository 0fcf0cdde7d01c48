"""Properties of the functions that return rows: layouts, pruning, diffs, hot functions."""

import json
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from pytest import approx, fixture

import model
import strategies
from database import connect
from strategies import document_lists, documents, groupings, metrics

MERGE = "(SELECT profile_merge(p) FROM unnest(%s::text[]::profile[]) AS p)"

layouts = st.sampled_from(["left_heavy", "alphabetical"])
scalings = st.sampled_from(["none", "total", "duration", "profiles"])
# Powers of two, so that no rounding decides whether a node is light.
min_shares = st.sampled_from([0, 1 / 32, 1 / 8, 1 / 4, 1 / 2, 1])


@fixture(scope="module", params=["64MB", "0"])
def db(request):
    """Without a cache, a merge holds all its rows as parts."""
    with connect(options=f"-c profile.cache_size={request.param}") as db:
        yield db


def texts(inputs):
    return [json.dumps(document) for document in inputs]


def node_of(row):
    shown = model.Shown(row.name, row.file, row.line, row.module, row.in_app)
    if hasattr(row, "total"):
        return model.Node(shown, [row.total], [row.self])
    return model.Node(shown, [row.total_a, row.total_b], [row.self_a, row.self_b])


def tree_of(rows):
    """The rows as Nodes, having checked that they come depth-first and add up."""
    path = []
    for number, row in enumerate(rows):
        assert row.id == number and (row.depth == 0) == (number == 0) and row.depth <= len(path)
        del path[row.depth:]
        node = node_of(row)
        node.start, node.key = row.start, row.id
        assert row.parent_id == (path[-1].key if path else None)
        if path:
            path[-1].children.append(node)
        path.append(node)
    for node in path[0].walk():
        parts = [node.self] + [child.total for child in node.children]
        assert node.total == list(map(sum, zip(*parts)))
    assert (path[0].shown.name, path[0].start) == ("all", 0)
    return path[0]


def check_layout(root, layout):
    def rank(node):
        weight = sum(node.total) if layout == "left_heavy" else 0
        return -weight, node.shown.name.encode(), (node.shown.file or "").encode()

    for node in root.walk():
        assert list(map(rank, node.children)) == sorted(map(rank, node.children))
        start = node.start
        for child in node.children:
            assert child.start == start
            start += sum(child.total)


def check_share(share, part, whole):
    assert (share or 0) == approx(part / whole if whole else 0)


def check_change(row, a, b, metric, scale_by):
    scale = model.scale(a, b, metric, scale_by)
    if scale is None:
        assert row.delta is row.self_delta is None
    else:
        assert row.delta == approx(float(row.total_b - row.total_a * scale), abs=1e-6)
        assert row.self_delta == approx(float(row.self_b - row.self_a * scale), abs=1e-6)
    if status := model.status(row.total_a, row.total_b, scale):
        assert row.status == status


def same_nodes(found, expected):
    return sorted(repr(node.unordered()) for node in found) == sorted(
        repr(node.unordered()) for node in expected)


@given(document_lists(), layouts, metrics, groupings, st.booleans())
def test_flamegraph(db, inputs, layout, metric, group_by, inverted):
    source = MERGE if inputs[1:] else "(%s::text[])[1]::profile"
    rows = db.rows(f"SELECT * FROM flamegraph({source}, %s, %s, %s, %s)",
                   texts(inputs), layout, metric, group_by, inverted)
    root = tree_of(rows)
    expected = model.call_tree([model.read(*inputs)], metric, group_by, inverted)
    assert root.unordered() == expected.unordered()
    check_layout(root, layout)
    for row in rows if rows[0].total else []:
        check_share(row.share, row.total, rows[0].total)


@given(documents(same_times=False), metrics, groupings)
def test_call_order(db, document, metric, group_by):
    root = tree_of(db.rows("SELECT * FROM flamegraph(%s::profile, 'call_order', %s, %s)",
                           json.dumps(document), metric, group_by))
    expected = model.call_order(model.read(document), metric, group_by)
    assert Counter(repr((thread.total, thread.in_time())) for thread in root.children) == Counter(
        repr((thread.total, thread.in_time())) for thread in expected)
    ends = [thread.start + thread.total[0] for thread in root.children]
    assert [0, *ends] == [*(thread.start for thread in root.children), root.total[0]]


def compare_pruned(pruned, whole):
    """The totals of the nodes kept and dropped, having checked each (other) and each kept."""
    assert (pruned.total, pruned.self) == (whole.total, whole.self)
    kept, dropped = [], []
    remaining = {child.shown.name: child for child in pruned.children}
    other = remaining.pop("(other)", None)
    folded = []
    for child in whole.children:
        if match := remaining.pop(child.shown.name, None):
            kept_below, dropped_below = compare_pruned(match, child)
            kept += [sum(child.total), *kept_below]
            dropped += dropped_below
        else:
            folded.append(child.total)
    assert not remaining
    assert (other.total if other else []) == list(map(sum, zip(*folded)))
    return kept, dropped + list(map(sum, folded))


@given(document_lists(), st.none() | document_lists(), layouts, st.booleans(),
       min_shares, st.none() | st.integers(2, 30))
def test_pruning_drops_only_the_lightest(db, a, b, layout, inverted, min_share, max_rows):
    options = "group_by => 'name', inverted => %s, min_share => %s, max_rows => %s"
    if b:
        sides, layout = [a, b], "left_heavy"
        call = f"flamegraph_diff({MERGE}, {MERGE}, {options})"
    else:
        sides = [a]
        call = f"flamegraph({MERGE}, '{layout}', {options})"
    rows = db.rows(f"SELECT * FROM {call}", *map(texts, sides), inverted, min_share, max_rows)
    root = tree_of(rows)
    check_layout(root, layout)

    whole = model.call_tree([model.read(*side) for side in sides], "samples", "name", inverted)
    kept, dropped = compare_pruned(root, whole)
    threshold = min_share * sum(whole.total)
    assert all(weight >= max([threshold, *dropped]) for weight in kept)
    assert max_rows is None or len(rows) <= max_rows
    # One more node would take two rows at most: itself and its (other).
    if any(weight >= threshold for weight in dropped):
        assert max_rows and len(rows) > max_rows - 2 and len(list(whole.walk())) > max_rows


@given(documents(same_times=False), min_shares, st.none() | st.integers(1, 30))
def test_pruned_call_order_keeps_boxes_in_place(db, document, min_share, max_rows):
    query = "SELECT * FROM flamegraph(%s::profile, 'call_order', min_share => %s, max_rows => %s)"
    whole = db.rows(query, json.dumps(document), 0, None)
    rows = db.rows(query, json.dumps(document), min_share, max_rows)
    tree_of(rows)

    def boxes(rows):
        return {(row.depth, row.name, row.start, row.total) for row in rows}

    assert boxes(rows) <= boxes(whole)
    heavy = sorted((row.total for row in whole if row.total >= min_share * whole[0].total),
                   reverse=True)
    assert sorted((row.total for row in rows), reverse=True) == heavy[:max_rows]


@given(document_lists(), document_lists(min_size=0), st.booleans(),
       metrics, groupings, scalings, st.booleans())
def test_flamegraph_diff(db, a, b, swap, metric, group_by, scale_by, inverted):
    a, b = (b, a) if swap else (a, b)
    rows = db.rows(f"SELECT * FROM flamegraph_diff({MERGE}, {MERGE}, %s, %s, %s, %s)",
                   texts(a), texts(b), metric, group_by, scale_by, inverted)
    root = tree_of(rows)
    expected = model.call_tree([model.read(*a), model.read(*b)], metric, group_by, inverted)
    assert root.unordered() == expected.unordered()
    check_layout(root, "left_heavy")
    for row in rows[:20]:
        check_change(row, a, b, metric, scale_by)
        check_share(row.share_a, row.total_a, rows[0].total_a)
        check_share(row.share_b, row.total_b, rows[0].total_b)
        if rows[0].total_a and rows[0].total_b:
            assert row.share_delta == approx(row.share_b - row.share_a)


@given(document_lists(), document_lists(), metrics, scalings)
def test_aggregates_lay_out_the_merge(db, a, b, metric, scale_by):
    inputs = "unnest(%s::text[]::profile[], %s::boolean[]) AS input (p, is_after)"
    both = texts(a + b), [False] * len(a) + [True] * len(b)
    assert db.rows(
        f"SELECT * FROM unnest((SELECT flamegraph_agg(p, %s) FROM {inputs}))", metric, *both
    ) == db.rows(f"SELECT * FROM flamegraph({MERGE}, metric => %s)", both[0], metric)
    assert db.rows(
        f"SELECT * FROM unnest((SELECT flamegraph_diff_agg(p, is_after, %s, %s) FROM {inputs}))",
        metric, scale_by, *both,
    ) == db.rows(f"SELECT * FROM flamegraph_diff({MERGE}, {MERGE}, %s, scale_by => %s)",
                 texts(a), texts(b), metric, scale_by)


@given(document_lists(), metrics, groupings)
def test_top_and_calls(db, inputs, metric, group_by):
    samples = model.read(*inputs)
    arguments = texts(inputs), metric, group_by
    rows = db.rows(f"SELECT * FROM profile_top({MERGE}, %s, %s)", *arguments)
    assert same_nodes(map(node_of, rows), model.top([samples], metric, group_by))
    assert rows == sorted(rows, key=lambda row: -row.self)
    for row in rows:
        check_share(row.self_share, row.self, model.total(samples, metric))
        check_share(row.total_share, row.total, model.total(samples, metric))

    calls = db.rows(f"SELECT * FROM profile_calls({MERGE}, %s, %s)", *arguments)
    assert Counter(map(tuple, calls)) == Counter(model.calls(samples, metric, group_by))


@given(document_lists(), document_lists(), metrics, groupings, scalings)
def test_top_diff(db, a, b, metric, group_by, scale_by):
    rows = db.rows(f"SELECT * FROM profile_top_diff({MERGE}, {MERGE}, %s, %s, %s)",
                   texts(a), texts(b), metric, group_by, scale_by)
    assert same_nodes(map(node_of, rows),
                      model.top([model.read(*a), model.read(*b)], metric, group_by))
    assert rows == sorted(rows, key=lambda row: -abs(row.self_delta or 0))
    for row in rows:
        check_change(row, a, b, metric, scale_by)


@given(documents(), st.sampled_from(strategies.NAMES[:2] + ["(anonymous)"]), metrics,
       st.none() | st.sampled_from(strategies.FILES))
def test_function(db, document, name, metric, file):
    [row] = db.rows("SELECT * FROM profile_function(%s::profile, %s, %s, %s)",
                    json.dumps(document), name, metric, file)
    samples = model.read(document)

    def weight(part):
        return model.total(
            [sample for sample in samples
             if any(f.name == name and file in (None, f.file) for f in sample.stack[part])],
            metric)

    assert (row.self, row.total) == (weight(slice(-1, None)), weight(slice(None)))
    check_share(row.self_share, row.self, model.total(samples, metric))
    check_share(row.total_share, row.total, model.total(samples, metric))
