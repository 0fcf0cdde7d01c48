-- The metrics of a service's latest profiles up to a time, each in its standard unit if it has one
WITH in_range AS (
    SELECT DISTINCT metrics FROM {store}.rollups
    WHERE service = {service} AND kind = {kind} AND period = 'day' AND detail <> 'none'
      AND last_at >= {from} AND first_at < {to})
SELECT name,
       coalesce(CASE WHEN count(DISTINCT coalesce(standard, unit)) > 1 THEN (
                    SELECT min(coalesce({ext}.profile_store_standard_unit(name, unit), unit))
                    FROM {planned_units}
                    WHERE name = measure.name) END,
                min(standard), min(unit)) AS unit,
       count(DISTINCT coalesce(standard, unit)) > 1 AS has_other_units,
       bool_or(is_default) AS is_default, bool_or(total <> 0) AS has_weight,
       NOT EXISTS (SELECT FROM in_range WHERE name <> ALL (metrics)) AS is_in_all,
       EXISTS (SELECT FROM in_range WHERE name = ANY (metrics)) AS is_in_any,
       max(last_at) AS last_seen,
       {ext}.profile_is_snapshot({kind}, name) AS is_snapshot
FROM (SELECT ARRAY(SELECT each FROM {ext}.profile_metrics({header}) AS each) AS measures, last_at
      FROM {store}.rollups
      WHERE service = {service} AND kind = {kind} AND period = 'day' AND detail <> 'none'
      ORDER BY first_at < {to} DESC, at DESC, profiles DESC LIMIT 100) AS latest,
     unnest(measures) AS measure,
     {ext}.profile_store_standard_unit(name, unit) AS standard
GROUP BY name
ORDER BY name
