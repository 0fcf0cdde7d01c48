-- Creating a store.  The rules here hold for every file of this folder.
--
-- A store is a schema of ordinary tables and views, which belong to its owner and not to the
-- extension.  profile_store_define() lists the functions that define them.  Each of those can
-- run again on a store that exists: see upgrade.sql.  The rest of the store's logic is in
-- functions of the extension, which take the store as an argument.
--
-- Other roles may create objects beside the extension, so its schema is never on the search
-- path.  A function here puts the store alone on the path, and qualifies the extension's
-- names.  Arguments have exactly the declared types: a bare literal would prefer another
-- role's overload that takes text.

-- The constant is an OID, so it stays right if the schema is renamed.  Whoever may call the
-- store's other functions must be able to call this, whatever the default privileges.
CREATE OR REPLACE FUNCTION profile_store_define_this(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION this_store() RETURNS regnamespace IMMUTABLE PARALLEL SAFE
        RETURN %L::regnamespace;
        GRANT EXECUTE ON FUNCTION this_store TO PUBLIC;
        COMMENT ON FUNCTION this_store IS 'internal' $sql$, store);
END $function$;
COMMENT ON FUNCTION profile_store_define_this(regnamespace)
IS 'part of the store: define the function that returns its schema';

CREATE OR REPLACE FUNCTION profile_store_define(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    PERFORM @extschema@.profile_store_define_this(store);
    PERFORM @extschema@.profile_store_tables(store);
    PERFORM @extschema@.profile_store_other_items(store);
    PERFORM @extschema@.profile_store_writing(store);
    PERFORM @extschema@.profile_store_following(store);
    PERFORM @extschema@.profile_store_counting(store);
    PERFORM @extschema@.profile_store_debug_files(store);
    PERFORM @extschema@.profile_store_unnamed(store);
    PERFORM @extschema@.profile_store_reading(store);
    PERFORM @extschema@.profile_store_summing(store);
    PERFORM @extschema@.profile_store_dashboard(store);
    PERFORM @extschema@.profile_store_findings(store);
    PERFORM @extschema@.profile_store_notifications(store);

    INSERT INTO settings (version) VALUES (@extschema@.profile_store_version())
    ON CONFLICT ((true)) DO UPDATE SET version = excluded.version;
END $function$;
COMMENT ON FUNCTION profile_store_define(regnamespace)
IS 'part of the store: give a schema the objects of the current version';

CREATE OR REPLACE FUNCTION profile_store_claim_schema(name text)
RETURNS regnamespace
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    store regnamespace := to_regnamespace(quote_ident(name));
BEGIN
    -- In a search path, "$user" would name another schema.
    IF name IN ('', '$user') OR name <> name::pg_catalog.name::text THEN
        RAISE invalid_name USING MESSAGE = format('%L cannot be the name of a store', name);
    END IF;
    IF store IS NULL THEN
        EXECUTE format('CREATE SCHEMA %I', name);
        store := quote_ident(name);
    ELSIF EXISTS (SELECT FROM pg_depend
                  WHERE refclassid = 'pg_namespace'::regclass AND refobjid = store
                    AND classid <> 'pg_default_acl'::regclass) THEN
        RAISE duplicate_schema USING
            MESSAGE = format('schema %s already exists and is not empty', store),
            HINT = 'A store needs a schema of its own.';
    END IF;

    -- Whoever may create objects in a store can make its owner run them.  Default
    -- privileges can allow that even in a new schema.
    IF EXISTS (SELECT FROM pg_namespace, aclexplode(nspacl || acldefault('n', nspowner))
               WHERE oid = store AND privilege_type = 'CREATE'
                 AND pg_get_userbyid(grantee) <> current_user) THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('other roles may create objects in schema %s', store),
            HINT = 'Create the store as the owner of the schema, and grant CREATE to no one else.';
    END IF;
    RETURN store;
END $function$;
COMMENT ON FUNCTION profile_store_claim_schema(text)
IS 'part of the store: create its schema, or check that an existing one will do';

CREATE OR REPLACE FUNCTION profile_create_store(name text)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    store regnamespace := @extschema@.profile_store_claim_schema(name);
BEGIN
    PERFORM @extschema@.profile_store_define(store);
    PERFORM @extschema@.profile_store_add_day(store, now() + days * interval '24 hours')
    FROM generate_series(0, 1) AS days;
END $function$;
COMMENT ON FUNCTION profile_create_store(text) IS 'create a schema that keeps profiles';
