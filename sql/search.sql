-- Finding rows: by content, by function name, and by trace id.
CREATE TABLE profiles AS
SELECT id, profile_in(format($${
  "frames": [{"function": "main"}, {"function": "f%s", "filename": "only_a_file"}],
  "stacks": [[1, 0], [0]],
  "samples": [{"stack_id": 0, "thread_id": 1, "timestamp": 1, "trace_id": "t%s"},
              {"stack_id": 0, "thread_id": 1, "timestamp": 2, "trace_id": "t%2$s"},
              {"stack_id": 1, "thread_id": 1, "timestamp": 3, "trace_id": "shared"}]}$$,
  id % 100, id % 50)) AS p
FROM generate_series(1, 300) AS id;

-- Equality is of content, so values can be grouped and joined.
SELECT count(*) FROM (SELECT DISTINCT p FROM profiles) AS different;
SELECT a.id, b.id, a.p <> b.p AS differ FROM profiles a JOIN profiles b USING (p)
WHERE a.id = 7 ORDER BY b.id;

SELECT t.* FROM profiles, profile_traces(p) AS t WHERE id = 7;
SELECT profile_trace_ids(p) FROM profiles WHERE id = 7;

-- Part of an id is not one, nor is the id of a thread.
SELECT wanted, profile_has_trace_id(p, wanted)
FROM profiles, unnest('{t7,shared,t8,share,1,""}'::text[]) AS wanted WHERE id = 7;

CREATE VIEW matches AS
SELECT name, (SELECT count(*) FROM profiles WHERE p @> name)
FROM unnest('{main,f7,f,only_a_file,""}'::text[]) AS name;
TABLE matches;

-- The index gives the same rows, and takes a name of any length.
CREATE INDEX by_name ON profiles USING gin (p);
CREATE INDEX by_trace ON profiles USING gin (profile_trace_ids(p));
INSERT INTO profiles SELECT 0, profile_agg(ARRAY[string_agg]) FROM
  (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 2000) AS n) AS long_name;
SET enable_seqscan = off;
EXPLAIN (COSTS OFF) SELECT id FROM profiles WHERE p @> 'f7';
TABLE matches;
SELECT id FROM profiles
WHERE p @> (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 2000) AS n);

EXPLAIN (COSTS OFF) SELECT id FROM profiles WHERE profile_trace_ids(p) @> '{t7}';
SELECT array_agg(id ORDER BY id) FROM profiles WHERE profile_trace_ids(p) @> '{t7}';

DROP VIEW matches;
DROP TABLE profiles;
