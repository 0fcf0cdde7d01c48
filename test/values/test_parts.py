"""A merge that holds its rows as parts answers exactly as release 1.1, which adds them up.

profile.cache_size sets when a merge begins to hold rows, so small values of it do that here.
"""

import json
import random
from collections import Counter

import psycopg
import pytest

import shared_data
import strategies
from database import connect, temporary_database
from demo_data import allow_parallel_plans, explain
from history import server_of

ROWS, BATCHES = 48, 3
TRIAL_CACHE = "3MB"  # with which the symbols are not large, but are held on trial
GROUPINGS = ["function", "name", "line", "file", "module", "stable"]
FRAME_FIELDS = {
    **strategies.FRAME_FIELDS,
    "filename": [strategies.ABSENT, "/b1/app/a.py", "/b2/app/a.py", "/b1/app/lib/b.py", "c.py"]}


def random_row(rng, frames, stacks, number):
    """Only the metric "signed" has negative weights, which often cancel.  Ties are common."""
    metrics = sorted({"b", *rng.sample(["a", "signed", "z"], rng.randrange(4))})
    weights = {"a": [0, 1, 2**40], "b": [1, 1, 1, 2, 9], "signed": [-1, 1, 1], "z": [0, 0, 10]}
    used = rng.sample(range(len(stacks)), rng.choice([0, 1, 3, 60]) if number % 4 else 2)
    return {"frames": frames, "stacks": stacks,
            "samples": [{"stack_id": stack, "$weights": [rng.choice(weights[m]) for m in metrics]}
                        for stack in used],
            "$profile": {"detail": "stacks", "metrics": [
                {"name": name, "unit": "count", "default": name == "b"} for name in metrics]}}


def fill(db, batches=BATCHES):
    rng = random.Random(1)
    frames = [strategies.pick(rng, FRAME_FIELDS) for _ in range(12)]
    frames += [{**frame, "data": {"differs": "in a detail"}} for frame in frames[:4]]
    frames += [{"function": "f"}, {"function": "(other)"}]
    stacks = [[]] + [rng.choices(range(len(frames)), k=rng.randrange(9)) for _ in range(300)]
    db.execute(shared_data.SCHEMA)
    shared_data.add(db, [random_row(rng, frames, stacks, number) for number in range(ROWS)])
    shared_data.compact(db, batches)
    db.execute("""
        CREATE VIEW mixed AS
        SELECT recorded.id, CASE recorded.id % 5 WHEN 0 THEN original
                            WHEN 1 THEN profile_mark_app(profile_expand(thin, s), '^nothing$')
                            ELSE profile_expand(thin, s) END AS p
        FROM recorded LEFT JOIN symbols ON symbols.id = symbols_id""")


def readings(rng):
    """Calls on the merges A and B."""
    for group_by in GROUPINGS:
        for metric in ["a", "b", "signed", "z"]:
            options = f"metric => '{metric}', group_by => '{group_by}'"
            yield f"profile_top(@A, {options})"
            yield f"profile_calls(@A, {options})"
            yield f"profile_top_diff(@A, @B, {options}, scale_by => 'total')"
            for inverted in [False, True]:
                pruning = (f"{options}, inverted => {inverted}, "
                           f"max_rows => {rng.choice([1, 2, 3, 10, 40, 200, 'NULL'])}, "
                           f"min_share => {rng.choice([0, 0, 0.004, 0.05])}")
                layout = rng.choice(["left_heavy", "alphabetical"])
                yield f"flamegraph(@A, '{layout}', {pruning})"
                yield f"flamegraph_diff(@A, @B, {pruning})"
    for call in ["profile_callers(@A, 'f')", "profile_callees(@A, 'f')", "profile_add(@A, @B)",
                 "profile_filter(@A, ignore => '^f$', hide => 'other')", "profile_subtract(@A, @B)",
                 "profile_filter(@A, focus => 'nothing')", "profile_rename(@A, '.*', 'x')",
                 "profile_subsample(@A, 2, 'b')", "coalesce(@A)"]:
        yield f"profile_send({call})"
    yield from transformed(rng)
    yield from ["profile_function(@A, 'f', 'signed')", "profile_metrics(@A)", "profile_info(@A)",
                "profile_stacks(@A, 'signed')", "profile_has_name(@A, 'f')",
                "flamegraph(@A, 'call_order')"]


