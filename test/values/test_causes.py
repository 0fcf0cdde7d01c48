"""The causes that profile_changes finds, in a made-up program with planted changes."""

import numpy
import pytest

# Samples in a row, by stack.  What begins with "java." is a library.
PROGRAM = {
    "java.serve;main": 10,
    "java.serve;main;checkout": 20,
    "java.serve;main;checkout;price": 40,
    "java.serve;main;checkout;price;java.round": 30,
    "java.serve;main;checkout;tax": 50,
    "java.serve;main;checkout;escape": 30,
    "java.serve;main;checkout;java.json;java.encode": 40,
    "java.serve;main;search": 60,
    "java.serve;main;search;escape": 40,
    "java.serve;main;search;java.sort;compare": 70,
    "java.serve;main;search;java.json;java.encode": 30,
    "java.serve;main;report;walk": 20,
    "java.serve;main;report;walk;visit;walk": 30,
    "java.serve;main;report;walk;visit;walk;visit": 30,
    "java.serve;main;report;walk;visit;walk;visit;walk": 20,
    "java.serve;main;report;java.json;java.encode": 30,
    "java.serve;main;export;java.json;java.encode": 30,
    "java.serve;main;export;java.zip": 80,
    "java.serve;main;login;java.hash": 90,
    "java.gc;java.mark": 60,
}


def times(factor, text, program=PROGRAM):
    """The program with the stacks that have this text made heavier; "$" is a stack's end."""
    return {s: rate * (factor if text in f";{s}$" else 1) for s, rate in program.items()}


def causes(db, before, after, scale_by, rows=(30, 30), seed=0):
    rng = numpy.random.default_rng(seed)
    folded = [
        "".join(f"{stack} {rng.poisson(rate * load)}\n" for stack, rate in program.items())
        for program, count in zip((before, after), rows) for load in rng.uniform(0.9, 1.1, count)
    ]
    found = db.rows(
        """SELECT name, verdict FROM unnest((
               SELECT profile_changes(profile_parse(f), n > %s, NULL, %s)
               FROM unnest(%s::text[]) WITH ORDINALITY AS given (f, n))) WHERE is_cause""",
        rows[0], scale_by, folded,
    )
    return dict(found)


CASES = {
    "its own code": (times(2, ";tax$"), {"tax": "slower"}),
    "its own code, under much that stays": (times(3, ";checkout$"), {"checkout": "slower"}),
    "a speed-up": (times(0.3, ";compare"), {"compare": "faster"}),
    "a library that it calls more": (times(2, ";java.zip"), {"export": "slower"}),
    "a shared library that it calls more": (times(3, ";search;java.json"), {"search": "slower"}),
    "a library that is slower for all": (times(2, ";java.encode"), {"java.encode": "slower"}),
    "a library that nobody calls": (times(2, ";java.mark"), {"java.mark": "slower"}),
    "a new library in two places": (
        PROGRAM | {"java.serve;main;login;java.re": 60, "java.serve;main;search;java.re": 70},
        {"login": "slower", "search": "slower"},
    ),
    "a helper that is slower for all": (times(2, ";escape"), {"escape": "slower"}),
    "a helper that one calls more": (times(4, ";checkout;escape"), {"checkout": "slower"}),
    "a loop over all its callees": (times(2, ";checkout"), {"checkout": "slower"}),
    "two of its callees": (
        times(2, ";price", times(2, ";tax")), {"price": "slower", "tax": "slower"},
    ),
    "a caller and its callee": (
        times(4, ";checkout$", times(2, ";tax")), {"checkout": "slower", "tax": "slower"},
    ),
    "recursion": (times(2, ";walk$"), {"walk": "slower"}),
    "its partner in recursion": (times(3, ";visit$"), {"visit": "slower"}),
    "several at once": (
        times(3, ";tax", times(2, ";java.hash", times(0.2, ";compare", times(2, ";java.zip")))),
        {"tax": "slower", "login": "slower", "export": "slower", "compare": "faster"},
    ),
    "a new function and its library": (
        PROGRAM | {"java.serve;main;login;audit": 5, "java.serve;main;login;audit;java.log": 60},
        {"audit": "added"},
    ),
    "a function that is gone": (times(0, ";tax"), {"tax": "removed"}),
    "nothing": (PROGRAM, {}),
}


