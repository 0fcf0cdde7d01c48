-- The Firefox Profiler's files.

-- As Firefox writes them: tables of rows, and a profile for each child process.
CREATE TABLE raw AS SELECT profile_parse($$
{"libs": [], "meta": {"version": 34, "startTime": 1700000000000, "interval": 1, "stackwalk": 1},
 "threads": [],
 "processes": [{
   "libs": [{"name": "libxul.so", "start": 4096, "end": 8192, "offset": 256}],
   "meta": {"startTime": 1700000000500.5},
   "threads": [{
     "name": "GeckoMain", "processName": "Web Content", "pid": 7, "tid": 8,
     "samples": {"schema": {"stack": 0, "time": 1}, "data": [[2, 1], [5, 3], [null, 7]]},
     "stackTable": {"schema": {"prefix": 0, "frame": 1},
                    "data": [[null, 0], [0, 1], [1, 2], [0, 3], [3, 4], [4, 5]]},
     "frameTable": {"schema": {"location": 0, "line": 1}, "data": [[0], [1], [2, 9], [3], [4], [5]]},
     "stringTable": ["(root)", "loader.js -> https://a.b/c.js:1:1[3]",
                     "price (https://a.b:8080/c.js:2:15)[3]",
                     "paint(int) (in libxul.so) + 12", "0x1010", "0x9000"]}]}]}$$) AS p;
SELECT format, extract(epoch FROM started_at) AS started, profile_meta(p) FROM raw, profile_info(p);
SELECT thread_id, thread_name, offset_ns, weight, stack FROM raw, profile_samples(p, 'wall');
SELECT name, file, line, module FROM raw, profile_frames(p) ORDER BY 1;
DROP TABLE raw;

-- Processed, as samply writes them: tables of columns, which newer versions share.
CREATE TABLE processed AS SELECT $$
{"meta": {"preprocessedProfileVersion": 66, "sampleUnits": {"threadCPUDelta": "µs"}},
 "libs": [{"name": "app"}],
 "shared": {
   "stringArray": ["main", "0x7f0010", "app", "main.rs"],
   "sources": {"filename": [3]},
   "resourceTable": {"name": [2], "type": [1]},
   "funcTable": {"name": [0, 1], "resource": [0, 0], "source": [0, null]},
   "frameTable": {"func": [0, 1], "address": [-1, 16], "line": [4, null]},
   "stackTable": {"frame": [0, 1], "prefixOffset": [0, 1]}},
 "threads": [{"name": "app", "tid": "12", "samples": {
   "weightType": "samples", "stack": [0, 1, 0], "timeDeltas": [5, 1, 2],
   "weight": [1, 1, 2], "threadCPUDelta": [900, 1000, 30]}}]}$$ AS document;
SELECT name, unit, total, is_default FROM processed, profile_metrics(profile_parse(document));
SELECT offset_ns, weight, stack FROM processed, profile_samples(profile_parse(document));
SELECT name, file, line, module FROM processed, profile_frames(profile_parse(document)) ORDER BY 1;

-- Weights may be of something else than samples.
SELECT name, unit, total, is_default
FROM processed, unnest(ARRAY['bytes', 'tracing-ms']) AS type,
  profile_metrics(profile_parse(replace(document, ': "samples"', format(': "%s"', type))))
WHERE name <> 'cpu';

-- What is passed over, and what is wrong.
SELECT profile_total(profile_parse(
  replace(document, '"tid"', '"nativeAllocations": {"stack": [0, 1]}, "tid"'))) FROM processed;
SELECT profile_parse(replace(document, '[0, 1, 0]', '[0, 2, 0]')) FROM processed;
SELECT profile_parse(replace(document, '"prefixOffset": [0', '"prefixOffset": [1')) FROM processed;
SELECT profile_parse(replace(document, '[5, 1, 2]', '[5, 1]')) FROM processed;
SELECT profile_parse(replace(document, '[1, 1, 2]', '[1, "x", 2]')) FROM processed;
SELECT profile_parse(replace(document, 'prefixOffset', 'parent')) FROM processed;
DROP TABLE processed;
