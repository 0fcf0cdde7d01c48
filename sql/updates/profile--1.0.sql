\echo Use "CREATE EXTENSION profile" to load this file. \quit

-- A COST of 1 is about 20 ns.  The costs here are those of a profile of a few
-- seconds; they are what makes the planner go parallel.  A function with an
-- option that may be NULL cannot be STRICT, and checks for a NULL profile itself.


-- The type

CREATE TYPE profile;

CREATE FUNCTION profile_input(cstring)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_input(cstring) IS 'I/O';

CREATE FUNCTION profile_output(profile)
RETURNS cstring AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15000;
COMMENT ON FUNCTION profile_output(profile) IS 'I/O';

CREATE FUNCTION profile_recv(internal)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_recv(internal) IS 'I/O';

CREATE FUNCTION profile_send(profile)
RETURNS bytea AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION profile_send(profile) IS 'I/O';

-- The sections are compressed already, and the header is read as a slice.
CREATE TYPE profile (
    INPUT = profile_input, OUTPUT = profile_output,
    RECEIVE = profile_recv, SEND = profile_send,
    INTERNALLENGTH = VARIABLE, STORAGE = external
);
COMMENT ON TYPE profile IS 'a sampling profile: weighted stacks of frames';


-- In and out

CREATE FUNCTION profile_in(data json)
RETURNS profile AS 'MODULE_PATHNAME', 'profile_in_text'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_in(json) IS 'read Sentry''s sample format';

CREATE FUNCTION profile_in(data jsonb)
RETURNS profile AS 'MODULE_PATHNAME', 'profile_in_jsonb'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_in(jsonb) IS 'read Sentry''s sample format';

CREATE FUNCTION profile_in(data text)
RETURNS profile AS 'MODULE_PATHNAME', 'profile_in_text'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_in(text) IS 'read Sentry''s sample format';

CREATE FUNCTION profile_parse(data bytea, format text = NULL)
RETURNS profile AS 'MODULE_PATHNAME', 'profile_parse_bytea'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_parse(bytea, text)
IS 'read any supported format, detected by content';

CREATE FUNCTION profile_parse(data text, format text = NULL)
RETURNS profile AS 'MODULE_PATHNAME', 'profile_parse_text'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_parse(text, text)
IS 'read any supported format, detected by content';

CREATE FUNCTION profile_to_json(p profile)
RETURNS json AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15000;
COMMENT ON FUNCTION profile_to_json(profile)
IS 'write Sentry''s sample format';

CREATE FUNCTION profile_to_jsonb(p profile)
RETURNS jsonb AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100000;
COMMENT ON FUNCTION profile_to_jsonb(profile)
IS 'write Sentry''s sample format';

CREATE FUNCTION profile_to_folded(p profile, metric text = NULL)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_to_folded(profile, text)
IS 'write folded stacks, sorted';

CREATE FUNCTION profile_to_pprof(p profile)
RETURNS bytea AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50000;
COMMENT ON FUNCTION profile_to_pprof(profile) IS 'write gzipped pprof';

CREATE FUNCTION profile_to_speedscope(p profile, metric text = NULL)
RETURNS json AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 15000;
COMMENT ON FUNCTION profile_to_speedscope(profile, text)
IS 'write speedscope''s format';

CREATE CAST (json AS profile) WITH FUNCTION profile_in(json) AS ASSIGNMENT;
CREATE CAST (jsonb AS profile) WITH FUNCTION profile_in(jsonb) AS ASSIGNMENT;
CREATE CAST (profile AS json) WITH FUNCTION profile_to_json AS ASSIGNMENT;
CREATE CAST (profile AS jsonb) WITH FUNCTION profile_to_jsonb AS ASSIGNMENT;


-- Equality

