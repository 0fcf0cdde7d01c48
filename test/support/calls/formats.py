"""Reading files."""

NAMELESS = [
    "profile_hash((profile_parse_all(profile_to_pprof(p))).p)",
]
