-- The lines at which a function was sampled
SELECT file, line, self, total
FROM (SELECT {merge} AS p
      OFFSET 0) AS chosen,
     {ext}.profile_top({named}, {metric}, 'line')
WHERE name = {name}
ORDER BY total DESC, line
