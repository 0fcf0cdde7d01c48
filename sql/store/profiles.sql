-- The view profiles, and writing to it

-- It runs as the view's owner, so that writers need privileges on the view alone.
CREATE OR REPLACE FUNCTION profile_store_insert()
RETURNS trigger AS 'MODULE_PATHNAME'
LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION profile_store_insert()
IS 'part of the store: check a new row, fill in its defaults and store it';

-- A dump of a store of version 1 calls this.
CREATE OR REPLACE FUNCTION profile_store_profiler(p profile)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_store_profiler(profile)
IS 'part of the store: the id by which spans know a Sentry profile';

CREATE OR REPLACE FUNCTION profile_store_writing(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE $sql$

CREATE OR REPLACE VIEW profiles AS
SELECT raw.id, at, service, kind, tags, coalesce(fresh, @extschema@.profile_expand(thin, s)) AS p
FROM raw LEFT JOIN symbols ON symbols.id = symbols_id;
COMMENT ON VIEW profiles IS 'every profile; takes INSERT, COPY and DELETE';

CREATE OR REPLACE TRIGGER insert_row INSTEAD OF INSERT ON profiles
FOR EACH ROW EXECUTE FUNCTION @extschema@.profile_store_insert();

-- A rule, since a trigger would be handed each profile whole.  Naming settings makes the
-- statement wait for maintenance before it takes its snapshot, so no row moves under it.
CREATE OR REPLACE RULE delete_rows AS ON DELETE TO profiles DO INSTEAD
DELETE FROM raw
WHERE raw.id = OLD.id AND raw.at = OLD.at AND EXISTS (SELECT FROM settings FOR UPDATE)
RETURNING OLD.*;

-- This too runs as the owner, so it must not serve a table that another role can alter.
CREATE OR REPLACE FUNCTION after_delete() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    store regnamespace := quote_ident(TG_TABLE_SCHEMA);
BEGIN
    IF (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = TG_RELID) <> current_user THEN
        RAISE insufficient_privilege USING MESSAGE =
            'after_delete() and ' || TG_RELID::regclass || ' must have the same owner';
    END IF;
    PERFORM @extschema@.profile_store_recount(store, service, kind, day)
    FROM (SELECT DISTINCT service, kind, date_trunc('day', at, 'UTC') AS day
          FROM deleted WHERE symbols_id IS NOT NULL) AS days;
    PERFORM @extschema@.profile_store_discard_fresh_sums(store, service, kind, min(at), max(at))
    FROM deleted WHERE is_summed GROUP BY service, kind;
    PERFORM @extschema@.profile_store_doubt_symbols(store, array_agg(DISTINCT symbols_id))
    FROM deleted WHERE symbols_id IS NOT NULL;
    RETURN NULL;
END $$;
COMMENT ON FUNCTION after_delete IS 'internal';
REVOKE EXECUTE ON FUNCTION after_delete FROM PUBLIC;

CREATE OR REPLACE TRIGGER recount_days AFTER DELETE ON raw REFERENCING OLD TABLE AS deleted
FOR EACH STATEMENT EXECUTE FUNCTION after_delete();

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_writing(regnamespace)
IS 'part of the store: define the view profiles';
