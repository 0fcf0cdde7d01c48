-- Each function before and after: for each profile, for each second, or as a share
SELECT name, file, module, in_app,
       self_a / per_a AS self_before, self_b / per_b AS self_after,
       total_a / per_a AS total_before, total_b / per_b AS total_after
FROM (SELECT {before.merge} AS earlier,
             {merge} AS later
      OFFSET 0) AS sides,
     {comparable},
     {divisors},
     {ext}.profile_top_diff({ext}.profile_mark_app(a), {ext}.profile_mark_app(b),
                            {metric}, 'stable')
ORDER BY coalesce(total_a / per_a, 0) + coalesce(total_b / per_b, 0) DESC, name
LIMIT 5000
