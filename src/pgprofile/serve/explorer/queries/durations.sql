-- How long a function's calls took, in nanoseconds, and the profiles with the slowest
WITH timelines AS (
    SELECT id, at, tags, metric, durations
    FROM {timed_calls}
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
