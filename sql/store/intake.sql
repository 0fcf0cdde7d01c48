-- What pgprofile calls to put profiles into a store
--
-- Every profile passes through profile_store_add(), from the server and from load and record
-- alike.  The server has a function for each way of reading a file, which finds its profiles
-- and what they say of themselves, and returns how many rows were stored (null for none).
--
-- They run with the caller's privileges, and also work on a store that has not been upgraded
-- yet.  They reach a store through the search path, and not with EXECUTE, so that their plans
-- are cached.

-- The path lasts until the calling function returns, since that has a SET clause.  A path
-- would pass over a schema that is missing or forbidden, so the cast raises those errors.
CREATE OR REPLACE FUNCTION profile_store_enter(store text)
RETURNS text
LANGUAGE sql
RETURN CASE WHEN (pg_catalog.quote_ident(store) || '.profiles'::text)::regclass IS NOT NULL THEN
    pg_catalog.set_config('search_path'::text, pg_catalog.quote_ident(store) || ', pg_temp'::text,
                          true) END;
COMMENT ON FUNCTION profile_store_enter(text)
IS 'part of the store: put it alone on the search path';

-- Stores a row for each kind of thing that the profile measures.  "stated" is the argument of
-- profile_by_kind().  "snapshots" is explained in counters.sql, and is null where the sender is
-- known to send differences.
--
-- A row's time is "at", or else the profile's start, or else when it was received.  A null
-- profile stores nothing, but needs the privilege to, which lets a client check in advance.
CREATE OR REPLACE FUNCTION profile_store_add(
    store text, p profile, service text, kind text, at timestamptz, received timestamptz,
    tags jsonb, stated jsonb, snapshots text)
RETURNS profile_store_added
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    -- An assignment is faster than PERFORM.
    path text := @extschema@.profile_store_enter(store);
    counters text[] := CASE WHEN snapshots IS NOT NULL
                            THEN @extschema@.profile_counters(p, stated) END;
    added @extschema@.profile_store_added;
    stored bigint;
BEGIN
    IF store IS NULL THEN
        RETURN NULL;
    END IF;
    at := coalesce(at, (@extschema@.profile_info(p)).started_at, received);
    service := coalesce(service, 'unknown_service');
    stated := coalesce(stated, '{}') || jsonb_build_object('kind', kind);

    -- Unless the sender is known to send snapshots, a profile may show that it is a difference.
    IF counters IS NOT NULL AND snapshots <> 'target' AND NOT stated ? 'sample_types' THEN
        counters := CASE WHEN NOT @extschema@.profile_store_is_heap_difference(p) THEN counters END;
    END IF;

    IF counters IS NOT NULL THEN
        IF to_regclass('counter_series') IS NULL THEN
            PERFORM @extschema@.profile_store_extend_1(quote_ident(store)::regnamespace);
        END IF;

        -- Without stacks, a difference would not show whether it is of mutexes or of blocking.
        kind := (SELECT k.kind FROM @extschema@.profile_by_kind(profile_store_add.p, stated) AS k
                 LIMIT 1);
        stated := stated || jsonb_build_object('kind', kind);
        SELECT * INTO p, added.restarted
        FROM counter_gain(p, counters, service, kind, at, coalesce(tags, '{}'), snapshots);
    END IF;

    INSERT INTO profiles (at, service, kind, tags, p)
    SELECT at, service, k.kind, tags, k.p
    FROM @extschema@.profile_by_kind(profile_store_add.p, stated) AS k;
    GET DIAGNOSTICS stored = ROW_COUNT;
    added.stored := stored;
    RETURN added;
END $function$;
COMMENT ON FUNCTION profile_store_add(text, profile, text, text, timestamptz, timestamptz, jsonb,
                                      jsonb, text)
IS 'part of the store: add a profile, as a row for each kind of thing that it measures';

-- It fails with unique_violation if the request has been stored before.
CREATE OR REPLACE FUNCTION profile_store_add_request(store text, key bytea)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    path text := @extschema@.profile_store_enter(store);
BEGIN
    INSERT INTO requests (key) VALUES (key);
