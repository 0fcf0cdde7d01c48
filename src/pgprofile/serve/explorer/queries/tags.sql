-- The most common values of each tag.  With a text to find, those that have it, the shortest first.
SELECT key, value, profiles, first_at, of_key > 200 OR of_all > 5000 AS has_more
FROM (SELECT key, value, sum(profiles) AS profiles, min(first_at) AS first_at,
             row_number() OVER (PARTITION BY key
                                ORDER BY CASE WHEN {find} IS NOT NULL THEN length(value::text) END,
                                         sum(profiles) DESC, value) AS rank,
             count(*) OVER (PARTITION BY key) AS of_key, count(*) OVER () AS of_all
      FROM (SELECT tags, sum(profiles) AS profiles, min(at) AS first_at
            FROM {counted_points}
            GROUP BY tags) AS combinations,
           jsonb_each(tags)
      WHERE {find} IS NULL
         OR strpos(lower(key || '=' || (value #>> '{}')), lower({find})) > 0
         OR strpos(lower(key || ' ' || (value #>> '{}')), lower({find})) > 0
      GROUP BY key, value) AS ranked
WHERE rank <= 200
ORDER BY key, rank
LIMIT 5000
