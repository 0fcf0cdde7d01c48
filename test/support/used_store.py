"""Stores in use, filled the same way by any release, and all that their users ask of them.

To cover a new feature, add a step to FILLING and its queries to QUESTIONS or WRITES.
In the SQL here, {store} and {ext} are schemas, and {today} is the last midnight in UTC.
"""

import datetime
import json

import psycopg
from psycopg import sql

import format1
from serving import chunk

STORES = ["prod", """Odd "store's" 100%s.$$"""]
EXTENSION_SCHEMA = "Moved 100%s"
TODAY = datetime.datetime.now(datetime.timezone.utc).replace(
    hour=0, minute=0, second=0, microsecond=0)

# Each has what the manual's "Roles" asks for one kind of work, and nothing else.
GRANTS = {
    "writer": ["INSERT, DELETE, SELECT ON {store}.profiles",
               "INSERT ON {store}.spans, {store}.requests"],
    "grafana": ["SELECT ON {store}.profiles, {store}.rollups, {store}.services"],
    "analyst": ["SELECT ON {store}.hot_functions, {store}.function_history"],
    "tracer": ["SELECT ON {store}.spans, {store}.raw, {store}.symbols"],
}
ROLES = ["keeper", *GRANTS]


def spelled_out(text, store):
    return sql.SQL(text).format(
        store=sql.Identifier(store), name=store, ext=sql.Identifier(EXTENSION_SCHEMA),
        today=TODAY)


def run(db, store, text):
    return db.execute(spelled_out(text, store))


def quoted(text):
    """A literal that can stand in the SQL here."""
    return "'" + text.replace("'", "''").replace("{", "{{").replace("}", "}}") + "'"


def rows_of_days(*days_ago):
    """In each of two hours a day, both releases and three hosts.  `parse` is slower in 2."""
    return f"""
        INSERT INTO {{store}}.profiles (at, service, kind, tags, p)
        SELECT {{today}} - day * interval '24 hours' + make_interval(hours => hour, mins => host),
               'shop', kind, jsonb_build_object('release', release::text, 'host', 'h' || host),
               {{ext}}.profile_parse(format(E'main;parse %s\\nmain;render;day%s %s',
                                            100 * release + host, day, 300 + hour))
        FROM unnest(ARRAY{list(days_ago)}) AS day, unnest(ARRAY[9, 10]) AS hour,
             generate_series(1, 2) AS release, generate_series(1, 3) AS host,
             unnest(ARRAY['cpu', 'goroutines']) AS kind
        ORDER BY day, hour, release, host, kind"""


def traced_chunk(profiler, days_ago):
    """Four samples, and a span that covers those of b and c."""
    start = int(TODAY.timestamp()) - days_ago * 86400
    return f"""
        INSERT INTO {{store}}.profiles (service, p)
        VALUES ('api', {quoted(json.dumps(chunk("abcd", start, profiler_id=profiler)))});
        INSERT INTO {{store}}.spans (service, trace_id, span_id, name, at, duration, profiler_id)
        VALUES ('api', '{profiler}', 's', 'GET /', to_timestamp({start + 0.5}), '2 s',
                '{profiler}')"""


def value_of_each_format():
    return ";".join(
        f"""INSERT INTO {{store}}.profiles (at, service, kind, p)
            VALUES ({{today}} - interval '50 hours', 'formats', '{name}',
                    {quoted(format1.read(name, ".json"))})"""
        for name in ("chrome_trace", "jfr", "pprof", "sentry"))


# Each step, with the first release that can take it.  The rows' ages lie so far from the
# limits that a midnight during the test changes nothing.
FILLING = [
    ("1.1", "SELECT {ext}.profile_create_store({name})"),
    ("1.1", """UPDATE {store}.settings SET keep_raw = '5 days', keep_hourly = '10 days',
               keep_daily = '20 days', keep_late = '0', keep_requests = '3 days', batch_rows = 40,
               rollup_tags = ARRAY['release']"""),
    # These will be thin, those of a day to come in raw_other, and expired to each detail.
    ("1.1", rows_of_days(-30, 2, 3, 7, 15, 30)),
    ("1.1", value_of_each_format()),
    ("1.1", traced_chunk("thin", 3)),
    ("1.1", "CALL {ext}.profile_maintain({name})"),
    # These stay fresh, some beside thin rows of the same hours.
    ("1.1", rows_of_days(1, 2)),
    ("1.1", traced_chunk("fresh", 1)),
    ("1.1", """UPDATE {store}.raw SET problem = 'too large'
               WHERE id = (SELECT min(id) FROM {store}.raw WHERE fresh IS NOT NULL)"""),
    ("1.1", "INSERT INTO {store}.requests (key) VALUES ('sent')"),
    *(("1.1", f"GRANT {grant} TO {role}")
      for role, grants in GRANTS.items() for grant in ("USAGE ON SCHEMA {store}", *grants)),
    ("1.1", """REVOKE EXECUTE ON FUNCTION {store}.traced FROM PUBLIC;
               GRANT EXECUTE ON FUNCTION {store}.traced TO tracer;
               GRANT SELECT (service, kind) ON {store}.profiles TO analyst;
               ALTER VIEW {store}.services SET (security_barrier)"""),
]

