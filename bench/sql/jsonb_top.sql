-- Self and total samples of each function, from a jsonb column.  Each document is
-- unpacked once (OFFSET 0), and its samples are counted before any stack is walked.
SELECT name, file, sum(self)::bigint, sum(total)::bigint
FROM {table},
     LATERAL (SELECT document -> 'profile' AS body OFFSET 0) AS unpacked,
     LATERAL (
         WITH weights AS (
             SELECT (sample -> 'stack_id')::int + 1 AS stack, count(*)::int AS weight
             FROM jsonb_array_elements(body -> 'samples') AS sample
             GROUP BY 1
         ), frames AS (
             SELECT id, name, file, min(id) OVER (PARTITION BY name, file) AS function
             FROM ROWS FROM (jsonb_to_recordset(body -> 'frames') AS (function text, filename text))
                  WITH ORDINALITY AS f (name, file, id)
         ), lookup AS MATERIALIZED (
             SELECT array_agg(function ORDER BY id) AS functions FROM frames
         ), stacks AS MATERIALIZED (
             SELECT frames, weight, functions[(frames -> 0)::int + 1] AS leaf
             FROM jsonb_array_elements(body -> 'stacks') WITH ORDINALITY AS s (frames, stack)
                  JOIN weights USING (stack), lookup
         ), sums AS (
             SELECT function, sum(CASE WHEN function = leaf THEN weight ELSE 0 END) AS self,
                    sum(weight) AS total
             FROM lookup, stacks,
                  LATERAL (SELECT DISTINCT functions[jsonb_array_elements(frames)::int + 1]
                                  AS function) AS calls
             GROUP BY 1
         )
         SELECT name, file, self, total FROM sums JOIN frames ON id = sums.function
     ) AS one_profile
GROUP BY 1, 2
