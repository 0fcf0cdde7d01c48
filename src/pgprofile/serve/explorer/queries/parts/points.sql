-- What a chart adds up: rows, and rollups where those have expired.
(SELECT at, tags, 1 AS profiles, p
 FROM {rows}
 UNION ALL
 SELECT at, tags, profiles, p
 FROM {store}.rollups
 WHERE service = {service} AND kind = {kind} AND tags @> {tags}
   AND last_at >= {from} AND first_at < {to}
   AND period = detail AND detail <> 'raw') AS points
