-- What a debug file or a source map says

CREATE TYPE profile_debug_file;

CREATE FUNCTION profile_debug_file_input(cstring)
RETURNS profile_debug_file AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500000;
COMMENT ON FUNCTION profile_debug_file_input(cstring) IS 'I/O';

CREATE FUNCTION profile_debug_file_output(profile_debug_file)
RETURNS cstring AS 'MODULE_PATHNAME', 'profile_shared_output'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_debug_file_output(profile_debug_file) IS 'I/O';

CREATE FUNCTION profile_debug_file_recv(internal)
RETURNS profile_debug_file AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500000;
COMMENT ON FUNCTION profile_debug_file_recv(internal) IS 'I/O';

CREATE FUNCTION profile_debug_file_send(profile_debug_file)
RETURNS bytea AS 'MODULE_PATHNAME', 'profile_send'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION profile_debug_file_send(profile_debug_file) IS 'I/O';

-- It is compressed already, and a lookup reads only a few slices.
CREATE TYPE profile_debug_file (
    INPUT = profile_debug_file_input, OUTPUT = profile_debug_file_output,
    RECEIVE = profile_debug_file_recv, SEND = profile_debug_file_send,
    INTERNALLENGTH = VARIABLE, STORAGE = external
);
COMMENT ON TYPE profile_debug_file
IS 'the names, files and lines that an ELF file or a source map gives to frames';

CREATE TYPE profile_debug_file_row AS (
    kind text, name text, ids text[], detail text, rank int,
    names bigint, locations bigint, digest text
);
COMMENT ON TYPE profile_debug_file_row
IS 'the result of profile_debug_file_info';

CREATE TYPE profile_unnamed_row AS (
    kind text, id text, path text, frames bigint, self bigint, total bigint
);
COMMENT ON TYPE profile_unnamed_row
IS 'a row of profile_unnamed';
