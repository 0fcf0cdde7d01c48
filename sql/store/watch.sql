-- The watch
--
-- Like maintenance, it is a list of steps: one for each service and kind that has new profiles.
-- src/analysis/watch/ does the analysis.  It counts hours from 1970.

CREATE OR REPLACE FUNCTION profile_store_look(
    metric text, is_level boolean, first_hour bigint, sums_query text, findings_query text,
    merge_query text, profile_function_sums, profile)
RETURNS TABLE (id bigint, name text, file text, is_whole boolean, is_self boolean,
               is_climb boolean, unit text, before float8, after float8, peak float8,
               before_amount text, after_amount text, release text, since float8, until float8,
               found_at float8, before_from float8, before_to float8, after_from float8,
               after_to float8)
AS 'MODULE_PATHNAME' LANGUAGE C COST 100000 ROWS 2;
COMMENT ON FUNCTION
    profile_store_look(text, boolean, bigint, text, text, text, profile_function_sums, profile)
IS 'part of the store: go through the sums that a query gives, and return findings';

-- The findings of one metric after these hours, also those that have ended.
-- A new one has the id 0, and found_at is the end of the hour that showed it.  The tests need
-- nine earlier days by hour, and eight weeks by day.
CREATE OR REPLACE FUNCTION profile_store_replay(
    store regnamespace, of_service text, of_kind text, of_environment text, of_metric text,
    first_hour timestamptz, end_hour timestamptz)
RETURNS TABLE (id bigint, name text, file text, is_whole boolean, is_self boolean, shape text,
               unit text, before float8, after float8, peak float8, change text, release text,
               since timestamptz, until timestamptz, found_at timestamptz, before_time tstzrange,
               after_time tstzrange)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO'
