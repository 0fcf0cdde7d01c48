-- When the profiles began that bear a trace id.  Without any, the time is empty.
SELECT coalesce(min(at), {to}) AS since, coalesce(max(at), {from}) AS until
FROM {store}.profiles
WHERE service = {service} AND kind = {kind} AND at >= {from} AND at < {to}
  AND {ext}.profile_has_trace_id(p, {trace_label})
