"""Simulated fleets, whose hosts run the same code but differ a little in each function."""

import numpy

CHANGES = """SELECT * FROM unnest((
    SELECT profile_changes(profile_parse(f), is_after, NULL, %s, NULL, ARRAY[host])
    FROM unnest(%s::text[], %s::boolean[], %s::text[]) AS given (f, is_after, host)))"""


def fleet(seed, hosts=(6, 6), rows=30, functions=40, samples=1000, spread=0.12, factor=1.0,
          lasting=None):
    """Folded profiles as (text, is_after, host).  After, f2 is `factor` times as heavy.

    The functions' weights follow Zipf's law, so f2 has 8% of the samples if there are 40.
    With `lasting`, both sides have the same hosts, which also differ by that much on both.
    """
    rng = numpy.random.default_rng(seed)
    rates = 1 / numpy.arange(1, functions + 1)
    rates *= samples / rates.sum()
    traits = None if lasting is None else rng.lognormal(0, lasting, (max(hosts), functions))
    profiles = []
    for is_after, count in zip((False, True), hosts):
        for host in range(count):
            own = rates * rng.lognormal(0, spread, functions)
            name = f"{'ab'[is_after]}{host}"
            if traits is not None:
                own, name = own * traits[host], str(host)
            own[2] *= factor if is_after else 1
            for counts in rng.poisson(own, (rows, functions)):
                text = "".join(f"main;route{i % 5};f{i} {n}\n" for i, n in enumerate(counts) if n)
                profiles.append((text, is_after, name))
    return profiles


def fleet_changes(db, profiles, scale_by="total"):
    return db.rows(CHANGES, scale_by, *map(list, zip(*profiles)))
