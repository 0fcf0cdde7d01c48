-- How many profiles a mean is taken of
SELECT sum(profiles) AS profiles
FROM {weighed_points}
WHERE {has_metric}
