-- The rollups of a store that is not upgraded yet lack the column functions, and get a null.
(SELECT chosen.*
 FROM (SELECT NULL::{ext}.profile_function_sums AS functions) AS otherwise,
      LATERAL (SELECT at, tags, profiles, p, functions
               FROM {store}.rollups
               WHERE service = {service} AND kind = {kind} AND tags @> {tags}
                 AND last_at >= {from} AND first_at < {to}
                 AND (period = {period} AND detail <> 'none' OR detail = 'day')) AS chosen) AS points
