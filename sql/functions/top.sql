-- Sums by function

CREATE OR REPLACE FUNCTION profile_top(
    p profile, metric text = NULL, group_by text = 'function')
RETURNS SETOF profile_top_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 8000 ROWS 300
SUPPORT profile_top_support;
COMMENT ON FUNCTION profile_top(profile, text, text)
IS 'functions by their own weight';

CREATE OR REPLACE FUNCTION profile_top_diff(
    a profile, b profile, metric text = NULL, group_by text = 'function',
    scale_by text = 'none')
RETURNS SETOF profile_top_diff_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 16000 ROWS 400
SUPPORT profile_parcel_support;
COMMENT ON FUNCTION profile_top_diff(profile, profile, text, text, text)
IS 'functions by the change in their own weight';

CREATE OR REPLACE FUNCTION profile_calls(
    p profile, metric text = NULL, group_by text = 'function')
RETURNS SETOF profile_call_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 8000 ROWS 400
SUPPORT profile_parcel_support;
COMMENT ON FUNCTION profile_calls(profile, text, text)
IS 'callers and callees, by weight';

CREATE OR REPLACE FUNCTION profile_function(
    p profile, name text, metric text = NULL, file text = NULL)
RETURNS profile_function_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 3000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_function(profile, text, text, text)
IS 'the weight of one function, for a time series';

CREATE OR REPLACE FUNCTION profile_store_marked_top(p profile, metric text)
RETURNS SETOF profile_top_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 8000 ROWS 300
SUPPORT profile_parcel_support;
COMMENT ON FUNCTION profile_store_marked_top(profile, text)
IS 'part of the store: profile_top of profile_mark_app, grouped as stable, and faster';

CREATE OR REPLACE FUNCTION profile_store_marked_diff(a profile, b profile, metric text)
RETURNS SETOF profile_top_diff_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 16000 ROWS 400
SUPPORT profile_parcel_support;
COMMENT ON FUNCTION profile_store_marked_diff(profile, profile, text)
IS 'part of the store: profile_top_diff of profile_mark_app, grouped as stable, and faster';

-- The lines of the functions of a name, as profile_top has them, and their callers, as they are at
-- depth 2 of the inverted flamegraph of profile_callers.  Only the callers depend on the file.
CREATE OR REPLACE FUNCTION profile_store_lines(
    p profile, name text, file text, metric text, min_share float8)
RETURNS SETOF profile_store_line_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 8000 ROWS 20
SUPPORT profile_parcel_support;
COMMENT ON FUNCTION profile_store_lines(profile, text, text, text, float8)
IS 'part of the store: a function''s lines, and the lines that call it';
