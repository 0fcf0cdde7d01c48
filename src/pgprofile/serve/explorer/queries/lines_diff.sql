-- A function's lines before and after: for each profile, for each second, or as a share
SELECT file, line,
       self_a / per_a AS self_before, self_b / per_b AS self_after,
       total_a / per_a AS total_before, total_b / per_b AS total_after
FROM (SELECT {named} AS earlier
      FROM (SELECT {before.merge} AS p) AS chosen
      OFFSET 0) AS before,
     (SELECT {named} AS later
      FROM (SELECT {merge} AS p) AS chosen
      OFFSET 0) AS after,
     {comparable},
     {divisors},
     {ext}.profile_top_diff(a, b, {metric}, 'line')
WHERE name = {name}
ORDER BY abs(coalesce(total_b / per_b, 0) - coalesce(total_a / per_a, 0)) DESC, line
