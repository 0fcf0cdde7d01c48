-- What the watch has found.  watch.sql fills these tables.

CREATE OR REPLACE FUNCTION profile_store_findings(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE $sql$

CREATE TABLE IF NOT EXISTS watch_findings (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    service text NOT NULL,
    kind text NOT NULL,
    metric text NOT NULL,
    name text NOT NULL,
    file text,
    since timestamptz NOT NULL,
    release text,
    before float8 NOT NULL,
    after float8 NOT NULL,
    state text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'resolved', 'muted')),
    environment text,
    shape text NOT NULL CHECK (shape IN ('step', 'creep', 'growth')),
    unit text NOT NULL,
    until timestamptz,
    found_at timestamptz NOT NULL DEFAULT now(),
    summary text NOT NULL DEFAULT '',
    link text NOT NULL,
    is_self boolean NOT NULL DEFAULT false,
    is_whole boolean NOT NULL DEFAULT false,
    peak float8,
    before_time tstzrange,
    after_time tstzrange
);
CREATE INDEX IF NOT EXISTS watch_findings_service_kind_idx ON watch_findings (service, kind);
COMMENT ON TABLE watch_findings IS 'the rows behind the view findings';

CREATE OR REPLACE VIEW findings AS
SELECT id, service, kind, metric, name, file, since, release, before, after, state,
       environment, shape, unit, until, found_at, summary, link
FROM watch_findings
WHERE @extschema@.profile_store_may_read_table(
    this_store(), 'findings'::text, 'watch_findings'::text);
COMMENT ON VIEW findings IS 'the regressions that profile_watch has found';

CREATE TABLE IF NOT EXISTS watched (
    service text,
    kind text,
    first_hour timestamptz NOT NULL,
    end_hour timestamptz NOT NULL,
    profiles jsonb NOT NULL,
    PRIMARY KEY (service, kind)
);
COMMENT ON TABLE watched IS 'which hours of each service and kind the watch has seen';
COMMENT ON COLUMN watched.profiles IS 'how many each of the last hours had, to notice late ones';

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_findings(regnamespace)
IS 'part of the store: define the view findings and the tables of the watch';

-- Every byte but a few plain ones is percent-encoded.
CREATE OR REPLACE FUNCTION profile_store_link(
    service text, kind text, metric text, environment text, name text, is_level boolean,
    before tstzrange, after tstzrange)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $function$
DECLARE
    iso text := 'YYYY-MM-DD"T"HH24:MI:SS"Z"';
BEGIN
    RETURN '?' || string_agg(key || '=' || (
        SELECT string_agg(CASE WHEN ascii(letter) < 128 AND letter ~ '[A-Za-z0-9._:/-]' THEN letter
                               ELSE regexp_replace(encode(convert_to(letter, 'UTF8'), 'hex'),
                                                   '..', '%\&', 'g') END, '' ORDER BY place)
        FROM string_to_table(value, NULL) WITH ORDINALITY AS letters (letter, place)),
        '&' ORDER BY number)
    FROM (VALUES (1, 'service', service), (2, 'kind', kind), (3, 'metric', metric),
                 (4, 'tags', '{"environment":' || to_jsonb(environment)::text || '}'),
                 (5, 'view', 'compare'),
                 (6, 'time', to_char(lower(before), iso) || '/' || to_char(upper(after), iso)),
                 (7, 'before.time',
                  to_char(lower(before), iso) || '/' || to_char(upper(before), iso)),
                 (8, 'select', to_char(lower(after), iso) || '/' || to_char(upper(after), iso)),
                 (9, 'scale', CASE WHEN is_level THEN 'profiles' ELSE 'total' END),
                 (10, 'function', name),
                 -- The watch's shares count the threads of Sentry's SDK, and so must the page's.
                 (11, 'sdk', CASE WHEN kind = 'cpu' AND metric <> 'cpu' THEN '1' END)
         ) AS parameters (number, key, value)
    WHERE value <> '' AND service IS NOT NULL;
END $function$;
COMMENT ON FUNCTION profile_store_link(text, text, text, text, text, boolean, tstzrange, tstzrange)
IS 'part of the store: the explorer''s relative address for a comparison';
