-- What a profile measures

CREATE OR REPLACE FUNCTION profile_by_kind(p profile, stated jsonb = NULL)
RETURNS SETOF profile_kind_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000 ROWS 2;
COMMENT ON FUNCTION profile_by_kind(profile, jsonb)
IS 'a row for each kind of thing that a profile measures, with times in nanoseconds';

CREATE OR REPLACE FUNCTION profile_kind(p profile)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_kind(profile)
IS 'what a profile mainly measures: cpu, wall, heap, mutex, block or goroutines';

CREATE OR REPLACE FUNCTION profile_counters(p profile, stated jsonb = NULL)
RETURNS text[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 200
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_counters(profile, jsonb)
IS 'the metrics that count from the start of the process, or null';

CREATE OR REPLACE FUNCTION profile_is_snapshot(kind text, metric text)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION profile_is_snapshot(text, text)
IS 'whether a metric is averaged over profiles, not summed';

CREATE OR REPLACE FUNCTION profile_store_factor(p profile, metric text)
RETURNS bigint AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 200
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_store_factor(profile, text)
IS 'part of the store: what converts a metric to its standard unit, or 0 if nothing does';

CREATE OR REPLACE FUNCTION profile_store_mean(p profile, kind text)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 6000;
COMMENT ON FUNCTION profile_store_mean(profile, text)
IS 'part of the store: a merge as one profile, with the mean of each snapshot metric';