@pytest.mark.parametrize("scale_by", ["total", "profiles"])
@pytest.mark.parametrize("case", CASES)
def test_the_planted_change_is_the_cause(db, case, scale_by):
    after, expected = CASES[case]
    for seed, rows in enumerate([(30, 30), (60, 15), (200, 200)]):
        assert causes(db, PROGRAM, after, scale_by, rows, seed) == expected


def test_a_slower_machine_does_not_hide_a_function(db):
    slower = times(1.4, "")
    assert causes(db, PROGRAM, slower, "profiles") == {"all": "slower"}
    assert causes(db, PROGRAM, times(3, ";tax", slower), "profiles") == {
        "all": "slower", "tax": "slower",
    }


def test_a_speed_up_does_not_hide_a_slower_machine(db):
    """The whole stays at 810 samples."""
    after = times(0.1, ";checkout", times(1.304, ""))
    assert causes(db, PROGRAM, after, "profiles") == {"all": "slower", "checkout": "faster"}


def test_a_program_of_one_function(db):
    before = {"main;spin": 90, "main;spin;java.sqrt": 10}
    assert causes(db, before, times(2, "", before), "profiles") == {
        "all": "slower", "spin": "slower",
    }


@pytest.mark.parametrize("scale_by", ["total", "profiles"])
def test_a_function_that_outweighs_all_others(db, scale_by):
    idle = PROGRAM | {"java.serve;main;wait": 2000}
    assert causes(db, idle, times(2, ";wait", idle), scale_by) == {"wait": "slower"}
    after = times(3, ";tax", times(3, ";compare", times(3, ";java.hash", idle)))
    assert causes(db, idle, after, scale_by) == dict.fromkeys(["tax", "compare", "login"], "slower")


@pytest.mark.parametrize("scale_by", ["total", "profiles"])
def test_a_noisy_function_answers_for_the_library_that_changed_below_it(db, scale_by):
    """The wait varies so much that export's own tests find nothing."""
    rows = [
        f"main;export;java.wait {n % 2 * 900}\nmain;search {2000 - n % 2 * 900}\n"
        f"main;export;java.zip {50 + n % 3 + (n >= 20) * 50}\n"
        for n in range(40)
    ]
    export, library = db.rows(
        """SELECT * FROM unnest((
               SELECT profile_changes(profile_parse(f), n > 20, NULL, %s)
               FROM unnest(%s::text[]) WITH ORDINALITY AS given (f, n)))
           WHERE is_cause OR name = 'java.zip'""",
        scale_by, rows,
    )
    assert (export.name, export.verdict, export.is_cause) == ("export", "slower", True)
    assert (library.name, library.verdict, library.is_cause) == ("java.zip", "slower", False)
    assert export.ci_low < 0 and export.q_value == library.q_value


def test_what_a_cause_leaves_of_its_thread_is_no_measure_of_the_others(db):
    before = {"main": 1, "main;serve": 250, "java.thread;poll": 400, "java.thread;send": 350}
    after = times(2.5, ";main", before)
    assert causes(db, before, after, "total", (6, 6)) == {"serve": "slower"}


def test_a_program_that_is_all_library(db):
    before = {stack.replace(";", ";java."): rate for stack, rate in PROGRAM.items()}
    for function in ("java.tax", "java.checkout"):
        assert causes(db, before, times(2, function, before), "total") == {function: "slower"}


def test_ever_new_stacks_neither_fill_the_state_nor_hide_the_cause(db):
    """Each row brings 30,000 new nodes: 900,000 in all, and over 50 MB if they were kept."""
    [(size, found)] = db.rows(
        """WITH rows AS (
               SELECT n, profile_agg(stack, weight) AS p FROM generate_series(1, 30) AS n,
                   LATERAL (SELECT regexp_split_to_array(md5(n || '.' || i), ''), 1
                            FROM generate_series(1, 1000) AS i
                            UNION ALL VALUES (ARRAY['main', 'slow'], 100 + n + 100 * mod(n, 2)))
                   AS stacks (stack, weight)
               GROUP BY n)
           SELECT (SELECT sum(total_bytes) FROM pg_backend_memory_contexts
                   WHERE name = 'profile paths' AND changes IS NOT NULL) AS size,
                  ARRAY(SELECT name FROM unnest(changes) WHERE is_cause) AS found
           FROM (SELECT profile_changes(p, mod(n, 2) = 1) AS changes FROM rows) AS result"""
    )
    assert 1e6 < size < 30e6 and found == ["slow"]
