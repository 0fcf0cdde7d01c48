-- Transforms: a profile in, another out

CREATE OR REPLACE FUNCTION profile_subsample(
    p profile, grain float8, metric text = NULL, keep_scale boolean = false)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 15000;
COMMENT ON FUNCTION profile_subsample(profile, float8, text, boolean)
IS 'keep one sample in grain';

CREATE OR REPLACE FUNCTION profile_filter(
    p profile, thread text = NULL, during tstzrange = NULL,
    offsets int8range = NULL, trace_id text = NULL, labels jsonb = NULL,
    focus text = NULL, ignore text = NULL, hide text = NULL,
    in_app boolean = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 15000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_filter(profile, text, tstzrange, int8range, text,
    jsonb, text, text, text, boolean)
IS 'keep the samples, stacks and frames that match';

CREATE OR REPLACE FUNCTION profile_rename(p profile, pattern text, replacement text)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_rename(profile, text, text)
IS 'replace every match of a regular expression in names';

CREATE OR REPLACE FUNCTION profile_tag_root(p profile, key text)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15000;
COMMENT ON FUNCTION profile_tag_root(profile, text)
IS 'put the thread or a label''s value at the root of each stack';

CREATE OR REPLACE FUNCTION profile_add(a profile, b profile)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000
SUPPORT profile_parcel_support;
COMMENT ON FUNCTION profile_add(profile, profile) IS 'merge two profiles';

CREATE OR REPLACE FUNCTION profile_subtract(
    later profile, earlier profile, metrics text[] = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 6000;
COMMENT ON FUNCTION profile_subtract(profile, profile, text[])
IS 'what counters gained between two snapshots, by stack';

CREATE OR REPLACE FUNCTION profile_callees(p profile, name text, file text = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 4000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_callees(profile, text, text)
IS 'the stacks with a function, from its outermost call on';

CREATE OR REPLACE FUNCTION profile_callers(p profile, name text, file text = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 4000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_callers(profile, text, text)
IS 'the stacks with a function, up to its outermost call';

CREATE OR REPLACE FUNCTION profile_rename(
    p profile, pattern text, replacement text, field text)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 4000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_rename(profile, text, text, text)
IS 'replace every match of a regular expression in names, files or modules';

CREATE OR REPLACE FUNCTION profile_mark_app(p profile, pattern text = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 4000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_mark_app(profile, text)
IS 'say which frames are the application''s';

CREATE OR REPLACE FUNCTION profile_relabel(p profile, mapping jsonb)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_relabel(profile, jsonb)
IS 'replace labels, by name and value, with other labels';

-- The line is text, since a transform's results are cached by its text arguments.
CREATE OR REPLACE FUNCTION profile_store_single_out(p profile, line text, name text)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 4000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_store_single_out(profile, text, text)
IS 'part of the store: give a name to the anonymous functions of a line';
