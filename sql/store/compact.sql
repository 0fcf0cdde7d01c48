-- Compacting fresh rows into thin rows that share their symbols

-- Halving finds a row that cannot be compacted.  It stays fresh, and is not tried again.
CREATE OR REPLACE FUNCTION profile_store_compact(store regnamespace, ids bigint[])
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    half int := cardinality(ids) / 2;
    batch record;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    BEGIN
        WITH made AS (
            INSERT INTO symbols (s)
            SELECT @extschema@.profile_symbols_agg(fresh) FROM raw_fresh WHERE id = ANY (ids)
            RETURNING id, s
        ), moved AS (
            UPDATE raw SET symbols_id = (SELECT id FROM made), fresh = NULL, is_summed = false,
                           thin = @extschema@.profile_shrink(fresh, (SELECT s FROM made))
            WHERE symbols_id IS NULL AND id = ANY (ids)
            RETURNING service, kind, at
        )
        SELECT service, kind, min(at) AS first_at, max(at) AS last_at INTO STRICT batch
        FROM moved GROUP BY service, kind;
        PERFORM @extschema@.profile_store_roll_up(
            store, ids, batch.first_at, batch.last_at, 'raw'::text);
        PERFORM @extschema@.profile_store_discard_fresh_sums(
            store, batch.service, batch.kind, batch.first_at, batch.last_at);
    EXCEPTION WHEN data_exception OR program_limit_exceeded OR internal_error THEN
        IF half > 0 THEN
            PERFORM @extschema@.profile_store_compact(store, ids[:half]);
            PERFORM @extschema@.profile_store_compact(store, ids[half + 1:]);
        ELSE
            UPDATE raw_fresh SET problem = SQLERRM WHERE id = ids[1];
            RAISE WARNING 'row % of %.profiles cannot be compacted: %', ids[1], store, SQLERRM;
        END IF;
    END;
END $function$;
COMMENT ON FUNCTION profile_store_compact(regnamespace, bigint[])
IS 'part of the store: compact and roll up these rows, of one service and kind';

-- Rows after last_id are left to the next run, so that this one ends beside any writer.
CREATE OR REPLACE FUNCTION profile_store_next_batch(
    store regnamespace, of_service text, of_kind text, last_id bigint, full_batches boolean)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    setting record;
    ids bigint[];
    is_worth_it boolean;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    SELECT * INTO STRICT setting FROM settings;

    SELECT array_agg(id), count(*) = setting.batch_rows OR sum(bytes) >= setting.batch_bytes
                          OR min(arrived_at) <= now() - setting.batch_wait
    INTO ids, is_worth_it
    FROM (SELECT *, sum(bytes) OVER (ORDER BY at ROWS UNBOUNDED PRECEDING) - bytes AS bytes_before
          FROM (SELECT id, at, arrived_at, pg_column_size(fresh) AS bytes FROM raw_fresh
                WHERE (service, kind) = (of_service, of_kind) AND id <= last_id AND problem IS NULL
                ORDER BY at LIMIT setting.batch_rows) AS earliest) AS sized
    WHERE bytes_before < setting.batch_bytes;
    IF ids IS NULL OR (full_batches AND NOT is_worth_it) THEN
        PERFORM @extschema@.profile_store_sum_fresh(store, of_service, of_kind);
        RETURN false;
    END IF;

    PERFORM @extschema@.profile_store_compact(store, ids);
    RETURN true;
END $function$;
COMMENT ON FUNCTION profile_store_next_batch(regnamespace, text, text, bigint, boolean)
IS 'part of the store: compact a batch of a service and kind';
