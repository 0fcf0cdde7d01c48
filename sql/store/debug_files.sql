-- A store's debug files: taking them in, choosing those of a row, and expiring them
--
-- naming.sql applies them to rows, and unnamed.sql records what rows still lack.

CREATE OR REPLACE FUNCTION profile_store_debug_files(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE $sql$

CREATE TABLE IF NOT EXISTS debug_files (
    file @extschema@.profile_debug_file NOT NULL,
    release text,
    service text,
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    type text NOT NULL,
    name text,
    ids text[] NOT NULL,
    detail text NOT NULL,
    uploaded_at timestamptz NOT NULL,
    passes int NOT NULL
);
CREATE INDEX IF NOT EXISTS debug_files_ids_idx ON debug_files USING gin (ids)
WITH (fastupdate = off);
CREATE UNIQUE INDEX IF NOT EXISTS debug_files_release_name_service_idx
ON debug_files (release, name, service) NULLS NOT DISTINCT WHERE release IS NOT NULL;
COMMENT ON TABLE debug_files IS 'what ELF files and source maps say; takes INSERT and DELETE';
COMMENT ON COLUMN debug_files.release IS 'the release whose bundle a source map is for';
COMMENT ON COLUMN debug_files.service IS 'the only service that it serves, or null for all';
COMMENT ON COLUMN debug_files.passes IS 'how often the rows that need it have been looked for';

-- It runs as the owner, so that an uploader needs only INSERT.
CREATE OR REPLACE FUNCTION before_upload() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
BEGIN
    IF (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = TG_RELID) <> current_user THEN
        RAISE insufficient_privilege USING MESSAGE =
            'before_upload() and ' || TG_RELID::regclass || ' must have the same owner';
    END IF;
    IF NEW.file IS NULL THEN
        RAISE not_null_violation USING MESSAGE = 'a row of debug_files needs "file"';
    END IF;
    SELECT kind, name, ids, detail, now(), 0
    INTO NEW.type, NEW.name, NEW.ids, NEW.detail, NEW.uploaded_at, NEW.passes
    FROM @extschema@.profile_debug_file_info(NEW.file);
    IF NEW.type = 'native' OR coalesce(NEW.name, '') = '' THEN
        NEW.release := NULL;
    END IF;
    IF NEW.release IS NULL AND NEW.ids = '{}' THEN
        RAISE check_violation USING
            MESSAGE = 'a debug file without an id needs a release, and the path of its bundle';
    END IF;
    RETURN CASE WHEN @extschema@.profile_store_admit_file(
                         quote_ident(TG_TABLE_SCHEMA)::regnamespace, NEW.file, NEW.release,
                         NEW.service) THEN NEW END;
END $$;
COMMENT ON FUNCTION before_upload IS 'internal';
REVOKE EXECUTE ON FUNCTION before_upload FROM PUBLIC;

CREATE OR REPLACE TRIGGER admit_file BEFORE INSERT ON debug_files
FOR EACH ROW EXECUTE FUNCTION before_upload();

-- Inserts of profiles add to it, and must not wait for each other.  So it has no foreign key and
-- no unique key of its own, and maintenance deletes all but the latest row of each use.
CREATE TABLE IF NOT EXISTS debug_file_uses (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    file_id bigint NOT NULL,
    service text NOT NULL,
    kind text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    bytes bigint NOT NULL
);
CREATE INDEX IF NOT EXISTS debug_file_uses_file_id_idx ON debug_file_uses (file_id, service, kind);
COMMENT ON TABLE debug_file_uses IS 'when each service and kind last used a debug file';

CREATE TABLE IF NOT EXISTS rows_to_name (id bigint PRIMARY KEY);
COMMENT ON TABLE rows_to_name IS 'the fresh rows that a new debug file may be for';

CREATE TABLE IF NOT EXISTS debuginfod_requests (
    build_id text PRIMARY KEY,
    attempts int NOT NULL DEFAULT 1,
    next_at timestamptz NOT NULL
);
COMMENT ON TABLE debuginfod_requests IS 'when debuginfod may be asked for a build again';

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_debug_files(regnamespace)
IS 'part of the store: create the table debug_files, and those that serve it';

-- An ELF file is new unless one with all its ids says as much, and it replaces those that say
-- less.  A source map replaces the one for the same bundle of the same release.  If that has an id
-- of its own, it stays for the rows that ask for that id.
CREATE OR REPLACE FUNCTION profile_store_admit_file(
    store regnamespace, new_file profile_debug_file, of_release text, of_service text)
RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    upload record := @extschema@.profile_debug_file_info(new_file);
    known bigint;
BEGIN
    IF store IS NULL OR new_file IS NULL THEN
        RETURN NULL;
    END IF;
    PERFORM set_config('search_path', store || ', pg_temp', true);
    -- Uploads take turns.  A lock on the table would make maintenance wait too.
    PERFORM pg_advisory_xact_lock('debug_files'::regclass::oid::int, 0);

    SELECT id INTO known
    FROM debug_files, @extschema@.profile_debug_file_info(file) AS old
    WHERE (of_release IS NULL AND debug_files.ids @> upload.ids
           OR release = of_release AND debug_files.name = upload.name)
      AND (service IS NULL AND of_release IS NULL OR service IS NOT DISTINCT FROM of_service)
      AND old.kind = upload.kind
      AND CASE WHEN of_release IS NOT NULL THEN old.digest = upload.digest
               ELSE (old.rank, old.locations) >= (upload.rank, upload.locations) END;
    IF FOUND THEN
        -- It is kept as long as a new one would be.
        UPDATE debug_files SET uploaded_at = now()
        WHERE id = known AND uploaded_at < now() - interval '1 hour';
        RETURN false;
    END IF;

    IF of_release IS NULL THEN
        DELETE FROM debug_files
        WHERE ids && upload.ids AND ids <@ upload.ids AND type = upload.kind AND release IS NULL
          AND (of_service IS NULL OR service = of_service)
          AND (SELECT (rank, locations) <= (upload.rank, upload.locations)
               FROM @extschema@.profile_debug_file_info(file));
    ELSE
        DELETE FROM debug_files
        WHERE (release, name) = (of_release, upload.name)
          AND service IS NOT DISTINCT FROM of_service AND ids <@ upload.ids;
        UPDATE debug_files SET release = NULL
        WHERE (release, name) = (of_release, upload.name)
          AND service IS NOT DISTINCT FROM of_service;
    END IF;
    RETURN true;
END $function$;
COMMENT ON FUNCTION profile_store_admit_file(regnamespace, profile_debug_file, text, text)
IS 'part of the store: whether a debug file is new; if so, remove those that it replaces';

CREATE OR REPLACE FUNCTION profile_store_add_debug_file(
    store text, file profile_debug_file, release text, service text)
RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    entered text := @extschema@.profile_store_enter(store);
BEGIN
    IF store IS NULL THEN
        RETURN NULL;
    END IF;
    INSERT INTO debug_files (file, release, service) VALUES (file, release, service);
    RETURN FOUND;
END $function$;
COMMENT ON FUNCTION profile_store_add_debug_file(text, profile_debug_file, text, text)
IS 'part of the store: add a debug file, and return whether it is new';

-- A row gets the files whose ids it has, and all source maps of its release.  Of two maps for one
-- bundle, that of the row's service prevails.  The use is noted about once an hour.
CREATE OR REPLACE FUNCTION profile_store_use_files(
    store regnamespace, of_service text, of_kind text, wanted text[], of_release text)
RETURNS bigint[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET jit = off AS $function$
DECLARE
    chosen bigint[];
BEGIN
    IF store IS NULL OR wanted IS NULL THEN
        RETURN NULL;
    END IF;
    PERFORM set_config('search_path', store || ', pg_temp', true);
    SELECT array_agg(id ORDER BY id) INTO chosen FROM debug_files AS candidate
    WHERE (ids && wanted OR release = of_release)
      AND (service = of_service
           OR service IS NULL
              AND (ids && wanted
                   OR NOT EXISTS (SELECT FROM debug_files
                                  WHERE (release, name, service)
                                        = (of_release, candidate.name, of_service) OFFSET 0)));
    IF chosen IS NOT NULL THEN
        INSERT INTO debug_file_uses (file_id, service, kind, bytes)
        SELECT id, of_service, of_kind, pg_column_size(file) FROM debug_files
        WHERE id = ANY (chosen) AND NOT EXISTS (
            SELECT FROM debug_file_uses
            WHERE (file_id, service, kind) = (debug_files.id, of_service, of_kind)
              AND at >= now() - (SELECT least('1 hour', greatest(keep_raw, keep_late) / 2)
                                 FROM settings) OFFSET 0);
    END IF;
    RETURN chosen;
END $function$;
COMMENT ON FUNCTION profile_store_use_files(regnamespace, text, text, text[], text)
IS 'part of the store: the debug files for a row, or null for none, whose use this notes';

-- A named frame no longer says which build it is of, so only debug_file_uses can tell that a file
-- is in use.  A use counts at least until the rows of its time have expired.  A file that an upload
-- has locked is about to be renewed or replaced.
CREATE OR REPLACE FUNCTION profile_store_expire_files(store regnamespace)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    oldest timestamptz;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    SELECT now() - greatest(keep_raw, keep_late) INTO STRICT oldest FROM settings;
    DELETE FROM debuginfod_requests WHERE next_at < now() - interval '1 day';

    -- Even to plan the next statement opens every partition and its indexes.
    IF NOT EXISTS (SELECT FROM debug_files) AND NOT EXISTS (SELECT FROM debug_file_uses) THEN
        RETURN false;
    END IF;
    DELETE FROM debug_file_uses AS use
    WHERE at < oldest AND NOT EXISTS (SELECT FROM raw
                                      WHERE (service, kind) = (use.service, use.kind)
                                        AND at <= use.at + interval '1 hour' AND problem IS NULL
                                      OFFSET 0)
       OR NOT EXISTS (SELECT FROM debug_files WHERE id = use.file_id)
       OR EXISTS (SELECT FROM debug_file_uses
                  WHERE (file_id, service, kind) = (use.file_id, use.service, use.kind)
                    AND (at, id) > (use.at, use.id));
    DELETE FROM debug_files WHERE id = ANY (ARRAY(
        SELECT id FROM debug_files
        WHERE uploaded_at < oldest AND passes > 1
          AND NOT EXISTS (SELECT FROM debug_file_uses WHERE file_id = debug_files.id)
        FOR UPDATE SKIP LOCKED));
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_expire_files(regnamespace)
IS 'part of the store: drop the debug files that are no longer used';

CREATE OR REPLACE FUNCTION profile_store_forget_files(store regnamespace, of_service text)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    DELETE FROM debug_files
    WHERE service = of_service
       OR id IN (SELECT file_id FROM debug_file_uses GROUP BY file_id
                 HAVING bool_and(service = of_service));
    DELETE FROM debug_file_uses WHERE service = of_service;
    DELETE FROM unnamed_sums WHERE service = of_service;
END $function$;
COMMENT ON FUNCTION profile_store_forget_files(regnamespace, text)
IS 'part of the store: remove the debug files that are for this service, or that only it has used';
