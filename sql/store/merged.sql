-- The merge of a range of time, from rollups where they serve

CREATE OR REPLACE FUNCTION profile_store_only(p profile, metric text)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8000;
COMMENT ON FUNCTION profile_store_only(profile, text)
IS 'part of the store: the stacks of one metric, without the others';

CREATE OR REPLACE FUNCTION profile_store_focus(p profile, focus text)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 15000
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_store_focus(profile, text)
IS 'part of the store: the stacks in focus, and the weight of the others at the root';

CREATE OR REPLACE FUNCTION profile_store_part(
    p profile, metric text, plan text[], keeps_duration boolean)
RETURNS profile
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN plan IS NULL THEN coalesce(@extschema@.profile_store_only(p, metric), p)
            ELSE @extschema@.profile_store_convert(
                coalesce(@extschema@.profile_store_only(p, metric), p), plan, keeps_duration) END;
COMMENT ON FUNCTION profile_store_part(profile, text, text[], boolean)
IS 'part of the store: one metric or all, converted if there is a plan';

-- PL/pgSQL would encode a merge that it returns, which is slow if the merge is large.  So
-- profile_store_parcel() returns a parcel, and this makes a lazy value of it.
CREATE OR REPLACE FUNCTION profile_store_merged(
    store regnamespace, of_service text, of_kind text, during tstzrange, with_tags jsonb,
    with_metric text, with_labels jsonb, ordered jsonb, OUT merged profile)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE;
COMMENT ON FUNCTION profile_store_merged(regnamespace, text, text, tstzrange, jsonb, text, jsonb,
                                         jsonb)
IS 'part of the store: its function merged';

CREATE OR REPLACE FUNCTION profile_store_merged(
    store regnamespace, of_service text, of_kind text, during tstzrange, with_tags jsonb,
    with_metric text, OUT merged profile)
LANGUAGE sql STABLE
RETURN @extschema@.profile_store_merged(
    store, of_service, of_kind, during, with_tags, with_metric, NULL::jsonb, NULL::jsonb);
COMMENT ON FUNCTION profile_store_merged(regnamespace, text, text, tstzrange, jsonb, text)
IS 'part of the store: its function merged in version 1';

-- It reads views alone, so a reader needs no other privilege.
--
-- A coordinator checks the range and makes the plan for all its shards.  Each of them then runs
-- this too.  "ordered" is null except there, where it has the coordinator's instructions: which of
-- the three ways of merging below to use, and the plan for converting.
CREATE OR REPLACE FUNCTION profile_store_parcel(
    store regnamespace, of_service text, of_kind text, during tstzrange, with_tags jsonb,
    with_metric text, with_labels jsonb, ordered jsonb, OUT parcel bytea)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    tick CONSTANT interval := '1 microsecond';
    -- Nested half-open ranges: all that is wanted, its whole hours, and its whole days.
    wanted tstzrange := coalesce(during, '(,)') * '[0001-01-01 UTC, 10000-01-01 UTC)';
    hours tstzrange;
    days tstzrange;
    keys text[];
    -- Rows are read up to the first of these times, and from the second on.
    rows_until timestamptz;
    rows_since timestamptz;
    kept record;
    way text;
    plan text[];
    keeps_duration boolean;
    meta jsonb;
    asked jsonb;
