-- A function's lines before and after: for each profile, for each second, or as a share
SELECT file, line,
       {change_columns}
FROM (SELECT {named} AS earlier
      FROM (SELECT {before.merge} AS p) AS chosen
      OFFSET 0) AS before,
     (SELECT {named} AS later
      FROM (SELECT {merge} AS p) AS chosen
      OFFSET 0) AS after,
     {comparable},
     {divisors},
     {ext}.profile_top_diff(a, b, {metric}, 'line')
WHERE name = {name} AND divisor_a IS NOT NULL AND divisor_b IS NOT NULL
ORDER BY abs(total_b / divisor_b - total_a / divisor_a) DESC, line
