-- A store's tables
--
-- A row arrives in raw_fresh.  Maintenance moves it to raw_thin and adds it to sums in
-- one transaction, so every snapshot counts it once.  All hours and days are UTC's.

CREATE OR REPLACE FUNCTION profile_store_tables(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE $sql$

CREATE TABLE IF NOT EXISTS settings (
    version int PRIMARY KEY,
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
CREATE UNIQUE INDEX IF NOT EXISTS settings_is_one_row ON settings ((true));
COMMENT ON TABLE settings IS 'what the store keeps, and for how long';

CREATE TABLE IF NOT EXISTS symbols (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    s @extschema@.profile_symbols NOT NULL,
    fullness float8 NOT NULL DEFAULT 0,
    is_examined boolean NOT NULL DEFAULT false
);
CREATE INDEX IF NOT EXISTS symbols_to_examine_idx ON symbols (id) WHERE NOT is_examined;
COMMENT ON TABLE symbols IS 'what the rows of a batch share';
COMMENT ON COLUMN symbols.fullness IS 'how much of the memory of a batch they take';
COMMENT ON COLUMN symbols.is_examined IS 'whether its rows count in unnamed_sums';

-- The insert trigger checks the values: CHECK constraints would be compiled anew for each row.
-- A scan reads each column up to the last that it needs, so what a merge needs comes first.
CREATE TABLE IF NOT EXISTS raw (
    id bigint GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL,
    symbols_id bigint,
    service text NOT NULL,
    kind text NOT NULL,
    fresh @extschema@.profile,
    thin @extschema@.profile_thin,
    tags jsonb NOT NULL,
    profiler_id text,
    problem text,
    arrived_at timestamptz NOT NULL DEFAULT now(),
    is_summed boolean NOT NULL DEFAULT false
) PARTITION BY LIST (symbols_id);
COMMENT ON TABLE raw IS 'the rows behind the view profiles';
COMMENT ON COLUMN raw.profiler_id IS 'what spans know the profile by';
COMMENT ON COLUMN raw.problem IS 'why maintenance left the row fresh';
COMMENT ON COLUMN raw.is_summed IS 'whether the fresh row counts in fresh_sums';

-- The planner chooses workers by the heap's size, and fresh values lie outside it.
CREATE TABLE IF NOT EXISTS raw_fresh PARTITION OF raw (PRIMARY KEY (id), fresh NOT NULL)
FOR VALUES IN (NULL) WITH (parallel_workers = 2);
CREATE TABLE IF NOT EXISTS raw_thin PARTITION OF raw (
    PRIMARY KEY (id, at), FOREIGN KEY (symbols_id) REFERENCES symbols, thin NOT NULL)
DEFAULT PARTITION BY RANGE (at);
CREATE TABLE IF NOT EXISTS raw_other PARTITION OF raw_thin DEFAULT
WITH (toast_tuple_target = 8160);

CREATE INDEX IF NOT EXISTS raw_service_kind_at_idx ON raw (service, kind, at);
CREATE INDEX IF NOT EXISTS raw_at_idx ON raw (at);
CREATE INDEX IF NOT EXISTS raw_tags_idx ON raw USING gin (tags jsonb_path_ops);
CREATE INDEX IF NOT EXISTS raw_profiler_id_at_idx ON raw (profiler_id, at)
WHERE profiler_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS raw_thin_symbols_id_idx ON raw_thin (symbols_id);
CREATE INDEX IF NOT EXISTS raw_thin_arrived_at_idx ON raw_thin (arrived_at);

-- With statistics on "at", the planner expects a group for each row from any expression of time,
-- and so sorts the rows and runs JIT for nothing.  Conditions use the partitions' own statistics.
ALTER TABLE ONLY raw ALTER at SET STATISTICS 0;
CREATE STATISTICS IF NOT EXISTS raw_dates ON (at::date) FROM raw;
CREATE STATISTICS IF NOT EXISTS raw_days ON (date_trunc('day', at)) FROM raw;
CREATE STATISTICS IF NOT EXISTS raw_hours ON (date_trunc('hour', at)) FROM raw;

-- Each thin row is in one sum of its hour and one of its day.  A key has a sum for each
-- batch until they are folded, and keeps several where they cannot be added or their detail
-- differs.  The merge is either plain, in p, or thin.
CREATE TABLE IF NOT EXISTS sums (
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
    p @extschema@.profile,
    units text[],
    fullness float8 NOT NULL DEFAULT 1,
    symbols_id bigint REFERENCES symbols,
    thin @extschema@.profile_thin,
    functions @extschema@.profile_function_sums,
    lacks text[],
    CONSTRAINT has_one_form CHECK (num_nonnulls(p, thin) = (detail <> 'none')::int
                                   AND (thin IS NULL) = (symbols_id IS NULL))
);
CREATE INDEX IF NOT EXISTS sums_service_kind_period_at_idx ON sums (service, kind, period, at);
CREATE INDEX IF NOT EXISTS sums_detail_at_idx ON sums (detail, at);
CREATE INDEX IF NOT EXISTS sums_symbols_id_idx ON sums (symbols_id) WHERE symbols_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS sums_services_idx ON sums (service, kind)
INCLUDE (profiles, first_at, last_at) WHERE period = 'day' AND detail <> 'none';
CREATE INDEX IF NOT EXISTS sums_lacks_idx ON sums USING gin (lacks) WHERE lacks <> '{}';
CREATE INDEX IF NOT EXISTS sums_to_examine_idx ON sums (at)
WHERE lacks IS NULL AND detail IN ('hour', 'day');
COMMENT ON TABLE sums IS 'the rows behind the view rollups';
COMMENT ON COLUMN sums.tag_keys IS 'the tags that were kept apart when the sum was made';
COMMENT ON COLUMN sums.metrics IS 'what each of these profiles measures, so that means are right';
COMMENT ON COLUMN sums.detail IS 'the finest form in which these profiles are still kept';
COMMENT ON COLUMN sums.fullness IS 'at most how much of the range of a merge''s sums this takes';
COMMENT ON COLUMN sums.lacks IS 'once its rows have expired, the ids and release to name it by';

CREATE TABLE IF NOT EXISTS fresh_sums (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL,
    service text NOT NULL,
    kind text NOT NULL,
    tags jsonb NOT NULL,
    metrics text[] NOT NULL,
    profiles bigint NOT NULL,
    functions @extschema@.profile_function_sums NOT NULL
);
CREATE INDEX IF NOT EXISTS fresh_sums_service_kind_at_idx ON fresh_sums (service, kind, at);
COMMENT ON TABLE fresh_sums IS 'the function sums of fresh rows, by hour';

-- These two list what has changed, so that maintenance need not read all that is kept.
CREATE TABLE IF NOT EXISTS days_to_fold (
    service text,
    kind text,
    day timestamptz,
    due timestamptz NOT NULL DEFAULT now(),
    is_screened boolean NOT NULL DEFAULT true,
    PRIMARY KEY (service, kind, day)
);
CREATE INDEX IF NOT EXISTS days_to_fold_due_idx ON days_to_fold (due);
COMMENT ON TABLE days_to_fold IS 'the days whose sums may need to be folded';

CREATE TABLE IF NOT EXISTS symbols_to_check (id bigint PRIMARY KEY, is_stale boolean NOT NULL);
COMMENT ON TABLE symbols_to_check IS 'the symbols that have lost rows, and so may be unused';

CREATE TABLE IF NOT EXISTS attempts (
    service text,
    kind text,
    count int NOT NULL DEFAULT 1,
    pid int DEFAULT pg_backend_pid(),
    PRIMARY KEY (service, kind)
);
COMMENT ON TABLE attempts IS 'the compactions that have begun and not finished';

CREATE TABLE IF NOT EXISTS blockers (pid int PRIMARY KEY, role text, application text);
COMMENT ON TABLE blockers IS 'the sessions that kept the last maintenance from changing partitions';

CREATE TABLE IF NOT EXISTS set_aside (
    period text NOT NULL CHECK (period IN ('row', 'hour', 'day')),
    at timestamptz NOT NULL,
    service text NOT NULL,
    kind text NOT NULL,
    tags jsonb NOT NULL,
    p @extschema@.profile NOT NULL,
    problem text NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY
);
COMMENT ON TABLE set_aside IS 'rows and rollups of version 1 that spoiled the merges of others';

CREATE TABLE IF NOT EXISTS spans (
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
CREATE INDEX IF NOT EXISTS spans_at_idx ON spans (at);
CREATE INDEX IF NOT EXISTS spans_ahead_idx ON spans (arrived_at) WHERE at - arrived_at > '30 days';
COMMENT ON TABLE spans IS 'transactions and root spans, and the profiler that ran beside each';

CREATE TABLE IF NOT EXISTS requests (
    key bytea PRIMARY KEY,
    arrived_at timestamptz NOT NULL DEFAULT now(),
    connection uuid DEFAULT nullif(current_setting('pgprofile.connection', true), '')::uuid,
    is_last boolean NOT NULL DEFAULT false
);
CREATE INDEX IF NOT EXISTS requests_is_last_arrived_at_idx ON requests (is_last, arrived_at);
CREATE INDEX IF NOT EXISTS requests_connection_idx ON requests (connection) WHERE is_last;
COMMENT ON TABLE requests IS 'the keys of recent requests, so that a repeat is not stored';
COMMENT ON COLUMN requests.connection IS 'the connection of pgprofile serve that stored it';
COMMENT ON COLUMN requests.is_last IS 'whether it is kept only as one of its connection''s last';

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_tables(regnamespace)
IS 'part of the store: create the tables and indexes that it lacks';