SET jit = off AS $function$
#variable_conflict use_column
DECLARE
    chosen text := format('service = %L AND kind = %L', of_service, of_kind);
    has_metric text := format($$%s AND %L = ANY (metrics)
                                AND tags ->> 'environment' IS NOT DISTINCT FROM %L$$,
                              chosen, of_metric, of_environment);
    end_day timestamptz := date_trunc('day', end_hour);
    is_level boolean := @extschema@.profile_is_snapshot(of_kind, of_metric);
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    RETURN QUERY
    SELECT id, CASE WHEN is_whole THEN 'all' ELSE name END, file, is_whole, is_self,
           CASE WHEN is_level THEN 'growth' WHEN is_climb THEN 'creep' ELSE 'step' END,
           CASE WHEN is_level OR is_whole THEN coalesce(unit, '') ELSE 'share' END,
           before, after, peak,
           CASE WHEN is_level OR is_whole THEN before_amount || ' to ' || after_amount
                ELSE concat(round(100 * before::numeric, 1), '% to ',
                            round(100 * after::numeric, 1), '%') END,
           release, to_timestamp(since), to_timestamp(until), to_timestamp(found_at),
           tstzrange(to_timestamp(before_from), to_timestamp(before_to)),
           tstzrange(to_timestamp(after_from), to_timestamp(after_to))
    FROM @extschema@.profile_store_look(
        of_metric, is_level, (extract(epoch FROM first_hour) / 3600)::bigint,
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
        format($$ SELECT id, name, file, is_whole, is_self, shape <> 'step',
                         (extract(epoch FROM since) / 3600)::bigint, before, after,
                         (extract(epoch FROM lower(before_time)) / 3600)::bigint,
                         (extract(epoch FROM upper(before_time)) / 3600)::bigint,
                         (extract(epoch FROM lower(after_time)) / 3600)::bigint,
                         (extract(epoch FROM upper(after_time)) / 3600)::bigint, peak
                  FROM watch_findings
                  WHERE %s AND metric = %L AND environment IS NOT DISTINCT FROM %L
                    AND until IS NULL AND after_time IS NOT NULL $$,
               chosen, of_metric, of_environment),
        -- The condition on first_at lets an index find the rows that are still fresh.
        'SELECT @extschema@.profile_merge(p) FROM rollups WHERE ' || has_metric ||
        $$ AND period = CASE WHEN $1 THEN 'day' ELSE 'hour' END
           AND at >= to_timestamp($2 * 3600) AND at < to_timestamp($3 * 3600)
           AND first_at >= to_timestamp($2 * 3600) AND first_at < to_timestamp($3 * 3600) $$,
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

-- The number of profiles in each hour of the three days before end_hour, by its Unix time.
CREATE OR REPLACE FUNCTION profile_store_watch_counts(
    store regnamespace, of_service text, of_kind text, end_hour timestamptz)
RETURNS jsonb
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET jit = off
AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    RETURN coalesce(jsonb_object_agg(extract(epoch FROM at)::bigint, count), '{}')
    FROM (SELECT at, sum(profiles) AS count FROM function_sums
          WHERE (service, kind, period) = (of_service, of_kind, 'hour')
            AND within >= end_hour - '3 days'::interval AND within < end_hour
          GROUP BY at) AS hours;
END $function$;
COMMENT ON FUNCTION profile_store_watch_counts(regnamespace, text, text, timestamptz)
IS 'part of the store: the number of profiles in each recent hour';

-- The first hour that has gained more than a tenth since the watch saw it, or null.
CREATE OR REPLACE FUNCTION profile_store_watch_late_hour(
    store regnamespace, of_service text, of_kind text, end_hour timestamptz, seen jsonb)
RETURNS timestamptz
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN to_timestamp(min(key::bigint))
    FROM jsonb_each(@extschema@.profile_store_watch_counts(store, of_service, of_kind, end_hour))
    WHERE value::numeric > 1.1 * coalesce((seen -> key)::numeric, 0);
END $function$;
COMMENT ON FUNCTION profile_store_watch_late_hour(regnamespace, text, text, timestamptz, jsonb)
IS 'part of the store: the first hour for which profiles have arrived late';

CREATE OR REPLACE FUNCTION profile_store_watch_metric(
    store regnamespace, of_service text, of_kind text, of_environment text, of_metric text,
    first_hour timestamptz, end_hour timestamptz)
RETURNS SETOF bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    result record;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    FOR result IN
        SELECT * FROM @extschema@.profile_store_replay(
            store, of_service, of_kind, of_environment, of_metric, first_hour, end_hour)
        WHERE id <> 0 OR until IS NULL
    LOOP
        IF result.id = 0 THEN
            INSERT INTO watch_findings (service, kind, metric, environment, name, is_whole, is_self,
                                        since, release, before, after, shape, unit, link)
            VALUES (of_service, of_kind, of_metric, of_environment, result.name, result.is_whole,
                    result.is_self, result.since, result.release, result.before, result.after,
                    result.shape, result.unit, '')
            RETURNING id INTO result.id;
        END IF;
        UPDATE watch_findings
        SET name = result.name, file = result.file, is_self = result.is_self,
            shape = result.shape, until = result.until,
            before = result.before, after = result.after, peak = result.peak,
            before_time = result.before_time, after_time = result.after_time,
            state = CASE WHEN state = 'open' AND result.until IS NOT NULL THEN 'resolved'
                         ELSE state END,
            summary = concat(
                result.name, CASE WHEN result.is_self THEN ' (self)' END,
                ' rose from ', result.change, ' of ', metric,
                CASE WHEN is_whole THEN ' per profile' END,
                CASE result.shape WHEN 'step' THEN ' in' ELSE ' since' END
                || ' release ' || release),
            link = @extschema@.profile_store_link(
                service, kind, metric, environment, CASE WHEN NOT is_whole THEN result.name END,
                unit <> 'share', result.before_time, result.after_time)
        WHERE id = result.id;
        RETURN NEXT result.id;
    END LOOP;
END $function$;
COMMENT ON FUNCTION
    profile_store_watch_metric(regnamespace, text, text, text, text, timestamptz, timestamptz)
IS 'part of the store: update the findings of one metric, and give their ids';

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
    counts jsonb;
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
                       THEN least(seen.end_hour, kept.end_hour - '1 hour'::interval,
                                  @extschema@.profile_store_watch_late_hour(
                                      store, of_service, of_kind, seen.end_hour, seen.profiles))
                       ELSE kept.first_hour END;

    -- They are counted first, so that what arrives meanwhile is late.
    counts := @extschema@.profile_store_watch_counts(store, of_service, of_kind, kept.end_hour);
    PERFORM @extschema@.profile_store_watch_metric(
        store, of_service, of_kind, environment, metric, first_hour, kept.end_hour)
    FROM @extschema@.profile_store_watch_metrics(store, of_service, of_kind, first_hour);
    INSERT INTO watched VALUES (of_service, of_kind, kept.first_hour, kept.end_hour, counts)
    ON CONFLICT (service, kind) DO UPDATE
    SET first_hour = excluded.first_hour, end_hour = excluded.end_hour,
        profiles = excluded.profiles;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_watch_service(regnamespace, text, text)
IS 'part of the store: update the findings of one service and kind';

-- Contention and exceptions come in bursts and follow the load, so their shares say little.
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
           OR last_seen >= end_hour AND end_hour < date_trunc('hour', now())
           OR @extschema@.profile_store_watch_late_hour(
                  store, service, kind, end_hour, watched.profiles) IS NOT NULL)
    ORDER BY service, kind;
END $function$;
COMMENT ON FUNCTION profile_store_watch_steps(text)
IS 'part of the store: the steps of one run of the watch';

-- Like profile_maintain, it cannot have a SET clause.
CREATE OR REPLACE PROCEDURE profile_watch(store text)
LANGUAGE plpgsql AS $procedure$
DECLARE
    step pg_catalog.text;
    failures pg_catalog.text[] := '{}';
BEGIN
    CALL @extschema@.profile_store_begin(store);
    FOREACH step IN ARRAY @extschema@.profile_store_step(store, pg_catalog.concat(
        'SELECT ARRAY(SELECT @extschema@.profile_store_watch_steps(',
        pg_catalog.quote_literal(store), '::text))'))::pg_catalog.text[]
    LOOP
        CALL @extschema@.profile_store_run(store, step, failures);
    END LOOP;
    COMMIT;
    PERFORM @extschema@.profile_store_raise(failures);
END $procedure$;
COMMENT ON PROCEDURE profile_watch(text) IS 'look for regressions, and update a store''s findings';
