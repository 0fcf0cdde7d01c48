-- Removing what a store no longer keeps

-- A day is due if all rows of its partition have expired.
CREATE OR REPLACE FUNCTION profile_store_expired_days(store regnamespace)
RETURNS TABLE (partition text, day timestamptz)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    FOR partition, day IN
        SELECT days.* FROM @extschema@.profile_store_days(store) AS days, settings
        WHERE days.day < date_trunc('day', now() - keep_raw) ORDER BY days.day
    LOOP
        CONTINUE WHEN EXISTS (SELECT FROM raw_thin
                              WHERE at >= day AND at < day + '1 day'
                                AND arrived_at > (SELECT now() - keep_late FROM settings));
        RETURN NEXT;
    END LOOP;
END $function$;
COMMENT ON FUNCTION profile_store_expired_days(regnamespace)
IS 'part of the store: the partitions that can be dropped';

-- The sums of expired rows stay, with the detail 'hour'.
CREATE OR REPLACE FUNCTION profile_store_drop_day(store regnamespace)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    old record;
    symbols_ids bigint[];
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    SELECT * INTO old FROM @extschema@.profile_store_expired_days(store) LIMIT 1;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    symbols_ids := ARRAY(SELECT DISTINCT symbols_id FROM raw_thin
                         WHERE at >= old.day AND at < old.day + '1 day');
    IF NOT @extschema@.profile_store_lock_days(store, old.partition::regclass) THEN
        RETURN false;
    END IF;

    PERFORM @extschema@.profile_store_doubt_symbols(store, symbols_ids, false);
    WITH expired AS (
        UPDATE sums SET detail = 'hour'
        WHERE detail = 'raw' AND at >= old.day AND at < old.day + '1 day'
        RETURNING service, kind
    )
    INSERT INTO days_to_fold SELECT DISTINCT service, kind, old.day FROM expired
    ON CONFLICT ON CONSTRAINT days_to_fold_pkey DO UPDATE SET due = excluded.due;
    EXECUTE 'DROP TABLE ' || old.partition;
    RETURN true;
END $function$;
COMMENT ON FUNCTION profile_store_drop_day(regnamespace)
IS 'part of the store: drop a partition whose rows have all expired';

-- Deletes the expired rows of one service, kind and day, unless they will go with their partition.
CREATE OR REPLACE FUNCTION profile_store_expire_rows(store regnamespace)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    late timestamptz;
    expired tstzmultirange;
    span tstzrange;
    old record;
    ids bigint[];
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    SELECT multirange(tstzrange('-infinity', date_trunc('day', now() - keep_raw)))
           - (SELECT coalesce(range_agg(tstzrange(day, day + '1 day')), '{}')
              FROM @extschema@.profile_store_expired_days(store)),
           now() - keep_late
    INTO STRICT expired, late FROM settings;

    FOR span IN SELECT unnest(expired) LOOP
        SELECT service, kind, date_trunc('day', at) AS day INTO old FROM raw_thin
        WHERE at >= lower(span) AND at < upper(span) AND arrived_at <= late LIMIT 1;
        EXIT WHEN FOUND;
    END LOOP;
    IF old.day IS NULL THEN
        RETURN false;
    END IF;
    ids := ARRAY(SELECT id FROM raw_thin
                 WHERE (service, kind) = (old.service, old.kind) AND arrived_at <= late
                   AND at >= old.day AND at < old.day + '1 day');
    PERFORM @extschema@.profile_store_roll_up(
        store, ids, old.day, old.day + '1 day', 'hour'::text, true);
    -- Its trigger takes them out of the sums whose detail is 'raw'.
    DELETE FROM raw WHERE id = ANY (ids) AND at >= old.day AND at < old.day + '1 day';
    RETURN true;
END $function$;
COMMENT ON FUNCTION profile_store_expire_rows(regnamespace)
IS 'part of the store: drop some rows that have expired';

