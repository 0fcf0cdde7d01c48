-- Writing a store's rollups

CREATE OR REPLACE FUNCTION profile_store_tags(tags jsonb, keys text[])
RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT coalesce(pg_catalog.jsonb_object_agg(key, tags -> key), '{}')
        FROM pg_catalog.unnest(keys) AS key WHERE tags ? key);
COMMENT ON FUNCTION profile_store_tags(jsonb, text[])
IS 'part of the store: the tags that have these keys';

-- Adds these thin rows, which lie between two times, to the sums of their hours and days.
-- Rows that cannot be merged, as when a metric has two units, go to sums of their own.
CREATE OR REPLACE FUNCTION profile_store_roll_up(
    store regnamespace, ids bigint[], since timestamptz, until timestamptz, with_detail text)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    half int := cardinality(ids) / 2;
    keys text[];
    new record;
    sum_id bigint;
    added boolean;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    keys := (SELECT rollup_tags FROM settings);

    FOR new IN
        WITH hours AS (
            SELECT 'hour' AS period, date_trunc('hour', at, 'UTC') AS at, service, kind,
                   @extschema@.profile_store_tags(tags, keys) AS tags,
                   ARRAY(SELECT name FROM @extschema@.profile_metrics(p)) AS metrics,
                   count(*) AS profiles, min(at) AS first_at, max(at) AS last_at,
                   @extschema@.profile_merge(p) AS p
            FROM profiles WHERE id = ANY (ids) AND at BETWEEN since AND until
            GROUP BY 2, 3, 4, 5, 6)
        SELECT * FROM hours
        UNION ALL
        SELECT 'day', date_trunc('day', at, 'UTC'), service, kind, tags, metrics,
               sum(profiles)::bigint, min(first_at), max(last_at), @extschema@.profile_merge(p)
        FROM hours GROUP BY 2, 3, 4, 5, 6
    LOOP
        added := false;
        FOR sum_id IN
            SELECT id FROM sums
            WHERE (service, kind, period, at, tags, tag_keys, metrics, detail)
                = (new.service, new.kind, new.period, new.at, new.tags, keys, new.metrics,
                   with_detail)
            ORDER BY id DESC LIMIT 4
        LOOP
            BEGIN
                UPDATE sums
                SET p = @extschema@.profile_add(p, new.p), profiles = profiles + new.profiles,
                    first_at = least(first_at, new.first_at),
                    last_at = greatest(last_at, new.last_at)
                WHERE id = sum_id;
                added := true;
                EXIT;
            EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
                CONTINUE;
            END;
        END LOOP;
        IF NOT added THEN
            INSERT INTO sums (period, at, service, kind, tags, tag_keys, metrics, detail,
                              profiles, first_at, last_at, p)
            VALUES (new.period, new.at, new.service, new.kind, new.tags, keys, new.metrics,
                    with_detail, new.profiles, new.first_at, new.last_at, new.p);
        END IF;
    END LOOP;
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
    IF half = 0 THEN
        RAISE;
    END IF;
    PERFORM @extschema@.profile_store_roll_up(store, ids[:half], since, until, with_detail);
    PERFORM @extschema@.profile_store_roll_up(store, ids[half + 1:], since, until, with_detail);
END $function$;
COMMENT ON FUNCTION profile_store_roll_up(regnamespace, bigint[], timestamptz, timestamptz, text)
IS 'part of the store: add rows to its rollups';

-- The sums of rows that have expired have another detail, and stay as they are.
CREATE OR REPLACE FUNCTION profile_store_recount(
    store regnamespace, of_service text, of_kind text, day timestamptz)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan AS $function$
DECLARE
    last timestamptz := day + interval '23:59:59.999999';
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    PERFORM FROM settings FOR UPDATE;

    DELETE FROM sums
    WHERE (service, kind, detail) = (of_service, of_kind, 'raw') AND at BETWEEN day AND last;
    PERFORM @extschema@.profile_store_roll_up(store, array_agg(id), day, last, 'raw'::text)
    FROM raw_thin WHERE (service, kind) = (of_service, of_kind) AND at BETWEEN day AND last;
END $function$;
COMMENT ON FUNCTION profile_store_recount(regnamespace, text, text, timestamptz)
IS 'part of the store: make a day''s rollups anew from its rows';
