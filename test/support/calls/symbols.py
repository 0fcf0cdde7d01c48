"""Shared symbols, and the transforms that version 1.1 adds."""

NAMELESS = [
    "profile_parcel(p) IS NULL",
    "(SELECT profile_any_value(q) FROM (SELECT p) AS one (q))",
    "profile_symbols_agg(p)",
    """(SELECT profile_expand(profile_shrink(p, s), s)
        FROM (SELECT profile_symbols_agg(q) FROM (SELECT p) AS one (q)) AS symbols (s))""",
    "profile_subtract(p, profile_callers(p, 'f'))",
    "profile_callees(p, 'f')",
    "profile_mark_app(p)",
    "profile_has_trace_id(p, coalesce((profile_trace_ids(p))[1], 'none'))",
]

CALLS = [
    # Only the top list of its result is defined, and a null stands for that of the merge.
    "ARRAY(SELECT profile_top(coalesce(profile_merge_for_top(p, NULL), profile_merge(p))))",
    "profile_rename(p, '^[a-m].*', '', 'file')",
    "profile_rename(p, '^[a-m].*', '', 'module')",
    "profile_mark_app(p, '^[a-m]')",
    "ARRAY(SELECT profile_labels(p)::text)",
    """profile_store_labelled(p, '{}'::jsonb, '{"k": "a"}'::jsonb)""",
]

# They take no profile.  test_symbols_forms.py tests them.
EXEMPT = ["profile_(symbols|thin)_send"]
