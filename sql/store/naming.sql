-- Naming a store's frames from its debug files
--
-- The insert trigger names a row as it arrives.  For the rows that are there already, a new file
-- is first turned into three lists of work:
--
--     rollups whose rows have expired     sums.lacks IS NULL
--     batches of thin rows                unnamed_sums.has_new_file, or NOT symbols.is_examined
--     fresh rows                          rows_to_name
--
-- Each step of maintenance then takes a bounded piece, and names rows together with their rollups.
-- The lists are in tables, so the next run finishes what one that was killed has left.
--
-- A row that is inserted during an upload may neither see the file nor be seen.  So the next
-- maintenance lists the fresh rows a second time.  A row that commits later still is named after
-- its compaction, since a new batch that may lack names starts out on its list.  So does a rollup
-- whose rows have just expired.

-- A failure only warns, since the profile is worth more than its names.
CREATE OR REPLACE FUNCTION profile_store_with_names(
    store regnamespace, service text, kind text, tags jsonb, p profile, wanted text[])
RETURNS profile
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET jit = off AS $function$
DECLARE
    files bigint[] := @extschema@.profile_store_use_files(
        store, service, kind, wanted, @extschema@.profile_store_release(p, tags));
BEGIN
    IF files IS NULL THEN
        RETURN p;
    END IF;
    PERFORM set_config('search_path', store || ', pg_temp', true);
    BEGIN
        RETURN coalesce((SELECT @extschema@.profile_store_symbolize(p, file)
                         FROM debug_files WHERE id = ANY (files)), p);
    EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
        RAISE WARNING 'a profile of service % stays without names: %', service, SQLERRM;
        RETURN p;
    END;
END $function$;
COMMENT ON FUNCTION profile_store_with_names(regnamespace, text, text, jsonb, profile, text[])
IS 'part of the store: the profile of a row or rollup, with the names that the store has for it';

-- Makes the first pass for new files if passes_done is 0, and the second if it is 1.  Nothing is
-- known yet of the fresh rows that are not summed, so they are all listed.
CREATE OR REPLACE FUNCTION profile_store_list_work(store regnamespace, passes_done int)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    new_ids text[];
    releases text[];
    services text[]; -- null if a file is for all
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    IF NOT EXISTS (SELECT FROM debug_files WHERE passes = passes_done) THEN
        RETURN false;
    END IF;
    WITH taken AS (
        UPDATE debug_files SET passes = passes + 1
        WHERE id = ANY (ARRAY(SELECT id FROM debug_files WHERE passes = passes_done
                              FOR UPDATE SKIP LOCKED))
        RETURNING ids, release, service
    )
    SELECT ARRAY(SELECT DISTINCT unnest(ids) FROM taken),
           array_remove(array_agg(DISTINCT release), NULL),
           CASE WHEN count(service) = count(*) THEN array_agg(DISTINCT service) END
    INTO new_ids, releases, services FROM taken HAVING count(*) > 0;
    IF NOT FOUND THEN
        RETURN false;
    END IF;

    INSERT INTO rows_to_name
    SELECT id FROM raw_fresh
    WHERE (services IS NULL OR service = ANY (services))
      AND (NOT is_summed OR (service, kind, date_trunc('hour', at, 'UTC')) IN (
               SELECT service, kind, hour FROM unnamed_sums
               WHERE symbols_id IS NULL AND (id = ANY (new_ids) OR release = ANY (releases))))
    ON CONFLICT DO NOTHING;
    IF passes_done = 0 THEN
        UPDATE unnamed_sums SET has_new_file = true
        WHERE symbols_id IS NOT NULL AND (id = ANY (new_ids) OR release = ANY (releases))
          AND (services IS NULL OR service = ANY (services));
        UPDATE sums SET lacks = NULL
        WHERE lacks <> '{}' AND lacks && (new_ids || releases)
          AND (services IS NULL OR service = ANY (services));
    END IF;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_list_work(regnamespace, int)
IS 'part of the store: list the rows and rollups that new debug files may be for';

