-- Which debug files a store's rows lack
--
-- The table unnamed_sums has that by hour.  It lets an upload find its rows without reading the
-- others, and serves the view missing_debug_files.  Like function sums, it covers the fresh rows
-- that are marked is_summed.  It also covers the thin rows whose symbols are marked is_examined.

CREATE OR REPLACE FUNCTION profile_store_may_lack(p profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2000;
COMMENT ON FUNCTION profile_store_may_lack(profile)
IS 'part of the store: a quick test for addresses or scripts among the frames of a profile';

CREATE OR REPLACE FUNCTION profile_store_symbols_may_lack(s profile_symbols)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20000;
COMMENT ON FUNCTION profile_store_symbols_may_lack(profile_symbols)
IS 'part of the store: as profile_store_may_lack, for all rows of a batch';

CREATE OR REPLACE FUNCTION profile_store_wanted(p profile)
RETURNS text[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2000;
COMMENT ON FUNCTION profile_store_wanted(profile)
IS 'part of the store: the ids that profile_unnamed lists, or null if no debug file can apply';

CREATE OR REPLACE FUNCTION profile_store_own_release(p profile)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_store_own_release(profile)
IS 'part of the store: the release in its metadata, if that is a string';

CREATE OR REPLACE FUNCTION profile_store_release(p profile, tags jsonb)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(tags ->> 'release', @extschema@.profile_store_own_release(p));
COMMENT ON FUNCTION profile_store_release(profile, jsonb)
IS 'part of the store: the release whose source maps apply to a row';

-- A script that is not minified lacks no names, but the maps of its release still apply to it.
-- Its profile gives a row without a type.
CREATE OR REPLACE FUNCTION profile_store_lacks(p profile, tags jsonb)
RETURNS TABLE (type text, id text, path text, release text, metric text, self bigint, total bigint)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3000 ROWS 1
SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF @extschema@.profile_store_may_lack(p) THEN
        release := @extschema@.profile_store_release(p, tags);
        RETURN QUERY
        SELECT lack.kind, lack.id, lack.path, release, metrics.name, lack.self, lack.total
        FROM @extschema@.profile_metrics(p) AS metrics
             LEFT JOIN @extschema@.profile_unnamed(p, NULL::text) AS lack ON true
        WHERE metrics.is_default;
    END IF;
END $function$;
COMMENT ON FUNCTION profile_store_lacks(profile, jsonb)
IS 'part of the store: as profile_unnamed, with the release and the metric of a row';

CREATE OR REPLACE FUNCTION profile_store_unnamed(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE $sql$

CREATE TABLE IF NOT EXISTS unnamed_sums (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    symbols_id bigint REFERENCES symbols ON DELETE CASCADE,
    hour timestamptz NOT NULL,
    service text NOT NULL,
    kind text NOT NULL,
    type text,
    id text,
    path text,
    release text,
    metric text,
    profiles bigint NOT NULL,
    self numeric,
    total numeric,
    has_new_file boolean NOT NULL DEFAULT false
);
CREATE INDEX IF NOT EXISTS unnamed_sums_to_name_idx ON unnamed_sums (symbols_id) WHERE has_new_file;
CREATE INDEX IF NOT EXISTS unnamed_sums_symbols_id_idx ON unnamed_sums (symbols_id);
CREATE INDEX IF NOT EXISTS unnamed_sums_service_kind_hour_idx ON unnamed_sums (service, kind, hour);
-- Ids and releases may be too long for a B-tree.
CREATE INDEX IF NOT EXISTS unnamed_sums_id_idx ON unnamed_sums USING hash (id);
CREATE INDEX IF NOT EXISTS unnamed_sums_release_idx ON unnamed_sums USING hash (release);
COMMENT ON TABLE unnamed_sums IS 'the debug files that rows lack, by batch and hour';
COMMENT ON COLUMN unnamed_sums.symbols_id IS 'the batch, or null for fresh rows';
COMMENT ON COLUMN unnamed_sums.has_new_file IS 'whether the batch waits to be named';

-- Conditions should use `within`, a time inside the hour, since every table has an index for it.
CREATE OR REPLACE VIEW missing_parts AS
SELECT date_trunc('hour', within, 'UTC') AS hour, parts.*
FROM (SELECT hour AS within, service, kind, type, id, path, release, metric, profiles, self, total
      FROM unnamed_sums
      UNION ALL
      SELECT at, service, kind, type, lack.id, path, release, metric, 1, self, total
      FROM raw_fresh, @extschema@.profile_store_lacks(fresh, tags) AS lack
      WHERE NOT is_summed AND problem IS NULL
      UNION ALL
      SELECT at, service, kind, type, lack.id, path, release, metric, 1, self, total
      FROM raw JOIN symbols ON symbols.id = symbols_id,
           @extschema@.profile_store_lacks(@extschema@.profile_expand(thin, s), tags) AS lack
      WHERE symbols_id IS NOT NULL AND EXISTS (SELECT FROM symbols WHERE NOT is_examined)
        AND symbols_id = ANY (ARRAY(SELECT id FROM symbols WHERE NOT is_examined))) AS parts
WHERE type IS NOT NULL
  AND NOT EXISTS (SELECT FROM debug_files
                  WHERE ids @> ARRAY[parts.id] AND detail <> 'exports'
                    AND (service IS NULL OR service = parts.service) OFFSET 0)
  AND @extschema@.profile_store_may_read(this_store(), 'missing_parts'::text)
  AND @extschema@.profile_store_may_read_table(
      this_store(), 'missing_parts'::text, 'unnamed_sums'::text);
COMMENT ON VIEW missing_parts IS 'internal';

CREATE OR REPLACE VIEW missing_debug_files AS
SELECT service, kind, type, id, min(path) AS path, CASE WHEN id IS NULL THEN release END AS release,
       metric, sum(self) AS self, sum(total) AS total, sum(profiles)::bigint AS profiles,
       min(hour) AS first_hour, max(hour) AS last_hour
FROM missing_parts
GROUP BY service, kind, type, id, CASE WHEN id IS NULL THEN path END, 6, metric
ORDER BY sum(total) DESC, service, kind, id, min(path);
COMMENT ON VIEW missing_debug_files IS 'the builds and bundles that lack names, heaviest first';

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_unnamed(regnamespace)
IS 'part of the store: define the view missing_debug_files and its table';

-- It takes these fresh rows, and the rows of this batch unless that is 0.
CREATE OR REPLACE FUNCTION profile_store_sum_unnamed(
    store regnamespace, fresh_ids bigint[], batch bigint)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    INSERT INTO unnamed_sums (symbols_id, hour, service, kind, type, id, path, release, metric,
                              profiles, self, total)
    SELECT symbols_id, date_trunc('hour', at, 'UTC'), service, kind, type, lack.id, path, release,
           metric, count(*), sum(self), sum(total)
    FROM (SELECT symbols_id, at, service, kind, tags, fresh AS p FROM raw_fresh
          WHERE id = ANY (fresh_ids)
          UNION ALL
          SELECT symbols_id, at, service, kind, tags,
                 @extschema@.profile_expand(thin, (SELECT s FROM symbols WHERE id = batch))
          FROM raw_thin WHERE symbols_id = batch) AS chosen,
         @extschema@.profile_store_lacks(p, tags) AS lack
    WHERE type IS NOT NULL OR release IS NOT NULL
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9;
END $function$;
COMMENT ON FUNCTION profile_store_sum_unnamed(regnamespace, bigint[], bigint)
IS 'part of the store: record what these rows lack';

CREATE OR REPLACE FUNCTION profile_store_unexamine(store regnamespace, ids bigint[])
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    UPDATE symbols SET is_examined = false WHERE id = ANY (ids) AND is_examined;
    DELETE FROM unnamed_sums WHERE symbols_id = ANY (ids);
END $function$;
COMMENT ON FUNCTION profile_store_unexamine(regnamespace, bigint[])
IS 'part of the store: have these batches examined and named again';

-- Symbols that cannot be read are marked all the same, or they would hold up those after them.
CREATE OR REPLACE FUNCTION profile_store_examine(store regnamespace, batch bigint)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    UPDATE symbols SET is_examined = true WHERE id = batch AND NOT is_examined;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    BEGIN
        IF (SELECT @extschema@.profile_store_symbols_may_lack(s) FROM symbols WHERE id = batch) THEN
            PERFORM @extschema@.profile_store_sum_unnamed(store, '{}'::bigint[], batch);
        END IF;
    EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
        RAISE WARNING 'the rows of symbols % of store % cannot be named: %', batch, store, SQLERRM;
    END;
END $function$;
COMMENT ON FUNCTION profile_store_examine(regnamespace, bigint)
IS 'part of the store: record what the rows of a batch lack, unless that is known';
