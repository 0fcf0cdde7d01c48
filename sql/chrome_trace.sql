-- Chrome traces: V8's profiles in chunks, among other events.

-- Processes 10 and 20 both sample a thread 1, under the same profile id and trace id.
CREATE TABLE events (n serial, event json);
INSERT INTO events (event) SELECT json_array_elements('[
  {"name": "thread_name", "ph": "M", "pid": 10, "tid": 1, "args": {"name": "CrRendererMain"}},
  {"name": "thread_name", "ph": "M", "pid": 20, "tid": 1, "args": {"name": "Extension"}},
  {"name": "Profile", "ph": "P", "id": "0x1", "pid": 10, "tid": 1, "ts": 1000,
   "args": {"data": {"startTime": 1000}}},
  {"name": "ProfileChunk", "ph": "P", "id": "0x1", "pid": 10, "tid": 9, "ts": 1300,
   "args": {"data": {"timeDeltas": [100, 100], "cpuProfile": {"samples": [2, 3], "nodes": [
     {"id": 1, "callFrame": {"functionName": "(root)"}},
     {"id": 2, "parent": 1, "callFrame": {"functionName": "onClick"}},
     {"id": 3, "parent": 2, "callFrame": {"functionName": "measure"}}]}}}},
  {"name": "ProfileChunk", "ph": "P", "id": "0x1", "pid": 10, "tid": 9, "ts": 1600,
   "args": {"data": {"timeDeltas": [100, 100, 100], "cpuProfile": {"samples": [4, 77, 5],
     "nodes": [{"id": 4, "parent": 2, "callFrame": {"functionName": "resize"}},
               {"id": 5, "parent": 66, "callFrame": {"functionName": "orphan"}}],
     "trace_ids": {"0": 3, "51": 4, "52": 2, "53": 2, "54": 2}}}}},
  {"name": "ProfileChunk", "ph": "P", "id": "0x1", "pid": 10, "tid": 9, "ts": 1700, "args": {}},
  {"name": "Layout", "ph": "X", "pid": 10, "tid": 1, "ts": 1210, "dur": 30.5,
   "args": {"beginData": {"sampleTraceId": 0}}},
  {"name": "Layout", "ph": "B", "pid": 10, "tid": 1, "ts": 1310,
   "args": {"data": {"sampleTraceId": 51}}},
  {"name": "Shape", "ph": "B", "pid": 10, "tid": 1, "ts": 1320},
  {"ph": "E", "pid": 10, "tid": 1, "ts": 1330},
  {"ph": "E", "pid": 10, "tid": 2, "ts": 1340},
  {"ph": "E", "pid": 10, "tid": 1, "ts": 1390},
  {"name": "TimerInstall", "ph": "I", "pid": 10, "tid": 1, "ts": 1400,
   "args": {"sampleTraceId": 52}},
  {"name": "Unfinished", "ph": "B", "pid": 10, "tid": 1, "ts": 1500, "args": {"sampleTraceId": 54}},
  {"name": "NotSampled", "ph": "I", "pid": 10, "tid": 1, "ts": 1410, "args": {"sampleTraceId": 60}},
  {"name": "Profile", "ph": "I", "cat": "blink.user_timing", "pid": 10, "tid": 1, "ts": 1,
   "args": {"data": {"startTime": 0.1}}},
  {"name": "Other", "ph": "X", "pid": "gpu", "ts": null, "args": "__stripped__"},

  {"name": "Profile", "ph": "P", "id": "0x1", "pid": 20, "tid": 1, "ts": 2000,
   "args": {"data": {"startTime": 2000}}},
  {"name": "ProfileChunk", "ph": "P", "id": "0x1", "pid": 20, "tid": 9, "ts": 2300,
   "args": {"data": {"timeDeltas": [50], "cpuProfile": {"samples": [2], "trace_ids": {"0": 2},
     "nodes": [{"id": 2, "callFrame": {"functionName": "poll"}}]}}}},
  {"name": "Paint", "ph": "X", "pid": 20, "tid": 1, "ts": 2060, "dur": 5,
   "args": {"data": {"sampleTraceId": 0}}},
  {"name": "Elsewhere", "ph": "I", "pid": 20, "tid": 1, "ts": 2070, "args": {"sampleTraceId": 53}}
]');
CREATE TABLE trace AS SELECT profile_parse(json_agg(event ORDER BY n)::text) AS p FROM events;

