(SELECT at, tags, profiles, p
 FROM {store}.rollups
 WHERE service = {service} AND kind = {kind} AND tags @> {tags}
   AND last_at >= {from} AND first_at < {to}
   AND (period = {period} AND detail <> 'none' OR detail = 'day')) AS points
