-- Weight over time.  Where the metric's unit differs, it is converted as in a merge.
SELECT time, series, sum(profiles) AS profiles,
       sum(CASE WHEN units_differ THEN weight * factor ELSE weight END) AS weight
FROM (SELECT date_bin({step}, at, 'epoch') AS time, series, factor,
             min(factor) OVER () <> max(factor) OVER () AS units_differ,
             sum(profiles) AS profiles, sum(weight) AS weight
      FROM (SELECT greatest(at, {from}) AS at, profiles,
                   CASE WHEN {series} @> jsonb_build_array(tags -> {split})
                        THEN tags -> {split} END AS series,
                   {weight_of_point} AS weight,
                   {ext}.profile_store_factor(p, {metric}) AS factor
            FROM {points}
            WHERE {has_metric}
            OFFSET 0) AS weighed  -- so that p is not sorted
      GROUP BY time, series, factor) AS by_unit
WHERE factor > 0 OR NOT units_differ
GROUP BY time, series
ORDER BY time
