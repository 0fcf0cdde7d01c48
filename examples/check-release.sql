-- Fails a CI job on a regression: psql exits with 3 if a function's self share rose by at
-- least min_delta, or if there are too few profiles to tell.  It needs a table
-- profiles (release, p).
--
--   psql -X -v before=1.0 -v after=1.1 -v min_delta=0.01 -f examples/check-release.sql
--
-- Prefer `pgprofile check` (docs/reference/pgprofile.md): it tests total time too, names the causes, and
-- reads the client's own table or a store.

\set ON_ERROR_STOP on
\set QUIET on

-- Other roles may create objects on the search path, so it is used only to find the table.
SELECT 'profiles'::pg_catalog.regclass::pg_catalog.oid AS table_oid,
       pg_catalog.current_setting('search_path') AS users_path \gset
SET search_path = pg_catalog, pg_temp;
SELECT :table_oid::regclass AS profiles, extnamespace::regnamespace AS ext
FROM pg_extension WHERE extname = 'profile' \gset

WITH changes AS (
    SELECT * FROM unnest((
        SELECT :ext.profile_regressions(p, release = :'after')
        FROM (SELECT CAST(p AS :ext.profile), release FROM :profiles) AS stored
        WHERE release IN (:'before', :'after')))
)
SELECT count(q_value) = 0 AS untested,
       string_agg(format('%s: %s, from %s%% to %s%%', name, verdict,
                         round(100 * share_a::numeric, 1), round(100 * share_b::numeric, 1)),
                  e'\n' ORDER BY share_delta DESC)
           FILTER (WHERE verdict IN ('slower', 'added') AND share_delta >= :min_delta)
           AS regressions
FROM changes \gset
SELECT set_config('search_path', :'users_path', false) AS users_path \gset

-- A misspelt release has no regressions, and must not pass for that.
\if :untested
    DO $$ BEGIN RAISE 'too few profiles to compare the releases'; END $$;
-- A NULL result leaves its variable unset.
\elif :{?regressions}
    \echo :regressions
    DO $$ BEGIN RAISE 'the release has regressions'; END $$;
\endif
