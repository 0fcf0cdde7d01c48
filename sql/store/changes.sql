-- What follows when rows are deleted or updated
--
-- Rollups and spans follow in the same statement.  The rows' symbols are only listed, and the
-- next maintenance replaces them.

CREATE OR REPLACE FUNCTION profile_store_following(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE $sql$

-- It runs as the owner, so it must not serve a table that another role can alter.
CREATE OR REPLACE FUNCTION after_change() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET row_security = off
SET jit = off AS $$
DECLARE
    store regnamespace := quote_ident(TG_TABLE_SCHEMA);
    old_day record;
    with_spans text[];
BEGIN
    IF (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = TG_RELID) <> current_user THEN
        RAISE insufficient_privilege USING MESSAGE =
            'after_change() and ' || TG_RELID::regclass || ' must have the same owner';
    END IF;

    IF TG_OP = 'UPDATE' THEN
        -- Compaction changes none of these.
        IF NOT EXISTS (SELECT id, at, service, kind, tags FROM new_rows EXCEPT
                       SELECT id, at, service, kind, tags FROM old_rows) THEN
            RETURN NULL;
        END IF;
        PERFORM @extschema@.profile_store_recount(store, service, kind, day)
        FROM (SELECT service, kind, date_trunc('day', at, 'UTC') AS day
              FROM new_rows WHERE symbols_id IS NOT NULL
              EXCEPT
              SELECT service, kind, date_trunc('day', at, 'UTC')
              FROM old_rows WHERE symbols_id IS NOT NULL) AS days;
        PERFORM @extschema@.profile_store_copy_spans(
            store, services[1], services[2], profiler_id, min(at), max(at))
        FROM (SELECT array_agg(service ORDER BY is_new) AS services,
                     min(profiler_id) AS profiler_id, min(at) FILTER (WHERE NOT is_new) AS at
              FROM (SELECT id, service, profiler_id, at, false AS is_new FROM old_rows UNION ALL
                    SELECT id, service, profiler_id, at, true FROM new_rows) AS versions
              WHERE profiler_id IS NOT NULL GROUP BY id) AS moves
        WHERE services[1] <> services[2] GROUP BY services, profiler_id;
    END IF;

    -- The old rows are wide and may be on disk, so this reads them once for all but the spans.
    FOR old_day IN
        SELECT service, kind, day,
               array_agg(symbols_id) FILTER (WHERE symbols_id IS NOT NULL) AS symbols_ids,
               min(first_summed) AS first_summed, max(last_summed) AS last_summed,
               row_number() OVER its_service = 1 AS is_first,
               bool_or(bool_or(has_profiler)) OVER its_service AS has_profiler,
               min(min(first_at)) OVER its_service AS first_at,
               max(max(last_at)) OVER its_service AS last_at,
               max(max(last_arrived_at)) OVER its_service AS last_arrived_at
        FROM (SELECT service, kind, date_bin('1 day', at, '0001-01-01 UTC') AS day, symbols_id,
                     min(at) FILTER (WHERE is_summed) AS first_summed,
                     max(at) FILTER (WHERE is_summed) AS last_summed,
                     bool_or(profiler_id IS NOT NULL) AS has_profiler, min(at) AS first_at,
                     max(at) AS last_at, max(arrived_at) AS last_arrived_at
              FROM old_rows GROUP BY 1, 2, 3, 4) AS batches
        GROUP BY service, kind, day
        WINDOW its_service AS (PARTITION BY service)
    LOOP
        IF old_day.symbols_ids IS NOT NULL THEN
            PERFORM @extschema@.profile_store_recount(
                store, old_day.service, old_day.kind, old_day.day);
            PERFORM @extschema@.profile_store_doubt_symbols(store, old_day.symbols_ids, true);
        END IF;
        PERFORM @extschema@.profile_store_discard_fresh_sums(
            store, old_day.service, old_day.kind, old_day.first_summed, old_day.last_summed);
        IF TG_OP = 'DELETE' AND old_day.is_first THEN
            PERFORM @extschema@.profile_store_clear_service(
                store, old_day.service, old_day.last_at, old_day.last_arrived_at);
        END IF;
        IF old_day.is_first AND old_day.has_profiler AND @extschema@.profile_store_has_spans(
               store, old_day.service, old_day.first_at, old_day.last_at) THEN
            with_spans := array_append(with_spans, old_day.service);
        END IF;
    END LOOP;
    PERFORM @extschema@.profile_store_delete_spans(
        store, service, array_agg(profiler_id), array_agg(at))
    FROM old_rows
    WHERE with_spans IS NOT NULL AND service = ANY (with_spans) AND profiler_id IS NOT NULL
    GROUP BY service;
    RETURN NULL;
END $$;
COMMENT ON FUNCTION after_change IS 'internal';
REVOKE EXECUTE ON FUNCTION after_change FROM PUBLIC;

CREATE OR REPLACE TRIGGER follow_delete AFTER DELETE ON raw REFERENCING OLD TABLE AS old_rows
FOR EACH STATEMENT EXECUTE FUNCTION after_change();
CREATE OR REPLACE TRIGGER follow_update AFTER UPDATE ON raw
REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION after_change();

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_following(regnamespace)
IS 'part of the store: define the triggers that follow DELETE and UPDATE';

-- Like traced(), the functions below look for a row's spans within an hour of it.
CREATE OR REPLACE FUNCTION profile_store_has_spans(
    store regnamespace, of_service text, first_at timestamptz, last_at timestamptz)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    RETURN EXISTS (SELECT FROM spans
                   WHERE service = of_service
                     AND at BETWEEN first_at - interval '1 hour' AND last_at + interval '1 hour');
END $function$;
COMMENT ON FUNCTION profile_store_has_spans(regnamespace, text, timestamptz, timestamptz)
IS 'part of the store: whether rows of a service between these times may have spans';

CREATE OR REPLACE FUNCTION profile_store_copy_spans(
    store regnamespace, old_service text, new_service text, profiler text, first_at timestamptz,
    last_at timestamptz)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    INSERT INTO spans (service, trace_id, span_id, name, op, at, duration, profiler_id, thread_id,
                       tags, arrived_at)
    SELECT new_service, trace_id, span_id, name, op, at, duration, profiler_id, thread_id, tags,
           arrived_at
    FROM spans
    WHERE (service, profiler_id) = (old_service, profiler)
      AND at BETWEEN first_at - interval '1 hour' AND last_at + interval '1 hour'
    ON CONFLICT DO NOTHING;
END $function$;
COMMENT ON FUNCTION profile_store_copy_spans(regnamespace, text, text, text, timestamptz,
                                             timestamptz)
IS 'part of the store: give the spans of rows that have moved to their new service';

-- A profiler sends a row for each chunk of time.  A span is deleted if it overlaps no remaining
-- chunk, and the last chunk that began before its end has been deleted.  The second condition keeps
-- a span whose chunk has not arrived yet.
CREATE OR REPLACE FUNCTION profile_store_delete_spans(
    store regnamespace, of_service text, profilers text[], times timestamptz[])
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    -- The planner can use these bounds, unlike those of each profiler.
    earliest timestamptz := (SELECT min(at) FROM unnest(times) AS at) - interval '1 hour';
    latest timestamptz := (SELECT max(at) FROM unnest(times) AS at) + interval '1 hour';
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    WITH senders AS (
        SELECT profiler, array_agg(at) AS gone, min(at) - interval '1 hour' AS since,
               max(at) + interval '1 hour' AS until
        FROM unnest(profilers, times) AS deleted (profiler, at)
        WHERE profiler IN (SELECT profiler_id FROM spans
                           WHERE service = of_service AND at BETWEEN earliest AND latest)
        GROUP BY profiler
    ), ranges AS MATERIALIZED (
        SELECT profiler, since, until, left_over, vacated
        FROM senders, LATERAL (
            WITH chunks AS (
                SELECT at, (@extschema@.profile_info(
                                coalesce(fresh, @extschema@.profile_expand(thin, s)))).duration,
                       false AS is_gone
                FROM raw LEFT JOIN symbols ON symbols.id = symbols_id
                WHERE (service, profiler_id) = (of_service, profiler) AND at BETWEEN since AND until
                  AND at BETWEEN earliest AND latest
                UNION ALL
                SELECT unnest(gone), NULL, true)
            SELECT range_agg(tstzrange(at, at + coalesce(duration, '0'), '[]'))
                       FILTER (WHERE NOT is_gone) AS left_over,
                   range_agg(tstzrange(at, next_at)) FILTER (WHERE is_gone) AS vacated
            FROM (SELECT *, lead(at) OVER (ORDER BY at, is_gone DESC) AS next_at
                  FROM chunks) AS ordered) AS covered
    )
    DELETE FROM spans USING ranges
    WHERE (service, profiler_id) = (of_service, profiler) AND at BETWEEN since AND until
      AND at BETWEEN earliest AND latest
      AND (left_over IS NULL OR tstzrange(at, at + duration, '[]') && vacated
                                AND NOT tstzrange(at, at + duration, '[]') && left_over);
END $function$;
COMMENT ON FUNCTION profile_store_delete_spans(regnamespace, text, text[], timestamptz[])
IS 'part of the store: delete the spans of the rows that these profilers began at these times';

-- Nothing is deleted if the rows have merely expired, since spans may still be arriving.
CREATE OR REPLACE FUNCTION profile_store_clear_service(
    store regnamespace, of_service text, last_at timestamptz, last_arrived_at timestamptz)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    IF EXISTS (SELECT FROM settings
               WHERE last_at >= now() - keep_raw OR last_arrived_at > now() - keep_late)
       AND NOT EXISTS (SELECT FROM raw WHERE service = of_service) THEN
        DELETE FROM spans WHERE service = of_service;
        DELETE FROM counter_series WHERE service = of_service;
    END IF;
END $function$;
COMMENT ON FUNCTION profile_store_clear_service(regnamespace, text, timestamptz, timestamptz)
IS 'part of the store: delete the spans and counters of a service whose last row was deleted';

CREATE OR REPLACE FUNCTION profile_store_forget(name text, of_service text)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    store regnamespace := @extschema@.profile_store_named(name);
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    WITH gone AS (DELETE FROM sums WHERE service = of_service RETURNING symbols_id)
    INSERT INTO symbols_to_check (id, is_stale)
    SELECT DISTINCT symbols_id, true FROM gone WHERE symbols_id IS NOT NULL
    ON CONFLICT (id) DO UPDATE SET is_stale = true;
    DELETE FROM raw WHERE service = of_service;
    DELETE FROM fresh_sums WHERE service = of_service;
    DELETE FROM days_to_fold WHERE service = of_service;
    DELETE FROM attempts WHERE service = of_service;
    DELETE FROM watch_findings WHERE service = of_service;
    DELETE FROM watched WHERE service = of_service;
    DELETE FROM set_aside WHERE service = of_service;
    DELETE FROM spans WHERE service = of_service;
    DELETE FROM other_items WHERE service = of_service;
    DELETE FROM counter_series WHERE service = of_service;
    PERFORM @extschema@.profile_store_forget_files(store, of_service);

    PERFORM @extschema@.profile_store_renew_symbols(store, id) FROM symbols_to_check WHERE is_stale;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_forget(text, text)
IS 'part of the store: the work of profile_forget';

-- Like profile_maintain, it cannot have a SET clause.
CREATE OR REPLACE PROCEDURE profile_forget(store text, service text)
LANGUAGE plpgsql AS $procedure$
DECLARE
    uncaught pg_catalog.text[];
BEGIN
    IF service IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'the service must not be null';
    END IF;
    CALL @extschema@.profile_store_begin(store);
    CALL @extschema@.profile_store_run(store, pg_catalog.concat(
        'SELECT @extschema@.profile_store_forget',
        pg_catalog.format('(%L::text, %L::text)', store, service)), uncaught);
    COMMIT;
END $procedure$;
COMMENT ON PROCEDURE profile_forget(text, text) IS 'remove all that a store has of a service';
