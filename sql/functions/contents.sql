-- What a profile holds

CREATE OR REPLACE FUNCTION profile_stacks(p profile, metric text = NULL)
RETURNS SETOF profile_stack_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 8000 ROWS 100;
COMMENT ON FUNCTION profile_stacks(profile, text)
IS 'each stack of names and its weight';

CREATE OR REPLACE FUNCTION profile_frames(p profile)
RETURNS SETOF profile_frame_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20000 ROWS 400;
COMMENT ON FUNCTION profile_frames(profile) IS 'each frame';

CREATE OR REPLACE FUNCTION profile_samples(p profile, metric text = NULL)
RETURNS SETOF profile_sample_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20000 ROWS 500;
COMMENT ON FUNCTION profile_samples(profile, text) IS 'each sample, by time';

CREATE OR REPLACE FUNCTION profile_threads(p profile)
RETURNS SETOF profile_thread_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 4000 ROWS 4;
COMMENT ON FUNCTION profile_threads(profile) IS 'each thread that has samples';

CREATE OR REPLACE FUNCTION profile_metrics(p profile)
RETURNS SETOF profile_metric_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300 ROWS 2
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_metrics(profile) IS 'each metric and its total';

CREATE OR REPLACE FUNCTION profile_info(p profile)
RETURNS profile_info_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_info(profile) IS 'source format, time and counts';

CREATE OR REPLACE FUNCTION profile_store_extent(
    p profile, OUT duration interval, OUT profiles bigint)
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_store_extent(profile)
IS 'part of the store: two columns of profile_info, without adding up a large merge';

CREATE OR REPLACE FUNCTION profile_total(p profile, metric text = NULL)
RETURNS bigint AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 200
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_total(profile, text) IS 'a metric''s total';

CREATE OR REPLACE FUNCTION profile_meta(p profile)
RETURNS jsonb AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 800;
COMMENT ON FUNCTION profile_meta(profile) IS 'the rest of the source document';
