-- The lines from which a function is called
SELECT name, file, line, sum(total * scale) AS total, min(profiles) AS profiles
FROM (SELECT {merge} AS p
      OFFSET 0) AS chosen,
     {ext}.profile_store_extent(p),
     {ext}.profile_store_scale(p, {metric}) AS scale,
     {ext}.flamegraph({ext}.profile_callers({named}, {name}, {file}),
         metric => {metric}, group_by => 'line', inverted => true, min_share => float8 '0.0001')
WHERE depth = 2
GROUP BY name, file, line
ORDER BY total DESC, name, line
LIMIT 100
