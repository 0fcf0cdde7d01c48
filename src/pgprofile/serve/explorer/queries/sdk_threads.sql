-- The functions of Sentry's SDK for Python that match a pattern, in the latest profiles
SELECT DISTINCT name
FROM (SELECT functions, CASE WHEN functions IS NULL THEN p END AS p
      FROM {rollups}
      WHERE service = {service} AND kind = {kind} AND period = 'day' AND detail <> 'none'
      ORDER BY first_at < {to} DESC, at DESC, profiles DESC LIMIT 5) AS latest,
     {ext}.profile_store_weights(coalesce(functions, {ext}.profile_store_functions(p)),
                                 ARRAY[]::text[])
WHERE name ~ {pattern} AND starts_with(module, 'sentry_sdk.')