-- The watch has seen these hours under other names, or none.
CREATE OR REPLACE FUNCTION profile_store_watch_again(
    store regnamespace, of_service text, of_kind text, since timestamptz)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    UPDATE watched SET end_hour = least(end_hour, date_trunc('hour', since, 'UTC'))
    WHERE (service, kind) = (of_service, of_kind);
END $function$;
COMMENT ON FUNCTION profile_store_watch_again(regnamespace, text, text, timestamptz)
IS 'part of the store: have the watch go through the hours since this time again';

CREATE OR REPLACE FUNCTION profile_store_name_fresh(store regnamespace, row_ids bigint[])
RETURNS TABLE (service text, kind text, at timestamptz)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
#variable_conflict use_column
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    RETURN QUERY
    UPDATE raw_fresh SET fresh = p
    FROM (SELECT id, (SELECT @extschema@.profile_store_symbolize(fresh, file) FROM debug_files
                      WHERE id = ANY (files)) AS p
          FROM (SELECT id, fresh, @extschema@.profile_store_use_files(
                           store, service, kind, @extschema@.profile_store_wanted(fresh),
                           @extschema@.profile_store_release(fresh, tags)) AS files
                FROM raw_fresh WHERE id = ANY (row_ids) OFFSET 0) AS chosen
          OFFSET 0) AS named
    WHERE raw_fresh.id = named.id AND raw_fresh.id = ANY (row_ids)
      AND @extschema@.profile_hash_extended(p, 0::bigint)
          <> @extschema@.profile_hash_extended(fresh, 0::bigint)
    RETURNING service, kind, at;
END $function$;
COMMENT ON FUNCTION profile_store_name_fresh(regnamespace, bigint[])
IS 'part of the store: name these fresh rows, and list those that have changed';

CREATE OR REPLACE FUNCTION profile_store_named_batch_step(
    internal, bigint, profile_thin, profile_symbols, profile_debug_file)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE COST 10;
COMMENT ON FUNCTION profile_store_named_batch_step(
    internal, bigint, profile_thin, profile_symbols, profile_debug_file)
IS 'aggregate transition function';

CREATE OR REPLACE FUNCTION profile_store_named_batch_final(internal)
RETURNS profile_store_batch_named AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT COST 200000;
COMMENT ON FUNCTION profile_store_named_batch_final(internal) IS 'aggregate final function';

CREATE OR REPLACE AGGREGATE profile_store_named_batch(
    id bigint, thin profile_thin, s profile_symbols, file profile_debug_file) (
    STYPE = internal,
    SFUNC = profile_store_named_batch_step, FINALFUNC = profile_store_named_batch_final
);
COMMENT ON AGGREGATE
    profile_store_named_batch(bigint, profile_thin, profile_symbols, profile_debug_file)
IS 'part of the store: the rows of a batch, each named from its files, or null if none changes';

-- The rows are of one batch, service and kind, and lie between two times.  If any of them changes,
-- all get new symbols, or as many as fit in memory.  Compaction cannot do that: logical replication
-- would send a row that returns to raw_fresh as a new one.
CREATE OR REPLACE FUNCTION profile_store_name_thin(
    store regnamespace, row_ids bigint[], since timestamptz, until timestamptz)
