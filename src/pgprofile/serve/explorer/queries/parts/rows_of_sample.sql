-- The same, for a fixed sample of an endpoint's spans.  Each is found again by its start.
(SELECT trace_id AS trace, at AS start
 FROM {store}.spans
 WHERE service = {service} AND name = {endpoint} AND profiler_id IS NOT NULL
   AND at >= {from} AND at < {to}
 ORDER BY hashtext(trace_id || span_id) LIMIT {sample}) AS sample,
{store}.traced({service}, {endpoint}, trace, tstzrange(start, start, '[]'))
WHERE kind = {kind} AND tags @> {tags}
