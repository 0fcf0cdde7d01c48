-- Whether rollups can stand in for rows.  Each has the tags that the settings named in its time.
NOT EXISTS (SELECT FROM {store}.rollups
            WHERE service = {service} AND kind = {kind} AND period = 'day'
              AND detail = 'raw' AND last_at >= {from} AND first_at < {to}
              AND NOT tag_keys @> array_remove({keys} || {split}, NULL))
