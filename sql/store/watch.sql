-- The watch
--
-- Like maintenance, it is a list of steps: one for each service and kind that has new profiles.
-- src/analysis/watch/ does the analysis.  It counts hours from 1970.

CREATE OR REPLACE FUNCTION profile_store_look(
    metric text, is_level boolean, first_hour bigint, sums_query text, findings_query text,
    merge_query text, profile_function_sums, profile)
RETURNS TABLE (id bigint, name text, file text, is_self boolean, is_climb boolean, unit text,
               before float8, after float8, peak float8, release text, since float8, until float8,
               before_from float8, before_to float8, after_from float8, after_to float8)
AS 'MODULE_PATHNAME' LANGUAGE C COST 100000 ROWS 2;
COMMENT ON FUNCTION
    profile_store_look(text, boolean, bigint, text, text, text, profile_function_sums, profile)
IS 'part of the store: go through the sums that a query gives, and return findings';

-- The findings of one metric after the hours from `since` to `until`, also those that have ended.
-- A new one has the id 0.  The tests need nine earlier days by hour, and eight weeks by day.
CREATE OR REPLACE FUNCTION profile_store_replay(
    store regnamespace, of_service text, of_kind text, of_environment text, of_metric text,
    first_hour timestamptz, end_hour timestamptz)
RETURNS TABLE (id bigint, name text, file text, is_self boolean, is_climb boolean, unit text,
               before float8, after float8, peak float8, release text, since timestamptz,
               until timestamptz, before_time tstzrange, after_time tstzrange)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO'
SET jit = off AS $function$
#variable_conflict use_column
DECLARE
    chosen text := format('service = %L AND kind = %L', of_service, of_kind);
    has_metric text := format($$%s AND %L = ANY (metrics)
                                AND tags ->> 'environment' IS NOT DISTINCT FROM %L$$,
                              chosen, of_metric, of_environment);
    end_day timestamptz := date_trunc('day', end_hour);
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    RETURN QUERY
    SELECT id, name, file, is_self, is_climb, unit, before, after, peak, release,
           to_timestamp(since), to_timestamp(until),
           tstzrange(to_timestamp(before_from), to_timestamp(before_to)),
           tstzrange(to_timestamp(after_from), to_timestamp(after_to))
    FROM @extschema@.profile_store_look(
        of_metric, @extschema@.profile_is_snapshot(of_kind, of_metric),
        (extract(epoch FROM first_hour) / 3600)::bigint,
        'SELECT period = ''day'', (extract(epoch FROM at) / 3600)::bigint, tags ->> ''release'',
                coalesce(functions, @extschema@.profile_store_functions(p))'
        || format($$ FROM (SELECT * FROM function_sums
                           WHERE %1$s AND period = 'hour' AND within >= %2$L AND within < %3$L
                           UNION ALL
                           SELECT * FROM function_sums
                           WHERE %1$s AND period = 'day' AND within >= %4$L AND within < %5$L
                           ORDER BY at) AS periods $$,
                  has_metric, first_hour - '9 days'::interval, end_hour,
                  CASE WHEN end_day > first_hour
                       THEN date_trunc('day', first_hour) - '56 days'::interval ELSE end_day END,
                  end_day),
        format($$ SELECT id, name, file, is_self, shape <> 'step', before, after,
                         coalesce(peak, after), (extract(epoch FROM since) / 3600)::bigint
                  FROM watch_findings
                  WHERE %s AND metric = %L AND environment IS NOT DISTINCT FROM %L
                    AND until IS NULL $$, chosen, of_metric, of_environment),
        'SELECT @extschema@.profile_merge(p) FROM rollups WHERE ' || has_metric ||
        $$ AND period = CASE WHEN $1 THEN 'day' ELSE 'hour' END
           AND at >= to_timestamp($2 * 3600) AND at < to_timestamp($3 * 3600) $$,
        NULL::@extschema@.profile_function_sums, NULL::@extschema@.profile);
END $function$;
COMMENT ON FUNCTION
    profile_store_replay(regnamespace, text, text, text, text, timestamptz, timestamptz)
IS 'part of the store: the findings of one metric after these hours';

-- Shares are watched in the default metric, and growth in levels of bytes and in goroutines.
CREATE OR REPLACE FUNCTION profile_store_watch_metrics(
    store regnamespace, of_service text, of_kind text, first_hour timestamptz)
RETURNS TABLE (environment text, metric text)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    RETURN QUERY
    SELECT DISTINCT latest.tag, weights.metric
    FROM (SELECT DISTINCT ON (tags ->> 'environment', metrics)
                 tags ->> 'environment' AS tag, functions, p
          FROM function_sums
          WHERE (service, kind, period) = (of_service, of_kind, 'day')
            AND within >= date_trunc('day', first_hour, 'UTC')
          ORDER BY tags ->> 'environment', metrics, at DESC, profiles DESC) AS latest,
         @extschema@.profile_store_weights(
             coalesce(functions, @extschema@.profile_store_functions(p)), '{}'::text[]) AS weights
    WHERE is_default AND (of_kind <> 'heap' OR unit = 'bytes')
       OR unit = 'bytes' AND @extschema@.profile_is_snapshot(of_kind, weights.metric);
END $function$;
COMMENT ON FUNCTION profile_store_watch_metrics(regnamespace, text, text, timestamptz)
IS 'part of the store: what is watched of a service and kind';

-- The hour that is still running is left for later.  If profiles arrive that are older than all
-- that it has seen, the watch starts again from those.
CREATE OR REPLACE FUNCTION profile_store_watch_service(
    store regnamespace, of_service text, of_kind text)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET jit = off
