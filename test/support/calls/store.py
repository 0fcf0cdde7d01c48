"""The store's functions."""

NAMELESS = ["profile_kind(p)", "profile_counters(p) IS NULL", "(profile_by_kind(p)).p"]

# These take no profile.  test_store*.py test them.
EXEMPT = ["profile_(create_store|maintain|watch|forget|name_rows|is_snapshot|store_.*)",
          "profile_(create_coordinator|make_shard|add_shard)"]
