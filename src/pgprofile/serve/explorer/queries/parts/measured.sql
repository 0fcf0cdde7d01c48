-- For after FROM: a weight of the merge p is shown as weight * factor / divisor.  The total of a
-- filtered merge takes a pass over its stacks, so it is left out unless it is needed.
LATERAL (SELECT profiles, factor,
                {divisor} AS divisor
         FROM {ext}.profile_store_extent(p),
              LATERAL (SELECT CASE WHEN {scale} = 'total'
                                   THEN {ext}.profile_total(p, {metric}) END AS whole) AS wholes,
              greatest({factor},
                       {ext}.profile_store_scale(p, {metric})) AS factor) AS measured
