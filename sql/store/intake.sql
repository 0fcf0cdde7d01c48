-- What pgprofile calls to put profiles into a store
--
-- Every profile passes through profile_store_add(), from the server and from load and record
-- alike.  The server has a function for each way of reading a file, which finds its profiles
-- and what they say of themselves, and returns how many rows were stored (null for none).
--
-- They run with the caller's privileges and write only to profiles, spans and requests, so
-- they also work on a store that has not been upgraded yet.  They reach a store through the
-- search path, and not with EXECUTE, so that their plans are cached.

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

-- A row's time is "at", or else the profile's start, or else when it was received.  A null
-- profile stores nothing, but needs the privilege to, which lets a client check in advance.
CREATE OR REPLACE FUNCTION profile_store_add(
    store text, p profile, service text, kind text, at timestamptz, received timestamptz,
    tags jsonb)
RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    -- An assignment is faster than PERFORM.
    path text := @extschema@.profile_store_enter(store);
    stored bigint;
BEGIN
    IF store IS NULL THEN
        RETURN NULL;
    END IF;
    at := coalesce(at, (@extschema@.profile_info(p)).started_at, received);
    INSERT INTO profiles (at, service, kind, tags, p)
    SELECT at, coalesce(service, 'unknown_service'), kind, tags, p WHERE p IS NOT NULL;
    GET DIAGNOSTICS stored = ROW_COUNT;
    RETURN stored;
END $function$;
COMMENT ON FUNCTION profile_store_add(text, profile, text, text, timestamptz, timestamptz, jsonb)
IS 'part of the store: add a profile, and return the number of rows';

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

CREATE OR REPLACE FUNCTION profile_store_add_span(
    store text, service text, trace_id text, span_id text, name text, op text,
    started_at timestamptz, ended_at timestamptz, profiler_id text, thread_id text,
    release text, environment text)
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
    INSERT INTO spans (service, trace_id, span_id, name, op, at, duration, profiler_id,
                       thread_id, tags)
    VALUES (service, trace_id, span_id, name, op, started_at, duration, profiler_id, thread_id,
            jsonb_strip_nulls(jsonb_build_object('release', release, 'environment', environment)))
    ON CONFLICT DO NOTHING;
    RETURN FOUND::int;
END $function$;
COMMENT ON FUNCTION profile_store_add_span(text, text, text, text, text, text, timestamptz,
                                           timestamptz, text, text, text, text)
IS 'part of the store: add a span unless it is there, and return the number of rows';

CREATE OR REPLACE FUNCTION profile_store_add_file(
    store text, file bytea, format text, service text, kind text, at timestamptz,
    received timestamptz, tags jsonb)
RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN (SELECT sum(@extschema@.profile_store_add(
                       store, parsed.p, service, kind, at, received, tags))
            FROM @extschema@.profile_parse_all(file, format) AS parsed (p, attributes));
END $function$;
COMMENT ON FUNCTION profile_store_add_file(text, bytea, text, text, text, timestamptz,
                                           timestamptz, jsonb)
IS 'part of the store: add each profile of a file';

CREATE OR REPLACE FUNCTION profile_store_add_labelled(
    store text, file bytea, format text, service text, kind text, at timestamptz,
    received timestamptz, tags jsonb, labels jsonb)
RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    RETURN (SELECT sum(@extschema@.profile_store_add(
                       store, @extschema@.profile_relabel(parsed.p, labels), service, kind, at,
                       received, tags))
            FROM @extschema@.profile_parse_all(file, format) AS parsed (p, attributes));
END $function$;
COMMENT ON FUNCTION profile_store_add_labelled(text, bytea, text, text, text, timestamptz,
                                               timestamptz, jsonb, jsonb)
IS 'part of the store: add each profile of a file, with the labels that came beside it';

-- The server holds the service and tags in a request to the same limits; see its batch.h.
CREATE OR REPLACE FUNCTION profile_store_limited(service text, tags jsonb)
RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    excess text := CASE
        WHEN octet_length(service) > 256
        THEN 'size in bytes of a service''s name exceeds the limit of 256'
        WHEN jsonb_array_length(jsonb_path_query_array(tags, 'strict $.*')) > 128
        THEN 'number of tags exceeds the limit of 128'
        WHEN octet_length(tags::text) > 16384
        THEN 'size in bytes of the tags exceeds the limit of 16384' END;
BEGIN
    IF excess IS NOT NULL THEN
        RAISE program_limit_exceeded USING MESSAGE = excess;
    END IF;
    RETURN tags;
