"""The sums by function that a store keeps."""

NAMELESS = [
    "profile_store_functions(p)",
    "profile_store_tally(NULL, p, NULL, NULL)",
    "profile_store_function(profile_store_functions(p), 'f', 'samples', NULL)",
    "profile_store_only(p, (SELECT min(name) FROM profile_metrics(p)))",
    """(SELECT profile_expand(profile_store_sum(ARRAY[profile_shrink(p, s)]), s)
        FROM (SELECT profile_symbols_agg(q) FROM (SELECT p) AS one (q)) AS symbols (s))""",
]

CALLS = ["profile_store_weights(profile_store_functions(p), '{}')", "profile_store_focus(p, 'e')",
         "profile_store_marked_top(p, NULL)", "profile_store_marked_diff(p, p, NULL)",
         "profile_store_lines(p, 'f', NULL, NULL, 0.1)",
         "profile_store_top(profile_store_functions(p), profile_store_functions(p), true)"]

# These take no profile.  test_function_sums.py and the tests of the explorer's page test them.
EXEMPT = ["profile_function_sums_send", "profile_store_stable_name", "profile_store_is_app"]
