

-- The store: writing and reading its rollups

-- Adds these thin rows, which lie between two times, to the sums of their hours and days.
-- Rows that cannot be merged, as when a metric has two units, go to sums of their own.
CREATE FUNCTION profile_store_roll_up(store regnamespace, ids bigint[],
                                      first_at timestamptz, last_at timestamptz, detail text)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    half int := cardinality(ids) / 2;
    keys text[];
    new record;
    sum_id bigint;
    added boolean;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    keys := (SELECT rollup_tags FROM settings);

    FOR new IN EXECUTE format($$
        WITH hours AS (
            SELECT 'hour' AS period, date_trunc('hour', at, 'UTC') AS at, service, kind,
                   %1$s.profile_store_tags(tags, $4) AS tags,
                   ARRAY(SELECT name FROM %1$s.profile_metrics(p)) AS metrics, count(*) AS profiles,
                   min(at) AS first_at, max(at) AS last_at, %1$s.profile_merge(p) AS p
            FROM profiles WHERE id = ANY ($1) AND at BETWEEN $2 AND $3
            GROUP BY 2, 3, 4, 5, 6)
        SELECT * FROM hours
        UNION ALL
        SELECT 'day', date_trunc('day', at, 'UTC'), service, kind, tags, metrics,
               sum(profiles)::bigint, min(first_at), max(last_at), %1$s.profile_merge(p)
        FROM hours GROUP BY 2, 3, 4, 5, 6 $$, ext) USING ids, first_at, last_at, keys
    LOOP
        added := false;
        FOR sum_id IN
            SELECT id FROM sums
            WHERE (service, kind, period, at, tags, tag_keys, metrics)
                  = (new.service, new.kind, new.period, new.at, new.tags, keys, new.metrics)
              AND sums.detail = profile_store_roll_up.detail
            ORDER BY id DESC LIMIT 4
        LOOP
            BEGIN
                EXECUTE format($$
                    UPDATE sums SET p = %s.profile_add(p, $2), profiles = profiles + $3,
                                    first_at = least(first_at, $4), last_at = greatest(last_at, $5)
                    WHERE id = $1 $$, ext)
                USING sum_id, new.p, new.profiles, new.first_at, new.last_at;
                added := true;
                EXIT;
            EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
                CONTINUE;
            END;
        END LOOP;
        IF NOT added THEN
            INSERT INTO sums (period, at, service, kind, tags, tag_keys, metrics, detail,
                              profiles, first_at, last_at, p)
            VALUES (new.period, new.at, new.service, new.kind, new.tags, keys, new.metrics, detail,
                    new.profiles, new.first_at, new.last_at, new.p);
        END IF;
    END LOOP;
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
    IF half = 0 THEN
        RAISE;
    END IF;
    EXECUTE format('SELECT %1$s.profile_store_roll_up($1, $2, $4, $5, $6),
                           %1$s.profile_store_roll_up($1, $3, $4, $5, $6)', ext)
    USING store, ids[:half], ids[half + 1:], first_at, last_at, detail;
END $function$;
COMMENT ON FUNCTION profile_store_roll_up(regnamespace, bigint[], timestamptz, timestamptz, text)
IS 'part of the store: add rows to its rollups';

-- The sums of rows that have expired have another detail, and stay as they are.
CREATE FUNCTION profile_store_recount(store regnamespace, of_service text, of_kind text,
                                      day timestamptz)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    last timestamptz := day + interval '23:59:59.999999';
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    PERFORM FROM settings FOR UPDATE;

    DELETE FROM sums
    WHERE (service, kind, detail) = (of_service, of_kind, 'raw') AND at BETWEEN day AND last;
    EXECUTE format($$
        SELECT %s.profile_store_roll_up($1, array_agg(id), $4, $5, 'raw')
        FROM raw_thin WHERE (service, kind) = ($2, $3) AND at BETWEEN $4 AND $5 $$, ext)
    USING store, of_service, of_kind, day, last;
END $function$;
COMMENT ON FUNCTION profile_store_recount(regnamespace, text, text, timestamptz)
IS 'part of the store: make a day''s rollups anew from its rows';

-- It reads views alone, so a reader needs no other privilege.
CREATE FUNCTION profile_store_merged(store regnamespace, of_service text, of_kind text,
                                     during tstzrange, with_tags jsonb, with_metric text,
                                     OUT merged profile)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    tick CONSTANT interval := '1 microsecond';
    -- Nested half-open ranges: all that is wanted, its whole hours, and its whole days.
    wanted tstzrange := coalesce(during, '(,)') * '[0001-01-01 UTC, 10000-01-01 UTC)';
    hours tstzrange;
    days tstzrange;
    keys text[];
    chosen text := $$ ($1 IS NULL OR service = $1) AND ($2 IS NULL OR kind = $2) $$;
    -- The first line repeats the second in terms that the index serves.
    in_range text := $$
        period IN ('hour', 'day') AND at > lower($4) - interval '24 hours' AND at < upper($4)
        AND first_at < upper($4) AND last_at >= lower($4) AND ($5 IS NULL OR $5 = ANY (metrics)) $$;
    kept record;
BEGIN
    IF store IS NULL OR isempty(wanted) THEN
        RETURN;
    END IF;
    PERFORM set_config('search_path', store || ', pg_temp', true);
    with_tags := coalesce(with_tags, '{}');
    IF jsonb_typeof(with_tags) <> 'object' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'tags must be a JSON object';
    END IF;
    keys := ARRAY(SELECT jsonb_object_keys(with_tags));

    wanted := tstzrange(lower(wanted) + tick * (NOT lower_inc(wanted))::int,
                        upper(wanted) + tick * upper_inc(wanted)::int);
    hours := tstzrange(date_trunc('hour', lower(wanted) - tick, 'UTC') + '1 hour', NULL)
           * tstzrange(NULL, date_trunc('hour', upper(wanted), 'UTC'));
    days := tstzrange(date_trunc('day', lower(wanted) - tick, 'UTC') + '24 hours', NULL)
          * tstzrange(NULL, date_trunc('day', upper(wanted), 'UTC'));

    -- Where rows have expired, the sums of the finest period left must answer.
    EXECUTE format($$
        SELECT bool_and(serves) FILTER (WHERE detail = 'raw') IS NOT FALSE AS sums_serve,
               max(last_at) FILTER (WHERE detail = 'none') AS dropped_until,
               max(last_at) FILTER (WHERE period = detail AND NOT serves) AS untagged_until,
               max(tstzrange(at, at + CASE period WHEN 'hour' THEN interval '1 hour'
                                      ELSE '24 hours' END)::text)
                   FILTER (WHERE period = detail AND NOT (first_at <@ $4 AND last_at <@ $4))
                   AS split
        FROM (SELECT *, tag_keys @> $6 AS serves FROM rollups) AS rollups
        WHERE %2$s AND %3$s AND tags @> %1$s.profile_store_tags($3, tag_keys) $$,
        ext, chosen, in_range)
    INTO kept USING of_service, of_kind, with_tags, wanted, with_metric, keys;

    IF kept.untagged_until IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('profiles up to %s are kept only in rollups, which lack these tags',
                             kept.untagged_until),
            HINT = 'Begin after that time, or ask only for the rollup_tags of the settings.';
    ELSIF kept.split IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the profiles of %s are kept only as one merge', kept.split),
            HINT = 'Ask for all of that time or none of it.';
    ELSIF kept.dropped_until IS NOT NULL THEN
        RAISE WARNING 'profiles up to % are no longer kept, and are missing from this merge',
            kept.dropped_until;
    END IF;

    -- Each part is merged on its own, since UNION ALL would flatten lazy values.
    EXECUTE format($$
        SELECT %1$s.profile_merge(p) FROM (
            SELECT %1$s.profile_merge(p) FROM rollups
            WHERE %2$s AND %3$s AND tags @> $3 AND (detail <> 'raw' OR $8)
              AND CASE WHEN at <@ $7 THEN period = 'day'
                       WHEN detail = 'raw' THEN period = 'hour' AND at <@ $6
                       ELSE period = detail END
            UNION ALL
            SELECT %1$s.profile_merge(p) FROM profiles
            WHERE %2$s AND ($3 = '{}' OR tags @> $3)
              AND (at >= lower($4) AND at < $9 OR at >= $10 AND at < upper($4))
              AND ($5 IS NULL OR $5 IN (SELECT name FROM %1$s.profile_metrics(p)))
        ) AS parts (p) $$, ext, chosen, in_range)
    INTO merged
    USING of_service, of_kind, with_tags, wanted, with_metric, hours, days, kept.sums_serve,
          CASE WHEN kept.sums_serve AND NOT isempty(hours) THEN lower(hours) ELSE upper(wanted) END,
          CASE WHEN kept.sums_serve THEN upper(hours) END;
END $function$;
COMMENT ON FUNCTION profile_store_merged(regnamespace, text, text, tstzrange, jsonb, text)
IS 'part of the store: its function merged';
