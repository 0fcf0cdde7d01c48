-- Flame graphs, diffs and sums by function.
\pset null '-'

-- One thread runs main-parse, main-render-render, main-parse (another line), an
-- empty stack and main-log; a second runs an anonymous function.
CREATE TEMP TABLE t AS SELECT profile_in($${
  "frames": [
    {"function": "main", "filename": "app.py", "module": "app", "lineno": 1, "in_app": true},
    {"function": "parse", "filename": "lib.py", "lineno": 10},
    {"function": "parse", "filename": "lib.py", "lineno": 20},
    {"function": "render", "filename": "app.py", "module": "app", "lineno": 5, "in_app": true},
    {"function": "log", "module": "libc"},
    {"filename": "lib.py", "lineno": 30, "colno": 4}],
  "stacks": [[1, 0], [3, 3, 0], [2, 0], [], [4, 0], [5]],
  "samples": [
    {"stack_id": 0, "thread_id": 1, "elapsed_since_start_ns": 0},
    {"stack_id": 1, "thread_id": 1, "elapsed_since_start_ns": 10},
    {"stack_id": 1, "thread_id": 1, "elapsed_since_start_ns": 20},
    {"stack_id": 1, "thread_id": 1, "elapsed_since_start_ns": 30},
    {"stack_id": 2, "thread_id": 1, "elapsed_since_start_ns": 40},
    {"stack_id": 3, "thread_id": 1, "elapsed_since_start_ns": 50},
    {"stack_id": 4, "thread_id": 1, "elapsed_since_start_ns": 60},
    {"stack_id": 4, "thread_id": 1, "elapsed_since_start_ns": 70},
    {"stack_id": 5, "thread_id": 2, "elapsed_since_start_ns": 0},
    {"stack_id": 5, "thread_id": 2, "elapsed_since_start_ns": 5}],
  "thread_metadata": {"1": {"name": "ui"}}}$$) AS p;

SELECT f.* FROM t, flamegraph(p) AS f;
SELECT depth, name, start, total FROM t, flamegraph(p, 'alphabetical');
SELECT depth, name, start, total, self FROM t, flamegraph(p, 'call_order');
SELECT depth, name, start, total, self FROM t, flamegraph(p, inverted => true);

-- What counts as the same frame.
SELECT depth, name, line, total FROM t, flamegraph(p, group_by => 'line');
SELECT depth, name, module, total, self FROM t, flamegraph(p, group_by => 'file');

-- Pruned weight is folded, so that the sums hold.
SELECT depth, name, start, total, self FROM t, flamegraph(p, min_share => 0.3);
SELECT max_rows, string_agg(name || ' ' || total, ', ' ORDER BY id)
FROM t, generate_series(1, 8) AS max_rows, flamegraph(p, max_rows => max_rows)
GROUP BY 1 ORDER BY 1;
SELECT depth, name, start, total, self FROM t, flamegraph(p, 'call_order', min_share => 0.3);

-- Recursion counts once in a total.
SELECT f.* FROM t, profile_top(p) AS f;
SELECT c.* FROM t, profile_calls(p) AS c;
SELECT name, file, f.* FROM t, (VALUES ('render', NULL), ('parse', 'lib.py'), ('parse', 'app.py'),
  ('absent', NULL)) AS wanted (name, file), profile_function(p, name, file => file) AS f;

-- A diff has a box for what vanished, too.
CREATE TEMP TABLE sides AS
SELECT profile_agg(stack, a) AS a, profile_agg(stack, b) AS b FROM (VALUES
  ('{main,kept}'::text[], 2, 4), ('{main,slower}', 1, 5), ('{main,old}', 3, 0),
  ('{main,new}', 0, 1), ('{main,faster}', 2, 1), ('{main}', 0, 5)) AS s (stack, a, b);
SELECT d.* FROM sides, flamegraph_diff(a, b) AS d;
SELECT name, self_a, self_b, self_delta, status FROM sides, profile_top_diff(a, b, scale_by => 'total');
SELECT g.* FROM sides, flamegraph_diff_grafana(a, b, max_rows => 4) AS g;

-- A missing side is empty, and a missing ratio leaves the deltas unknown.
SELECT name, total_a, total_b, delta, status FROM sides, flamegraph_diff(a, NULL, max_rows => 1);
SELECT name, total_a, total_b, delta, status
FROM sides, flamegraph_diff(NULL, b, scale_by => 'total', max_rows => 1);
SELECT name, delta, status FROM sides, flamegraph_diff(a, b, scale_by => 'duration', max_rows => 1);
SELECT count(*) FROM flamegraph_diff(NULL, NULL);

-- The status is exact where a double is not.
SELECT name, delta, status FROM profile_top_diff(
  (SELECT profile_agg('{f}', 4611686018427387904)), (SELECT profile_agg('{f}', 4611686018427387905)));

SELECT * FROM flamegraph('{"frames": [], "stacks": [], "samples": []}');
SELECT count(*) FROM flamegraph(NULL);

SELECT flamegraph(p, 'sideways') FROM t;
SELECT flamegraph(p, metric => 'cpu') FROM t;
SELECT flamegraph(p, group_by => 'thread') FROM t;
SELECT flamegraph(p, 'call_order', inverted => true) FROM t;
SELECT flamegraph(p, min_share => 5) FROM t;
SELECT flamegraph(p, max_rows => 0) FROM t;
SELECT flamegraph(a, 'call_order') FROM sides;
SELECT flamegraph_diff(a, b, scale_by => 'luck') FROM sides;
SELECT flamegraph(profile_agg('{freed}', -1));
SELECT name, self FROM profile_top((SELECT profile_agg('{freed}', -1)));
