"""profile_changes follows a function whose name differs between two builds."""

import numpy
import pytest

REST = {"main;serve;render": 300, "main;flush": 200}


def compare(db, before, after, scale_by="total", group_by=None, seed=0, renamings=None):
    """The causes and renamings, as {name: (verdict, renamed_from)}, and all the rows."""
    rng = numpy.random.default_rng(seed)
    folded = ["".join(f"{stack} {rng.poisson(rate)}\n" for stack, rate in (REST | side).items())
              for side in (before, after) for _ in range(10)]
    rows = db.rows(
        """SELECT * FROM unnest((
               SELECT profile_changes(profile_parse(f), n > 10, NULL, %s, %s, NULL, %s)
               FROM unnest(%s::text[]) WITH ORDINALITY AS given (f, n)))""",
        scale_by, group_by, renamings, folded)
    return {r.name: (r.verdict, r.renamed_from) for r in rows if r.is_cause or r.renamed_from}, rows


GENERATED = ["main.main.func{}", "main.main.func2.{}", "Cart.lambda$run${}", "Cart${}.run",
             "shop::main::{{closure#{}}}", "Program.<Main>b__2_{}", "main::{{lambda()#{}}}::call"]


@pytest.mark.parametrize("scale_by", ["total", "profiles"])
@pytest.mark.parametrize("pattern", GENERATED)
def test_numbered_names_that_shift(db, pattern, scale_by):
    one, two, three = (pattern.format(n) for n in (9, 10, 11))
    before = {f"main;{one}": 100, f"main;{two}": 150, f"main;{two};parse": 100}
    after = {f"main;{two}": 100, f"main;{three}": 150, f"main;{three};parse": 100}
    found, rows = compare(db, before, after, scale_by)
    assert found == {two: ("renamed", one), three: ("renamed", two)}
    assert one not in {row.name for row in rows} and not any(row.is_cause for row in rows)

    found, rows = compare(db, before, after | {f"main;{two}": 200}, scale_by)
    assert found[two] == ("slower", one) and found[three][1] == two
    assert [row.name for row in rows if row.is_cause] == [two]


@pytest.mark.parametrize("rates", [(0.2, 100, 30, 0.2), (0.2, 30, 100, 0.2), (2.6, 100, 30, 2.6)])
def test_a_shift_whose_first_and_last_names_are_seldom_sampled(db, rates):
    before, after = ({f"main;main.func{n}": rate for n, rate in enumerate(rates, first)}
                     for first in (1, 2))
    for seed in range(20):
        found, _ = compare(db, before, after, seed=seed)
        assert (found["main.func3"][1], found["main.func4"][1]) == ("main.func2", "main.func3")
        assert not {"added", "removed"} & {verdict for verdict, _ in found.values()}
        found, _ = compare(db, before, after | {"main;main.func3": 2 * rates[1]}, seed=seed)
        assert found["main.func3"][0] in ("slower", "added")


def test_one_minified_name_that_rises_steeply_is_no_shift(db):
    before = {"main;n (app.js:1)": 10, "main;u (app.js:1)": 50}
    assert compare(db, before, before | {"main;n (app.js:1)": 100})[0] == {"n": ("slower", None)}


def test_minified_names_that_shift_with_their_callers(db):
    def build(a, b, c):
        a, b, c = (f"{name} (app.js:1)" for name in (a, b, c))
        return {f"main;{a}": 50, f"main;{a};{b}": 300, f"main;{a};{c}": 100}

    assert compare(db, build(*"nrt"), build(*"rtu"))[0] == {
        "r": ("renamed", "n"), "t": ("renamed", "r"), "u": ("renamed", "t")}


def test_renamings_can_be_turned_off(db):
    sides = {"main;price": 100}, {"main;quote": 100}
    assert compare(db, *sides)[0] == {"quote": ("renamed", "price")}
    assert compare(db, *sides, renamings=False)[0] == {
        "price": ("removed", None), "quote": ("added", None)}


def test_any_name_with_the_same_callers_and_weight(db):
    before = {"main;serve;price": 100, "main;flush;price": 100, "main;serve;price;tax": 80}
    after = {stack.replace("price", "quote").replace("tax", "duty"): rate
             for stack, rate in before.items()}
    found, rows = compare(db, before, after, "profiles")
    assert found == {"quote": ("renamed", "price"), "duty": ("renamed", "tax")}
    [quote] = [row for row in rows if row.name == "quote"]
    assert (quote.total_a, quote.total_b) == pytest.approx((280, 280), rel=0.05)
    assert "renamed" not in {row.verdict for row in compare(db, before, after, None, "name")[1]}


@pytest.mark.parametrize("after", [{"main;serve;quote": 200}, {"main;flush;quote": 100}])
def test_another_weight_or_caller_is_no_renaming(db, after):
    found, rows = compare(db, {"main;serve;price": 100}, after, "profiles")
    assert found["quote"] == ("added", None)
    assert [row.verdict for row in rows if row.name == "price"] == ["removed"]


def test_a_new_closure_among_old_ones_is_added(db):
    before = {"main;main.func1": 100, "main;main.func2": 250}
    after = {"main;main.func1": 100, "main;main.func2": 500, "main;main.func3": 250}
    assert compare(db, before, after, "profiles")[0] == {
        "main.func2": ("added", None), "main.func3": ("renamed", "main.func2")}


def test_closures_that_trade_their_weights_were_not_renamed(db):
    before = {"main;main.func1": 100, "main;main.func2": 250}
    after = {"main;main.func1": 250, "main;main.func2": 100}
    assert compare(db, before, after, "profiles")[0] == {
        "main.func1": ("slower", None), "main.func2": ("faster", None)}


def test_the_lines_in_the_names_of_pyroscope_for_node(db):
    def build(line):
        return {f"./app.js:tick:{line};./app.js:(anonymous:L#{line}:C#9):{line}": 100}

    _, rows = compare(db, build(4), build(5))
    assert {row.name: row.verdict for row in rows if "app.js" in row.name} == {
        "./app.js:tick": None, "./app.js:(anonymous)": None}
