SELECT id, at, tags, sum(weight) AS weight
FROM (SELECT id, at, tags, {weight} * {factor} AS weight
      FROM {rows}
        AND {has_metric}
      OFFSET 0) AS parts  -- so that p is not sorted
GROUP BY id, at, tags
