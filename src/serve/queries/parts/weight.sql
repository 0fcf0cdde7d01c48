-- What a profile weighs, or NULL if it lacks the metric.
(SELECT total FROM {ext}.profile_metrics(p) WHERE name = {metric})
