-- Ages the rows of schema.sql: adds partitions, then packs, coarsens and drops them.
-- Only rows that the rollups have counted are touched, so the rollups stay exact.

BEGIN;

-- The path that schema.sql explains.
SET LOCAL search_path = pg_catalog, pg_temp;
DO $$ BEGIN
    PERFORM set_config('search_path', extnamespace::regnamespace || ', pg_temp', true)
    FROM pg_extension WHERE extname = 'profile';
END $$;

CREATE FUNCTION history.partition_name(day date) RETURNS text
LANGUAGE sql STABLE
RETURN 'raw_' || to_char(day::timestamp, 'YYYYMMDD');

CREATE VIEW history.partitions AS
SELECT to_date(pg_catalog.right(relname, 8), 'YYYYMMDD') AS day,
       pg_class.oid::regclass AS partition,
       pg_total_relation_size(pg_class.oid::regclass) AS bytes
FROM pg_inherits JOIN pg_class ON pg_class.oid = inhrelid
WHERE inhparent = 'history.raw'::regclass::oid AND relname <> 'raw_default';

-- Gives a day its partition, and moves in the rows that came before it.
CREATE PROCEDURE history.add_day(new_day date)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text := history.partition_name(new_day);
BEGIN
    CALL history.take_turn();
    IF EXISTS (SELECT FROM history.partitions WHERE day = new_day) THEN
        RETURN;
    END IF;
    LOCK TABLE ONLY history.raw;
    -- The planner goes by the size of the heap, which holds only pointers to the profiles.
    EXECUTE format('CREATE TABLE history.%I (LIKE history.raw INCLUDING CONSTRAINTS)
                    WITH (parallel_workers = 4)', name);
    EXECUTE format('CREATE INDEX %I ON history.%I (service, at)', name || '_order', name);
    EXECUTE format('ALTER TABLE history.%I CLUSTER ON %I', name, name || '_order');
    EXECUTE format('WITH moved AS (DELETE FROM history.raw_default
                                   WHERE history.day_of(at) = $1 RETURNING *)
                    INSERT INTO history.%I SELECT * FROM moved', name) USING new_day;
    EXECUTE format('ALTER TABLE history.raw ATTACH PARTITION history.%I
                    FOR VALUES FROM (history.midnight(%L)) TO (history.midnight(%L))',
                   name, new_day, new_day + 1);
END $$;

-- Joins a day's timelines into one row per host and hour, which keeps every sample.
-- Returns whether there were any.
CREATE FUNCTION history.pack(day date) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    CALL history.take_turn();

    WITH taken AS (
        DELETE FROM history.raw
        WHERE at >= history.midnight(day) AND at < history.midnight(day + 1)
          AND rolled_up AND stage = 'raw' AND (profile_info(p)).has_timeline
        RETURNING *
    )
    INSERT INTO history.raw
    SELECT min(at), service, kind, release, host, profile_concat(p), true, 'packed'
    FROM taken GROUP BY history.hour_of(at), service, kind, release, host;
    RETURN FOUND;
END $$;

-- Merges a day's CPU profiles by host and hour, and keeps one sample in grain.
-- Returns whether there were any.  No row is coarsened twice: its errors would add up.
CREATE FUNCTION history.coarsen(day date, grain float8) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    CALL history.take_turn();

    WITH taken AS (
        DELETE FROM history.raw
        WHERE at >= history.midnight(day) AND at < history.midnight(day + 1)
          AND rolled_up AND stage <> 'coarse' AND kind = 'cpu'
        RETURNING *
    )
    INSERT INTO history.raw
    SELECT min(at), service, kind, release, host,
           profile_subsample(profile_merge(p), grain, keep_scale => true), true, 'coarse'
    FROM taken GROUP BY history.hour_of(at), service, kind, release, host;
    RETURN FOUND;
END $$;

-- Drops the raw rows of all days before this one.
CREATE PROCEDURE history.drop_before(first_kept date)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    expired regclass;
BEGIN
    CALL history.take_turn();
    FOR expired IN SELECT partition FROM history.partitions WHERE day < first_kept LOOP
        -- Under the lock, no row can arrive between the last rollup and the drop.
        LOCK TABLE history.raw;
        PERFORM history.roll_up();
        EXECUTE format('DROP TABLE %s', expired);
    END LOOP;
    DELETE FROM history.raw_default WHERE rolled_up AND at < history.midnight(first_kept);
END $$;

-- The daily job.  Each setting but grain is the last age, in days, at which a form is kept.
-- It commits after each step, so that no lock is held for longer than its step.
-- A procedure that commits cannot have a SET clause, so each transaction sets the path.
CREATE PROCEDURE history.maintain(
    today date = history.day_of(now()),
    keep_raw int = 1, keep_packed int = 7, keep_coarse int = 30, grain float8 = 10,
    keep_hourly int = 90, keep_daily int = 400)
LANGUAGE plpgsql AS $$
DECLARE
    aged pg_catalog.record;
    changed boolean;
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;
    FOR age IN -7 .. keep_coarse LOOP
        CALL history.add_day(today - age);
        COMMIT; SET LOCAL search_path = pg_catalog, pg_temp;
    END LOOP;

    PERFORM history.roll_up();
    COMMIT; SET LOCAL search_path = pg_catalog, pg_temp;
    CALL history.drop_before(today - keep_coarse);
    COMMIT; SET LOCAL search_path = pg_catalog, pg_temp;

    FOR aged IN SELECT day, partition FROM history.partitions WHERE day < today - keep_raw LOOP
        changed := CASE WHEN aged.day < today - keep_packed THEN history.coarsen(aged.day, grain)
                        ELSE history.pack(aged.day) END;
        COMMIT; SET LOCAL search_path = pg_catalog, pg_temp;
        -- An old day gets no rows to fill the gaps with: only a rewrite frees its space.
        IF changed THEN
            CALL history.take_turn();
            EXECUTE format('CLUSTER %s', aged.partition);
            COMMIT; SET LOCAL search_path = pg_catalog, pg_temp;
        END IF;
    END LOOP;

    CALL history.take_turn();
    DELETE FROM history.hourly WHERE hour < history.midnight(today - keep_hourly);
    DELETE FROM history.daily WHERE day < today - keep_daily;
END $$;

COMMIT;