USERS_OWN = """
    CREATE SCHEMA app;
    CREATE VIEW app.hottest AS
    SELECT day, name, self, profiles
    FROM {store}.hot_functions JOIN {store}.services USING (service, kind) WHERE kind = 'cpu';
    CREATE VIEW app.totals AS
    SELECT {ext}.profile_total({store}.merged('api', NULL)) AS merged,
           (SELECT sum({ext}.profile_total(p)) FROM {store}.traced('api')) AS traced,
           (SELECT count(*) FROM {store}.profiles) AS rows,
           (SELECT sum(profiles) FROM {store}.rollups) AS rolled_up,
           (SELECT max(self) FROM {store}.function_history) AS most;
    CREATE TABLE app.starred AS SELECT row FROM {store}.profiles AS row WHERE service = 'api';
    CREATE INDEX by_host ON {store}.raw ((tags ->> 'host'))"""


def fill(db, release):
    """As a superuser, where the extension is in its schema and the roles exist."""
    run(db, "", f"""GRANT USAGE ON SCHEMA {{ext}} TO PUBLIC;
                    GRANT CREATE ON DATABASE {db.info.dbname} TO keeper; SET ROLE keeper""")
    for store in STORES:
        for since, step in FILLING:
            if since <= release:
                run(db, store, step)
    run(db, "prod", USERS_OWN)
    db.execute("RESET ROLE")


def digest(profile):
    return f"md5({{ext}}.profile_send({profile}))"


def hours_ago(first, last):
    return f"{{today}} - interval '{first} hours', {{today}} - interval '{last} hours'"


def merged(arguments):
    return "SELECT " + digest(f"{{store}}.merged({arguments})")


def choice(kind, first, last):
    return f"{{store}}.dashboard_choose({hours_ago(first, last)}, 'shop', '{kind}', 'samples')"


RELEASE_1, RELEASE_2, HOST = (
    quoted(json.dumps(tag)) for tag in ({"release": "1"}, {"release": "2"}, {"host": "h1"}))
RECENT, ALL_KEPT = choice("cpu", 72, 0), choice("goroutines", 400, 0)
WEIGHTS = """service, kind, metric, unit, is_default, is_snapshot, name, file, module, in_app,
             self, total, self_share, total_share"""

PROFILES = f"SELECT at, service, kind, tags, {digest('p')} FROM {{store}}.profiles"
# Maintenance joins the rows that share a key.
ROLLUPS = f"""
    SELECT period, at, service, kind, tags, tag_keys, metrics, detail, sum(profiles),
           min(first_at), max(last_at), {digest('{ext}.profile_merge(p)')}
    FROM {{store}}.rollups GROUP BY 1, 2, 3, 4, 5, 6, 7, 8"""
TRACED = f"SELECT at, service, kind, tags, {digest('p')} FROM {{store}}.traced('api', 'GET /')"

