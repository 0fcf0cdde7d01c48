-- Compacting fresh rows into thin rows that share their symbols
--
-- If ANALYZE has found only dead rows in raw_fresh, all of its indexes look equally cheap, and the
-- planner may read every service's rows.  So the queries here and in fresh_sums.sql are written
-- such that only the right index serves their conditions and their order.

CREATE OR REPLACE FUNCTION profile_store_batch_step(internal, bigint, profile)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE COST 5000;
COMMENT ON FUNCTION profile_store_batch_step(internal, bigint, profile)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_store_batch_final(internal)
RETURNS profile_store_batched AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT COST 200000;
COMMENT ON FUNCTION profile_store_batch_final(internal) IS 'aggregate final function';

CREATE OR REPLACE AGGREGATE profile_store_batch(id bigint, p profile) (
    STYPE = internal, SFUNC = profile_store_batch_step, FINALFUNC = profile_store_batch_final
);
COMMENT ON AGGREGATE profile_store_batch(bigint, profile)
IS 'part of the store: the symbols of as many of the first rows as fit in memory';

CREATE OR REPLACE FUNCTION profile_store_shrink(
    id bigint, p profile, s profile_symbols, lists bytea)
RETURNS profile_thin AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2000;
COMMENT ON FUNCTION profile_store_shrink(bigint, profile, profile_symbols, bytea)
IS 'part of the store: profile_shrink() of a row that profile_store_batch() has taken';

CREATE OR REPLACE FUNCTION profile_store_unpacked_size(p profile)
RETURNS bigint AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_store_unpacked_size(profile)
IS 'part of the store: the bytes of its names, frames and stacks when decompressed';

CREATE OR REPLACE FUNCTION profile_store_give_up(store regnamespace, row_id bigint, reason text)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    UPDATE raw_fresh SET problem = reason WHERE id = row_id;
    RAISE WARNING 'row % of %.profiles cannot be compacted: %', row_id, store, reason;
END $function$;
COMMENT ON FUNCTION profile_store_give_up(regnamespace, bigint, text)
IS 'part of the store: leave a row fresh, and do not try it again';

-- PostgreSQL reports a damaged index or TOAST value as we report a damaged profile.  So the value
-- is fetched first, where such an error is not caught, and then decoded without touching a table.
CREATE OR REPLACE FUNCTION profile_store_is_damaged(p profile)
RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM @extschema@.profile_send(p);
    BEGIN
        PERFORM @extschema@.profile_shrink(p, @extschema@.profile_symbols_agg(p)),
                @extschema@.profile_store_functions(p);
        RETURN false;
    EXCEPTION WHEN internal_error THEN
        RETURN true;
    END;
END $function$;
COMMENT ON FUNCTION profile_store_is_damaged(profile)
IS 'part of the store: whether a value cannot be decoded';

-- Rows that do not fit in memory stay fresh.  Halving finds a row that cannot be compacted.
--
-- Planning would take as long as compacting a few rows, so one plan serves all batches: the
-- subquery hides the number of ids, and the plan uses the index however small the table was.
CREATE OR REPLACE FUNCTION profile_store_compact(store regnamespace, ids bigint[])
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off AS $function$
DECLARE
    half int := cardinality(ids) / 2;
    batch record;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    BEGIN
        WITH offered AS (
            SELECT @extschema@.profile_store_batch(id, fresh) AS first,
                   array_agg(id) AS in_order, bool_or(is_summed) AS has_summed
            FROM (SELECT * FROM (SELECT id, at, fresh, is_summed FROM raw_fresh
                                 WHERE id = ANY ((SELECT ids)::bigint[]) OFFSET 0) AS found
                  ORDER BY at, id) AS by_time
        ), made AS (
            INSERT INTO symbols (s, fullness, is_examined)
            SELECT (first).s, (first).fullness,
                   NOT @extschema@.profile_store_symbols_may_lack((first).s)
            FROM offered
            RETURNING id
        ), moved AS (
            UPDATE raw SET symbols_id = (SELECT id FROM made), fresh = NULL, is_summed = false,
                           thin = @extschema@.profile_store_shrink(
                               id, fresh, (SELECT (first).s FROM offered),
                               (SELECT (first).lists FROM offered))
            WHERE symbols_id IS NULL
              AND id = ANY ((SELECT in_order[:(first).taken] FROM offered)::bigint[])
            RETURNING id, service, kind, at
        )
        SELECT service, kind, array_agg(id) AS ids, min(at) AS first_at, max(at) AS last_at,
               (SELECT has_summed FROM offered)
        INTO STRICT batch FROM moved GROUP BY service, kind;
        PERFORM @extschema@.profile_store_roll_up(
            store, batch.ids, batch.first_at, batch.last_at, 'raw'::text, true);
        IF batch.has_summed THEN
            PERFORM @extschema@.profile_store_discard_fresh_sums(
                store, batch.service, batch.kind, batch.first_at, batch.last_at);
        END IF;
    EXCEPTION WHEN data_exception OR program_limit_exceeded OR internal_error THEN
        IF half > 0 THEN
            PERFORM @extschema@.profile_store_compact(store, ids[:half]);
            PERFORM @extschema@.profile_store_compact(store, ids[half + 1:]);
        ELSIF SQLSTATE NOT LIKE 'XX%'
              OR (SELECT @extschema@.profile_store_is_damaged(fresh) FROM raw_fresh
                  WHERE id = ids[1]) THEN
            PERFORM @extschema@.profile_store_give_up(store, ids[1], SQLERRM);
        ELSE
            RAISE;
        END IF;
    END;
