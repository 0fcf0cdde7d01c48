-- Upgrading a store
--
-- ALTER EXTENSION UPDATE touches no store.  Until its next maintenance a store keeps the
-- objects of its version, and a restored dump brings them back.  So these functions, which
-- a store of version 1 calls, must keep their arguments and must work on it:
--
--     profile_store_merged    profile_store_profiler
--     profile_store_recount   profile_store_tags
--
-- An upgrade is one transaction.  A migration alters or drops whatever today's definitions
-- cannot replace, and profile_store_define() then runs as it does for a new store.  Views and
-- functions are replaced in place, so that grants and the views that users built on them stay.

-- A release that changes any object of a store raises this.
CREATE OR REPLACE FUNCTION profile_store_version()
RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 2;
COMMENT ON FUNCTION profile_store_version()
IS 'part of the store: the version of a new one';

-- No command changes a function's arguments or result.  So a copy, with one piece of its definition
-- replaced, gets its name, options and grants.  The old function is renamed, by adding _1.
CREATE OR REPLACE FUNCTION profile_store_supersede(
    store regnamespace, signature text, new_signature text, piece text, replacement text)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    original regprocedure;
    command text;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    original := signature;
    command := replace(pg_get_functiondef(original), piece, replacement);
    EXECUTE format('ALTER FUNCTION %s RENAME TO %I',
                   original, split_part(signature, '(', 1) || '_1');
    EXECUTE command;

    -- First it loses what default privileges gave it.
    FOR command IN
        SELECT format(CASE WHEN oid <> original THEN 'REVOKE ALL ON FUNCTION %s FROM %s'
                           WHEN is_grantable THEN 'GRANT ALL ON FUNCTION %s TO %s WITH GRANT OPTION'
                           ELSE 'GRANT ALL ON FUNCTION %s TO %s' END,
                      new_signature, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
        FROM pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner)))
        WHERE oid IN (original, new_signature::regprocedure) ORDER BY oid = original
    LOOP
        EXECUTE command;
    END LOOP;
END $function$;
COMMENT ON FUNCTION profile_store_supersede(regnamespace, text, text, text, text)
IS 'part of the store: give a function of version 1 other arguments or another result';