END $function$;
COMMENT ON FUNCTION profile_store_add_request(text, bytea)
IS 'part of the store: note the key of a request';

-- A span that names no profiler belongs to the Sentry profile in its own envelope.  Only the
-- database reads that profile, so its id is passed on in a setting, which saves a round trip.
CREATE OR REPLACE FUNCTION profile_store_add_span(
    store text, service text, trace_id text, span_id text, name text, op text,
    started_at timestamptz, ended_at timestamptz, profiler_id text, thread_id text,
    release text, environment text, follows_profile boolean)
RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    path text := @extschema@.profile_store_enter(store);
    duration interval := ended_at - started_at;
BEGIN
    IF store IS NULL THEN
        RETURN NULL;
    END IF;
    -- The difference has days, whose length would depend on the reader's time zone.
    IF duration >= interval '1 day' THEN
        duration := make_interval(secs => extract(epoch FROM duration));
    END IF;
    IF profiler_id IS NULL AND follows_profile THEN
        profiler_id := nullif(current_setting('pgprofile.event_id', true), '');
    END IF;
    INSERT INTO spans (service, trace_id, span_id, name, op, at, duration, profiler_id,
                       thread_id, tags)
    VALUES (service, trace_id, span_id, name, op, started_at, duration, profiler_id, thread_id,
            jsonb_strip_nulls(jsonb_build_object('release', release, 'environment', environment)))
    ON CONFLICT DO NOTHING;
    RETURN FOUND::int;
END $function$;
COMMENT ON FUNCTION profile_store_add_span(text, text, text, text, text, text, timestamptz,
                                           timestamptz, text, text, text, text, boolean)
IS 'part of the store: add a span unless it is there, and return the number of rows';

-- "labels" is the mapping of profile_relabel(), for labels that came beside the file.
CREATE OR REPLACE FUNCTION profile_store_add_file(
    store text, file bytea, format text, service text, kind text, at timestamptz,
    received timestamptz, tags jsonb, labels jsonb, stated jsonb, snapshots text)
RETURNS profile_store_added
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    p @extschema@.profile;
    added @extschema@.profile_store_added;
    total @extschema@.profile_store_added;
BEGIN
    IF file IS NULL THEN
        RETURN NULL;
    END IF;
    -- One query would be planned anew for each file: without labels, a custom plan looks cheaper.
    FOR p IN SELECT parsed.p FROM @extschema@.profile_parse_all(file, format) AS parsed (p) LOOP
        added := @extschema@.profile_store_add(
            store, coalesce(@extschema@.profile_relabel(p, labels), p), service, kind, at,
            received, tags, stated, snapshots);
        total.stored := coalesce(total.stored, 0) + added.stored;
        total.restarted := greatest(total.restarted, added.restarted);
    END LOOP;
    RETURN total;
END $function$;
COMMENT ON FUNCTION profile_store_add_file(text, bytea, text, text, text, timestamptz,
                                           timestamptz, jsonb, jsonb, jsonb, text)
IS 'part of the store: add each profile of a file';

-- The server holds the service and tags in a request to the same limits; see its batch.h.
CREATE OR REPLACE FUNCTION profile_store_excess(service text, tags jsonb)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN pg_catalog.octet_length(service) > 256
    THEN 'size in bytes of a service''s name exceeds the limit of 256'
    WHEN pg_catalog.jsonb_array_length(pg_catalog.jsonb_path_query_array(tags, 'strict $.*')) > 128
    THEN 'number of tags exceeds the limit of 128'
    WHEN pg_catalog.octet_length(tags::text) > 16384
    THEN 'size in bytes of the tags exceeds the limit of 16384' END;
COMMENT ON FUNCTION profile_store_excess(text, jsonb)
IS 'part of the store: the limit that a service or its tags exceed, if any';