TRANSFORMS = [
    "profile_callers({}, 'f')", "profile_callees({}, 'f')", "profile_mark_app({})",
    "profile_mark_app({}, 'lib')", "profile_rename({}, '^[^f].*', 'x')", "profile_filter({})",
    "profile_filter({}, focus => '^f$')", "profile_filter({}, ignore => 'other', hide => '^f$')",
    "profile_filter({}, in_app => true)", "profile_filter({}, focus => 'nothing')",
    "profile_filter({}, focus => '^f$', hide => '')"]


def scene(picture):
    """Its boxes and findings.  Of findings that tie, 1.1 showed whichever it met first."""
    return rf"""regexp_replace(substring({picture}, '"version":1,.*"texts":'),
                               '[[]\d+,"\w+",', '[', 'g')"""


def transformed(rng):
    """Readers apply a chain of transforms to each part on its own."""
    def chain(merge):
        for transform in rng.choices(TRANSFORMS, k=rng.choice([0, 1, 1, 2, 3])):
            merge = transform.format(merge)
        return merge

    for _ in range(20):
        a, b = chain("@A"), chain("@B")
        options = (f"metric => '{rng.choice(['a', 'b', 'b', 'signed', 'z'])}', "
                   f"group_by => '{rng.choice(GROUPINGS)}'")
        turned = f"{options}, inverted => {rng.random() < 0.5}"
        yield from [
            f"profile_top({a}, {options})", f"profile_top_diff({a}, {b}, {options})",
            f"flamegraph_diff({a}, {b}, {turned}, max_rows => {rng.choice([20, 'NULL'])})",
            f"profile_total({a}, '{rng.choice(['b', 'signed', 'z'])}')", f"profile_meta({b})",
            f"profile_metrics({a})", scene(f"flamegraph_svg({a}, {turned})"),
            scene(f"flamegraph_diff_svg({a}, {b}, {turned})")]


def queries():
    rng = random.Random(2)
    for call in readings(rng):
        a, b = (f"(SELECT profile_merge(p) FROM VIEW WHERE {rows})"
                for rows in rng.sample(["true", "id < 30", "mod(id, 2) = 0", "id = 4"], 2))
        yield f"SELECT r::text FROM {call.replace('@A', a).replace('@B', b)} AS r"

        # Small groups pick their stacks out of the symbols.
        if rng.random() < 0.3:
            yield f"""
                SELECT r::text
                FROM (SELECT id / {rng.choice([2, 9])}, profile_merge(p),
                             profile_merge(p) FILTER (WHERE mod(id, 3) > 0)
                      FROM VIEW GROUP BY 1 ORDER BY 1) AS merges (n, a, b),
                     LATERAL (SELECT * FROM {call.replace('@A', 'a').replace('@B', 'b')}
                              OFFSET 0) AS r"""
    yield "SELECT r::text FROM (SELECT profile_top(p) FROM VIEW WHERE id = 4 OR id > 40) AS r"
    for name in ["'f'", "'f', 'b', 'c.py'", "'(other)', 'b'"]:
        yield f"SELECT profile_function(p, {name})::text FROM VIEW ORDER BY id"
    yield """SELECT profile_send(profile_merge(p)) FROM (
               SELECT profile_merge(p) FROM VIEW GROUP BY id / 7) AS merges (p)"""


def answers(db, view):
    """Row by row is the one query whose order the plan decides."""
    for query in queries():
        answer = shared_data.outcome(db, query.replace("VIEW", view))
        yield sorted(answer) if "profile_top(p)" in query else answer


@pytest.fixture(scope="module")
def released():
    with server_of("1.1") as server, connect(server.dsn, options="-c jit=off") as db:
        fill(db)
        return {view: list(answers(db, view)) for view in ["plain", "expanded", "mixed"]}


@pytest.fixture(scope="module")
def database():
    with temporary_database() as name, connect(dbname=name) as db:
        db.execute("CREATE EXTENSION profile")
        fill(db)
        yield name


@pytest.fixture
def db(database):
    with connect(dbname=database, options="-c jit=off") as db:
        yield db


