-- The rows of flame graphs

CREATE TYPE flamegraph_row AS (
    id int, parent_id int, depth int, name text, file text, line int,
    module text, in_app boolean, start bigint, total bigint, self bigint,
    share float8
);
COMMENT ON TYPE flamegraph_row IS 'a box of a flame graph';

CREATE TYPE flamegraph_diff_row AS (
    id int, parent_id int, depth int, name text, file text, line int,
    module text, in_app boolean, start bigint, total_a bigint, total_b bigint,
    self_a bigint, self_b bigint, delta float8, self_delta float8,
    share_a float8, share_b float8, share_delta float8, status text
);
COMMENT ON TYPE flamegraph_diff_row
IS 'a box of a flame graph, before and after';

CREATE TYPE flamegraph_grafana_row AS (
    level int, value bigint, self bigint, label text
);
COMMENT ON TYPE flamegraph_grafana_row
IS 'a row for Grafana''s flame graph panel';

CREATE TYPE flamegraph_diff_grafana_row AS (
    level int, value bigint, self bigint, label text, "valueRight" bigint,
    "selfRight" bigint
);
COMMENT ON TYPE flamegraph_diff_grafana_row
IS 'a row of a diff for Grafana''s flame graph panel';
