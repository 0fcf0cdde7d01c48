"""Aggregating and comparing profiles that are given as text."""

import json


def aggregate(db, call, values):
    """The text form of an aggregate over documents or text forms, in their order."""
    texts = [value if isinstance(value, str) else json.dumps(value) for value in values]
    return db.value(f"SELECT {call}::text FROM unnest(%s::text[]::profile[]) AS p", texts)


def same(db, a, b):
    return db.value(
        "SELECT a = b AND NOT a <> b AND hash_array(ARRAY[a]) = hash_array(ARRAY[b])"
        " FROM (SELECT %s::profile, %s::profile) AS pair (a, b)", a, b)