@pytest.mark.parametrize("view, cache_size, parallel", [
    ("plain", "0", False), ("plain", "300kB", True), ("expanded", "100kB", False),
    ("expanded", "0", False), ("mixed", "64MB", False), ("mixed", "700kB", False),
    ("mixed", "100kB", True), ("expanded", TRIAL_CACHE, False), ("mixed", TRIAL_CACHE, True)])
def test_answers_are_those_of_the_release(db, released, view, cache_size, parallel):
    db.execute(f"SET profile.cache_size = '{cache_size}'")
    if parallel:
        allow_parallel_plans(db)
        assert "Partial Aggregate" in explain(db, f"SELECT profile_merge(p) FROM {view}")
    assert sum(isinstance(rows, list) and len(rows) > 3 for rows in released[view]) > 100
    for query, found, expected in zip(queries(), answers(db, view), released[view]):
        assert found == expected, query


@pytest.mark.parametrize("cache_size", ["64MB", "100kB"])
@pytest.mark.parametrize("first, second", [
    ("'^f$'", "NULL"), ("'^f$'", "'other'"), ("'nothing'", "'^f$'"), ("NULL", "NULL")])
@pytest.mark.parametrize("reader", [
    "profile_stacks({}, 'signed')", "profile_total({}, 'b')",
    "flamegraph({}, metric => 'b', max_rows => 50)",
    "flamegraph({}, metric => 'a', inverted => true, max_rows => 50)"])
def test_stacks_out_of_focus_leave_their_weight_at_the_root(db, cache_size, first, second, reader):
    whole = "(SELECT profile_merge(p) FROM expanded)"
    part = f"profile_filter(profile_filter({whole}, focus => {first}), focus => {second})"
    rest = f"profile_filter(profile_subtract({whole}, {part}), hide => '')"
    expected = db.rows("SELECT * FROM " + reader.format(f"profile_add({part}, {rest})"))
    db.execute(f"SET profile.cache_size = '{cache_size}'")
    focused = f"profile_store_focus(profile_store_focus({whole}, {first}), {second})"
    assert db.rows("SELECT * FROM " + reader.format(focused)) == expected


@pytest.mark.parametrize("view, cache_size", [
    ("plain", "64MB"), ("plain", "0"), ("expanded", "100kB"), ("mixed", "100kB")])
def test_lines_are_those_of_the_top_list_and_of_the_graph_of_callers(db, view, cache_size):
    db.execute(f"SET profile.cache_size = '{cache_size}'")
    merge = f"(SELECT profile_merge(p) FROM {view})"
    functions = db.rows(f"SELECT DISTINCT name, file FROM profile_top({merge}) ORDER BY 1, 2")
    rng = random.Random(3)
    callers = set()
    for name, file in functions * 3:
        p = rng.choice(["{}", "{}", *TRANSFORMS]).format(merge)
        chosen = {"name": name, "file": rng.choice([file, None]),
                  "metric": rng.choice(["a", "b", "z", "signed"]),
                  "share": rng.choice([0, 0.02, 0.2])}
        found = f"profile_store_lines({p}, %(name)s, %(file)s, %(metric)s, %(share)s)"

        def rows(query):
            return Counter(map(tuple, db.execute(query, chosen).fetchall()))

        columns = "name, file, line, module, in_app, self, total"
        assert rows(f"SELECT {columns} FROM {found} WHERE NOT is_caller") == rows(
            f"SELECT {columns} FROM profile_top({p}, %(metric)s, 'line') WHERE name = %(name)s")

        cut = f"profile_callers({p}, %(name)s, %(file)s)"
        if chosen["metric"] == "signed":
            total = "SELECT coalesce(sum({}), 0) FROM {}".format
            assert rows(total("total", f"{found} WHERE is_caller")) == rows(total(
                "weight", f"profile_stacks({cut}, 'signed') WHERE cardinality(stack) > 1"))
            continue
        sums = "SELECT name, file, line, sum(total) FROM {} GROUP BY 1, 2, 3".format
        sites = rows(sums(f"{found} WHERE is_caller"))
        assert sites == rows(sums(f"""
            flamegraph({cut}, metric => %(metric)s, group_by => 'line', inverted => true,
                       min_share => %(share)s) WHERE depth = 2"""))
        callers |= {site[0] for site in sites}
    assert len(callers) > 3


