-- Tests for changes between two groups of rows

CREATE OR REPLACE FUNCTION profile_regressions_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_regressions_combine(internal, internal)
IS 'aggregate combine function';

CREATE OR REPLACE FUNCTION profile_regressions_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_regressions_serialize(internal)
IS 'aggregate serial function';

CREATE OR REPLACE FUNCTION profile_regressions_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_regressions_deserialize(bytea, internal)
IS 'aggregate deserial function';

CREATE OR REPLACE FUNCTION profile_regressions_step(internal, profile, boolean)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_regressions_step(internal, profile, boolean)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_regressions_step(internal, profile, boolean, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_regressions_step(internal, profile, boolean, text)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_regressions_final(internal)
RETURNS profile_change[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_regressions_final(internal)
IS 'aggregate final function';

CREATE OR REPLACE AGGREGATE profile_regressions(p profile, is_after boolean) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_regressions_step, FINALFUNC = profile_regressions_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_regressions(profile, boolean)
IS 'the functions whose share changed, with the certainty of each';

CREATE OR REPLACE AGGREGATE profile_regressions(p profile, is_after boolean, metric text) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_regressions_step, FINALFUNC = profile_regressions_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_regressions(profile, boolean, text)
IS 'the functions whose share changed, with the certainty of each';

CREATE OR REPLACE FUNCTION profile_changes_final(internal)
RETURNS profile_function_change[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100000;
COMMENT ON FUNCTION profile_changes_final(internal)
IS 'aggregate final function';

-- The state is of the same kind as that of profile_regressions.
CREATE OR REPLACE FUNCTION profile_changes_step(internal, profile, boolean)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean)
IS 'aggregate transition function';

CREATE OR REPLACE AGGREGATE profile_changes(p profile, is_after boolean) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_changes_step, FINALFUNC = profile_changes_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_changes(profile, boolean)
IS 'the functions that changed, and the few that explain the others';

CREATE OR REPLACE FUNCTION profile_changes_step(internal, profile, boolean, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean, text)
IS 'aggregate transition function';

CREATE OR REPLACE AGGREGATE profile_changes(p profile, is_after boolean, metric text) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_changes_step, FINALFUNC = profile_changes_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_changes(profile, boolean, text)
IS 'the functions that changed, and the few that explain the others';

CREATE OR REPLACE FUNCTION profile_changes_step(internal, profile, boolean, text, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean, text, text)
IS 'aggregate transition function';

CREATE OR REPLACE AGGREGATE profile_changes(
    p profile, is_after boolean, metric text, scale_by text
) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_changes_step, FINALFUNC = profile_changes_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_changes(profile, boolean, text, text)
IS 'the functions that changed, and the few that explain the others';

CREATE OR REPLACE FUNCTION profile_changes_step(internal, profile, boolean, text, text, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean, text, text, text)
IS 'aggregate transition function';

CREATE OR REPLACE AGGREGATE profile_changes(
    p profile, is_after boolean, metric text, scale_by text, group_by text
) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_changes_step, FINALFUNC = profile_changes_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_changes(profile, boolean, text, text, text)
IS 'the functions that changed, and the few that explain the others';

CREATE OR REPLACE FUNCTION profile_changes_step(
    internal, profile, boolean, text, text, text, text[])
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean, text, text, text, text[])
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_verdicts_final(internal)
RETURNS profile_function_verdict[] AS 'MODULE_PATHNAME', 'profile_changes_final'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100000;
COMMENT ON FUNCTION profile_verdicts_final(internal)
IS 'aggregate final function';

CREATE OR REPLACE AGGREGATE profile_changes(
    p profile, is_after boolean, metric text, scale_by text, group_by text, producer text[]
) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_changes_step, FINALFUNC = profile_verdicts_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_changes(profile, boolean, text, text, text, text[])
IS 'the functions that changed by more than hosts or processes differ';

CREATE OR REPLACE FUNCTION profile_changes_step(
    internal, profile, boolean, text, text, text, text[], boolean)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_changes_step(
    internal, profile, boolean, text, text, text, text[], boolean)
IS 'aggregate transition function';

CREATE OR REPLACE AGGREGATE profile_changes(
    p profile, is_after boolean, metric text, scale_by text, group_by text, producer text[],
    renamings boolean
) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_changes_step, FINALFUNC = profile_verdicts_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_changes(profile, boolean, text, text, text, text[], boolean)
IS 'the functions that changed by more than hosts or processes differ';

CREATE OR REPLACE FUNCTION profile_producer(p profile, tags jsonb)
RETURNS text[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 800
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_producer(profile, jsonb)
IS 'the host, instance and process that made a profile';
