-- Trace ids, and search by name

CREATE OR REPLACE FUNCTION profile_traces(p profile)
RETURNS SETOF profile_trace_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8000 ROWS 50;
COMMENT ON FUNCTION profile_traces(profile) IS 'the stacks of each trace id';

CREATE OR REPLACE FUNCTION profile_trace_ids(p profile)
RETURNS text[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_trace_ids(profile)
IS 'the distinct trace ids, for a GIN index';

CREATE OR REPLACE FUNCTION profile_has_name(profile, text)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1500
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_has_name(profile, text)
IS 'implementation of @> operator';

CREATE OR REPLACE FUNCTION profile_gin_extract_value(profile, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1500;
COMMENT ON FUNCTION profile_gin_extract_value(profile, internal)
IS 'GIN support';

-- GIN wants the query declared as the indexed type, though it is text.
CREATE OR REPLACE FUNCTION profile_gin_extract_query(
    profile, internal, smallint, internal, internal, internal, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_gin_extract_query(profile, internal, smallint,
    internal, internal, internal, internal)
IS 'GIN support';

CREATE OR REPLACE FUNCTION profile_gin_consistent(
    internal, smallint, profile, int, internal, internal, internal, internal)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_gin_consistent(internal, smallint, profile, int,
    internal, internal, internal, internal)
IS 'GIN support';

CREATE OR REPLACE FUNCTION profile_has_trace_id(p profile, trace_id text)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_has_trace_id(profile, text)
IS 'whether a trace id is one of profile_trace_ids(), but faster';
