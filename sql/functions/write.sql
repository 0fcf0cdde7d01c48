-- Writing files

CREATE OR REPLACE FUNCTION profile_to_json(p profile)
RETURNS json AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15000;
COMMENT ON FUNCTION profile_to_json(profile)
IS 'write Sentry''s sample format';

CREATE OR REPLACE FUNCTION profile_to_jsonb(p profile)
RETURNS jsonb AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100000;
COMMENT ON FUNCTION profile_to_jsonb(profile)
IS 'write Sentry''s sample format';

CREATE OR REPLACE FUNCTION profile_to_folded(p profile, metric text = NULL)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_to_folded(profile, text)
IS 'write folded stacks, sorted';

CREATE OR REPLACE FUNCTION profile_to_pprof(p profile)
RETURNS bytea AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50000;
COMMENT ON FUNCTION profile_to_pprof(profile) IS 'write gzipped pprof';

CREATE OR REPLACE FUNCTION profile_to_speedscope(p profile, metric text = NULL)
RETURNS json AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 15000;
COMMENT ON FUNCTION profile_to_speedscope(profile, text)
IS 'write speedscope''s format';
