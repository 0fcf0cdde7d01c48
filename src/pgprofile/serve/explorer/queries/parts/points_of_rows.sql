(SELECT at, tags, 1 AS profiles, p
 FROM {rows}) AS points