-- The eBPF profiler knows most services only by their executables.
CREATE OR REPLACE FUNCTION profile_store_resource_service(attributes jsonb)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(attributes ->> 'service.name'::text,
                attributes ->> 'process.executable.name'::text);
COMMENT ON FUNCTION profile_store_resource_service(jsonb)
IS 'part of the store: the service that OpenTelemetry''s attributes name';

-- Values become strings, like those of every other tag.  Two attributes get the names that a
-- store's rollups know.  The environment may hold secrets.
CREATE OR REPLACE FUNCTION profile_store_resource_tags(attributes jsonb)
RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $function$
BEGIN
    RETURN (SELECT coalesce(jsonb_object_agg(
                       CASE key WHEN 'service.version' THEN 'release'
                                WHEN 'deployment.environment.name' THEN 'environment'
                                ELSE key END, value), '{}')
            FROM jsonb_each_text(attributes)
            WHERE NOT starts_with(key, 'process.environment_variable.'));
END $function$;
COMMENT ON FUNCTION profile_store_resource_tags(jsonb)
IS 'part of the store: the tags that OpenTelemetry''s attributes stand for';

-- A collector sends many programs' profiles together, so one that is past a limit is left out
-- and reported.  The request fails only if none is left.
CREATE OR REPLACE FUNCTION profile_store_add_otlp(
    store text, file bytea, format text, service text, kind text, at timestamptz,
    received timestamptz)
RETURNS profile_store_added
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    parsed record;
    own_service text;
    tags jsonb;
    excess text;
    total @extschema@.profile_store_added;
BEGIN
    IF file IS NULL THEN
        RETURN NULL;
    END IF;
    total.stored := 0;
    total.rejected := 0;
    FOR parsed IN SELECT * FROM @extschema@.profile_parse_all(file, format) AS f (p, attributes)
    LOOP
        own_service := coalesce(service,
                                @extschema@.profile_store_resource_service(parsed.attributes));
        tags := @extschema@.profile_store_resource_tags(parsed.attributes);
        excess := @extschema@.profile_store_excess(own_service, tags);
        IF excess IS NULL THEN
            total.stored := total.stored + (@extschema@.profile_store_add(
                store, parsed.p, own_service, kind, at, received, tags, NULL::jsonb,
                NULL::text)).stored;
        ELSE
            total.rejected := total.rejected + 1;
            total.rejection := format('service "%s": %s',
                                      left(coalesce(own_service, 'unknown_service'), 64), excess);
        END IF;
    END LOOP;
    IF total.stored = 0 AND total.rejected > 0 THEN
        RAISE program_limit_exceeded USING MESSAGE = total.rejection;
    END IF;
    RETURN total;
END $function$;
COMMENT ON FUNCTION profile_store_add_otlp(text, bytea, text, text, text, timestamptz, timestamptz)
IS 'part of the store: add each profile of an OTLP file, with its resource''s service and tags';

