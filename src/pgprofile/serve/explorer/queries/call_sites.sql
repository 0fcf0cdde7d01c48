-- The lines from which a function is called
SELECT name, file, line, trim_scale(sum(total * factor) / min(divisor)) AS total
FROM (SELECT {merge} AS p
      OFFSET 0) AS chosen,
     {measured},
     {ext}.flamegraph({ext}.profile_callers({named}, {name}, {file}),
         metric => {metric}, group_by => 'line', inverted => true, min_share => float8 '0.0001')
WHERE depth = 2
GROUP BY name, file, line
ORDER BY total DESC, name, line
LIMIT 100
