-- The metrics of a service's latest profiles up to a time, each in its standard unit if it has one
WITH in_range AS (
    SELECT DISTINCT metrics FROM {store}.rollups
    WHERE service = {service} AND kind = {kind} AND period = 'day' AND detail <> 'none'
      AND last_at >= {from} AND first_at < {to})
SELECT name,
       (array_agg(coalesce(standard, unit)
                  ORDER BY is_chosen DESC, standard IS NULL, profiles DESC))[1] AS unit,
       bool_or(is_default) AS is_default, bool_or(total <> 0) AS has_weight,
       NOT EXISTS (SELECT FROM in_range WHERE name <> ALL (metrics)) AS is_in_all,
       {ext}.profile_is_snapshot({kind}, name) AS is_snapshot
FROM (SELECT ARRAY(SELECT each FROM {ext}.profile_metrics(p) AS each) AS measures, profiles,
             last_at >= {from} AND first_at < {to}
             AND {may_have_tags} AS is_chosen
      FROM {store}.rollups
      WHERE service = {service} AND kind = {kind} AND period = 'day' AND detail <> 'none'
      ORDER BY first_at < {to} DESC, at DESC, profiles DESC LIMIT 100) AS latest,
     unnest(measures),
     {ext}.profile_store_standard_unit(name, unit) AS standard
GROUP BY name
ORDER BY name
