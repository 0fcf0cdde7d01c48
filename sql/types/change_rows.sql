-- The rows of tests for changes

CREATE TYPE profile_change AS (
    name text, file text, module text, share_a float8, share_b float8,
    share_delta float8, ci_low float8, ci_high float8, p_value float8,
    q_value float8, verdict text
);
COMMENT ON TYPE profile_change
IS 'a test of the change in a function''s self share';

CREATE TYPE profile_function_change AS (
    name text, file text, module text, in_app boolean,
    self_a float8, self_b float8, total_a float8, total_b float8,
    delta float8, ci_low float8, ci_high float8, q_value float8,
    verdict text, is_cause boolean
);
COMMENT ON TYPE profile_function_change
IS 'a test of the change in a function''s self and total weight';
