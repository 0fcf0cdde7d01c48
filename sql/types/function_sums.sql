-- The sums by function that a store keeps

CREATE TYPE profile_function_sums;

CREATE FUNCTION profile_function_sums_input(cstring)
RETURNS profile_function_sums AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20000;
COMMENT ON FUNCTION profile_function_sums_input(cstring) IS 'I/O';

CREATE FUNCTION profile_function_sums_output(profile_function_sums)
RETURNS cstring AS 'MODULE_PATHNAME', 'profile_shared_output'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION profile_function_sums_output(profile_function_sums) IS 'I/O';

CREATE FUNCTION profile_function_sums_recv(internal)
RETURNS profile_function_sums AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20000;
COMMENT ON FUNCTION profile_function_sums_recv(internal) IS 'I/O';

CREATE FUNCTION profile_function_sums_send(profile_function_sums)
RETURNS bytea AS 'MODULE_PATHNAME', 'profile_send'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_function_sums_send(profile_function_sums) IS 'I/O';

-- It is compressed already, and one function is read as a slice.
CREATE TYPE profile_function_sums (
    INPUT = profile_function_sums_input, OUTPUT = profile_function_sums_output,
    RECEIVE = profile_function_sums_recv, SEND = profile_function_sums_send,
    INTERNALLENGTH = VARIABLE, STORAGE = external
);
COMMENT ON TYPE profile_function_sums
IS 'part of the store: each function''s self and total weight, by metric';

CREATE TYPE profile_store_weight_row AS (
    metric text, unit text, is_default boolean, is_snapshot boolean,
    name text, file text, line int, module text, in_app boolean,
    self float8, total float8, self_share float8, total_share float8
);
COMMENT ON TYPE profile_store_weight_row
IS 'part of the store: a function''s weight in one metric';

-- own_name is the name in the profiles.  The factor converts weights to the metric's standard unit.
CREATE TYPE profile_store_top_row AS (
    name text, file text, line int, module text, in_app boolean, own_name text, factor bigint,
    self_a bigint, total_a bigint, whole_a bigint, profiles_a bigint,
    self_b bigint, total_b bigint, whole_b bigint, profiles_b bigint
);
COMMENT ON TYPE profile_store_top_row
IS 'part of the store: a function''s weight on two sides, and the size of each';

CREATE TYPE profile_store_line_row AS (
    name text, file text, line int, module text, in_app boolean, is_caller boolean,
    self bigint, total bigint
);
COMMENT ON TYPE profile_store_line_row
IS 'part of the store: the weight of a function''s line, or of a line that calls it';