BEGIN
    IF store IS NULL OR isempty(wanted) THEN
        RETURN;
    END IF;
    PERFORM set_config('search_path', store || ', pg_temp', true);
    with_tags := coalesce(with_tags, '{}');
    IF jsonb_typeof(with_tags) <> 'object' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'tags must be a JSON object';
    ELSIF jsonb_typeof(with_labels) <> 'object' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'labels must be a JSON object';
    END IF;
    with_labels := nullif(with_labels, '{}');
    keys := ARRAY(SELECT jsonb_object_keys(with_tags));

    wanted := tstzrange(lower(wanted) + tick * (NOT lower_inc(wanted))::int,
                        upper(wanted) + tick * upper_inc(wanted)::int);
    hours := tstzrange(date_trunc('hour', lower(wanted) - tick, 'UTC') + '1 hour', NULL)
           * tstzrange(NULL, date_trunc('hour', upper(wanted), 'UTC'));
    days := tstzrange(date_trunc('day', lower(wanted) - tick, 'UTC') + '24 hours', NULL)
          * tstzrange(NULL, date_trunc('day', upper(wanted), 'UTC'));

    -- Where rows have expired, the sums of the finest period left must answer.
    -- The conditions on at repeat those on first_at and last_at in terms that the index serves.
    SELECT bool_and(serves) FILTER (WHERE detail = 'raw') IS NOT FALSE AS sums_serve,
           max(last_at) FILTER (WHERE detail = 'none') AS dropped_until,
           max(last_at) FILTER (WHERE period = detail AND NOT serves) AS untagged_until,
           max(tstzrange(at, at + CASE period WHEN 'hour' THEN interval '1 hour'
                                  ELSE '24 hours' END)::text)
               FILTER (WHERE period = detail AND NOT (first_at <@ wanted AND last_at <@ wanted))
               AS split
    INTO kept
    FROM (SELECT *, tag_keys @> keys AND with_labels IS NULL AS serves FROM rollups) AS rollups
    WHERE (of_service IS NULL OR service = of_service) AND (of_kind IS NULL OR kind = of_kind)
      AND period IN ('hour', 'day') AND at > lower(wanted) - interval '24 hours'
      AND at < upper(wanted) AND first_at < upper(wanted) AND last_at >= lower(wanted)
      AND (with_metric IS NULL OR with_metric = ANY (metrics))
      AND tags @> @extschema@.profile_store_tags(with_tags, tag_keys);

    IF kept.untagged_until IS NOT NULL AND with_labels IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('profiles up to %s are kept only in rollups, which have no labels',
                             kept.untagged_until),
            HINT = 'Begin after that time.';
    ELSIF kept.untagged_until IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('profiles up to %s are kept only in rollups, which lack these tags',
                             kept.untagged_until),
            HINT = 'Begin after that time, or ask only for the rollup_tags of the settings.';
    ELSIF kept.split IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the profiles of %s are kept only as one merge', kept.split),
            HINT = 'Ask for all of that time or none of it.';
    ELSIF kept.dropped_until IS NOT NULL AND ordered IS NULL THEN
        RAISE WARNING 'profiles up to % are no longer kept, and are missing from this merge',
            kept.dropped_until;
    END IF;

    IF kept.sums_serve AND NOT isempty(hours) THEN
        rows_until := lower(hours);
        rows_since := upper(hours);
    ELSE
        rows_until := upper(wanted);
    END IF;

    -- Each part is merged on its own, and LATERAL passes the first on as it is: UNION ALL or a
    -- scalar subquery would flatten a lazy value.  If merging fails, as when another metric has
    -- two units, the metric that was asked for is merged alone.  If that fails too, the parts are
    -- converted: see fit.sql.
    FOREACH way IN ARRAY '{whole,alone,converted}'::text[] LOOP BEGIN
        CONTINUE WHEN way = 'alone' AND with_metric IS NULL OR way <> ordered ->> 'way';
        IF ordered IS NOT NULL THEN
            SELECT * INTO plan, keeps_duration
            FROM jsonb_to_record(ordered) AS (conversions text[], has_duration boolean);
        ELSIF way = 'converted' THEN
            SELECT * INTO plan, keeps_duration, meta FROM @extschema@.profile_store_plan(
                store, of_service, of_kind, wanted, with_tags, with_metric);
        END IF;
        IF @extschema@.profile_store_is_coordinator(store) THEN
            asked := jsonb_build_object(
                'service', of_service, 'kind', of_kind, 'since', lower(wanted),
                'until', upper(wanted), 'tags', with_tags, 'metric', with_metric,
                'labels', with_labels, 'ordered', jsonb_build_object(
                    'way', way, 'conversions', plan, 'has_duration', keeps_duration));
            SELECT @extschema@.profile_parcel(
                       @extschema@.profile_store_with_meta(@extschema@.profile_merge(p), meta))
            INTO parcel FROM remote_merges WHERE request = asked;
            EXIT;
        END IF;
        SELECT @extschema@.profile_parcel(@extschema@.profile_store_with_meta(of_both, meta))
        INTO parcel FROM (
            SELECT @extschema@.profile_merge(
                CASE way WHEN 'whole' THEN p
                ELSE @extschema@.profile_store_part(p, with_metric, plan, keeps_duration) END)
            FROM rollups
            WHERE (of_service IS NULL OR service = of_service)
              AND (of_kind IS NULL OR kind = of_kind)
              AND period IN ('hour', 'day') AND at > lower(wanted) - interval '24 hours'
              AND at < upper(wanted) AND first_at < upper(wanted) AND last_at >= lower(wanted)
              AND (with_metric IS NULL OR with_metric = ANY (metrics))
              AND tags @> with_tags AND (detail <> 'raw' OR kept.sums_serve)
              AND CASE WHEN at <@ days THEN period = 'day'
                       WHEN detail = 'raw' THEN period = 'hour' AND at <@ hours
                       ELSE period = detail END
        ) AS first_part (of_rollups), LATERAL (
            SELECT @extschema@.profile_add(of_rollups, @extschema@.profile_merge(
                CASE way WHEN 'whole' THEN p
                ELSE @extschema@.profile_store_part(p, with_metric, plan, keeps_duration) END))
            FROM (SELECT at, service, kind, tags, p AS whole,
                         CASE WHEN with_labels IS NULL THEN p
                              ELSE @extschema@.profile_store_labelled(p, with_labels, NULL::jsonb)
                         END AS p
                  FROM profiles) AS profiles
            WHERE (of_service IS NULL OR service = of_service)
              AND (of_kind IS NULL OR kind = of_kind) AND (with_tags = '{}' OR tags @> with_tags)
              AND (at >= lower(wanted) AND at < rows_until
                   OR at >= rows_since AND at < upper(wanted))
              AND (with_metric IS NULL
                   OR with_metric IN (SELECT name FROM @extschema@.profile_metrics(whole)))
        ) AS with_rows (of_both);
        EXIT;
    EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
        IF way = 'converted' OR ordered IS NOT NULL THEN
            RAISE;
        END IF;
    END; END LOOP;

    PERFORM @extschema@.profile_store_check_snapshot(store, of_service, of_kind,
        multirange(wanted) - multirange(CASE WHEN rows_since IS NULL THEN 'empty' ELSE hours END))
    WHERE NOT @extschema@.profile_store_is_coordinator(store);
    IF meta ? 'converted' THEN
        RAISE WARNING 'in this merge, %', meta ->> 'converted';
    END IF;
END $function$;
COMMENT ON FUNCTION profile_store_parcel(regnamespace, text, text, tstzrange, jsonb, text, jsonb,
                                         jsonb)
IS 'part of the store: the work of its function merged';
