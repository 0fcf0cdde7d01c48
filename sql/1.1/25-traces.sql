

-- Traces

CREATE FUNCTION profile_has_trace_id(p profile, trace_id text)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION profile_has_trace_id(profile, text)
IS 'whether a trace id is one of profile_trace_ids(), but faster';
