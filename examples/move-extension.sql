-- Moves the extension to another schema, which ALTER EXTENSION alone cannot do: the bodies of
-- its PL/pgSQL functions, and of each store's, name the schema.  Run it as a superuser:
--
--     psql -v schema=NEW_SCHEMA -f examples/move-extension.sql

\set ON_ERROR_STOP on
BEGIN;
SET LOCAL search_path = pg_catalog, pg_temp;
SELECT extnamespace::regnamespace AS old FROM pg_extension WHERE extname = 'profile' \gset

-- These characters would end the strings in which the functions name the schema.
SELECT :'schema' ~ '["$''\\]' AS is_unusable \gset
\if :is_unusable
DO $check$ BEGIN
    RAISE invalid_name USING
        MESSAGE = 'the name of the extension''s schema must not contain any of " $ '' \';
END $check$;
\endif

UPDATE pg_extension SET extrelocatable = true WHERE extname = 'profile';
ALTER EXTENSION profile SET SCHEMA :"schema";
UPDATE pg_extension SET extrelocatable = false WHERE extname = 'profile';

SELECT replace(pg_get_functiondef(pg_proc.oid), prosrc,
               replace(replace(prosrc, :'old' || '.profile', new || '.profile'),
                       :'old' || '.flamegraph', new || '.flamegraph'))
FROM pg_proc JOIN pg_language ON pg_language.oid = prolang, quote_ident(:'schema') AS new
WHERE lanname = 'plpgsql'
  AND (pg_proc.oid IN (SELECT objid FROM pg_depend JOIN pg_extension ON oid = refobjid
                       WHERE classid = 'pg_proc'::regclass AND deptype = 'e'
                         AND extname = 'profile')
       OR pronamespace IN (SELECT relnamespace FROM pg_class WHERE relname = 'raw_fresh'))
\gexec
COMMIT;
