-- Joining the sums that have the same key
--
-- Each batch leaves its own sums, and a reader must open them all.  So the smallest sums of a key
-- are folded into one plain value once there are eight of them.  A sum takes part only if the
-- others have at least as many profiles, so it at least doubles, and a day's rollup is written a
-- logarithmic number of times.
--
-- In a period that is over, two are enough if a plain value costs little: where there is one
-- already, the rows have expired, or the symbols take less than 100 bytes for each profile.

-- A sum is left out if it takes a tenth of the range of a merge, of a batch's memory, or of 64 MB
-- as a plain value, which is about eight times the size of a thin one.  Any eight of the others can
-- be merged.
CREATE OR REPLACE FUNCTION profile_store_fold_day(
    store regnamespace, of_service text, of_kind text, day timestamptz)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    ids bigint[];
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);

    -- The sums of a recount have no function sums yet, nor do those of a store of version 1.
    UPDATE sums SET functions = @extschema@.profile_store_functions(coalesce(
        p, (SELECT @extschema@.profile_merge(@extschema@.profile_expand(thin, s))
            FROM symbols WHERE id = symbols_id)))
    WHERE (service, kind) = (of_service, of_kind) AND period IN ('hour', 'day')
      AND at >= day AND at < day + '1 day' AND functions IS NULL AND detail <> 'none';

    WITH prefixes AS (
        SELECT sums.id,
               dense_rank() OVER (ORDER BY period, at, tags, tag_keys, metrics, units, detail)
                   AS key,
               count(*) OVER smaller AS length,
               sum(profiles) OVER smaller >= 2 * profiles AND sum(load) OVER smaller < 0.9
               AND (count(*) OVER smaller >= 8
                    OR at + ('1 ' || period)::interval <= now()
                       AND bool_or(thin IS NULL OR detail <> 'raw'
                                   OR pg_column_size(s) < 100 * profiles) OVER smaller) AS is_due
        FROM sums LEFT JOIN symbols ON symbols.id = symbols_id,
             greatest(sums.fullness, symbols.fullness, 8.0 * pg_column_size(thin) / 2^26,
                      @extschema@.profile_store_unpacked_size(p) / 2^26) AS load
        WHERE (service, kind) = (of_service, of_kind) AND period IN ('hour', 'day')
          AND at >= day AND at < day + '1 day' AND detail <> 'none' AND load < 0.1
        WINDOW smaller AS (PARTITION BY period, at, tags, tag_keys, metrics, units, detail
                           ORDER BY profiles, sums.id))
    SELECT array_agg(id) INTO ids
    FROM (SELECT id, bool_or(is_due) OVER (PARTITION BY key ORDER BY length DESC) AS is_taken
          FROM prefixes) AS chosen
    WHERE is_taken;

    WITH parts AS (DELETE FROM sums WHERE id = ANY (ids) RETURNING *)
    INSERT INTO sums (period, at, service, kind, tags, tag_keys, metrics, units, detail,
                      profiles, first_at, last_at, fullness, p, functions)
    SELECT period, at, of_service, of_kind, tags, tag_keys, metrics, units, detail,
           sum(profiles), min(first_at), max(last_at), sum(parts.fullness),
           @extschema@.profile_merge(coalesce(p, @extschema@.profile_expand(thin, s))),
           @extschema@.profile_store_tally(functions, p, NULL::text[], NULL::text[])
    FROM parts LEFT JOIN symbols ON symbols.id = symbols_id
    GROUP BY period, at, tags, tag_keys, metrics, units, detail;

    -- Once the rows have expired, their symbols should go too.
    PERFORM @extschema@.profile_store_make_plain(store, array_agg(id)) FROM sums
    WHERE thin IS NOT NULL AND (service, kind) = (of_service, of_kind)
      AND period IN ('hour', 'day') AND at >= day AND at < day + '1 day' AND detail <> 'raw';
EXCEPTION WHEN program_limit_exceeded THEN
    RAISE WARNING 'the rollups of service % on % stay in parts: %', of_service, day::date, SQLERRM;
END $function$;
COMMENT ON FUNCTION profile_store_fold_day(regnamespace, text, text, timestamptz)
IS 'part of the store: join a day''s sums where that is worth it';

-- A day that is not over is due again when the next of its hours has ended.
CREATE OR REPLACE FUNCTION profile_store_fold(
    store regnamespace, of_service text, of_kind text, of_day timestamptz)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    PERFORM @extschema@.profile_store_screen(store, service, kind, day) FROM days_to_fold
    WHERE (service, kind, day) = (of_service, of_kind, of_day) AND NOT is_screened;

    DELETE FROM days_to_fold WHERE (service, kind, day) = (of_service, of_kind, of_day);
    IF FOUND THEN
        PERFORM @extschema@.profile_store_fold_day(store, of_service, of_kind, of_day);
        INSERT INTO days_to_fold
        SELECT of_service, of_kind, of_day, greatest(of_day, date_trunc('hour', now())) + '1 hour'
        WHERE of_day + '1 day' > now();
    END IF;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_fold(regnamespace, text, text, timestamptz)
IS 'part of the store: fold the sums of a day that is due';
