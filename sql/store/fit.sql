-- Merging profiles whose sum is too large, or whose units differ
--
-- When a plain merge fails, merged() makes a plan from the rollups, converts each part by it, and
-- says what it did: in a warning, and in the metadata of the result.

CREATE OR REPLACE FUNCTION profile_store_standard_unit(metric text, unit text)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION profile_store_standard_unit(text, text)
IS 'part of the store: the unit to which this one converts, or null if the metric has another';

CREATE OR REPLACE FUNCTION profile_store_convert(p profile, plan text[], keeps_duration boolean)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8000;
COMMENT ON FUNCTION profile_store_convert(profile, text[], boolean)
IS 'part of the store: the stacks with other names and units of metrics, and no negative weight';

-- It does not return a profile that needs no conversion, since that would flatten a lazy one.
CREATE OR REPLACE FUNCTION profile_store_standardized(p profile, metric text)
RETURNS profile
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT @extschema@.profile_store_convert(
                   p, ARRAY[ARRAY[name, unit, name, standard, '0']], true)
        FROM @extschema@.profile_metrics(p),
             @extschema@.profile_store_standard_unit(name, unit) AS standard
        WHERE name = metric AND unit <> standard);
COMMENT ON FUNCTION profile_store_standardized(profile, text)
IS 'part of the store: a profile with this metric in its standard unit, or null if it is already';

CREATE OR REPLACE FUNCTION profile_store_with_meta(p profile, meta jsonb)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 8000;
COMMENT ON FUNCTION profile_store_with_meta(profile, jsonb)
IS 'part of the store: a profile with this metadata, or as it is for a null';

CREATE OR REPLACE FUNCTION profile_store_beside(p profile, other profile, metric text)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_store_beside(profile, profile, text)
IS 'part of the store: a merge, rounded as far as a comparison with another needs';

CREATE OR REPLACE FUNCTION profile_store_scale(p profile, metric text)
RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(pg_catalog.jsonb_path_query_first(
    @extschema@.profile_meta(p) #> ARRAY['rounded'::text, metric],
    '$ ? (@.type() == "number")'::jsonpath)::numeric, CASE WHEN p IS NOT NULL THEN 1 END);
COMMENT ON FUNCTION profile_store_scale(profile, text)
IS 'part of the store: by how much merged has divided the weights of a metric';

CREATE OR REPLACE FUNCTION profile_store_titled(title text, p profile)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN nullif(pg_catalog.concat_ws(
    ' '::text, title,
    '('::text || (@extschema@.profile_meta(p) ->> 'converted'::text) || ')'::text),
    ''::text);
COMMENT ON FUNCTION profile_store_titled(text, profile)
IS 'part of the store: a title, and what merged has converted';

-- Of a metric's units, the standard one prevails, or else that of most profiles.  Units that
-- convert to it do, and the others become part of the name.  The rollups may have a few more
-- profiles than the merge; if they lack its tags, rows are read instead.
-- Rounding adds less than 1 for each part, for which 9e18 leaves room.
-- A profile has at most 256 metrics, so only those of the most profiles are planned.
CREATE OR REPLACE FUNCTION profile_store_plan(
    store regnamespace, of_service text, of_kind text, wanted tstzrange, with_tags jsonb,
    with_metric text)
RETURNS TABLE (plan text[], keeps_duration boolean, meta jsonb)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
#variable_conflict use_column
DECLARE
    -- A coordinator's tables have a column "header", which is less to fetch than p.  A store's do
    -- not, so there the name resolves to the variable, which only lets the query compile.
    has_header boolean := @extschema@.profile_store_is_coordinator(store);
    header @extschema@.profile;
