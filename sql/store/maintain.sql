-- Maintenance
--
-- It is a list of steps, each a transaction that takes the store from one right state to
-- another.  Steps take turns by locking settings, which readers and inserts never wait
-- for.  A step is a query, and gives true if it should run again.  One that fails does
-- not keep the others from running, but the call fails at its end.

CREATE OR REPLACE FUNCTION profile_store_step(store text, query text)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C STRICT SET search_path = pg_catalog, pg_temp SET row_security = off;
COMMENT ON FUNCTION profile_store_step(text, text)
IS 'part of the store: the value of a query, run as the store''s owner';

CREATE OR REPLACE FUNCTION profile_store_named(name text)
RETURNS regnamespace
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    store regnamespace := to_regnamespace(quote_ident(name));
BEGIN
    IF @extschema@.profile_store_is_coordinator(store) THEN
        RAISE wrong_object_type USING MESSAGE = format('"%s" is a coordinator', name),
            HINT = 'Do this on each of its shards.';
    ELSIF to_regclass(store || '.raw_fresh') IS NULL THEN
        RAISE invalid_schema_name USING MESSAGE = format('store "%s" does not exist', name),
            HINT = 'Create it with profile_create_store().';
    END IF;
    RETURN store;
END $function$;
COMMENT ON FUNCTION profile_store_named(text)
IS 'part of the store: the schema of the store with this name';

CREATE OR REPLACE FUNCTION profile_store_compaction_steps(
    store regnamespace, full_batches boolean, have_failed boolean)
RETURNS SETOF text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    RETURN QUERY
    SELECT 'SELECT ' || step
           || format('(%L::regnamespace, %L::text, %L::text, %L::bigint, %L::boolean)',
                     store, service, kind, last_id, full_batches)
    FROM (SELECT service, kind, max(id) AS last_id FROM raw_fresh WHERE problem IS NULL
          GROUP BY service, kind) AS waiting
         LEFT JOIN attempts USING (service, kind),
         unnest(ARRAY['@extschema@.profile_store_begin_attempt',
                      '@extschema@.profile_store_next_batch'])
             WITH ORDINALITY AS steps (step, place)
    WHERE (count IS NOT NULL) = have_failed
    ORDER BY count, service, kind, place;
END $function$;
COMMENT ON FUNCTION profile_store_compaction_steps(regnamespace, boolean, boolean)
IS 'part of the store: the steps that compact the services whose last attempt failed, or the rest';

CREATE OR REPLACE FUNCTION profile_store_folding_steps(name text)
RETURNS SETOF text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET datestyle = 'ISO' SET jit = off AS $function$
DECLARE
    store regnamespace := @extschema@.profile_store_named(name);
    this text := format('%L::regnamespace', store);
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    RETURN QUERY
    SELECT 'SELECT @extschema@.profile_store_fold'
           || format('(%s, %L::text, %L::text, %L::timestamptz)', this, service, kind, day)
    FROM days_to_fold WHERE due <= now() ORDER BY due;
    RETURN NEXT 'SELECT @extschema@.profile_store_drop_symbols(' || this || ')';
END $function$;
COMMENT ON FUNCTION profile_store_folding_steps(text)
IS 'part of the store: the steps that fold the days that are due, and drop unused symbols';

-- Maintenance asks for the later steps once it has run the first, which decide what they are.
-- The services that have failed before come last, since they may end the backend again.
CREATE OR REPLACE FUNCTION profile_store_steps(name text, full_batches boolean, later boolean)
RETURNS SETOF text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET datestyle = 'ISO' SET jit = off AS $function$
DECLARE
    store regnamespace := @extschema@.profile_store_named(name);
    this text := format('%L::regnamespace', store);
    today timestamptz := date_trunc('day', now());
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    IF NOT later THEN
        DELETE FROM blockers;

        -- An archive of years, or a wrong clock, must not make thousands of partitions.
        RETURN QUERY
        SELECT 'SELECT @extschema@.profile_store_add_day'
               || format('(%s, %L::timestamptz)', this, day)
        FROM (SELECT date_trunc('day', at) FROM raw_fresh
              WHERE at >= date_trunc('day',
                                     now() - least((SELECT keep_raw FROM settings), '100 days'))
                AND at < today + '31 days'
              UNION
              SELECT date_trunc('day', at) FROM raw_other
              WHERE at >= today + '1 day' AND at < today + '31 days'
              UNION VALUES (today), (today + '1 day')) AS days (day) ORDER BY day;
        RETURN QUERY SELECT @extschema@.profile_store_compaction_steps(store, full_batches, false);
        RETURN NEXT 'SELECT @extschema@.profile_store_drop_day(' || this || ')';
        RETURN NEXT 'SELECT @extschema@.profile_store_expire_rows(' || this || ')';
        RETURN NEXT 'SELECT @extschema@.profile_store_expire_rest(' || this || ')';
    ELSE
        RETURN QUERY SELECT @extschema@.profile_store_folding_steps(name);
        RETURN QUERY
        SELECT 'SELECT @extschema@.profile_store_renew_symbols'
               || format('(%s, %s::bigint)', this, id)
        FROM symbols_to_check WHERE is_stale;
        RETURN QUERY SELECT @extschema@.profile_store_compaction_steps(store, full_batches, true);
        RETURN NEXT 'SELECT @extschema@.profile_store_list_work(' || this || ', 1)';
        RETURN NEXT 'SELECT @extschema@.profile_store_name_next'
                    || format('(%L::text) IS NOT NULL', name);
        RETURN NEXT 'SELECT @extschema@.profile_store_expire_files(' || this || ')';
    END IF;
