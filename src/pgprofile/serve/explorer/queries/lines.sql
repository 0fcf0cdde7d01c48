-- The lines at which a function was sampled
SELECT file, line, self * scale AS self, total * scale AS total
FROM (SELECT {merge} AS p
      OFFSET 0) AS chosen,
     {ext}.profile_store_scale(p, {metric}) AS scale,
     {ext}.profile_top({named}, {metric}, 'line')
WHERE name = {name}
ORDER BY total DESC, line
