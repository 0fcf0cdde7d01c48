\echo Use "ALTER EXTENSION profile UPDATE TO '1.1'" to load this file. \quit

-- A new installation runs profile--1.0.sql and then this script, so it equals an
-- updated one.  Costs are in the units that profile--1.0.sql explains.


-- Shared symbols

CREATE TYPE profile_symbols;

CREATE FUNCTION profile_symbols_input(cstring)
RETURNS profile_symbols AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500000;
COMMENT ON FUNCTION profile_symbols_input(cstring) IS 'I/O';

CREATE FUNCTION profile_symbols_output(profile_symbols)
RETURNS cstring AS 'MODULE_PATHNAME', 'profile_shared_output'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION profile_symbols_output(profile_symbols) IS 'I/O';

CREATE FUNCTION profile_symbols_recv(internal)
RETURNS profile_symbols AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500000;
COMMENT ON FUNCTION profile_symbols_recv(internal) IS 'I/O';

CREATE FUNCTION profile_symbols_send(profile_symbols)
RETURNS bytea AS 'MODULE_PATHNAME', 'profile_send'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION profile_symbols_send(profile_symbols) IS 'I/O';

-- It is compressed already, and its digest is read as a slice.
CREATE TYPE profile_symbols (
    INPUT = profile_symbols_input, OUTPUT = profile_symbols_output,
    RECEIVE = profile_symbols_recv, SEND = profile_symbols_send,
    INTERNALLENGTH = VARIABLE, STORAGE = external
);
COMMENT ON TYPE profile_symbols
IS 'the names, frames and stacks that a batch of profiles shares';

CREATE TYPE profile_thin;

CREATE FUNCTION profile_thin_input(cstring)
RETURNS profile_thin AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_thin_input(cstring) IS 'I/O';

CREATE FUNCTION profile_thin_output(profile_thin)
RETURNS cstring AS 'MODULE_PATHNAME', 'profile_shared_output'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_thin_output(profile_thin) IS 'I/O';

CREATE FUNCTION profile_thin_recv(internal)
RETURNS profile_thin AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION profile_thin_recv(internal) IS 'I/O';

CREATE FUNCTION profile_thin_send(profile_thin)
RETURNS bytea AS 'MODULE_PATHNAME', 'profile_send'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION profile_thin_send(profile_thin) IS 'I/O';

-- It belongs in the heap tuple: fetching it from TOAST costs more than merging it.
CREATE TYPE profile_thin (
    INPUT = profile_thin_input, OUTPUT = profile_thin_output,
    RECEIVE = profile_thin_recv, SEND = profile_thin_send,
    INTERNALLENGTH = VARIABLE, STORAGE = main
);
COMMENT ON TYPE profile_thin
IS 'a profile without its symbols';

CREATE FUNCTION profile_shrink(p profile, symbols profile_symbols)
RETURNS profile_thin AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8000;
COMMENT ON FUNCTION profile_shrink(profile, profile_symbols)
IS 'what is left of a profile without these symbols';

CREATE FUNCTION profile_expand_support(internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_expand_support(internal)
IS 'planner support: run without JIT';

CREATE FUNCTION profile_expand(thin profile_thin, symbols profile_symbols)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10
SUPPORT profile_expand_support;
COMMENT ON FUNCTION profile_expand(profile_thin, profile_symbols)
IS 'the profile that was shrunk';

CREATE FUNCTION profile_symbols_step(internal, profile)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_symbols_step(internal, profile)
IS 'aggregate transition function';

CREATE FUNCTION profile_symbols_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 50000;
COMMENT ON FUNCTION profile_symbols_combine(internal, internal)
IS 'aggregate combine function';

CREATE FUNCTION profile_symbols_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME', 'profile_symbols_final'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200000;
COMMENT ON FUNCTION profile_symbols_serialize(internal)
IS 'aggregate serial function';

CREATE FUNCTION profile_symbols_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_symbols_deserialize(bytea, internal)
IS 'aggregate deserial function';

CREATE FUNCTION profile_symbols_final(internal)
RETURNS profile_symbols AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200000;
COMMENT ON FUNCTION profile_symbols_final(internal)
IS 'aggregate final function';

CREATE AGGREGATE profile_symbols_agg(p profile) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_symbols_step, FINALFUNC = profile_symbols_final,
    COMBINEFUNC = profile_symbols_combine,
    SERIALFUNC = profile_symbols_serialize,
    DESERIALFUNC = profile_symbols_deserialize
);
COMMENT ON AGGREGATE profile_symbols_agg(profile)
IS 'all that these profiles can share';


