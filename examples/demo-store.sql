-- Puts the demo's profiles into the store "demo", as if three hosts had sent them in the last
-- hour, with the release halfway.  Run with psql, after demo-load.sql.

SET search_path = pg_catalog, pg_temp;
SELECT :ext.profile_create_store('demo'::text) \gset ignored_

-- Each document is moved in time, so that its samples agree with its row.
INSERT INTO demo.profiles (service, tags, p)
SELECT 'shop',
       jsonb_build_object('release', release, 'environment', document ->> 'environment',
                          'transaction', document #>> '{transactions,0,name}',
                          'host', 'web-' || number % 3 + 1),
       :ext.profile_in(jsonb_set(document, '{timestamp}',
                                 to_jsonb(now() - (total - number + 1) * interval '1 minute')))
FROM (SELECT document, document ->> 'release' AS release, count(*) OVER () AS total,
             row_number() OVER (ORDER BY document ->> 'release', document ->> 'timestamp') AS number
      FROM (SELECT document::jsonb FROM pg_temp.documents) AS parsed) AS numbered;

-- The transaction that each was recorded for, so that an endpoint or a trace id leads to it.
INSERT INTO demo.spans (service, trace_id, span_id, name, at, duration, profiler_id, thread_id, tags)
SELECT service, span ->> 'trace_id', left(span ->> 'id', 16), span ->> 'name', at,
       (span ->> 'relative_end_ns')::bigint / 1e9 * interval '1 second',
       meta ->> 'event_id', span ->> 'active_thread_id', tags - 'transaction'
FROM demo.profiles, :ext.profile_meta(p) AS meta, jsonb_array_elements(meta -> 'transactions') AS span;

CALL :ext.profile_maintain('demo'::text);
RESET search_path;
