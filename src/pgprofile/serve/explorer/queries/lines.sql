-- The lines at which a function was sampled, each with its path in the build where it weighs most
WITH in_builds AS MATERIALIZED (
    SELECT file AS path, line,
           {in_app} AS in_app,
           self, total, factor, divisor
    FROM (SELECT {merge} AS p
          OFFSET 0) AS chosen,
         {measured},
         {ext}.profile_top({named}, {metric}, 'line')
    WHERE name = {name})
SELECT file, line, path, in_app,
       {weight_columns}
FROM (SELECT {own_file} AS file,
             line, (array_agg(path ORDER BY total DESC, path))[1] AS path, bool_or(in_app) AS in_app,
             sum(self) AS self, sum(total) AS total, factor, divisor
      FROM in_builds
      GROUP BY 1, line, factor, divisor) AS lines
ORDER BY total DESC, line, file