-- Transforms

CREATE FUNCTION profile_subtract(
    later profile, earlier profile, metrics text[] = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 6000;
COMMENT ON FUNCTION profile_subtract(profile, profile, text[])
IS 'what counters gained between two snapshots, by stack';

CREATE FUNCTION profile_callees(p profile, name text, file text = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 4000;
COMMENT ON FUNCTION profile_callees(profile, text, text)
IS 'the stacks with a function, from its outermost call on';

CREATE FUNCTION profile_callers(p profile, name text, file text = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 4000;
COMMENT ON FUNCTION profile_callers(profile, text, text)
IS 'the stacks with a function, up to its outermost call';

CREATE FUNCTION profile_rename(
    p profile, pattern text, replacement text, field text)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 4000;
COMMENT ON FUNCTION profile_rename(profile, text, text, text)
IS 'replace every match of a regular expression in names, files or modules';

CREATE FUNCTION profile_mark_app(p profile, pattern text = NULL)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 4000;
COMMENT ON FUNCTION profile_mark_app(profile, text)
IS 'say which frames are the application''s';


-- Traces

CREATE FUNCTION profile_has_trace_id(p profile, trace_id text)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION profile_has_trace_id(profile, text)
IS 'whether a trace id is one of profile_trace_ids(), but faster';


-- Files with several profiles

CREATE TYPE profile_tagged_row AS (p profile, tags jsonb);
COMMENT ON TYPE profile_tagged_row
IS 'one profile of a file, and what the file says of its source';

CREATE FUNCTION profile_parse_all(data bytea, format text = NULL)
RETURNS SETOF profile_tagged_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 25000 ROWS 10;
COMMENT ON FUNCTION profile_parse_all(bytea, text)
IS 'read each profile of a file: an OTLP request, an envelope or JSON Lines';


-- An order, for sorting and for ANALYZE

CREATE FUNCTION profile_cmp(profile, profile)
RETURNS int AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_cmp(profile, profile) IS 'less-equal-greater';

CREATE FUNCTION profile_sortsupport(internal)
RETURNS void AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION profile_sortsupport(internal) IS 'sort support';

CREATE FUNCTION profile_lt(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_lt(profile, profile)
IS 'implementation of < operator';

CREATE OPERATOR < (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_lt,
    COMMUTATOR = >, NEGATOR = >=,
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR < (profile, profile) IS 'sorts before';

CREATE FUNCTION profile_le(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_le(profile, profile)
IS 'implementation of <= operator';

CREATE OPERATOR <= (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_le,
    COMMUTATOR = >=, NEGATOR = >,
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR <= (profile, profile) IS 'sorts before, or same content';

CREATE FUNCTION profile_ge(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_ge(profile, profile)
IS 'implementation of >= operator';

CREATE OPERATOR >= (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_ge,
    COMMUTATOR = <=, NEGATOR = <,
    RESTRICT = scalargesel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR >= (profile, profile) IS 'sorts after, or same content';

CREATE FUNCTION profile_gt(profile, profile)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION profile_gt(profile, profile)
IS 'implementation of > operator';

CREATE OPERATOR > (
    LEFTARG = profile, RIGHTARG = profile, FUNCTION = profile_gt,
    COMMUTATOR = <, NEGATOR = <=,
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel
);
COMMENT ON OPERATOR > (profile, profile) IS 'sorts after';

-- Before PostgreSQL 17 no command can add MERGES to "=", so joins go on hashing.
CREATE OPERATOR CLASS profile_ops DEFAULT FOR TYPE profile USING btree AS
    OPERATOR 1 <,
    OPERATOR 2 <=,
    OPERATOR 3 =,
    OPERATOR 4 >=,
    OPERATOR 5 >,
    FUNCTION 1 profile_cmp(profile, profile),
    FUNCTION 2 profile_sortsupport(internal);


-- Changes between two groups

CREATE TYPE profile_function_change AS (
    name text, file text, module text, in_app boolean,
    self_a float8, self_b float8, total_a float8, total_b float8,
    delta float8, ci_low float8, ci_high float8, q_value float8,
    verdict text, is_cause boolean
);
COMMENT ON TYPE profile_function_change
IS 'a test of the change in a function''s self and total weight';

CREATE FUNCTION profile_changes_final(internal)
RETURNS profile_function_change[] AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100000;
COMMENT ON FUNCTION profile_changes_final(internal)
IS 'aggregate final function';

-- The state is of the same kind as that of profile_regressions.

CREATE FUNCTION profile_changes_step(internal, profile, boolean)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean)
IS 'aggregate transition function';

CREATE AGGREGATE profile_changes(p profile, is_after boolean) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_changes_step, FINALFUNC = profile_changes_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_changes(profile, boolean)
IS 'the functions that changed, and the few that explain the others';

CREATE FUNCTION profile_changes_step(internal, profile, boolean, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean, text)
IS 'aggregate transition function';

CREATE AGGREGATE profile_changes(p profile, is_after boolean, metric text) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_changes_step, FINALFUNC = profile_changes_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_changes(profile, boolean, text)
IS 'the functions that changed, and the few that explain the others';

CREATE FUNCTION profile_changes_step(internal, profile, boolean, text, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean, text, text)
IS 'aggregate transition function';

CREATE AGGREGATE profile_changes(
    p profile, is_after boolean, metric text, scale_by text
) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_changes_step, FINALFUNC = profile_changes_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_changes(profile, boolean, text, text)
IS 'the functions that changed, and the few that explain the others';

CREATE FUNCTION profile_changes_step(internal, profile, boolean, text, text, text)
RETURNS internal AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION profile_changes_step(internal, profile, boolean, text, text, text)
IS 'aggregate transition function';

CREATE AGGREGATE profile_changes(
    p profile, is_after boolean, metric text, scale_by text, group_by text
) (
    STYPE = internal, SSPACE = 2000000, PARALLEL = SAFE,
    SFUNC = profile_changes_step, FINALFUNC = profile_changes_final,
    COMBINEFUNC = profile_regressions_combine,
    SERIALFUNC = profile_regressions_serialize,
    DESERIALFUNC = profile_regressions_deserialize
);
COMMENT ON AGGREGATE profile_changes(profile, boolean, text, text, text)
IS 'the functions that changed, and the few that explain the others';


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


-- The store: maintenance
--
-- It is a list of steps, each a transaction that takes the store from one right state to
-- another.  Steps take turns by locking settings, which readers and inserts never wait
-- for.  Each returns true if it should run again.

-- Adding or dropping a partition must wait for the queries that run, and new ones wait
-- behind it, so it soon gives up.  Inserts do not touch raw_thin.
CREATE FUNCTION profile_store_lock_days(store regnamespace, partition regclass)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms'
AS $function$
BEGIN
    EXECUTE format('LOCK TABLE ONLY %1$s.raw_thin, %1$s.raw_other, %2$s', store, partition);
    RETURN true;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_lock_days(regnamespace, regclass)
IS 'part of the store: try to take the locks for adding or dropping a partition';

-- A day that has rows in raw_other stays there: if they moved, a query with an older
-- snapshot would look for them in the new partition, and find none.
CREATE FUNCTION profile_store_add_day(store regnamespace, moment timestamptz)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET datestyle = 'ISO' AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    day timestamptz := date_trunc('day', moment);
    partition text := format('%s.raw_%s', store, to_char(day, 'YYYYMMDD'));
    locked boolean;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    IF to_regclass(partition) IS NOT NULL
       OR EXISTS (SELECT FROM raw_other WHERE at >= day AND at < day + '1 day') THEN
        RETURN false;
    END IF;

    EXECUTE format('SELECT %s.profile_store_lock_days($1, $2)', ext)
    INTO locked USING store, to_regclass('raw_other');
    IF locked THEN
        -- A merge is fast where thin values lie in the heap.
        EXECUTE format('CREATE TABLE %s PARTITION OF raw_thin FOR VALUES FROM (%L) TO (%L)
                        WITH (toast_tuple_target = 8160)', partition, day, day + '1 day');
    END IF;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_add_day(regnamespace, timestamptz)
IS 'part of the store: give a day its partition';

-- Halving finds a row that cannot be compacted.  It stays fresh, and is not tried again.
CREATE FUNCTION profile_store_compact(store regnamespace, ids bigint[])
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    half int := cardinality(ids) / 2;
    first_at timestamptz;
    last_at timestamptz;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    BEGIN
        EXECUTE format($$
            WITH made AS (
                INSERT INTO symbols (s)
                SELECT %1$s.profile_symbols_agg(fresh) FROM raw_fresh WHERE id = ANY ($1)
                RETURNING id, s
            ), moved AS (
                UPDATE raw SET symbols_id = (SELECT id FROM made), fresh = NULL,
                               thin = %1$s.profile_shrink(fresh, (SELECT s FROM made))
                WHERE symbols_id IS NULL AND id = ANY ($1)
                RETURNING at
            )
            SELECT min(at), max(at) FROM moved $$, ext) INTO first_at, last_at USING ids;
        EXECUTE format($$ SELECT %s.profile_store_roll_up($1, $2, $3, $4, 'raw') $$, ext)
        USING store, ids, first_at, last_at;
    EXCEPTION WHEN data_exception OR program_limit_exceeded OR internal_error THEN
        IF half > 0 THEN
            EXECUTE format('SELECT %1$s.profile_store_compact($1, $2),
                                   %1$s.profile_store_compact($1, $3)', ext)
            USING store, ids[:half], ids[half + 1:];
        ELSE
            UPDATE raw_fresh SET problem = SQLERRM WHERE id = ids[1];
            RAISE WARNING 'row % of %.profiles cannot be compacted: %', ids[1], store, SQLERRM;
        END IF;
    END;
END $function$;
COMMENT ON FUNCTION profile_store_compact(regnamespace, bigint[])
IS 'part of the store: compact and roll up these rows';

-- Rows after last_id are left to the next run, so that this one ends beside any writer.
CREATE FUNCTION profile_store_next_batch(store regnamespace, of_service text, of_kind text,
                                         last_id bigint, full_batches boolean)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    setting record;
    ids bigint[];
    is_worth_it boolean;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    SELECT * INTO STRICT setting FROM settings;

    SELECT array_agg(id), count(*) = setting.batch_rows OR sum(bytes) >= setting.batch_bytes
                          OR min(arrived_at) <= now() - setting.batch_wait
    INTO ids, is_worth_it
    FROM (SELECT *, sum(bytes) OVER (ORDER BY at ROWS UNBOUNDED PRECEDING) - bytes AS bytes_before
          FROM (SELECT id, at, arrived_at, pg_column_size(fresh) AS bytes FROM raw_fresh
                WHERE (service, kind) = (of_service, of_kind) AND id <= last_id AND problem IS NULL
                ORDER BY at LIMIT setting.batch_rows) AS earliest) AS sized
    WHERE bytes_before < setting.batch_bytes;
    IF ids IS NULL OR (full_batches AND NOT is_worth_it) THEN
        RETURN false;
    END IF;

    EXECUTE format('SELECT %s.profile_store_compact($1, $2)', ext) USING store, ids;
    RETURN true;
END $function$;
COMMENT ON FUNCTION profile_store_next_batch(regnamespace, text, text, bigint, boolean)
IS 'part of the store: compact a batch of a service and kind';

-- Drops one partition whose rows have all expired, or else deletes the expired rows of
-- one service, kind and day.  Either way their sums stay, with the detail 'hour'.
CREATE FUNCTION profile_store_expire_rows(store regnamespace)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    first_day timestamptz;
    late timestamptz;
    old record;
    locked boolean;
    ids bigint[];
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    SELECT date_trunc('day', now() - keep_raw), now() - keep_late
    INTO STRICT first_day, late FROM settings;

    FOR old IN
        SELECT inhrelid::regclass AS partition, day
        FROM pg_inherits JOIN pg_class ON oid = inhrelid,
             to_timestamp(substring(relname FROM '^raw_([0-9]{8})$'), 'YYYYMMDD') AS day
        WHERE inhparent = to_regclass('raw_thin') AND day < first_day
    LOOP
        CONTINUE WHEN EXISTS (SELECT FROM raw_thin WHERE at >= old.day AND at < old.day + '1 day'
                                                     AND arrived_at > late);
        EXECUTE format('SELECT %s.profile_store_lock_days($1, $2)', ext)
        INTO locked USING store, old.partition;
        IF locked THEN
            UPDATE sums SET detail = 'hour'
            WHERE detail = 'raw' AND at >= old.day AND at < old.day + '1 day';
            EXECUTE format('DROP TABLE %s', old.partition);
        END IF;
        RETURN locked;
    END LOOP;

    SELECT service, kind, date_trunc('day', at) AS day INTO old
    FROM raw_thin WHERE at < first_day AND arrived_at <= late LIMIT 1;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    ids := ARRAY(SELECT id FROM raw_thin
                 WHERE (service, kind) = (old.service, old.kind) AND arrived_at <= late
                   AND at >= old.day AND at < old.day + '1 day');
    EXECUTE format($$ SELECT %s.profile_store_roll_up($1, $2, $3, $3 + '1 day', 'hour') $$, ext)
    USING store, ids, old.day;
    -- Its trigger takes them out of the sums whose detail is 'raw'.
    DELETE FROM raw WHERE id = ANY (ids) AND at >= old.day AND at < old.day + '1 day';
    RETURN true;
END $function$;
COMMENT ON FUNCTION profile_store_expire_rows(regnamespace)
IS 'part of the store: drop some rows that have expired';

CREATE FUNCTION profile_store_expire_rest(store regnamespace)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET plan_cache_mode = force_custom_plan SET jit = off AS $function$
DECLARE
    setting record;
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    LOCK TABLE settings IN EXCLUSIVE MODE;
    SELECT date_trunc('day', now() - keep_raw) AS raw,
           date_trunc('day', now() - keep_hourly) AS hourly,
           date_trunc('day', now() - keep_daily) AS daily,
           now() - keep_late AS late, now() - keep_requests AS requests
    INTO STRICT setting FROM settings;

    DELETE FROM sums WHERE detail = 'hour' AND at < setting.hourly AND period = 'hour';
    UPDATE sums SET detail = 'day' WHERE detail = 'hour' AND at < setting.hourly;
    -- The row stays, so that merged can say what is missing.
    UPDATE sums SET detail = 'none', p = NULL WHERE detail = 'day' AND at < setting.daily;

    -- OFFSET 0 asks the index once for each value, where a join might read every row.
    DELETE FROM symbols
    WHERE NOT EXISTS (SELECT FROM raw_thin WHERE symbols_id = symbols.id OFFSET 0);
    DELETE FROM spans WHERE at < setting.raw AND arrived_at <= setting.late;
    DELETE FROM requests WHERE arrived_at < setting.requests;
    RETURN false;
END $function$;
COMMENT ON FUNCTION profile_store_expire_rest(regnamespace)
IS 'part of the store: drop expired rollups, spans and requests, and unused symbols';

CREATE FUNCTION profile_store_steps(name text, full_batches boolean)
RETURNS SETOF text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
SET datestyle = 'ISO' SET jit = off AS $function$
DECLARE
    ext regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'profile');
    store regnamespace := to_regnamespace(quote_ident(name));
    setting record;
BEGIN
    IF to_regclass(store || '.raw_fresh') IS NULL THEN
        RAISE invalid_schema_name USING MESSAGE = format('store "%s" does not exist', name),
            HINT = 'Create it with profile_create_store().';
    END IF;
    PERFORM set_config('search_path', store || ', pg_temp', true);
    SELECT * INTO STRICT setting FROM settings;
    IF setting.version <> 1 THEN
        RAISE feature_not_supported USING
            MESSAGE = format('store "%s" has version %s, and this release knows version 1',
                             name, setting.version),
            HINT = 'Update the extension.';
    END IF;

    -- An archive of years, or a wrong clock, must not make thousands of partitions.
    RETURN QUERY
    SELECT format('SELECT %s.profile_store_add_day(%L::regnamespace, %L::timestamptz)',
                  ext, store, day)
    FROM (SELECT date_trunc('day', at) FROM raw_fresh
          WHERE at >= date_trunc('day', now() - least(setting.keep_raw, '100 days'))
            AND at < now() + '7 days'
          UNION VALUES (date_trunc('day', now())), (date_trunc('day', now()) + '1 day')
         ) AS days (day) ORDER BY day;
    RETURN QUERY
    SELECT format('SELECT %s.profile_store_next_batch(%L::regnamespace, %L::text, %L::text,
                                                      %L::bigint, %L::boolean)',
                  ext, store, service, kind, max(id), full_batches)
    FROM raw_fresh WHERE problem IS NULL GROUP BY service, kind;
    RETURN NEXT format('SELECT %s.profile_store_expire_rows(%L::regnamespace)', ext, store);
    RETURN NEXT format('SELECT %s.profile_store_expire_rest(%L::regnamespace)', ext, store);
END $function$;
COMMENT ON FUNCTION profile_store_steps(text, boolean)
IS 'part of the store: the statements of one run of maintenance';

CREATE FUNCTION profile_store_step(store text, query text)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C STRICT SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION profile_store_step(text, text)
IS 'part of the store: the value of a query, run as the store''s owner';

-- A procedure that commits cannot have a SET clause, so every name here has its schema.
CREATE PROCEDURE profile_maintain(store text, full_batches boolean = false)
LANGUAGE plpgsql AS $procedure$
DECLARE
    ext pg_catalog.regnamespace := (SELECT extnamespace FROM pg_catalog.pg_extension
                                    WHERE extname OPERATOR(pg_catalog.=) 'profile');
    run pg_catalog.text := pg_catalog.format('SELECT %s.profile_store_step($1, $2)', ext);
    steps pg_catalog.text[];
    step pg_catalog.text;
    again boolean;
BEGIN
    IF store IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'the name of the store must not be null';
    END IF;
    EXECUTE run INTO steps USING store, pg_catalog.format(
        'SELECT ARRAY(SELECT %s.profile_store_steps(%L::text, %L::boolean))',
        ext, store, full_batches IS TRUE);
    FOREACH step IN ARRAY steps LOOP
        LOOP
            COMMIT;
            -- A step must see all that was committed while it waited for its turn.
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
            EXECUTE run INTO again USING store, step;
            EXIT WHEN again IS NOT TRUE;
        END LOOP;
    END LOOP;
    COMMIT;
END $procedure$;
COMMENT ON PROCEDURE profile_maintain(text, boolean)
IS 'compact, roll up and expire the rows of a store';


-- The store: what examples/dashboard/grafana.json calls
--
-- Its queries name nothing but these functions, so they do not depend on Grafana's search
-- path.  They read views alone, with the caller's privileges.
--
-- A SET clause also keeps a function from being inlined.  Otherwise its argument, a call
-- of dashboard_choose, would take the place of each mention of c, and run for every row.

CREATE FUNCTION profile_store_dashboard(store regnamespace, ext regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE format($sql$

-- Variables come percent-encoded, which leaves no character that means anything to SQL or
-- to Grafana's macros.  Grafana's own SQL quoting would turn " into \", and expand a
-- macro inside a function's name.
CREATE FUNCTION dashboard_decode(encoded text) RETURNS text STABLE STRICT
RETURN (SELECT convert_from(coalesce(string_agg(
                   coalesce(decode(part[1], 'hex'), convert_to(part[2], 'UTF8')), '' ORDER BY n),
                   ''), 'UTF8')
        FROM regexp_matches(encoded, '%%([[:xdigit:]]{2})|(.)', 'g')
             WITH ORDINALITY AS parts (part, n));

-- finest is the shortest period that can be told apart all through the range.
CREATE TYPE dashboard_choice AS (
    service text, kind text, metric text, tags jsonb, during tstzrange, finest interval);

-- Each tag is a JSON object.  Where rows have expired, the range grows to whole rollups.
CREATE FUNCTION dashboard_choose(since timestamptz, until timestamptz, service text, kind text,
                                 metric text = '', tag text = '', other_tag text = '')
RETURNS dashboard_choice STABLE
RETURN (SELECT (dashboard_decode(dashboard_choose.service), dashboard_decode(dashboard_choose.kind),
                nullif(dashboard_decode(metric), ''),
                coalesce(nullif(dashboard_decode(tag), ''), '{}')::jsonb
                    || coalesce(nullif(dashboard_decode(other_tag), ''), '{}')::jsonb,
                tstzrange(least(since, min(at)), greatest(until, max(at + length))),
                coalesce(max(length), '0'))::dashboard_choice
        FROM rollups, LATERAL (VALUES (CASE period WHEN 'hour' THEN interval '1 hour'
                                                   ELSE '24 hours' END)) AS lengths (length)
        WHERE service = (SELECT dashboard_decode(dashboard_choose.service))
          AND kind = (SELECT dashboard_decode(dashboard_choose.kind))
          AND period = detail AND at < until AND at + length > since);

CREATE FUNCTION dashboard_days(c dashboard_choice) RETURNS SETOF rollups STABLE
BEGIN ATOMIC
    SELECT * FROM rollups
    WHERE (service, kind, period) = (c.service, c.kind, 'day') AND detail <> 'none'
      AND first_at < upper(c.during) AND last_at >= lower(c.during);
END;

-- The mean of snapshots, and otherwise the sum.
CREATE FUNCTION dashboard_merged(c dashboard_choice, more_tags jsonb = '{}')
RETURNS %1$s.profile STABLE
RETURN (SELECT CASE WHEN %1$s.profile_is_snapshot(c.kind, c.metric)
                    THEN %1$s.profile_subsample(
                        p, greatest((%1$s.profile_info(p)).profiles, 1)::float8, c.metric)
                    ELSE p END
        FROM merged(c.service, c.kind, c.during, c.tags || more_tags, c.metric) AS p);


CREATE FUNCTION dashboard_services() RETURNS SETOF text STABLE
BEGIN ATOMIC
    SELECT service FROM services GROUP BY service ORDER BY sum(profiles) DESC, service;
END;

CREATE FUNCTION dashboard_kinds(service text) RETURNS SETOF text STABLE
BEGIN ATOMIC
    SELECT kind FROM services WHERE service = (SELECT dashboard_decode(dashboard_kinds.service))
    ORDER BY kind <> 'cpu', profiles DESC, kind;
END;

CREATE FUNCTION dashboard_metrics(c dashboard_choice) RETURNS SETOF text STABLE SET jit = off
BEGIN ATOMIC
    SELECT name FROM dashboard_days(c), %1$s.profile_metrics(p)
    GROUP BY name ORDER BY bool_or(is_default) DESC, name;
END;

-- The tags of the rollups and of the newest rows, but for keys that are chosen already.
CREATE FUNCTION dashboard_tags(c dashboard_choice) RETURNS TABLE (__text text, __value text)
STABLE SET jit = off
BEGIN ATOMIC
    SELECT '(any)', '{}'
    UNION ALL
    (SELECT DISTINCT key || '=' || coalesce(value #>> '{}', 'null'),
            jsonb_build_object(key, value)::text
     FROM (SELECT tags FROM dashboard_days(c)
           UNION (SELECT tags FROM profiles
                  WHERE (service, kind) = (c.service, c.kind)
                    AND at >= lower(c.during) AND at < upper(c.during)
                  ORDER BY at DESC LIMIT 100000)) AS seen, jsonb_each(tags)
     WHERE tags @> c.tags AND NOT c.tags ? key ORDER BY 1 LIMIT 10000);
END;

CREATE FUNCTION dashboard_releases(c dashboard_choice, last_choice text = '')
RETURNS TABLE (__text text, __value text) STABLE SET jit = off
BEGIN ATOMIC
    SELECT tags ->> 'release', release::text
    FROM dashboard_days(c), jsonb_build_object('release', tags -> 'release') AS release
    WHERE tags ->> 'release' IS NOT NULL GROUP BY 1, 2
    ORDER BY release::text = (SELECT dashboard_decode(last_choice)), min(first_at) DESC, 1;
END;

CREATE FUNCTION dashboard_top(c dashboard_choice) RETURNS SETOF %1$s.profile_top_row
STABLE SET jit = off
BEGIN ATOMIC
    SELECT * FROM %1$s.profile_top(dashboard_merged(c), c.metric);
END;

CREATE FUNCTION dashboard_functions(c dashboard_choice) RETURNS SETOF text STABLE
BEGIN ATOMIC
    SELECT name FROM dashboard_top(c) GROUP BY name ORDER BY sum(self) DESC, name LIMIT 500;
END;

-- About a hundred steps at most.  Those of an hour or more read rollups and shorter ones
-- every row, so the list goes from 5 minutes, which serves up to 8 hours, to an hour.
CREATE FUNCTION dashboard_history(c dashboard_choice, function_name text)
RETURNS TABLE ("time" timestamptz, total bigint, self_share float8, total_share float8)
STABLE SET jit = off
BEGIN ATOMIC
    SELECT lower(part), %1$s.profile_total(p, c.metric), f.self_share, f.total_share
    FROM (SELECT coalesce(min(step), '8760 hours') AS step
          FROM unnest('{1 min, 5 min, 1 hour, 3 hours, 6 hours, 24 hours, 168 hours,
                        720 hours}'::interval[]) AS step
          WHERE step >= greatest(c.finest, (upper(c.during) - lower(c.during)) / 100)) AS steps,
         generate_series(date_bin(step, lower(c.during), '2001-01-01 UTC'), upper(c.during), step)
             AS start,
         LATERAL (VALUES (tstzrange(start, start + step) * c.during)) AS parts (part),
         dashboard_merged((c.service, c.kind, c.metric, c.tags, part, c.finest)) AS p,
         %1$s.profile_function(p, dashboard_decode(function_name), c.metric) AS f
    WHERE part && (SELECT range_agg(tstzrange(first_at, last_at, '[]')) FROM dashboard_days(c))
      AND p IS NOT NULL
    ORDER BY 1;
END;

-- Grafana's flame graph panel throws an error on a table without rows, so these two give a
-- root that says why there is no more.
CREATE FUNCTION dashboard_flamegraph(c dashboard_choice)
RETURNS SETOF %1$s.flamegraph_grafana_row STABLE SET jit = off
BEGIN ATOMIC
    WITH boxes AS (
        SELECT * FROM %1$s.flamegraph_grafana(dashboard_merged(c), c.metric, max_rows => 10000))
    SELECT * FROM boxes
    UNION ALL
    SELECT 0, 0, 0, '(no profiles)' WHERE NOT EXISTS (SELECT FROM boxes);
END;

CREATE FUNCTION dashboard_diff(c dashboard_choice, before text, after text)
RETURNS SETOF %1$s.flamegraph_diff_grafana_row STABLE SET jit = off
BEGIN ATOMIC
    WITH boxes AS (
        SELECT * FROM %1$s.flamegraph_diff_grafana(
            dashboard_merged(c, nullif(dashboard_decode(before), '')::jsonb),
            dashboard_merged(c, nullif(dashboard_decode(after), '')::jsonb),
            c.metric, max_rows => 10000)
        WHERE before <> '' AND after <> '')
    SELECT * FROM boxes
    UNION ALL
    SELECT 0, 0, 0, '(no profiles with a release)', 0, 0 WHERE NOT EXISTS (SELECT FROM boxes);
END;

-- A fixed sample of a release's rows, since a test reads each and a fleet has millions.
CREATE FUNCTION dashboard_sample(c dashboard_choice, release jsonb)
RETURNS TABLE (id bigint, at timestamptz) STABLE SET jit = off
BEGIN ATOMIC
    SELECT id, at FROM profiles
    WHERE (service, kind) = (c.service, c.kind) AND tags @> (c.tags || release)
      AND at >= lower(c.during) AND at < upper(c.during)
    ORDER BY hashint8(id) LIMIT 1000;
END;

CREATE FUNCTION dashboard_changes(c dashboard_choice, before text, after text)
RETURNS SETOF %1$s.profile_function_change STABLE SET jit = off
BEGIN ATOMIC
    SELECT * FROM unnest((
        SELECT %1$s.profile_changes(p, is_after, c.metric)
        FROM (VALUES (before, false), (after, true)) AS sides (release, is_after),
             dashboard_sample(c, nullif(dashboard_decode(release), '')::jsonb)
             JOIN profiles USING (id, at)
        WHERE c.metric IN (SELECT name FROM %1$s.profile_metrics(p))))
    WHERE verdict IS NOT NULL;
END;

    $sql$, ext);
END $function$;
COMMENT ON FUNCTION profile_store_dashboard(regnamespace, regnamespace)
IS 'part of the store: create the functions that the Grafana dashboard calls';


-- What pgprofile serve needs beyond the store

CREATE FUNCTION profile_relabel(p profile, mapping jsonb)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_relabel(profile, jsonb)
IS 'replace labels, by name and value, with other labels';

CREATE FUNCTION profile_store_refuse(reason text)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE program_limit_exceeded USING MESSAGE = reason;
END $$;
COMMENT ON FUNCTION profile_store_refuse(text)
IS 'part of the server: fail with this message, unless it is null';
