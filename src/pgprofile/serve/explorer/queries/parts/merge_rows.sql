-- If the rollups show that a plain merge may fail, the metric is merged alone, and converted as
-- merged does it.  A span's profiles may begin an hour before or after it.
(WITH near AS (
     SELECT {schema} AS store,
            tstzrange({from} - interval '1 hour', {to} + interval '1 hour') AS times
 ), fit AS (
     SELECT own.*
     FROM near, {ext}.profile_store_plan(store, {service}, {kind}, times, {tags}, {metric}) AS own
     WHERE (SELECT meta <> jsonb_build_object()
            FROM near, {ext}.profile_store_plan(store, {service}, {kind}, times, {tags}, NULL))
 )
 SELECT {ext}.profile_store_with_meta({ext}.profile_merge(
            CASE WHEN NOT EXISTS (TABLE fit) THEN p
                 ELSE {ext}.profile_store_part(p, {metric}, (SELECT plan FROM fit),
                                               (SELECT keeps_duration FROM fit)) END),
            (SELECT meta FROM fit))
 FROM {merged_points}
 WHERE {has_metric})
