"""What pgprofile serve needs beyond the store."""

NAMELESS = ["""profile_relabel(p, '{"k": {"v": {"a": 1}, "1": {}}}')""",
            "profile_store_mean(p, 'heap')"]
