-- The debug files that a service's rows lack, heaviest first
SELECT type, id, path, release,
       (SELECT nspname FROM pg_namespace WHERE oid = {schema}) AS store
FROM {store}.missing_debug_files
WHERE service = {service} AND kind = {kind}
  AND tstzrange(first_hour, last_hour + interval '1 hour') && tstzrange({from}, {to})
ORDER BY total DESC LIMIT 100
