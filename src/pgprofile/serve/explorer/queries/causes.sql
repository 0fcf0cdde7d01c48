-- The functions that explain the difference between two groups of profiles, those that were
-- renamed, and the one in which the largest rise could have gone undetected
SELECT name, file, module, in_app, total_a, total_b, delta, ci_low, ci_high, q_value, verdict,
       is_cause, renamed_from, detectable, producers_a, producers_b
FROM (SELECT *, row_number() OVER (ORDER BY verdict IS NULL DESC, detectable DESC) AS doubt
      FROM unnest((
          SELECT {ext}.profile_changes(
                     {standard},
                     is_after, {metric}, {scale}, 'stable'::text, {ext}.profile_producer(p, tags),
                     {is_same_work})
          FROM (SELECT {wanted}, tags, false
                FROM {before.rows}
                  AND hashint8(id) % {before.one_in} = 0
                  AND {before.has_metric}
                UNION ALL
                SELECT {wanted}, tags, true
                FROM {rows}
                  AND hashint8(id) % {one_in} = 0
                  AND {has_metric}) AS sides (p, tags, is_after)))) AS changes
WHERE is_cause OR renamed_from IS NOT NULL OR (doubt = 1 AND verdict IS NULL)
ORDER BY is_cause DESC, delta DESC
