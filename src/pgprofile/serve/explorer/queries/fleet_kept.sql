-- How many profiles the days of a range have, and whether any have lost their rows or their hours
SELECT coalesce(sum(profiles), 0) AS profiles,
       coalesce(bool_and(detail = 'raw'), true) AS has_rows,
       coalesce(bool_and(detail IN ('raw', 'hour')), true) AS has_hours
FROM {store}.rollups
WHERE period = 'day' AND detail <> 'none' AND last_at >= {from} AND first_at < {to}