END $function$;
COMMENT ON FUNCTION profile_store_steps(text, boolean, boolean)
IS 'part of the store: the first or the later steps of a run of maintenance';

-- A procedure that commits cannot have a SET clause, so every name in these has its schema.
-- If "failures" is not null, an error is added to it as its SQLSTATE, message and step.
CREATE OR REPLACE PROCEDURE profile_store_run(store text, step text, INOUT failures text[])
LANGUAGE plpgsql AS $procedure$
BEGIN
    LOOP
        COMMIT;
        -- A step must see all that was committed while it waited for its turn.
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        BEGIN
            EXIT WHEN @extschema@.profile_store_step(store, step)::boolean IS NOT TRUE;
        EXCEPTION WHEN OTHERS THEN
            IF failures IS NULL THEN
                RAISE;
            END IF;
            failures := pg_catalog.array_cat(failures, ARRAY[[SQLSTATE, SQLERRM, step]]);
            PERFORM @extschema@.profile_store_step(store, pg_catalog.concat(
                'SELECT @extschema@.profile_store_fail_attempt',
                pg_catalog.format('(%L::text, %L::text)', store, SQLSTATE)));
            EXIT;
        END;
    END LOOP;
END $procedure$;
COMMENT ON PROCEDURE profile_store_run(text, text, text[])
IS 'part of the store: repeat a step, in a new transaction each time, until it is done';

CREATE OR REPLACE FUNCTION profile_store_raise(failures text[])
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    IF failures[1][1] IS NOT NULL THEN
        RAISE USING ERRCODE = failures[1][1], MESSAGE = failures[1][2],
            DETAIL = format('The other steps were run.  Of %s that failed, the first was: %s',
                            array_length(failures, 1), failures[1][3]);
    END IF;
END $function$;
COMMENT ON FUNCTION profile_store_raise(text[])
IS 'part of the store: raise the first error that profile_store_run has gathered, if any';

CREATE OR REPLACE PROCEDURE profile_store_begin(store text)
LANGUAGE plpgsql AS $procedure$
DECLARE
    uncaught pg_catalog.text[];
BEGIN
    IF store IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'the name of the store must not be null';
    END IF;
    -- In a transaction block this fails with a better message than COMMIT would.
    PERFORM @extschema@.profile_store_step(store, 'SELECT true'::pg_catalog.text);

    CALL @extschema@.profile_store_run(store, pg_catalog.concat(
        'SELECT @extschema@.profile_store_upgrade(', pg_catalog.quote_literal(store),
        '::text, to_timestamp(', EXTRACT(epoch FROM pg_catalog.clock_timestamp()), ' + 10))'),
        uncaught);
END $procedure$;
COMMENT ON PROCEDURE profile_store_begin(text)
IS 'part of the store: check that it can be maintained, and upgrade it if need be';

CREATE OR REPLACE PROCEDURE profile_maintain(store text, full_batches boolean = false)
LANGUAGE plpgsql AS $procedure$
DECLARE
    later boolean;
    step pg_catalog.text;
    failures pg_catalog.text[] := '{}';
BEGIN
    CALL @extschema@.profile_store_begin(store);
    FOREACH later IN ARRAY ARRAY[false, true] LOOP
        FOREACH step IN ARRAY @extschema@.profile_store_step(store, pg_catalog.concat(
            'SELECT ARRAY(SELECT @extschema@.profile_store_steps',
            pg_catalog.format('(%L::text, %L::boolean, %L::boolean))',
                              store, full_batches IS TRUE, later))
        )::pg_catalog.text[]
        LOOP
            CALL @extschema@.profile_store_run(store, step, failures);
        END LOOP;
    END LOOP;
    COMMIT;
    PERFORM @extschema@.profile_store_raise(failures);
END $procedure$;
COMMENT ON PROCEDURE profile_maintain(text, boolean)
IS 'upgrade a store if need be, then compact, roll up and expire its rows';
