-- The heaviest profiles
SELECT id::text, at, tags, sum(weight) AS weight
FROM (SELECT id, at, tags,
             {weight} AS weight
      FROM {rows}
      OFFSET 0) AS weighed  -- so that p is not sorted
WHERE weight > 0
GROUP BY weighed.id, at, tags
ORDER BY weight DESC, at DESC
LIMIT 100