# The queries that each role is meant to run.  They name their columns, since a later
# release may add some.
QUESTIONS = {
    "keeper": [
        """SELECT keep_raw, keep_hourly, keep_daily, keep_late, keep_requests, rollup_tags,
                  batch_rows, batch_bytes, batch_wait FROM {store}.settings""",
        "SELECT id, problem FROM {store}.raw WHERE problem IS NOT NULL",
        "SELECT key, arrived_at FROM {store}.requests",
        "TABLE app.hottest",
        "TABLE app.totals",
        f"SELECT (row).id, {digest('(row).p')} FROM app.starred",
    ],
    "writer": [PROFILES, "SELECT id, at, tags FROM {store}.profiles"],
    "analyst": [
        f"SELECT day, {WEIGHTS} FROM {{store}}.hot_functions",
        f"SELECT hour, {WEIGHTS} FROM {{store}}.function_history",
        "SELECT service, kind FROM {store}.profiles",
    ],
    "tracer": [
        """SELECT service, trace_id, span_id, name, op, tags, at, duration, profiler_id, thread_id
           FROM {store}.spans""",
        TRACED,
        "SELECT id, {ext}.profile_to_folded(p) FROM {store}.traced(NULL, trace_id => 'thin')",
    ],
    "grafana": [
        ROLLUPS,
        "SELECT service, kind, profiles, first_seen, last_seen FROM {store}.services",
        merged("'shop', 'cpu'"),
        merged(f"'shop', 'cpu', tstzrange({hours_ago(400, 38.98)}), {RELEASE_2}, 'samples'"),
        merged(f"'shop', NULL, tstzrange({hours_ago(72, 0)}), {HOST}"),
        merged(f"'shop', 'cpu', tstzrange({hours_ago(159, 158)})"),
        "SELECT {store}.dashboard_decode('caf%C3%A9')",
        "SELECT * FROM {store}.dashboard_services()",
        "SELECT * FROM {store}.dashboard_kinds('shop')",
        f"SELECT service, kind, metric, tags, during, finest FROM {ALL_KEPT}",
        f"SELECT DISTINCT at, tags, detail FROM {{store}}.dashboard_days({ALL_KEPT})",
        f"SELECT {digest(f'{{store}}.dashboard_merged({ALL_KEPT})')}",
        f"SELECT * FROM {{store}}.dashboard_metrics({RECENT})",
        f"SELECT __text, __value FROM {{store}}.dashboard_tags({RECENT})",
        f"SELECT __text, __value FROM {{store}}.dashboard_releases({RECENT})",
        f"SELECT * FROM {{store}}.dashboard_functions({RECENT})",
        f"SELECT name, self, total, self_share FROM {{store}}.dashboard_top({ALL_KEPT})",
        f"""SELECT time, total::bigint, self_share, total_share
            FROM {{store}}.dashboard_history({ALL_KEPT}, 'parse')""",
        f"SELECT level, value, self, label FROM {{store}}.dashboard_flamegraph({RECENT})",
        f"""SELECT level, value, self, label, "valueRight", "selfRight"
            FROM {{store}}.dashboard_diff({RECENT}, {RELEASE_1}, {RELEASE_2})""",
        f"SELECT id, at FROM {{store}}.dashboard_sample({RECENT}, {RELEASE_1})",
        f"""SELECT name, verdict, is_cause, delta::float4
            FROM {{store}}.dashboard_changes({RECENT}, {RELEASE_1}, {RELEASE_2})""",
    ],
}

# What expired rows can no longer answer: part of an hour, an hour of a day, a tag not kept.
UNANSWERABLE = [
    merged(f"'shop', 'cpu', tstzrange({hours_ago(158.98, 0)})"),
    merged(f"'shop', 'cpu', tstzrange({hours_ago(350, 0)})"),
    merged(f"'shop', 'cpu', NULL, {HOST}"),
]

# The writer's statements.  The DELETE takes fresh and thin rows.
WRITES = [
    traced_chunk("new", 2),
    "INSERT INTO {store}.requests (key) VALUES ('sent'), ('new') ON CONFLICT DO NOTHING",
    """DELETE FROM {store}.profiles WHERE tags ->> 'host' = 'h2' AND kind = 'cpu'
       RETURNING id, at, {ext}.profile_total(p)""",
    "INSERT INTO {store}.profiles (p) VALUES ({ext}.profile_parse('no service 1'))",
]


def answer(db, store, query):
    """The rows in any order, or how many were changed, or the SQLSTATE of a refusal."""
    try:
        with db.transaction():
            cursor = run(db, store, query)
            return sorted(map(repr, cursor)) if cursor.description else cursor.rowcount
    except psycopg.DatabaseError as error:
        if error.sqlstate not in ("23502", "42501", "55000"):
            raise
        return error.sqlstate


def after_writes(db, store):
    """What the writes return, and what the store then holds.  They are rolled back."""
    with db.transaction(force_rollback=True):
        db.execute("SET LOCAL ROLE writer")
        with db.cursor().copy(spelled_out(
                "COPY {store}.profiles (at, service, tags, p) FROM STDIN", store)) as copy:
            copy.write_row((TODAY, "copied", '{"release": "3"}', format1.read("pprof", ".json")))
        found = {write: answer(db, store, write) for write in WRITES}
        db.execute("SET LOCAL ROLE keeper")
        return found | {query: answer(db, store, query) for query in (PROFILES, ROLLUPS, TRACED)}


def answers(db):
    """By store, role and query.  In prod every role tries all, so that no privilege can grow."""
    queries = [query for own in QUESTIONS.values() for query in own] + UNANSWERABLE
    found = {}
    db.execute("SET timezone = 'Asia/Kathmandu'; SET jit = off")
    for store in STORES:
        for role in ROLES if store == "prod" else ["keeper"]:
            db.execute(f"SET ROLE {role}")
            found |= {(store, role, query): answer(db, store, query) for query in queries}
        db.execute("RESET ROLE")
        found |= {(store, "after writes", query): rows
                  for query, rows in after_writes(db, store).items()}
    return found
