-- What pgprofile serve calls to fetch debug files from debuginfod

-- The heaviest builds that lack names and whose turn has come.  Fresh rows must be decoded to see
-- what they lack, so only those are read that have arrived lately.  Maintenance records what the
-- others lack when their hour is over.  An id goes into a URL and a path, so it must be plain hex.
CREATE OR REPLACE FUNCTION profile_store_builds_to_fetch(store text, lately interval)
RETURNS SETOF text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    entered text := @extschema@.profile_store_enter(store);
BEGIN
    RETURN QUERY
    SELECT id
    FROM (SELECT id, sum(total) AS total
          FROM (SELECT type, id, total FROM unnamed_sums
                UNION ALL
                SELECT type, lack.id, total
                FROM raw_fresh, @extschema@.profile_store_lacks(fresh, tags) AS lack
                WHERE NOT is_summed AND problem IS NULL AND arrived_at >= now() - lately) AS parts
          WHERE type = 'native' GROUP BY id) AS builds
    WHERE id ~ '^([0123456789abcdef]{2}){8,64}$'
      AND NOT EXISTS (SELECT FROM debuginfod_requests
                      WHERE build_id = builds.id AND next_at > now())
      AND NOT EXISTS (SELECT FROM debug_files
                      WHERE ids @> ARRAY[builds.id] AND service IS NULL AND detail <> 'exports'
                      OFFSET 0)
    ORDER BY total DESC, id LIMIT 1000;
END $function$;
COMMENT ON FUNCTION profile_store_builds_to_fetch(text, interval)
IS 'part of the store: the ids for which debuginfod should be asked';

-- The request is noted before it is made, so that neither another server nor a restart repeats it.
-- The next one may follow after 15 minutes, and each wait is four times the last, up to a day.
CREATE OR REPLACE FUNCTION profile_store_begin_fetch(store text, id text)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    entered text := @extschema@.profile_store_enter(store);
BEGIN
    INSERT INTO debuginfod_requests AS last (build_id, next_at)
    VALUES (id, now() + interval '15 minutes')
    ON CONFLICT (build_id) DO UPDATE
    SET attempts = last.attempts + 1,
        next_at = now() + least(interval '15 minutes' * 4 ^ least(last.attempts, 4), '24 hours')
    WHERE last.next_at <= now();
    RETURN FOUND;
END $function$;
COMMENT ON FUNCTION profile_store_begin_fetch(text, text)
IS 'part of the store: note a request to debuginfod, and return whether it is due';
