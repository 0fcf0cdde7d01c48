-- The lines from which a function is called, each with its file in the build where it weighs most
WITH sites AS MATERIALIZED (  -- so that the aggregate does not copy p
    SELECT name, file, line,
           {in_app} AS in_app,
           total * factor AS weight, divisor
    FROM (SELECT {merge} AS p
          OFFSET 0) AS chosen,
         {measured},
         {ext}.flamegraph({ext}.profile_callers({named}, {name}, {file}),
             metric => {metric}, group_by => 'line', inverted => true, min_share => float8 '0.0001')
    WHERE depth = 2)
SELECT {ext}.profile_store_stable_name(name, file) AS name,
       (array_agg(file ORDER BY weight DESC, file))[1] AS file, line, bool_or(in_app) AS in_app,
       trim_scale(sum(weight) / min(divisor)) AS total
FROM sites
GROUP BY 1, split_part(translate(sites.file, chr(92), '/'), '/', -1), line
ORDER BY total DESC, 1, line
LIMIT 100
