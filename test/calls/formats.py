"""Reading files."""

NAMELESS = [
    "profile_parse_all(profile_to_pprof(p))",
]
