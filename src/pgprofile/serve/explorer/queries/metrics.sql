-- The metrics of a service's latest profiles up to a time
SELECT name, unit, bool_or(is_default) AS is_default, bool_or(total <> 0) AS has_weight,
       {ext}.profile_is_snapshot({kind}, name) AS is_snapshot
FROM (SELECT ARRAY(SELECT each FROM {ext}.profile_metrics(p) AS each) AS measures
      FROM {store}.rollups
      WHERE service = {service} AND kind = {kind} AND period = 'day' AND detail <> 'none'
      ORDER BY first_at < {to} DESC, at DESC, profiles DESC LIMIT 100) AS latest,
     unnest(measures)
GROUP BY name, unit
ORDER BY name
