-- Whether p has the metric.  Most often all do, and the rollups say so at once.  A unit that cannot
-- be converted counts only if no profile has a better one.
CASE WHEN (SELECT bool_and({metric} = ANY (metrics)) FROM {store}.rollups
           WHERE service = {service} AND kind = {kind} AND period = 'day')
          OR {metric} IN (SELECT name FROM {ext}.profile_metrics(p))
     THEN {ext}.profile_store_factor(p, {metric}) > 0
          OR EXISTS (SELECT FROM {ext}.profile_metrics(p)
                     WHERE name = {metric} AND coalesce(unit, '') = ANY (ARRAY(
                         SELECT unit FROM {planned_units}
                         WHERE name = {metric})))
     ELSE false END
