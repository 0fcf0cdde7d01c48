-- How long a function's calls took, for the explorer on a store or on a shard

-- A call is an unbroken run of samples that have the function.  A recursive call counts as part of
-- the outer one.  There is no row unless the profile has a timeline of wall or CPU time.
CREATE OR REPLACE FUNCTION profile_store_calls(p profile, of_name text, in_file text)
RETURNS TABLE (metric text, durations numeric[])
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT metric, ARRAY(
        SELECT total::numeric * @extschema@.profile_store_factor(p, metric)::numeric
        FROM (SELECT start, total,
                     max(start + total) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING
                                              EXCLUDE CURRENT ROW) AS busy_until
              FROM @extschema@.flamegraph(p, 'call_order'::text, metric)
              WHERE depth > 1 AND name = of_name AND (in_file IS NULL OR file = in_file)
                AND (@extschema@.profile_function(p, of_name, metric, in_file)).total > 0) AS boxes
        WHERE start >= coalesce(busy_until, 0))
    FROM (SELECT name AS metric FROM @extschema@.profile_metrics(p)
          WHERE name IN ('wall', 'cpu') AND total > 0
            AND @extschema@.profile_store_factor(p, name) > 0
            AND (@extschema@.profile_info(p)).has_timeline
          ORDER BY name DESC LIMIT 1) AS clock;
END;
COMMENT ON FUNCTION profile_store_calls(profile, text, text)
IS 'part of the store: the nanoseconds that each call of a function took';
