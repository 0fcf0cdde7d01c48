-- How many of an endpoint's spans ran beside a profiler
SELECT count(*) AS spans
FROM {store}.spans
WHERE service = {service} AND name = {endpoint} AND profiler_id IS NOT NULL
  AND at >= {from} AND at < {to}
