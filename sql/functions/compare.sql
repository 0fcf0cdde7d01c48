-- Equality, order and hashing

CREATE OR REPLACE FUNCTION profile_eq(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_eq(profile, profile)
IS 'implementation of = operator';

CREATE OR REPLACE FUNCTION profile_ne(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_ne(profile, profile)
IS 'implementation of <> operator';

CREATE OR REPLACE FUNCTION profile_hash(profile)
RETURNS int AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_hash(profile) IS 'hash';

CREATE OR REPLACE FUNCTION profile_hash_extended(profile, bigint)
RETURNS bigint AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_hash_extended(profile, bigint) IS 'hash';

CREATE OR REPLACE FUNCTION profile_cmp(profile, profile)
RETURNS int AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_cmp(profile, profile) IS 'less-equal-greater';

CREATE OR REPLACE FUNCTION profile_sortsupport(internal)
RETURNS void AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_sortsupport(internal) IS 'sort support';

CREATE OR REPLACE FUNCTION profile_lt(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_lt(profile, profile)
IS 'implementation of < operator';

CREATE OR REPLACE FUNCTION profile_le(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_le(profile, profile)
IS 'implementation of <= operator';

CREATE OR REPLACE FUNCTION profile_ge(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_ge(profile, profile)
IS 'implementation of >= operator';

CREATE OR REPLACE FUNCTION profile_gt(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_gt(profile, profile)
IS 'implementation of > operator';
