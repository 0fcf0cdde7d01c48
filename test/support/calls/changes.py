"""Changes between two groups, and group_by 'stable'."""

CALLS = [
    "profile_changes(p, true)",
    "profile_changes(p, true, NULL, 'profiles', 'line')",
    "profile_top_diff(p, p, group_by => 'stable')",
]
