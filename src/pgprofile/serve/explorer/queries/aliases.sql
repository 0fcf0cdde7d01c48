-- The names that a function has in each build, where a compiler added to its own
WITH summed AS (
    SELECT name, own_name, total_a
    FROM {ext}.profile_store_top(
             {sums},
             {no_sums}, true))
SELECT own_name AS name, total_a AS total FROM summed WHERE name = {name} AND own_name <> name
UNION ALL
SELECT frame.name, total
FROM (SELECT {merge} AS p
      WHERE NOT EXISTS (TABLE summed) OFFSET 0) AS chosen,
     {ext}.profile_top(p, {metric}, 'name') AS frame
WHERE length(frame.name) > length({name})
  AND {name} = (SELECT stable.name
                FROM (SELECT {ext}.profile_agg(ARRAY[alone]) AS p
                      FROM unnest(ARRAY[frame.name]) AS alone) AS one,
                     {ext}.profile_top(p, group_by => 'stable') AS stable)
ORDER BY total DESC
LIMIT 30
