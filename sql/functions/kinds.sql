-- What a profile measures

CREATE OR REPLACE FUNCTION profile_kind(p profile)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_kind(profile)
IS 'cpu, wall, heap, mutex, block or goroutines, as the default metric suggests';

CREATE OR REPLACE FUNCTION profile_is_snapshot(kind text, metric text)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN metric ~ '^(inuse_|live_|goroutines?$)' OR kind ~ '^(inuse_|goroutines?$)';
COMMENT ON FUNCTION profile_is_snapshot(text, text)
IS 'whether a metric is averaged over profiles, not summed';
