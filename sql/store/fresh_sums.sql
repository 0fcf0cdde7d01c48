-- Function sums of rows that wait for their batch
--
-- Rows may stay fresh for hours, and every reader of function sums would have to decode them.
-- So once an hour is over, its fresh rows are summed into fresh_sums and marked is_summed.
-- Those sums are only a cache: when one of the rows goes, they are discarded.

-- A row that cannot be read is left for compaction to report.  A call takes rows that
-- unpack to 32 MB, and returns whether more may be left.
CREATE OR REPLACE FUNCTION profile_store_sum_fresh(
    store regnamespace, of_service text, of_kind text)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    ids bigint[];
    is_cut boolean;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    SELECT array_agg(id) FILTER (WHERE fits), bool_or(NOT fits) INTO ids, is_cut
    FROM (SELECT id, sum(bytes) OVER (ORDER BY at, id) - bytes < 2^25 AS fits
          FROM (SELECT id, at, @extschema@.profile_store_unpacked_size(fresh) AS bytes
                FROM raw_fresh
                WHERE (service, kind) = (of_service, of_kind) AND NOT is_summed AND problem IS NULL
                  AND (kind, at) < (of_kind, date_trunc('hour', now(), 'UTC'))
                OFFSET 0) AS found) AS sized;
    IF ids IS NULL THEN
        RETURN false;
    END IF;

    WITH marked AS (
        UPDATE raw_fresh SET is_summed = true WHERE id = ANY (ids) RETURNING at, tags, fresh
    )
    INSERT INTO fresh_sums (at, service, kind, tags, metrics, profiles, functions)
    SELECT date_trunc('hour', at, 'UTC'), of_service, of_kind,
           @extschema@.profile_store_tags(tags, (SELECT rollup_tags FROM settings)),
           ARRAY(SELECT name FROM @extschema@.profile_metrics(fresh)), count(*),
           @extschema@.profile_store_tally(NULL::@extschema@.profile_function_sums, fresh,
                                           NULL::text[], NULL::text[])
    FROM marked GROUP BY 1, 4, 5;
    PERFORM @extschema@.profile_store_sum_unnamed(store, ids, 0::bigint);
    RETURN is_cut;
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_sum_fresh(regnamespace, text, text)
IS 'part of the store: sum the functions of fresh rows whose hour is over';

CREATE OR REPLACE FUNCTION profile_store_discard_fresh_sums(
    store regnamespace, of_service text, of_kind text, first_at timestamptz, last_at timestamptz)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    since timestamptz := date_trunc('hour', first_at, 'UTC');
    until timestamptz := date_trunc('hour', last_at, 'UTC') + interval '1 hour';
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    PERFORM FROM settings FOR UPDATE;
    DELETE FROM fresh_sums
    WHERE (service, kind) = (of_service, of_kind) AND at >= since AND at < until;
    DELETE FROM unnamed_sums
    WHERE (service, kind) = (of_service, of_kind) AND hour >= since AND hour < until
      AND symbols_id IS NULL;
    UPDATE raw_fresh SET is_summed = false
    WHERE (service, kind) = (of_service, of_kind) AND is_summed
      AND (kind, at) >= (of_kind, since) AND (kind, at) < (of_kind, until);
END $function$;
COMMENT ON FUNCTION
    profile_store_discard_fresh_sums(regnamespace, text, text, timestamptz, timestamptz)
IS 'part of the store: discard the function sums of fresh rows in these hours';