BEGIN
    IF store IS NULL THEN
        RETURN;
    END IF;
    PERFORM set_config('search_path', store || ', pg_temp', true);
    RETURN QUERY
    WITH near AS NOT MATERIALIZED (
        SELECT profiles, CASE WHEN has_header THEN header ELSE p END AS p, detail, tag_keys
        FROM rollups
        WHERE (of_service IS NULL OR service = of_service) AND (of_kind IS NULL OR kind = of_kind)
          AND (period = 'hour' OR detail = 'day')
          AND first_at < upper(wanted) AND last_at >= lower(wanted)
          AND (with_metric IS NULL OR with_metric = ANY (metrics))
          AND tags @> @extschema@.profile_store_tags(with_tags, tag_keys)
    ), coarse AS MATERIALIZED (
        SELECT FROM near
        WHERE detail = 'raw' AND NOT tag_keys @> ARRAY(SELECT jsonb_object_keys(with_tags)) LIMIT 1
    ), parts AS NOT MATERIALIZED (
        SELECT profiles, p FROM near WHERE detail <> 'raw' OR NOT EXISTS (TABLE coarse)
        UNION ALL
        SELECT 1, p
        FROM (SELECT at, service, kind, tags, CASE WHEN has_header THEN header ELSE p END AS p
              FROM profiles) AS profiles
        WHERE (of_service IS NULL OR service = of_service) AND (of_kind IS NULL OR kind = of_kind)
          AND at >= lower(wanted) AND at < upper(wanted) AND tags @> with_tags
          AND EXISTS (TABLE coarse)
          AND (with_metric IS NULL
               OR with_metric IN (SELECT name FROM @extschema@.profile_metrics(p)))
    ), by_unit AS (
        SELECT name, unit, standard, coalesce(standard, unit) AS base, factor,
               sum(abs(total::numeric)) AS total,
               sum(sum(profiles)) OVER same_base AS profiles, count(*) OVER same_base AS units
        FROM (SELECT name, coalesce(unit, '') AS unit, total, profiles,
                     greatest(@extschema@.profile_store_factor(p, name), 1) AS factor
              FROM parts, @extschema@.profile_metrics(p)
              WHERE with_metric IS NULL OR name = with_metric OFFSET 0) AS measured,
             @extschema@.profile_store_standard_unit(name, unit) AS standard
        GROUP BY name, unit, standard, factor
        WINDOW same_base AS (PARTITION BY name, coalesce(standard, unit))
    ), named AS (
        SELECT name, unit, profiles, CASE WHEN units = 1 THEN unit ELSE base END AS new_unit,
               CASE WHEN units = 1 THEN total ELSE total * factor END AS total,
               CASE WHEN base = first_value(base) OVER (PARTITION BY name
                                                        ORDER BY standard IS NULL, profiles DESC,
                                                                 base)
                    THEN name ELSE name || '_' || base END AS new_name
        FROM by_unit
    ), stepped AS (
        SELECT *, width_bucket(sum(total) OVER (PARTITION BY new_name),
                               ARRAY[9e18, 9e21, 9e24]) AS steps,
               max(profiles) OVER (PARTITION BY new_name) AS bearers
        FROM named
    ), ranked AS (
        SELECT *, dense_rank() OVER (ORDER BY new_name = with_metric DESC, bearers DESC,
                                              new_name COLLATE "C") AS place
        FROM stepped
    ), durations AS (
        SELECT coalesce(sum(extract(epoch FROM duration)) < 9e9, true) AS fit
        FROM parts, @extschema@.profile_store_extent(p)
    )
    SELECT array_agg(ARRAY[name, unit, new_name, new_unit, steps::text]), fit,
           jsonb_strip_nulls(jsonb_build_object(
               'rounded',
               jsonb_object_agg(new_name, (1000 ^ steps)::bigint) FILTER (WHERE steps > 0),
               'converted', nullif(concat_ws('; ',
                   string_agg(DISTINCT format('%s is rounded to units of %s %s', new_name,
                                              (1000 ^ steps)::bigint, new_unit), '; ')
                       FILTER (WHERE steps > 0),
                   string_agg(format('%s in %s is set apart as %s', name, unit, new_name), '; ')
                       FILTER (WHERE new_name <> name),
                   (SELECT format('only 256 of %s metrics are kept', max(place))
                    FROM ranked HAVING max(place) > 256),
                   CASE WHEN NOT fit THEN 'the duration exceeds 292 years and is left out' END),
                   '')))
    FROM ranked, durations WHERE place <= 256 GROUP BY fit;
END $function$;
COMMENT ON FUNCTION profile_store_plan(regnamespace, text, text, tstzrange, jsonb, text)
IS 'part of the store: how to convert the parts of a merge so that it cannot fail';
