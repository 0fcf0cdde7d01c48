-- For after FROM: the rollups of all services, for a range that cuts none of them.
(SELECT at, service, kind, profiles, {header} AS p
 FROM {store}.rollups
 WHERE period = {period} AND detail <> 'none' AND kind IN ('cpu', 'wall', 'heap')
   AND at >= {from} AND at < {to}) AS points
