"""Naming frames from debug files."""

import base64

from debug_files import native_file

FILE = "'%s'::profile_debug_file" % base64.b64encode(
    native_file(["0123abcd"], [(0x1000, [("main", "main.c", 3)]), (0x2000, [])])).decode()

NAMELESS = [
    f"profile_symbolize(p, {FILE})",
    f"profile_symbolize(p, ARRAY[{FILE}])",
    f"(SELECT profile_store_symbolize(q, {FILE}) FROM (SELECT p) AS one (q))",
]

CALLS = ["profile_unnamed(p)", "profile_store_wanted(p)"]

# They take no profile.  test_symbolize.py and test_source_maps.py test them.
EXEMPT = ["profile_debug_file_(info|send)", "profile_source_map"]
