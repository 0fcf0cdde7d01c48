-- The heaviest builds and bundles that lack names, with their share of the same whole hours
WITH missing AS (
    SELECT type, id, min(path) AS path, CASE WHEN id IS NULL THEN release END AS release, metric,
           sum(total) AS total, count(*) OVER () AS builds
    FROM {store}.missing_parts
    WHERE service = {service} AND kind = {kind}
      AND within >= date_trunc('hour', {from}, 'UTC')
      AND within < date_trunc('hour', {to} - interval '1 microsecond', 'UTC') + interval '1 hour'
    GROUP BY type, id, CASE WHEN id IS NULL THEN path END, 4, metric
    ORDER BY total DESC, id, path LIMIT 5)
SELECT type, id, path, release, metric, builds,
       total::float8 / (SELECT nullif(sum({ext}.profile_total(p, metric)), 0)::float8
                        FROM {store}.rollups
                        WHERE service = {service} AND kind = {kind} AND period = 'hour'
                          AND detail = 'raw' AND metric = ANY (metrics)
                          AND at >= date_trunc('hour', {from}, 'UTC') AND at < {to}) AS share,
       (SELECT nspname FROM pg_namespace WHERE oid = {schema}) AS store
FROM missing
ORDER BY total DESC, id, path
