-- Whether profile_changes can count p: it has the metric, and something to be scaled by.
CASE WHEN NOT {has_metric} THEN false
     WHEN {scale} = 'duration' THEN ({ext}.profile_info(p)).duration > interval '0'
     WHEN {scale} = 'total' THEN {ext}.profile_total(p, {metric}) > 0
     ELSE true END
