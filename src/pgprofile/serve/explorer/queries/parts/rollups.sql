-- For after FROM: the view rollups.  In a store of version 1, it lacks the column functions.
(SELECT own.*
 FROM (SELECT {no_sums} AS functions) AS otherwise,
      LATERAL (SELECT period, at, service, kind, tags, detail, profiles, first_at, last_at, p,
                      functions
               FROM {store}.rollups) AS own) AS rollups
