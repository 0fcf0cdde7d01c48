-- The profile p, with the metric in its standard unit.
coalesce({ext}.profile_store_standardized(p, {metric}), p)
