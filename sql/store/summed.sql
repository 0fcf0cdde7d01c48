-- The function sums of a range of time
--
-- Whole days and hours come from the sums of their rollups.  The minutes at either end are
-- left to merged().  The range includes its start and not its end.

-- The result is null if there are no profiles, or if the caller should merge them: where rollups
-- lack the tags, would be cut or are no longer kept, or where merged() converts weights.
CREATE OR REPLACE FUNCTION profile_store_summed(
    store regnamespace, of_service text, of_kind text, since timestamptz, until timestamptz,
    with_tags jsonb, with_metric text)
RETURNS profile_function_sums
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    tick CONSTANT interval := '1 microsecond';
    hours tstzrange := tstzrange(date_trunc('hour', since - tick, 'UTC') + '1 hour', NULL)
                     * tstzrange(NULL, date_trunc('hour', until, 'UTC'));
    days tstzrange := tstzrange(date_trunc('day', since - tick, 'UTC') + '24 hours', NULL)
                    * tstzrange(NULL, date_trunc('day', until, 'UTC'));
    summed @extschema@.profile_function_sums;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    -- A store of version 1 has no function sums.
    IF since >= until OR to_regclass('function_sums') IS NULL THEN
        RETURN NULL;
    END IF;
    IF EXISTS (SELECT FROM rollups
               WHERE (service, kind, period) = (of_service, of_kind, 'day')
                 AND at > since - interval '24 hours' AND at < until
                 AND (NOT tag_keys @> ARRAY(SELECT jsonb_object_keys(with_tags))
                      OR detail = 'none' OR detail = 'day' AND NOT at <@ days)) THEN
        RETURN NULL;
    END IF;

    IF @extschema@.profile_store_is_coordinator(store) THEN
        RETURN (SELECT CASE WHEN bool_and(functions IS NOT NULL)
                       THEN @extschema@.profile_store_tally(
                           functions, NULL::@extschema@.profile, NULL::text[], NULL::text[]) END
                FROM remote_sums
                WHERE request = (SELECT jsonb_build_object(
                    'service', of_service, 'kind', of_kind, 'since', since, 'until', until,
                    'tags', with_tags, 'metric', with_metric)));
    END IF;

    SELECT CASE WHEN NOT bool_or(is_converted) THEN
               @extschema@.profile_store_tally(functions, p, NULL::text[], ARRAY[with_metric]) END
    INTO summed
    FROM (SELECT functions, CASE WHEN functions IS NULL THEN p END AS p, false AS is_converted
          FROM rollups
          WHERE (service, kind) = (of_service, of_kind) AND tags @> with_tags
            AND with_metric = ANY (metrics) AND at >= lower(hours) AND at < upper(hours)
            AND period = CASE WHEN at <@ days THEN 'day' ELSE 'hour' END
          UNION ALL
          SELECT @extschema@.profile_store_tally(NULL::@extschema@.profile_function_sums, p,
                                                 NULL::text[], ARRAY[with_metric]),
                 NULL, bool_or(@extschema@.profile_meta(p) ? 'converted')
          FROM (SELECT merged(of_service, of_kind, rest, with_tags, with_metric) AS p
                FROM unnest(multirange(tstzrange(since, until)) - multirange(hours)) AS rest
                OFFSET 0) AS merges) AS parts;
    RETURN summed;
END $function$;
COMMENT ON FUNCTION
    profile_store_summed(regnamespace, text, text, timestamptz, timestamptz, jsonb, text)
IS 'part of the store: the function sums of what merged would merge';
