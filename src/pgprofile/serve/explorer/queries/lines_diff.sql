-- A function's lines before and after: for each profile, for each second, or as a share
WITH in_builds AS MATERIALIZED (
    SELECT file AS path, line,
           {in_app} AS in_app,
           self_a, self_b, total_a, total_b, factor, divisor_a, divisor_b
    FROM (SELECT {named} AS earlier
          FROM (SELECT {before.merge} AS p) AS chosen
          OFFSET 0) AS before,
         (SELECT {named} AS later
          FROM (SELECT {merge} AS p) AS chosen
          OFFSET 0) AS after,
         {comparable},
         {divisors},
         {ext}.profile_top_diff(a, b, {metric}, 'line')
    WHERE name = {name} AND divisor_a IS NOT NULL AND divisor_b IS NOT NULL)
SELECT file, line, path, in_app,
       {change_columns}
FROM (SELECT {own_file} AS file,
             line, (array_agg(path ORDER BY total_b DESC, path))[1] AS path,
             bool_or(in_app) AS in_app,
             sum(self_a) AS self_a, sum(self_b) AS self_b, sum(total_a) AS total_a,
             sum(total_b) AS total_b, factor, divisor_a, divisor_b
      FROM in_builds
      GROUP BY 1, line, factor, divisor_a, divisor_b) AS lines
ORDER BY abs(total_b / divisor_b - total_a / divisor_a) DESC, line, file
