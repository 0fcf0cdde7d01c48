

-- The store: maintenance
--
-- It is a list of steps, each a transaction that takes the store from one right state to
-- another.  Steps take turns by locking settings, which readers and inserts never wait
-- for.  Each returns true if it should run again.

-- Adding or dropping a partition must wait for the queries that run, and new ones wait
-- behind it, so it soon gives up.  Inserts do not touch raw_thin.
CREATE FUNCTION profile_store_lock_days(store regnamespace, partition regclass)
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
CREATE FUNCTION profile_store_add_day(store regnamespace, moment timestamptz)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET datestyle = 'ISO' AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    day timestamptz := date_trunc('day', moment);
    partition text := format('%s.raw_%s', store, to_char(day, 'YYYYMMDD'));
    locked boolean;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    IF to_regclass(partition) IS NOT NULL
       OR EXISTS (SELECT FROM raw_other WHERE at >= day AND at < day + '1 day') THEN
        RETURN false;
    END IF;

    EXECUTE format('SELECT %s.profile_store_lock_days($1, $2)', ext)
    INTO locked USING store, to_regclass('raw_other');
    IF locked THEN
        -- A merge is fast where thin values lie in the heap.
        EXECUTE format('CREATE TABLE %s PARTITION OF raw_thin FOR VALUES FROM (%L) TO (%L)
                        WITH (toast_tuple_target = 8160)', partition, day, day + '1 day');
    END IF;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_add_day(regnamespace, timestamptz)
IS 'part of the store: give a day its partition';

-- Halving finds a row that cannot be compacted.  It stays fresh, and is not tried again.
CREATE FUNCTION profile_store_compact(store regnamespace, ids bigint[])
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    half int := cardinality(ids) / 2;
    first_at timestamptz;
    last_at timestamptz;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    BEGIN
        EXECUTE format($$
            WITH made AS (
                INSERT INTO symbols (s)
                SELECT %1$s.profile_symbols_agg(fresh) FROM raw_fresh WHERE id = ANY ($1)
                RETURNING id, s
            ), moved AS (
                UPDATE raw SET symbols_id = (SELECT id FROM made), fresh = NULL,
                               thin = %1$s.profile_shrink(fresh, (SELECT s FROM made))
                WHERE symbols_id IS NULL AND id = ANY ($1)
                RETURNING at
            )
            SELECT min(at), max(at) FROM moved $$, ext) INTO first_at, last_at USING ids;
        EXECUTE format($$ SELECT %s.profile_store_roll_up($1, $2, $3, $4, 'raw') $$, ext)
        USING store, ids, first_at, last_at;
    EXCEPTION WHEN data_exception OR program_limit_exceeded OR internal_error THEN
        IF half > 0 THEN
            EXECUTE format('SELECT %1$s.profile_store_compact($1, $2),
                                   %1$s.profile_store_compact($1, $3)', ext)
            USING store, ids[:half], ids[half + 1:];
        ELSE
            UPDATE raw_fresh SET problem = SQLERRM WHERE id = ids[1];
            RAISE WARNING 'row % of %.profiles cannot be compacted: %', ids[1], store, SQLERRM;
        END IF;
    END;
END $function$;
COMMENT ON FUNCTION profile_store_compact(regnamespace, bigint[])
IS 'part of the store: compact and roll up these rows';

-- Rows after last_id are left to the next run, so that this one ends beside any writer.
CREATE FUNCTION profile_store_next_batch(store regnamespace, of_service text, of_kind text,
                                         last_id bigint, full_batches boolean)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    setting record;
    ids bigint[];
    is_worth_it boolean;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    SELECT * INTO STRICT setting FROM settings;

    SELECT array_agg(id), count(*) = setting.batch_rows OR sum(bytes) >= setting.batch_bytes
                          OR min(arrived_at) <= now() - setting.batch_wait
    INTO ids, is_worth_it
    FROM (SELECT *, sum(bytes) OVER (ORDER BY at ROWS UNBOUNDED PRECEDING) - bytes AS bytes_before
          FROM (SELECT id, at, arrived_at, pg_column_size(fresh) AS bytes FROM raw_fresh
                WHERE (service, kind) = (of_service, of_kind) AND id <= last_id AND problem IS NULL
                ORDER BY at LIMIT setting.batch_rows) AS earliest) AS sized
    WHERE bytes_before < setting.batch_bytes;
    IF ids IS NULL OR (full_batches AND NOT is_worth_it) THEN
        RETURN false;
    END IF;

    EXECUTE format('SELECT %s.profile_store_compact($1, $2)', ext) USING store, ids;
    RETURN true;
END $function$;
COMMENT ON FUNCTION profile_store_next_batch(regnamespace, text, text, bigint, boolean)
IS 'part of the store: compact a batch of a service and kind';

-- Drops one partition whose rows have all expired, or else deletes the expired rows of
-- one service, kind and day.  Either way their sums stay, with the detail 'hour'.
CREATE FUNCTION profile_store_expire_rows(store regnamespace)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    first_day timestamptz;
    late timestamptz;
    old record;
    locked boolean;
    ids bigint[];
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    SELECT date_trunc('day', now() - keep_raw), now() - keep_late
    INTO STRICT first_day, late FROM settings;

    FOR old IN
        SELECT inhrelid::regclass AS partition, day
        FROM pg_inherits JOIN pg_class ON oid = inhrelid,
             to_timestamp(substring(relname FROM '^raw_([0-9]{8})$'), 'YYYYMMDD') AS day
        WHERE inhparent = to_regclass('raw_thin') AND day < first_day
    LOOP
        CONTINUE WHEN EXISTS (SELECT FROM raw_thin WHERE at >= old.day AND at < old.day + '1 day'
                                                     AND arrived_at > late);
        EXECUTE format('SELECT %s.profile_store_lock_days($1, $2)', ext)
        INTO locked USING store, old.partition;
        IF locked THEN
            UPDATE sums SET detail = 'hour'
            WHERE detail = 'raw' AND at >= old.day AND at < old.day + '1 day';
            EXECUTE format('DROP TABLE %s', old.partition);
        END IF;
        RETURN locked;
    END LOOP;

    SELECT service, kind, date_trunc('day', at) AS day INTO old
    FROM raw_thin WHERE at < first_day AND arrived_at <= late LIMIT 1;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    ids := ARRAY(SELECT id FROM raw_thin
                 WHERE (service, kind) = (old.service, old.kind) AND arrived_at <= late
                   AND at >= old.day AND at < old.day + '1 day');
    EXECUTE format($$ SELECT %s.profile_store_roll_up($1, $2, $3, $3 + '1 day', 'hour') $$, ext)
    USING store, ids, old.day;
    -- Its trigger takes them out of the sums whose detail is 'raw'.
    DELETE FROM raw WHERE id = ANY (ids) AND at >= old.day AND at < old.day + '1 day';
    RETURN true;
END $function$;
COMMENT ON FUNCTION profile_store_expire_rows(regnamespace)
IS 'part of the store: drop some rows that have expired';

CREATE FUNCTION profile_store_expire_rest(store regnamespace)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    setting record;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    SELECT date_trunc('day', now() - keep_raw) AS raw,
           date_trunc('day', now() - keep_hourly) AS hourly,
           date_trunc('day', now() - keep_daily) AS daily,
           now() - keep_late AS late, now() - keep_requests AS requests
    INTO STRICT setting FROM settings;

    DELETE FROM sums WHERE detail = 'hour' AND at < setting.hourly AND period = 'hour';
    UPDATE sums SET detail = 'day' WHERE detail = 'hour' AND at < setting.hourly;
    -- The row stays, so that merged can say what is missing.
    UPDATE sums SET detail = 'none', p = NULL WHERE detail = 'day' AND at < setting.daily;

    -- OFFSET 0 asks the index once for each value, where a join might read every row.
    DELETE FROM symbols
    WHERE NOT EXISTS (SELECT FROM raw_thin WHERE symbols_id = symbols.id OFFSET 0);
    DELETE FROM spans WHERE at < setting.raw AND arrived_at <= setting.late;
    DELETE FROM requests WHERE arrived_at < setting.requests;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_expire_rest(regnamespace)
IS 'part of the store: drop expired rollups, spans and requests, and unused symbols';

CREATE FUNCTION profile_store_steps(name text, full_batches boolean)
RETURNS SETOF text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET datestyle = 'ISO' SET jit = off AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    store regnamespace := to_regnamespace(quote_ident(name));
    setting record;
BEGIN
    IF to_regclass(store || '.raw_fresh') IS NULL THEN
        RAISE invalid_schema_name USING MESSAGE = format('store "%s" does not exist', name),
            HINT = 'Create it with profile_create_store().';
    END IF;
    PERFORM set_config('search_path', store || ', pg_temp', true);
    SELECT * INTO STRICT setting FROM settings;
    IF setting.version <> 1 THEN
        RAISE feature_not_supported USING
            MESSAGE = format('store "%s" has version %s, and this release knows version 1',
                             name, setting.version),
            HINT = 'Update the extension.';
    END IF;

    -- An archive of years, or a wrong clock, must not make thousands of partitions.
    RETURN QUERY
    SELECT format('SELECT %s.profile_store_add_day(%L::regnamespace, %L::timestamptz)',
                  ext, store, day)
    FROM (SELECT date_trunc('day', at) FROM raw_fresh
          WHERE at >= date_trunc('day', now() - least(setting.keep_raw, '100 days'))
            AND at < now() + '7 days'
          UNION VALUES (date_trunc('day', now())), (date_trunc('day', now()) + '1 day')
         ) AS days (day) ORDER BY day;
    RETURN QUERY
    SELECT format('SELECT %s.profile_store_next_batch(%L::regnamespace, %L::text, %L::text,
                                                      %L::bigint, %L::boolean)',
                  ext, store, service, kind, max(id), full_batches)
    FROM raw_fresh WHERE problem IS NULL GROUP BY service, kind;
    RETURN NEXT format('SELECT %s.profile_store_expire_rows(%L::regnamespace)', ext, store);
    RETURN NEXT format('SELECT %s.profile_store_expire_rest(%L::regnamespace)', ext, store);
END $function$;
COMMENT ON FUNCTION profile_store_steps(text, boolean)
IS 'part of the store: the statements of one run of maintenance';

CREATE FUNCTION profile_store_step(store text, query text)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C STRICT SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION profile_store_step(text, text)
IS 'part of the store: the value of a query, run as the store''s owner';

-- A procedure that commits cannot have a SET clause, so every name here has its schema.
CREATE PROCEDURE profile_maintain(store text, full_batches boolean = false)
LANGUAGE plpgsql AS $procedure$
DECLARE
    ext pg_catalog.regnamespace := (SELECT extnamespace FROM pg_catalog.pg_extension
                                    WHERE extname OPERATOR(pg_catalog.=) 'profile');
    run pg_catalog.text := pg_catalog.format('SELECT %s.profile_store_step($1, $2)', ext);
    steps pg_catalog.text[];
    step pg_catalog.text;
    again boolean;
BEGIN
    IF store IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'the name of the store must not be null';
    END IF;
    EXECUTE run INTO steps USING store, pg_catalog.format(
        'SELECT ARRAY(SELECT %s.profile_store_steps(%L::text, %L::boolean))',
        ext, store, full_batches IS TRUE);
    FOREACH step IN ARRAY steps LOOP
        LOOP
            COMMIT;
            -- A step must see all that was committed while it waited for its turn.
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
            EXECUTE run INTO again USING store, step;
            EXIT WHEN again IS NOT TRUE;
        END LOOP;
    END LOOP;
    COMMIT;
END $procedure$;
COMMENT ON PROCEDURE profile_maintain(text, boolean)
IS 'compact, roll up and expire the rows of a store';
