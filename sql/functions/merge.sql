-- Aggregates that sum by stack

CREATE OR REPLACE FUNCTION profile_merge_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_merge_combine(internal, internal)
IS 'aggregate combine function';

CREATE OR REPLACE FUNCTION profile_merge_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_merge_serialize(internal)
IS 'aggregate serial function';

CREATE OR REPLACE FUNCTION profile_merge_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_merge_deserialize(bytea, internal)
IS 'aggregate deserial function';

CREATE OR REPLACE FUNCTION profile_merge_step(internal, profile)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_merge_step(internal, profile)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_merge_step(internal, profile, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_merge_step(internal, profile, text)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_merge_grain_step(internal, profile, float8)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_merge_grain_step(internal, profile, float8)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_agg_step(internal, text[])
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 30;
COMMENT ON FUNCTION profile_agg_step(internal, text[])
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_agg_step(internal, text[], bigint)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 30;
COMMENT ON FUNCTION profile_agg_step(internal, text[], bigint)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION flamegraph_diff_step(internal, profile, boolean)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION flamegraph_diff_step(internal, profile, boolean)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION flamegraph_diff_step(internal, profile, boolean, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION flamegraph_diff_step(internal, profile, boolean, text)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION flamegraph_diff_step(internal, profile, boolean, text, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION flamegraph_diff_step(internal, profile, boolean, text,
    text)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_merge_final(internal)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_merge_final(internal)
IS 'aggregate final function';

CREATE OR REPLACE FUNCTION profile_merge_grain_final(internal)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_merge_grain_final(internal)
IS 'aggregate final function';

CREATE OR REPLACE FUNCTION profile_agg_final(internal)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_agg_final(internal) IS 'aggregate final function';

CREATE OR REPLACE FUNCTION flamegraph_agg_final(internal)
RETURNS flamegraph_row[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION flamegraph_agg_final(internal)
IS 'aggregate final function';

CREATE OR REPLACE FUNCTION flamegraph_diff_agg_final(internal)
RETURNS flamegraph_diff_row[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION flamegraph_diff_agg_final(internal)
IS 'aggregate final function';

CREATE OR REPLACE AGGREGATE profile_merge(p profile) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_merge_step, FINALFUNC = profile_merge_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE profile_merge(profile) IS 'sum weights by stack';

CREATE OR REPLACE AGGREGATE profile_merge(p profile, grain float8) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_merge_grain_step, FINALFUNC = profile_merge_grain_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE profile_merge(profile, float8)
IS 'sum weights by stack, and keep one sample in grain';

-- The planner puts this in the place of profile_merge; see src/pg/types/parallel_top.c.

CREATE OR REPLACE FUNCTION profile_merge_for_top_step(internal, profile, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_merge_for_top_step(internal, profile, text)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_merge_for_top_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_merge_for_top_serialize(internal)
IS 'aggregate serial function';

CREATE OR REPLACE FUNCTION profile_merge_for_top_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_merge_for_top_combine(internal, internal)
IS 'aggregate combine function';

CREATE OR REPLACE FUNCTION profile_merge_for_top_final(internal)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_merge_for_top_final(internal)
IS 'aggregate final function';

CREATE OR REPLACE AGGREGATE profile_merge_for_top(p profile, metric text) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_merge_for_top_step, FINALFUNC = profile_merge_for_top_final,
    COMBINEFUNC = profile_merge_for_top_combine,
    SERIALFUNC = profile_merge_for_top_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE profile_merge_for_top(profile, text)
IS 'planner support: a profile that has the top list of the merge, or null';

CREATE OR REPLACE AGGREGATE profile_agg(stack text[]) (
    STYPE = internal, SSPACE = 20000, PARALLEL = SAFE,
    SFUNC = profile_agg_step, FINALFUNC = profile_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE profile_agg(text[])
IS 'make a profile of stacks, root first';

CREATE OR REPLACE AGGREGATE profile_agg(stack text[], weight bigint) (
    STYPE = internal, SSPACE = 20000, PARALLEL = SAFE,
    SFUNC = profile_agg_step, FINALFUNC = profile_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE profile_agg(text[], bigint)
IS 'make a profile of weighted stacks, root first';

CREATE OR REPLACE AGGREGATE flamegraph_agg(p profile) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_merge_step, FINALFUNC = flamegraph_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE flamegraph_agg(profile) IS 'the flame graph of the merge';

CREATE OR REPLACE AGGREGATE flamegraph_agg(p profile, metric text) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_merge_step, FINALFUNC = flamegraph_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE flamegraph_agg(profile, text)
IS 'the flame graph of the merge';

CREATE OR REPLACE AGGREGATE flamegraph_diff_agg(p profile, is_after boolean) (
    STYPE = internal, SSPACE = 400000, PARALLEL = SAFE,
    SFUNC = flamegraph_diff_step, FINALFUNC = flamegraph_diff_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE flamegraph_diff_agg(profile, boolean)
IS 'the diff of the two sides'' merges';

CREATE OR REPLACE AGGREGATE flamegraph_diff_agg(p profile, is_after boolean, metric text) (
    STYPE = internal, SSPACE = 400000, PARALLEL = SAFE,
    SFUNC = flamegraph_diff_step, FINALFUNC = flamegraph_diff_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE flamegraph_diff_agg(profile, boolean, text)
IS 'the diff of the two sides'' merges';

CREATE OR REPLACE AGGREGATE flamegraph_diff_agg(
    p profile, is_after boolean, metric text, scale_by text) (
    STYPE = internal, SSPACE = 400000, PARALLEL = SAFE,
    SFUNC = flamegraph_diff_step, FINALFUNC = flamegraph_diff_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE flamegraph_diff_agg(profile, boolean, text, text)
IS 'the diff of the two sides'' merges';

CREATE OR REPLACE FUNCTION profile_any_value_step(profile, profile)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1;
COMMENT ON FUNCTION profile_any_value_step(profile, profile)
IS 'aggregate transition function';

-- PostgreSQL has any_value() only from version 16.
CREATE OR REPLACE AGGREGATE profile_any_value(p profile) (
    STYPE = profile, PARALLEL = SAFE,
    SFUNC = profile_any_value_step, COMBINEFUNC = profile_any_value_step
);
COMMENT ON AGGREGATE profile_any_value(profile)
IS 'part of pgprofile: one of the profiles, without reading the others';
