

-- The store: its views, and the functions beside them

CREATE FUNCTION profile_store_writing(store regnamespace, ext regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE format($sql$

CREATE VIEW profiles AS
SELECT raw.id, at, service, kind, tags, coalesce(fresh, %1$s.profile_expand(thin, s)) AS p
FROM raw LEFT JOIN symbols ON symbols.id = symbols_id;
COMMENT ON VIEW profiles IS 'every profile; takes INSERT, COPY and DELETE';

-- The triggers reach the extension through these, which follow it when it moves.
CREATE FUNCTION start_of(p %1$s.profile) RETURNS timestamptz
RETURN (%1$s.profile_info(p)).started_at;
CREATE FUNCTION kind_of(p %1$s.profile) RETURNS text
RETURN %1$s.profile_kind(p);
CREATE FUNCTION profiler_of(p %1$s.profile) RETURNS text
RETURN left(%1$s.profile_store_profiler(p), 256);
CREATE FUNCTION recount(service text, kind text, day timestamptz) RETURNS void
RETURN %1$s.profile_store_recount(%2$L::regnamespace, service, kind, day);

-- It runs as the owner, so that writers need privileges on the view alone.
CREATE FUNCTION on_write() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    path text;
    profiler text;
BEGIN
    IF (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = TG_RELID) <> current_user THEN
        RAISE insufficient_privilege USING MESSAGE =
            'on_write() and ' || TG_RELID::regclass || ' must have the same owner';
    END IF;
    -- An assignment is faster than PERFORM.
    path := set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true);

    IF TG_OP = 'DELETE' THEN
        PERFORM recount(service, kind, day)
        FROM (SELECT DISTINCT service, kind, date_trunc('day', at, 'UTC') AS day
              FROM deleted WHERE symbols_id IS NOT NULL) AS days;
        RETURN NULL;
    END IF;

    IF NEW.service IS NULL OR NEW.p IS NULL THEN
        RAISE not_null_violation USING MESSAGE = 'a row of a store needs "service" and "p"';
    ELSIF octet_length(NEW.service) > 1024 OR octet_length(NEW.kind) > 256 THEN
        RAISE check_violation USING MESSAGE = '"service" may have 1024 bytes, and "kind" 256';
    ELSIF NEW.at < '0001-01-01 UTC' OR NEW.at >= '10000-01-01 UTC' THEN
        RAISE check_violation USING MESSAGE = '"at" must lie in the years 1 to 9999';
    ELSIF jsonb_typeof(NEW.tags) <> 'object' THEN
        RAISE check_violation USING MESSAGE = '"tags" must be a JSON object';
    END IF;
    NEW.at := coalesce(NEW.at, start_of(NEW.p), now());
    NEW.kind := coalesce(NEW.kind, kind_of(NEW.p));
    NEW.tags := coalesce(NEW.tags, '{}');
    profiler := profiler_of(NEW.p);
    INSERT INTO raw (at, service, kind, tags, profiler_id, fresh)
    VALUES (NEW.at, NEW.service, NEW.kind, NEW.tags, profiler, NEW.p)
    RETURNING id INTO NEW.id;
    RETURN NEW;
END $$;
COMMENT ON FUNCTION start_of IS 'internal';
COMMENT ON FUNCTION kind_of IS 'internal';
COMMENT ON FUNCTION profiler_of IS 'internal';
COMMENT ON FUNCTION recount IS 'internal';
COMMENT ON FUNCTION on_write IS 'internal';
REVOKE EXECUTE ON FUNCTION on_write, recount FROM PUBLIC;

CREATE TRIGGER insert_row INSTEAD OF INSERT ON profiles
FOR EACH ROW EXECUTE FUNCTION on_write();

-- A rule, since a trigger would be handed each profile whole.  Naming settings makes the
-- statement wait for maintenance before it takes its snapshot, so no row moves under it.
CREATE RULE delete_rows AS ON DELETE TO profiles DO INSTEAD
DELETE FROM raw
WHERE raw.id = OLD.id AND raw.at = OLD.at AND EXISTS (SELECT FROM settings FOR UPDATE)
RETURNING OLD.*;

CREATE TRIGGER recount_days AFTER DELETE ON raw REFERENCING OLD TABLE AS deleted
FOR EACH STATEMENT EXECUTE FUNCTION on_write();

    $sql$, ext, store);
END $function$;
COMMENT ON FUNCTION profile_store_writing(regnamespace, regnamespace)
IS 'part of the store: create the view profiles';

