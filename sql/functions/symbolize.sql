-- Naming frames from debug files

CREATE OR REPLACE FUNCTION profile_symbolize(p profile, file profile_debug_file)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 6000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_symbolize(profile, profile_debug_file)
IS 'the profile with the names that this debug file gives';

CREATE OR REPLACE FUNCTION profile_symbolize(p profile, files profile_debug_file[])
RETURNS profile AS 'MODULE_PATHNAME', 'profile_symbolize_with_array'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 6000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_symbolize(profile, profile_debug_file[])
IS 'the profile with the names that these debug files give';

CREATE OR REPLACE FUNCTION profile_source_map(
    map bytea, file text = NULL, release text = NULL, debug_id text = NULL)
RETURNS profile_debug_file AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 500000;
COMMENT ON FUNCTION profile_source_map(bytea, text, text, text)
IS 'the debug file of a JavaScript bundle, from its source map';

CREATE OR REPLACE FUNCTION profile_unnamed(p profile, metric text = NULL)
RETURNS SETOF profile_unnamed_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 6000 ROWS 5;
COMMENT ON FUNCTION profile_unnamed(profile, text)
IS 'the debug files that a profile needs, heaviest first';

CREATE OR REPLACE FUNCTION profile_debug_file_info(file profile_debug_file)
RETURNS profile_debug_file_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_debug_file_info(profile_debug_file)
IS 'a debug file''s kind, ids and counts';

CREATE OR REPLACE FUNCTION profile_store_symbolize_step(internal, profile, profile_debug_file)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION profile_store_symbolize_step(internal, profile, profile_debug_file)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_store_symbolize_final(internal)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 12000;
COMMENT ON FUNCTION profile_store_symbolize_final(internal)
IS 'aggregate final function';

CREATE OR REPLACE AGGREGATE profile_store_symbolize(p profile, file profile_debug_file) (
    STYPE = internal, PARALLEL = SAFE,
    SFUNC = profile_store_symbolize_step, FINALFUNC = profile_store_symbolize_final
);
COMMENT ON AGGREGATE profile_store_symbolize(profile, profile_debug_file)
IS 'part of the store: the first row''s profile, named from the files of all rows';
