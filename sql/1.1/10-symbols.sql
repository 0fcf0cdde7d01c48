

-- Shared symbols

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

CREATE FUNCTION profile_shrink(p profile, symbols profile_symbols)
RETURNS profile_thin AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8000;
COMMENT ON FUNCTION profile_shrink(profile, profile_symbols)
IS 'what is left of a profile without these symbols';

CREATE FUNCTION profile_expand_support(internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_expand_support(internal)
IS 'planner support: run without JIT';

CREATE FUNCTION profile_expand(thin profile_thin, symbols profile_symbols)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_expand(profile_thin, profile_symbols)
IS 'the profile that was shrunk';

CREATE FUNCTION profile_symbols_step(internal, profile)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_symbols_step(internal, profile)
IS 'aggregate transition function';

CREATE FUNCTION profile_symbols_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 50000;
COMMENT ON FUNCTION profile_symbols_combine(internal, internal)
IS 'aggregate combine function';

CREATE FUNCTION profile_symbols_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME', 'profile_symbols_final'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200000;
COMMENT ON FUNCTION profile_symbols_serialize(internal)
IS 'aggregate serial function';

CREATE FUNCTION profile_symbols_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_symbols_deserialize(bytea, internal)
IS 'aggregate deserial function';

CREATE FUNCTION profile_symbols_final(internal)
RETURNS profile_symbols AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200000;
COMMENT ON FUNCTION profile_symbols_final(internal)
IS 'aggregate final function';

CREATE AGGREGATE profile_symbols_agg(p profile) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_symbols_step, FINALFUNC = profile_symbols_final,
    COMBINEFUNC = profile_symbols_combine,
    SERIALFUNC = profile_symbols_serialize,
    DESERIALFUNC = profile_symbols_deserialize
);
COMMENT ON AGGREGATE profile_symbols_agg(profile)
IS 'all that these profiles can share';
