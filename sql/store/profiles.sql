-- The view profiles, and writing to it

-- It runs as the view's owner, so that writers need privileges on the view alone.
CREATE OR REPLACE FUNCTION profile_store_insert()
RETURNS trigger AS 'MODULE_PATHNAME'
LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION profile_store_insert()
IS 'part of the store: check a new row, fill in its defaults and store it';

CREATE OR REPLACE FUNCTION profile_store_check_update(
    id bigint, at timestamptz, service text, kind text, tags jsonb, p profile, old_id bigint,
    old_p profile, is_latest boolean)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_store_check_update(bigint, timestamptz, text, text, jsonb, profile,
                                               bigint, profile, boolean)
IS 'part of the store: check an updated row, and return its service';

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
FROM raw LEFT JOIN symbols ON symbols.id = symbols_id
WHERE @extschema@.profile_store_may_read(this_store(), 'profiles'::text);
COMMENT ON VIEW profiles IS 'every profile; takes INSERT, COPY, UPDATE and DELETE';

CREATE OR REPLACE TRIGGER insert_row INSTEAD OF INSERT ON profiles
FOR EACH ROW EXECUTE FUNCTION @extschema@.profile_store_insert();

-- A rule, since a trigger would be handed each profile whole.  Naming settings makes the
-- statement wait for maintenance before it takes its snapshot, so no row moves under it.
CREATE OR REPLACE RULE delete_rows AS ON DELETE TO profiles DO INSTEAD
DELETE FROM raw
WHERE raw.id = OLD.id AND raw.at = OLD.at AND EXISTS (SELECT FROM settings FOR UPDATE)
  AND @extschema@.profile_store_may_change(this_store(), quote_ident(current_user)::regrole)
RETURNING OLD.*;

-- NEW is computed from the statement's snapshot, while raw is the row's latest version.
CREATE OR REPLACE RULE update_rows AS ON UPDATE TO profiles DO INSTEAD
UPDATE raw
SET at = NEW.at, kind = NEW.kind, tags = NEW.tags, is_summed = false,
    service = @extschema@.profile_store_check_update(
        NEW.id, NEW.at, NEW.service, NEW.kind, NEW.tags, NEW.p, OLD.id, OLD.p,
        (raw.service, raw.kind, raw.tags) = (OLD.service, OLD.kind, OLD.tags))
WHERE raw.id = OLD.id AND raw.at = OLD.at AND EXISTS (SELECT FROM settings FOR UPDATE)
  AND @extschema@.profile_store_may_change(this_store(), quote_ident(current_user)::regrole)
RETURNING raw.id, raw.at, raw.service, raw.kind, raw.tags, OLD.p;

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_writing(regnamespace)
IS 'part of the store: define the view profiles';
