-- Whether p has the metric.  Most often all do, and the rollups say so at once.
((SELECT bool_and({metric} = ANY (metrics)) FROM {store}.rollups
  WHERE service = {service} AND kind = {kind} AND period = 'day')
 OR {metric} IN (SELECT name FROM {ext}.profile_metrics(p)))
