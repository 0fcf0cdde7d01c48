-- Each service's time per second and memory per profile: in each step, and over the whole range
WITH steps AS (
    SELECT service, kind, name AS metric, {ext}.profile_is_snapshot(kind, name) AS is_level,
           date_bin({step}, at, 'epoch') AS time, sum(profiles) AS profiles,
           sum(total::numeric * CASE unit WHEN standard THEN 1
                                ELSE {ext}.profile_store_factor(p, name) END) AS weight
    FROM {fleet_points},
         {ext}.profile_metrics(p),
         {ext}.profile_store_standard_unit(name, unit) AS standard
    WHERE standard = 'nanoseconds'
          AND (kind, name) IN (('cpu', 'cpu'), ('cpu', 'wall'), ('wall', 'wall'))
       OR standard = 'bytes' AND kind = 'heap' AND {ext}.profile_is_snapshot(kind, name)
    GROUP BY 1, 2, 3, 5
), timed AS (
    -- The first minutes of a step that is still running would look like a drop.
    SELECT *, extract(epoch FROM least({step}, now() - time)) AS seconds,
           is_level OR now() - time >= least({step}, interval '10 minutes') AS is_ripe
    FROM steps
)
SELECT service, kind, metric, is_level,
       (sum(weight) / CASE WHEN is_level THEN sum(profiles)
                           ELSE greatest(extract(epoch FROM least({to}, now()) - {from}), 1) END
        )::float8 AS mean,
       array_agg(time ORDER BY time) FILTER (WHERE is_ripe) AS times,
       array_agg((weight / CASE WHEN is_level THEN profiles ELSE seconds END)::float8 ORDER BY time)
           FILTER (WHERE is_ripe) AS values
FROM timed
GROUP BY service, kind, metric, is_level
ORDER BY service, sum(profiles) DESC, kind, metric
