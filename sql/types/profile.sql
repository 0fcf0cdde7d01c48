-- The type profile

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