@pytest.mark.parametrize("aggregate", [
    "profile_changes({p}, mod(id, 2) = 0, 'b')", "profile_changes({p}, mod(id, 2) = 0, 'z')",
    "profile_regressions({p}, mod(id, 2) = 0, 'b')"])
def test_changes_may_come_back_to_symbols_that_they_have_left(db, aggregate):
    """Each batch's rows come in three runs, after the first of which its tree is freed."""
    db.execute("SET profile.cache_size = '100kB'")
    query = f"""
        SELECT c::text FROM unnest((
            SELECT {aggregate}
            FROM (SELECT recorded.id, original, thin, s
                  FROM recorded JOIN symbols ON symbols.id = symbols_id, generate_series(1, 3) AS n
                  ORDER BY n, symbols_id, recorded.id) AS runs)) AS c ORDER BY 1"""
    thin, plain = (db.rows(query.format(p=p)) for p in ["profile_expand(thin, s)", "original"])
    assert thin == plain and len(plain) > 3


def test_changes_refuse_negative_weights_in_large_symbols(db):
    db.execute("SET profile.cache_size = '100kB'")
    with pytest.raises(psycopg.errors.DataException, match="negative weights"):
        db.rows("SELECT profile_changes(p, mod(id, 2) = 0, 'signed', 'profiles') FROM expanded")


def test_a_thin_sum_counts_its_frames_without_interning_its_symbols(db):
    sums = """
        SELECT profile_expand(profile_store_sum(ARRAY[thin, thin]), s) AS p
        FROM recorded JOIN symbols ON symbols.id = symbols_id WHERE recorded.id = %s"""
    db.execute("SET profile.cache_size = '100kB'")
    counts = set()
    for id in range(1, ROWS + 1):
        [(lazy, flat, frames)] = db.rows(f"""
            SELECT profile_info(p)::text AS lazy, profile_info({shared_data.flat('p')})::text,
                   (profile_info(p)).frames
            FROM ({sums}) AS sums""", id)
        assert lazy == flat
        counts.add(frames)
    assert len(counts) > 5


@pytest.mark.parametrize("view", ["plain", "expanded"])
def test_a_merge_holds_parts_only_past_the_setting(db, view):
    query = f"SELECT get_byte(profile_parcel(profile_merge(p)), 0) FROM {view}"
    assert db.value(query) == 1
    db.execute("SET profile.cache_size = '100kB'")
    assert db.value(query) == ord("P")


@pytest.mark.parametrize("view", ["expanded", "mixed"])
@pytest.mark.parametrize("cache_size, copies, group, held", [
    (TRIAL_CACHE, 1, "id > 0", [True]), (TRIAL_CACHE, 40, "id > 0", [False]),
    (TRIAL_CACHE, 1, "mod(id, 2)", [False, False]), ("1200kB", 1, "id > 0", [False])])
def test_smaller_symbols_are_held_only_if_little_shares_them(
        db, view, cache_size, copies, group, held):
    """1200kB is enough for a trial of each symbols value, but not of all together."""
    query = f"SELECT {{}} FROM {view}, generate_series(1, {copies}) GROUP BY {group} ORDER BY 1"
    merges = query.format("profile_send(profile_merge(p))")
    expected = db.rows(merges)
    db.execute(f"SET profile.cache_size = '{cache_size}'; SET enable_sort = off")
    forms = db.rows(query.format("get_byte(profile_parcel(profile_merge(p)), 0)"))
    assert [form == ord("P") for form, in forms] == held
    assert db.rows(merges) == expected


@pytest.mark.parametrize("call", ["profile_top({})", "flamegraph_diff(NULL, {})",
                                  "profile_total({})", "profile_callers({}, 'f')"])
def test_a_scalar_subquery_hands_over_a_parcel(db, call):
    merge = "(SELECT profile_merge(p) FROM plain)"
    assert "profile_parcel(profile_merge(" in explain(db, f"SELECT * FROM {call.format(merge)}")


def test_a_predicate_gets_no_parcel_to_flatten_for_each_row(db):
    assert "profile_parcel" not in explain(db, """
        SELECT profile_has_name((SELECT profile_merge(p) FROM plain), id::text) FROM recorded""")


