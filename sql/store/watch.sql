-- The watch

CREATE OR REPLACE PROCEDURE profile_watch(store text)
LANGUAGE plpgsql AS $procedure$
BEGIN
    CALL @extschema@.profile_store_begin(store);
END $procedure$;
COMMENT ON PROCEDURE profile_watch(text) IS 'look for regressions, and update a store''s findings';
