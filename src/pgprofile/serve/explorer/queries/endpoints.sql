-- The most common endpoints.  With a text to find, those that have it, the shortest first.
SELECT name, count(*) AS spans, count(*) OVER () > 500 AS has_more
FROM {store}.spans
WHERE service = {service} AND at >= {from} AND at < {to}
  AND ({find} IS NULL OR strpos(lower('endpoint ' || name), lower({find})) > 0)
GROUP BY name
ORDER BY CASE WHEN {find} IS NOT NULL THEN length(name) END, spans DESC, name
LIMIT 500
