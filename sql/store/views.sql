-- The views and functions that read a store
--
-- Whatever reads a table calls profile_store_may_read(), once for each query.

CREATE OR REPLACE FUNCTION profile_store_reading(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE $sql$

-- A thin value is expanded above the UNION, so that the planner can put that after a sort,
-- which would flatten it.
CREATE OR REPLACE VIEW rollups AS
SELECT period, at, service, kind, tags, tag_keys, metrics, detail, profiles, first_at, last_at,
       CASE WHEN thin IS NULL THEN p ELSE @extschema@.profile_expand(thin, s) END AS p, functions
FROM (SELECT period, at, service, kind, tags, tag_keys, metrics, detail, profiles, first_at,
             last_at, p, thin, symbols_id, functions
      FROM sums
      UNION ALL
      SELECT period, date_trunc(period, at, 'UTC'), service, kind,
             @extschema@.profile_store_tags(tags, (SELECT rollup_tags FROM settings)),
             (SELECT rollup_tags FROM settings),
             ARRAY(SELECT name FROM @extschema@.profile_metrics(fresh)),
             'raw', 1, at, at, fresh, NULL, NULL, NULL
      FROM raw_fresh, (VALUES ('hour'), ('day')) AS periods (period)) AS parts
     LEFT JOIN symbols ON symbols.id = symbols_id
WHERE @extschema@.profile_store_may_read(this_store(), 'rollups'::text);
COMMENT ON VIEW rollups IS 'merges by hour and by day; each profile counts once in each period';

-- range_agg joins a thread's spans that overlap, and the time of a span that covers all threads
-- is subtracted from the others, so that no sample counts twice.
--
-- A transaction's own profile says which of its samples belong to the trace, so it is not cut
-- by the clock.  Its start need not be exact: the SDK for Ruby cuts it to the second.
CREATE OR REPLACE FUNCTION traced(service text, name text = NULL, trace_id text = NULL,
                                  during tstzrange = NULL)
RETURNS SETOF profiles STABLE
BEGIN ATOMIC
    WITH threads AS (
        SELECT service, profiler_id, thread_id, range_agg(tstzrange(at, at + duration)) AS busy,
               min(trace_id) AS trace_id
        FROM spans
        WHERE (traced.service IS NULL OR service = traced.service)
          AND (traced.name IS NULL OR name = traced.name)
          AND (traced.trace_id IS NULL OR trace_id = traced.trace_id)
          AND at BETWEEN coalesce(lower(during), '-infinity')
                     AND coalesce(upper(during), 'infinity')
          AND (during IS NULL OR at <@ during)
        GROUP BY service, profiler_id, thread_id
    ), wanted AS (
        SELECT service, profiler_id, thread_id, trace_id,
               row_number() OVER (PARTITION BY service, profiler_id
                                  ORDER BY thread_id NULLS FIRST) = 1 AS is_first,
               busy - coalesce(range_agg(busy) FILTER (WHERE thread_id IS NULL)
                               OVER (PARTITION BY service, profiler_id
                                     ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
                                     EXCLUDE CURRENT ROW), '{}') AS busy
        FROM threads
    )
    SELECT raw.id, at, service, kind, tags,
           @extschema@.profile_filter(p, thread => thread, during => part, trace_id => trace)
    FROM wanted JOIN raw USING (service, profiler_id) LEFT JOIN symbols ON symbols.id = symbols_id,
         LATERAL (SELECT coalesce(fresh, @extschema@.profile_expand(thin, s)) AS p) AS whole,
         @extschema@.profile_info(p) AS info,
         LATERAL (SELECT CASE WHEN @extschema@.profile_has_trace_id(p, trace_id)
                              THEN @extschema@.profile_meta(p) ->> 'profiler_id' IS NULL
                              ELSE false END AS is_own
                  OFFSET 0) AS own,
         LATERAL (SELECT NULL, NULL, trace_id WHERE is_own AND is_first
                  UNION ALL
                  SELECT thread_id, part, NULL
                  FROM unnest(busy * multirange(tstzrange(started_at, started_at + duration, '[]')))
                       AS part
                  WHERE NOT is_own) AS parts (thread, part, trace)
    WHERE at BETWEEN lower(busy) - interval '1 hour' AND upper(busy) + interval '1 hour'
      AND has_timeline AND started_at IS NOT NULL
      AND @extschema@.profile_store_may_read(this_store(), 'profiles'::text);
END;
COMMENT ON FUNCTION traced IS 'the parts of profiles that lie within these spans';

CREATE OR REPLACE VIEW services AS
SELECT service, kind, sum(profiles)::bigint AS profiles,
       min(first_at) AS first_seen, max(last_at) AS last_seen
FROM (SELECT service, kind, profiles, first_at, last_at FROM sums
      WHERE period = 'day' AND detail <> 'none'
      UNION ALL
      SELECT service, kind, 1, at, at FROM raw_fresh) AS parts
WHERE @extschema@.profile_store_may_read(this_store(), 'services'::text)
GROUP BY service, kind;
COMMENT ON VIEW services IS 'each service and kind';

-- pg_column_size() does not fetch a value from its TOAST table.  Symbols are divided among the
-- rows and sums that use them, and a debug file equally among the services and kinds that do.
CREATE OR REPLACE VIEW usage AS
SELECT service, kind, sum(profiles)::bigint AS profiles,
       sum(row_bytes + rollup_bytes + symbol_bytes + debug_bytes)::bigint AS bytes,
       sum(row_bytes)::bigint AS row_bytes, sum(rollup_bytes)::bigint AS rollup_bytes,
       sum(symbol_bytes)::bigint AS symbol_bytes, sum(debug_bytes)::bigint AS debug_bytes
FROM (SELECT service, kind, sum(profiles) AS profiles, sum(row_bytes) AS row_bytes,
             sum(rollup_bytes) AS rollup_bytes,
             coalesce((SELECT pg_column_size(s) FROM symbols WHERE id = symbols_id)
                      * count(*) / sum(count(*)) OVER (PARTITION BY symbols_id), 0) AS symbol_bytes,
             0 AS debug_bytes
      FROM (SELECT service, kind, symbols_id, (fresh IS NOT NULL)::int AS profiles,
                   coalesce(pg_column_size(fresh), pg_column_size(thin)) + pg_column_size(tags)
                       AS row_bytes,
                   0 AS rollup_bytes
            FROM raw
            UNION ALL
            SELECT service, kind, symbols_id, CASE period WHEN 'day' THEN profiles ELSE 0 END, 0,
                   coalesce(pg_column_size(p), pg_column_size(thin)) + pg_column_size(tags)
                       + coalesce(pg_column_size(functions), 0)
            FROM sums WHERE detail <> 'none'
            UNION ALL
            SELECT service, kind, NULL, 0, 0, pg_column_size(functions) + pg_column_size(tags)
            FROM fresh_sums) AS sizes
      GROUP BY service, kind, symbols_id
      UNION ALL
      SELECT service, kind, 0, 0, 0, 0, max(bytes)::numeric / count(*) OVER (PARTITION BY file_id)
      FROM debug_file_uses GROUP BY service, kind, file_id) AS batches
WHERE @extschema@.profile_store_may_read(this_store(), 'usage'::text)
  AND @extschema@.profile_store_may_read_table(this_store(), 'usage'::text, 'debug_file_uses'::text)
GROUP BY service, kind;
COMMENT ON VIEW usage IS 'the bytes that each service and kind takes';

-- Each profile counts once in each period.  Add the rows with profile_store_tally(functions, p,
-- ...), which reads p only where functions is null.  The time `within` lies in the period, and
-- unlike `at` it has an index for fresh rows.
CREATE OR REPLACE VIEW function_sums AS
SELECT period, at, at AS within, service, kind, tags, metrics, profiles, functions,
       CASE WHEN functions IS NOT NULL OR thin IS NULL THEN p
            ELSE @extschema@.profile_expand(thin, (SELECT s FROM symbols WHERE id = symbols_id))
       END AS p
FROM sums
WHERE detail <> 'none' AND @extschema@.profile_store_may_read(this_store(), 'function_sums'::text)
UNION ALL
SELECT period, date_trunc(period, at, 'UTC'), at, service, kind, tags, metrics, profiles,
       functions, p
FROM (SELECT at, service, kind, tags, metrics, profiles, functions, NULL AS p FROM fresh_sums
      UNION ALL
      SELECT at, service, kind,
             @extschema@.profile_store_tags(tags, (SELECT rollup_tags FROM settings)),
             ARRAY(SELECT name FROM @extschema@.profile_metrics(fresh)), 1, NULL, fresh
      FROM raw_fresh WHERE NOT is_summed) AS fresh,
     unnest('{hour,day}'::text[]) AS period
WHERE @extschema@.profile_store_may_read(this_store(), 'function_sums'::text);
COMMENT ON VIEW function_sums IS 'internal';

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_reading(regnamespace)
IS 'part of the store: define what reads its tables';

-- A coordinator has these too.
CREATE OR REPLACE FUNCTION profile_store_summing(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE $sql$

CREATE OR REPLACE FUNCTION merged(service text, kind text, during tstzrange = NULL,
                                  tags jsonb = NULL, metric text = NULL, labels jsonb = NULL)
RETURNS @extschema@.profile STABLE
RETURN @extschema@.profile_store_merged(this_store(), service, kind, during, tags, metric, labels,
                                        NULL::jsonb);
COMMENT ON FUNCTION merged IS 'the exact merge, from rollups where they serve';

-- Conditions on service, kind and time choose the periods, each of which is then added up on
-- its own.  Those on name, metric and is_default take the place of the two nulls and of "false":
-- see src/pg/store/hints.c.
--
-- ORDER BY sorts nothing and lets conditions in, but keeps "added" within its subquery.  UPDATE,
-- DELETE and FOR UPDATE would otherwise carry a copy of the sums with each row.
CREATE OR REPLACE VIEW function_weights AS
SELECT period, at, service, kind, metric, unit, is_default, is_snapshot,
       name, file, module, in_app, self, total, self_share, total_share
FROM (SELECT period, at, service, kind, min(within) AS first, max(within) AS last,
             coalesce(array_agg(DISTINCT metric)
                          FILTER (WHERE @extschema@.profile_is_snapshot(kind, metric)), '{}')
                 AS snapshots
      FROM function_sums, unnest(metrics) AS metric
      GROUP BY period, at, service, kind) AS periods,
     LATERAL (SELECT weights.*
              FROM (SELECT @extschema@.profile_store_tally_to_list(
                               functions, p, NULL::text[], NULL::text[], false) AS sums
                    FROM function_sums
                    WHERE (service, kind, period) = (periods.service, periods.kind, periods.period)
                      AND within BETWEEN first AND last) AS added,
                   @extschema@.profile_store_weights(sums, snapshots) AS weights
              ORDER BY NULL::int) AS listed;
COMMENT ON VIEW function_weights IS 'internal';

CREATE OR REPLACE VIEW hot_functions AS
SELECT at AS day, service, kind, metric, unit, is_default, is_snapshot,
       name, file, module, in_app, self, total, self_share, total_share
FROM function_weights WHERE period = 'day';
COMMENT ON VIEW hot_functions IS 'each function''s weight in each day; snapshots are averaged';

CREATE OR REPLACE VIEW function_history AS
SELECT at AS hour, service, kind, metric, unit, is_default, is_snapshot,
       name, file, module, in_app, self, total, self_share, total_share
FROM function_weights WHERE period = 'hour';
COMMENT ON VIEW function_history IS 'each function''s weight in each hour; snapshots are averaged';

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_summing(regnamespace)
IS 'part of the store: define merged, and the views of functions';
