-- The sums by function that a store keeps

CREATE OR REPLACE FUNCTION profile_store_functions(p profile)
RETURNS profile_function_sums AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20000;
COMMENT ON FUNCTION profile_store_functions(profile)
IS 'part of the store: the function sums of a profile';

CREATE OR REPLACE FUNCTION profile_store_tally_step(
    internal, profile_function_sums, profile, text[], text[])
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 500;
COMMENT ON FUNCTION
    profile_store_tally_step(internal, profile_function_sums, profile, text[], text[])
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_store_tally_final(internal)
RETURNS profile_function_sums AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_store_tally_final(internal)
IS 'aggregate final function';

-- It takes a row's sums, or its profile if it has none.  A list that is not null has the only
-- functions or metrics that are wanted.
CREATE OR REPLACE AGGREGATE profile_store_tally(
    sums profile_function_sums, p profile, names text[], metrics text[]
) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_store_tally_step, FINALFUNC = profile_store_tally_final
);
COMMENT ON AGGREGATE profile_store_tally(profile_function_sums, profile, text[], text[])
IS 'part of the store: add function sums and profiles';

CREATE OR REPLACE FUNCTION profile_store_tally_to_list_step(
    internal, profile_function_sums, profile, text[], text[], boolean)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_store_tally_to_list_step(
    internal, profile_function_sums, profile, text[], text[], boolean)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_store_tally_to_list_final(internal)
RETURNS profile_function_sums AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_store_tally_to_list_final(internal) IS 'aggregate final function';

-- From a subquery in FROM, its result reaches profile_store_weights() without being encoded.
-- Nothing else may read it, since the planner narrows it to what the query wants of that function.
-- With only_default, the metrics that are not their own default may be incomplete.
CREATE OR REPLACE AGGREGATE profile_store_tally_to_list(
    sums profile_function_sums, p profile, names text[], metrics text[], only_default boolean
) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE, SFUNC = profile_store_tally_to_list_step,
    FINALFUNC = profile_store_tally_to_list_final, FINALFUNC_MODIFY = READ_WRITE
);
COMMENT ON AGGREGATE
    profile_store_tally_to_list(profile_function_sums, profile, text[], text[], boolean)
IS 'part of the store: profile_store_tally, for profile_store_weights alone';

CREATE OR REPLACE FUNCTION profile_store_weights_support(internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_store_weights_support(internal)
IS 'planner support: pass conditions on name, metric and is_default to profile_store_tally_to_list';

-- The weights of the listed metrics are divided by the number of their profiles.
CREATE OR REPLACE FUNCTION profile_store_weights(sums profile_function_sums, snapshots text[])
RETURNS SETOF profile_store_weight_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500 ROWS 300
SUPPORT profile_store_weights_support;
COMMENT ON FUNCTION profile_store_weights(profile_function_sums, text[])
IS 'part of the store: list function sums';

CREATE OR REPLACE FUNCTION profile_store_function(
    sums profile_function_sums, name text, metric text, file text)
RETURNS profile_function_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_store_function(profile_function_sums, text, text, text)
IS 'part of the store: as profile_function, or null if the sums cannot tell';

-- The sums must have one metric, and b may be null.  There are no rows if only a merge can give
-- the answer.  With is_stable, functions are shown as group_by 'stable' shows them after
-- profile_mark_app.
CREATE OR REPLACE FUNCTION profile_store_top(
    a profile_function_sums, b profile_function_sums, is_stable boolean)
RETURNS SETOF profile_store_top_row
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 8000 ROWS 300;
COMMENT ON FUNCTION profile_store_top(profile_function_sums, profile_function_sums, boolean)
IS 'part of the store: as profile_top or profile_top_diff, from function sums';

CREATE OR REPLACE FUNCTION profile_store_stable_name(name text, file text)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_store_stable_name(text, text)
IS 'part of the store: a function''s name as group_by ''stable'' has it';

CREATE OR REPLACE FUNCTION profile_store_is_app(name text, file text, module text)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_store_is_app(text, text, text)
IS 'part of the store: how profile_mark_app would mark a frame';
