-- The rows that list what a profile or a file holds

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

CREATE TYPE profile_trace_row AS (
    trace_id text, thread_id text, stack text[], samples bigint, event text,
    offset_ns bigint, duration_ns bigint
);
COMMENT ON TYPE profile_trace_row IS 'a trace id on one thread and stack';

CREATE TYPE profile_tagged_row AS (p profile, tags jsonb);
COMMENT ON TYPE profile_tagged_row
IS 'one profile of a file, and what the file says of its source';
