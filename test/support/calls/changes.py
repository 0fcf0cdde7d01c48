"""Changes between two groups, and group_by 'stable'."""

CALLS = [
    "profile_changes(p, true)",
    "profile_changes(p, true, NULL, 'profiles', 'line')",
    "profile_changes(p, true, NULL, NULL, NULL, ARRAY['host'])",
    "profile_changes(p, true, NULL, NULL, NULL, NULL, false)",
    "profile_producer(p, NULL)",
    "profile_top_diff(p, p, group_by => 'stable')",
]
