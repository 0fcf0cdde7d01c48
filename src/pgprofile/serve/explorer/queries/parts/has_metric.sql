-- Whether p has the metric.  Most often all do, and the rollups say so at once.  A unit that cannot
-- be converted counts only if no profile has a better one.
CASE WHEN (SELECT bool_and({metric} = ANY (metrics)) FROM {store}.rollups
           WHERE service = {service} AND kind = {kind} AND period = 'day')
          OR {metric} IN (SELECT name FROM {ext}.profile_metrics(p))
     THEN {ext}.profile_store_factor(p, {metric}) > 0
          OR NOT EXISTS (SELECT FROM {store}.rollups AS days
                         WHERE service = {service} AND kind = {kind} AND period = 'day'
                           AND last_at >= {from} AND first_at < {to}
                           AND {may_have_tags}
                           AND CASE WHEN {metric} = ANY (metrics)
                                    THEN {ext}.profile_store_factor(days.p, {metric}) > 0 END)
     ELSE false END
