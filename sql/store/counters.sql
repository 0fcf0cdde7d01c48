-- Counters that run from the start of a process
--
-- Go's own heap, mutex and block profiles count all that has happened since the process began,
-- so a store keeps what each snapshot has gained on the one before.  A series is a service, a
-- kind and tags.  It may have several processes, one after another or side by side, and
-- counter_snapshots has the latest snapshot of each.
--
-- No file names its process.  But while a process lives, no stack's count falls, so a snapshot
-- belongs to a process only if the later of the two has at least the other's count in every
-- stack.  Of several such processes it belongs to the one whose total is nearest.  If that is the
-- wrong one, the error is less than one interval's gain.
--
-- The argument "snapshots" says where the snapshots come from:
--
--     files    a user's files.  The first counts in full, as a file that is loaded alone must.
--     unknown  likewise, but they may as well come from separate runs of a program.
--     stream   an agent.  The first is only a baseline: it may hold the counts of weeks.
--     target   the scraper.  Likewise, and the series has only one process at a time.

CREATE OR REPLACE FUNCTION profile_store_continues(later profile, earlier profile, counters text[])
RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    gain @extschema@.profile := @extschema@.profile_subtract(later, earlier, counters);
BEGIN
    RETURN NOT EXISTS (SELECT FROM unnest(counters) AS counter,
                                   @extschema@.profile_stacks(gain, counter)
                       WHERE weight < 0);
END $function$;
COMMENT ON FUNCTION profile_store_continues(profile, profile, text[])
IS 'part of the store: whether no stack''s count has fallen between two snapshots';

-- "go test" writes its profiles once, when it exits, so no two are of the same process.
CREATE OR REPLACE FUNCTION profile_store_is_go_test(p profile)
RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $function$
BEGIN
    RETURN EXISTS (SELECT FROM @extschema@.profile_frames(p)
                   WHERE name IN ('testing.tRunner', 'testing.(*B).runN', 'testing.(*M).Run',
                                  'testing.(*B).RunParallel.func1'));
END $function$;
COMMENT ON FUNCTION profile_store_is_go_test(profile)
IS 'part of the store: whether a profile is of a run of Go''s tests or benchmarks';

-- Memory that is in use was allocated at some time.  So a heap profile in which a stack has more
-- in use than it has allocated is a difference already, as godeltaprof's are.
CREATE OR REPLACE FUNCTION profile_store_is_heap_difference(p profile)
RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $function$
BEGIN
    IF (SELECT count(*) FROM @extschema@.profile_metrics(p)
        WHERE name IN ('alloc_space', 'inuse_space') AND unit = 'bytes') < 2 THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM (VALUES ('inuse_space', 1), ('alloc_space', -1)) AS m (name, sign),
                               @extschema@.profile_stacks(p, name)
                   GROUP BY stack HAVING sum(sign * weight) > 0);
END $function$;
COMMENT ON FUNCTION profile_store_is_heap_difference(profile)
IS 'part of the store: whether a stack has more memory in use than it has allocated';

-- In another run of a program, each stack's count is as likely to be lower as higher.  If no
-- count is lower, that is evidence of one process only if the earlier profile has enough stacks.
CREATE OR REPLACE FUNCTION profile_store_require_evidence(earlier profile, counter text)
RETURNS void
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $function$
DECLARE
    min_stacks constant int := 8;
    stacks bigint := (SELECT count(*) FROM @extschema@.profile_stacks(earlier, counter)
                      WHERE weight > 0);
BEGIN
    IF stacks BETWEEN 1 AND min_stacks - 1 THEN
        RAISE data_exception USING
            MESSAGE = 'cannot tell whether this profile and another come from the same process',
            DETAIL = 'Their counts run from the start of a process, and they have too few stacks '
                     'to show whether one includes the other.',
            HINT = 'Add --tag __delta__=true for snapshots of a running process, or '
                   '--tag __delta__=false for separate runs.';
    END IF;
