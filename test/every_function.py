"""A call of each function on a profile `p`, for the tests that must hold for all of them."""

# What is read without showing a name, so that no encoding can refuse it.
NAMELESS = [
    "p::text",
    "profile_send(p)",
    "profile_in(profile_to_json(p)) = p",
    "profile_parse(profile_to_pprof(p)) <> p",
    "profile_to_speedscope(p)",
    "profile_hash(p) + profile_hash_extended(p, 1)",
    "p @> 'f'",
    "profile_add(p, p)",
    "profile_merge(p)",
    "profile_merge(p, 2)",
    "profile_concat(p)",
    "profile_subsample(p, 1.5, keep_scale => true)",
    "profile_filter(p, thread => '1', offsets => '[0,)', in_app => true)",
    "profile_filter(p, trace_id => '0')",
    "profile_function(p, 'f')",
    "profile_info(p)",
    "profile_total(p)",
    "flamegraph_svg(p)",
    "flamegraph_svg(p, layout => 'call_order')",
    "flamegraph_diff_svg(p, p, inverted => true)",
]

CALLS = NAMELESS + [
    "profile_to_jsonb(p)::profile",
    "profile_to_folded(p)",
    "profile_agg(ARRAY(SELECT unnest(stack) FROM (SELECT * FROM profile_stacks(p) LIMIT 1) s))",
    "profile_filter(p, focus => '.', ignore => 'x', hide => 'y')",
    "profile_filter(p, during => '[2023-11-14 22:13:20.01Z,)', labels => '{}')",
    "profile_rename(p, '^[a-z]', 'z')",
    "profile_tag_root(p, 'thread')",
    "profile_tag_root(p, 'k')",
    "flamegraph(p)",
    "flamegraph(p, 'alphabetical', group_by => 'file', max_rows => 3)",
    "flamegraph(p, group_by => 'line', inverted => true, min_share => 0.1)",
    "flamegraph(p, 'call_order', group_by => 'line', max_rows => 5)",
    "flamegraph_diff(p, p, scale_by => 'duration')",
    "flamegraph_grafana(p)",
    "flamegraph_diff_grafana(p, p)",
    "flamegraph_agg(p)",
    "flamegraph_diff_agg(p, true)",
    "profile_regressions(p, true)",
    "profile_top(p)",
    "profile_top_diff(p, p, scale_by => 'total')",
    "profile_calls(p)",
    "profile_stacks(p)",
    "profile_frames(p)",
    "profile_samples(p)",
    "profile_threads(p)",
    "profile_metrics(p)",
    "profile_meta(p)",
    "profile_traces(p)",
    "profile_trace_ids(p)",
]


def digest_query(call, table):
    """A query for the count and a hash of the call's results on a table with the column p."""
    return f"""SELECT count(*), sum(hashtext(result::text COLLATE "C"))
               FROM (SELECT {call} FROM {table}) AS results (result)"""