RETURNS TABLE (service text, kind text, at timestamptz)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
#variable_conflict use_column
DECLARE
    part record;
    common_files bigint[];
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    -- These need custom plans, but plan_cache_mode would also have the foreign key's check
    -- planned anew for each row.
    EXECUTE 'SELECT symbols_id, service, kind FROM raw_thin
             WHERE id = $1 AND at BETWEEN $2 AND $3' INTO part USING row_ids[1], since, until;

    -- An ELF file changes nothing in a row of another build, so all rows can be given the same.
    -- Which source maps a row has, however, decides which of them applies to a script.
    SELECT coalesce(@extschema@.profile_store_use_files(
               store, part.service, part.kind, array_remove(array_agg(DISTINCT id), NULL),
               NULL::text), '{}')
    INTO common_files FROM unnamed_sums AS lack
    WHERE (symbols_id, service, kind) = (part.symbols_id, part.service, part.kind)
    HAVING bool_or(EXISTS (SELECT FROM debug_files
                           WHERE type <> 'native'
                             AND (ids @> ARRAY[lack.id] OR release = lack.release))) IS NOT TRUE;

    RETURN QUERY EXECUTE $sql$
    WITH named AS MATERIALIZED (
        SELECT @extschema@.profile_store_named_batch(id, thin, s, file) AS batch
        FROM (SELECT raw_thin.id, thin, s, coalesce($6, @extschema@.profile_store_use_files(
                  $1, service, kind,
                  @extschema@.profile_store_wanted(@extschema@.profile_expand(thin, s)),
                  @extschema@.profile_store_release(@extschema@.profile_expand(thin, s), tags)))
                      AS files
              FROM raw_thin, symbols
              WHERE raw_thin.id = ANY ($2) AND at BETWEEN $3 AND $4 AND symbols.id = $5
              OFFSET 0) AS chosen
             LEFT JOIN LATERAL (SELECT file FROM debug_files WHERE id = ANY (files) OFFSET 0)
                 AS its ON true
    ), made AS (
        INSERT INTO symbols (s, fullness) SELECT (batch).s, (batch).fullness FROM named
        WHERE (batch).s IS NOT NULL
        RETURNING id
    ), moved AS (
        UPDATE raw_thin SET symbols_id = (SELECT id FROM made), thin = new.thin
        FROM named, unnest((batch).ids, (batch).thins, (batch).have_changed)
                 AS new (id, thin, has_changed)
        WHERE raw_thin.id = new.id AND raw_thin.id = ANY ($2) AND at BETWEEN $3 AND $4
        RETURNING service, kind, at, has_changed
    )
    SELECT service, kind, at FROM moved WHERE has_changed
    $sql$ USING store, row_ids, since, until, part.symbols_id, common_files;
END $function$;
COMMENT ON FUNCTION profile_store_name_thin(regnamespace, bigint[], timestamptz, timestamptz)
IS 'part of the store: name these rows of a batch, and list those that have changed';

-- Returns how many rows have changed.  Halving finds a row that cannot be named.
CREATE OR REPLACE FUNCTION profile_store_name_these(
    store regnamespace, ids bigint[], since timestamptz, until timestamptz, are_thin boolean)
RETURNS bigint
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    half int := cardinality(ids) / 2;
    changed record;
    total bigint := 0;
BEGIN
    FOR changed IN
        SELECT service, kind, count(*), min(at) AS first_at, max(at) AS last_at
        FROM (SELECT * FROM @extschema@.profile_store_name_thin(store, ids, since, until)
              WHERE are_thin
              UNION ALL
              SELECT * FROM @extschema@.profile_store_name_fresh(store, ids)
              WHERE NOT are_thin) AS rows
        GROUP BY service, kind
    LOOP
        total := total + changed.count;
        PERFORM @extschema@.profile_store_discard_fresh_sums(
            store, changed.service, changed.kind, changed.first_at, changed.last_at)
        WHERE NOT are_thin;
        PERFORM @extschema@.profile_store_watch_again(
            store, changed.service, changed.kind, changed.first_at);
    END LOOP;
    RETURN total;
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
    IF half > 0 THEN
        RETURN @extschema@.profile_store_name_these(store, ids[:half], since, until, are_thin)
             + @extschema@.profile_store_name_these(store, ids[half + 1:], since, until, are_thin);
    END IF;
    RAISE WARNING 'row % of %.profiles cannot be named: %', ids[1], store, SQLERRM;
    RETURN 0;
END $function$;
COMMENT ON FUNCTION
    profile_store_name_these(regnamespace, bigint[], timestamptz, timestamptz, boolean)
IS 'part of the store: name these rows, and count those that have changed';

