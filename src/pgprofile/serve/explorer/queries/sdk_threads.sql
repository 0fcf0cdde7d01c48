-- The functions of Sentry's SDK for Python that match a pattern, in the latest profiles
SELECT DISTINCT name
FROM {latest_sums} AS latest,
     {ext}.profile_store_weights(coalesce(functions, {ext}.profile_store_functions(p)),
                                 ARRAY[]::text[])
WHERE name ~ {pattern} AND starts_with(module, 'sentry_sdk.')
