

-- The store: its schema.  docs/store.md is the guide.
--
-- A row arrives in raw_fresh.  Maintenance moves it to raw_thin and adds it to sums in
-- one transaction, so every snapshot counts it once.  All hours and days are UTC's.
--
-- The extension may move, and other roles may create objects beside it, so its schema is
-- never on the search path.  A function here puts the store alone on the path, and
-- reaches the extension through EXECUTE with the schema's name.

CREATE FUNCTION profile_kind(p profile)
RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE COST 600
RETURN (SELECT CASE WHEN main ~ '^(alloc|inuse_|live_|malloc_)|object_sampler$' THEN 'heap'
                    WHEN main ~ '^(contentions|delay|(native_)?lock.*)$' THEN 'mutex'
                    WHEN main ~ '^goroutines?$' THEN 'goroutines'
                    WHEN main ~ '^(park_time|off_cpu)$' THEN 'block'
                    WHEN main ~ '^(j9_)?wall' THEN 'wall'
                    -- Sentry's and V8's CPU profiles have this metric too.
                    WHEN has_wall AND (profile_info(p)).format = 'pprof' THEN 'wall'
                    ELSE 'cpu' END
        FROM (SELECT min(name) FILTER (WHERE is_default) AS main, bool_or(name = 'wall') AS has_wall
              FROM profile_metrics(p)) AS metrics);
COMMENT ON FUNCTION profile_kind(profile)
IS 'cpu, wall, heap, mutex, block or goroutines, as the default metric suggests';

CREATE FUNCTION profile_is_snapshot(kind text, metric text)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN metric ~ '^(inuse_|live_|goroutines?$)' OR kind ~ '^(inuse_|goroutines?$)';
COMMENT ON FUNCTION profile_is_snapshot(text, text)
IS 'whether a metric is averaged over profiles, not summed';

CREATE FUNCTION profile_store_tags(tags jsonb, keys text[])
RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT coalesce(pg_catalog.jsonb_object_agg(key, tags -> key), '{}')
        FROM pg_catalog.unnest(keys) AS key WHERE tags ? key);
COMMENT ON FUNCTION profile_store_tags(jsonb, text[])
IS 'part of the store: the tags that have these keys';