-- A superseded function stays only if a user's object depends on it.  This runs after
-- profile_store_define(), when the store's own objects no longer do.
CREATE OR REPLACE FUNCTION profile_store_drop_superseded(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    BEGIN
        DROP FUNCTION dashboard_history_1;
    EXCEPTION WHEN dependent_objects_still_exist THEN
        EXECUTE $sql$
            CREATE OR REPLACE FUNCTION dashboard_history_1(c dashboard_choice, function_name text)
            RETURNS TABLE ("time" timestamptz, total bigint, self_share float8, total_share float8)
            STABLE BEGIN ATOMIC SELECT * FROM dashboard_history(c, function_name); END $sql$;
    END;
    BEGIN
        DROP FUNCTION merged_1;
    EXCEPTION WHEN dependent_objects_still_exist THEN
    END;
END $function$;
COMMENT ON FUNCTION profile_store_drop_superseded(regnamespace)
IS 'part of the store: drop the functions of version 1 that nothing needs';

CREATE OR REPLACE FUNCTION profile_store_migrate_from_1(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    ALTER TABLE settings ALTER version DROP DEFAULT;
    DROP TRIGGER insert_row ON profiles;
    DROP TRIGGER recount_days ON raw;
    DROP FUNCTION on_write, start_of, kind_of, profiler_of, recount;
    PERFORM @extschema@.profile_store_supersede(store, signature, new_signature, piece, replacement)
    FROM (VALUES ('dashboard_history(dashboard_choice, text)',
                  'dashboard_history(dashboard_choice, text)',
                  ', total bigint,', ', total numeric,'),
                 ('merged(text, text, tstzrange, jsonb, text)',
                  'merged(text, text, tstzrange, jsonb, text, jsonb)',
                  'NULL::text)', 'NULL::text, labels jsonb DEFAULT NULL)'))
         AS changes (signature, new_signature, piece, replacement);

    ALTER TABLE symbols ADD fullness float8 NOT NULL DEFAULT 0,
        ADD is_examined boolean NOT NULL DEFAULT false;
    DROP INDEX requests_arrived_at_idx;
    ALTER TABLE requests ADD connection uuid, ADD is_last boolean NOT NULL DEFAULT false,
        ALTER connection
            SET DEFAULT nullif(current_setting('pgprofile.connection', true), '')::uuid;
    ALTER TABLE raw ADD is_summed boolean NOT NULL DEFAULT false;
    ALTER TABLE sums
        ADD units text[],
        ADD fullness float8 NOT NULL DEFAULT 1,
        ADD symbols_id bigint REFERENCES symbols,
        ADD thin @extschema@.profile_thin,
        ADD functions @extschema@.profile_function_sums,
        ADD lacks text[],
        DROP CONSTRAINT sums_check,
        ADD CONSTRAINT has_one_form CHECK (num_nonnulls(p, thin) = (detail <> 'none')::int
                                           AND (thin IS NULL) = (symbols_id IS NULL));
    PERFORM @extschema@.profile_store_tables(store);

    -- Folding sets odd rows aside and fills in the function sums.  It takes the newest days first,
    -- and 500 a minute, so that new rows are not kept waiting.
    INSERT INTO days_to_fold
    SELECT service, kind, at, now() + row_number() OVER (ORDER BY at DESC) / 500 * interval '1 min',
           false
    FROM (SELECT service, kind, at FROM sums WHERE period = 'day' AND detail <> 'none'
          UNION SELECT service, kind, date_trunc('day', at, 'UTC') FROM raw_fresh) AS days;
    INSERT INTO symbols_to_check SELECT id, false FROM symbols;
END $function$;
COMMENT ON FUNCTION profile_store_migrate_from_1(regnamespace)
IS 'part of the store: alter or drop what version 2 cannot replace';

-- A store of version 1 has no place for counters or for other items, which every Sentry transaction
-- is.  Writers cannot wait for its upgrade: a long transaction can put that off, and a server may
-- have no spool.  So the first writer that needs these objects creates them, as the store's owner.
-- That alters nothing, and blocks no query.
CREATE OR REPLACE FUNCTION profile_store_extend_1(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
AS $function$
DECLARE
    caller text := current_setting('role');
    owner name := (SELECT pg_get_userbyid(relowner) FROM pg_class
                   WHERE oid = to_regclass(store || '.raw'));
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    IF NOT pg_has_role(owner, 'MEMBER') THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('store %s must be upgraded before it can take this', store),
            HINT = format('As its owner, run CALL profile_maintain(%L).',
                          (SELECT nspname FROM pg_namespace WHERE oid = store));
    END IF;
    PERFORM set_config('role', owner, true);

    -- Writers that come together take turns, and the later ones change nothing.
    LOCK TABLE settings IN EXCLUSIVE MODE;
    IF to_regclass('counter_series') IS NULL OR to_regclass('other_items') IS NULL THEN
        PERFORM @extschema@.profile_store_define_this(store);
        PERFORM @extschema@.profile_store_other_items(store);
        PERFORM @extschema@.profile_store_counting(store);
    END IF;
    PERFORM set_config('role', caller, true);
END $function$;
COMMENT ON FUNCTION profile_store_extend_1(regnamespace)
IS 'part of the store: give a store of version 1 the tables that writers need';

-- CREATE OR REPLACE resets what the owner has set with ALTER, such as a view's security_invoker
-- or a function's SECURITY DEFINER.  pg_get_functiondef() knows how each setting is quoted, and
-- writes each SET clause on a line of its own.
CREATE OR REPLACE FUNCTION profile_store_options(store regnamespace)
RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN QUERY
    SELECT format('ALTER VIEW %s SET (%s)', oid::regclass, array_to_string(reloptions, ', '))
    FROM pg_class WHERE relnamespace = store AND relkind = 'v' AND reloptions IS NOT NULL
    UNION ALL
    SELECT format('ALTER ROUTINE %s SECURITY DEFINER', oid::regprocedure)
    FROM pg_proc WHERE pronamespace = store AND prosecdef
    UNION ALL
    SELECT format('ALTER ROUTINE %s %s', oid::regprocedure,
                  substring(pg_get_functiondef(oid) FROM $$(?:\n SET (?:[^'\n]|'[^']*')*)+$$))
    FROM pg_proc WHERE pronamespace = store AND proconfig IS NOT NULL;
END $function$;
COMMENT ON FUNCTION profile_store_options(regnamespace)
IS 'part of the store: the statements that give its views and functions their options';

CREATE OR REPLACE FUNCTION profile_store_roll_up_1(
    store regnamespace, ids bigint[], since timestamptz, until timestamptz)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    INSERT INTO sums (period, at, service, kind, tags, tag_keys, metrics, detail, profiles,
                      first_at, last_at, p)
    SELECT period, at, service, kind, tags, tag_keys, metrics, 'raw', profiles, first_at, last_at,
           (SELECT @extschema@.profile_merge(@extschema@.profile_expand(thin, s))
            FROM symbols WHERE id = symbols_id)
    FROM @extschema@.profile_store_groups(store, ids, since, until);
END $function$;
COMMENT ON FUNCTION profile_store_roll_up_1(regnamespace, bigint[], timestamptz, timestamptz)
IS 'part of the store: add rows to the rollups of version 1, after a DELETE';

-- A step of maintenance.  New queries queue behind one that waits for an exclusive lock, so
-- an attempt soon gives up, lets them through, and asks to be run again until give_up_at.
CREATE OR REPLACE FUNCTION profile_store_upgrade(name text, give_up_at timestamptz)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms'
AS $function$
DECLARE
    store regnamespace := @extschema@.profile_store_named(name);
    old_version int;
    options text[];
    lost_option text;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    old_version := (SELECT version FROM settings);
    IF old_version = @extschema@.profile_store_version() THEN
        RETURN false;
    ELSIF old_version IS NULL OR old_version NOT BETWEEN 1 AND @extschema@.profile_store_version()
    THEN
        RAISE feature_not_supported USING
            MESSAGE = format('store %s has version %s, and this release knows versions 1 to %s',
                             store, old_version, @extschema@.profile_store_version()),
            HINT = 'Update the extension.';
    END IF;

    -- In the order in which writers take them.  Locking a view locks its tables too.
    LOCK TABLE requests, profiles, spans, hot_functions, function_history, services, rollups,
               settings IN ACCESS EXCLUSIVE MODE;
    IF (SELECT version FROM settings) <> old_version THEN
        RETURN true;
    END IF;

    IF old_version <= 1 THEN
        PERFORM @extschema@.profile_store_migrate_from_1(store);
    END IF;
    options := ARRAY(SELECT @extschema@.profile_store_options(store));
    PERFORM @extschema@.profile_store_define(store);
    FOR lost_option IN SELECT unnest(options) EXCEPT SELECT @extschema@.profile_store_options(store)
    LOOP
        EXECUTE lost_option;
    END LOOP;
    IF old_version <= 1 THEN
        PERFORM @extschema@.profile_store_drop_superseded(store);
    END IF;
    RAISE NOTICE 'upgraded store % from version % to %',
        store, old_version, @extschema@.profile_store_version();
    RETURN false;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    IF clock_timestamp() >= give_up_at THEN
        RAISE lock_not_available USING
            MESSAGE = format('could not upgrade store %s, because it is in use', store),
            DETAIL = (SELECT 'Processes with a lock on it: ' || coalesce(
                                 string_agg(DISTINCT pid::text, ', '), 'none now') || '.'
                      FROM pg_locks JOIN pg_class ON oid = relation
                      WHERE relnamespace = store AND granted AND pid <> pg_backend_pid()
                        AND database = (SELECT oid FROM pg_database
                                        WHERE datname = current_database())),
            HINT = 'The store works as before.  Maintain it again when they have finished.';
    END IF;
    -- At random, so that two upgrades do not keep meeting.
    PERFORM pg_sleep(0.25 + random() / 2);
    RETURN true;
END $function$;
COMMENT ON FUNCTION profile_store_upgrade(text, timestamptz)
IS 'part of the store: bring it to the current version';
