-- What examples/dashboard/grafana.json calls
--
-- Its queries name nothing but these functions, so they do not depend on Grafana's search
-- path.  They read views alone, with the caller's privileges.
--
-- A SET clause also keeps a function from being inlined.  Otherwise its argument, a call
-- of dashboard_choose, would take the place of each mention of c, and run for every row.

CREATE OR REPLACE FUNCTION profile_store_per_profile(p profile, metric text)
RETURNS profile
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN profile_subsample(p, greatest((profile_store_extent(p)).profiles, 1)::float8, metric);
COMMENT ON FUNCTION profile_store_per_profile(profile, text)
IS 'part of the store: a merge, divided by the number of its profiles';

CREATE OR REPLACE FUNCTION profile_store_dashboard(store regnamespace)
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
BEGIN
    PERFORM set_config('search_path', store || ', pg_temp', true);
    EXECUTE $sql$

-- Variables come percent-encoded, which leaves no character that means anything to SQL or
-- to Grafana's macros.  Grafana's own SQL quoting would turn " into \", and expand a
-- macro inside a function's name.
CREATE OR REPLACE FUNCTION dashboard_decode(encoded text) RETURNS text STABLE STRICT
RETURN (SELECT convert_from(coalesce(string_agg(
                   coalesce(decode(part[1], 'hex'), convert_to(part[2], 'UTF8')), '' ORDER BY n),
                   ''), 'UTF8')
        FROM regexp_matches(encoded, '%([[:xdigit:]]{2})|(.)', 'g')
             WITH ORDINALITY AS parts (part, n));

-- finest is the shortest period that can be told apart all through the range.
DO $$ BEGIN
    CREATE TYPE dashboard_choice AS (
        service text, kind text, metric text, tags jsonb, during tstzrange, finest interval);
EXCEPTION WHEN duplicate_object THEN
END $$;