CREATE FUNCTION profile_store_tables(store regnamespace, ext regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE format($sql$

CREATE TABLE settings (
    version int PRIMARY KEY DEFAULT 1,
    keep_raw interval NOT NULL DEFAULT '30 days',
    keep_hourly interval NOT NULL DEFAULT '90 days',
    keep_daily interval NOT NULL DEFAULT '400 days',
    keep_late interval NOT NULL DEFAULT '7 days',
    keep_requests interval NOT NULL DEFAULT '1 day',
    rollup_tags text[] NOT NULL DEFAULT '{release,environment}',
    batch_rows int NOT NULL DEFAULT 5000 CHECK (batch_rows > 0),
    batch_bytes bigint NOT NULL DEFAULT 64 * 1024 * 1024 CHECK (batch_bytes > 0),
    batch_wait interval NOT NULL DEFAULT '6 hours',
    CONSTRAINT coarser_is_kept_longer CHECK (keep_raw <= keep_hourly AND keep_hourly <= keep_daily),
    CONSTRAINT periods_are_0_to_1000_years CHECK (
        least(keep_raw, keep_late, keep_requests, batch_wait) >= '0' AND
        greatest(keep_daily, keep_late, keep_requests, batch_wait) <= '1000 years')
);
CREATE UNIQUE INDEX settings_is_one_row ON settings ((true));
INSERT INTO settings DEFAULT VALUES;
COMMENT ON TABLE settings IS 'what the store keeps, and for how long';

CREATE TABLE symbols (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    s %1$s.profile_symbols NOT NULL
);
COMMENT ON TABLE symbols IS 'what the rows of a batch share';

CREATE TABLE raw (
    id bigint GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL CHECK (at >= '0001-01-01 UTC' AND at < '10000-01-01 UTC'),
    arrived_at timestamptz NOT NULL DEFAULT now(),
    symbols_id bigint,
    service text NOT NULL CHECK (octet_length(service) <= 1024),
    kind text NOT NULL CHECK (octet_length(kind) <= 256),
    tags jsonb NOT NULL CONSTRAINT tags_are_an_object CHECK (jsonb_typeof(tags) = 'object'),
    profiler_id text,
    problem text,
    fresh %1$s.profile,
    thin %1$s.profile_thin,
    CONSTRAINT has_a_profile CHECK ((fresh IS NULL) <> (thin IS NULL)
                                    AND (thin IS NULL) = (symbols_id IS NULL))
) PARTITION BY LIST (symbols_id);
COMMENT ON TABLE raw IS 'the rows behind the view profiles';
COMMENT ON COLUMN raw.profiler_id IS 'what spans know the profile by';
COMMENT ON COLUMN raw.problem IS 'why maintenance left the row fresh';

-- The planner chooses workers by the heap's size, and fresh values lie outside it.
CREATE TABLE raw_fresh PARTITION OF raw (PRIMARY KEY (id))
FOR VALUES IN (NULL) WITH (parallel_workers = 2);
CREATE TABLE raw_thin PARTITION OF raw (
    PRIMARY KEY (id, at), FOREIGN KEY (symbols_id) REFERENCES symbols)
DEFAULT PARTITION BY RANGE (at);
CREATE TABLE raw_other PARTITION OF raw_thin DEFAULT WITH (toast_tuple_target = 8160);

CREATE INDEX ON raw (service, kind, at);
CREATE INDEX ON raw (at);
CREATE INDEX ON raw USING gin (tags jsonb_path_ops);
CREATE INDEX ON raw (profiler_id) WHERE profiler_id IS NOT NULL;
CREATE INDEX ON raw_thin (symbols_id);
CREATE INDEX ON raw_thin (arrived_at);

-- Each thin row is in one sum of its hour and one of its day.  A key has several sums
-- where they could not be added, or where their detail differs.
CREATE TABLE sums (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    period text NOT NULL CHECK (period IN ('hour', 'day')),
    at timestamptz NOT NULL,
    service text NOT NULL,
    kind text NOT NULL,
    tags jsonb NOT NULL,
    tag_keys text[] NOT NULL,
    detail text NOT NULL CHECK (detail IN ('raw', 'hour', 'day', 'none')),
    profiles bigint NOT NULL,
    first_at timestamptz NOT NULL,
    last_at timestamptz NOT NULL,
    p %1$s.profile CHECK ((p IS NULL) = (detail = 'none'))
);
CREATE INDEX ON sums (service, kind, period, at);
CREATE INDEX ON sums (detail, at);
COMMENT ON TABLE sums IS 'the rows behind the view rollups';
COMMENT ON COLUMN sums.tag_keys IS 'the tags that were kept apart when the sum was made';
COMMENT ON COLUMN sums.detail IS 'the finest form in which these profiles are still kept';

CREATE TABLE spans (
    service text NOT NULL,
    trace_id text NOT NULL,
    span_id text NOT NULL,
    name text NOT NULL,
    op text,
    at timestamptz NOT NULL CHECK (at >= '0001-01-01 UTC' AND at < '10000-01-01 UTC'),
    duration interval NOT NULL CHECK (duration BETWEEN '0' AND '1000 years'),
    profiler_id text,
    thread_id text,
    tags jsonb NOT NULL DEFAULT '{}',
    arrived_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (trace_id, span_id, service)
);
CREATE INDEX ON spans (at);
COMMENT ON TABLE spans IS 'transactions and root spans, and the profiler that ran beside each';

CREATE TABLE requests (
    key bytea PRIMARY KEY,
    arrived_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON requests (arrived_at);
COMMENT ON TABLE requests IS 'the keys of recent requests, so that a repeat is not stored';

    $sql$, ext);
END $function$;
COMMENT ON FUNCTION profile_store_tables(regnamespace, regnamespace)
IS 'part of the store: create its tables';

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
CREATE FUNCTION header_of(p %1$s.profile) RETURNS %1$s.profile_info_row
RETURN %1$s.profile_info(p);
CREATE FUNCTION kind_of(p %1$s.profile) RETURNS text
RETURN %1$s.profile_kind(p);
CREATE FUNCTION meta_of(p %1$s.profile) RETURNS jsonb
RETURN %1$s.profile_meta(p);
CREATE FUNCTION recount(service text, kind text, day timestamptz) RETURNS void
RETURN %1$s.profile_store_recount(%2$L, service, kind, day);

-- It runs as the owner, so that writers need privileges on the view alone.
CREATE FUNCTION on_write() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    header record;
    meta jsonb;
BEGIN
    IF (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = TG_RELID) <> current_user THEN
        RAISE insufficient_privilege USING MESSAGE =
            'on_write() and ' || TG_RELID::regclass || ' must have the same owner';
    END IF;
    PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true);

    IF TG_OP = 'DELETE' THEN
        PERFORM recount(service, kind, day)
        FROM (SELECT DISTINCT service, kind, date_trunc('day', at, 'UTC') AS day
              FROM deleted WHERE symbols_id IS NOT NULL) AS days;
        RETURN NULL;
    END IF;

    IF NEW.p IS NULL THEN
        RAISE not_null_violation USING MESSAGE = 'a row of a store needs a profile in column "p"';
    END IF;
    header := header_of(NEW.p);
    IF header.format IN ('sentry', 'envelope') THEN
        BEGIN
            meta := meta_of(NEW.p);
        EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
            -- The database's encoding may lack a character of it.  Then no span finds the row.
        END;
    END IF;
    INSERT INTO raw (at, service, kind, tags, profiler_id, fresh)
    VALUES (coalesce(NEW.at, header.started_at, now()), NEW.service,
            coalesce(NEW.kind, kind_of(NEW.p)), coalesce(NEW.tags, '{}'),
            left(coalesce(meta ->> 'profiler_id', meta ->> 'event_id'), 256), NEW.p)
    RETURNING id, at, kind, tags INTO NEW.id, NEW.at, NEW.kind, NEW.tags;
    RETURN NEW;
END $$;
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
    functions record;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE format($sql$

CREATE VIEW rollups AS
SELECT period, at, service, kind, tags, tag_keys, detail, profiles, first_at, last_at, p
FROM sums
UNION ALL
SELECT period, date_trunc(period, at, 'UTC'), service, kind,
       %1$s.profile_store_tags(tags, (SELECT rollup_tags FROM settings)),
       (SELECT rollup_tags FROM settings), 'raw', 1, at, at, fresh
FROM raw_fresh, (VALUES ('hour'), ('day')) AS periods (period);
COMMENT ON VIEW rollups IS 'merges by hour and by day; each profile counts once in each period';

CREATE FUNCTION merged(service text, kind text, during tstzrange = NULL, tags jsonb = NULL)
RETURNS %1$s.profile STABLE
RETURN %1$s.profile_store_merged(%2$L, service, kind, during, tags);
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
    WHERE has_timeline AND started_at IS NOT NULL;
END;
COMMENT ON FUNCTION traced IS 'the parts of profiles that lie within these spans';

CREATE VIEW services AS
SELECT service, kind, sum(profiles)::bigint AS profiles,
       min(first_at) AS first_seen, max(last_at) AS last_seen
FROM rollups WHERE period = 'day' AND detail <> 'none'
GROUP BY service, kind;
COMMENT ON VIEW services IS 'each service and kind';

    $sql$, ext, store);

    -- Conditions on service, kind and time apply before the merge.
    FOR functions IN SELECT * FROM (VALUES ('hot_functions', 'day'),
                                           ('function_history', 'hour')) AS views (view, period)
    LOOP EXECUTE format($sql$

CREATE VIEW %2$I AS
SELECT at AS %3$I, service, kind, metric.name AS metric, unit, is_default, is_snapshot,
       top.name, file, module, in_app,
       self / divisor AS self, top.total / divisor AS total, self_share, total_share
FROM (SELECT at, service, kind, %1$s.profile_merge(p) AS p
      FROM rollups WHERE period = %3$L GROUP BY at, service, kind) AS merges,
     %1$s.profile_metrics(p) AS metric,
     %1$s.profile_is_snapshot(kind, metric.name) AS is_snapshot,
     float8(CASE WHEN is_snapshot THEN greatest((%1$s.profile_info(p)).profiles, 1) ELSE 1 END)
         AS divisor,
     %1$s.profile_top(p, metric.name) AS top;
COMMENT ON VIEW %2$I IS 'each function''s weight in each %3$s; snapshots are averaged';

    $sql$, ext, functions.view, functions.period);
    END LOOP;
END $function$;
COMMENT ON FUNCTION profile_store_reading(regnamespace, regnamespace)
IS 'part of the store: create what reads it';

CREATE FUNCTION profile_create_store(name text)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    store regnamespace := to_regnamespace(quote_ident(name));
    part text;
BEGIN
    -- In a search path, "$user" would name another schema.
    IF name IN ('', '$user') OR name <> name::pg_catalog.name::text THEN
        RAISE invalid_name USING MESSAGE = format('%L cannot be the name of a store', name);
    END IF;
    IF store IS NULL THEN
        EXECUTE format('CREATE SCHEMA %I', name);
        store := quote_ident(name);
    ELSIF EXISTS (SELECT FROM pg_depend
                  WHERE refclassid = 'pg_namespace'::regclass AND refobjid = store
                    AND classid <> 'pg_default_acl'::regclass) THEN
        RAISE duplicate_schema USING
            MESSAGE = format('schema %s already exists and is not empty', store),
            HINT = 'A store needs a schema of its own.';
    -- Whoever may create objects in a store can make its owner run them.
    ELSIF EXISTS (SELECT FROM pg_namespace, aclexplode(coalesce(nspacl, acldefault('n', nspowner)))
                  WHERE oid = store AND privilege_type = 'CREATE'
                    AND pg_get_userbyid(grantee) <> current_user) THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('other roles may create objects in schema %s', store),
            HINT = 'Create the store as the owner of the schema, and grant CREATE to no one else.';
    END IF;

    FOREACH part IN ARRAY ARRAY['tables', 'writing', 'reading', 'dashboard'] LOOP
        EXECUTE format('SELECT %s.profile_store_%s($1, $2)', ext, part) USING store, ext;
    END LOOP;
    EXECUTE format('SELECT %s.profile_store_add_day($1, now() + days * interval ''24 hours'')
                    FROM generate_series(0, 1) AS days', ext) USING store;
END $function$;
COMMENT ON FUNCTION profile_create_store(text) IS 'create a schema that keeps profiles';