CREATE FUNCTION profile_eq(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_eq(profile, profile)
IS 'implementation of = operator';

CREATE FUNCTION profile_ne(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_ne(profile, profile)
IS 'implementation of <> operator';

CREATE FUNCTION profile_hash(profile)
RETURNS int AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_hash(profile) IS 'hash';

CREATE FUNCTION profile_hash_extended(profile, bigint)
RETURNS bigint AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_hash_extended(profile, bigint) IS 'hash';

CREATE OPERATOR = (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES
);
COMMENT ON OPERATOR = (profile, profile) IS 'same content';

CREATE OPERATOR <> (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (profile, profile) IS 'different content';

CREATE OPERATOR CLASS profile_ops DEFAULT FOR TYPE profile USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 profile_hash(profile),
    FUNCTION 2 profile_hash_extended(profile, bigint);


-- Transforms

CREATE FUNCTION profile_subsample(
    p profile, grain float8, metric text = NULL, keep_scale boolean = false)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 15000;
COMMENT ON FUNCTION profile_subsample(profile, float8, text, boolean)
IS 'keep one sample in grain';

CREATE FUNCTION profile_filter(
    p profile, thread text = NULL, during tstzrange = NULL,
    offsets int8range = NULL, trace_id text = NULL, labels jsonb = NULL,
    focus text = NULL, ignore text = NULL, hide text = NULL,
    in_app boolean = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 15000;
COMMENT ON FUNCTION profile_filter(profile, text, tstzrange, int8range, text,
    jsonb, text, text, text, boolean)
IS 'keep the samples, stacks and frames that match';

CREATE FUNCTION profile_rename(p profile, pattern text, replacement text)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20000;
COMMENT ON FUNCTION profile_rename(profile, text, text)
IS 'replace every match of a regular expression in names';

CREATE FUNCTION profile_tag_root(p profile, key text)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15000;
COMMENT ON FUNCTION profile_tag_root(profile, text)
IS 'put the thread or a label''s value at the root of each stack';

CREATE FUNCTION profile_add(a profile, b profile)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_add(profile, profile) IS 'merge two profiles';


-- Flame graphs

CREATE TYPE flamegraph_row AS (
    id int, parent_id int, depth int, name text, file text, line int,
    module text, in_app boolean, start bigint, total bigint, self bigint,
    share float8
);
COMMENT ON TYPE flamegraph_row IS 'a box of a flame graph';

CREATE TYPE flamegraph_diff_row AS (
    id int, parent_id int, depth int, name text, file text, line int,
    module text, in_app boolean, start bigint, total_a bigint, total_b bigint,
    self_a bigint, self_b bigint, delta float8, self_delta float8,
    share_a float8, share_b float8, share_delta float8, status text
);
COMMENT ON TYPE flamegraph_diff_row
IS 'a box of a flame graph, before and after';

CREATE FUNCTION flamegraph(
    p profile, layout text = 'left_heavy', metric text = NULL,
    group_by text = 'function', inverted boolean = false, min_share float8 = 0,
    max_rows int = NULL)
RETURNS SETOF flamegraph_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000 ROWS 1000;
COMMENT ON FUNCTION flamegraph(profile, text, text, text, boolean, float8, int)
IS 'the boxes of a flame graph, depth-first';

CREATE FUNCTION flamegraph_diff(
    a profile, b profile, metric text = NULL, group_by text = 'function',
    scale_by text = 'none', inverted boolean = false, min_share float8 = 0,
    max_rows int = NULL)
RETURNS SETOF flamegraph_diff_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20000 ROWS 2000;
COMMENT ON FUNCTION flamegraph_diff(profile, profile, text, text, text,
    boolean, float8, int)
IS 'the boxes of a flame graph of a, before, and b, after';


-- Pictures and dashboards

CREATE FUNCTION flamegraph_svg(
    p profile, title text = NULL, layout text = 'left_heavy',
    metric text = NULL, group_by text = 'function', inverted boolean = false,
    width int = NULL)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 50000;
COMMENT ON FUNCTION flamegraph_svg(profile, text, text, text, text, boolean,
    int)
IS 'draw an interactive flame graph';

CREATE FUNCTION flamegraph_diff_svg(
    a profile, b profile, title text = NULL, metric text = NULL,
    group_by text = 'function', scale_by text = 'none',
    inverted boolean = false, width int = NULL)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100000;
COMMENT ON FUNCTION flamegraph_diff_svg(profile, profile, text, text, text,
    text, boolean, int)
IS 'draw an interactive flame graph of a, before, and b, after';

CREATE TYPE flamegraph_grafana_row AS (
    level int, value bigint, self bigint, label text
);
COMMENT ON TYPE flamegraph_grafana_row
IS 'a row for Grafana''s flame graph panel';

CREATE TYPE flamegraph_diff_grafana_row AS (
    level int, value bigint, self bigint, label text, "valueRight" bigint,
    "selfRight" bigint
);
COMMENT ON TYPE flamegraph_diff_grafana_row
IS 'a row of a diff for Grafana''s flame graph panel';

CREATE FUNCTION flamegraph_grafana(
    p profile, metric text = NULL, group_by text = 'function',
    max_rows int = NULL)
RETURNS SETOF flamegraph_grafana_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000 ROWS 1000;
COMMENT ON FUNCTION flamegraph_grafana(profile, text, text, int)
IS 'a flame graph for Grafana''s panel';

CREATE FUNCTION flamegraph_diff_grafana(
    a profile, b profile, metric text = NULL, group_by text = 'function',
    max_rows int = NULL)
RETURNS SETOF flamegraph_diff_grafana_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20000 ROWS 2000;
COMMENT ON FUNCTION flamegraph_diff_grafana(profile, profile, text, text, int)
IS 'a diff for Grafana''s panel';


-- Sums by function

CREATE TYPE profile_top_row AS (
    name text, file text, line int, module text, in_app boolean, self bigint,
    total bigint, self_share float8, total_share float8
);
COMMENT ON TYPE profile_top_row IS 'a function''s weight';

CREATE TYPE profile_top_diff_row AS (
    name text, file text, line int, module text, in_app boolean,
    total_a bigint, total_b bigint, self_a bigint, self_b bigint, delta float8,
    self_delta float8, share_a float8, share_b float8, share_delta float8,
    status text
);
COMMENT ON TYPE profile_top_diff_row
IS 'a function''s weight, before and after';

CREATE TYPE profile_call_row AS (
    caller text, caller_file text, callee text, callee_file text, total bigint
);
COMMENT ON TYPE profile_call_row
IS 'the weight of the calls from one function to another';

CREATE TYPE profile_function_row AS (
    self bigint, total bigint, self_share float8, total_share float8
);
COMMENT ON TYPE profile_function_row IS 'the weight of one name';

CREATE FUNCTION profile_top(
    p profile, metric text = NULL, group_by text = 'function')
RETURNS SETOF profile_top_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 8000 ROWS 300;
COMMENT ON FUNCTION profile_top(profile, text, text)
IS 'functions by their own weight';

CREATE FUNCTION profile_top_diff(
    a profile, b profile, metric text = NULL, group_by text = 'function',
    scale_by text = 'none')
RETURNS SETOF profile_top_diff_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 16000 ROWS 400;
COMMENT ON FUNCTION profile_top_diff(profile, profile, text, text, text)
IS 'functions by the change in their own weight';

CREATE FUNCTION profile_calls(
    p profile, metric text = NULL, group_by text = 'function')
RETURNS SETOF profile_call_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 8000 ROWS 400;
COMMENT ON FUNCTION profile_calls(profile, text, text)
IS 'callers and callees, by weight';

CREATE FUNCTION profile_function(
    p profile, name text, metric text = NULL, file text = NULL)
RETURNS profile_function_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 3000;
COMMENT ON FUNCTION profile_function(profile, text, text, text)
IS 'the weight of one function, for a time series';


-- What a profile holds

CREATE TYPE profile_stack_row AS (
    stack text[], weight bigint
);
COMMENT ON TYPE profile_stack_row IS 'a stack, root first, and its weight';

CREATE TYPE profile_frame_row AS (
    name text, file text, line int, module text, in_app boolean,
    attributes jsonb
);
COMMENT ON TYPE profile_frame_row IS 'a frame';

CREATE TYPE profile_sample_row AS (
    thread_id text, thread_name text, offset_ns bigint, sampled_at timestamptz,
    stack text[], weight bigint, trace_id text, labels jsonb
);
COMMENT ON TYPE profile_sample_row IS 'a sample';

CREATE TYPE profile_thread_row AS (
    thread_id text, thread_name text, samples bigint
);
COMMENT ON TYPE profile_thread_row IS 'a thread';

CREATE TYPE profile_metric_row AS (
    name text, unit text, total bigint, is_default boolean
);
COMMENT ON TYPE profile_metric_row IS 'a metric';

CREATE TYPE profile_info_row AS (
    format text, started_at timestamptz, duration interval, profiles bigint,
    stacks int, frames int, threads int, has_timeline boolean
);
COMMENT ON TYPE profile_info_row IS 'a profile''s header';

CREATE FUNCTION profile_stacks(p profile, metric text = NULL)
RETURNS SETOF profile_stack_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 8000 ROWS 100;
COMMENT ON FUNCTION profile_stacks(profile, text)
IS 'each stack of names and its weight';

CREATE FUNCTION profile_frames(p profile)
RETURNS SETOF profile_frame_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20000 ROWS 400;
COMMENT ON FUNCTION profile_frames(profile) IS 'each frame';

CREATE FUNCTION profile_samples(p profile, metric text = NULL)
RETURNS SETOF profile_sample_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20000 ROWS 500;
COMMENT ON FUNCTION profile_samples(profile, text) IS 'each sample, by time';

CREATE FUNCTION profile_threads(p profile)
RETURNS SETOF profile_thread_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 4000 ROWS 4;
COMMENT ON FUNCTION profile_threads(profile) IS 'each thread that has samples';

CREATE FUNCTION profile_metrics(p profile)
RETURNS SETOF profile_metric_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300 ROWS 2;
COMMENT ON FUNCTION profile_metrics(profile) IS 'each metric and its total';

CREATE FUNCTION profile_info(p profile)
RETURNS profile_info_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION profile_info(profile) IS 'source format, time and counts';

CREATE FUNCTION profile_total(p profile, metric text = NULL)
RETURNS bigint AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_total(profile, text) IS 'a metric''s total';

CREATE FUNCTION profile_meta(p profile)
RETURNS jsonb AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 800;
COMMENT ON FUNCTION profile_meta(profile) IS 'the rest of the source document';


-- Traces and search

CREATE TYPE profile_trace_row AS (
    trace_id text, thread_id text, stack text[], samples bigint, event text,
    offset_ns bigint, duration_ns bigint
);
COMMENT ON TYPE profile_trace_row IS 'a trace id on one thread and stack';

CREATE FUNCTION profile_traces(p profile)
RETURNS SETOF profile_trace_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8000 ROWS 50;
COMMENT ON FUNCTION profile_traces(profile) IS 'the stacks of each trace id';

CREATE FUNCTION profile_trace_ids(p profile)
RETURNS text[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_trace_ids(profile)
IS 'the distinct trace ids, for a GIN index';

CREATE FUNCTION profile_has_name(profile, text)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1500;
COMMENT ON FUNCTION profile_has_name(profile, text)
IS 'implementation of @> operator';

CREATE OPERATOR @> (
    LEFTARG = profile, RIGHTARG = text, FUNCTION = profile_has_name,
    RESTRICT = matchingsel, JOIN = matchingjoinsel
);
COMMENT ON OPERATOR @> (profile, text) IS 'has a frame of this name';

CREATE FUNCTION profile_gin_extract_value(profile, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1500;
COMMENT ON FUNCTION profile_gin_extract_value(profile, internal)
IS 'GIN support';

-- GIN wants the query declared as the indexed type, though it is text.
CREATE FUNCTION profile_gin_extract_query(
    profile, internal, smallint, internal, internal, internal, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_gin_extract_query(profile, internal, smallint,
    internal, internal, internal, internal)
IS 'GIN support';

CREATE FUNCTION profile_gin_consistent(
    internal, smallint, profile, int, internal, internal, internal, internal)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_gin_consistent(internal, smallint, profile, int,
    internal, internal, internal, internal)
IS 'GIN support';

CREATE OPERATOR CLASS profile_name_ops DEFAULT FOR TYPE profile USING gin AS
    OPERATOR 1 @> (profile, text),
    FUNCTION 1 btint4cmp(int, int),
    FUNCTION 2 profile_gin_extract_value,
    FUNCTION 3 profile_gin_extract_query,
    FUNCTION 4 profile_gin_consistent,
    STORAGE int;


-- Aggregates that sum by stack

CREATE FUNCTION profile_merge_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_merge_combine(internal, internal)
IS 'aggregate combine function';

CREATE FUNCTION profile_merge_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_merge_serialize(internal)
IS 'aggregate serial function';

CREATE FUNCTION profile_merge_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_merge_deserialize(bytea, internal)
IS 'aggregate deserial function';

CREATE FUNCTION profile_merge_step(internal, profile)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000;
COMMENT ON FUNCTION profile_merge_step(internal, profile)
IS 'aggregate transition function';

CREATE FUNCTION profile_merge_step(internal, profile, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000;
COMMENT ON FUNCTION profile_merge_step(internal, profile, text)
IS 'aggregate transition function';

CREATE FUNCTION profile_merge_grain_step(internal, profile, float8)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000;
COMMENT ON FUNCTION profile_merge_grain_step(internal, profile, float8)
IS 'aggregate transition function';

CREATE FUNCTION profile_agg_step(internal, text[])
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 30;
COMMENT ON FUNCTION profile_agg_step(internal, text[])
IS 'aggregate transition function';

CREATE FUNCTION profile_agg_step(internal, text[], bigint)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 30;
COMMENT ON FUNCTION profile_agg_step(internal, text[], bigint)
IS 'aggregate transition function';

CREATE FUNCTION flamegraph_diff_step(internal, profile, boolean)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000;
COMMENT ON FUNCTION flamegraph_diff_step(internal, profile, boolean)
IS 'aggregate transition function';

CREATE FUNCTION flamegraph_diff_step(internal, profile, boolean, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000;
COMMENT ON FUNCTION flamegraph_diff_step(internal, profile, boolean, text)
IS 'aggregate transition function';

CREATE FUNCTION flamegraph_diff_step(internal, profile, boolean, text, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2000;
COMMENT ON FUNCTION flamegraph_diff_step(internal, profile, boolean, text,
    text)
IS 'aggregate transition function';

CREATE FUNCTION profile_merge_final(internal)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_merge_final(internal)
IS 'aggregate final function';

CREATE FUNCTION profile_merge_grain_final(internal)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_merge_grain_final(internal)
IS 'aggregate final function';

CREATE FUNCTION profile_agg_final(internal)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_agg_final(internal) IS 'aggregate final function';

CREATE FUNCTION flamegraph_agg_final(internal)
RETURNS flamegraph_row[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION flamegraph_agg_final(internal)
IS 'aggregate final function';

CREATE FUNCTION flamegraph_diff_agg_final(internal)
RETURNS flamegraph_diff_row[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION flamegraph_diff_agg_final(internal)
IS 'aggregate final function';

CREATE AGGREGATE profile_merge(p profile) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_merge_step, FINALFUNC = profile_merge_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE profile_merge(profile) IS 'sum weights by stack';

CREATE AGGREGATE profile_merge(p profile, grain float8) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_merge_grain_step, FINALFUNC = profile_merge_grain_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE profile_merge(profile, float8)
IS 'sum weights by stack, and keep one sample in grain';

CREATE AGGREGATE profile_agg(stack text[]) (
    STYPE = internal, SSPACE = 20000, PARALLEL = SAFE,
    SFUNC = profile_agg_step, FINALFUNC = profile_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE profile_agg(text[])
IS 'make a profile of stacks, root first';

CREATE AGGREGATE profile_agg(stack text[], weight bigint) (
    STYPE = internal, SSPACE = 20000, PARALLEL = SAFE,
    SFUNC = profile_agg_step, FINALFUNC = profile_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE profile_agg(text[], bigint)
IS 'make a profile of weighted stacks, root first';

CREATE AGGREGATE flamegraph_agg(p profile) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_merge_step, FINALFUNC = flamegraph_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE flamegraph_agg(profile) IS 'the flame graph of the merge';

CREATE AGGREGATE flamegraph_agg(p profile, metric text) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_merge_step, FINALFUNC = flamegraph_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE flamegraph_agg(profile, text)
IS 'the flame graph of the merge';

CREATE AGGREGATE flamegraph_diff_agg(p profile, is_after boolean) (
    STYPE = internal, SSPACE = 400000, PARALLEL = SAFE,
    SFUNC = flamegraph_diff_step, FINALFUNC = flamegraph_diff_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE flamegraph_diff_agg(profile, boolean)
IS 'the diff of the two sides'' merges';

CREATE AGGREGATE flamegraph_diff_agg(p profile, is_after boolean, metric text) (
    STYPE = internal, SSPACE = 400000, PARALLEL = SAFE,
    SFUNC = flamegraph_diff_step, FINALFUNC = flamegraph_diff_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE flamegraph_diff_agg(profile, boolean, text)
IS 'the diff of the two sides'' merges';

CREATE AGGREGATE flamegraph_diff_agg(
    p profile, is_after boolean, metric text, scale_by text) (
    STYPE = internal, SSPACE = 400000, PARALLEL = SAFE,
    SFUNC = flamegraph_diff_step, FINALFUNC = flamegraph_diff_agg_final,
    COMBINEFUNC = profile_merge_combine,
    SERIALFUNC = profile_merge_serialize,
    DESERIALFUNC = profile_merge_deserialize
);
COMMENT ON AGGREGATE flamegraph_diff_agg(profile, boolean, text, text)
IS 'the diff of the two sides'' merges';


-- Concatenation

CREATE FUNCTION profile_concat_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION profile_concat_combine(internal, internal)
IS 'aggregate combine function';

CREATE FUNCTION profile_concat_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION profile_concat_serialize(internal)
IS 'aggregate serial function';

CREATE FUNCTION profile_concat_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_concat_deserialize(bytea, internal)
IS 'aggregate deserial function';

CREATE FUNCTION profile_concat_step(internal, profile)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 400;
COMMENT ON FUNCTION profile_concat_step(internal, profile)
IS 'aggregate transition function';

CREATE FUNCTION profile_concat_final(internal)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_concat_final(internal)
IS 'aggregate final function';

CREATE AGGREGATE profile_concat(p profile) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_concat_step, FINALFUNC = profile_concat_final,
    COMBINEFUNC = profile_concat_combine,
    SERIALFUNC = profile_concat_serialize,
    DESERIALFUNC = profile_concat_deserialize
);
COMMENT ON AGGREGATE profile_concat(profile)
IS 'join profiles, keeping every sample';


-- Regressions

CREATE TYPE profile_change AS (
    name text, file text, module text, share_a float8, share_b float8,
    share_delta float8, ci_low float8, ci_high float8, p_value float8,
    q_value float8, verdict text
);
COMMENT ON TYPE profile_change
IS 'a test of the change in a function''s self share';

CREATE FUNCTION profile_regressions_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_regressions_combine(internal, internal)
IS 'aggregate combine function';

CREATE FUNCTION profile_regressions_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_regressions_serialize(internal)
IS 'aggregate serial function';

CREATE FUNCTION profile_regressions_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_regressions_deserialize(bytea, internal)
IS 'aggregate deserial function';

CREATE FUNCTION profile_regressions_step(internal, profile, boolean)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_regressions_step(internal, profile, boolean)
IS 'aggregate transition function';

CREATE FUNCTION profile_regressions_step(internal, profile, boolean, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_regressions_step(internal, profile, boolean, text)
IS 'aggregate transition function';

CREATE FUNCTION profile_regressions_final(internal)
RETURNS profile_change[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_regressions_final(internal)
IS 'aggregate final function';

CREATE AGGREGATE profile_regressions(p profile, is_after boolean) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_regressions_step, FINALFUNC = profile_regressions_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_regressions(profile, boolean)
IS 'the functions whose share changed, with the certainty of each';

CREATE AGGREGATE profile_regressions(p profile, is_after boolean, metric text) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_regressions_step, FINALFUNC = profile_regressions_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_regressions(profile, boolean, text)
IS 'the functions whose share changed, with the certainty of each';
