-- Planner support.  This file comes first, since the others name its function.
--
-- A COST is that of a plain value.  A function that is much faster on a thin value also
-- has SUPPORT profile_expand_support, which lowers the cost where its first argument is one.

CREATE OR REPLACE FUNCTION profile_expand_support(internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_expand_support(internal)
IS 'planner support: the cost of a call on an expanded thin value';

-- A function that reads the parts of a large merge has SUPPORT profile_parcel_support.
-- Where its argument is a scalar subquery, that hands the parts over as a parcel.

CREATE OR REPLACE FUNCTION profile_parcel_support(internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_parcel_support(internal)
IS 'planner support: a subquery passes its merge without encoding it';

CREATE OR REPLACE FUNCTION profile_top_support(internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_top_support(internal)
IS 'planner support: parallel workers make the top lists of their own rows';

-- It is STABLE so that postgres_fdw does not ask another server to call it.
CREATE OR REPLACE FUNCTION profile_parcel(profile)
RETURNS bytea AS 'MODULE_PATHNAME'
LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_parcel(profile)
IS 'planner support: the form in which a subquery passes its merge';
