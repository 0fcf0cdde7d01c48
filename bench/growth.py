"""A backend must be no larger after 100,000 rows than after 5,000.

The functions come from the catalog, so that a new one cannot be forgotten.  They get
small profiles: a leak is per call, and ten bytes a call would pass the limit.
"""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from fleet import Source, compact
from measure import MB, Backend
from report import check, size
from throwaway import Failure
from workbench import Workbench, insert

FEW, MANY = 5_000, 100_000
LIMIT = 1 * MB
DIFFERENT = 100
SOURCE_MAP = compact({"version": 3, "file": "app.js", "sources": ["main.js"], "mappings": "AAAA",
                      "debugId": "00000000-0000-4000-8000-000000000001"})

# What to pass for an argument without a default, by its function and name, by either of them,
# or by its type.
ARGUMENTS = {
    "profile": "p",
    "json": "document::json", "jsonb": "document::jsonb", "text": "document",
    "bytea": "convert_to(document, 'UTF8')", "cstring": "document::cstring",
    "bigint": "id::bigint", "stack": "ARRAY['main', id::text]", "is_after": "id % 2 = 1",
    "grain": "2", "metric": "'wall'", "scale_by": "'total'", "name": "'main'", "key": "'thread'",
    "pattern": "'e+'", "replacement": "'E'", "field": "'file'",
    "profile_thin": "thin", "profile_symbols": "s",
    "profile_thin_input": "thin::text::cstring", "profile_symbols_input": "s::text::cstring",
    "profile_function_sums": "sums", "profile_function_sums_input": "sums::text::cstring",
    "text[]": "ARRAY['main']", "metrics": "ARRAY['wall']",
    "group_by": "'stable'", "mapping": """'{{"k": {{"v": {{"a": 1}}}}}}'""",
    "boolean": "true", "timestamp with time zone": "now()", "profile_thin[]": "ARRAY[thin, thin]",
    "labels": """'{{"k": "v"}}'""", "without": "NULL", "tags": "'{{}}'", "plan": "'{{}}'",
    "service": "'shop'", "kind": "'cpu'", "focus": "'e'", "line": "'1'", "meta": "profile_meta(p)",
    "profile_store_check_update.old_id": "id::bigint", "profile_store_function.file": "NULL",
    "profile_store_lines.file": "NULL", "min_share": "0.1",
    "profile_debug_file": "debug", "profile_debug_file[]": "ARRAY[debug]",
    "profile_debug_file_input": "debug::text::cstring", "map": "map",
    "lists": "(SELECT (profile_store_batch(id, p)).lists FROM small)",
}

# Options that take a path of their own.
MORE_CALLS = [
    "flamegraph(p, 'call_order')",
    "flamegraph(p, inverted => true, max_rows => 5)",
    "profile_filter(p, thread => 'MainThread', offsets => '[0,)', focus => 'e', hide => 'run')",
    "profile_filter(profile_expand(thin, s), thread => 'MainThread', focus => 'e')",
    "profile_function(profile_expand(thin, s), 'main')",
    "profile_send(profile_expand(thin, s))",
]

# This one keeps every sample, so it is meant to grow, and proves that we would see it.
CONCAT = "profile_concat(p)"

# The functions that work on a store, and not on a value, are left to the soak.  The aggregates of
# naming and compaction keep the files or rows that they are given.
FUNCTIONS = """
    SELECT proname, prokind = 'a', proargnames,
           (proargtypes::regtype[]::text[])[:pronargs - pronargdefaults - 1]
    FROM pg_proc JOIN pg_depend ON objid = oid AND classid = 'pg_proc'::regclass
    WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'profile')
      AND prolang IN (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal'))
      AND proname NOT IN ('profile_store_step', 'profile_store_insert', 'profile_store_look',
                          'profile_store_symbolize', 'profile_store_named_batch',
                          'profile_store_batch')
      AND proname !~ '^profile_store_add(_|$)'
      AND NOT proargtypes::regtype[] && '{internal, regnamespace}'
    ORDER BY proname, pronargs"""


