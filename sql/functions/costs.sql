-- Planner support.  This file comes first, since the others name its function.
--
-- A COST is that of a plain value.  A function that is much faster on a thin value also
-- has SUPPORT profile_expand_support, which lowers the cost where its first argument is one.

CREATE OR REPLACE FUNCTION profile_expand_support(internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_expand_support(internal)
IS 'planner support: the cost of a call on an expanded thin value';