CREATE FUNCTION profile_store_reading(store regnamespace, ext regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    view text;
    period text;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE format($sql$

CREATE VIEW rollups AS
SELECT period, at, service, kind, tags, tag_keys, metrics, detail, profiles, first_at, last_at, p
FROM sums
UNION ALL
SELECT period, date_trunc(period, at, 'UTC'), service, kind,
       %1$s.profile_store_tags(tags, (SELECT rollup_tags FROM settings)),
       (SELECT rollup_tags FROM settings), ARRAY(SELECT name FROM %1$s.profile_metrics(fresh)),
       'raw', 1, at, at, fresh
FROM raw_fresh, (VALUES ('hour'), ('day')) AS periods (period);
COMMENT ON VIEW rollups IS 'merges by hour and by day; each profile counts once in each period';

CREATE FUNCTION merged(service text, kind text, during tstzrange = NULL, tags jsonb = NULL,
                       metric text = NULL)
RETURNS %1$s.profile STABLE
RETURN %1$s.profile_store_merged(%2$L::regnamespace, service, kind, during, tags, metric);
COMMENT ON FUNCTION merged IS 'the exact merge, from rollups where they serve';

-- range_agg joins a thread's spans that overlap, and a span of all threads takes its
-- time from the others, so that no sample counts twice.
CREATE FUNCTION traced(service text, name text = NULL, trace_id text = NULL,
                       during tstzrange = NULL)
RETURNS SETOF profiles STABLE
BEGIN ATOMIC
    WITH threads AS (
        SELECT service, profiler_id, thread_id, range_agg(tstzrange(at, at + duration)) AS busy
        FROM spans
        WHERE (traced.service IS NULL OR service = traced.service)
          AND (traced.name IS NULL OR name = traced.name)
          AND (traced.trace_id IS NULL OR trace_id = traced.trace_id)
          AND at BETWEEN coalesce(lower(during), '-infinity')
                     AND coalesce(upper(during), 'infinity')
          AND (during IS NULL OR at <@ during)
        GROUP BY service, profiler_id, thread_id
    ), wanted AS (
        SELECT service, profiler_id, thread_id,
               busy - coalesce(range_agg(busy) FILTER (WHERE thread_id IS NULL)
                               OVER (PARTITION BY service, profiler_id
                                     ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
                                     EXCLUDE CURRENT ROW), '{}') AS busy
        FROM threads
    )
    SELECT raw.id, at, service, kind, tags,
           %1$s.profile_filter(coalesce(fresh, %1$s.profile_expand(thin, s)),
                               thread => thread_id, during => part)
    FROM wanted JOIN raw USING (service, profiler_id) LEFT JOIN symbols ON symbols.id = symbols_id,
         %1$s.profile_info(coalesce(fresh, %1$s.profile_expand(thin, s))) AS info,
         unnest(busy * multirange(tstzrange(started_at, started_at + duration, '[]'))) AS part
    WHERE at BETWEEN lower(busy) - interval '1 hour' AND upper(busy) + interval '1 hour'
      AND has_timeline AND started_at IS NOT NULL;
END;
COMMENT ON FUNCTION traced IS 'the parts of profiles that lie within these spans';

CREATE VIEW services AS
SELECT service, kind, sum(profiles)::bigint AS profiles,
       min(first_at) AS first_seen, max(last_at) AS last_seen
FROM rollups WHERE period = 'day' AND detail <> 'none'
GROUP BY service, kind;
COMMENT ON VIEW services IS 'each service and kind';

    $sql$, ext, store);

    -- Conditions on service, kind and time apply before the merges.  The second takes the
    -- profiles that have the metric, since no others may count towards its mean.
    FOR view, period IN VALUES ('hot_functions', 'day'), ('function_history', 'hour') LOOP
        EXECUTE format($sql$

CREATE VIEW %2$I AS
SELECT at AS %3$I, service, kind, metric, unit, is_default, is_snapshot,
       top.name, file, module, in_app,
       self / divisor AS self, top.total / divisor AS total, self_share, total_share
FROM (SELECT at, service, kind, metric, %1$s.profile_merge(p) AS p
      FROM (SELECT at, service, kind, metrics, %1$s.profile_merge(p) AS p
            FROM rollups WHERE period = %3$L GROUP BY at, service, kind, metrics) AS alike,
           unnest(metrics) AS metric
      GROUP BY at, service, kind, metric) AS merges,
     LATERAL (SELECT unit, is_default FROM %1$s.profile_metrics(p)
              WHERE name = metric OFFSET 0) AS described,
     %1$s.profile_is_snapshot(kind, metric) AS is_snapshot,
     float8(CASE WHEN is_snapshot THEN greatest((%1$s.profile_info(p)).profiles, 1) ELSE 1 END)
         AS divisor,
     %1$s.profile_top(p, metric) AS top;
COMMENT ON VIEW %2$I IS 'each function''s weight in each %3$s; snapshots are averaged';

        $sql$, ext, view, period);
    END LOOP;
END $function$;
COMMENT ON FUNCTION profile_store_reading(regnamespace, regnamespace)
IS 'part of the store: create what reads it';