AS $function$
DECLARE
    seen record;
    kept record;
    first_hour timestamptz;
    series record;
    result record;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE watched IN EXCLUSIVE MODE;
    SELECT * INTO seen FROM watched WHERE (service, kind) = (of_service, of_kind);
    SELECT date_trunc('day', first_seen) AS first_hour,
           least(date_trunc('hour', last_seen) + '1 hour', date_trunc('hour', now())) AS end_hour
    INTO kept FROM services WHERE (service, kind) = (of_service, of_kind);
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    first_hour := CASE WHEN kept.first_hour >= seen.first_hour
                       THEN least(seen.end_hour, kept.end_hour - '1 hour'::interval)
                       ELSE kept.first_hour END;

    FOR series IN
        SELECT * FROM @extschema@.profile_store_watch_metrics(store, of_service, of_kind, first_hour)
    LOOP
        FOR result IN
            SELECT *, CASE WHEN is_level THEN 'growth' WHEN is_climb THEN 'creep' ELSE 'step' END
                          AS shape
            FROM @extschema@.profile_store_replay(store, of_service, of_kind, series.environment,
                                                  series.metric, first_hour, kept.end_hour),
                 @extschema@.profile_is_snapshot(of_kind, series.metric) AS is_level
        LOOP
            UPDATE watch_findings
            SET name = result.name, file = result.file, after = result.after, peak = result.peak,
                shape = result.shape, until = result.until,
                state = CASE WHEN state = 'open' AND result.until IS NOT NULL THEN 'resolved'
                             ELSE state END
            WHERE id = result.id;
            CONTINUE WHEN result.id <> 0 OR result.until IS NOT NULL;
            INSERT INTO watch_findings (service, kind, metric, environment, name, file, is_self,
                                        since, release, before, after, peak, shape, unit, link)
            VALUES (of_service, of_kind, series.metric, series.environment, result.name,
                    result.file, result.is_self, result.since, result.release, result.before,
                    result.after, result.peak, result.shape,
                    CASE WHEN result.is_level THEN coalesce(result.unit, '') ELSE 'share' END,
                    @extschema@.profile_store_link(
                        of_service, of_kind, series.metric, series.environment, result.name,
                        result.is_level, result.before_time, result.after_time));
        END LOOP;
    END LOOP;

    UPDATE watch_findings AS finding
    SET summary = format('%s rose from %s of %s%s', name,
        CASE unit WHEN 'share' THEN concat(round(100 * before::numeric, 1), '% to ',
                                           round(100 * after::numeric, 1), '%')
                  WHEN 'bytes' THEN concat(pg_size_pretty(round(before::numeric)), ' to ',
                                           pg_size_pretty(round(after::numeric)))
                  ELSE concat(round(before::numeric), ' to ', round(after::numeric)) END,
        metric, CASE shape WHEN 'step' THEN ' in release ' ELSE ' since release ' END || release)
    WHERE (service, kind) = (of_service, of_kind) AND until IS NULL;
    INSERT INTO watched VALUES (of_service, of_kind, kept.first_hour, kept.end_hour)
    ON CONFLICT (service, kind)
    DO UPDATE SET first_hour = excluded.first_hour, end_hour = excluded.end_hour;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_watch_service(regnamespace, text, text)
IS 'part of the store: update the findings of one service and kind';

-- Contention and exceptions come in bursts, so their shares say little.
CREATE OR REPLACE FUNCTION profile_store_watch_steps(name text)
RETURNS SETOF text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET jit = off
AS $function$
DECLARE
    store regnamespace := @extschema@.profile_store_named(name);
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    UPDATE watch_findings SET state = 'resolved' WHERE state = 'open' AND until IS NOT NULL;
    RETURN QUERY
    SELECT 'SELECT @extschema@.profile_store_watch_service'
           || format('(%L::regnamespace, %L::text, %L::text)', store, service, kind)
    FROM services LEFT JOIN watched USING (service, kind)
    WHERE kind NOT IN ('mutex', 'block', 'exceptions')
      AND (end_hour IS NULL OR first_seen < first_hour
           OR last_seen >= end_hour AND end_hour < date_trunc('hour', now()))
    ORDER BY service, kind;
END $function$;
COMMENT ON FUNCTION profile_store_watch_steps(text)
IS 'part of the store: the steps of one run of the watch';

-- Like profile_maintain, it cannot have a SET clause.
CREATE OR REPLACE PROCEDURE profile_watch(store text)
LANGUAGE plpgsql AS $procedure$
DECLARE
    step pg_catalog.text;
BEGIN
    CALL @extschema@.profile_store_begin(store);
    FOREACH step IN ARRAY @extschema@.profile_store_step(store, pg_catalog.concat(
        'SELECT ARRAY(SELECT @extschema@.profile_store_watch_steps(',
        pg_catalog.quote_literal(store), '::text))'))::pg_catalog.text[]
    LOOP
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        BEGIN
            PERFORM @extschema@.profile_store_step(store, step);
        EXCEPTION WHEN OTHERS THEN
            RAISE WARNING USING ERRCODE = SQLSTATE, DETAIL = pg_catalog.concat('In: ', step),
                MESSAGE = pg_catalog.concat('could not watch a service: ', SQLERRM);
        END;
    END LOOP;
    COMMIT;
END $procedure$;
COMMENT ON PROCEDURE profile_watch(text) IS 'look for regressions, and update a store''s findings';
