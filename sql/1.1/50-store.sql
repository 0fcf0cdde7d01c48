

-- The store: its tables.  docs/store.md is the guide.
--
-- A row arrives in raw_fresh.  Maintenance moves it to raw_thin and adds it to sums in
-- one transaction, so every snapshot counts it once.  All hours and days are UTC's.
--
-- The extension may move, and other roles may create objects beside it, so its schema is
-- never on the search path.  A function here puts the store alone on the path, and
-- reaches the extension through EXECUTE with the schema's name.  Arguments have exactly the
-- declared types: a bare literal would prefer another role's overload that takes text.

CREATE FUNCTION profile_kind(p profile)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_kind(profile)
IS 'cpu, wall, heap, mutex, block or goroutines, as the default metric suggests';

CREATE FUNCTION profile_is_snapshot(kind text, metric text)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN metric ~ '^(inuse_|live_|goroutines?$)' OR kind ~ '^(inuse_|goroutines?$)';
COMMENT ON FUNCTION profile_is_snapshot(text, text)
IS 'whether a metric is averaged over profiles, not summed';

CREATE FUNCTION profile_store_profiler(p profile)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_store_profiler(profile)
IS 'part of the store: the id by which spans know a Sentry profile';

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

-- on_write() checks the values: CHECK constraints would be compiled anew for each row.
-- A scan reads each column up to the last that it needs, so what a merge needs comes first.
CREATE TABLE raw (
    id bigint GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL,
    symbols_id bigint,
    service text NOT NULL,
    kind text NOT NULL,
    fresh %1$s.profile,
    thin %1$s.profile_thin,
    tags jsonb NOT NULL,
    profiler_id text,
    problem text,
    arrived_at timestamptz NOT NULL DEFAULT now()
) PARTITION BY LIST (symbols_id);
COMMENT ON TABLE raw IS 'the rows behind the view profiles';
COMMENT ON COLUMN raw.profiler_id IS 'what spans know the profile by';
COMMENT ON COLUMN raw.problem IS 'why maintenance left the row fresh';

-- The planner chooses workers by the heap's size, and fresh values lie outside it.
CREATE TABLE raw_fresh PARTITION OF raw (PRIMARY KEY (id), fresh NOT NULL)
FOR VALUES IN (NULL) WITH (parallel_workers = 2);
CREATE TABLE raw_thin PARTITION OF raw (
    PRIMARY KEY (id, at), FOREIGN KEY (symbols_id) REFERENCES symbols, thin NOT NULL)
DEFAULT PARTITION BY RANGE (at);
CREATE TABLE raw_other PARTITION OF raw_thin DEFAULT WITH (toast_tuple_target = 8160);

CREATE INDEX ON raw (service, kind, at);
CREATE INDEX ON raw (at);
CREATE INDEX ON raw USING gin (tags jsonb_path_ops);
CREATE INDEX ON raw (profiler_id, at) WHERE profiler_id IS NOT NULL;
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
    metrics text[] NOT NULL,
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
COMMENT ON COLUMN sums.metrics IS 'what each of these profiles measures, so that means are right';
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
    END IF;

    -- Whoever may create objects in a store can make its owner run them.  Default
    -- privileges can allow that even in a new schema.
    IF EXISTS (SELECT FROM pg_namespace, aclexplode(nspacl || acldefault('n', nspowner))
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