-- Each tag is a JSON object.  Where rows have expired, the range grows to whole rollups.
CREATE OR REPLACE FUNCTION dashboard_choose(
    since timestamptz, until timestamptz, service text, kind text,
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

CREATE OR REPLACE FUNCTION dashboard_days(c dashboard_choice) RETURNS SETOF rollups STABLE
BEGIN ATOMIC
    SELECT * FROM rollups
    WHERE (service, kind, period) = (c.service, c.kind, 'day') AND detail <> 'none'
      AND first_at < upper(c.during) AND last_at >= lower(c.during);
END;

-- The merge, divided by its number of profiles if the metric is a snapshot.  This has no subquery,
-- so that the planner inlines it, and a large merge is not encoded on its way out.
CREATE OR REPLACE FUNCTION dashboard_merged(c dashboard_choice, more_tags jsonb = '{}')
RETURNS @extschema@.profile STABLE
RETURN CASE WHEN @extschema@.profile_is_snapshot(c.kind, c.metric)
            THEN @extschema@.profile_store_per_profile(
                merged(c.service, c.kind, c.during, c.tags || more_tags, c.metric), c.metric)
            ELSE merged(c.service, c.kind, c.during, c.tags || more_tags, c.metric) END;

CREATE OR REPLACE FUNCTION dashboard_services() RETURNS SETOF text STABLE
BEGIN ATOMIC
    SELECT service FROM services GROUP BY service ORDER BY sum(profiles) DESC, service;
END;

CREATE OR REPLACE FUNCTION dashboard_kinds(service text) RETURNS SETOF text STABLE
BEGIN ATOMIC
    SELECT kind FROM services WHERE service = (SELECT dashboard_decode(dashboard_kinds.service))
    ORDER BY kind <> 'cpu', profiles DESC, kind;
END;

-- Of several defaults, the one that most profiles have leaves the fewest gaps.
CREATE OR REPLACE FUNCTION dashboard_metrics(c dashboard_choice)
RETURNS SETOF text STABLE SET jit = off
BEGIN ATOMIC
    SELECT name FROM dashboard_days(c), @extschema@.profile_metrics(p)
    GROUP BY name ORDER BY bool_or(is_default) DESC, sum(profiles) DESC, name;
END;

-- The tags of the rollups and of the newest rows, but for keys that are chosen already.
CREATE OR REPLACE FUNCTION dashboard_tags(c dashboard_choice)
RETURNS TABLE (__text text, __value text) STABLE SET jit = off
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

CREATE OR REPLACE FUNCTION dashboard_releases(c dashboard_choice, last_choice text = '')
RETURNS TABLE (__text text, __value text) STABLE SET jit = off
BEGIN ATOMIC
    SELECT tags ->> 'release', release::text
    FROM dashboard_days(c), jsonb_build_object('release', tags -> 'release') AS release
    WHERE tags ->> 'release' IS NOT NULL GROUP BY 1, 2
    ORDER BY release::text = (SELECT dashboard_decode(last_choice)), min(first_at) DESC, 1;
END;

-- Function sums answer where they can, and otherwise the merge does.  If merged() has converted
-- anything, a first row without weights says so.
CREATE OR REPLACE FUNCTION dashboard_top(c dashboard_choice)
RETURNS SETOF @extschema@.profile_top_row STABLE SET jit = off
BEGIN ATOMIC
    WITH summed AS (
        SELECT name, file, line, module, in_app, self_a, total_a,
               self_a::float8 / whole_a::float8, total_a::float8 / whole_a::float8
        FROM @extschema@.profile_store_top(
                 CASE WHEN NOT @extschema@.profile_is_snapshot(c.kind, c.metric)
                      THEN @extschema@.profile_store_summed(
                          this_store(), c.service, c.kind, lower(c.during), upper(c.during),
                          c.tags, c.metric) END,
                 NULL::@extschema@.profile_function_sums, false) WITH ORDINALITY
        ORDER BY self_a DESC, total_a DESC, ordinality)
    TABLE summed
    UNION ALL
    SELECT top.*
    FROM (SELECT dashboard_merged(c) AS p WHERE NOT EXISTS (TABLE summed) OFFSET 0) AS chosen,
         LATERAL (SELECT * FROM jsonb_populate_record(
                      NULL::@extschema@.profile_top_row,
                      jsonb_build_object('name', @extschema@.profile_store_titled(NULL::text, p)))
                  WHERE name IS NOT NULL
                  UNION ALL
                  SELECT * FROM @extschema@.profile_top(p, c.metric)) AS top;
END;

CREATE OR REPLACE FUNCTION dashboard_functions(c dashboard_choice) RETURNS SETOF text STABLE
BEGIN ATOMIC
    SELECT name FROM dashboard_top(c) WHERE self IS NOT NULL
    GROUP BY name ORDER BY sum(self) DESC, name LIMIT 500;
END;

-- About a hundred steps at most.  Those of an hour or more read rollups and shorter ones
-- every row, so the list goes from 5 minutes, which serves up to 8 hours, to an hour.
-- Weights that are summed need no merge: they are added up from the function sums of whole
-- rollups, or from each row.
-- Times are in nanoseconds, so that a change of unit makes no step.  If some profiles have a
-- standard unit, those that have only a count under the same name are left out.
CREATE OR REPLACE FUNCTION dashboard_history(c dashboard_choice, function_name text)
RETURNS TABLE ("time" timestamptz, total numeric, self_share float8, total_share float8)
STABLE SET jit = off
BEGIN ATOMIC
    WITH chosen AS MATERIALIZED (
        SELECT dashboard_decode(function_name) AS name,
               range_agg(tstzrange(first_at, last_at, '[]')) AS with_profiles,
               bool_or(CASE WHEN c.metric = ANY (metrics)
                            THEN @extschema@.profile_store_factor(p, c.metric) > 0 END)
                   IS TRUE AS has_standard_unit,
               c.metric IS NOT NULL AND NOT @extschema@.profile_is_snapshot(c.kind, c.metric)
                   AS is_summed,
               bool_and(tag_keys @> ARRAY(SELECT jsonb_object_keys(c.tags))) AS sums_serve
        FROM dashboard_days(c))
    SELECT lower(part), whole, coalesce(self::float8 / nullif(whole, 0)::float8, 0),
           coalesce(total::float8 / nullif(whole, 0)::float8, 0)
    FROM chosen,
         (SELECT coalesce(min(step), '8760 hours') AS step
          FROM unnest('{1 min, 5 min, 1 hour, 3 hours, 6 hours, 24 hours, 168 hours,
                        720 hours}'::interval[]) AS step
          WHERE step >= greatest(c.finest, (upper(c.during) - lower(c.during)) / 100)) AS steps,
         generate_series(date_bin(step, lower(c.during), '2001-01-01 UTC'), upper(c.during), step)
             AS start,
         LATERAL (VALUES (tstzrange(start, start + step) * c.during)) AS parts (part),
         LATERAL (SELECT CASE WHEN NOT is_summed THEN 'merge' WHEN step < '1 hour' THEN 'rows'
                              ELSE coalesce(min(period), 'merge') END AS made_of
                  FROM unnest('{day,hour}'::text[]) AS period
                  WHERE sums_serve AND ('1 ' || period)::interval >= c.finest
                    AND part = tstzrange(date_trunc(period, lower(part), 'UTC'),
                                         date_trunc(period, upper(part), 'UTC'))) AS periods,
         LATERAL (SELECT sum(whole * factor) AS whole, sum((f).self * factor) AS self,
                         sum((f).total * factor) AS total
                  FROM (SELECT @extschema@.profile_total(p, c.metric),
                               @extschema@.profile_store_factor(p, c.metric),
                               coalesce(@extschema@.profile_store_function(
                                            functions, name, c.metric, NULL::text),
                                        @extschema@.profile_function(p, name, c.metric))
                        FROM rollups
                        WHERE made_of IN ('day', 'hour')
                          AND (service, kind, period) = (c.service, c.kind, made_of)
                          AND at >= lower(part) AND at < upper(part)
                          AND first_at >= lower(part) AND first_at < upper(part)
                          AND tags @> c.tags AND c.metric = ANY (metrics)
                        UNION ALL
                        SELECT @extschema@.profile_total(p, c.metric),
                               @extschema@.profile_store_factor(p, c.metric),
                               @extschema@.profile_function(p, name, c.metric)
                        FROM profiles
                        WHERE made_of = 'rows' AND (service, kind) = (c.service, c.kind)
                          AND at >= lower(part) AND at < upper(part) AND tags @> c.tags
                          AND c.metric IN (SELECT name FROM @extschema@.profile_metrics(p))
                        UNION ALL
                        SELECT @extschema@.profile_total(p, c.metric),
                               greatest(@extschema@.profile_store_factor(p, c.metric),
                                        nullif(@extschema@.profile_store_scale(p, c.metric), 1)),
                               @extschema@.profile_function(p, name, c.metric)
                        FROM dashboard_merged(
                                 (c.service, c.kind, c.metric, c.tags, part, c.finest)) AS p
                        WHERE made_of = 'merge' AND part && with_profiles
                        OFFSET 0) AS weighed (whole, own_factor, f),
                       LATERAL (SELECT greatest(own_factor, 1)::numeric AS factor) AS factors
                  WHERE own_factor > 0 OR NOT has_standard_unit) AS weights
    WHERE whole IS NOT NULL
    ORDER BY 1;
END;

-- Grafana's flame graph panel throws an error on a table without rows, so these two give a
-- root that says why there is no more.
CREATE OR REPLACE FUNCTION dashboard_flamegraph(c dashboard_choice)
RETURNS SETOF @extschema@.flamegraph_grafana_row STABLE SET jit = off
BEGIN ATOMIC
    WITH boxes AS (
        SELECT level, value, self,
               CASE level WHEN 0 THEN @extschema@.profile_store_titled(label, p) ELSE label END
        FROM (SELECT dashboard_merged(c) AS p OFFSET 0) AS chosen,
             @extschema@.flamegraph_grafana(p, c.metric, max_rows => 10000))
    SELECT * FROM boxes
    UNION ALL
    SELECT 0, 0, 0, '(no profiles)' WHERE NOT EXISTS (SELECT FROM boxes);
END;

CREATE OR REPLACE FUNCTION dashboard_diff(c dashboard_choice, before text, after text)
RETURNS SETOF @extschema@.flamegraph_diff_grafana_row STABLE SET jit = off
BEGIN ATOMIC
    WITH boxes AS (
        SELECT diff.*
        FROM (SELECT dashboard_merged(c, nullif(dashboard_decode(before), '')::jsonb) AS a,
                     dashboard_merged(c, nullif(dashboard_decode(after), '')::jsonb) AS b
              OFFSET 0) AS sides,
             @extschema@.flamegraph_diff_grafana(
                 @extschema@.profile_store_beside(a, b, c.metric),
                 @extschema@.profile_store_beside(b, a, c.metric),
                 c.metric, max_rows => 10000) AS diff
        WHERE before <> '' AND after <> '')
    SELECT * FROM boxes
    UNION ALL
    SELECT 0, 0, 0, '(no profiles with a release)', 0, 0 WHERE NOT EXISTS (SELECT FROM boxes);
END;

-- A fixed sample of a release's rows, since a test reads each and a fleet has millions.
CREATE OR REPLACE FUNCTION dashboard_sample(c dashboard_choice, release jsonb)
RETURNS TABLE (id bigint, at timestamptz) STABLE SET jit = off
BEGIN ATOMIC
    SELECT id, at FROM profiles
    WHERE (service, kind) = (c.service, c.kind) AND tags @> (c.tags || release)
      AND at >= lower(c.during) AND at < upper(c.during)
    ORDER BY hashint8(id) LIMIT 1000;
END;

CREATE OR REPLACE FUNCTION dashboard_changes(c dashboard_choice, before text, after text)
RETURNS SETOF @extschema@.profile_function_change STABLE SET jit = off
BEGIN ATOMIC
    SELECT name, file, module, in_app, self_a, self_b, total_a, total_b, delta, ci_low, ci_high,
           q_value, verdict, is_cause
    FROM unnest((
        SELECT @extschema@.profile_changes(
                   coalesce(@extschema@.profile_store_standardized(p, c.metric), p), is_after,
                   c.metric, 'total'::text, 'stable'::text, @extschema@.profile_producer(p, tags))
        FROM (VALUES (before, false), (after, true)) AS sides (release, is_after),
             dashboard_sample(c, nullif(dashboard_decode(release), '')::jsonb)
             JOIN profiles USING (id, at)
        WHERE CASE WHEN c.metric IN (SELECT name FROM @extschema@.profile_metrics(p))
                   THEN @extschema@.profile_store_factor(p, c.metric) > 0 OR NOT EXISTS (
                       SELECT FROM dashboard_days(c) AS days
                       WHERE CASE WHEN c.metric = ANY (metrics)
                                  THEN @extschema@.profile_store_factor(days.p, c.metric) > 0 END)
              END))
    WHERE verdict IS NOT NULL;
END;

    $sql$;
END $function$;
COMMENT ON FUNCTION profile_store_dashboard(regnamespace)
IS 'part of the store: define the functions that the Grafana dashboard calls';
