-- The heaviest profiles
SELECT id::text, at, tags, weight
FROM ({weighed}
      ORDER BY weight DESC, at DESC
      LIMIT 100) AS heaviest
WHERE weight > 0
ORDER BY weight DESC, at DESC
