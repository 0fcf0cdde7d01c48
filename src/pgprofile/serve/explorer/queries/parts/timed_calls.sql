-- For after FROM: the durations of a function's calls in each row that has a timeline.
(SELECT id, at, tags, {named} AS p
 FROM {rows}
   AND hashint8(id) % coalesce({one_in}, 1) = 0
   AND ({ext}.profile_info(p)).has_timeline
   AND {has_metric}
 OFFSET 0) AS chosen,
{ext}.profile_store_calls(p, {name}, {file})
