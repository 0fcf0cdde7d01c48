-- Profile in, profile out.
\pset null '-'
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';

CREATE TEMP TABLE t AS SELECT profile_in($${
  "timestamp": "2024-01-01T00:00:00Z",
  "frames": [{"function": "main", "in_app": true}, {"function": "lambda$1$2"},
             {"function": "query", "in_app": false}, {"instruction_addr": "0x10"}],
  "stacks": [[1, 0], [2, 1, 0], [3]],
  "samples": [
    {"stack_id": 0, "thread_id": 1, "elapsed_since_start_ns": 0, "trace_id": "a"},
    {"stack_id": 1, "thread_id": 1, "elapsed_since_start_ns": 1000, "trace_id": "a", "tenant": "x"},
    {"stack_id": 1, "thread_id": 1, "elapsed_since_start_ns": 3000, "trace_id": "b", "tenant": 7},
    {"stack_id": 2, "thread_id": 2, "elapsed_since_start_ns": 500},
    {"stack_id": 2, "thread_id": 2, "elapsed_since_start_ns": 2500}],
  "thread_metadata": {"1": {"name": "web"}}}$$) AS p;
CREATE FUNCTION pg_temp.stacks(p profile, metric text = NULL) RETURNS text LANGUAGE sql AS $$
  SELECT string_agg(array_to_string(stack, '>') || ' ' || weight, ', ')
  FROM profile_stacks(p, metric) $$;

SELECT filter, pg_temp.stacks(result), result::text::profile = result AS reads_back
FROM t, LATERAL (VALUES
  ('none', profile_filter(p)),
  ('thread name', profile_filter(p, thread => 'web')),
  ('thread id', profile_filter(p, thread => '2')),
  ('offsets', profile_filter(p, offsets => '[1000,3000)')),
  ('during', profile_filter(p, during => '(2024-01-01 00:00:00,2024-01-01 00:00:00.000002]')),
  ('ever', profile_filter(p, during => '[-infinity,infinity]')),
  ('never', profile_filter(p, offsets => 'empty')),
  ('trace id', profile_filter(p, trace_id => 'a')),
  ('labels', profile_filter(p, labels => '{"tenant": 7}')),
  ('focus', profile_filter(p, focus => '^q')),
  ('ignore', profile_filter(p, ignore => '^q')),
  ('hide', profile_filter(p, hide => 'lambda|0x')),
  ('in_app', profile_filter(p, in_app => true)),
  ('not in_app', profile_filter(p, in_app => false)),
  ('and', profile_filter(p, trace_id => 'a', focus => 'query', hide => 'query')),
  ('no match', profile_filter(p, thread => 'nobody'))) AS filters (filter, result);

-- A window clips the time range.  Each sample keeps its time and its wall.
SELECT started_at, duration, offset_ns, sampled_at, weight
FROM t, profile_filter(p, offsets => '[1000,3000)') AS w, profile_info(w), profile_samples(w, 'wall');

SELECT pg_temp.stacks(profile_filter(profile_merge(p), focus => 'query')) FROM t;
SELECT profile_filter(profile_merge(p), thread => 'web') FROM t;
SELECT profile_filter(p, focus => '(') FROM t;

SELECT pg_temp.stacks(profile_rename(p, '\$\d+', '')) FROM t;
SELECT name, attributes FROM t, profile_frames(profile_rename(p, '^0x(.*)|^main$', '\1'));
SELECT key, pg_temp.stacks(profile_tag_root(p, key))
FROM t, unnest('{thread,tenant,trace_id}'::text[]) AS key;
SELECT pg_temp.stacks(profile_tag_root('{"frames": [], "stacks": [[]],
  "samples": [{"stack_id": 0, "timestamp": 1, "thread": "only a label"}]}', 'thread'));
SELECT profile_tag_root(profile_merge(p), 'thread') FROM t;

-- Subsampling rounds the running sum: a, b and c reach 0.4, 0.8 and 1.2 at a
-- grain of 2.5, so b is the one kept.
SELECT grain, pg_temp.stacks(profile_subsample(p, grain)) AS plain,
       pg_temp.stacks(profile_subsample(p, grain, keep_scale => true)) AS scale_kept
FROM (SELECT profile_agg(ARRAY[name], weight)
      FROM (VALUES ('a', 1), ('b', 1), ('c', 1), ('d', 8)) AS s (name, weight)) AS t (p),
     unnest('{1,2.5,4.4,22,23,1e300}'::float8[]) AS grain;
SELECT profile_total(profile_subsample(profile_agg('{f}', 314), 3.14)),
       profile_total(profile_subsample(profile_agg('{f}', 9223372036854775807), 1.5));

-- A timeline stays one, and symbols go with their stacks.
SELECT has_timeline, frames, pg_temp.stacks(half), pg_temp.stacks(half, 'wall') AS wall
FROM t, profile_subsample(p, 3) AS half, profile_info(half);
SELECT profile_subsample(p, 1) = p AS unchanged FROM t;

-- Counted in wall, each sample shrinks to a third, and they still add up.
SELECT profile_total(profile_subsample(p, 3, 'wall')) AS samples FROM t;

-- Allocations that no sample stands for cannot be thinned with the samples.
SELECT m.* FROM profile_metrics(profile_subsample($${
  "frames": [{"function": "f"}], "stacks": [[], [0]],
  "samples": [{"stack_id": 0, "$weights": [4, 0, 100]}, {"stack_id": 1, "$weights": [0, 64, 0]}],
  "$profile": {"detail": "stacks", "metrics": [
    {"name": "samples"}, {"name": "alloc", "default": true}, {"name": "cpu"}]}}$$, 2)) AS m;
SELECT profile_subsample(p, 0.5) FROM t;
SELECT profile_subsample(p, 'NaN') FROM t;
SELECT profile_subsample(profile_agg('{freed}', -1), 2);

-- Recursion: both cut at the outermost call, and total what profile_function gives.
SELECT pg_temp.stacks(profile_callers(p, 'f')) AS callers,
       pg_temp.stacks(profile_callees(p, 'f')) AS callees, (profile_function(p, 'f')).total
FROM profile_parse(E'main;f;g;f 1\nmain;f 2\nidle;f;g 4\nmain;g 8') AS p;

-- An empty file or module is none.
CREATE TEMP TABLE built AS SELECT profile_in($${
  "frames": [{"function": "run", "filename": "/build/17/shop.c", "package": "shop-17"},
             {"function": "memcpy", "filename": "/usr/include/string.h", "package": "libc.so.6"}],
  "stacks": [[1, 0]], "samples": [{"stack_id": 0, "timestamp": 1}]}$$) AS p;
SELECT name, file, module FROM built, profile_frames(
  profile_rename(profile_rename(p, '^/build/\d+/', '', 'file'), '^libc.*|-\d+$', '', 'module'))
ORDER BY name;
SELECT profile_rename(p, 'a', 'b', 'line') FROM built;
SELECT pattern, name, in_app
FROM built, (VALUES ('^libc'), (NULL)) AS v (pattern), profile_frames(profile_mark_app(p, pattern))
ORDER BY 1, 2;

-- What did not change goes, and what shrank is negative.
SELECT pg_temp.stacks(profile_subtract(profile_parse(E'grew 5\nsame 2\nnew 1'),
                                       profile_parse(E'grew 3\nsame 2\ngone 4')));
