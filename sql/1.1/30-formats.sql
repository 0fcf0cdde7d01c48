

-- Files with several profiles

CREATE TYPE profile_tagged_row AS (p profile, tags jsonb);
COMMENT ON TYPE profile_tagged_row
IS 'one profile of a file, and what the file says of its source';

CREATE FUNCTION profile_parse_all(data bytea, format text = NULL)
RETURNS SETOF profile_tagged_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 25000 ROWS 10;
COMMENT ON FUNCTION profile_parse_all(bytea, text)
IS 'read each profile of a file: an OTLP request, an envelope or JSON Lines';