END $function$;
COMMENT ON FUNCTION profile_store_compact(regnamespace, bigint[])
IS 'part of the store: compact and roll up these rows, of one service and kind';

-- Rows after last_id are left to the next run, so that this one ends beside any writer.
--
-- A day that has 8 MB of the rows shares its batch with no other day.  Its symbols may be large,
-- and a reader of the next day's partition would have to decode them too.
CREATE OR REPLACE FUNCTION profile_store_due_rows(
    store regnamespace, of_service text, of_kind text, last_id bigint, full_batches boolean)
RETURNS bigint[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    setting record;
    ids bigint[];
    is_worth_it boolean;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    SELECT * INTO STRICT setting FROM settings;

    SELECT array_agg(id ORDER BY at, id) FILTER (WHERE is_in_batch),
           count(*) = setting.batch_rows OR sum(bytes) >= setting.batch_bytes
           OR min(arrived_at) <= now() - setting.batch_wait
    INTO ids, is_worth_it
    FROM (SELECT *, day = first_value(day) OVER by_day
                    OR max(bytes_of_day) OVER by_day < 8 * 2^20 AS is_in_batch
          FROM (SELECT *, sum(bytes) OVER (PARTITION BY day) AS bytes_of_day,
                       sum(bytes) OVER (ORDER BY at ROWS UNBOUNDED PRECEDING) - bytes
                           AS bytes_before
                FROM (SELECT id, at, date_bin('1 day', at, '0001-01-01 UTC') AS day, arrived_at,
                             pg_column_size(fresh) AS bytes
                      FROM raw_fresh
                      WHERE service = ANY (ARRAY[of_service]) AND kind = of_kind
                        AND id + 0 <= last_id AND problem IS NULL
                      ORDER BY service, at LIMIT setting.batch_rows) AS earliest) AS sized
          WHERE bytes_before < setting.batch_bytes
          WINDOW by_day AS (ORDER BY day)) AS offered;
    RETURN CASE WHEN is_worth_it OR NOT full_batches THEN ids END;
END $function$;
COMMENT ON FUNCTION profile_store_due_rows(regnamespace, text, text, bigint, boolean)
IS 'part of the store: the rows of the next batch of a service and kind, if one is due';

-- A backend that is killed for its memory can record nothing.  So an attempt is committed before
-- the work, and deleted after it.  Each one that is left over makes the next batch a quarter as
-- large, and each batch that succeeds undoes that once.
CREATE OR REPLACE FUNCTION profile_store_begin_attempt(
    store regnamespace, of_service text, of_kind text, last_id bigint, full_batches boolean)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    IF @extschema@.profile_store_due_rows(store, of_service, of_kind, last_id, full_batches)
       IS NOT NULL THEN
        LOCK TABLE settings IN EXCLUSIVE MODE;
        INSERT INTO attempts (service, kind) VALUES (of_service, of_kind)
        ON CONFLICT (service, kind) DO UPDATE SET count = attempts.count + 1, pid = excluded.pid
        WHERE NOT EXISTS (SELECT FROM pg_stat_get_activity(attempts.pid)
                          WHERE pid = attempts.pid AND pid <> excluded.pid);
    END IF;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_begin_attempt(regnamespace, text, text, bigint, boolean)
IS 'part of the store: note that compaction of a service and kind begins';

-- A smaller batch helps only where memory was short.
CREATE OR REPLACE FUNCTION profile_store_fail_attempt(name text, state text)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', @extschema@.profile_store_named(name) || ', pg_temp', true);
    DELETE FROM attempts WHERE pid = pg_backend_pid() AND state <> '53200';
    UPDATE attempts SET pid = NULL WHERE pid = pg_backend_pid();
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_fail_attempt(text, text)
IS 'part of the store: note that this session''s step has failed with this SQLSTATE';

CREATE OR REPLACE FUNCTION profile_store_next_batch(
    store regnamespace, of_service text, of_kind text, last_id bigint, full_batches boolean)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    -- By then, several attempts have failed on the first row alone.
    max_failures constant int := 10;
    failures int;
    ids bigint[];
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    ids := @extschema@.profile_store_due_rows(store, of_service, of_kind, last_id, full_batches);
    IF ids IS NULL THEN
        DELETE FROM attempts WHERE (service, kind) = (of_service, of_kind);
        RETURN @extschema@.profile_store_sum_fresh(store, of_service, of_kind);
    END IF;

    failures := coalesce((SELECT count - 1 FROM attempts
                          WHERE (service, kind) = (of_service, of_kind)), 0);
    IF failures >= max_failures THEN
        PERFORM @extschema@.profile_store_give_up(
            store, ids[1], 'it ran out of memory or was ended, time after time'::text);
        UPDATE attempts SET count = 1 WHERE (service, kind) = (of_service, of_kind);
    ELSE
        PERFORM @extschema@.profile_store_compact(
            store, ids[:greatest(cardinality(ids) >> (2 * failures), 1)]);
        UPDATE attempts SET count = count - 1
        WHERE (service, kind) = (of_service, of_kind) AND count > 1;
    END IF;
    RETURN true;
END $function$;
COMMENT ON FUNCTION profile_store_next_batch(regnamespace, text, text, bigint, boolean)
IS 'part of the store: compact a batch of a service and kind';
