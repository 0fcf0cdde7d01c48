-- Where and when a trace ran
SELECT service, min(at) AS first_at, max(at + duration) AS last_at
FROM {store}.spans
WHERE trace_id = {trace}
GROUP BY service
ORDER BY first_at