-- Strings only: spelled out, a number such as 1e9999 is kilobytes long.
CREATE OR REPLACE FUNCTION profile_store_string(document jsonb, path text[])
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN pg_catalog.jsonb_typeof(document #> path) = 'string'::text
            THEN document #>> path END;
COMMENT ON FUNCTION profile_store_string(jsonb, text[])
IS 'part of the store: the string at a path, or null if anything else is there';

-- The event's id is for profile_store_add_span().  The SDK for Apple's systems calls it profile_id.
--
-- profile.max_input_size allows a sample for every 86 bytes, but an SDK needs as few as 58.
-- So the limits grow with the file, whose size the server has checked.
CREATE OR REPLACE FUNCTION profile_store_add_sentry(
    store text, file bytea, format text, service text, kind text, at timestamptz,
    received timestamptz)
RETURNS profile_store_added
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    needed text;
    p @extschema@.profile;
    meta jsonb;
    tags jsonb;
    excess text;
    event_id text;
BEGIN
    IF file IS NULL THEN
        RETURN NULL;
    END IF;
    -- The lowest setting is enough for most files.
    IF octet_length(file) > 512 * 1024 THEN
        needed := least(ceil(octet_length(file) * 1.5 / 1024 / 1024), 512) || 'MB';
        IF pg_size_bytes(needed) >
           pg_size_bytes(nullif(current_setting('profile.max_input_size', true), '')) THEN
            PERFORM set_config('profile.max_input_size', needed, true);
        END IF;
    END IF;
    p := @extschema@.profile_parse(file, format);
    meta := @extschema@.profile_meta(p);
    tags := jsonb_strip_nulls(jsonb_build_object(
        'release', @extschema@.profile_store_string(meta, '{release}'::text[]),
        'environment', @extschema@.profile_store_string(meta, '{environment}'::text[]),
        'transaction', coalesce(
            @extschema@.profile_store_string(meta, '{transaction,name}'::text[]),
            @extschema@.profile_store_string(meta, '{transactions,0,name}'::text[]))));
    excess := @extschema@.profile_store_excess(service, tags);
    IF excess IS NOT NULL THEN
        RAISE program_limit_exceeded USING MESSAGE = excess;
    END IF;
    event_id := set_config('pgprofile.event_id', left(coalesce(
        @extschema@.profile_store_string(meta, '{event_id}'::text[]),
        @extschema@.profile_store_string(meta, '{profile_id}'::text[]), ''), 256), true);
    RETURN @extschema@.profile_store_add(store, p, service, kind, at, received, tags,
                                         NULL::jsonb, NULL::text);
END $function$;
COMMENT ON FUNCTION profile_store_add_sentry(text, bytea, text, text, text, timestamptz,
                                             timestamptz)
IS 'part of the store: add a Sentry profile, with the tags in its metadata';

-- For an envelope that has failed, so that a bad profile does not cost the items beside it.
CREATE OR REPLACE FUNCTION profile_store_salvage_sentry(
    store text, file bytea, format text, service text, kind text, at timestamptz,
    received timestamptz)
RETURNS profile_store_added
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    added @extschema@.profile_store_added;
BEGIN
    RETURN @extschema@.profile_store_add_sentry(store, file, format, service, kind, at, received);
EXCEPTION WHEN data_exception OR check_violation OR feature_not_supported
               OR program_limit_exceeded THEN
    PERFORM @extschema@.profile_store_add_item(store, file, 'invalid_profile'::text, service,
                                               received, jsonb_build_object('error', SQLERRM));
    PERFORM set_config('pgprofile.event_id', '', true);
    added.stored := 0;
    added.rejection := SQLERRM;
    RETURN added;
END $function$;
COMMENT ON FUNCTION profile_store_salvage_sentry(text, bytea, text, text, text, timestamptz,
                                                 timestamptz)
IS 'part of the store: add a Sentry profile, or keep it in other_items if it is invalid';

-- For spool files of release 1.1, whose scraper kept each target's earlier heap profile itself.
CREATE OR REPLACE FUNCTION profile_store_add_counters(
    store text, file bytea, format text, service text, kind text, at timestamptz,
    received timestamptz, tags jsonb, earlier bytea)
RETURNS profile_store_added
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    counters text[] := ARRAY['alloc_objects', 'alloc_space'];
    p @extschema@.profile := @extschema@.profile_parse(file, format);
    before @extschema@.profile := @extschema@.profile_parse(earlier, format);
    restarted boolean := NOT @extschema@.profile_store_continues(p, before, counters);
    added @extschema@.profile_store_added;
BEGIN
    IF file IS NULL THEN
        RETURN NULL;
    END IF;
    IF NOT restarted THEN
        p := @extschema@.profile_subtract(p, before, counters);
    END IF;
    added := @extschema@.profile_store_add(store, p, service, kind, at, received, tags,
                                           NULL::jsonb, NULL::text);
    added.restarted := restarted;
    RETURN added;
END $function$;
COMMENT ON FUNCTION profile_store_add_counters(text, bytea, text, text, text, timestamptz,
                                               timestamptz, jsonb, bytea)
IS 'part of the store: add a heap profile, less the allocations of an earlier one';