-- A request in a server's spool may have been committed, and only its key can tell.  A server
-- closes a connection whose commit it is unsure of, so such a key is of its connection's last
-- transaction.  Those are kept longer, and marked so that later runs do not read them.  A spooled
-- request may also be an agent's repeat of any other, so no key is deleted while the server that
-- runs maintenance has some.
--
-- The planner does not know that the old keys are the marked ones, and would read the whole table.
CREATE OR REPLACE FUNCTION profile_store_expire_requests(
    store regnamespace, all_since timestamptz, lasts_since timestamptz)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET enable_seqscan = off SET jit = off AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    IF current_setting('pgprofile.has_spooled', true) = 'on' THEN
        RETURN;
    END IF;

    WITH expired AS (
        DELETE FROM requests WHERE is_last AND arrived_at < least(all_since, lasts_since)
    ), lasts AS (
        SELECT connection, max(arrived_at) AS arrived_at FROM requests
        WHERE NOT is_last AND arrived_at >= lasts_since AND arrived_at < all_since
          AND connection IS NOT NULL
        GROUP BY connection
    ), superseded AS (
        DELETE FROM requests USING lasts
        WHERE EXISTS (TABLE lasts)  -- or an idle run might read all marked keys
          AND is_last AND requests.connection = ANY (ARRAY(SELECT connection FROM lasts))
          AND requests.connection = lasts.connection AND requests.arrived_at < lasts.arrived_at
    ), marked AS (
        UPDATE requests SET is_last = true
        WHERE NOT is_last AND arrived_at < all_since AND (connection, arrived_at) IN (TABLE lasts)
    )
    DELETE FROM requests
    WHERE NOT is_last AND arrived_at < all_since
      AND (connection IS NULL OR (connection, arrived_at) NOT IN (TABLE lasts));
END $function$;
COMMENT ON FUNCTION profile_store_expire_requests(regnamespace, timestamptz, timestamptz)
IS 'part of the store: forget the keys that no spool can need';

CREATE OR REPLACE FUNCTION profile_store_expire_rest(store regnamespace)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    setting record;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    SELECT date_trunc('day', now() - keep_raw) AS raw,
           date_trunc('day', now() - keep_hourly) AS hourly,
           date_trunc('day', now() - keep_daily) AS daily,
           date_trunc('day', now()) + '31 days' AS ahead,
           now() - keep_late AS late, now() - keep_requests AS requests
    INTO STRICT setting FROM settings;

    DELETE FROM sums WHERE detail = 'hour' AND at < setting.hourly AND period = 'hour';
    UPDATE sums SET detail = 'day' WHERE detail = 'hour' AND at < setting.hourly;
    -- The row stays, so that merged can say what is missing.
    UPDATE sums SET detail = 'none', p = NULL, symbols_id = NULL, thin = NULL, functions = NULL,
                    lacks = NULL
    WHERE detail = 'day' AND at < setting.daily;

    DELETE FROM spans WHERE at < setting.raw AND arrived_at <= setting.late;
    -- What a wrong clock has dated far ahead goes when a rollup of its arrival would.
    DELETE FROM raw WHERE symbols_id IS NOT NULL AND at >= setting.ahead
                      AND arrived_at < least(setting.daily, setting.late);
    DELETE FROM spans WHERE at - arrived_at > '30 days' AND at >= setting.ahead
                        AND arrived_at < least(setting.daily, setting.late);
    DELETE FROM other_items WHERE at < setting.raw;
    DELETE FROM set_aside WHERE at < setting.daily;
    -- A finding that lasts is kept up to date, unless its service has fallen silent.
    DELETE FROM watch_findings
    WHERE found_at < setting.hourly AND coalesce(until, upper(after_time)) < setting.hourly;
    PERFORM @extschema@.profile_store_expire_requests(store, setting.requests, setting.daily);
    DELETE FROM counter_series WHERE arrived_at < least(setting.raw, setting.late);
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_expire_rest(regnamespace)
IS 'part of the store: drop expired rollups, spans, items, findings and requests';
