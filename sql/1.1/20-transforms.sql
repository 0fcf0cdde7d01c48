

-- Transforms

CREATE FUNCTION profile_subtract(
    later profile, earlier profile, metrics text[] = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 6000;
COMMENT ON FUNCTION profile_subtract(profile, profile, text[])
IS 'what counters gained between two snapshots, by stack';

CREATE FUNCTION profile_callees(p profile, name text, file text = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 4000;
COMMENT ON FUNCTION profile_callees(profile, text, text)
IS 'the stacks with a function, from its outermost call on';

CREATE FUNCTION profile_callers(p profile, name text, file text = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 4000;
COMMENT ON FUNCTION profile_callers(profile, text, text)
IS 'the stacks with a function, up to its outermost call';

CREATE FUNCTION profile_rename(
    p profile, pattern text, replacement text, field text)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 4000;
COMMENT ON FUNCTION profile_rename(profile, text, text, text)
IS 'replace every match of a regular expression in names, files or modules';

CREATE FUNCTION profile_mark_app(p profile, pattern text = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 4000;
COMMENT ON FUNCTION profile_mark_app(profile, text)
IS 'say which frames are the application''s';
