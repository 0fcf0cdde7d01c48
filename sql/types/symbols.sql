-- The types of shared symbols

CREATE TYPE profile_symbols;

CREATE FUNCTION profile_symbols_input(cstring)
RETURNS profile_symbols AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500000;
COMMENT ON FUNCTION profile_symbols_input(cstring) IS 'I/O';

CREATE FUNCTION profile_symbols_output(profile_symbols)
RETURNS cstring AS 'MODULE_PATHNAME', 'profile_shared_output'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_symbols_output(profile_symbols) IS 'I/O';

CREATE FUNCTION profile_symbols_recv(internal)
RETURNS profile_symbols AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500000;
COMMENT ON FUNCTION profile_symbols_recv(internal) IS 'I/O';

CREATE FUNCTION profile_symbols_send(profile_symbols)
RETURNS bytea AS 'MODULE_PATHNAME', 'profile_send'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION profile_symbols_send(profile_symbols) IS 'I/O';

-- It is compressed already, and its digest is read as a slice.
CREATE TYPE profile_symbols (
    INPUT = profile_symbols_input, OUTPUT = profile_symbols_output,
    RECEIVE = profile_symbols_recv, SEND = profile_symbols_send,
    INTERNALLENGTH = VARIABLE, STORAGE = external
);
COMMENT ON TYPE profile_symbols
IS 'the names, frames and stacks that a batch of profiles shares';

CREATE TYPE profile_thin;

CREATE FUNCTION profile_thin_input(cstring)
RETURNS profile_thin AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_thin_input(cstring) IS 'I/O';

CREATE FUNCTION profile_thin_output(profile_thin)
RETURNS cstring AS 'MODULE_PATHNAME', 'profile_shared_output'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_thin_output(profile_thin) IS 'I/O';

CREATE FUNCTION profile_thin_recv(internal)
RETURNS profile_thin AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_thin_recv(internal) IS 'I/O';

CREATE FUNCTION profile_thin_send(profile_thin)
RETURNS bytea AS 'MODULE_PATHNAME', 'profile_send'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION profile_thin_send(profile_thin) IS 'I/O';

-- It belongs in the heap tuple: fetching it from TOAST costs more than merging it.
CREATE TYPE profile_thin (
    INPUT = profile_thin_input, OUTPUT = profile_thin_output,
    RECEIVE = profile_thin_recv, SEND = profile_thin_send,
    INTERNALLENGTH = VARIABLE, STORAGE = main
);
COMMENT ON TYPE profile_thin
IS 'a profile without its symbols';