END $function$;
COMMENT ON FUNCTION profile_store_require_evidence(profile, text)
IS 'part of the store: refuse to take two profiles of few stacks for one process';

-- Makes room for one more process.  A new one may displace only one that has gone silent,
-- since the next snapshot of a forgotten process would count in full again.
CREATE OR REPLACE FUNCTION profile_store_admit_process(store text, series bytea, at timestamptz)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    path text := @extschema@.profile_store_enter(store);
    max_processes constant int := 32;
    oldest record;
BEGIN
    SELECT id, last_at INTO oldest FROM counter_snapshots WHERE series_key = series
    ORDER BY last_at DESC OFFSET max_processes - 1;
    IF oldest.last_at > at - interval '10 minutes' THEN
        RAISE data_exception USING
            MESSAGE = 'cannot tell which process this profile comes from',
            DETAIL = format('Its counts run from the start of a process, and %s others have sent '
                            'the same service and tags within 10 minutes.', max_processes),
            HINT = 'Give each process a tag of its own, such as "instance".  If the profiles are '
                   'differences already, add the tag __delta__=false.';
    END IF;
    DELETE FROM counter_snapshots WHERE id = oldest.id;
END $function$;
COMMENT ON FUNCTION profile_store_admit_process(text, bytea, timestamptz)
IS 'part of the store: make room for the counters of another process, or refuse';

-- Returns what is to be stored for the snapshot p, and remembers it.  Its other metrics, such
-- as memory in use, stay as they are.  Subtracting p from itself leaves only those.
CREATE OR REPLACE FUNCTION profile_store_gain(
    store text, p profile, counters text[], service text, kind text, at timestamptz, tags jsonb,
    snapshots text)
RETURNS profile_store_gained
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
#variable_conflict use_variable
DECLARE
    path text := @extschema@.profile_store_enter(store);
    series bytea := sha256(convert_to(jsonb_build_array(service, kind, counters, tags)::text,
                                      getdatabaseencoding()));
    total bigint := @extschema@.profile_total(p, counters[1]);
    latest timestamptz;
    known record;
    are_files boolean := snapshots IN ('files', 'unknown');
    restarted boolean;
    gain @extschema@.profile;
BEGIN
    IF are_files AND @extschema@.profile_store_is_go_test(p) THEN
        RETURN (p, false);
    END IF;

    -- The lock on this row makes the transactions of a series take turns.
    INSERT INTO counter_series (key, service) VALUES (series, service)
    ON CONFLICT (key) DO UPDATE SET arrived_at = now();

    -- Files whose rows were deleted can be loaded anew.
    IF are_files THEN
        DELETE FROM counter_snapshots AS s
        WHERE s.series_key = series AND NOT EXISTS (
            SELECT FROM raw WHERE (raw.service, raw.kind, raw.tags) = (service, kind, tags)
                              AND raw.at BETWEEN s.first_at AND s.last_at);
    END IF;

    FOR known IN
        SELECT s.id, s.last_at, s.p FROM counter_snapshots AS s
        WHERE s.series_key = series
          AND CASE WHEN s.last_at <= at THEN s.total <= total ELSE s.total >= total END
        ORDER BY abs(s.total::numeric - total), s.id
    LOOP
        CONTINUE WHEN NOT CASE WHEN known.last_at <= at
                               THEN @extschema@.profile_store_continues(p, known.p, counters)
                               ELSE @extschema@.profile_store_continues(known.p, p, counters) END;
        IF snapshots = 'unknown' THEN
            PERFORM @extschema@.profile_store_require_evidence(
                CASE WHEN known.last_at <= at THEN known.p ELSE p END, counters[1]);
        END IF;
        IF known.last_at > at THEN
            RAISE NOTICE 'stored without its counts, which the later profile of % has too',
                         known.last_at;
            RETURN (@extschema@.profile_subtract(p, p, counters), false);
        END IF;
        UPDATE counter_snapshots SET last_at = at, total = total, p = p WHERE id = known.id;
        RAISE NOTICE 'stored less the profile of %, as its counts run from the start of the '
                     'process', known.last_at;
        RETURN (@extschema@.profile_subtract(p, known.p, counters), false);
    END LOOP;

    -- A process that we do not know.  Unless it is an agent's first, it has only just started.
    latest := (SELECT max(last_at) FROM counter_snapshots WHERE series_key = series);
    restarted := coalesce(latest <= at, false);
    gain := CASE WHEN restarted OR are_files THEN p
                 ELSE @extschema@.profile_subtract(p, p, counters) END;
    IF snapshots = 'target' AND latest > at THEN
        RETURN (gain, restarted);
    ELSIF snapshots = 'target' THEN
        DELETE FROM counter_snapshots WHERE series_key = series;
    END IF;
    PERFORM @extschema@.profile_store_admit_process(store, series, at);
    INSERT INTO counter_snapshots (series_key, first_at, last_at, total, p)
    VALUES (series, at, at, total, p);
    RETURN (gain, restarted);
