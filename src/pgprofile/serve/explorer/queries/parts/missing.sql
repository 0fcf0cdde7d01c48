-- For after FROM: what lacks names in the whole hours of the range.
(SELECT type, id, path, release, metric, total, true AS is_local
 FROM {store}.missing_parts
 WHERE service = {service} AND kind = {kind}
   AND within >= date_trunc('hour', {from}, 'UTC')
   AND within < date_trunc('hour', {to} - interval '1 microsecond', 'UTC') + interval '1 hour'
) AS parts
