

-- Changes between two groups

CREATE TYPE profile_function_change AS (
    name text, file text, module text, in_app boolean,
    self_a float8, self_b float8, total_a float8, total_b float8,
    delta float8, ci_low float8, ci_high float8, q_value float8,
    verdict text, is_cause boolean
);
COMMENT ON TYPE profile_function_change
IS 'a test of the change in a function''s self and total weight';

CREATE FUNCTION profile_changes_final(internal)
RETURNS profile_function_change[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100000;
COMMENT ON FUNCTION profile_changes_final(internal)
IS 'aggregate final function';

-- The state is of the same kind as that of profile_regressions.

CREATE FUNCTION profile_changes_step(internal, profile, boolean)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean)
IS 'aggregate transition function';

CREATE AGGREGATE profile_changes(p profile, is_after boolean) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_changes_step, FINALFUNC = profile_changes_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_changes(profile, boolean)
IS 'the functions that changed, and the few that explain the others';

CREATE FUNCTION profile_changes_step(internal, profile, boolean, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean, text)
IS 'aggregate transition function';

CREATE AGGREGATE profile_changes(p profile, is_after boolean, metric text) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_changes_step, FINALFUNC = profile_changes_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_changes(profile, boolean, text)
IS 'the functions that changed, and the few that explain the others';

CREATE FUNCTION profile_changes_step(internal, profile, boolean, text, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean, text, text)
IS 'aggregate transition function';

CREATE AGGREGATE profile_changes(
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

CREATE FUNCTION profile_changes_step(internal, profile, boolean, text, text, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean, text, text, text)
IS 'aggregate transition function';

CREATE AGGREGATE profile_changes(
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
