-- The most common endpoints
SELECT name, count(*) AS spans
FROM {store}.spans
WHERE service = {service} AND at >= {from} AND at < {to}
GROUP BY name
ORDER BY spans DESC, name
LIMIT 500
