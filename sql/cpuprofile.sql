-- V8's .cpuprofile.

-- Ids are in no order.  Node 99 is not defined.  hitCount disagrees with the samples, which
-- win.  The fourth sample was taken before the third.
CREATE TABLE recorded AS SELECT profile_parse('{
  "title": "checkout", "startTime": 5000000, "endTime": 5007000,
  "nodes": [
    {"id": 8, "hitCount": 40, "callFrame":
      {"functionName": "", "url": "app.js", "lineNumber": 9, "columnNumber": 4, "scriptId": "3"}},
    {"id": 1, "children": [5, 2, 3, 4], "callFrame":
      {"functionName": "(root)", "url": "", "lineNumber": -1, "columnNumber": -1}},
    {"id": 5, "children": [8], "callFrame":
      {"functionName": "main", "url": "app.js", "lineNumber": 0, "columnNumber": 0}},
    {"id": 2, "callFrame": {"functionName": "(program)", "url": "", "lineNumber": -1}},
    {"id": 3, "callFrame": {"functionName": "(idle)"}},
    {"id": 4, "callFrame": {"functionName": "(garbage collector)"}}],
  "samples":    [   2,    5,    8,    4,   99,    3],
  "timeDeltas": [1000, 1000, 2000, -500, 1500, 1000]}') AS p;

SELECT thread_id, offset_ns, sampled_at, stack, weight FROM recorded, profile_samples(p, 'wall');
SELECT m.* FROM recorded, profile_metrics(p) AS m;
SELECT format, started_at, extract(epoch FROM duration) AS seconds, profile_meta(p)
FROM recorded, profile_info(p);

-- V8 counts lines from 0, and has -1 for none.
SELECT name, file, line, attributes FROM recorded, profile_frames(p) ORDER BY name;

-- The old form nests its nodes and has timestamps.  Its root shows what stands for no line,
-- and so whether lines count from 1 or from 0.
SELECT root_line, name, line, self
FROM (VALUES (0), (-1)) AS v (root_line), profile_top(profile_parse(format('{
  "head": {"functionName": "(root)", "lineNumber": %s, "children": [
    {"children": [{"id": 3, "functionName": "inner", "lineNumber": 7, "children": []}],
     "id": 2, "functionName": "outer", "lineNumber": 3}], "id": 1},
  "startTime": 5, "endTime": 5,
  "samples": [2, 3, 3], "timestamps": [5100000, 5101000, 5103000]}', root_line)),
  'wall', 'line');

-- What the inspector protocol's Profiler.stop returns.
SELECT * FROM profile_stacks(profile_parse('{"profile": {"samples": [2], "timeDeltas": [5],
  "nodes": [{"id": 2, "callFrame": {"functionName": "main"}}]}}'));

-- Only where no samples were recorded do the hit counts serve.
SELECT * FROM profile_stacks(profile_parse('{"nodes": [
  {"id": 1, "hitCount": 0, "children": [2], "callFrame": {"functionName": "(root)"}},
  {"id": 2, "hitCount": 12, "callFrame": {"functionName": "main"}}]}'));
SELECT profile_total(profile_parse('{"nodes": [], "samples": [], "timeDeltas": []}'));

-- Nodes must make a tree.
SELECT profile_parse('{"nodes": [{"id": 1, "children": [2]}, {"id": 2, "children": [1]}]}');
SELECT profile_parse('{"nodes": [{"id": 1, "parent": 1}], "samples": []}');
SELECT profile_parse('{"nodes": [{"id": 1, "children": [3]}, {"id": 2, "children": [3]}]}');
SELECT profile_parse('{"nodes": [{"id": 1, "functionName": "a"}, {"id": 1, "functionName": "b"}]}');
SELECT profile_parse('{"nodes": [{"callFrame": {}}]}');

-- Other faults.
SELECT profile_parse('{"nodes": [], "samples": [1, 1], "timeDeltas": [5]}');
SELECT profile_parse('{"nodes": [], "samples": [1, 1], "timeDeltas": [4e15, 4e15]}');
SELECT profile_parse('{"nodes": [{"id": 1, "callFrame": {"lineNumber": 2147483647}}]}');
SELECT profile_parse('{"samples": [1], "timeDeltas": [5]}');
SELECT profile_parse('{"head": {"id": 1, "selfSize": 4096, "children": []}}');

DROP TABLE recorded;

-- Keys that the text form would take for a frame's own stay attributes.
SELECT name, module, attributes, p::text::profile = p AS reads_back
FROM profile_parse('{"nodes": [{"id": 1, "callFrame":
       {"functionName": "f", "module": "m", "column": "undefined"}}],
     "samples": [1], "timeDeltas": [1], "startTime": 0, "endTime": 10}') AS p, profile_frames(p);
