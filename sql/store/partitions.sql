-- A partition for each day's thin rows

-- It reads the catalog with the caller's snapshot, in which a dropped partition may still exist.
CREATE OR REPLACE FUNCTION profile_store_days(store regnamespace)
RETURNS TABLE (partition text, day timestamptz)
LANGUAGE sql STABLE STRICT ROWS 32 SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $function$
    SELECT format('%s.%I', store, relname), day
    FROM pg_inherits JOIN pg_class ON oid = inhrelid,
         to_timestamp(substring(relname FROM '^raw_([0-9]{8})$'), 'YYYYMMDD') AS day
    WHERE inhparent = to_regclass(store || '.raw_thin') AND day IS NOT NULL
$function$;
COMMENT ON FUNCTION profile_store_days(regnamespace) IS 'part of the store: its daily partitions';

-- Adding or dropping a partition must wait for the queries that run, and new ones wait
-- behind it, so it soon gives up.  Inserts do not touch raw_thin.
CREATE OR REPLACE FUNCTION profile_store_lock_days(store regnamespace, partition regclass)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms'
AS $function$
DECLARE
    names text;
BEGIN
    EXECUTE format('LOCK TABLE ONLY %1$s.raw_thin, %1$s.raw_other, %2$s', store, partition);
    RETURN true;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    WITH new AS (
        INSERT INTO blockers
        SELECT DISTINCT pid, usename, application_name
        FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE relation IN (to_regclass('raw_thin'), to_regclass('raw_other'), partition)
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND granted AND pid <> pg_backend_pid()
        ON CONFLICT DO NOTHING RETURNING *
    )
    SELECT string_agg(format('process %s of role %s (%s)', pid, role, application), ', ')
    INTO names FROM new;
    IF names IS NOT NULL THEN
        RAISE WARNING 'store % cannot add or drop partitions, because they are in use by %',
            store, names
        USING ERRCODE = 'lock_not_available',
              HINT = 'Rows do not expire until that transaction has ended.';
    END IF;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_lock_days(regnamespace, regclass)
IS 'part of the store: try to take the locks for adding or dropping a partition';

-- A wrong clock may have put rows of a future day into raw_other, and they move.  Any other day
-- that has rows there keeps them: a query with an older snapshot would look for them in the new
-- partition, and find none.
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
       OR day <= now() AND EXISTS (SELECT FROM raw_other WHERE at >= day AND at < day + '1 day')
    THEN
        RETURN false;
    END IF;

    IF @extschema@.profile_store_lock_days(store, to_regclass('raw_other')) THEN
        -- A merge is fast where thin values lie in the heap.
        EXECUTE format($sql$
            CREATE TABLE %1$s (LIKE raw_thin INCLUDING DEFAULTS INCLUDING STORAGE)
            WITH (toast_tuple_target = 8160);
            WITH moved AS (DELETE FROM raw_other WHERE at >= %2$L AND at < %3$L RETURNING *)
            INSERT INTO %1$s TABLE moved;
            ALTER TABLE raw_thin ATTACH PARTITION %1$s FOR VALUES FROM (%2$L) TO (%3$L)
            $sql$, partition, day, day + '1 day');
    END IF;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_add_day(regnamespace, timestamptz)
IS 'part of the store: give a day its partition';

-- DROP TABLE and ATTACH PARTITION take effect at once, even for an older snapshot.  Call this after
-- reading the rows, when their locks are held.
CREATE OR REPLACE FUNCTION profile_store_check_snapshot(
    store regnamespace, of_service text, of_kind text, was_read tstzmultirange)
RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $function$
DECLARE
    changed timestamptz;
BEGIN
    IF store IS NULL OR isempty(was_read) THEN
        RETURN isempty(was_read);
    END IF;
    PERFORM set_config('search_path', store || ', pg_temp', true);
    SELECT min(day) INTO changed FROM @extschema@.profile_store_days(store)
    WHERE tstzrange(day, day + '1 day') && was_read AND to_regclass(partition) IS NULL;
    IF changed IS NULL AND upper(was_read) > date_trunc('day', now()) + '1 day' THEN
        SELECT min(at) INTO changed FROM rollups
        WHERE (of_service IS NULL OR service = of_service) AND (of_kind IS NULL OR kind = of_kind)
          AND period = 'day' AND at > now() AND first_at > now()
          AND tstzrange(at, at + '1 day') && was_read
          AND to_regclass('raw_' || to_char(at, 'YYYYMMDD')) IS NOT NULL
          AND at NOT IN (SELECT day FROM @extschema@.profile_store_days(store));
    END IF;
    IF changed IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the rows of %s were dropped or moved after this snapshot was taken',
                             changed::date),
            HINT = 'Ask again in a new transaction.';
    END IF;
    RETURN true;
END $function$;
COMMENT ON FUNCTION profile_store_check_snapshot(regnamespace, text, text, tstzmultirange)
IS 'part of the store: true, or an error if a change of partitions has hidden rows of these times';
