"""The btree operator class."""

NAMELESS = [
    "profile_cmp(p, p)",
    "profile_lt(p, p) OR profile_gt(p, p)",
    "profile_le(p, p) AND profile_ge(p, p)",
]
