-- The chosen profiles, for after FROM.  More conditions may follow.
{store}.profiles
WHERE service = {service} AND kind = {kind} AND tags @> {tags}
  AND at >= {from} AND at < {to}