@pytest.mark.parametrize("cache_size", ["0", "100kB", TRIAL_CACHE])
@pytest.mark.parametrize("readers", [1, 3])
def test_many_readers_may_call_on_one_merge_for_many_rows(db, cache_size, readers):
    """Three for each metric are more than a merge remembers.  Each group is another merge."""
    calls = " || ".join(f"profile_function(m, name, '{metric}')::text"
                        for metric in ["a", "b", "signed", "z"] * readers)
    query = f"""
        SELECT {calls}, profile_send(profile_subtract(m, m))
        FROM (SELECT mod(id, 2), {{}} FROM expanded GROUP BY 1 ORDER BY 1) AS merges (n, m),
             LATERAL (SELECT name FROM profile_top(m) LIMIT 5) AS top"""
    expected = db.rows(query.format(shared_data.flat("profile_merge(p)")))
    db.execute(f"SET profile.cache_size = '{cache_size}'")
    assert len(set(expected)) > 6 and db.rows(query.format("profile_merge(p)")) == expected


def rows_of(*folded, metric="samples", unit="count"):
    def row(lines):
        return {"frames": [{"function": name} for name in "abcd"],
                "stacks": [["abcd".index(name) for name in stack.split(";")[::-1]]
                           for stack, _ in lines],
                "samples": [{"stack_id": n, "$weights": [int(weight)]}
                            for n, (_, weight) in enumerate(lines)],
                "$profile": {"detail": "stacks",
                             "metrics": [{"name": metric, "unit": unit, "default": True}]}}

    return [json.dumps(row([line.split() for line in text.splitlines()])) for text in folded]


@pytest.mark.parametrize("form", [
    "SELECT * FROM profile_top({}, {})",
    "SELECT top.* FROM {} AS merge (p), profile_top(p, metric => {}) AS top"])
@pytest.mark.parametrize("shares, metric, gives_up", [
    ([rows_of("a;b;a 3\nb 1", "c 2"), rows_of("a;b 4\nd;d;d 1")], None, False),
    ([rows_of("a 3"), rows_of("a;a 4")], "samples", False),
    ([rows_of("a;b 3", "a;b -1"), rows_of("c;b 4")], None, True),
    ([rows_of("a;b 3\nc 1"), rows_of("a;b -3\nc 9")], None, True),
    ([rows_of("a;b 3"), rows_of("a;b;c 4000000000000000000")], None, True),
    ([rows_of("a;b;c 700000000000000000")] * 2, None, False),
    ([rows_of("a;b;c 700000000000000000")] * 6, None, True),
    ([rows_of("a;b 3"), rows_of("a;c 4", metric="cpu", unit="nanoseconds")], None, True),
    ([rows_of("a;b 3"), rows_of("a;c 4", metric="cpu", unit="nanoseconds")], "cpu", True),
    ([rows_of("a;b 3", metric="cpu", unit="milliseconds"),
      rows_of("a;c 4", metric="cpu", unit="nanoseconds")], None, True)])
def test_each_share_of_a_merge_makes_its_own_top_list(db, form, shares, metric, gives_up):
    """Each partition is aggregated on its own, as by a worker, but the shares are certain."""
    db.execute("CREATE TABLE shares (n int, p profile) PARTITION BY LIST (n)")
    try:
        for n, rows in enumerate(shares):
            db.execute(f"CREATE TABLE share{n} PARTITION OF shares FOR VALUES IN ({n})")
            for row in rows:
                db.execute("INSERT INTO shares VALUES (%s, %s::text::profile)", [n, row])
        merge = "(SELECT profile_merge(p) FROM shares)"
        literal = f"'{metric}'" if metric else "NULL"
        query = form.format(merge, literal)
        expected = db.rows(f"SELECT * FROM profile_top({shared_data.flat(merge)}, {literal})")
        db.execute("SET max_parallel_workers_per_gather = 0")
        assert "profile_merge_for_top" in explain(db, query)
        assert db.rows(query) == expected
        db.execute("""SET max_parallel_workers_per_gather = 1; SET profile.cache_size = 0;
                      SET enable_partitionwise_aggregate = on; SET parallel_setup_cost = 1e10;
                      SET cpu_tuple_cost = 1000""")
        plan = "\n".join(line for line, in db.rows(f"EXPLAIN (ANALYZE, VERBOSE) {query}"))
        assert plan.count("PARTIAL profile_merge_for_top") == len(shares)
        assert ("never executed" not in plan) == gives_up
        assert db.rows(query) == expected
    finally:
        db.execute("DROP TABLE shares")