-- Rollups are made anew from the rows, because a merge has lost the debug ids by which source maps
-- are chosen.  If only some rows have left the batch, the others have their turn again.
CREATE OR REPLACE FUNCTION profile_store_name_batch(store regnamespace, batch bigint)
RETURNS bigint
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    part record;
    moved record;
    total bigint := 0;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    PERFORM @extschema@.profile_store_examine(store, batch);
    UPDATE unnamed_sums SET has_new_file = false WHERE symbols_id = batch AND has_new_file;
    IF NOT EXISTS (SELECT FROM unnamed_sums AS lack, debug_files
                   WHERE symbols_id = batch
                     AND (ids @> ARRAY[lack.id] OR debug_files.release = lack.release)) THEN
        RETURN 0;
    END IF;

    FOR part IN
        SELECT service, kind, array_agg(id) AS ids, min(at) AS since, max(at) AS until
        FROM raw_thin WHERE symbols_id = batch GROUP BY service, kind
    LOOP
        total := total + @extschema@.profile_store_name_these(
            store, part.ids, part.since, part.until, true);
        SELECT array_agg(DISTINCT symbols_id) AS batches,
               array_agg(DISTINCT date_trunc('day', at, 'UTC')) AS days
        INTO moved FROM raw_thin
        WHERE id = ANY (part.ids) AND at BETWEEN part.since AND part.until AND symbols_id <> batch;
        CONTINUE WHEN moved.batches IS NULL;

        PERFORM @extschema@.profile_store_recount(store, part.service, part.kind, day)
        FROM unnest(moved.days) AS day;
        PERFORM @extschema@.profile_store_examine(store, id) FROM unnest(moved.batches) AS id;
        PERFORM @extschema@.profile_store_doubt_symbols(store, ARRAY[batch], false);
    END LOOP;
    RETURN total;
END $function$;
COMMENT ON FUNCTION profile_store_name_batch(regnamespace, bigint)
IS 'part of the store: name the rows of a batch, and count those that have changed';

-- For a rollup whose rows have expired.  Returns whether it has changed.
CREATE OR REPLACE FUNCTION profile_store_name_sum(store regnamespace, sum_id bigint)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    old record;
    named @extschema@.profile;
    has_changed boolean;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    SELECT service, kind, tags, at,
           coalesce(p, (SELECT @extschema@.profile_merge(@extschema@.profile_expand(thin, s))
                        FROM symbols WHERE id = symbols_id)) AS p
    INTO old FROM sums WHERE id = sum_id;
    named := coalesce(@extschema@.profile_store_with_names(
        store, old.service, old.kind, old.tags, old.p, @extschema@.profile_store_wanted(old.p)),
        old.p);

    has_changed := @extschema@.profile_hash_extended(named, 0::bigint)
                   <> @extschema@.profile_hash_extended(old.p, 0::bigint);
    IF has_changed THEN
        UPDATE sums SET p = named, thin = NULL, symbols_id = NULL,
                        functions = @extschema@.profile_store_functions(named)
        WHERE id = sum_id;
        PERFORM @extschema@.profile_store_watch_again(store, old.service, old.kind, old.at);
    END IF;
    UPDATE sums SET lacks = ARRAY(SELECT DISTINCT key
                                  FROM @extschema@.profile_store_lacks(named, old.tags) AS lack,
                                       unnest(ARRAY[lack.id, release]) AS key
                                  WHERE octet_length(key) <= 1024)
    WHERE id = sum_id;
    RETURN has_changed;
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
    RAISE WARNING 'rollup % of store % cannot be named: %', sum_id, store, SQLERRM;
    UPDATE sums SET lacks = '{}' WHERE id = sum_id;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_name_sum(regnamespace, bigint)
IS 'part of the store: name a rollup whose rows have expired, and record what it still lacks';