def shortened(source: Source) -> str:
    """The first two samples of a real profile, and three frames of each."""
    document = json.loads(source.text)
    samples = source.samples[:2]
    stacks = [source.stacks[sample["stack_id"]][:3] for sample in samples]
    numbers = sorted({number for stack in stacks for number in stack})
    document["profile"].update(
        frames=[source.frames[number] for number in numbers],
        stacks=[[numbers.index(number) for number in stack] for stack in stacks],
        samples=[{**sample, "stack_id": i} for i, sample in enumerate(samples)],
    )
    return compact(document)


def create_small(db: Backend, sources: Sequence[Source]) -> None:
    """The table that has the columns which ARGUMENTS names."""
    db.run("CREATE TABLE small (id int, document text)")
    insert(db, "small", (shortened(sources[i % len(sources)]) for i in range(DIFFERENT)))
    for column, type, value in (
        ("p", "profile", "profile_in(document)"),
        ("s", "profile_symbols", "(SELECT profile_symbols_agg(p) FROM small)"),
        ("thin", "profile_thin", "profile_shrink(p, s)"),
        ("sums", "profile_function_sums", "profile_store_functions(p)"),
        ("map", "bytea", f"'{SOURCE_MAP}'"),
        ("debug", "profile_debug_file", "profile_source_map(map)"),
    ):
        db.run(f"ALTER TABLE small ADD {column} {type}; UPDATE small SET {column} = {value}")


def argument_for(function: str, name: str, type: str) -> str:
    for key in (f"{function}.{name}", function, name, type):
        if key in ARGUMENTS:
            return ARGUMENTS[key]
    raise Failure(f"ARGUMENTS in bench/growth.py lacks the {type} of {function}()")


def queries(db: Backend) -> Iterator[tuple[str, str]]:
    """Each call, and a query that makes it for each row of {rows} and keeps nothing."""
    calls = [(call, False) for call in MORE_CALLS]
    for function, is_aggregate, names, types in db.run(FUNCTIONS):
        arguments = [argument_for(function, *each) for each in zip(names or types, types)]
        calls.append((f"{function}({', '.join(arguments)})", is_aggregate))
    for call, is_aggregate in calls:
        each = f"SELECT {call} AS result FROM {{rows}} OFFSET 0"
        yield call, each if is_aggregate else f"SELECT count(result) FROM ({each}) AS t"


def growth_of(bench: Workbench, query: str, table: str, length: int) -> int:
    """Run a query on the table's first rows, over and over, in a single statement."""
    with bench.connect(enable_material=False, enable_memoize=False) as db:
        peaks = []
        for count in (FEW, MANY):
            db.run(query.format(rows=f"""
                (SELECT t.* FROM (SELECT generate_series(1, {count // length})) AS passes (pass),
                     LATERAL (SELECT * FROM {table} WHERE id < {length} AND pass > 0 OFFSET 0) AS t
                ) AS rows"""))
            peaks.append(db.peak())
    return max(peaks[1] - peaks[0], 0)


def growth(bench: Workbench) -> None:
    def report(what: str, grown: int) -> None:
        bench.report.limit(
            f"Growth from {FEW:,} to {MANY:,} rows: {what}", size(grown), size(LIMIT), grown < LIMIT
        )

    merge = "SELECT profile_total(profile_merge(p)) FROM {rows}"
    report("merging real profiles", growth_of(bench, merge, bench.plain, 1000))

    create_small(bench.db, bench.fleet.sources)
    calls = dict(queries(bench.db))
    # Nothing here is timed, so a second core can help.
    with ThreadPoolExecutor(2) as pool:
        growths = pool.map(lambda q: growth_of(bench, q, "small", DIFFERENT), calls.values())
        grown = dict(zip(calls, growths))
    check("whether the growth of a concatenation shows", grown.pop(CONCAT) > LIMIT, True)
    worst = max(grown, key=grown.__getitem__)
    for call in grown:
        if grown[call] >= LIMIT and call != worst:
            report(f"`{call}`", grown[call])
    report(f"the worst of {len(grown)} calls, `{worst}`", grown[worst])
