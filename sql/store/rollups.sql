-- Writing a store's rollups
--
-- A batch only inserts: one sum for each hour and day that its rows have, as a thin value
-- that shares their symbols.  fold.sql later joins the sums of a key.

CREATE OR REPLACE FUNCTION profile_store_tags(tags jsonb, keys text[])
RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT coalesce(pg_catalog.jsonb_object_agg(key, tags -> key), '{}')
        FROM pg_catalog.unnest(keys) AS key WHERE tags ? key);
COMMENT ON FUNCTION profile_store_tags(jsonb, text[])
IS 'part of the store: the tags that have these keys';

CREATE OR REPLACE FUNCTION profile_store_fullness(thin profile_thin)
RETURNS float8 AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION profile_store_fullness(profile_thin)
IS 'part of the store: how much of the range of a merge''s sums a row takes';

CREATE OR REPLACE FUNCTION profile_store_measures(thin profile_thin)
RETURNS bytea AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION profile_store_measures(profile_thin)
IS 'part of the store: a key for a row''s metrics, their units and its default';

CREATE OR REPLACE FUNCTION profile_store_sum(members profile_thin[])
RETURNS profile_thin AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_store_sum(profile_thin[])
IS 'part of the store: add thin values that have the same symbols and metrics';

-- Adds up these thin rows, which lie between two times, in groups whose sums cannot fail.
-- The rows of a group have the same metrics, units and default, and a fullness of less than 3/4
-- in all.  A row that has 1/4 or more by itself is left alone.
CREATE OR REPLACE FUNCTION profile_store_groups(
    store regnamespace, ids bigint[], since timestamptz, until timestamptz)
RETURNS TABLE (period text, at timestamptz, service text, kind text, tags jsonb, tag_keys text[],
               metrics text[], units text[], profiles bigint, first_at timestamptz,
               last_at timestamptz, fullness float8, thin profile_thin, symbols_id bigint)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
#variable_conflict use_column
DECLARE
    keys text[];
    batch record;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    keys := (SELECT rollup_tags FROM settings);

    FOR batch IN
        SELECT symbols_id AS id, array_agg(id) AS members FROM raw_thin
        WHERE id = ANY (ids) AND at BETWEEN since AND until GROUP BY 1 ORDER BY 1
    LOOP
        RETURN QUERY
        WITH hours AS (
            SELECT date_bin('1 hour', at, '0001-01-01 UTC') AS at, service, kind, tags, measures,
                   bin, count(*) AS profiles, min(at) AS first_at, max(at) AS last_at,
                   sum(fullness) AS fullness, @extschema@.profile_store_sum(array_agg(thin)) AS thin
            FROM (SELECT *, CASE WHEN fullness >= 0.25 THEN -id
                                 ELSE floor(2 * sum(fullness) FILTER (WHERE fullness < 0.25)
                                                OVER (ROWS UNBOUNDED PRECEDING))::bigint END AS bin
                  FROM (SELECT id, at, service, kind, thin,
                               @extschema@.profile_store_tags(tags, keys) AS tags,
                               @extschema@.profile_store_measures(thin) AS measures,
                               @extschema@.profile_store_fullness(thin) AS fullness
                        FROM raw_thin WHERE id = ANY (batch.members) AND at BETWEEN since AND until
                        OFFSET 0) AS described) AS binned
            GROUP BY 1, 2, 3, 4, 5, 6)
        SELECT period, at, service, kind, tags, keys, metrics, units, profiles, first_at, last_at,
               fullness, thin, batch.id
        FROM (SELECT 'hour' AS period, * FROM hours
              UNION ALL
              SELECT 'day', date_trunc('day', at, 'UTC'), service, kind, tags, measures, bin,
                     sum(profiles)::bigint, min(first_at), max(last_at), sum(fullness),
                     @extschema@.profile_store_sum(array_agg(thin))
              FROM hours GROUP BY 2, 3, 4, 5, 6, 7) AS periods,
             LATERAL (SELECT array_agg(name) AS metrics, array_agg(unit) AS units
                      FROM @extschema@.profile_metrics(@extschema@.profile_expand(
                          thin, (SELECT s FROM symbols WHERE id = batch.id)))) AS spelled_out;
    END LOOP;
