-- The lines at which a function was sampled, and then, with a caller's name, those from which it is
-- called.  Each has its path in the build where it weighs most.
WITH in_builds AS MATERIALIZED (  -- so that no aggregate copies p
    SELECT is_caller, name, file AS path, line,
           {in_app} AS in_app,
           self, total, factor, divisor
    FROM (SELECT {merge} AS p
          OFFSET 0) AS chosen,
         {measured},
         {ext}.profile_store_lines({named}, {name}, {file}, {metric}, float8 '0.0001')
), own AS (
    SELECT NULL AS caller,
           {own_file} AS file,
           line, (array_agg(path ORDER BY total DESC, path))[1] AS path, bool_or(in_app) AS in_app,
           sum(self) AS self, sum(total) AS total, factor, divisor
    FROM in_builds
    WHERE NOT is_caller
    GROUP BY 2, line, factor, divisor
), sites AS (
    SELECT {ext}.profile_store_stable_name(name, path) AS caller, NULL AS file,
           line, (array_agg(path ORDER BY total DESC, path))[1], bool_or(in_app),
           NULL::numeric, sum(total) AS total, factor, divisor
    FROM in_builds
    WHERE is_caller
    GROUP BY 1, split_part(translate(path, chr(92), '/'), '/', -1), line, factor, divisor
    ORDER BY total DESC, caller, line
    LIMIT 100)
SELECT caller, coalesce(file, path) AS file, line, path, in_app,
       {weight_columns}
FROM (TABLE own UNION ALL TABLE sites) AS lines
ORDER BY caller IS NOT NULL, total DESC, caller, line, file