END $function$;
COMMENT ON FUNCTION profile_store_gain(text, profile, text[], text, text, timestamptz, jsonb, text)
IS 'part of the store: what the counters of a snapshot have gained on the one before';

CREATE OR REPLACE FUNCTION profile_store_counting(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE $sql$

CREATE TABLE IF NOT EXISTS counter_series (
    key bytea PRIMARY KEY,
    service text NOT NULL,
    arrived_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE counter_series
IS 'each service, kind and tags whose profiles count from the start of a process';

CREATE TABLE IF NOT EXISTS counter_snapshots (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    series_key bytea NOT NULL REFERENCES counter_series ON DELETE CASCADE,
    first_at timestamptz NOT NULL,
    last_at timestamptz NOT NULL,
    total bigint NOT NULL,
    p @extschema@.profile NOT NULL
);
CREATE INDEX IF NOT EXISTS counter_snapshots_series_key_idx ON counter_snapshots (series_key);
COMMENT ON TABLE counter_snapshots
IS 'the latest profile of each process of a series, which is subtracted from the next';

-- It runs as the owner, so that a writer needs no privilege but INSERT on profiles, which it
-- checks.  Like after_change(), it must not serve tables that another role can alter.
CREATE OR REPLACE FUNCTION counter_gain(
    p @extschema@.profile, counters text[], service text, kind text, at timestamptz, tags jsonb,
    snapshots text, OUT gain @extschema@.profile, OUT restarted boolean)
LANGUAGE sql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT * FROM @extschema@.profile_store_gain(
        @extschema@.profile_store_for_writer(this_store()), p, counters, service, kind, at, tags,
        snapshots);
END;
COMMENT ON FUNCTION counter_gain IS 'internal';
GRANT EXECUTE ON FUNCTION counter_gain TO PUBLIC;

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_counting(regnamespace)
IS 'part of the store: define the tables and the function that turn counters into differences';

-- Within a SECURITY DEFINER function, the setting "role" still tells who called it.
CREATE OR REPLACE FUNCTION profile_store_for_writer(store regnamespace)
RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
    caller name := coalesce(nullif(current_setting('role'), 'none'), session_user);
BEGIN
    IF NOT has_any_column_privilege(caller, store || '.profiles', 'INSERT') THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied for view profiles';
    END IF;
    PERFORM @extschema@.profile_store_may_change(store, quote_ident(caller)::regrole);
    IF EXISTS (SELECT FROM pg_class
               WHERE oid IN (to_regclass(store || '.profiles'), to_regclass(store || '.raw'),
                             to_regclass(store || '.counter_series'),
                             to_regclass(store || '.counter_snapshots'))
                 AND pg_get_userbyid(relowner) <> current_user) THEN
        RAISE insufficient_privilege USING MESSAGE =
            format('counter_gain() and the tables of store %s must have the same owner', store);
    END IF;
    RETURN (SELECT nspname FROM pg_namespace WHERE oid = store);
END $function$;
COMMENT ON FUNCTION profile_store_for_writer(regnamespace)
IS 'part of the store: its name, or an error unless the session''s role may insert into it';