-- Returns the numbers of rows and of expired rollups that it has named, or null if no work is left.
-- The oldest come first.  Otherwise a watch that runs meanwhile would see a function's name in the
-- recent hours only, and take it for a new function.
CREATE OR REPLACE FUNCTION profile_store_name_next(name text)
RETURNS bigint[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    store regnamespace := @extschema@.profile_store_named(name);
    batch bigint;
    ids bigint[];
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    PERFORM @extschema@.profile_store_list_work(store, 0);

    -- The planner expects many such rollups, and only for min() is it sure to use their index.
    IF (SELECT min(at) FROM sums WHERE lacks IS NULL AND detail IN ('hour', 'day')) IS NOT NULL THEN
        ids := ARRAY(SELECT id FROM sums WHERE lacks IS NULL AND detail IN ('hour', 'day')
                     ORDER BY at LIMIT 50);
        RETURN ARRAY[0, (SELECT count(*) FROM unnest(ids) AS id
                         WHERE @extschema@.profile_store_name_sum(store, id))];
    END IF;

    batch := least((SELECT min(id) FROM symbols WHERE NOT is_examined),
                   (SELECT min(symbols_id) FROM unnamed_sums WHERE has_new_file));
    IF batch IS NOT NULL THEN
        RETURN ARRAY[@extschema@.profile_store_name_batch(store, batch), 0];
    END IF;

    ids := ARRAY(SELECT id FROM rows_to_name ORDER BY id LIMIT 500);
    IF ids = '{}' THEN
        RETURN NULL;
    END IF;
    DELETE FROM rows_to_name WHERE id = ANY (ids);
    RETURN ARRAY[coalesce(
        (SELECT @extschema@.profile_store_name_these(store, array_agg(id), min(at), max(at), false)
         FROM raw_fresh WHERE id = ANY (ids)), 0), 0];
END $function$;
COMMENT ON FUNCTION profile_store_name_next(text)
IS 'part of the store: do the next piece of the work that debug files have caused';

-- Like profile_maintain, it cannot have a SET clause.  A recount leaves its function sums to the
-- next fold, so that follows.
CREATE OR REPLACE PROCEDURE profile_store_name_rows(
    store text, INOUT rows bigint, INOUT rollups bigint)
LANGUAGE plpgsql AS $procedure$
DECLARE
    named bigint[];
    step pg_catalog.text;
    uncaught pg_catalog.text[];
BEGIN
    CALL @extschema@.profile_store_begin(store);
    rows := 0;
    rollups := 0;
    LOOP
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        named := @extschema@.profile_store_step(store, pg_catalog.concat(
            'SELECT @extschema@.profile_store_name_next(', pg_catalog.quote_literal(store),
            '::text)'));
        EXIT WHEN named IS NULL;
        rows := rows OPERATOR(pg_catalog.+) named[1];
        rollups := rollups OPERATOR(pg_catalog.+) named[2];
    END LOOP;
    IF rows OPERATOR(pg_catalog.=) 0 AND rollups OPERATOR(pg_catalog.=) 0 THEN
        COMMIT;
        RETURN;
    END IF;
    FOREACH step IN ARRAY @extschema@.profile_store_step(store, pg_catalog.concat(
        'SELECT ARRAY(SELECT @extschema@.profile_store_folding_steps(',
        pg_catalog.quote_literal(store), '::text))'))::pg_catalog.text[]
    LOOP
        CALL @extschema@.profile_store_run(store, step, uncaught);
    END LOOP;
    COMMIT;
END $procedure$;
COMMENT ON PROCEDURE profile_store_name_rows(text, bigint, bigint)
IS 'part of the store: the work of profile_name_rows, and how much it has named';

CREATE OR REPLACE PROCEDURE profile_name_rows(store text)
LANGUAGE plpgsql AS $procedure$
DECLARE
    rows bigint;
    rollups bigint;
BEGIN
    CALL @extschema@.profile_store_name_rows(store, rows, rollups);
    RAISE NOTICE 'rows named: %; rollups of expired rows named: %', rows, rollups;
END $procedure$;
COMMENT ON PROCEDURE profile_name_rows(text)
IS 'name the rows and rollups that a store keeps from its new debug files';
