(SELECT at, service, kind, 1 AS profiles, {header} AS p
 FROM {store}.profiles
 WHERE kind IN ('cpu', 'wall', 'heap') AND at >= {from} AND at < {to}) AS points
