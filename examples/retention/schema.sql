-- A year of profiles: raw rows by day, and their sums by hour and by day.
-- maintenance.sql ages the raw rows.  docs/retention.md is the guide to both.
-- All hours and days are UTC's, whatever the session's time zone.

BEGIN;

-- The path is pg_catalog and then the extension's schema, where other roles may be able to
-- add an overload.  None can beat an exact match of types, so other calls name their schema.
SET LOCAL search_path = pg_catalog, pg_temp;
DO $$ BEGIN
    PERFORM set_config('search_path', extnamespace::regnamespace || ', pg_temp', true)
    FROM pg_extension WHERE extname = 'profile';
END $$;

CREATE SCHEMA history;

CREATE FUNCTION history.hour_of(at timestamptz) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN pg_catalog.date_bin('1 hour', at, '2000-01-01 00:00+00');

CREATE FUNCTION history.day_of(at timestamptz) RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (at AT TIME ZONE 'UTC')::date;

CREATE FUNCTION history.midnight(day date) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN day::timestamp AT TIME ZONE 'UTC';

-- Clients insert the columns down to p.  The last two belong to the jobs.
CREATE TABLE history.raw (
    at timestamptz NOT NULL CHECK (isfinite(at)),
    service text NOT NULL,
    kind text NOT NULL DEFAULT 'cpu' CHECK (kind IN ('cpu', 'heap')),
    release text NOT NULL,
    host text NOT NULL,
    p profile NOT NULL,
    rolled_up boolean NOT NULL DEFAULT false,
    stage text NOT NULL DEFAULT 'raw' CHECK (stage IN ('raw', 'packed', 'coarse'))
) PARTITION BY RANGE (at);

CREATE INDEX ON history.raw (service, at);
CREATE INDEX ON history.raw (at) WHERE NOT rolled_up;

-- Takes the rows of days that have no partition, not yet or no longer.
CREATE TABLE history.raw_default PARTITION OF history.raw DEFAULT;

CREATE TABLE history.hourly (
    service text,
    kind text,
    hour timestamptz,
    release text,
    p profile NOT NULL,
    PRIMARY KEY (service, kind, hour, release)
);

CREATE TABLE history.daily (
    service text,
    kind text,
    day date,
    release text,
    p profile NOT NULL,
    PRIMARY KEY (service, kind, day, release)
);

-- The rollups, and the rows that they still lack: each profile is in a view once.
CREATE VIEW history.by_hour AS
SELECT service, kind, hour, release, p FROM history.hourly
UNION ALL
SELECT service, kind, history.hour_of(at), release, p FROM history.raw WHERE NOT rolled_up;

CREATE VIEW history.by_day AS
SELECT service, kind, day, release, p FROM history.daily
UNION ALL
SELECT service, kind, history.day_of(at), release, p FROM history.raw WHERE NOT rolled_up;

-- Makes the jobs run one after another, each seeing all that came before its turn.
-- They are PL/pgSQL because an SQL function locks its tables before it runs any statement.
CREATE PROCEDURE history.take_turn()
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- With an older snapshot, a day could be dropped with rows that nobody has counted.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE invalid_transaction_state
        USING MESSAGE = 'the jobs of schema history must run in READ COMMITTED';
    END IF;
    PERFORM pg_advisory_xact_lock('history.raw'::regclass::oid::bigint);
END $$;

-- Adds the new raw rows to both rollups, and returns how many there were.
--
-- One statement marks the rows and adds them, so each counts once.  A watermark would
-- miss rows that commit late, and recomputing an hour would need its raw rows intact.
CREATE FUNCTION history.roll_up() RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    added bigint;
BEGIN
    CALL history.take_turn();

    WITH marked AS (
        UPDATE history.raw SET rolled_up = true WHERE NOT rolled_up RETURNING *
    ), hours AS (
        SELECT service, kind, history.hour_of(at) AS hour, release, profile_merge(p) AS p
        FROM marked GROUP BY 1, 2, 3, 4
    ), into_hourly AS (
        INSERT INTO history.hourly SELECT * FROM hours
        ON CONFLICT (service, kind, hour, release)
        DO UPDATE SET p = profile_add(hourly.p, excluded.p)
    ), into_daily AS (
        INSERT INTO history.daily
        SELECT service, kind, history.day_of(hour), release, profile_merge(p)
        FROM hours GROUP BY 1, 2, 3, 4
        ON CONFLICT (service, kind, day, release)
        DO UPDATE SET p = profile_add(daily.p, excluded.p)
    )
    SELECT count(*) INTO added FROM marked;
    RETURN added;
END $$;

COMMIT;
