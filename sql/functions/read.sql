-- Reading files

CREATE OR REPLACE FUNCTION profile_in(data json)
RETURNS profile AS 'MODULE_PATHNAME', 'profile_in_text'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_in(json) IS 'read Sentry''s sample format';

CREATE OR REPLACE FUNCTION profile_in(data jsonb)
RETURNS profile AS 'MODULE_PATHNAME', 'profile_in_jsonb'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_in(jsonb) IS 'read Sentry''s sample format';

CREATE OR REPLACE FUNCTION profile_in(data text)
RETURNS profile AS 'MODULE_PATHNAME', 'profile_in_text'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_in(text) IS 'read Sentry''s sample format';

CREATE OR REPLACE FUNCTION profile_parse(data bytea, format text = NULL)
RETURNS profile AS 'MODULE_PATHNAME', 'profile_parse_bytea'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_parse(bytea, text)
IS 'read any supported format, detected by content';

CREATE OR REPLACE FUNCTION profile_parse(data text, format text = NULL)
RETURNS profile AS 'MODULE_PATHNAME', 'profile_parse_text'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_parse(text, text)
IS 'read any supported format, detected by content';

CREATE OR REPLACE FUNCTION profile_parse_all(data bytea, format text = NULL)
RETURNS SETOF profile_tagged_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 25000 ROWS 10;
COMMENT ON FUNCTION profile_parse_all(bytea, text)
IS 'read each profile of a file: an OTLP request, an envelope or JSON Lines';
