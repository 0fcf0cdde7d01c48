-- The files that have a function of a name, as the profiles spell them
WITH summed AS (
    SELECT name, file
    FROM {ext}.profile_store_top(
             {sums},
             {no_sums}, false))
SELECT file FROM summed WHERE name = {name} OR name ~ {aliases}
UNION
SELECT file
FROM (SELECT {merge} AS p
      WHERE NOT EXISTS (TABLE summed) OFFSET 0) AS chosen,
     {ext}.profile_top({named}, {metric})
WHERE name = {name}
ORDER BY file
