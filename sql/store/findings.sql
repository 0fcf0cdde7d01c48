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
    summary text NOT NULL,
    link text NOT NULL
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
    profiles bigint NOT NULL,
    last_hour timestamptz NOT NULL,
    PRIMARY KEY (service, kind)
);
COMMENT ON TABLE watched IS 'how much of each service and kind the watch has seen';

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_findings(regnamespace)
IS 'part of the store: define the view findings and the tables of the watch';
