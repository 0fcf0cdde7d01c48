-- A store as a shard: the views that a coordinator reads through postgres_fdw
--
-- postgres_fdw cannot call a function on another server, but it does send conditions there.  So a
-- view that does work for the coordinator takes its arguments from one:
--
--     SELECT p FROM shard_merges WHERE request = '{"service": "shop", ...}'
--
-- The planner hands that value to profile_store_request(): see src/pg/store/hints.c.  The call must
-- be LATERAL, since only then does the planner look at it again once it has the conditions.
-- Unlike an aggregate, such a view runs on the shard whatever the coordinator thinks of its cost.

CREATE OR REPLACE FUNCTION profile_store_request_support(internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_store_request_support(internal)
IS 'planner support: pass a condition on its result to profile_store_request';

CREATE OR REPLACE FUNCTION profile_store_request(request jsonb)
RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF request = 'null' THEN
        RAISE feature_not_supported USING
            MESSAGE = 'this can be read only with a condition of the form "request = value"';
    END IF;
    RETURN request;
END $function$ SUPPORT @extschema@.profile_store_request_support;
COMMENT ON FUNCTION profile_store_request(jsonb)
IS 'part of the store: the value that the query compares its result with';

CREATE OR REPLACE FUNCTION profile_store_header(p profile)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_store_header(profile)
IS 'part of the store: the metrics, totals and time range of a profile, without its frames';

-- What the explorer's parts "points" and "rows" choose, merged by group.  A group has one set of
-- metrics and units, so that the coordinator can still choose and convert them.  The request has:
--
--     service, kind, metric, tags, labels, since, until     the choice
--     except, except_since, except_until, except_labels     the other side of a comparison
--     period, rollups_serve, only_rows                      whether rollups may answer
--     step, split, series, by_tags, by_row, one_in          the groups
--     form                                                  stacks, totals, labels, calls or counts
--     ignore, aliases, line, name, file                     the stacks that count
--
-- For labels and calls, the column "details" has the rows of profile_labels or profile_store_calls.
CREATE OR REPLACE FUNCTION profile_store_points(store regnamespace, request jsonb)
RETURNS TABLE (id bigint, at timestamptz, tags jsonb, profiles bigint, p profile, details jsonb)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off SET enable_sort = off AS $function$
#variable_conflict use_column
DECLARE
    r record;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    SELECT * INTO r FROM jsonb_to_record(request) AS (
        service text, kind text, metric text, tags jsonb, labels jsonb, since timestamptz,
        until timestamptz, "except" jsonb, except_since timestamptz, except_until timestamptz,
        except_labels jsonb, period text, rollups_serve boolean, only_rows boolean, step interval,
        split text, series jsonb, by_tags boolean, by_row boolean, one_in bigint, form text,
        ignore text, aliases text, line text, name text, file text);
    RETURN QUERY
    WITH points AS NOT MATERIALIZED (
        SELECT *, r."except" IS NOT NULL AND tags @> r."except"
                  AND at <@ tstzrange(r.except_since, r.except_until) AS is_shared
        FROM (SELECT id, at, tags, 1 AS profiles, p
              FROM profiles
              WHERE (service, kind) = (r.service, r.kind) AND at >= r.since AND at < r.until
                AND (r.only_rows OR NOT r.rollups_serve)
                AND (r.one_in IS NULL OR hashint8(id) % r.one_in = 0)
              UNION ALL
              SELECT NULL, at, tags, profiles, p
              FROM rollups
              WHERE (service, kind) = (r.service, r.kind) AND NOT r.only_rows
                AND last_at >= r.since AND first_at < r.until
                AND CASE detail WHEN 'raw' THEN period = r.period AND r.rollups_serve
                                WHEN 'hour' THEN period = coalesce(r.period, detail)
                                ELSE period = detail END) AS points
        WHERE tags @> r.tags
    ), cut AS NOT MATERIALIZED (
        SELECT id, at, tags, profiles, units,
               CASE WHEN r.form = 'counts' THEN NULL
                    WHEN r.labels IS NULL AND r.ignore IS NULL THEN p
                    ELSE @extschema@.profile_filter(
                        @extschema@.profile_store_labelled(
                            p, r.labels, CASE WHEN is_shared THEN r.except_labels END),
                        ignore => r.ignore) END AS p
        FROM points,
             LATERAL (SELECT jsonb_object_agg(name, unit) AS units
                      FROM @extschema@.profile_metrics(p) WHERE r.form <> 'counts') AS measured
        WHERE (NOT is_shared OR r.except_labels IS NOT NULL)
          AND (r.form = 'counts' OR units ? r.metric)
    ), named AS NOT MATERIALIZED (
        SELECT id, at, tags, profiles, units,
               CASE WHEN r.line IS NOT NULL
                    THEN @extschema@.profile_store_single_out(p, r.line, r.name)
                    WHEN r.aliases IS NOT NULL
                    THEN @extschema@.profile_rename(
                        p, r.aliases, replace(r.name, chr(92), repeat(chr(92), 2)))
                    ELSE p END AS p
        FROM cut
    ), weighed AS NOT MATERIALIZED (
        SELECT id, at, tags, profiles, units,
               CASE WHEN r.name IS NULL OR r.form = 'calls' THEN p
                    ELSE @extschema@.profile_callees(p, r.name, r.file) END AS p
        FROM named OFFSET 0
    ), reduced AS NOT MATERIALIZED (
        -- Before the grouping, which encodes the values that it spills to disk.
        SELECT id, at, tags, profiles, units,
               CASE r.form WHEN 'stacks' THEN p ELSE @extschema@.profile_store_header(p) END AS p,
               CASE r.form WHEN 'labels' THEN (
                   SELECT jsonb_agg(sets)
                   FROM (SELECT CASE WHEN r.split IS NULL THEN labels - 'span_id'
                                     ELSE jsonb_build_object(r.split, labels -> r.split)
                                END AS labels,
                                sum(weight) AS weight
                         FROM @extschema@.profile_labels(p, r.metric) GROUP BY 1) AS sets)
               WHEN 'calls' THEN (
                   SELECT jsonb_agg(calls)
                   FROM @extschema@.profile_store_calls(p, r.name, r.file) AS calls)
               END AS details
        FROM weighed OFFSET 0
    )
    SELECT id, at, tags, profiles::bigint, p, details FROM reduced WHERE r.by_row
    UNION ALL
    SELECT NULL, min(at),
           CASE WHEN r.by_tags THEN tags
                WHEN r.series @> jsonb_build_array(tags -> r.split)
                THEN jsonb_build_object(r.split, tags -> r.split) END,
           sum(profiles)::bigint, @extschema@.profile_merge(p), NULL
    FROM reduced WHERE r.by_row IS NOT TRUE
    GROUP BY 3, units, date_bin(r.step, greatest(at, r.since), 'epoch');
END $function$;
COMMENT ON FUNCTION profile_store_points(regnamespace, jsonb)
IS 'part of the store: a shard''s share of what the explorer adds up';

-- An id has the shard's number in its upper 16 bits, so that no two shards have the same one.
CREATE OR REPLACE FUNCTION profile_make_shard(store text, shard int)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', @extschema@.profile_store_named(store) || ', pg_temp', true);
    IF shard NOT BETWEEN 0 AND 32767 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'the number of a shard must be 0 to 32767';
    ELSIF (SELECT version FROM settings) <> @extschema@.profile_store_version() THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('store "%s" must be upgraded before it can be a shard', store),
            HINT = format('Run CALL profile_maintain(%L).', store);
    END IF;
    EXECUTE format($sql$

CREATE OR REPLACE VIEW shard_settings WITH (security_invoker) AS
SELECT %1$s AS shard, version FROM settings;

CREATE OR REPLACE VIEW shard_profiles WITH (security_invoker) AS
SELECT %1$s AS shard, %2$s + id AS id, at, service, kind, tags, p, id AS own_id,
       @extschema@.profile_store_header(p) AS header
FROM profiles;

CREATE OR REPLACE VIEW shard_rollups WITH (security_invoker) AS
SELECT %1$s AS shard, period, at, service, kind, tags, tag_keys, metrics, detail, profiles,
       first_at, last_at, p, functions, @extschema@.profile_store_header(p) AS header
FROM rollups;

CREATE OR REPLACE VIEW shard_spans WITH (security_invoker) AS
SELECT %1$s AS shard, service, trace_id, span_id, name, op, at, duration, profiler_id, thread_id,
       tags
FROM spans;

CREATE OR REPLACE VIEW shard_services WITH (security_invoker) AS
SELECT %1$s AS shard, service, kind, profiles, first_seen, last_seen FROM services;

CREATE OR REPLACE VIEW shard_findings WITH (security_invoker) AS
SELECT %1$s AS shard, %2$s + id AS id, service, kind, metric, name, file, since, release, before,
       after, state, environment, shape, unit, until, found_at, summary, link
FROM findings;

CREATE OR REPLACE VIEW shard_missing WITH (security_invoker) AS
SELECT %1$s AS shard, service, kind, type, id, path, release, metric, self, total, profiles,
       first_hour, last_hour
FROM missing_debug_files;

CREATE OR REPLACE VIEW shard_function_sums WITH (security_invoker) AS
SELECT %1$s AS shard, period, at, at AS within, service, kind, metrics,
       @extschema@.profile_store_tally(functions, p, NULL::text[], NULL::text[]) AS functions,
       NULL::@extschema@.profile AS p
FROM function_sums
GROUP BY period, at, service, kind, metrics;

CREATE OR REPLACE VIEW shard_merges WITH (security_invoker) AS
SELECT %1$s AS shard, request,
       @extschema@.profile_store_merged(this_store(), service, kind, tstzrange(since, until), tags,
                                        metric, labels, ordered) AS p
FROM LATERAL @extschema@.profile_store_request('null'::jsonb) AS request,
     jsonb_to_record(request) AS (service text, kind text, since timestamptz, until timestamptz,
                                  tags jsonb, metric text, labels jsonb, ordered jsonb);

-- It has no row if the shard has no such profiles, and a null if their sums cannot answer.
CREATE OR REPLACE VIEW shard_sums WITH (security_invoker) AS
SELECT %1$s AS shard, request,
       @extschema@.profile_store_summed(this_store(), service, kind, since, until, tags, metric)
           AS functions
FROM LATERAL @extschema@.profile_store_request('null'::jsonb) AS request,
     jsonb_to_record(request) AS r (service text, kind text, since timestamptz, until timestamptz,
                                    tags jsonb, metric text)
WHERE EXISTS (SELECT FROM rollups
              WHERE (service, kind) = (r.service, r.kind) AND (period = 'hour' OR detail = 'day')
                AND last_at >= since AND first_at < until AND tags @> r.tags
                AND metric = ANY (metrics));

CREATE OR REPLACE VIEW shard_points WITH (security_invoker) AS
SELECT %1$s AS shard, request, %2$s + id AS id, at, tags, profiles, p, details
FROM LATERAL @extschema@.profile_store_request('null'::jsonb) AS request,
     @extschema@.profile_store_points(this_store(), request);

CREATE OR REPLACE VIEW shard_traced WITH (security_invoker) AS
SELECT %1$s AS shard, request, %2$s + id AS id, at, service, kind, tags, p
FROM LATERAL @extschema@.profile_store_request('null'::jsonb) AS request,
     traced(request ->> 'service', request ->> 'name', request ->> 'trace_id',
            (request ->> 'during')::tstzrange);

    $sql$, shard, format('%s::bigint', shard::bigint << 48));
END $function$;
COMMENT ON FUNCTION profile_make_shard(text, int) IS 'let a coordinator read a store';
