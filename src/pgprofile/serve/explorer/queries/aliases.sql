-- The names that a function has in each build, where a compiler added to its own
SELECT frame.name
FROM {ext}.profile_top(
         {merge},
         {metric}, 'name') AS frame
WHERE length(frame.name) > length({name})
  AND {name} = (SELECT stable.name
                FROM (SELECT {ext}.profile_agg(ARRAY[alone]) AS p
                      FROM unnest(ARRAY[frame.name]) AS alone) AS one,
                     {ext}.profile_top(p, group_by => 'stable') AS stable)
ORDER BY total DESC
LIMIT 30
