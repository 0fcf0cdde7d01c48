-- The functions of Sentry's SDK for Python that match a pattern, in the latest profiles
SELECT DISTINCT name
FROM (SELECT p FROM {store}.rollups
      WHERE service = {service} AND kind = {kind} AND period = 'day' AND detail <> 'none'
      ORDER BY first_at < {to} DESC, at DESC, profiles DESC LIMIT 5) AS latest,
     {ext}.profile_top({ext}.profile_filter(p, focus => {pattern}))
WHERE name ~ {pattern} AND starts_with(module, 'sentry_sdk.')