@pytest.fixture(scope="module")
def many_batches():
    with temporary_database() as name, connect(dbname=name, options="-c jit=off") as db:
        db.execute("CREATE EXTENSION profile")
        fill(db, batches=8)
        db.execute("SET profile.cache_size = '100kB'")
        yield db


@pytest.mark.parametrize("metric, gives_up", [("b", False), ("a", False), ("signed", True)])
@pytest.mark.parametrize("order", [
    "symbols_id", "symbols_id - (mod(recorded.id, 5) = 0)::int", "md5(recorded.id::text)"])
def test_a_top_list_takes_thin_rows_in_any_order(many_batches, order, metric, gives_up):
    """Batch by batch, with some rows ahead of their batch, and shuffled."""
    query = f"""
        SELECT * FROM profile_top((
            SELECT {{}} FROM (SELECT original, thin, s
                              FROM recorded JOIN symbols ON symbols.id = symbols_id
                              ORDER BY {order}, recorded.id) AS rows), '{metric}')"""
    expected = many_batches.rows(query.format(shared_data.flat("profile_merge(original)")))
    query = query.format("profile_merge(profile_expand(thin, s))")
    plan = str(many_batches.rows(f"EXPLAIN (ANALYZE, VERBOSE) {query}"))
    assert "profile_merge_for_top" in plan and ("never executed" not in plan) == gives_up
    assert len(expected) > 5 and many_batches.rows(query) == expected


@pytest.mark.parametrize("query", [
    "SELECT top.*, md5(profile_send(p)) FROM {} AS merge (p), profile_top(p) AS top",
    "SELECT top.*, md5(merge::text) FROM {} AS merge (p), profile_top(p) AS top",
    "SELECT top.*, (SELECT md5(p::text)) FROM {} AS merge (p), profile_top(p) AS top",
    "SELECT md5(j::text) FROM ({} AS merge (p) CROSS JOIN profile_top(p) AS top) AS j",
    "SELECT top.*, b::text FROM {} AS merge (p), profile_top(p) AS top, profile_top(p, 'a') AS b",
    "SELECT top.* FROM {} AS merge (p), profile_top(p, group_by => 'line') AS top",
    "SELECT top.* FROM {} AS merge (p), top_and_hash(p) AS top"])
def test_a_merge_in_from_stays_whole_for_its_other_readers(db, query):
    merge = "(SELECT profile_merge(p) FROM plain)"
    with db.transaction(force_rollback=True):
        db.execute("""CREATE FUNCTION top_and_hash(p profile) RETURNS TABLE (name text, hash text)
                      LANGUAGE sql STABLE AS 'SELECT name, md5(p::text) FROM profile_top(p)'""")
        expected = db.rows(query.format(f"(SELECT {shared_data.flat(merge)} OFFSET 0)"))
        assert expected and db.rows(query.format(merge)) == expected


@pytest.mark.parametrize("query", [
    """WITH rows AS MATERIALIZED (TABLE plain)
       SELECT top.* FROM (SELECT {} FROM plain JOIN rows AS r (id, q) USING (id)) AS merge (m),
                         profile_top(m, 'signed') AS top""",
    """SELECT (SELECT array_agg(top) FROM (SELECT {} FROM plain WHERE id > n) AS merge (m),
                                          profile_top(m, 'signed') AS top)::text
       FROM generate_series(0, 60, 20) AS n"""])
def test_a_merge_that_is_run_again_still_sees_the_outer_query(db, query):
    assert "profile_merge_for_top" in explain(db, query.format("profile_merge(p)"))
    expected = db.rows(query.format(shared_data.flat("profile_merge(p)")))
    assert db.rows(query.format("profile_merge(p)")) == expected


@pytest.mark.parametrize("subquery", [
    "SELECT DISTINCT profile_merge(p) FROM plain", "SELECT profile_merge(p) FROM plain ORDER BY 1",
    "SELECT profile_merge(p) FROM plain UNION SELECT profile_merge(p) FROM expanded",
    "SELECT p FROM (SELECT profile_merge(p) AS p FROM plain) AS merge LIMIT 1",
    "SELECT profile_merge(p) FROM plain WHERE id > outer_row.n", "VALUES (NULL::profile)",
    "WITH merge AS MATERIALIZED (SELECT profile_merge(p) FROM plain) TABLE merge"])
