-- The rows of profile_changes with a producer

-- These columns cannot be added to profile_function_change.  A function with an SQL body that
-- returns that type, as every store has, would no longer match its own result.
CREATE TYPE profile_function_verdict AS (
    name text, file text, module text, in_app boolean,
    self_a float8, self_b float8, total_a float8, total_b float8,
    delta float8, ci_low float8, ci_high float8, q_value float8,
    verdict text, is_cause boolean,
    renamed_from text, detectable float8, producers_a int, producers_b int
);
COMMENT ON TYPE profile_function_verdict
IS 'a test of the change in a function''s weight, and what the test could have found';
