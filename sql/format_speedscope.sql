-- speedscope's format: each profile in the file is a thread.
CREATE TABLE opened AS SELECT profile_parse($${
  "exporter": "an editor",
  "shared": {"frames": [{"name": "main"}, {"name": "parse", "file": "app.py", "line": 3}]},
  "profiles": [
    {"type": "sampled", "name": "web", "unit": "seconds", "startValue": 0, "endValue": 0.03,
     "samples": [[0, 1], [0]], "weights": [0.01, 0.02]},
    {"type": "evented", "name": "cron", "unit": "milliseconds", "startValue": 0, "endValue": 9,
     "events": [{"type": "O", "frame": 0, "at": 1}, {"type": "O", "frame": 1, "at": 2.5},
                {"type": "C", "frame": 1, "at": 8}, {"type": "C", "frame": 0, "at": 8}]}]
}$$) AS p;

-- Times of any unit become wall, exactly.
SELECT m.* FROM opened, profile_metrics(p) AS m;
SELECT thread_name, offset_ns, stack, weight FROM opened, profile_samples(p) ORDER BY 1, 2;
SELECT profile_meta(p) FROM opened;

-- The export has a sampled profile for each thread, in the order of time.
SELECT json_array_elements(profile_to_speedscope(p)->'profiles') AS profiles FROM opened;
SELECT profile_to_speedscope(p)->'shared' AS shared FROM opened;

-- A merge has no threads, so it is one profile with a sample for each stack.
SELECT profile_to_speedscope(profile_merge(p))->'profiles' AS profiles FROM opened;

SELECT profile_parse('{"shared": {"frames": []}, "profiles": [
  {"type": "sampled", "unit": "none", "samples": [[0]], "weights": [1]}]}');
SELECT profile_to_speedscope(profile_agg(ARRAY['freed'], -1));

DROP TABLE opened;