def test_any_subquery_may_give_the_merge(db, subquery):
    query = "SELECT profile_top({}) FROM generate_series(0, 1) AS outer_row (n)"
    expected = db.rows(query.format(shared_data.flat(f"({subquery})")))
    db.execute("SET profile.cache_size = '100kB'")
    assert db.rows(query.format(f"({subquery})")) == expected


def test_a_parcel_goes_to_a_foreign_server_as_a_profile(db):
    query = "SELECT count(*) FROM {} WHERE id < profile_total((SELECT profile_merge(p) FROM plain))"
    with db.transaction(force_rollback=True):
        db.execute(f"""
            CREATE EXTENSION postgres_fdw;
            CREATE SERVER itself FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
              host '{db.info.host}', port '{db.info.port}', dbname '{db.info.dbname}',
              extensions 'profile');
            CREATE USER MAPPING FOR CURRENT_USER SERVER itself;
            CREATE FOREIGN TABLE remote (id int) SERVER itself OPTIONS (table_name 'plain');
            SET LOCAL profile.cache_size = '100kB'""")
        assert "profile_total($1" in explain(db, query.format("remote"))
        assert db.value(query.format("remote")) == ROWS


def test_no_function_returns_the_parcel_that_it_was_handed(db):
    """It could then be stored, and no dump of that table would be restored."""
    db.execute("SET profile.cache_size = 0")
    functions = db.rows("""
        SELECT proname, (proargtypes::regtype[])[1:pronargs - pronargdefaults - 1]::text[]
        FROM pg_proc
        WHERE prosupport <> 0 AND prorettype = 'profile'::regtype AND proargtypes[0] = prorettype
    """)
    assert {"profile_add", "profile_filter", "profile_rename"} <= {name for name, _ in functions}
    for name, types in functions:
        text = "1" if name == "profile_store_single_out" else "name"  # it takes a line number
        rest = "".join(f", '{text}'" if type == "text" else f", NULL::{type}" for type in types)
        query = f"SELECT profile_send({name}((SELECT profile_merge(p) FROM plain){rest}))"
        assert "profile_parcel(" in explain(db, query)
        assert db.value(query)[0] == 1, query


def test_a_parcel_is_no_profile(db):
    db.execute("SET profile.cache_size = '100kB'")
    db.execute("""CREATE TEMP TABLE kept AS
                  SELECT profile_mark_app((SELECT profile_merge(p) FROM plain)) AS p""")
    assert db.value("SELECT get_byte(profile_send(p), 0) FROM kept") == 1
    assert not db.rows("SELECT FROM pg_cast WHERE casttarget = 'profile'::regtype "
                       "AND castmethod = 'b'")


def test_an_overflow_among_parts_is_refused(db):
    db.execute("SET profile.cache_size = 0")
    assert shared_data.outcome(db, """
        SELECT profile_merge(profile_parse('f' || n || ' 5000000000000000000')) IS NULL
        FROM generate_series(1, 2) AS n""")[0] == "22003"


def test_rows_are_interned_in_a_tree_beyond_the_processors_cache(db):
    """Past 100,000 nodes they are looked up by levels.  Rows share some stacks and prefixes."""
    rng = random.Random(3)
    stacks = [";".join(rng.choices("abcdef", k=rng.randrange(1, 40))) for _ in range(12000)]
    rows = [rng.sample(stacks, 2000) for _ in range(16)]
    db.execute("""
        CREATE TEMP TABLE large AS SELECT profile_parse(folded) AS p FROM unnest(%s::text[]) folded
        """, [["\n".join(f"{stack} 1" for stack in row) for row in rows]])
    assert len({stack[:end] for row in rows for stack in row
                for end in range(1, len(stack) + 1, 2)}) > 150000
    assert dict(db.rows("""
        SELECT array_to_string(stack, ';'), weight
        FROM profile_stacks((SELECT profile_merge(p) FROM large))""")) == Counter(sum(rows, []))
    assert db.value("""
        SELECT bool_and(profile_expand(profile_shrink(p, s), s) = p)
        FROM large, (SELECT profile_symbols_agg(p) FROM large) AS symbols (s)""")
