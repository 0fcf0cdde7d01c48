-- The same, cut to the samples that bear a trace id themselves.
(SELECT id, at, tags, {ext}.profile_filter(p, trace_id => {label}) AS p
 FROM {store}.profiles
 WHERE service = {service} AND kind = {kind} AND tags @> {tags}
   AND at >= {from} AND at < {to} AND ({id} IS NULL OR id = {id})
   AND CASE WHEN ({ext}.profile_info(p)).has_timeline  -- quicker, but a merge refuses it
            THEN EXISTS (SELECT FROM {ext}.profile_metrics(
                             {ext}.profile_filter(p, trace_id => {label})) WHERE total <> 0)
            ELSE {label} = ANY ({ext}.profile_trace_ids(p)) END
 OFFSET 0) AS profiles
WHERE true
