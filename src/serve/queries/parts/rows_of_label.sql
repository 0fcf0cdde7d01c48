-- The same, cut to the samples that bear a trace id themselves.
(SELECT id, at, tags, {ext}.profile_filter(p, trace_id => {label}) AS p
 FROM {store}.profiles
 WHERE service = {service} AND kind = {kind} AND tags @> {tags}
   AND at >= {from} AND at < {to}
   AND {label} = ANY ({ext}.profile_trace_ids(p))) AS profiles
WHERE true
