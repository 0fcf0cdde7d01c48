-- Weight over time
SELECT date_bin({step}, at, 'epoch') AS time, series,
       sum(profiles) AS profiles, sum(weight) AS weight
FROM (SELECT greatest(at, {from}) AS at, profiles,
             CASE WHEN {series} @> jsonb_build_array(tags -> {split})
                  THEN tags -> {split} END AS series,
             {weight_of_point} AS weight
      FROM {points}
      WHERE {has_metric}
      OFFSET 0) AS weighed  -- so that p is not sorted
GROUP BY time, series
ORDER BY time
