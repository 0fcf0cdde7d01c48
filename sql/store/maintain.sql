-- Maintenance
--
-- It is a list of steps, each a transaction that takes the store from one right state to
-- another.  Steps take turns by locking settings, which readers and inserts never wait
-- for.  A step is a query, and gives true if it should run again.

CREATE OR REPLACE FUNCTION profile_store_step(store text, query text)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C STRICT SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION profile_store_step(text, text)
IS 'part of the store: the value of a query, run as the store''s owner';

CREATE OR REPLACE FUNCTION profile_store_named(name text)
RETURNS regnamespace
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    store regnamespace := to_regnamespace(quote_ident(name));
BEGIN
    IF to_regclass(store || '.raw_fresh') IS NULL THEN
        RAISE invalid_schema_name USING MESSAGE = format('store "%s" does not exist', name),
            HINT = 'Create it with profile_create_store().';
    END IF;
    RETURN store;
END $function$;
COMMENT ON FUNCTION profile_store_named(text)
IS 'part of the store: the schema of the store with this name';

CREATE OR REPLACE FUNCTION profile_store_steps(name text, full_batches boolean)
RETURNS SETOF text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET datestyle = 'ISO' SET jit = off AS $function$
DECLARE
    store regnamespace := @extschema@.profile_store_named(name);
    this text := format('%L::regnamespace', store);
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);

    -- An archive of years, or a wrong clock, must not make thousands of partitions.
    RETURN QUERY
    SELECT 'SELECT @extschema@.profile_store_add_day' || format('(%s, %L::timestamptz)', this, day)
    FROM (SELECT date_trunc('day', at) FROM raw_fresh
          WHERE at >= date_trunc('day', now() - least((SELECT keep_raw FROM settings), '100 days'))
            AND at < now() + '7 days'
          UNION VALUES (date_trunc('day', now())), (date_trunc('day', now()) + '1 day')
         ) AS days (day) ORDER BY day;
    RETURN QUERY
    SELECT 'SELECT @extschema@.profile_store_next_batch'
           || format('(%s, %L::text, %L::text, %L::bigint, %L::boolean)',
                     this, service, kind, max(id), full_batches)
    FROM raw_fresh WHERE problem IS NULL GROUP BY service, kind;
    RETURN NEXT 'SELECT @extschema@.profile_store_expire_rows(' || this || ')';
    RETURN NEXT 'SELECT @extschema@.profile_store_expire_rest(' || this || ')';
    RETURN NEXT 'SELECT @extschema@.profile_store_fold_next(' || this || ')';
    RETURN QUERY
    SELECT 'SELECT @extschema@.profile_store_renew_symbols' || format('(%s, %s::bigint)', this, id)
    FROM symbols_to_check WHERE is_stale;
    RETURN NEXT 'SELECT @extschema@.profile_store_drop_symbols(' || this || ')';
END $function$;
COMMENT ON FUNCTION profile_store_steps(text, boolean)
IS 'part of the store: the steps of one run of maintenance';

-- A procedure that commits cannot have a SET clause, so every name in these has its schema.
CREATE OR REPLACE PROCEDURE profile_store_run(store text, step text)
LANGUAGE plpgsql AS $procedure$
BEGIN
    LOOP
        COMMIT;
        -- A step must see all that was committed while it waited for its turn.
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        EXIT WHEN @extschema@.profile_store_step(store, step)::boolean IS NOT TRUE;
    END LOOP;
END $procedure$;
COMMENT ON PROCEDURE profile_store_run(text, text)
IS 'part of the store: repeat a step, in a new transaction each time, until it is done';

CREATE OR REPLACE PROCEDURE profile_store_begin(store text)
LANGUAGE plpgsql AS $procedure$
BEGIN
    IF store IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'the name of the store must not be null';
    END IF;
    -- In a transaction block this fails with a better message than COMMIT would.
    PERFORM @extschema@.profile_store_step(store, 'SELECT true'::pg_catalog.text);

    CALL @extschema@.profile_store_run(store, pg_catalog.concat(
        'SELECT @extschema@.profile_store_upgrade(', pg_catalog.quote_literal(store),
        '::text, to_timestamp(', EXTRACT(epoch FROM pg_catalog.clock_timestamp()), ' + 10))'));
END $procedure$;
COMMENT ON PROCEDURE profile_store_begin(text)
IS 'part of the store: check that it can be maintained, and upgrade it if need be';

CREATE OR REPLACE PROCEDURE profile_maintain(store text, full_batches boolean = false)
LANGUAGE plpgsql AS $procedure$
DECLARE
    name pg_catalog.text := pg_catalog.format('%L::text', store);
    step pg_catalog.text;
BEGIN
    CALL @extschema@.profile_store_begin(store);
    FOREACH step IN ARRAY @extschema@.profile_store_step(store, pg_catalog.concat(
        'SELECT ARRAY(SELECT @extschema@.profile_store_steps(', name, ', ',
        (full_batches IS TRUE)::pg_catalog.text, '))'))::pg_catalog.text[]
    LOOP
        CALL @extschema@.profile_store_run(store, step);
    END LOOP;
    COMMIT;
END $procedure$;
COMMENT ON PROCEDURE profile_maintain(text, boolean)
IS 'upgrade a store if need be, then compact, roll up and expire its rows';
