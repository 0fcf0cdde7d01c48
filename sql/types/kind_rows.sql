-- What a profile measures

CREATE TYPE profile_kind_row AS (
    kind text,
    p profile
);
COMMENT ON TYPE profile_kind_row IS 'a row of profile_by_kind';
