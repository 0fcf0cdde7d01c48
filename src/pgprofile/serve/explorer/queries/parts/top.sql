-- For after FROM: each function, from function sums if they can tell, and otherwise from the merge.
(WITH summed AS (
     SELECT name, file, line, module, in_app, self_a AS self, total_a AS total,
            profiles_a AS profiles, whole_a AS whole, factor::numeric, NULL::interval AS duration
     FROM {ext}.profile_store_top(
              {sums},
              {no_sums}, true))
 SELECT name, file, line, module, in_app, self, total,
        self::float8 / whole::float8 AS self_share, total::float8 / whole::float8 AS total_share,
        profiles, factor,
        {divisor} AS divisor
 FROM summed
 UNION ALL
 SELECT name, file, line, module, in_app, self, total, self_share, total_share,
        profiles, factor, divisor
 FROM (SELECT {merge} AS p
       WHERE NOT EXISTS (TABLE summed) OFFSET 0) AS chosen,
      {measured},
      {ext}.profile_store_marked_top(p, {metric})) AS top
