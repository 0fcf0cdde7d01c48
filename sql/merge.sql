-- The aggregates that sum by stack, and profile_concat().
\pset null '-'
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';

-- Each chunk has one sample of each named function, 10 ms apart.
CREATE FUNCTION pg_temp.chunk(meta jsonb, start numeric, VARIADIC names text[])
RETURNS profile LANGUAGE sql AS $$
  SELECT profile_in(meta || jsonb_build_object(
    'frames', jsonb_agg(jsonb_build_object('function', name, 'abs_path', '/a.js', 'x', n)),
    'stacks', jsonb_agg(jsonb_build_array(n - 1)),
    'samples', jsonb_agg(jsonb_build_object(
      'stack_id', n - 1, 'thread_id', '1', 'timestamp', start + (n - 1) * 0.01))))
  FROM unnest(names) WITH ORDINALITY AS f (name, n) $$;
CREATE TABLE chunks (id int, p profile);
INSERT INTO chunks VALUES
  (1, pg_temp.chunk('{"profiler_id": "x", "chunk_id": 1, "release": "1"}', 100, 'a', 'b')),
  (2, pg_temp.chunk('{"profiler_id": "x", "chunk_id": 2, "release": "1"}', 101, 'b', 'b', 'c')),
  (3, pg_temp.chunk('{"profiler_id": "y", "chunk_id": 3, "release": "1"}', 100, 'c')),
  (4, NULL);

-- A merge keeps weights, the time range and the count, and drops the rest.
SELECT profile_merge(p) FROM chunks;
SELECT (profile_info(profile_merge(p))).* FROM chunks;
SELECT profile_merge(p) IS NULL AS nothing FROM chunks WHERE id = 4;

SELECT profile_merge(part) = (SELECT profile_merge(p ORDER BY id DESC) FROM chunks) AS of_merges
FROM (SELECT profile_merge(p) FROM chunks GROUP BY id % 2) AS parts (part);
SELECT profile_add(a.p, b.p) = (SELECT profile_merge(p) FROM chunks WHERE id IN (1, b.id)) AS added
FROM chunks a, chunks b WHERE a.id = 1 AND b.id IN (2, 4);

-- Window functions go on adding to a state that has given a result.
SELECT id, profile_total(profile_merge(p) OVER so_far) AS merged,
       profile_total(profile_merge(p, 2) OVER so_far) AS halved,
       profile_total(profile_concat(p) OVER so_far) AS joined,
       cardinality(flamegraph_agg(p) OVER so_far) AS boxes,
       profile_total(profile_merge(p) OVER (ORDER BY id ROWS 1 PRECEDING)) AS last_two
FROM chunks WINDOW so_far AS (ORDER BY id);

-- Concatenation keeps samples.  Profiler y's thread 1 is not profiler x's.
CREATE TEMP TABLE joined AS SELECT profile_concat(p) AS p FROM chunks;
SELECT thread_id, offset_ns, stack FROM joined, profile_samples(p);
SELECT (profile_threads(p)).* FROM joined;
SELECT profile_meta(p), p::text::profile = p AS reads_back,
       p = (SELECT profile_concat(p ORDER BY id DESC) FROM chunks) AS any_order,
       (SELECT profile_merge(p) FROM joined) = (SELECT profile_merge(p) FROM chunks) AS same_merge
FROM joined;
SELECT profile_concat(m) FROM (SELECT profile_merge(p) FROM chunks) AS merged (m);

-- A thread that one chunk names has that name.
SELECT (profile_threads(profile_concat(p))).*, profile_concat(p)::text::profile = profile_concat(p)
FROM unnest('{"\"\"",null,"\"worker\""}'::text[]) AS name, pg_temp.chunk(format(
  '{"profiler_id": "x", "thread_metadata": {"1": {"name": %s}}}', coalesce(name, 'null'))::jsonb,
  100, 'a') AS p;

-- Two recordings share no thread, though in each thread 7 goes on as "app".
SELECT (profile_info(profile_concat(profile_parse(format(
  E'sh 7 1.0: 1 cycles:\n\t1 %s (x)\n\napp 7 2.0: 1 cycles:\n\t1 %1$s (x)\n', name))))).threads
FROM unnest('{a,b}'::text[]) AS name;

-- This window holds 20 ms of profiler x and 10 ms of y.
SELECT started_at, duration FROM joined,
  profile_info(profile_filter(p, during => '[1970-01-01 00:01:40,1970-01-01 00:01:40.02)'));

-- Chunks outside a window add nothing to the range of the merge.
SELECT started_at, duration FROM profile_info((
  SELECT profile_merge(profile_filter(p, during => '[1970-01-01 00:01:41.01,)')) FROM chunks));

-- Any rows make a profile.
SELECT (profile_stacks(profile_agg(stack, weight))).* FROM (VALUES
  ('{main,work}'::text[], 2), ('{main}', 1), ('{main,work}', 3), ('{}', 4), ('{main,NULL}', -1),
  (NULL, 9), ('{skipped}', NULL)) AS s (stack, weight);
SELECT profile_agg('{{a},{b}}');
SELECT profile_agg('{a}', 9223372036854775807) FROM generate_series(1, 2);

-- Metrics are matched by name.
CREATE FUNCTION pg_temp.weighing(name text, unit text) RETURNS profile LANGUAGE sql AS $$
  SELECT profile_in(format('{"frames": [], "stacks": [[]],
    "samples": [{"stack_id": 0, "$weights": [5]}],
    "$profile": {"detail": "stacks", "metrics": [{"name": "%s", "unit": "%s"}]}}', name, unit)) $$;
SELECT (profile_metrics(profile_merge(pg_temp.weighing(name, 'count')))).*
FROM unnest('{locks,alloc,locks}'::text[]) AS name;
SELECT (profile_metrics(profile_add(pg_temp.weighing('alloc', 'bytes'), p))).*
FROM chunks WHERE id = 1;
SELECT profile_add(pg_temp.weighing('cpu', 'count'), pg_temp.weighing('cpu', 'nanoseconds'));
SELECT profile_regressions(pg_temp.weighing(name, 'count'), name = 'locks')
FROM unnest('{alloc,locks}'::text[]) AS name;

-- Flame graphs straight from rows.
SELECT name, start, total FROM unnest((SELECT flamegraph_agg(p, 'wall') FROM chunks));
SELECT name, total_a, total_b, delta, status
FROM unnest((SELECT flamegraph_diff_agg(p, id > 1, 'samples', 'total') FROM chunks));
SELECT profile_merge(p, id) FROM chunks;

-- Parallel plans give the same values.  The heap is small, so ask for workers.
CREATE TABLE many WITH (parallel_workers = 2) AS
SELECT n, p FROM chunks, generate_series(1, 500) AS n;
ANALYZE many;
CREATE VIEW results AS
SELECT profile_merge(p) AS merged, profile_merge(p, 3.14) AS subsampled,
       profile_concat(p) AS joined, profile_agg(ARRAY[(n % 7)::text], n) AS built,
       flamegraph_agg(p) AS graph, flamegraph_diff_agg(p, n > 100, 'wall', 'profiles') AS diff
FROM many;
SET max_parallel_workers_per_gather = 0;
CREATE TABLE serial AS TABLE results;
SET max_parallel_workers_per_gather = 2;
SET parallel_leader_participation = off;
EXPLAIN (COSTS OFF) TABLE results;
CREATE TABLE parallel AS TABLE results;
SELECT serial = parallel AS same, profile_total(parallel.merged) FROM serial, parallel;

DROP VIEW results;
DROP TABLE chunks, many, serial, parallel;
