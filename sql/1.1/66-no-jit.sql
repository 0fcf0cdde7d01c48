

-- Planning

CREATE FUNCTION profile_expand_support(internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_expand_support(internal)
IS 'planner support: run without JIT';

ALTER FUNCTION profile_expand(profile_thin, profile_symbols)
SUPPORT profile_expand_support;
