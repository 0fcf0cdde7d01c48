"""What pgprofile serve needs beyond the store."""

NAMELESS = ["""profile_relabel(p, '{"k": {"v": {"a": 1}, "1": {}}}')""",
            "profile_store_mean(p, 'heap')", "profile_store_extent(p)",
            "profile_store_per_profile(p, NULL)", "profile_store_single_out(p, '1', 'f')"]
