-- A table of profiles, and views of it in plain columns that any BI tool can chart.
-- The table is the one that `pgprofile load` fills, so either may come first.

CREATE EXTENSION IF NOT EXISTS profile;

CREATE TABLE IF NOT EXISTS profiles (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    loaded_at timestamptz DEFAULT now(),
    source text,
    tags jsonb,
    p profile
);

-- Each profile's release and time: from its tags and content, else as good as is known.
CREATE VIEW recordings AS
SELECT id,
       coalesce(tags ->> 'release', profile_meta(p) ->> 'release', '(none)') AS release,
       coalesce((profile_info(p)).started_at, loaded_at) AS recorded_at,
       p
FROM profiles
WHERE p IS NOT NULL;

CREATE VIEW releases AS
SELECT release, count(*) AS profiles, min(recorded_at) AS first_seen, max(recorded_at) AS last_seen
FROM recordings
GROUP BY release;

-- A condition on release applies before the merge, so only that release is read.
CREATE VIEW hot_functions AS
SELECT release, name, file, module, in_app, self, total, self_share, total_share
FROM (SELECT release, profile_merge(p) AS p FROM recordings GROUP BY release) AS merged,
     profile_top(merged.p);

-- A row for each hour, release and function that was seen in it.
CREATE VIEW function_shares AS
SELECT hour, release, name, file, module, in_app, self, total, self_share, total_share
FROM (SELECT date_trunc('hour', recorded_at, 'UTC') AS hour, release, profile_merge(p) AS p
      FROM recordings
      GROUP BY hour, release) AS merged,
     profile_top(merged.p);

-- The dashboard passes its variables percent-encoded, which leaves no character that
-- means anything to SQL or to Grafana's macros.  Grafana's own SQL quoting would turn
-- " into \", and expand a macro inside a function's name.
CREATE FUNCTION percent_decode(encoded text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (SELECT convert_from(coalesce(string_agg(
                   coalesce(decode(part[1], 'hex'), convert_to(part[2], 'UTF8')), '' ORDER BY n),
                   ''), 'UTF8')
        FROM regexp_matches(encoded, '%([[:xdigit:]]{2})|(.)', 'g') WITH ORDINALITY AS parts (part, n));
