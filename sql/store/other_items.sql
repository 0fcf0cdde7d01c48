-- Sentry's errors, logs and all else that is not a profile and was not forwarded

CREATE OR REPLACE FUNCTION profile_store_other_items(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
AS $function$
DECLARE
    is_new boolean := to_regclass(store || '.other_items') IS NULL;
    writer text;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE $sql$

CREATE TABLE IF NOT EXISTS other_items (
    service text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    type text NOT NULL,
    payload bytea NOT NULL,
    headers jsonb NOT NULL DEFAULT '{}',
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY
);
CREATE INDEX IF NOT EXISTS other_items_at_idx ON other_items (at);
COMMENT ON TABLE other_items IS 'Sentry''s errors, logs and other items that were not forwarded';
COMMENT ON COLUMN other_items.at IS 'when the server received the item';
COMMENT ON COLUMN other_items.headers IS 'the item''s other headers, and its envelope''s event_id';

    $sql$;

    -- A role that could run the server before an upgrade must still be able to.
    FOR writer IN
        SELECT coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')
        FROM pg_class, aclexplode(relacl)
        WHERE is_new AND oid = to_regclass('requests') AND privilege_type = 'INSERT'
    LOOP
        EXECUTE 'GRANT INSERT ON other_items TO ' || writer;
    END LOOP;
END $function$;
COMMENT ON FUNCTION profile_store_other_items(regnamespace)
IS 'part of the store: create the table other_items unless it is there';

CREATE OR REPLACE FUNCTION profile_store_add_item(
    store text, payload bytea, type text, service text, received timestamptz, headers jsonb)
RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    path text := @extschema@.profile_store_enter(store);
BEGIN
    IF store IS NULL OR payload IS NULL THEN
        RETURN NULL;
    END IF;
    IF to_regclass('other_items') IS NULL THEN
        PERFORM @extschema@.profile_store_extend_1(quote_ident(store)::regnamespace);
    END IF;
    INSERT INTO other_items (service, at, type, payload, headers)
    VALUES (service, received, type, payload, coalesce(headers, '{}'));
    RETURN 1;
END $function$;
COMMENT ON FUNCTION profile_store_add_item(text, bytea, text, text, timestamptz, jsonb)
IS 'part of the store: add a row to other_items';
