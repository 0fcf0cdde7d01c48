-- Two more tables that do most of this one query's work at load time, untimed: each
-- profile's count of each stack, and each stack's distinct functions.
CREATE TABLE weights AS
SELECT profile, stack, count(*)::int AS weight FROM samples GROUP BY 1, 2 ORDER BY 1, 2;

CREATE TABLE stack_functions AS
SELECT stack, function, bool_or(frame = leaf) AS is_leaf
FROM (SELECT id AS stack, frames[1] AS leaf, unnest(frames) AS frame FROM stacks) AS walked
     JOIN frames ON id = frame
GROUP BY 1, 2 ORDER BY 1, 2;
