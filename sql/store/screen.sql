-- Setting aside the odd rows that a store of version 1 accepted

CREATE OR REPLACE FUNCTION profile_store_oddity(p profile)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_store_oddity(profile)
IS 'part of the store: why it refuses this profile, or null';

-- A rollup whose rows have expired keeps its positive weights, unless they are too large.
CREATE OR REPLACE FUNCTION profile_store_screen(
    store regnamespace, of_service text, of_kind text, day timestamptz)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    odd_rows bigint[];
    odd_sums bigint[];
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    WITH odd AS (
        SELECT raw.id, at, tags, p, @extschema@.profile_store_oddity(p) AS problem
        FROM raw LEFT JOIN symbols ON symbols.id = symbols_id,
             LATERAL (SELECT coalesce(fresh, @extschema@.profile_expand(thin, s)) AS p) AS whole
        WHERE (service, kind) = (of_service, of_kind) AND at >= day AND at < day + '1 day'
          AND CASE WHEN raw.problem IS NULL THEN @extschema@.profile_store_oddity(p) IS NOT NULL END
    ), kept AS (
        INSERT INTO set_aside SELECT 'row', at, of_service, of_kind, tags, p, problem FROM odd
    )
    SELECT array_agg(id) INTO odd_rows FROM odd;
    DELETE FROM raw WHERE id = ANY (odd_rows) AND at >= day AND at < day + '1 day';

    WITH odd AS (
        SELECT id, period, at, tags, p FROM sums
        WHERE (service, kind) = (of_service, of_kind) AND period IN ('hour', 'day')
          AND at >= day AND at < day + '1 day' AND detail <> 'raw'
          AND @extschema@.profile_store_oddity(p) IS NOT NULL
    ), kept AS (
        INSERT INTO set_aside
        SELECT period, at, of_service, of_kind, tags, p, @extschema@.profile_store_oddity(p)
        FROM odd
    )
    SELECT array_agg(id) INTO odd_sums FROM odd;
    UPDATE sums SET p = @extschema@.profile_store_convert(p, '{}'::text[], true), functions = NULL
    WHERE id = ANY (odd_sums);
    DELETE FROM sums WHERE id = ANY (odd_sums) AND @extschema@.profile_store_oddity(p) IS NOT NULL;

    IF odd_rows IS NOT NULL OR odd_sums IS NOT NULL THEN
        RAISE WARNING 'service "%" has negative or impossible weights on %', of_service, day::date
        USING DETAIL = format('They were moved to %s.set_aside.', store);
    END IF;
END $function$;
COMMENT ON FUNCTION profile_store_screen(regnamespace, text, text, timestamptz)
IS 'part of the store: set aside the odd rows and rollups of a day';
