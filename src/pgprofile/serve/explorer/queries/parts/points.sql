-- What a chart adds up: rows, or the rollups of the argument "period", and the finest rollups where
-- rows have expired.
(SELECT at, tags, 1 AS profiles, p, {no_sums} AS functions
 FROM {rows}
   AND NOT {rollups_serve}
 UNION ALL
 SELECT at, tags, profiles, p, functions
 FROM {rollups}
 WHERE service = {service} AND kind = {kind} AND tags @> {tags}
   AND last_at >= {from} AND first_at < {to} AND {is_apart}
   AND CASE WHEN detail = 'raw'
            THEN period = {period} AND {rollups_serve}
            WHEN detail = 'hour' THEN period = coalesce({period}, detail)
            ELSE period = detail END) AS points
