-- The same, cut to the samples that bear a trace id themselves.
(SELECT id, at, tags, {ext}.profile_filter(p, trace_id => {label}) AS p
 FROM {store}.profiles
 WHERE service = {service} AND kind = {kind} AND tags @> {tags}
   AND at >= {from} AND at < {to} AND ({id} IS NULL OR id = {id})
   AND at BETWEEN coalesce({since}, {from}) AND coalesce({until}, {to})
   AND {ext}.profile_has_trace_id(p, {trace_label})
 OFFSET 0) AS profiles
WHERE true
