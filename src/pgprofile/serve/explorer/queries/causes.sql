-- The functions that explain the difference between two groups of profiles
SELECT name, file, module, in_app, total_a, total_b, delta, ci_low, ci_high, q_value, verdict
FROM unnest((
    SELECT {ext}.profile_changes(p, is_after, {metric}, {scale})
    FROM (SELECT {wanted}, false
          FROM {before.rows}
            AND hashint8(id) % {before.one_in} = 0
            AND {has_metric}
          UNION ALL
          SELECT {wanted}, true
          FROM {rows}
            AND hashint8(id) % {one_in} = 0
            AND {has_metric}) AS sides (p, is_after)))
WHERE is_cause
