-- The same, cut to the spans of an endpoint or a trace.
{store}.traced({service}, name => {endpoint}, trace_id => {trace},
    during => tstzrange({from}, {to}))
WHERE kind = {kind} AND tags @> {tags}
