-- Weight over time: the sum of each step, and the mean per profile
SELECT time, series, sum(profiles) AS profiles, sum(weight) AS weight,
       trim_scale(sum(weight) / sum(profiles)) AS mean
FROM (SELECT date_bin({step}, greatest(at, {from}), 'epoch') AS time, profiles,
             CASE WHEN {series} @> jsonb_build_array(tags -> {split})
                  THEN tags -> {split} END AS series,
             {weight_of_point}
             * {factor} AS weight
      FROM {weighed_points}
      WHERE {has_metric}
      OFFSET 0) AS weighed  -- so that p is not sorted
GROUP BY time, series
ORDER BY time
