-- Weight over time, for some values of a label and for the rest.  A profile counts in each series,
-- even if it has no such sample, so that their means add up.
SELECT time, series, count(*) AS profiles, sum(weight) AS weight,
       trim_scale(sum(weight) / count(*)) AS mean
FROM (SELECT date_bin({step}, at, 'epoch') AS time, series, weight * {factor} AS weight
      FROM (SELECT *
            FROM {labelled_rows}
              AND {has_metric}
            OFFSET 0) AS chosen,
           LATERAL (SELECT series, sum(weight) AS weight
                    FROM (SELECT CASE WHEN {series} @> jsonb_build_array(labels -> {split})
                                      THEN labels -> {split} END, weight
                          FROM {label_sets}
                          UNION ALL
                          SELECT jsonb_array_elements({series}), 0
                          UNION ALL
                          SELECT NULL, 0) AS sets (series, weight)
                    GROUP BY series) AS parts
      OFFSET 0) AS weighed  -- so that p is not sorted
GROUP BY time, series
ORDER BY time, series
