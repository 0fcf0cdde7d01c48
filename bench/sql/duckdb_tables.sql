-- A capture in DuckDB.  stack_functions lists each stack's distinct functions in advance, and
-- stack_lists has the same as arrays.
CREATE TABLE frames AS
FROM read_csv('{directory}/frames.csv', header = false, auto_detect = false, nullstr = '\N',
              columns = {{frame: int, function: int, name: text, file: text, line: bigint}});

CREATE TABLE functions AS SELECT DISTINCT function, name, file FROM frames ORDER BY function;

CREATE TABLE weights AS
SELECT *, (profile // {rows_an_hour})::int AS hour
FROM read_csv('{directory}/weights.csv', header = false,
              columns = {{profile: int, stack: int, weight: bigint}})
ORDER BY stack, profile;

CREATE TABLE stack_functions AS
SELECT function, stack, bool_or(frame = leaf) AS is_leaf
FROM (SELECT stack, frames[-1] AS leaf, unnest(frames) AS frame
      FROM read_csv('{directory}/stacks.csv', header = false, delim = ',',
                    columns = {{stack: int, frames: 'int[]'}}))
     JOIN frames USING (frame)
GROUP BY ALL ORDER BY function, stack;

CREATE TABLE stack_lists AS
SELECT stack, list(function ORDER BY function) AS functions, max(function) FILTER (is_leaf) AS leaf
FROM stack_functions GROUP BY stack ORDER BY stack;

CHECKPOINT;