-- The thread is the Profile event's.  Offsets count from the earliest start.  An undefined
-- node is an empty stack, and an undefined parent ends one.
SELECT thread_id, thread_name, offset_ns, stack FROM trace, profile_samples(p) ORDER BY offset_ns;

-- A trace id leads to a node, and to the event of the same process that bears it.
SELECT trace_id, stack, event, offset_ns, duration_ns
FROM trace, profile_traces(p) ORDER BY trace_id, offset_ns;

-- Which JavaScript forced a layout, and for how long?
SELECT stack, duration_ns FROM trace, profile_traces(p)
WHERE event = 'Layout' ORDER BY duration_ns DESC;
SELECT s.* FROM trace, profile_stacks(profile_filter(p, trace_id => '51')) AS s;

SET client_min_messages = warning;

-- Neither the order of events and keys nor the wrapping matters.  An array may be left open.
SELECT variant, profile_parse(document) = p AS same
FROM trace, (SELECT jsonb_agg(event::jsonb ORDER BY n DESC) AS reversed FROM events) AS e,
     LATERAL (VALUES ('reversed', reversed::text),
                     ('object', jsonb_pretty(jsonb_build_object('traceEvents', reversed))),
                     ('open', rtrim(reversed::text, ']')),
                     ('open after a comma', rtrim(reversed::text, ']') || E',\n'))
       AS v (variant, document);

RESET client_min_messages;

-- Chrome 66 has each thread's whole profile in one event.
SELECT thread_id, offset_ns, stack, profile_meta(p)
FROM profile_parse('{"metadata": {"source": "DevTools"}, "systemTraceEvents": "", "traceEvents": [
  {"name": "CpuProfile", "ph": "I", "pid": 1, "tid": 2, "ts": 900, "args": {"data": {"cpuProfile":
    {"nodes": [{"id": 1, "callFrame": {"functionName": "page"}}],
     "startTime": 100, "endTime": 800, "samples": [1], "timeDeltas": [10]}}}},
  {"name": "CpuProfile", "ph": "I", "pid": 1, "tid": 3, "ts": 900, "args": {"data": {"cpuProfile":
    {"nodes": [{"id": 1, "callFrame": {"functionName": "worker"}}],
     "startTime": 300, "endTime": 800, "samples": [1], "timeDeltas": [10]}}}}]}') AS p,
  profile_samples(p);

-- React Native has no CPU profile, but samples that name their leaf in a table.
SELECT thread_id, offset_ns, stack FROM profile_samples(profile_parse('{"traceEvents": [],
  "samples": [{"ts": "500", "pid": 1, "tid": "2", "weight": "1", "sf": 3},
              {"ts": "1500", "pid": 1, "tid": "2", "weight": "1", "sf": 2}],
  "stackFrames": {"1": {"name": "[root]"}, "2": {"name": "render(app.js:3:9)", "parent": 1},
                  "3": {"name": "price(app.js:7:3)", "parent": 2}}}'));

-- Errors give the event's place.
SELECT profile_parse(json_agg(event ORDER BY n)::text) FROM events WHERE event->>'name' <> 'Profile';
SELECT profile_parse(replace(json_agg(event ORDER BY n)::text, '[4, 77, 5]', '[4, 5]')) FROM events;
SELECT profile_parse(replace(json_agg(event ORDER BY n)::text, '"parent": 66', '"parent": 5'))
FROM events;
SELECT profile_parse(replace(json_agg(event ORDER BY n)::text, '1210', '"soon"')) FROM events;
SELECT profile_parse('{"traceEvents": [{"name": "Layout"}, 7]}');
SELECT profile_parse('{"traceEvents": [{"name": "Layout"},');
SELECT profile_parse('{"traceEvents": [{"name": "Layout"}]}');

DROP TABLE events, trace;
