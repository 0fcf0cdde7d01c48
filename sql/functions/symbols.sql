-- Shared symbols and thin values

CREATE OR REPLACE FUNCTION profile_shrink(p profile, symbols profile_symbols)
RETURNS profile_thin AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8000;
COMMENT ON FUNCTION profile_shrink(profile, profile_symbols)
IS 'what is left of a profile without these symbols';

CREATE OR REPLACE FUNCTION profile_expand(thin profile_thin, symbols profile_symbols)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_expand(profile_thin, profile_symbols)
IS 'the profile that was shrunk';

CREATE OR REPLACE FUNCTION profile_symbols_step(internal, profile)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_symbols_step(internal, profile)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_symbols_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 50000;
COMMENT ON FUNCTION profile_symbols_combine(internal, internal)
IS 'aggregate combine function';

CREATE OR REPLACE FUNCTION profile_symbols_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME', 'profile_symbols_final'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200000;
COMMENT ON FUNCTION profile_symbols_serialize(internal)
IS 'aggregate serial function';

CREATE OR REPLACE FUNCTION profile_symbols_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_symbols_deserialize(bytea, internal)
IS 'aggregate deserial function';

CREATE OR REPLACE FUNCTION profile_symbols_final(internal)
RETURNS profile_symbols AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200000;
COMMENT ON FUNCTION profile_symbols_final(internal)
IS 'aggregate final function';

CREATE OR REPLACE AGGREGATE profile_symbols_agg(p profile) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_symbols_step, FINALFUNC = profile_symbols_final,
    COMBINEFUNC = profile_symbols_combine,
    SERIALFUNC = profile_symbols_serialize,
    DESERIALFUNC = profile_symbols_deserialize
);
COMMENT ON AGGREGATE profile_symbols_agg(profile)
IS 'all that these profiles can share';
