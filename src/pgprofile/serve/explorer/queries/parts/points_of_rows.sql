(SELECT at, tags, 1 AS profiles, p, {no_sums} AS functions
 FROM {rows}) AS points
