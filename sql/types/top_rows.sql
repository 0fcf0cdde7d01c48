-- The rows of sums by function

CREATE TYPE profile_top_row AS (
    name text, file text, line int, module text, in_app boolean, self bigint,
    total bigint, self_share float8, total_share float8
);
COMMENT ON TYPE profile_top_row IS 'a function''s weight';

CREATE TYPE profile_top_diff_row AS (
    name text, file text, line int, module text, in_app boolean,
    total_a bigint, total_b bigint, self_a bigint, self_b bigint, delta float8,
    self_delta float8, share_a float8, share_b float8, share_delta float8,
    status text
);
COMMENT ON TYPE profile_top_diff_row
IS 'a function''s weight, before and after';

CREATE TYPE profile_call_row AS (
    caller text, caller_file text, callee text, callee_file text, total bigint
);
COMMENT ON TYPE profile_call_row
IS 'the weight of the calls from one function to another';

CREATE TYPE profile_function_row AS (
    self bigint, total bigint, self_share float8, total_share float8
);
COMMENT ON TYPE profile_function_row IS 'the weight of one name';
