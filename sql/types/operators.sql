-- Casts, operators and operator classes

CREATE CAST (json AS profile) WITH FUNCTION profile_in(json) AS ASSIGNMENT;
CREATE CAST (jsonb AS profile) WITH FUNCTION profile_in(jsonb) AS ASSIGNMENT;
CREATE CAST (profile AS json) WITH FUNCTION profile_to_json AS ASSIGNMENT;
CREATE CAST (profile AS jsonb) WITH FUNCTION profile_to_jsonb AS ASSIGNMENT;

CREATE OPERATOR = (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES
);
COMMENT ON OPERATOR = (profile, profile) IS 'same content';

CREATE OPERATOR <> (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (profile, profile) IS 'different content';

CREATE OPERATOR CLASS profile_ops DEFAULT FOR TYPE profile USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 profile_hash(profile),
    FUNCTION 2 profile_hash_extended(profile, bigint);

CREATE OPERATOR @> (
    LEFTARG = profile, RIGHTARG = text, FUNCTION = profile_has_name,
    RESTRICT = matchingsel, JOIN = matchingjoinsel
);
COMMENT ON OPERATOR @> (profile, text) IS 'has a frame of this name';

CREATE OPERATOR CLASS profile_name_ops DEFAULT FOR TYPE profile USING gin AS
    OPERATOR 1 @> (profile, text),
    FUNCTION 1 btint4cmp(int, int),
    FUNCTION 2 profile_gin_extract_value,
    FUNCTION 3 profile_gin_extract_query,
    FUNCTION 4 profile_gin_consistent,
    STORAGE int;

CREATE OPERATOR < (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_lt,
    COMMUTATOR = >, NEGATOR = >=,
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR < (profile, profile) IS 'sorts before';

CREATE OPERATOR <= (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_le,
    COMMUTATOR = >=, NEGATOR = >,
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR <= (profile, profile) IS 'sorts before, or same content';

CREATE OPERATOR >= (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_ge,
    COMMUTATOR = <=, NEGATOR = <,
    RESTRICT = scalargesel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR >= (profile, profile) IS 'sorts after, or same content';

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
