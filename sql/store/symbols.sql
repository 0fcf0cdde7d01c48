-- Removing from a store's symbols what no row uses any more

-- Symbols are stale if they have the names or metadata of a row that was deleted or has moved.
CREATE OR REPLACE FUNCTION profile_store_doubt_symbols(
    store regnamespace, ids bigint[], are_stale boolean)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    INSERT INTO symbols_to_check AS listed SELECT unnest(ids), are_stale
    ON CONFLICT (id) DO UPDATE SET is_stale = true WHERE are_stale AND NOT listed.is_stale;
    PERFORM @extschema@.profile_store_unexamine(store, ids);
END $function$;
COMMENT ON FUNCTION profile_store_doubt_symbols(regnamespace, bigint[], boolean)
IS 'part of the store: note that these symbols have lost rows';

CREATE OR REPLACE FUNCTION profile_store_make_plain(store regnamespace, ids bigint[])
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    UPDATE sums SET thin = NULL, symbols_id = NULL,
                    p = (SELECT @extschema@.profile_merge(@extschema@.profile_expand(thin, s))
                         FROM symbols WHERE id = symbols_id)
    WHERE id = ANY (ids);
END $function$;
COMMENT ON FUNCTION profile_store_make_plain(regnamespace, bigint[])
IS 'part of the store: make these thin sums independent of their symbols';

-- The rows that are left get new symbols, for each service and kind.
CREATE OR REPLACE FUNCTION profile_store_renew_symbols(store regnamespace, old_id bigint)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    ids bigint[];
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    FOR ids IN SELECT array_agg(id) FROM raw_thin WHERE symbols_id = old_id GROUP BY service, kind
    LOOP
        WITH made AS (
            INSERT INTO symbols (s, fullness)
            SELECT @extschema@.profile_symbols_agg(@extschema@.profile_expand(thin, s)),
                   max(fullness)
            FROM raw_thin JOIN symbols ON symbols.id = symbols_id
            WHERE symbols_id = old_id AND raw_thin.id = ANY (ids)
            RETURNING id, s
        )
        UPDATE raw_thin
        SET symbols_id = (SELECT id FROM made),
            thin = @extschema@.profile_shrink(
                @extschema@.profile_expand(thin, (SELECT s FROM symbols WHERE id = old_id)),
                (SELECT s FROM made))
        WHERE symbols_id = old_id AND id = ANY (ids);
    END LOOP;
    PERFORM @extschema@.profile_store_make_plain(store, array_agg(id))
    FROM sums WHERE symbols_id = old_id;
    DELETE FROM symbols_to_check WHERE id = old_id;
    DELETE FROM symbols WHERE id = old_id;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_renew_symbols(regnamespace, bigint)
IS 'part of the store: replace stale symbols with those of the rows that are left';

-- Symbols that only sums still use stay on the list, until those are folded or expire.
-- OFFSET 0 asks an index once for each value, where a join might read every row.
CREATE OR REPLACE FUNCTION profile_store_drop_symbols(store regnamespace)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    DELETE FROM symbols_to_check AS listed
    WHERE NOT is_stale AND EXISTS (SELECT FROM raw_thin WHERE symbols_id = listed.id OFFSET 0);

    WITH unused AS (
        DELETE FROM symbols_to_check AS listed
        WHERE NOT is_stale AND NOT EXISTS (SELECT FROM sums WHERE symbols_id = listed.id OFFSET 0)
        RETURNING id
    )
    DELETE FROM symbols WHERE id = ANY (ARRAY(TABLE unused));
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_drop_symbols(regnamespace)
IS 'part of the store: drop the symbols that nothing uses any more';
