-- What pgprofile calls to put profiles into a store
--
-- load and record call profile_store_add().  The server has a function for each way of reading
-- a file, which finds its profiles and what they say of themselves, adds them likewise, and
-- returns how many rows were stored.
--
-- They run with the caller's privileges, and also work on a store that has not been upgraded
-- yet.  Those that run for most requests are in src/pg/store/intake*.c.  The others reach a store
-- through the search path, and not with EXECUTE, so that their plans are cached.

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
RETURNS profile_store_added AS 'MODULE_PATHNAME'
LANGUAGE C;
COMMENT ON FUNCTION profile_store_add(text, profile, text, text, timestamptz, timestamptz, jsonb,
                                      jsonb, text)
IS 'part of the store: add a profile, as a row for each kind of thing that it measures';

-- profile_store_add() calls this for a profile with counters, and is called back with the gain.
CREATE OR REPLACE FUNCTION profile_store_add_snapshot(
    store text, p profile, service text, kind text, at timestamptz, tags jsonb, stated jsonb,
    snapshots text)
RETURNS profile_store_added
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    path text := @extschema@.profile_store_enter(store);
    added @extschema@.profile_store_added;
BEGIN
    IF store IS NULL THEN
        RETURN NULL;
    END IF;
    stated := coalesce(stated, '{}') || jsonb_build_object('kind', kind);

    -- Unless the sender is known to send snapshots, a profile may show that it is a difference.
    IF snapshots = 'target' OR stated ? 'sample_types'
       OR NOT @extschema@.profile_store_is_heap_difference(p) THEN
        IF to_regclass('counter_series') IS NULL THEN
            PERFORM @extschema@.profile_store_extend_1(quote_ident(store)::regnamespace);
        END IF;

        -- Without stacks, a difference would not show whether it is of mutexes or of blocking.
        kind := (SELECT k.kind
                 FROM @extschema@.profile_by_kind(profile_store_add_snapshot.p, stated) AS k
                 LIMIT 1);
        SELECT * INTO p, added.restarted
        FROM counter_gain(p, @extschema@.profile_counters(p, stated), service, kind, at,
                          coalesce(tags, '{}'), snapshots);
    END IF;
    added.stored := (@extschema@.profile_store_add(store, p, service, kind, at, at, tags, stated,
                                                   NULL::text)).stored;
    RETURN added;
END $function$;
COMMENT ON FUNCTION profile_store_add_snapshot(text, profile, text, text, timestamptz, jsonb, jsonb,
                                               text)
IS 'part of the store: add what a profile''s counters have gained';

-- It fails with unique_violation if the request has been stored before.
CREATE OR REPLACE FUNCTION profile_store_add_request(store text, key bytea)
RETURNS void AS 'MODULE_PATHNAME'
LANGUAGE C STRICT;
COMMENT ON FUNCTION profile_store_add_request(text, bytea)
IS 'part of the store: note the key of a request';

-- With follows_profile, a span that names no profiler gets the id of the transaction's latest
-- Sentry profile.
CREATE OR REPLACE FUNCTION profile_store_add_span(
    store text, service text, trace_id text, span_id text, name text, op text,
    started_at timestamptz, ended_at timestamptz, profiler_id text, thread_id text,
    release text, environment text, follows_profile boolean)
RETURNS bigint AS 'MODULE_PATHNAME'
LANGUAGE C;
COMMENT ON FUNCTION profile_store_add_span(text, text, text, text, text, text, timestamptz,
                                           timestamptz, text, text, text, text, boolean)
IS 'part of the store: add a span unless it is there, and return the number of rows';

-- "labels" is the mapping of profile_relabel(), for labels that came beside the file.
CREATE OR REPLACE FUNCTION profile_store_add_file(
    store text, file bytea, format text, service text, kind text, at timestamptz,
    received timestamptz, tags jsonb, labels jsonb, stated jsonb, snapshots text)
RETURNS profile_store_added AS 'MODULE_PATHNAME'
LANGUAGE C;
COMMENT ON FUNCTION profile_store_add_file(text, bytea, text, text, text, timestamptz,
                                           timestamptz, jsonb, jsonb, jsonb, text)
IS 'part of the store: add each profile of a file';

CREATE OR REPLACE FUNCTION profile_store_excess(service text, tags jsonb)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE;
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

CREATE OR REPLACE FUNCTION profile_store_add_sentry(
    store text, file bytea, format text, service text, kind text, at timestamptz,
    received timestamptz)
RETURNS bigint AS 'MODULE_PATHNAME'
LANGUAGE C;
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
    IF file IS NULL THEN
        RETURN NULL;
    END IF;
    added.stored := @extschema@.profile_store_add_sentry(store, file, format, service, kind, at,
                                                         received);
    RETURN added;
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
