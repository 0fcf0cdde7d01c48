-- The heaviest builds and bundles that lack names, with their share of the same whole hours
WITH builds AS (
    SELECT type, id, min(path) AS path, CASE WHEN id IS NULL THEN release END AS release, metric,
           sum(total) AS total, count(*) OVER () AS builds, is_local
    FROM {missing}
    GROUP BY type, id, CASE WHEN id IS NULL THEN path END, 4, metric, is_local
    ORDER BY total DESC, id, path LIMIT 5)
SELECT type, id, path, release, metric, builds,
       total::float8 / (SELECT nullif(sum({ext}.profile_total({header}, metric)), 0)::float8
                        FROM {store}.rollups
                        WHERE is_local AND service = {service} AND kind = {kind} AND period = 'hour'
                          AND detail = 'raw' AND metric = ANY (metrics)
                          AND at >= date_trunc('hour', {from}, 'UTC') AND at < {to}) AS share,
       (SELECT nspname FROM pg_namespace WHERE is_local AND oid = {schema}) AS store
FROM builds
ORDER BY total DESC, id, path
