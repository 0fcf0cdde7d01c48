"""The sums by function that a store keeps."""

NAMELESS = [
    "profile_store_functions(p)",
    "profile_store_add(NULL, p, NULL, NULL)",
    "profile_store_function(profile_store_functions(p), 'f', 'samples', NULL)",
]

CALLS = ["profile_store_weights(profile_store_functions(p), '{}')"]

# It takes no profile.  test_function_sums.py tests it.
EXEMPT = ["profile_function_sums_send"]
