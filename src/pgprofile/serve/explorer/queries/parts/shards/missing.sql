-- A coordinator has only the totals of all time.
(SELECT type, id, path, release, metric, total, false AS is_local
 FROM {store}.missing_debug_files
 WHERE service = {service} AND kind = {kind}
   AND last_hour >= date_trunc('hour', {from}, 'UTC') AND first_hour < {to}) AS parts
