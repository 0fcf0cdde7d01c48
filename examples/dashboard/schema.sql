-- A table of profiles, and views of it in plain columns that any BI tool can chart.
-- The table is the one that `pgprofile load` fills, so either may come first.

CREATE EXTENSION IF NOT EXISTS profile;

-- Other roles may create objects on the search path, so it only says where ours go: @here@.
-- @ext@ is the extension's schema.
DO $do$
DECLARE
    here pg_catalog.text := pg_catalog.quote_ident(pg_catalog.current_schema());
    users_path pg_catalog.text := pg_catalog.current_setting('search_path');
    script pg_catalog.text := $script$

CREATE TABLE IF NOT EXISTS @here@.profiles (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    loaded_at timestamptz DEFAULT now(),
    source text,
    tags jsonb,
    p @ext@.profile
);

-- Each profile's release and time: from its tags and content, else as good as is known.
CREATE VIEW @here@.recordings AS
SELECT id,
       coalesce(tags ->> 'release', @ext@.profile_meta(p) ->> 'release', '(none)') AS release,
       coalesce((@ext@.profile_info(p)).started_at, loaded_at) AS recorded_at,
       p
FROM (SELECT id, loaded_at, tags, p::@ext@.profile FROM @here@.profiles) AS stored
WHERE p IS NOT NULL;

CREATE VIEW @here@.releases AS
SELECT release, count(*) AS profiles, min(recorded_at) AS first_seen, max(recorded_at) AS last_seen
FROM @here@.recordings
GROUP BY release;

-- A condition on release applies before the merge, so only that release is read.
CREATE VIEW @here@.hot_functions AS
SELECT release, name, file, module, in_app, self, total, self_share, total_share
FROM (SELECT release, @ext@.profile_merge(p) AS p
      FROM @here@.recordings GROUP BY release) AS merged,
     @ext@.profile_top(merged.p);

-- A row for each hour, release and function that was seen in it.
CREATE VIEW @here@.function_shares AS
SELECT hour, release, name, file, module, in_app, self, total, self_share, total_share
FROM (SELECT date_trunc('hour', recorded_at, 'UTC') AS hour, release, @ext@.profile_merge(p) AS p
      FROM @here@.recordings
      GROUP BY hour, release) AS merged,
     @ext@.profile_top(merged.p);

CREATE SCHEMA dashboard;
GRANT USAGE ON SCHEMA dashboard TO PUBLIC;

-- The dashboard passes its variables percent-encoded, which leaves no character that
-- means anything to SQL or to Grafana's macros.  Grafana's own SQL quoting would turn
-- " into \", and expand a macro inside a function's name.
CREATE FUNCTION dashboard.percent_decode(encoded text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (SELECT convert_from(coalesce(string_agg(
                   coalesce(decode(part[1], 'hex'), convert_to(part[2], 'UTF8')), '' ORDER BY n),
                   ''), 'UTF8')
        FROM regexp_matches(encoded, '%([[:xdigit:]]{2})|(.)', 'g') WITH ORDINALITY AS parts (part, n));

-- The dashboard's variables and panels.  Grafana's queries name nothing else, so they do not
-- depend on its search path.  These read the views with the caller's privileges.
CREATE FUNCTION dashboard.releases(last_choice text = NULL) RETURNS TABLE (release text)
STABLE BEGIN ATOMIC
    SELECT release FROM @here@.releases
    ORDER BY release = (SELECT dashboard.percent_decode(last_choice)), first_seen DESC;
END;

CREATE FUNCTION dashboard.function_names(after text) RETURNS TABLE (name text)
STABLE BEGIN ATOMIC
    SELECT name FROM @here@.hot_functions WHERE release = (SELECT dashboard.percent_decode(after))
    GROUP BY name ORDER BY sum(self) DESC, name;
END;

CREATE FUNCTION dashboard.hot_functions(after text) RETURNS SETOF @here@.hot_functions
STABLE BEGIN ATOMIC
    SELECT * FROM @here@.hot_functions WHERE release = (SELECT dashboard.percent_decode(after));
END;

CREATE FUNCTION dashboard.history(function_name text)
RETURNS TABLE (hour timestamptz, release text, self_share float8)
STABLE BEGIN ATOMIC
    SELECT hour, release,
           coalesce(sum(self_share)
                    FILTER (WHERE name = (SELECT dashboard.percent_decode(function_name))), 0)
    FROM @here@.function_shares GROUP BY hour, release;
END;

CREATE FUNCTION dashboard.merged(encoded text) RETURNS @ext@.profile
STABLE RETURN (SELECT @ext@.profile_merge(p) FROM @here@.recordings
               WHERE release = (SELECT dashboard.percent_decode(encoded)));

CREATE FUNCTION dashboard.flamegraph(after text) RETURNS SETOF @ext@.flamegraph_grafana_row
STABLE BEGIN ATOMIC
    SELECT * FROM @ext@.flamegraph_grafana(dashboard.merged(after), max_rows => 10000);
END;

CREATE FUNCTION dashboard.diff(before text, after text)
RETURNS SETOF @ext@.flamegraph_diff_grafana_row
STABLE BEGIN ATOMIC
    SELECT * FROM @ext@.flamegraph_diff_grafana(
        dashboard.merged(before), dashboard.merged(after), max_rows => 10000);
END;

CREATE FUNCTION dashboard.changes(before text, after text) RETURNS SETOF @ext@.profile_change
STABLE BEGIN ATOMIC
    SELECT * FROM unnest((
        SELECT @ext@.profile_regressions(p, release = (SELECT dashboard.percent_decode(after)))
        FROM @here@.recordings
        WHERE release IN ((SELECT dashboard.percent_decode(before)),
                          (SELECT dashboard.percent_decode(after)))));
END;

$script$;
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;
    EXECUTE replace(replace(script, '@here@', here), '@ext@',
                    (SELECT extnamespace::regnamespace::text
                     FROM pg_extension WHERE extname = 'profile'));
    PERFORM set_config('search_path', users_path, true);
END $do$;