END $function$;
COMMENT ON FUNCTION profile_store_groups(regnamespace, bigint[], timestamptz, timestamptz)
IS 'part of the store: the rollups of these rows';

-- A merge, even of one value, reads only the part of large symbols that it needs.
CREATE OR REPLACE FUNCTION profile_store_roll_up(
    store regnamespace, ids bigint[], since timestamptz, until timestamptz, with_detail text,
    sums_functions boolean)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    WITH groups AS (
        SELECT *, sha256(@extschema@.profile_thin_send(thin)) AS digest
        FROM @extschema@.profile_store_groups(store, ids, since, until)
    ), summed AS MATERIALIZED (
        -- A day that has rows in only one hour has the same sum as that hour.
        SELECT symbols_id, digest,
               (SELECT @extschema@.profile_store_functions(
                           @extschema@.profile_merge(@extschema@.profile_expand(thin, s)))
                FROM symbols WHERE id = symbols_id) AS functions
        FROM (SELECT DISTINCT ON (symbols_id, digest) symbols_id, digest, thin
              FROM groups WHERE sums_functions) AS different
    ), new AS (
        INSERT INTO sums (period, at, service, kind, tags, tag_keys, metrics, units, detail,
                          profiles, first_at, last_at, fullness, symbols_id, thin, functions)
        SELECT period, at, service, kind, tags, tag_keys, metrics, units, with_detail,
               profiles, first_at, last_at, fullness, symbols_id, thin, functions
        FROM groups LEFT JOIN summed USING (symbols_id, digest)
        RETURNING period, at, service, kind
    )
    -- A day's first sum needs no folding if it is complete.
    INSERT INTO days_to_fold
    SELECT service, kind, at FROM new WHERE period = 'day' GROUP BY service, kind, at
    HAVING count(*) > 1 OR NOT sums_functions OR with_detail <> 'raw'
           OR EXISTS (SELECT FROM sums WHERE (service, kind, period, at)
                                             = (new.service, new.kind, 'day', new.at) OFFSET 0)
    ON CONFLICT (service, kind, day) DO UPDATE SET due = excluded.due;
END $function$;
COMMENT ON FUNCTION
    profile_store_roll_up(regnamespace, bigint[], timestamptz, timestamptz, text, boolean)
IS 'part of the store: add rows to its rollups';

-- The sums of rows that have expired have another detail, and stay as they are.  The function
-- sums take longer than all the rest, so they are left to the next fold.
CREATE OR REPLACE FUNCTION profile_store_recount(
    store regnamespace, of_service text, of_kind text, day timestamptz)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan AS $function$
DECLARE
    last timestamptz := day + interval '23:59:59.999999';
    its_version int;
    ids bigint[];
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    SELECT version INTO its_version FROM settings FOR UPDATE;

    DELETE FROM sums
    WHERE (service, kind, detail) = (of_service, of_kind, 'raw') AND at BETWEEN day AND last;
    SELECT array_agg(id) INTO ids FROM raw_thin
    WHERE (service, kind) = (of_service, of_kind) AND at BETWEEN day AND last;
    IF ids IS NULL THEN
        RETURN;
    ELSIF its_version = 1 THEN
        PERFORM @extschema@.profile_store_roll_up_1(store, ids, day, last);
    ELSE
        PERFORM @extschema@.profile_store_roll_up(store, ids, day, last, 'raw'::text, false);
    END IF;
END $function$;
COMMENT ON FUNCTION profile_store_recount(regnamespace, text, text, timestamptz)
IS 'part of the store: make a day''s rollups anew from its rows';
