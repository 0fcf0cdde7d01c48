-- A coordinator: a schema that reads like a store, and whose rows are on its shards
--
-- Each of its tables is partitioned by shard, and a partition is a foreign table for one of the
-- views in shard.sql.

CREATE OR REPLACE FUNCTION profile_store_is_coordinator(store regnamespace)
RETURNS boolean
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN pg_catalog.to_regclass(pg_catalog.concat(store, '.remote_merges'::text)) IS NOT NULL;
COMMENT ON FUNCTION profile_store_is_coordinator(regnamespace)
IS 'part of the store: whether it is a coordinator of shards';

CREATE OR REPLACE FUNCTION profile_create_coordinator(name text)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    store regnamespace := @extschema@.profile_store_claim_schema(name);
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    PERFORM @extschema@.profile_store_define_this(store);
    EXECUTE $sql$

CREATE TABLE settings (shard int NOT NULL, version int) PARTITION BY LIST (shard);

CREATE TABLE profiles (
    shard int NOT NULL, id bigint, at timestamptz, service text, kind text, tags jsonb,
    p @extschema@.profile, own_id bigint, header @extschema@.profile
) PARTITION BY LIST (shard);

CREATE TABLE rollups (
    shard int NOT NULL, period text, at timestamptz, service text, kind text, tags jsonb,
    tag_keys text[], metrics text[], detail text, profiles bigint, first_at timestamptz,
    last_at timestamptz, p @extschema@.profile, functions @extschema@.profile_function_sums,
    header @extschema@.profile
) PARTITION BY LIST (shard);

CREATE TABLE spans (
    shard int NOT NULL, service text, trace_id text, span_id text, name text, op text,
    at timestamptz, duration interval, profiler_id text, thread_id text, tags jsonb
) PARTITION BY LIST (shard);

CREATE TABLE function_sums (
    shard int NOT NULL, period text, at timestamptz, within timestamptz, service text, kind text,
    metrics text[], functions @extschema@.profile_function_sums, p @extschema@.profile
) PARTITION BY LIST (shard);

CREATE TABLE remote_services (
    shard int NOT NULL, service text, kind text, profiles bigint, first_seen timestamptz,
    last_seen timestamptz
) PARTITION BY LIST (shard);

CREATE TABLE remote_findings (
    shard int NOT NULL, id bigint, service text, kind text, metric text, name text, file text,
    since timestamptz, release text, before float8, after float8, state text, environment text,
    shape text, unit text, until timestamptz, found_at timestamptz, summary text, link text
) PARTITION BY LIST (shard);

CREATE TABLE remote_missing (
    shard int NOT NULL, service text, kind text, type text, id text, path text, release text,
    metric text, self numeric, total numeric, profiles bigint, first_hour timestamptz,
    last_hour timestamptz
) PARTITION BY LIST (shard);

CREATE TABLE remote_merges (shard int NOT NULL, request jsonb, p @extschema@.profile)
PARTITION BY LIST (shard);

CREATE TABLE remote_sums (
    shard int NOT NULL, request jsonb, functions @extschema@.profile_function_sums
) PARTITION BY LIST (shard);

CREATE TABLE remote_points (
    shard int NOT NULL, request jsonb, id bigint, at timestamptz, tags jsonb, profiles bigint,
    p @extschema@.profile, details jsonb
) PARTITION BY LIST (shard);

CREATE TABLE remote_traced (
    shard int NOT NULL, request jsonb, id bigint, at timestamptz, service text, kind text,
    tags jsonb, p @extschema@.profile
) PARTITION BY LIST (shard);

CREATE VIEW services WITH (security_invoker) AS
SELECT service, kind, sum(profiles)::bigint AS profiles,
       min(first_seen) AS first_seen, max(last_seen) AS last_seen
FROM remote_services GROUP BY service, kind;

CREATE VIEW missing_debug_files WITH (security_invoker) AS
SELECT service, kind, type, id, min(path) AS path, release, metric, sum(self) AS self,
       sum(total) AS total, sum(profiles)::bigint AS profiles, min(first_hour) AS first_hour,
       max(last_hour) AS last_hour
