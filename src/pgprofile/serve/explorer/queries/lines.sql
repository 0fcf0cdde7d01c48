-- The lines at which a function was sampled
SELECT file, line,
       {weight_columns}
FROM (SELECT {merge} AS p
      OFFSET 0) AS chosen,
     {measured},
     {ext}.profile_top({named}, {metric}, 'line')
WHERE name = {name}
ORDER BY total DESC, line
