"""A merge sums a run of thin rows with the same symbols apart, and to the same result."""

import random

import psycopg
import pytest

import shared_data
from database import connect, temporary_database
from demo_data import allow_parallel_plans, explain, load_profiles

BATCHES, ROWS = 8, 30


def random_column(rng, count, signs):
    """Weights on both sides of the 36 bits up to which they are summed without a check."""
    width = rng.choice([1, 3, 8, 20, 35, 36, 37, 50])
    return [rng.getrandbits(width if rng.random() < 0.95 else 51) * rng.choice(signs)
            for _ in range(count)]


def random_row(rng, frames, stacks):
    """It has some of the stacks and of the metrics, and maybe a trace link."""
    used = rng.sample(range(len(stacks)), rng.randrange(len(stacks) + 1))
    metrics = sorted(rng.sample(["a", "b", "signed", "z"], rng.choice([1, 1, 2, 3])))
    columns = [random_column(rng, len(used), [1, -1] if name == "signed" else [1])
               for name in metrics]
    samples = [{"stack_id": stack, "$weights": weights} for stack, *weights in zip(used, *columns)]
    extra = {"detail": "stacks", "metrics": [
        {"name": name, "unit": "count", "default": name == metrics[0]} for name in metrics]}
    if rng.random() < 0.3:
        samples = [{**sample, "thread_id": 1, "elapsed_since_start_ns": n}
                   for n, sample in enumerate(samples)]
        extra.update(detail="timeline", traces=[
            {"stack_id": rng.randrange(len(stacks)), "thread_id": "1", "trace_id": "5"}])
    return {"frames": frames, "stacks": stacks, "samples": samples, "$profile": extra}


@pytest.fixture(scope="module")
def database():
    """Every ninth row strays to the next batch.

    A batch's symbols also have a long name that no row has, for which a merge gives up its pool.
    """
    rng = random.Random(1)
    with temporary_database() as name, connect(dbname=name) as db:
        db.execute(f"CREATE EXTENSION profile; {shared_data.SCHEMA}")
        for _ in range(BATCHES):
            frames = [{"function": rng.choice("abc"), "abs_path": rng.choice([None, "/a.py"])}
                      for _ in range(6)]
            stacks = [rng.choices(range(6), k=rng.randrange(6)) for _ in range(rng.choice([3, 40]))]
            shared_data.add(db, [random_row(rng, frames, stacks) for _ in range(ROWS)])
        db.execute(f"""
            UPDATE recorded SET symbols_id = ((id - 1) / {ROWS} + (id % 9 = 0)::int) % {BATCHES};
            INSERT INTO symbols SELECT symbols_id, profile_symbols_agg(p) FROM recorded, unnest(
              ARRAY[original, profile_parse(repeat('x' || symbols_id, 30000) || ' 1')]) AS p
            GROUP BY 1;
            UPDATE recorded SET thin = profile_shrink(original, s)
            FROM symbols WHERE symbols.id = symbols_id;
            CLUSTER recorded USING recorded_pkey; ANALYZE recorded, symbols;
            CREATE VIEW mixed AS
            SELECT recorded.id, CASE WHEN recorded.id % 13 = 0 THEN original
                                     ELSE profile_expand(thin, s) END AS p
            FROM recorded LEFT JOIN symbols ON symbols.id = symbols_id""")
        yield name


@pytest.fixture
def db(database):
    with connect(dbname=database, options="-c jit=off") as db:
        yield db


QUERIES = [
    "SELECT profile_merge(p) FROM VIEW",
    "SELECT profile_merge(p) FROM VIEW GROUP BY ROLLUP (mod(id, 2), id / 100) ORDER BY 1",
    "SELECT profile_merge(p) OVER (ORDER BY id / 23) FROM VIEW ORDER BY id",
    "SELECT profile_merge(p) OVER (ORDER BY id ROWS 9 PRECEDING) FROM VIEW WHERE id < 45",
    "SELECT flamegraph_agg(p, 'b'), flamegraph_diff_agg(p, mod(id, 3) = 0, 'z') FROM VIEW",
    "SELECT profile_add(p, p) FROM VIEW WHERE id < 45 ORDER BY id",
]


@pytest.mark.parametrize("plan", ["serial", "parallel"])
@pytest.mark.parametrize("cache_size", ["64MB", "0"])
def test_runs_merge_like_plain_rows(db, cache_size, plan):
    expected = [db.execute(query.replace("VIEW", "plain")).fetchall() for query in QUERIES]
    db.execute(f"SET profile.cache_size = '{cache_size}'")
    if plan == "parallel":
        allow_parallel_plans(db)
        assert "Partial Aggregate" in explain(db, QUERIES[0].replace("VIEW", "mixed"))
    for query, rows in zip(QUERIES, expected):
        assert db.execute(query.replace("VIEW", "mixed")).fetchall() == rows, query


@pytest.mark.parametrize(
    "call", ["profile_merge({})", "flamegraph_agg({}, 'samples')",
             "flamegraph_agg({}, 'wall')"])
def test_stray_rows_within_runs_of_real_ones(db, call):
    """Every tenth row has the other batch's symbols.  Idle threads make weights stand out."""
    load_profiles(db)
    db.execute("""
        DELETE FROM source WHERE id > 12;
        CREATE TEMP TABLE shared AS
        SELECT id % 2 AS batch, profile_symbols_agg(p) AS s FROM source GROUP BY 1;
        CREATE TEMP TABLE both_forms AS
        SELECT id, p, profile_shrink(p, s) AS thin, s FROM source JOIN shared ON batch = id % 2""")
    assert db.value(f"""
        SELECT {call.format("p")} = {call.format("profile_expand(thin, s)")}
        FROM (SELECT p, thin, s FROM generate_series(0, 199) AS n
              JOIN both_forms ON id = 1 + n % 6 * 2 + (n / 100 + (n % 10 = 9)::int) % 2
              ORDER BY n) AS in_order""")


@pytest.mark.parametrize("weight", [2**35, 2**55, 2**56, -2**55])
def test_a_run_overflows_where_plain_rows_do(db, weight):
    db.execute(f"""
        CREATE TEMP TABLE one AS
        SELECT profile_agg(ARRAY['f' || n], CASE n WHEN 9 THEN {weight} ELSE n END) AS p
        FROM generate_series(1, 99) AS n""")
    merge = """SELECT profile_total(profile_merge(profile_expand(profile_shrink(p, s), s)))
               FROM one, (SELECT profile_symbols_agg(p) AS s FROM one) AS shared,
                    generate_series(1, {})"""
    assert db.value(merge.format(127)) == 127 * (weight + sum(range(100)) - 9)
    if abs(weight) * 256 >= 2**63:
        with pytest.raises(psycopg.errors.NumericValueOutOfRange):
            db.execute(merge.format(256))
