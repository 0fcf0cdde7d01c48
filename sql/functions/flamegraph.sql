-- Flame graphs as rows and as pictures

CREATE OR REPLACE FUNCTION flamegraph(
    p profile, layout text = 'left_heavy', metric text = NULL,
    group_by text = 'function', inverted boolean = false, min_share float8 = 0,
    max_rows int = NULL)
RETURNS SETOF flamegraph_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000 ROWS 1000
SUPPORT profile_parcel_support;
COMMENT ON FUNCTION flamegraph(profile, text, text, text, boolean, float8, int)
IS 'the boxes of a flame graph, depth-first';

CREATE OR REPLACE FUNCTION flamegraph_diff(
    a profile, b profile, metric text = NULL, group_by text = 'function',
    scale_by text = 'none', inverted boolean = false, min_share float8 = 0,
    max_rows int = NULL)
RETURNS SETOF flamegraph_diff_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20000 ROWS 2000
SUPPORT profile_parcel_support;
COMMENT ON FUNCTION flamegraph_diff(profile, profile, text, text, text,
    boolean, float8, int)
IS 'the boxes of a flame graph of a, before, and b, after';

CREATE OR REPLACE FUNCTION flamegraph_svg(
    p profile, title text = NULL, layout text = 'left_heavy',
    metric text = NULL, group_by text = 'function', inverted boolean = false,
    width int = NULL)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 50000
SUPPORT profile_parcel_support;
COMMENT ON FUNCTION flamegraph_svg(profile, text, text, text, text, boolean,
    int)
IS 'draw an interactive flame graph';

CREATE OR REPLACE FUNCTION flamegraph_diff_svg(
    a profile, b profile, title text = NULL, metric text = NULL,
    group_by text = 'function', scale_by text = 'none',
    inverted boolean = false, width int = NULL)
RETURNS text AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100000
SUPPORT profile_parcel_support;
COMMENT ON FUNCTION flamegraph_diff_svg(profile, profile, text, text, text,
    text, boolean, int)
IS 'draw an interactive flame graph of a, before, and b, after';

CREATE OR REPLACE FUNCTION flamegraph_grafana(
    p profile, metric text = NULL, group_by text = 'function',
    max_rows int = NULL)
RETURNS SETOF flamegraph_grafana_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000 ROWS 1000
SUPPORT profile_parcel_support;
COMMENT ON FUNCTION flamegraph_grafana(profile, text, text, int)
IS 'a flame graph for Grafana''s panel';

CREATE OR REPLACE FUNCTION flamegraph_diff_grafana(
    a profile, b profile, metric text = NULL, group_by text = 'function',
    max_rows int = NULL)
RETURNS SETOF flamegraph_diff_grafana_row AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20000 ROWS 2000
SUPPORT profile_parcel_support;
COMMENT ON FUNCTION flamegraph_diff_grafana(profile, profile, text, text, int)
IS 'a diff for Grafana''s panel';
