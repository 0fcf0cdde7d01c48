-- Concatenation

CREATE OR REPLACE FUNCTION profile_concat_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION profile_concat_combine(internal, internal)
IS 'aggregate combine function';

CREATE OR REPLACE FUNCTION profile_concat_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION profile_concat_serialize(internal)
IS 'aggregate serial function';

CREATE OR REPLACE FUNCTION profile_concat_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_concat_deserialize(bytea, internal)
IS 'aggregate deserial function';

CREATE OR REPLACE FUNCTION profile_concat_step(internal, profile)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 400;
COMMENT ON FUNCTION profile_concat_step(internal, profile)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_concat_final(internal)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_concat_final(internal)
IS 'aggregate final function';

CREATE OR REPLACE AGGREGATE profile_concat(p profile) (
    STYPE = internal, SSPACE = 200000, PARALLEL = SAFE,
    SFUNC = profile_concat_step, FINALFUNC = profile_concat_final,
    COMBINEFUNC = profile_concat_combine,
    SERIALFUNC = profile_concat_serialize,
    DESERIALFUNC = profile_concat_deserialize
);
COMMENT ON AGGREGATE profile_concat(profile)
IS 'join profiles, keeping every sample';
