-- How long a function's calls took, in nanoseconds, and the profiles with the slowest.  A call is an
-- unbroken run of samples, and one within another of the same function is part of that.
WITH timelines AS (
    SELECT id, at, tags, metric, ARRAY(
               SELECT total::numeric * {ext}.profile_store_factor(p, metric)
               FROM (SELECT start, total,
                            max(start + total) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING
                                                     EXCLUDE CURRENT ROW) AS busy_until
                     FROM {ext}.flamegraph(p, 'call_order', metric)
                     WHERE depth > 1 AND name = {name} AND ({file} IS NULL OR file = {file})
                       AND ({ext}.profile_function(p, {name}, metric, {file})).total > 0) AS boxes
               WHERE start >= coalesce(busy_until, 0)) AS durations
    FROM (SELECT id, at, tags, {named} AS p
          FROM {rows}
            AND hashint8(id) % coalesce({one_in}, 1) = 0
            AND ({ext}.profile_info(p)).has_timeline
          OFFSET 0) AS chosen,
         LATERAL (SELECT name AS metric FROM {ext}.profile_metrics(p)
                  WHERE name IN ('wall', 'cpu') AND total > 0
                    AND {ext}.profile_store_factor(p, name) > 0
                  ORDER BY name DESC LIMIT 1) AS clock
), calls AS (
    SELECT id, at, tags, metric, unnest(durations) AS duration FROM timelines
)
SELECT (SELECT count(*) FROM timelines) AS timelines, count(*) AS calls,
       bool_or(metric = 'cpu') AS has_cpu,
       percentile_disc(ARRAY[0.5, 0.75, 0.95, 0.99, 1]::float8[])
           WITHIN GROUP (ORDER BY duration) AS percentiles,
       ARRAY(SELECT to_jsonb(slowest)
             FROM (SELECT id::text, at, tags, max(duration) AS weight FROM calls
                   GROUP BY calls.id, at, tags ORDER BY weight DESC, at DESC LIMIT 10) AS slowest
            ) AS slowest
FROM calls
