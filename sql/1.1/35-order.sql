

-- An order, for sorting and for ANALYZE

CREATE FUNCTION profile_cmp(profile, profile)
RETURNS int AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_cmp(profile, profile) IS 'less-equal-greater';

CREATE FUNCTION profile_sortsupport(internal)
RETURNS void AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_sortsupport(internal) IS 'sort support';

CREATE FUNCTION profile_lt(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_lt(profile, profile)
IS 'implementation of < operator';

CREATE OPERATOR < (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_lt,
    COMMUTATOR = >, NEGATOR = >=,
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR < (profile, profile) IS 'sorts before';

CREATE FUNCTION profile_le(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_le(profile, profile)
IS 'implementation of <= operator';

CREATE OPERATOR <= (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_le,
    COMMUTATOR = >=, NEGATOR = >,
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR <= (profile, profile) IS 'sorts before, or same content';

CREATE FUNCTION profile_ge(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_ge(profile, profile)
IS 'implementation of >= operator';

CREATE OPERATOR >= (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_ge,
    COMMUTATOR = <=, NEGATOR = <,
    RESTRICT = scalargesel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR >= (profile, profile) IS 'sorts after, or same content';

CREATE FUNCTION profile_gt(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_gt(profile, profile)
IS 'implementation of > operator';

CREATE OPERATOR > (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_gt,
    COMMUTATOR = <, NEGATOR = <=,
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel
);
COMMENT ON OPERATOR > (profile, profile) IS 'sorts after';

-- Before PostgreSQL 17 no command can add MERGES to "=", so joins go on hashing.
CREATE OPERATOR CLASS profile_ops DEFAULT FOR TYPE profile USING btree AS
    OPERATOR 1 <,
    OPERATOR 2 <=,
    OPERATOR 3 =,
    OPERATOR 4 >=,
    OPERATOR 5 >,
    FUNCTION 1 profile_cmp(profile, profile),
    FUNCTION 2 profile_sortsupport(internal);
