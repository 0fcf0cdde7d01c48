-- Each function before and after: for each profile, for each second, or as a share
WITH summed AS (
    SELECT name, file, line, module, in_app, self_a, self_b, total_a, total_b, factor::numeric,
           CASE {scale} WHEN 'total' THEN whole_a * factor::numeric
                ELSE profiles_a END AS divisor_a,
           CASE {scale} WHEN 'total' THEN whole_b * factor::numeric
                ELSE profiles_b END AS divisor_b
    FROM {ext}.profile_store_top(
             {before.sums},
             {sums}, true)
    WHERE whole_a > 0 AND whole_b > 0  -- otherwise a side has no sums
), from_stacks AS (
    SELECT name, file, line, module, in_app, self_a, self_b, total_a, total_b, factor,
           divisor_a, divisor_b
    FROM (SELECT {before.merge} AS earlier,
                 {merge} AS later
          WHERE NOT EXISTS (TABLE summed) OFFSET 0) AS sides,
         {comparable},
         {divisors},
         {ext}.profile_store_marked_diff(a, b, {metric})
    WHERE divisor_a IS NOT NULL AND divisor_b IS NOT NULL
)
SELECT name, file, line, module, in_app,
       {change_columns}
FROM (TABLE summed UNION ALL TABLE from_stacks) AS functions
ORDER BY total_a / divisor_a + total_b / divisor_b DESC, name
LIMIT 5000
