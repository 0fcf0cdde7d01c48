-- Sentry's sample format, in and out.
\pset null '-'

-- Stacks list their frames leaf first.  Frame 3 repeats frame 1, and frame 4
-- and stack 3 are unused.
CREATE TEMP TABLE v1 AS SELECT $${
  "timestamp": "2024-05-01T12:00:00.25+02:00", "release": "1.0",
  "transaction": {"trace_id": "t1", "active_thread_id": "7"},
  "profile": {
    "samples": [
      {"stack_id": 0, "thread_id": "7", "elapsed_since_start_ns": "0"},
      {"stack_id": 1, "thread_id": 7, "elapsed_since_start_ns": 10},
      {"stack_id": 2, "thread_id": "7", "elapsed_since_start_ns": "25"},
      {"stack_id": 0, "thread_id": 18446744073709551615,
       "elapsed_since_start_ns": "5", "queue_address": "0x1"}],
    "stacks": [[1, 0], [2, 3, 0], [], [4]],
    "frames": [
      {"function": "main", "filename": "app.py", "abs_path": "/srv/app.py",
       "module": "app", "lineno": 3, "in_app": true},
      {"name": "work", "file": "lib.c", "line": 8, "column": 2},
      {"function": "", "instruction_addr": "0xbeef", "package": "libc",
       "lineno": null, "in_app": null, "trust": "cfi"},
      {"function": "work", "filename": "lib.c", "lineno": 8, "colno": 2},
      {"function": "unused"}],
    "thread_metadata": {"7": {"name": "main", "priority": 31}, "9": {"name": "idle"}},
    "queue_metadata": {"0x1": {"label": "io"}}},
  "version": "1"}$$::json AS document;
ALTER TABLE v1 ADD p profile;
UPDATE v1 SET p = document;

SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';
SELECT (profile_info(p)).* FROM v1;
SELECT (profile_metrics(p)).* FROM v1;
SELECT (profile_frames(p)).* FROM v1;
SELECT (profile_threads(p)).* FROM v1;

-- Wall time is the gap to the thread's next sample; the last gets the mean, 12,
-- and a lone one 10 ms.  The transaction's id goes to its own thread.
SELECT (profile_samples(p, 'wall')).* FROM v1;
SELECT jsonb_pretty(profile_meta(p)) FROM v1;

-- The document comes back with no key of ours.
SELECT profile_to_json(p) FROM v1;
SELECT profile_in(document::jsonb) = p AS from_jsonb,
       profile_in(document::text) = p AS from_text,
       profile_in(E'\uFEFF' || replace(document::text, E'\n', E'\r\n')) = p AS windows,
       p::text::profile = p AS text_form,
       p::jsonb::profile = p AS jsonb_form
FROM v1;

-- Version 2 has timestamps, which are read exactly and sorted stably.
CREATE TEMP TABLE v2 AS SELECT profile_in($${
  "frames": [{"function": "a"}, {"function": "b"}, {}], "stacks": [[0], [1], [2]],
  "samples": [
    {"stack_id": 2, "thread_id": "0x1F", "timestamp": 1714564800.123456789},
    {"stack_id": 1, "thread_id": "0x1F", "timestamp": 1714564800.0000001},
    {"stack_id": 0, "thread_id": "0x1F", "timestamp": 17145648000000001e-7}]}$$) AS p;
SELECT thread_id, offset_ns, sampled_at, stack, weight FROM v2, profile_samples(p, 'wall');
SELECT p FROM v2;

-- Of several transactions, a sample belongs to the last to have started.
SELECT offset_ns, trace_id FROM profile_samples($${
  "transactions": [{"trace_id": "late", "relative_start_ns": "20"},
                   {"trace_id": "early", "relative_start_ns": "5"}],
  "frames": [], "stacks": [[]],
  "samples": [{"stack_id": 0, "thread_id": 1, "elapsed_since_start_ns": 0},
              {"stack_id": 0, "thread_id": 2, "elapsed_since_start_ns": 19},
              {"stack_id": 0, "thread_id": 1, "elapsed_since_start_ns": 20},
              {"stack_id": 0, "thread_id": 1, "elapsed_since_start_ns": 30, "trace_id": "own"}]}$$);

-- No samples is a profile too, and metadata keeps every digit.
SELECT p, profile_total(p) FROM profile_in($${
  "z": [1.50, 1e-7, 123456789012345678901234567890, -0.0], "a": {"y": 1, "x": 2, "y": 3},
  "s": "\u00e9\ud83d\ude00 \ud83d \u0000 \/\n",
  "frames": [], "stacks": [], "samples": []}$$) AS p;

-- A label that is named like a sample's own key stays a label.
SELECT p, p::text::profile = p AS reads_back FROM profile_in($${"frames": [], "stacks": [[]],
  "samples": [{"stack_id": 0, "elapsed_since_start_ns": 1, "timestamp": 2.5}]}$$) AS p;

-- Bad input is refused with its place.
CREATE FUNCTION pg_temp.refusal(document text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN profile_in(document);
EXCEPTION WHEN OTHERS THEN
  RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
\t
SELECT pg_temp.refusal(document) FROM (VALUES
  (''), ('[]'), ('{}'), ('{"profile": {"frames": [], "stacks": []}}'),
  ('{"profile": {"frames": [{"function": "a"}'),
  ('{"profile": {"frames": [{"function": nope}]}}'),
  ('{"frames": [], "stacks": [], "samples": []} {}'),
  ('{"frames": [], "stacks": [], "samples": [],}'),
  ('{"frames": [], "frames": [], "stacks": [], "samples": []}'),
  ('{"frames": [{"function": 5}], "stacks": [], "samples": []}'),
  ('{"frames": [{"lineno": 1.5}], "stacks": [], "samples": []}'),
  ('{"frames": [{}], "stacks": [[0], [0, 1]], "samples": []}'),
  ('{"profile": {"stacks": [[0], [1, 0]], "frames": [{}], "samples": []}}'),
  ('{"frames": [{}], "stacks": [[-1]], "samples": []}'),
  ('{"frames": [], "stacks": [[]], "samples": [{"stack_id": 1, "timestamp": 1}]}'),
  ('{"frames": [], "stacks": [[]], "samples": [{"timestamp": 1}]}'),
  ('{"frames": [], "stacks": [[]], "samples": [{"stack_id": 0}]}'),
  ('{"frames": [], "stacks": [[]], "samples": [{"stack_id": 0, "timestamp": 1714564800000}]}'),
  ('{"frames": [], "stacks": [[]], "samples": [{"stack_id": 0, "timestamp": 1},
                                               {"stack_id": 0, "elapsed_since_start_ns": 1}]}'),
  ('{"frames": [], "stacks": [], "samples": [], "timestamp": "2023-02-30T00:00:00Z"}'),
  ('{"frames": [], "stacks": [[]], "samples": [{"stack_id": 0, "$weights": [1, 2]}],
     "$profile": {"metrics": [{"name": "n"}]}}'),
  ('{"platform": "android", "sampled_profile": "KnZlcnNpb24K"}'),
  ('{"platform": "cocoa", "profile": "KnZlcnNpb24K"}')) AS bad (document);