FROM remote_missing
GROUP BY service, kind, type, id, CASE WHEN id IS NULL THEN path END, release, metric;

-- A regression that is open on several shards is listed once.
CREATE VIEW findings WITH (security_invoker) AS
SELECT DISTINCT ON (service, kind, metric, name, file, environment,
                    CASE WHEN state <> 'open' THEN id END) *
FROM remote_findings
ORDER BY service, kind, metric, name, file, environment, CASE WHEN state <> 'open' THEN id END,
         since, id;

-- The subqueries make each request a parameter, which postgres_fdw always sends.  The SET clauses
-- keep the functions from being inlined, which could turn that into a join.
CREATE FUNCTION traced(service text, name text = NULL, trace_id text = NULL,
                       during tstzrange = NULL)
RETURNS TABLE (id bigint, at timestamptz, service text, kind text, tags jsonb,
               p @extschema@.profile)
STABLE SET datestyle = 'ISO'
BEGIN ATOMIC
    SELECT id, at, service, kind, tags, p FROM remote_traced
    WHERE request = (SELECT jsonb_build_object('service', $1, 'name', $2, 'trace_id', $3,
                                               'during', $4));
END;

CREATE FUNCTION points(service text, request jsonb)
RETURNS TABLE (id bigint, at timestamptz, tags jsonb, profiles bigint, p @extschema@.profile,
               details jsonb)
STABLE SET jit = off
BEGIN ATOMIC
    SELECT id, at, tags, profiles, p, details FROM remote_points
    WHERE request = (SELECT $2 || jsonb_build_object('service', $1));
END;
COMMENT ON FUNCTION points IS 'internal';

    $sql$;
    PERFORM @extschema@.profile_store_summing(store);
END $function$;
COMMENT ON FUNCTION profile_create_coordinator(text)
IS 'create a schema that reads several stores as one';

CREATE OR REPLACE FUNCTION profile_add_shard(coordinator text, shard int, server text, store text)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    schema regnamespace := to_regnamespace(quote_ident(coordinator));
    parent text;
    its_number int;
BEGIN
    IF @extschema@.profile_store_is_coordinator(schema) IS NOT TRUE THEN
        RAISE invalid_schema_name USING
            MESSAGE = format('coordinator "%s" does not exist', coordinator),
            HINT = 'Create it with profile_create_coordinator().';
    END IF;
    PERFORM set_config('search_path', schema || ', pg_temp', true);

    -- The shards work at the same time only on tables that are read to their end.  postgres_fdw
    -- fails if it needs the value of a subquery that stopped early on such a table, as in EXISTS.
    FOREACH parent IN ARRAY '{settings, profiles, rollups, spans, function_sums, remote_services,
                              remote_findings, remote_missing, remote_merges, remote_sums,
                              remote_points, remote_traced}'::text[]
    LOOP
        EXECUTE format($sql$
            CREATE FOREIGN TABLE %I PARTITION OF %I FOR VALUES IN (%s) SERVER %I
            OPTIONS (schema_name %L, table_name %L, async_capable %L, updatable 'false')
        $sql$, parent || '_' || shard, parent, shard, server, store,
               'shard_' || replace(parent, 'remote_', ''),
               (parent IN ('profiles', 'function_sums', 'remote_merges', 'remote_sums',
                           'remote_points', 'remote_traced'))::text);
    END LOOP;

    -- Only the shard knows that all its rows form one group, so that merging there pays.
    EXECUTE format('ALTER FOREIGN TABLE %I OPTIONS (use_remote_estimate %L)',
                   'profiles_' || shard, 'true');

    -- Otherwise a store could be added under two numbers, and count twice.
    EXECUTE format('SELECT shard FROM %I', 'settings_' || shard) INTO its_number;
    IF its_number <> shard THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'store "%s" on server "%s" is shard %s, not %s', store, server, its_number, shard);
    END IF;
END $function$;
COMMENT ON FUNCTION profile_add_shard(text, int, text, text)
IS 'let a coordinator read a shard on a foreign server';
