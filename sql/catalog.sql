-- What holds for every object of the extension.  Each query lists offenders.
CREATE TEMP VIEW functions AS
SELECT pg_proc.* FROM pg_proc JOIN pg_depend ON objid = pg_proc.oid AND deptype = 'e'
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'profile');
SELECT count(*) > 80 AS has_functions FROM functions;

-- Only the store's functions read or write tables.
SELECT oid::regprocedure FROM functions
WHERE obj_description(oid, 'pg_proc') IS NULL
   OR (proparallel <> 's' OR provolatile <> 'i') AND proname !~ '^profile_(.*store|maintain$|forget$|name_rows$|watch$|.*shard$|create_coordinator$|parcel$)';

-- Every type has a comment too.
SELECT typname FROM pg_type JOIN pg_depend ON objid = pg_type.oid AND deptype = 'e'
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'profile')
  AND typelem = 0 AND obj_description(pg_type.oid, 'pg_type') IS NULL;

-- Only a named type can gain a column in an upgrade.  The store's own functions can be replaced.
SELECT oid::regprocedure FROM functions
WHERE prorettype = 'record'::regtype AND proname !~ '^profile_store_';

-- Every aggregate that users call can run in parallel, and over a window.
SELECT aggfnoid FROM pg_aggregate JOIN functions ON functions.oid = aggfnoid
WHERE (aggcombinefn = 0 OR aggfinalmodify <> 'r'
       OR aggtranstype = 'internal'::regtype AND (aggserialfn = 0 OR aggdeserialfn = 0))
  AND proname !~ '^profile_store_';

SELECT opcname FROM pg_opclass WHERE opcintype = 'profile'::regtype AND NOT amvalidate(oid);

-- Whatever else is null, a null profile gives a null or no rows.
CREATE FUNCTION pg_temp.results_of_nulls(f functions) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  results bigint;
BEGIN
  EXECUTE format('SELECT count(r::text) FROM (SELECT %I(%s) AS r) AS call', f.proname,
                 (SELECT string_agg('NULL::' || type::regtype, ', ')
                  FROM unnest(f.proargtypes) AS type))
  INTO results;
  RETURN results;
END $$;
WITH callable AS MATERIALIZED (
  SELECT * FROM functions
  WHERE prokind <> 'p' AND pronargs > 0 AND NOT 'internal'::regtype = ANY (proargtypes))
SELECT oid::regprocedure FROM callable WHERE pg_temp.results_of_nulls(callable) > 0;
