-- The most common values of each tag
SELECT key, value, profiles, first_at
FROM (SELECT key, value, sum(profiles) AS profiles, min(first_at) AS first_at,
             row_number() OVER (PARTITION BY key ORDER BY sum(profiles) DESC, value) AS rank
      FROM (SELECT tags, sum(profiles) AS profiles, min(at) AS first_at
            FROM {counted_points}
            GROUP BY tags) AS combinations,
           jsonb_each(tags)
      GROUP BY key, value) AS ranked
WHERE rank <= 200
ORDER BY key, rank
LIMIT 5000