END $function$;
COMMENT ON FUNCTION profile_store_limited(text, jsonb)
IS 'part of the store: the tags, or an error if they or the service are past a limit';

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

CREATE OR REPLACE FUNCTION profile_store_add_otlp(
    store text, file bytea, format text, service text, kind text, at timestamptz,
    received timestamptz)
RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    parsed record;
    own_service text;
    tags jsonb;
    stored bigint := 0;
BEGIN
    IF file IS NULL THEN
        RETURN NULL;
    END IF;
    FOR parsed IN SELECT * FROM @extschema@.profile_parse_all(file, format) AS f (p, attributes)
    LOOP
        own_service := coalesce(service,
                                @extschema@.profile_store_resource_service(parsed.attributes));
        tags := @extschema@.profile_store_limited(
            own_service, @extschema@.profile_store_resource_tags(parsed.attributes));
        stored := stored + @extschema@.profile_store_add(store, parsed.p, own_service, kind, at,
                                                         received, tags);
    END LOOP;
    RETURN stored;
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

-- The event's id is for a transaction in the same envelope, which may not name its profile.
-- The SDK for Apple's systems calls it profile_id.
--
-- profile.max_input_size allows a sample for every 86 bytes, but an SDK needs as few as 58.
-- So the limits grow with the file, whose size the server has checked.
CREATE OR REPLACE FUNCTION profile_store_add_sentry(
    store text, file bytea, format text, service text, kind text, at timestamptz,
    received timestamptz)
RETURNS profile_store_added
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    needed text := least(ceil(octet_length(file) * 1.5 / 1024 / 1024), 512) || 'MB';
    p @extschema@.profile;
    meta jsonb;
    tags jsonb;
    added @extschema@.profile_store_added;
BEGIN
    IF file IS NULL THEN
        RETURN NULL;
    END IF;
    IF pg_size_bytes(needed) >
       pg_size_bytes(nullif(current_setting('profile.max_input_size', true), '')) THEN
        PERFORM set_config('profile.max_input_size', needed, true);
    END IF;
    p := @extschema@.profile_parse(file, format);
    meta := @extschema@.profile_meta(p);
    tags := @extschema@.profile_store_limited(service, jsonb_strip_nulls(jsonb_build_object(
        'release', @extschema@.profile_store_string(meta, '{release}'::text[]),
        'environment', @extschema@.profile_store_string(meta, '{environment}'::text[]),
        'transaction', coalesce(
            @extschema@.profile_store_string(meta, '{transaction,name}'::text[]),
            @extschema@.profile_store_string(meta, '{transactions,0,name}'::text[])))));
    added.stored := @extschema@.profile_store_add(store, p, service, kind, at, received, tags);
    added.event_id := left(coalesce(@extschema@.profile_store_string(meta, '{event_id}'::text[]),
                                    @extschema@.profile_store_string(meta, '{profile_id}'::text[])),
                           256);
    RETURN added;
END $function$;
COMMENT ON FUNCTION profile_store_add_sentry(text, bytea, text, text, text, timestamptz,
                                             timestamptz)
IS 'part of the store: add a Sentry profile, with the tags in its metadata';

-- Go counts allocations from the start of the process.  While that lives, no stack's count
-- goes down, so one that does shows a restart, after which the whole count is new.
CREATE OR REPLACE FUNCTION profile_store_add_counters(
    store text, file bytea, format text, service text, kind text, at timestamptz,
    received timestamptz, tags jsonb, earlier bytea)
RETURNS profile_store_added
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    later @extschema@.profile := @extschema@.profile_parse(file, format);
    gain @extschema@.profile := @extschema@.profile_subtract(
        later, @extschema@.profile_parse(earlier, format), ARRAY['alloc_objects', 'alloc_space']);
    added @extschema@.profile_store_added;
BEGIN
    IF file IS NULL THEN
        RETURN NULL;
    END IF;
    added.restarted := EXISTS (SELECT FROM @extschema@.profile_stacks(gain, 'alloc_objects'::text)
                               WHERE weight < 0);
    added.stored := @extschema@.profile_store_add(
        store, CASE WHEN added.restarted THEN later ELSE gain END, service, kind, at, received,
        tags);
    RETURN added;
END $function$;
COMMENT ON FUNCTION profile_store_add_counters(text, bytea, text, text, text, timestamptz,
                                               timestamptz, jsonb, bytea)
IS 'part of the store: add a heap profile, less the allocations of an earlier one';
