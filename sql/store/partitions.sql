-- A partition for each day's thin rows

-- Adding or dropping a partition must wait for the queries that run, and new ones wait
-- behind it, so it soon gives up.  Inserts do not touch raw_thin.
CREATE OR REPLACE FUNCTION profile_store_lock_days(store regnamespace, partition regclass)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms'
AS $function$
BEGIN
    EXECUTE format('LOCK TABLE ONLY %1$s.raw_thin, %1$s.raw_other, %2$s', store, partition);
    RETURN true;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_lock_days(regnamespace, regclass)
IS 'part of the store: try to take the locks for adding or dropping a partition';

-- A day that has rows in raw_other stays there: if they moved, a query with an older
-- snapshot would look for them in the new partition, and find none.
CREATE OR REPLACE FUNCTION profile_store_add_day(store regnamespace, moment timestamptz)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET datestyle = 'ISO' AS $function$
DECLARE
    day timestamptz := date_trunc('day', moment);
    partition text := format('%s.raw_%s', store, to_char(day, 'YYYYMMDD'));
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    IF to_regclass(partition) IS NOT NULL
       OR EXISTS (SELECT FROM raw_other WHERE at >= day AND at < day + '1 day') THEN
        RETURN false;
    END IF;

    IF @extschema@.profile_store_lock_days(store, to_regclass('raw_other')) THEN
        -- A merge is fast where thin values lie in the heap.
        EXECUTE format('CREATE TABLE %s PARTITION OF raw_thin FOR VALUES FROM (%L) TO (%L)
                        WITH (toast_tuple_target = 8160)', partition, day, day + '1 day');
    END IF;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_add_day(regnamespace, timestamptz)
IS 'part of the store: give a day its partition';
